package record

import (
	"encoding/json"
	"strings"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

type textsField struct{ fieldSpec }

// Texts is a read-only map of strings.
func Texts(name, apiKey, description string) Field {
	return &textsField{fieldSpec{name: name, apiKey: apiKey, description: description, mode: shared.ReadOnly}}
}

func (f *textsField) valueType() tftypes.Type { return stringMapType }

func (f *textsField) addTo(s *schema.Schema) {
	required := f.mode == shared.Required
	s.Attributes[f.name] = schema.MapAttribute{ElementType: types.StringType, Required: required, Computed: !required, MarkdownDescription: f.description}
}

func (f *textsField) dataSourceAttribute(isArgument bool) datasourceschema.Attribute {
	return datasourceschema.MapAttribute{
		ElementType: types.StringType, Optional: isArgument, Computed: true, MarkdownDescription: firstSentence(f.description),
	}
}

func (f *textsField) equal(a, b tftypes.Value) bool             { return a.Equal(b) }
func (f *textsField) write(*edit, tftypes.Value, tftypes.Value) {}

func (f *textsField) read(record foreman.Record, _ tftypes.Value) tftypes.Value {
	return textsIn(record, f.apiKey)
}

func (f *textsField) upgrade(old foreman.Record) tftypes.Value { return textsIn(old, f.name) }

func textsIn(record foreman.Record, key string) tftypes.Value {
	texts := map[string]string{}
	for name, value := range foreman.Member[map[string]json.RawMessage](record, key) {
		texts[name] = JSONText(value)
	}
	return stringMap(texts)
}

type matcherField struct{ textsField }

// Matcher is the required map {type, value}, which Foreman keeps as the text type=value.
func Matcher(name, description string) Field {
	return &matcherField{textsField{fieldSpec{name: name, apiKey: name, description: description, mode: shared.Required}}}
}

// text is the spelling that Foreman stores.
func (f *matcherField) text(matcher tftypes.Value) string {
	parts := valuesOf(matcher)
	return strings.ToLower(strings.TrimSpace(parts.Text("type"))) + "=" + strings.TrimSpace(parts.Text("value"))
}

func (f *matcherField) validate(config Values, diags *diag.Diagnostics) {
	if !config[f.name].IsFullyKnown() || config[f.name].IsNull() {
		return
	}
	text := f.text(config[f.name])
	key, value, _ := strings.Cut(text, "=")
	switch {
	case len(valuesOf(config[f.name])) != 2 || key == "" || value == "":
		diags.AddAttributeError(path.Root(f.name), f.name+" needs exactly the keys type and value", `Write it as { type = "domain", value = "example.net" }.`)
	case strings.Contains(value, "=") || strings.Contains(text, ","):
		diags.AddAttributeError(path.Root(f.name), f.name+" has a comma or an equals sign", "Foreman would read it as another condition. Remove it.")
	}
}

func (f *matcherField) equal(a, b tftypes.Value) bool { return f.text(a) == f.text(b) }

func (f *matcherField) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	stored := JSONText(record[f.apiKey])
	if stored == f.text(declared) {
		return declared
	}
	key, value, _ := strings.Cut(stored, "=")
	return stringMap(map[string]string{"type": key, "value": value})
}

func (f *matcherField) write(e *edit, prior, planned tftypes.Value) {
	if !f.equal(prior, planned) && JSONText(e.current[f.apiKey]) != f.text(planned) {
		e.differences = append(e.differences, f.name)
		e.put(f.spec(), ToJSON(f.text(planned)))
	}
}
