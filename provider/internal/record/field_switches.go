package record

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// SwitchWriter sets some switches of a record, and removes those that are nil.
type SwitchWriter func(ctx context.Context, client *foreman.Client, id foreman.ID, changes map[string]*bool) error

type switchesField struct {
	fieldSpec
	stored func(foreman.Record) map[string]bool
	send   SwitchWriter
}

// Switches is a map of booleans that has a route of its own.
func Switches(name, description string, stored func(foreman.Record) map[string]bool, send SwitchWriter) Field {
	description += " Keys that were never listed here are left alone."
	return &switchesField{fieldSpec{name: name, apiKey: name, description: description}, stored, send}
}

func (f *switchesField) valueType() tftypes.Type { return tftypes.Map{ElementType: tftypes.Bool} }

func (f *switchesField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.MapAttribute{
		ElementType: types.BoolType, Optional: true, Computed: true, MarkdownDescription: f.description,
		Validators: []validator.Map{mapvalidator.NoNullValues()},
	}
}

func (f *switchesField) dataSourceAttribute(bool) datasourceschema.Attribute {
	return datasourceschema.MapAttribute{ElementType: types.BoolType, Computed: true, MarkdownDescription: firstSentence(f.description)}
}

func (f *switchesField) equal(a, b tftypes.Value) bool {
	return maps.EqualFunc(valuesOf(a), valuesOf(b), tftypes.Value.Equal)
}

func (f *switchesField) removed(prior, planned tftypes.Value) []string {
	kept := valuesOf(planned)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(valuesOf(prior))), kept.IsSet)
}

func (f *switchesField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	members, listed := Values{}, valuesOf(declared)
	for key, on := range f.stored(record) {
		if declared.IsNull() || listed.IsSet(key) {
			members[key] = valueOf(on)
		}
	}
	return members.object(f.valueType())
}

func (f *switchesField) write(e *edit, prior, planned tftypes.Value) {
	stored, changes := f.stored(e.current), map[string]*bool{}
	for key, value := range valuesOf(planned) {
		if on, exists := stored[key]; !exists || on != goValue[bool](value) {
			changes[key] = new(goValue[bool](value))
		}
	}
	for _, key := range f.removed(prior, planned) {
		if _, exists := stored[key]; exists {
			changes[key] = nil
		}
	}
	if f.equal(prior, planned) || len(changes) == 0 {
		return
	}
	e.differences = append(e.differences, f.name)
	e.nestedWrites = append(e.nestedWrites, func(ctx context.Context, client *foreman.Client, _ foreman.Collection, id foreman.ID) error {
		return wrapNested(f.name, f.send(ctx, client, id, changes))
	})
}

func (f *switchesField) upgrade(foreman.Record) tftypes.Value { return nullOf(f) }
