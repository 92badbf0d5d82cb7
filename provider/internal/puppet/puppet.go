// Package puppet declares the records of the Puppet plugin for package record.
package puppet

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

// Kinds are the plugin's types.
var Kinds = []*record.Kind{environment, class, classParameter, overrideValue}

func declare(k record.Kind) *record.Kind {
	k.Plugin, k.Root = foreman.Puppet, foreman.PuppetAPI
	return record.Declare(k)
}

var environment = declare(record.Kind{
	Name: "environment", Noun: "Puppet environment", Route: "environments", Wrapper: "environment", Taxonomies: true,
	Description: "A Puppet environment. Its classes come from an import from the Puppet server.",
	Fields: []record.Field{
		record.String("name", "The environment's name, of letters, digits and underscores.").Required().ValidatedBy(parseEnvironmentName),
	},
})

var environmentName = regexp.MustCompile(`^\w+$`)

func parseEnvironmentName(name string) (string, error) {
	if !environmentName.MatchString(strings.TrimSpace(name)) {
		return "", errors.New("use only letters, digits and underscores")
	}
	return name, nil
}

var class = declare(record.Kind{
	Name: "puppetclass", Noun: "Puppet class", Route: "puppetclasses", Wrapper: "puppetclass", DataSourceOnly: true,
	Fields: []record.Field{
		record.String("name", "The class's full name, such as `ntp::config`.").Required(),
		record.String("module_name", "Its module."),
	},
})

const classParameters = "smart_class_parameters"

var classParameter = declare(record.Kind{
	Name: "smartclassparameter", Noun: "smart class parameter", Route: classParameters, Wrapper: "smart_class_parameter", DataSourceOnly: true,
	Permissions: record.Permissions{Suffix: "external_parameters"},
	Owners:      []record.Owner{{Attribute: "puppetclass_id", Kind: class}},
	FindBy:      []string{"parameter"}, NamedBy: []string{"parameter"},
	Fields: []record.Field{
		record.String("parameter", "The parameter's name.").Required(),
		record.LongString("description", "A description."),
		record.String(record.TypeKey, "The type to which Foreman casts its values."),
		record.Bool("override", "Whether Foreman gives Puppet its value."),
		record.Bool("hidden_value", "Whether Foreman masks its values.").ReadFrom(record.HiddenKey),
	},
})

const ownerAttribute = "smart_class_parameter_id"

var overrideValue = declare(record.Kind{
	Name: "override_value", Noun: "Puppet override value", Route: "override_values", Wrapper: "override_value", Unsearchable: true,
	Description: "The value of a smart class parameter for the hosts that match. " +
		"Creating one turns the parameter's `override` on, and destroying it leaves that on.",
	Permissions: record.Permissions{View: "view_external_parameters", Write: "edit_external_parameters"},
	Owners:      []record.Owner{{Attribute: ownerAttribute, Kind: classParameter}},
	FromOwner:   []string{record.TypeKey, record.HiddenKey},
	FindBy:      []string{"match"}, NamedBy: []string{"match"}, ImportKey: "match",
	Fields: []record.Field{
		record.Matcher("match", "Which hosts get the value, as `type` and `value`. The type must be in the parameter's order, "+
			"which starts as `fqdn`, `hostgroup`, `os` and `domain`. A host or a host group must exist."),
		record.ExactString("value", "The value, unless the parameter is hidden. Write a list or a hash with `jsonencode`. For a secret, use `value_wo`.").
			ReadBy(record.TypedValue).OrSecret("value_wo").SentWith("value_wo_version"),
		record.Secret("value_wo", "value", "A secret value, for a hidden parameter. It needs `value_wo_version`."),
		record.Bool("omit", "Whether these hosts get no value from Foreman, and so the one in the manifest."),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		if !record.ValidateTwin(config, "value", diags) && config["omit"].IsKnown() && !config.Bool("omit") {
			diags.AddAttributeError(path.Root("value"), "value is not set", "Set value or value_wo, or set omit = true.")
		}
	},
	CheckPlan: checkValue,
})

func checkValue(ctx context.Context, client *foreman.Client, config, _ record.Values, diags *diag.Diagnostics) {
	if !config.IsSet(ownerAttribute) {
		return
	}
	parameter, err := client.Record(ctx, foreman.Collection{Root: foreman.PuppetAPI, Route: classParameters}, config.ID(ownerAttribute))
	if err != nil {
		diags.AddAttributeError(path.Root(ownerAttribute), "Cannot read the smart class parameter", shared.Explain(err))
		return
	}
	name, valueType := foreman.Member[string](parameter, "parameter"), foreman.Member[foreman.ParameterType](parameter, record.TypeKey)
	if config.IsSet("value_wo") && !foreman.Member[bool](parameter, record.HiddenKey) {
		diags.AddAttributeError(path.Root("value_wo"), "value_wo requires a hidden parameter",
			"Foreman shows the values of "+name+" to everyone who may view it. Hide the parameter in Foreman, or use value.")
	}
	for _, attribute := range []string{"value", "value_wo"} {
		if text := strings.TrimSpace(config.Text(attribute)); text != "" && !valueType.Accepts(text) {
			diags.AddAttributeError(path.Root(attribute), "The value does not match the parameter's type",
				"Foreman cannot read it as "+string(valueType)+", which is the type of "+name+". Correct the value.")
		}
	}
}
