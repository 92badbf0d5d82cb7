package record

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const versionSuffix = "_version"

// SecretField is write-only. It is sent at create, and whenever its version attribute changes.
type SecretField struct {
	fieldSpec
	clearable  bool
	validators []validator.String
}

// Secret is a write-only string. Declare adds its version attribute, NAME_version.
func Secret(name, apiKey, description string) *SecretField {
	description += " It is never stored in the state, and needs Terraform or OpenTofu 1.11."
	f := &SecretField{fieldSpec: fieldSpec{name: name, apiKey: apiKey, description: description, mode: shared.WriteOnly, notReturned: true}}
	return f.ValidatedBy(shared.ParseText)
}

// Clearable is for a secret that a record does not need.
func (f *SecretField) Clearable() *SecretField {
	f.clearable = true
	f.description += " Removing it together with its version clears it."
	return f
}

// ValidatedBy rejects the secrets for which parse returns an error. The error must not quote the secret.
func (f *SecretField) ValidatedBy(parse func(string) (string, error)) *SecretField {
	f.validators = append(f.validators, shared.ParsedBy(parse)...)
	return f
}

func (k *Kind) secretsIn(config Values) (secrets []string) {
	for _, f := range k.Fields {
		if spec := f.spec(); spec.mode == shared.WriteOnly {
			secrets = append(secrets, strings.TrimSpace(config.Text(spec.name)))
		}
	}
	return secrets
}

// ValidateTwin checks an attribute that the secret NAME_wo can give instead. It reports whether either may be set.
func ValidateTwin(config Values, name string, diags *diag.Diagnostics) bool {
	secret := name + "_wo"
	if config.IsSet(secret) && (config.IsSet(name) || config[secret+versionSuffix].IsNull()) {
		diags.AddAttributeError(path.Root(secret), secret+" requires "+secret+versionSuffix,
			"With "+secret+", set "+secret+versionSuffix+", and do not set "+name+".")
	}
	return !config[name].IsNull() || !config[secret].IsNull()
}

func versionField(secretName string) Field {
	f := Int(secretName+versionSuffix, "Change this number to send `"+secretName+"` again.").NotReturned()
	f.stateOnly = true
	f.intValidators = []validator.Int64{int64validator.AlsoRequires(path.MatchRoot(secretName))}
	return f
}

func (f *SecretField) valueType() tftypes.Type { return tftypes.String }

func (f *SecretField) addTo(s *schema.Schema) {
	s.Attributes[f.name] = schema.StringAttribute{
		Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: f.description, Validators: f.validators,
	}
}

func (f *SecretField) dataSourceAttribute(bool) datasourceschema.Attribute { return nil }
func (f *SecretField) equal(_, _ tftypes.Value) bool                       { return true }
func (f *SecretField) read(foreman.Record, tftypes.Value) tftypes.Value    { return nullOf(f) }
func (f *SecretField) upgrade(foreman.Record) tftypes.Value                { return nullOf(f) }

func (f *SecretField) write(e *edit, _, _ tftypes.Value) {
	version := f.name + versionSuffix
	switch {
	case e.config.IsSet(f.name) && (e.current == nil || e.changes(version) && e.planned.IsSet(version)):
		e.put(f.spec(), ToJSON(e.config.Text(f.name)))
	case e.config[f.name].IsNull() && f.clearable && e.changes(version) && e.body[f.apiKey] == nil: // unless a plain value replaces it
		e.put(f.spec(), ToJSON[*string](nil))
	default:
		return
	}
	e.unverifiable = true
}
