package record

import (
	"context"
	"encoding/json"
	"slices"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

var idSetType = tftypes.Set{ElementType: tftypes.Number}

// LinksField is a set of ids of other records. It adds the configured links, removes those that leave
// the configuration, and leaves the rest alone. So both sides of a link can be managed at once, and
// the links that Foreman adds itself are not drift.
type LinksField struct {
	fieldSpec
	// route is the collection of the linked records.
	route string
	// listKey is the key of the rows that show the links, and idKey that of the id in a row.
	listKey, idKey string
	// viaJoinRecords is set if each link is a record of its own.
	viaJoinRecords bool
	// reader and writer, if set, replace the rows under listKey and the API key.
	reader func(foreman.Record) []foreman.ID
	writer LinkWriter
}

// LinkWriter adds and removes links of a record through a route of their own.
type LinkWriter func(ctx context.Context, client *foreman.Client, id foreman.ID, added, removed []foreman.ID) error

// Links is a set of ids in the collection route. Foreman must return the linked records under that name too.
func Links(name, route, description string) *LinksField {
	description += " Links that were never listed here are left alone."
	return &LinksField{fieldSpec: fieldSpec{name: name, apiKey: name, description: description}, route: route, listKey: route, idKey: "id"}
}

// APIKey gives Foreman's name for the ids in a request, if that is not the attribute's name.
func (f *LinksField) APIKey(key string) *LinksField {
	f.apiKey = key
	return f
}

// SentInside nests the ids in an object of the request body.
func (f *LinksField) SentInside(key string) *LinksField {
	f.parentKey = key
	return f
}

// ComputedByOldProvider is for links that terraform-coop/foreman stored even when they were not configured.
func (f *LinksField) ComputedByOldProvider() *LinksField {
	f.computedByOldProvider = true
	return f
}

// ViaJoinRecords is for links that are records of their own. Foreman returns them under listKey, with
// the linked id in idKey, and takes additions and removals as the Rails nested attributes listKey_attributes.
func (f *LinksField) ViaJoinRecords(listKey, idKey string) *LinksField {
	f.viaJoinRecords = true
	f.listKey, f.idKey = listKey, idKey
	return f.APIKey(listKey + "_attributes")
}

// ReadBy is for links that Foreman does not return as rows.
func (f *LinksField) ReadBy(reader func(foreman.Record) []foreman.ID) *LinksField {
	f.reader = reader
	return f
}

// WrittenBy is for links that are not written with their record.
func (f *LinksField) WrittenBy(writer LinkWriter) *LinksField {
	f.writer = writer
	return f
}

// Stored returns the ids that a record is linked to, in order.
func (f *LinksField) Stored(record foreman.Record) []foreman.ID {
	if f.reader != nil {
		return sortedUnique(f.reader(record))
	}
	return idsIn(record, f.listKey, f.idKey)
}

// Body returns the request body that gives a record exactly the wanted links.
func (f *LinksField) Body(current foreman.Record, wanted []foreman.ID) foreman.Record {
	e := edit{body: foreman.Record{}}
	e.put(f.spec(), f.toAPI(current, wanted))
	return e.body
}

func (f *LinksField) toAPI(current foreman.Record, wanted []foreman.ID) json.RawMessage {
	if !f.viaJoinRecords {
		return ToJSON(append([]foreman.ID{}, wanted...)) // nil would be sent as null
	}
	var rows []foreman.Record
	for _, row := range foreman.Member[[]foreman.Record](current, f.listKey) {
		if id := foreman.Member[foreman.ID](row, f.idKey); id != 0 && !slices.Contains(wanted, id) {
			rows = append(rows, foreman.Record{"id": row["id"], "_destroy": ToJSON(true)})
		}
	}
	for _, id := range Without(wanted, f.Stored(current)) {
		rows = append(rows, foreman.Record{f.idKey: ToJSON(id)})
	}
	return ToJSON(rows)
}

func (f *LinksField) valueType() tftypes.Type { return idSetType }

func (f *LinksField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.SetAttribute{
		ElementType: types.Int64Type, Optional: true, Computed: true, MarkdownDescription: f.description, Validators: shared.ValidIDs(),
	}
}

func (f *LinksField) dataSourceAttribute(bool) datasourceschema.Attribute {
	return datasourceschema.SetAttribute{ElementType: types.Int64Type, Computed: true, MarkdownDescription: firstSentence(f.description)}
}

func (f *LinksField) equal(a, b tftypes.Value) bool { return slices.Equal(idsOf(a), idsOf(b)) }

func (f *LinksField) removed(prior, planned tftypes.Value) (names []string) {
	for _, id := range Without(idsOf(prior), idsOf(planned)) {
		names = append(names, id.String())
	}
	return names
}

func (f *LinksField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	stored := f.Stored(record)
	if declared.IsNull() {
		return idSet(stored)
	}
	undeclared := Without(stored, idsOf(declared))
	return idSet(Without(stored, undeclared))
}

func (f *LinksField) write(e *edit, prior, planned tftypes.Value) {
	if f.equal(prior, planned) {
		return
	}
	stored := f.Stored(e.current)
	wanted := sortedUnique(append(Without(stored, idsOf(prior)), idsOf(planned)...))
	if slices.Equal(wanted, stored) {
		return
	}
	e.differences = append(e.differences, f.name)
	if f.writer == nil {
		e.put(f.spec(), f.toAPI(e.current, wanted))
		return
	}
	e.nestedWrites = append(e.nestedWrites, func(ctx context.Context, client *foreman.Client, _ foreman.Collection, id foreman.ID) error {
		return wrapNested(f.name, f.writer(ctx, client, id, Without(wanted, stored), Without(stored, wanted)))
	})
}

func (f *LinksField) upgrade(old foreman.Record) tftypes.Value {
	ids := foreman.Member[[]foreman.ID](old, f.name)
	if f.viaJoinRecords {
		ids = idsIn(old, f.apiKey, f.idKey) // terraform-coop/foreman had a block for each
	}
	if ids == nil {
		return nullOf(f)
	}
	return idSet(Without(sortedUnique(ids), []foreman.ID{0}))
}
