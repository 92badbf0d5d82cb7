package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

const parametersKey = "parameters"

var (
	textMap             = tftypes.Map{ElementType: tftypes.String}
	parameterCollection = foreman.Collection{Route: "parameters", Wrapper: "parameter"}
)

// parametersField is the map of a record's parameters. They are written one by
// one, because a list inside the record would delete everyone else's.
type parametersField struct{ traits }

func parameters() *parametersField {
	return &parametersField{traits{name: parametersKey, doc: "Parameters that its hosts inherit, without the hidden ones. " +
		"Those that were never listed here are left alone. For a typed or a secret one, use `foreman_parameter`."}}
}

func (f *parametersField) valueType() tftypes.Type { return textMap }

func (f *parametersField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.MapAttribute{
		ElementType: types.StringType, Optional: true, Computed: true, MarkdownDescription: f.doc,
		Validators: []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(textRule(notBlank), textRule(func(name string) string {
			return oneWord("<" + name + ">") // a key is not trimmed
		}))},
	}
}

func (f *parametersField) lookupAttribute(bool) lookupschema.Attribute {
	return lookupschema.MapAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: firstSentence(f.doc)}
}

func parametersOf(record foreman.Record) map[string]foreman.Parameter {
	byName := map[string]foreman.Parameter{}
	for _, stored := range foreman.Member[[]foreman.Parameter](record, parametersKey) {
		if stored.ID != 0 { // an organization with none shows [{}]
			byName[stored.Name] = stored
		}
	}
	return byName
}

func (f *parametersField) same(a, b tftypes.Value) bool {
	return maps.EqualFunc(valuesOf(a), valuesOf(b), tftypes.Value.Equal)
}

func (f *parametersField) dropped(prior, planned tftypes.Value) []string {
	gone := valuesOf(prior)
	for name := range valuesOf(planned) {
		delete(gone, name)
	}
	return slices.Sorted(maps.Keys(gone))
}

func (f *parametersField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	written, held := valuesOf(declared), map[string]tftypes.Value{}
	for name, stored := range parametersOf(record) {
		switch value, isDeclared := written[name]; {
		case isDeclared && (stored.Hidden || stored.Holds(native[string](value))):
			held[name] = value
		case isDeclared, declared.IsNull() && !stored.Hidden:
			held[name] = valueOf(stored.Text())
		}
	}
	return tftypes.NewValue(textMap, held)
}

func (f *parametersField) write(e *edit, prior, planned tftypes.Value) {
	before, after, all := valuesOf(prior), valuesOf(planned), parametersOf(e.current)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		stored, exists := all[name]
		value := native[string](after[name])
		if old, had := before[name]; had && old.Equal(after[name]) || exists && !stored.Hidden && stored.Holds(value) {
			continue
		}
		if !stored.Hidden {
			e.pending = append(e.pending, fmt.Sprintf("%s[%q]", f.name, name))
		}
		e.followUps = append(e.followUps, func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) (err error) {
			body := foreman.Record{"value": encode(value)}
			if stored.Hidden {
				body["hidden_value"] = encode(true) // keeps the value out of error messages
			}
			if exists {
				err = client.UpdateRecord(ctx, parameterCollection.Under(in, id), stored.ID, body)
			} else {
				body["name"] = encode(name)
				_, err = client.CreateRecord(ctx, parameterCollection.Under(in, id), body)
			}
			if stored.Hidden && foreman.OutcomeUnknown(err) {
				err = errors.New(err.Error()) // a mask cannot settle the doubt, so it counts as a failure
			}
			return aboutPart(fmt.Sprintf("parameter %q", name), err)
		})
	}
	for _, name := range f.dropped(prior, planned) {
		if stored, exists := all[name]; exists {
			e.pending = append(e.pending, fmt.Sprintf("%s[%q]", f.name, name))
			e.followUps = append(e.followUps, func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) error {
				return aboutPart(fmt.Sprintf("parameter %q", name), client.DeleteRecord(ctx, parameterCollection.Under(in, id), stored.ID))
			})
		}
	}
}

func (f *parametersField) upgrade(old foreman.Record) tftypes.Value {
	texts := foreman.Member[map[string]string](old, f.name)
	if texts == nil {
		return null(textMap)
	}
	return mapOf(texts)
}

func mapOf(texts map[string]string) tftypes.Value {
	members := map[string]tftypes.Value{}
	for key, value := range texts {
		members[key] = valueOf(value)
	}
	return tftypes.NewValue(textMap, members)
}
