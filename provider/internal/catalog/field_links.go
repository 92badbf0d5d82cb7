package catalog

import (
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

var idSetType = tftypes.Set{ElementType: tftypes.Number}

// linksField is a set of ids of other records. It adds the declared links and
// removes those that stop being declared, and leaves the rest alone. So the two
// sides of a link do not fight, and neither fights with what Foreman adds itself.
type linksField struct {
	traits
	// list is the key of the rows that show the links, and idKey that of the id in a row.
	list, idKey string
	// patch turns the wanted ids into what is sent, where that is not the ids.
	patch func(rows []foreman.Record, wanted []foreman.ID) json.RawMessage
	// peerBlock is the block in which terraform-coop/foreman kept such rows.
	peerBlock string
}

func links(name, list, doc string) *linksField {
	return &linksField{traits: traits{name: name, key: name, doc: doc + " Links that were never listed here are left alone."}, list: list, idKey: "id"}
}

func (f *linksField) as(key string) *linksField     { f.key = key; return f }
func (f *linksField) inside(key string) *linksField { f.within = key; return f }
func (f *linksField) filledByPeer() *linksField     { f.peerFills = true; return f }

func (f *linksField) valueType() tftypes.Type { return idSetType }

func (f *linksField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.SetAttribute{
		ElementType: types.Int64Type, Optional: true, Computed: true, MarkdownDescription: f.doc,
		Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueInt64sAre(int64validator.AtLeast(1))},
	}
}

func (f *linksField) lookupAttribute(bool) lookupschema.Attribute {
	return lookupschema.SetAttribute{ElementType: types.Int64Type, Computed: true, MarkdownDescription: firstSentence(f.doc)}
}

func idsOf(set tftypes.Value) (ids []foreman.ID) {
	for _, element := range elementsOf(set) {
		ids = append(ids, foreman.ID(native[int64](element)))
	}
	return sorted(ids)
}

func sorted(ids []foreman.ID) []foreman.ID {
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// without never returns nil, which would be sent as null.
func without(ids, unwanted []foreman.ID) []foreman.ID {
	return slices.DeleteFunc(append([]foreman.ID{}, ids...), func(id foreman.ID) bool { return slices.Contains(unwanted, id) })
}

func idSet(ids []foreman.ID) tftypes.Value {
	elements := []tftypes.Value{}
	for _, id := range ids {
		elements = append(elements, valueOf(int64(id)))
	}
	return tftypes.NewValue(idSetType, elements)
}

func (f *linksField) stored(record foreman.Record) []foreman.ID {
	return idsIn(record, f.list, f.idKey)
}

func linkedIDs(record foreman.Record, list string) []foreman.ID { return idsIn(record, list, "id") }

func idsIn(record foreman.Record, list, idKey string) (ids []foreman.ID) {
	for _, row := range foreman.Member[[]foreman.Record](record, list) {
		if id := foreman.Member[foreman.ID](row, idKey); id != 0 {
			ids = append(ids, id)
		}
	}
	return sorted(ids)
}

func (f *linksField) same(a, b tftypes.Value) bool { return slices.Equal(idsOf(a), idsOf(b)) }

func (f *linksField) dropped(prior, planned tftypes.Value) (names []string) {
	for _, id := range without(idsOf(prior), idsOf(planned)) {
		names = append(names, id.String())
	}
	return names
}

func (f *linksField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	stored := f.stored(record)
	if declared.IsNull() {
		return idSet(stored)
	}
	return idSet(without(stored, without(stored, idsOf(declared))))
}

func (f *linksField) write(e *edit, prior, planned tftypes.Value) {
	if f.same(prior, planned) {
		return
	}
	stored := f.stored(e.current)
	wanted := sorted(append(without(stored, idsOf(prior)), idsOf(planned)...))
	if slices.Equal(wanted, stored) {
		return
	}
	e.pending = append(e.pending, f.name)
	if f.patch != nil {
		e.put(&f.traits, f.patch(foreman.Member[[]foreman.Record](e.current, f.list), wanted))
		return
	}
	e.put(&f.traits, encode(without(wanted, nil)))
}

func (f *linksField) upgrade(old foreman.Record) tftypes.Value {
	ids := foreman.Member[[]foreman.ID](old, f.name)
	if f.peerBlock != "" {
		ids = idsIn(old, f.peerBlock, f.idKey)
	}
	if ids == nil {
		return null(f.valueType())
	}
	return idSet(without(sorted(ids), []foreman.ID{0}))
}
