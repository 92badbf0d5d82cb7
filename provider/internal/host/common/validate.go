package common

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// ValidateWriteOnly requires each write-only attribute of an object and its version to be set together.
func ValidateWriteOnly[Record any](table field.Table[Record], config field.Values[Record], parent path.Path, diags *diag.Diagnostics) {
	for _, secret := range table {
		switch version := secret.Version; {
		case version == nil:
		case config.IsSet(secret) && !config.Has(version):
			Invalid(diags, parent.AtName(secret.Name), "%s requires %s, because a plan cannot detect a change to a write-only value. "+
				"Set %[2]s = 1, and increase it to send a new value.", secret.Name, version.Name)
		case config.IsSet(version) && !config.Has(secret):
			Invalid(diags, parent.AtName(version.Name), "%s requires %s. Set both, or remove both to clear the value in Foreman.", version.Name, secret.Name)
		}
	}
}

// ValidateParameters checks that each parameter is set once and is not too large, and that parameters and their types agree.
func ValidateParameters(config hostattr.Values, diags *diag.Diagnostics) {
	setIn, allKnown := map[string]*hostattr.Field{}, true
	parameterTypes := parameterTypesOf(config)
	var sizes shared.ParameterSizes
	for _, attribute := range append(plainParameterMaps(), hostattr.SecretParameters) {
		allKnown = allKnown && !config.IsUnknown(attribute)
		for name, value := range shared.ValueAs[types.Map](config[attribute]).Elements() {
			at := attribute.Path().AtMapKey(name)
			if other := setIn[name]; other != nil {
				Invalid(diags, at, "The parameter %s is in %s too. Keep it in one of them.", name, other.Name)
			}
			setIn[name] = attribute
			sizes.Add(at, shared.ValueAs[types.String](value).ValueString(), diags)
			if shared.IsSet(value) && !parameterTypes[name].Accepts(shared.ValueAs[types.String](value).ValueString()) {
				Invalid(diags, at, "The value is not a valid %s. Correct it, or its entry in parameter_types.", parameterTypes[name])
			}
		}
	}
	sizes.CheckTotal(diags)
	for name := range parameterTypes {
		if allKnown && setIn[name] == nil {
			Invalid(diags, hostattr.ParameterTypes.Path().AtMapKey(name), "No parameter named %s is configured. Add it, or remove its type.", name)
		}
	}
}
