package record

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const parametersKey = "parameters"

var parameterCollection = foreman.Collection{Route: "parameters", Wrapper: "parameter"}

// parametersField writes its parameters one by one, because a list in the record's own
// request would delete the parameters that it does not name.
type parametersField struct{ fieldSpec }

// Parameters is the map of a record's parameters.
func Parameters() Field {
	return &parametersField{fieldSpec{name: parametersKey, description: "Parameters that its hosts inherit, without the hidden ones. " +
		"Those that were never listed here are left alone. For a typed or a secret one, use `foreman_parameter`."}}
}

func (f *parametersField) valueType() tftypes.Type { return stringMapType }

func (f *parametersField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.MapAttribute{
		ElementType: types.StringType, Optional: true, Computed: true, MarkdownDescription: f.description,
		Validators: []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(shared.ParseParameterKey)...)},
	}
}

func (f *parametersField) validate(config Values, diags *diag.Diagnostics) {
	var sizes shared.ParameterSizes
	values := valuesOf(config[f.name])
	for name := range values {
		sizes.Add(path.Root(f.name).AtMapKey(name), values.Text(name), diags)
	}
	sizes.CheckTotal(diags)
}

func (f *parametersField) dataSourceAttribute(bool) datasourceschema.Attribute {
	return datasourceschema.MapAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: firstSentence(f.description)}
}

func parametersOf(record foreman.Record) map[string]foreman.Parameter {
	byName := map[string]foreman.Parameter{}
	for _, stored := range foreman.Member[[]foreman.Parameter](record, parametersKey) {
		if stored.ID != 0 { // an organization with none returns [{}]
			byName[stored.Name] = stored
		}
	}
	return byName
}

func (f *parametersField) equal(a, b tftypes.Value) bool {
	return maps.EqualFunc(valuesOf(a), valuesOf(b), tftypes.Value.Equal)
}

func (f *parametersField) removed(prior, planned tftypes.Value) []string {
	gone := valuesOf(prior)
	for name := range valuesOf(planned) {
		delete(gone, name)
	}
	return slices.Sorted(maps.Keys(gone))
}

func (f *parametersField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	configured, state := valuesOf(declared), Values{}
	for name, stored := range parametersOf(record) {
		switch value, isDeclared := configured[name]; {
		case isDeclared && (stored.Hidden || stored.Holds(configured.Text(name))):
			state[name] = value
		case isDeclared, declared.IsNull() && !stored.Hidden:
			state[name] = valueOf(stored.Text())
		}
	}
	return state.object(stringMapType)
}

func (f *parametersField) write(e *edit, prior, planned tftypes.Value) {
	before, after, all := valuesOf(prior), valuesOf(planned), parametersOf(e.current)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		stored, exists := all[name]
		old, wasDeclared := before[name]
		if wasDeclared && old.Equal(after[name]) || exists && !stored.Hidden && stored.Holds(after.Text(name)) {
			continue
		}
		if !stored.Hidden {
			e.differences = append(e.differences, fmt.Sprintf("%s[%q]", f.name, name))
		}
		e.nestedWrites = append(e.nestedWrites, setParameter(stored, name, after.Text(name)))
	}
	for _, name := range f.removed(prior, planned) {
		if stored, exists := all[name]; exists {
			e.differences = append(e.differences, fmt.Sprintf("%s[%q]", f.name, name))
			e.nestedWrites = append(e.nestedWrites, deleteParameter(stored))
		}
	}
}

// setParameter creates the parameter if stored has no id.
func setParameter(stored foreman.Parameter, name, value string) nestedWrite {
	return func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) (err error) {
		body := foreman.Record{"value": ToJSON(value)}
		if stored.Hidden {
			body["hidden_value"] = ToJSON(true) // keeps the value out of error messages
		}
		if stored.ID != 0 {
			err = client.UpdateRecord(ctx, parameterCollection.Under(in, id), stored.ID, body)
		} else {
			body["name"] = ToJSON(name)
			_, err = client.CreateRecord(ctx, parameterCollection.Under(in, id), body)
		}
		if stored.Hidden && foreman.OutcomeUnknown(err) {
			err = errors.New(err.Error()) // a masked value cannot be read back, so an unknown outcome counts as a failure
		}
		return wrapNested(fmt.Sprintf("parameter %q", name), err)
	}
}

func deleteParameter(stored foreman.Parameter) nestedWrite {
	return func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) error {
		err := client.DeleteRecord(ctx, parameterCollection.Under(in, id), stored.ID)
		return wrapNested(fmt.Sprintf("parameter %q", stored.Name), err)
	}
}

func (f *parametersField) upgrade(old foreman.Record) tftypes.Value {
	texts := foreman.Member[map[string]string](old, f.name)
	if texts == nil {
		return nullOf(f)
	}
	return stringMap(texts)
}
