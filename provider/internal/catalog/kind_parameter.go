package catalog

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

var globalParameter = record.Declare(record.Kind{
	Name: "global_parameter", Noun: "global parameter", Route: "common_parameters", Wrapper: "common_parameter",
	Permissions: record.Permissions{Suffix: "params"},
	Description: "A parameter that every host inherits.",
	Fields:      parameterFields(),
	Validate:    validateParameter,
})

// host is only an owner of parameters here.
var host = record.Declare(record.Kind{
	Name: "host", Noun: "host", Route: "hosts", Wrapper: "host",
	Fields: []record.Field{record.String("name", "").NormalizedBy(strings.ToLower)},
})

var parameter = record.Declare(record.Kind{
	Name: "parameter", Noun: "parameter", Route: "parameters", Wrapper: "parameter",
	Description: "One parameter of a host, host group, domain, subnet, operating system, organization or location. " +
		"Do not also list its name in that record's `parameters`.",
	Permissions: record.Permissions{Suffix: "params", Note: "The account must also be allowed to view the record that it belongs to."},
	Owners: []record.Owner{
		{Attribute: "host_id", Kind: host},
		{Attribute: "hostgroup_id", Kind: hostgroup},
		{Attribute: "domain_id", Kind: domain},
		{Attribute: "subnet_id", Kind: subnet},
		{Attribute: "operatingsystem_id", Kind: operatingSystem},
		{Attribute: "organization_id", Kind: organization},
		{Attribute: "location_id", Kind: location},
	},
	Fields:   parameterFields(),
	Validate: validateParameter,
})

func parameterFields() []record.Field {
	return []record.Field{
		record.String("name", "The parameter's name.").Required().ValidatedBy(parseParameterName),
		record.ExactString("value", "The value, unless it is hidden. Write a list or a hash with `jsonencode`. For a secret, use `value_wo`.").
			ReadBy(record.TypedValue).SentWith("parameter_type"),
		record.Secret("value_wo", "value", "A secret value. It needs `hidden_value = true` and `value_wo_version`.").Clearable(),
		record.Choice("parameter_type", "The type to which Foreman casts the value", shared.ParameterTypes...).Default("string"),
		// Sending the flag with the value also keeps the value out of error messages.
		record.Bool("hidden_value", "Whether Foreman masks the value. Changes to a masked value outside Terraform are not detected.").
			ReadFrom(record.HiddenKey).SentWith("value_wo_version"),
	}
}

func parseParameterName(name string) (string, error) {
	return shared.ParseParameterName(strings.TrimSpace(name))
}

func validateParameter(config record.Values, diags *diag.Diagnostics) {
	valueType := foreman.ParameterType(strings.ToLower(strings.TrimSpace(config.Text("parameter_type"))))
	for _, name := range []string{"value", "value_wo"} {
		if text := strings.TrimSpace(config.Text(name)); text != "" && !valueType.Accepts(text) {
			diags.AddAttributeError(path.Root(name), "The value does not match parameter_type",
				"Foreman cannot read it as "+string(valueType)+". Correct the value or parameter_type.")
		}
	}
	notHidden := config["hidden_value"].IsKnown() && !config.Bool("hidden_value")
	if config.IsSet("value_wo") && (config.IsSet("value") || config["value_wo_version"].IsNull() || notHidden) {
		diags.AddAttributeError(path.Root("value_wo"), "value_wo requires hidden_value and value_wo_version",
			"With value_wo, set hidden_value = true and value_wo_version, and do not set value.")
	}
}
