package catalog

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

const hiddenKey = "hidden_value?"

var globalParameter = declare(kind{
	name: "global_parameter", noun: "global parameter", route: "common_parameters", wrapper: "common_parameter", permissions: "params",
	doc:    "A parameter that every host inherits.",
	fields: parameterFields(),
	check:  checkParameter,
})

// host is only an owner of parameters here.
var host = declare(kind{name: "host", noun: "host", route: "hosts", wrapper: "host", fields: []field{text("name", "").cleanedBy(strings.ToLower)}})

var parameter = declare(kind{
	name: "parameter", noun: "parameter", route: "parameters", wrapper: "parameter", permissions: "params",
	doc:   "One parameter of a host, host group, domain, subnet, operating system, organization or location. Do not also list its name in that record's `parameters`.",
	needs: "The account must also be allowed to view the record that it belongs to.",
	owners: []owner{
		{attribute: "host_id", kind: host},
		{attribute: "hostgroup_id", kind: hostgroup},
		{attribute: "domain_id", kind: domain},
		{attribute: "subnet_id", kind: subnet},
		{attribute: "operatingsystem_id", kind: operatingSystem},
		{attribute: "organization_id", kind: organization},
		{attribute: "location_id", kind: location},
	},
	fields: parameterFields(),
	check:  checkParameter,
})

func parameterFields() []field {
	return []field{
		text("name", "The parameter's name.").required().checkedBy(oneWord).checkedBy(func(name string) string {
			if marker.IsReserved(strings.TrimSpace(name)) {
				return "This name is reserved: the provider keeps its own records of a host under it. Choose another."
			}
			return ""
		}),
		newScalar[string]("value", "The value, unless it is hidden. Write a list or a hash with `jsonencode`. For a secret, use `value_wo`.").
			readBy(parameterValue).sentWith("parameter_type"),
		secret("value_wo", "value", "A secret value. It needs `hidden_value = true` and `value_wo_version`.").orNone(),
		choice("parameter_type", "The type to which Foreman casts the value", "string", "boolean", "integer", "real", "array", "hash", "yaml", "json").defaults("string"),
		// Sending the flag beside the value is also what keeps the value out of error messages.
		flag("hidden_value", "Whether Foreman masks the value. Changes made elsewhere to a masked value go unnoticed.").
			readFrom(hiddenKey).sentWith("value_wo" + versionSuffix),
	}
}

func parameterValue(record foreman.Record, declared string) (json.RawMessage, bool) {
	stored := foreman.Parameter{Type: foreman.Member[foreman.ParameterType](record, "parameter_type"), Value: record["value"]}
	if stored.Holds(declared) {
		return encode(declared), !foreman.Member[bool](record, hiddenKey)
	}
	return record["value"], !foreman.Member[bool](record, hiddenKey)
}

func checkParameter(config values, diags *diag.Diagnostics) {
	kind := foreman.ParameterType(strings.ToLower(strings.TrimSpace(native[string](config["parameter_type"]))))
	for _, name := range []string{"value", "value_wo"} {
		if text := strings.TrimSpace(native[string](config[name])); text != "" && !kind.Accepts(text) {
			diags.AddAttributeError(path.Root(name), "The value is not of its type", "Foreman cannot read it as "+string(kind)+". Correct it, or parameter_type.")
		}
	}
	hidden := config["hidden_value"]
	if isSet(config["value_wo"]) && (isSet(config["value"]) || config["value_wo"+versionSuffix].IsNull() || hidden.IsKnown() && !native[bool](hidden)) {
		diags.AddAttributeError(path.Root("value_wo"), "A secret value needs more", "With value_wo, set hidden_value = true and value_wo_version, and leave value out.")
	}
}
