package record

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// ListField is an ordered list that is written whole. Unlike LinksField, it owns all its members.
type ListField[T string | int64] struct {
	fieldSpec
	element    attr.Type
	reader     func(foreman.Record) []T
	validators []validator.List
	writer     ListWriter[T]
}

// ListWriter sets the list of the record with that id.
type ListWriter[T string | int64] func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID, members []T) error

func newList[T string | int64](name, description string, element attr.Type, each validator.List) *ListField[T] {
	return &ListField[T]{
		fieldSpec: fieldSpec{name: name, apiKey: name, description: description}, element: element,
		reader:     func(record foreman.Record) []T { return foreman.Member[[]T](record, name) },
		validators: []validator.List{listvalidator.NoNullValues(), listvalidator.UniqueValues(), each},
	}
}

// Strings is a list of texts, each of which parse must accept.
func Strings(name, description string, parse func(string) (string, error)) *ListField[string] {
	return newList[string](name, description, types.StringType, listvalidator.ValueStringsAre(shared.ParsedBy(parse)...))
}

// References is a list of ids of other records, whose order matters.
func References(name, description string) *ListField[int64] {
	return newList[int64](name, description, types.Int64Type, listvalidator.ValueInt64sAre(shared.ValidID()...))
}

// ReadBy replaces reading the API key.
func (f *ListField[T]) ReadBy(reader func(foreman.Record) []T) *ListField[T] {
	f.reader = reader
	return f
}

// WrittenBy is for a list that has requests of its own, and is in a record only if Kind.CompleteFor has added it.
func (f *ListField[T]) WrittenBy(writer ListWriter[T]) *ListField[T] {
	f.writer = writer
	return f
}

// ComputedKeepOnRemove sets the mode shared.ComputedKeepOnRemove.
func (f *ListField[T]) ComputedKeepOnRemove() *ListField[T] {
	f.mode = shared.ComputedKeepOnRemove
	return f
}

// DerivedFrom makes a computed list unknown in a plan that changes one of the attributes.
func (f *ListField[T]) DerivedFrom(attributes ...string) *ListField[T] {
	f.derivedFrom = attributes
	return f
}

func (f *ListField[T]) valueType() tftypes.Type { return tftypes.List{ElementType: typeOf[T]()} }

func (f *ListField[T]) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.ListAttribute{
		ElementType: f.element, Optional: true, Computed: true, MarkdownDescription: f.description, Validators: f.validators,
	}
}

func (f *ListField[T]) dataSourceAttribute(bool) datasourceschema.Attribute {
	return datasourceschema.ListAttribute{ElementType: f.element, Computed: true, MarkdownDescription: firstSentence(f.description)}
}

// members never returns nil, which would be sent as null.
func (f *ListField[T]) members(list tftypes.Value) []T {
	members := []T{}
	for _, element := range elementsOf(list) {
		members = append(members, goValue[T](element))
	}
	return members
}

func (f *ListField[T]) list(members []T) tftypes.Value {
	elements := []tftypes.Value{}
	for _, member := range members {
		elements = append(elements, valueOf(member))
	}
	return tftypes.NewValue(f.valueType(), elements)
}

func (f *ListField[T]) equal(a, b tftypes.Value) bool {
	return slices.Equal(f.members(a), f.members(b))
}

func (f *ListField[T]) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	if f.writer != nil && record[f.apiKey] == nil {
		return declared
	}
	return f.list(f.reader(record))
}

func (f *ListField[T]) write(e *edit, prior, planned tftypes.Value) {
	if !planned.IsKnown() || prior.Equal(planned) || e.current != nil && slices.Equal(f.reader(e.current), f.members(planned)) {
		return
	}
	e.differences = append(e.differences, f.name)
	if f.writer == nil {
		e.put(f.spec(), ToJSON(f.members(planned)))
		return
	}
	e.nestedWrites = append(e.nestedWrites, func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) error {
		return f.writer(ctx, client, in, id, f.members(planned))
	})
}

// upgrade drops a value that the old provider held as one string.
func (f *ListField[T]) upgrade(old foreman.Record) tftypes.Value {
	var members []T
	if json.Unmarshal(old[f.name], &members) != nil || members == nil {
		return nullOf(f)
	}
	return f.list(members)
}
