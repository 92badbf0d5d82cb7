package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

const versionSuffix = "_version"

// secretField is write-only. It is sent at create, and whenever its version changes.
type secretField struct {
	traits
	clearable bool
	rules     []validator.String
}

func secret(name, key, doc string) *secretField {
	doc += " It is never stored in the state, and needs Terraform or OpenTofu 1.11."
	return &secretField{traits: traits{name: name, key: key, doc: doc, mode: writeOnly, neverShown: true}}
}

// orNone is for a secret that a record can do without.
func (f *secretField) orNone() *secretField {
	f.clearable = true
	f.doc += " Removing it together with its version clears it."
	return f
}

func (f *secretField) checkedBy(rule textRule) *secretField {
	f.rules = append(f.rules, rule)
	return f
}

func versionOf(secretName string) field {
	f := number(secretName+versionSuffix, "Change this number to send `"+secretName+"` again.")
	f.local, f.neverShown = true, true
	f.numberRules = []validator.Int64{int64validator.AlsoRequires(path.MatchRoot(secretName))}
	return f
}

func (f *secretField) valueType() tftypes.Type { return tftypes.String }

func (f *secretField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.StringAttribute{Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: f.doc, Validators: f.rules}
}

func (f *secretField) lookupAttribute(bool) lookupschema.Attribute      { return nil }
func (f *secretField) same(_, _ tftypes.Value) bool                     { return true }
func (f *secretField) read(foreman.Record, tftypes.Value) tftypes.Value { return null(tftypes.String) }
func (f *secretField) upgrade(foreman.Record) tftypes.Value             { return null(tftypes.String) }

func (f *secretField) write(e *edit, _, _ tftypes.Value) {
	value, version := e.config[f.name], f.name+versionSuffix
	switch {
	case isSet(value) && (e.current == nil || e.changes(version) && isSet(e.planned[version])):
		e.put(&f.traits, encode(native[string](value)))
	case value.IsNull() && f.clearable && e.changes(version) && e.body[f.key] == nil: // unless a plain value takes its place
		e.put(&f.traits, encode[*string](nil))
	default:
		return
	}
	e.unseen = true
}
