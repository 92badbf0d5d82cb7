package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/shared"
)

// notForSnippets rejects the attributes that Foreman refuses or clears on a snippet.
func notForSnippets(config record.Values, diags *diag.Diagnostics, attributes ...string) {
	for _, name := range attributes {
		if config.Bool("snippet") && config.IsFilledIn(name) {
			diags.AddAttributeError(path.Root(name), "A snippet has no "+name, "Remove either "+name+" or snippet = true.")
		}
	}
}

var partitionTable = record.Declare(record.Kind{
	Name: "partitiontable", Noun: "partition table", Route: "ptables", Wrapper: "ptable", Taxonomies: true, Lockable: true,
	OnPlan:      planSystemEdit,
	Description: "A partition table: the part of an installer's answer file that lays out the disks.",
	Fields: []record.Field{
		record.String("name", "The table's name.").Required(),
		record.LongString("description", "A description."),
		record.TemplateText("layout", "The template's text."),
		osFamily("os_family", "The family of its operating systems"),
		record.Bool("snippet", "Whether it is a snippet for other tables to include."+record.DriftUndetected).NotReturned(),
		record.LockFlag(),
		record.AuditComment("layout"),
		operatingSystemLinks().ComputedByOldProvider(),
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) { notForSnippets(config, diags, "os_family") },
})

var provisioningTemplate = record.Declare(record.Kind{
	Name: "provisioningtemplate", Noun: "provisioning template", Route: "provisioning_templates", Wrapper: "provisioning_template",
	Taxonomies: true, Lockable: true,
	Description: "A provisioning template, such as a kickstart file or a boot menu, or a snippet for others to include.",
	Fields: []record.Field{
		record.String("name", "The template's name.").Required(),
		record.LongString("description", "A description."),
		record.TemplateText("template", "The template's text."),
		record.Reference("template_kind_id", "The template's kind. Every template but a snippet needs one: see the `foreman_templatekind` data source."),
		record.Bool("snippet", "Whether it is a snippet for other templates to include."),
		record.LockFlag(),
		record.AuditComment("template"),
		operatingSystemLinks().ComputedByOldProvider(),
		templateHostgroups,
	},
	Validate: func(config record.Values, diags *diag.Diagnostics) {
		notForSnippets(config, diags, "template_kind_id", "operatingsystem_ids", "hostgroup_ids")
		if config["template_kind_id"].IsNull() && config["snippet"].IsKnown() && !config.Bool("snippet") {
			diags.AddAttributeError(path.Root("template_kind_id"), "template_kind_id is not set",
				"Set it from the foreman_templatekind data source, or set snippet = true.")
		}
	},
	Unlink: &record.Unlink{Route: "hostgroups", Run: unlinkHostgroups},
})

var templateHostgroups = record.Links("hostgroup_ids", "hostgroups", "The host groups whose hosts use it in place of their operating system's default.").
	ViaJoinRecords("template_combinations", "hostgroup_id")

// unlinkHostgroups does nothing if the template is a default, because Foreman will then refuse the deletion anyway.
func unlinkHostgroups(ctx context.Context, client *foreman.Client, template foreman.Record) (func() error, error) {
	in := foreman.Collection{Route: "provisioning_templates", Wrapper: "provisioning_template"}
	groups := templateHostgroups.Stored(template)
	if len(groups) == 0 || len(record.LinkedIDs(template, "os_default_templates")) > 0 {
		return func() error { return nil }, nil
	}
	link := func(ctx context.Context, wanted []foreman.ID) error {
		current, err := client.Record(ctx, in, template.ID())
		if err != nil || slices.Equal(templateHostgroups.Stored(current), wanted) {
			return err
		}
		return client.UpdateRecord(ctx, in, template.ID(), templateHostgroups.Body(current, wanted))
	}
	return func() error { return link(context.WithoutCancel(ctx), groups) }, link(ctx, nil)
}

var defaultTemplate = record.Declare(record.Kind{
	Name: "defaulttemplate", Noun: "default template", Route: "os_default_templates", Wrapper: "os_default_template", Unsearchable: true,
	Description: "The template of one kind that an operating system's hosts use. The template must first be linked to the operating system.",
	BeforeWrite: checkDefaultTemplate,
	Permissions: record.Permissions{View: "view_operatingsystems", Write: "edit_operatingsystems"},
	Owners:      []record.Owner{{Attribute: "operatingsystem_id", Kind: operatingSystem}},
	FindBy:      []string{"templatekind_id"}, ImportKey: "template_kind_name",
	NamedBy: []string{"templatekind_id", "provisioningtemplate_id"},
	Fields: []record.Field{
		record.Reference("templatekind_id", "The kind of template. An operating system has one default of each.").APIKey("template_kind_id").Required(),
		record.Reference("provisioningtemplate_id", "The template.").APIKey("provisioning_template_id").Required(),
	},
})

// checkDefaultTemplate refuses a default that Foreman stores and never uses: it picks only among the linked templates.
func checkDefaultTemplate(ctx context.Context, client *foreman.Client, planned record.Values, _, _ foreman.Record) error {
	system, err := client.OperatingSystem(ctx, planned.ID("operatingsystem_id"))
	if err != nil {
		return err
	}
	id := planned.ID("provisioningtemplate_id")
	if slices.ContainsFunc(system.Templates, func(template foreman.TemplateRef) bool { return template.ID == id }) {
		return nil
	}
	return shared.WithNextStep(fmt.Errorf("template %d is not linked to %s, so Foreman would never use it", id, system.Title),
		"Add the operating system to the template's operatingsystem_ids, or the template to the operating system's provisioning_templates.")
}

var templateInput = record.Declare(record.Kind{
	Name: "templateinput", Noun: "template input", Route: "template_inputs", Wrapper: "template_input",
	Description:  "A value that a template reads with `input`. The template must not be locked.",
	Permissions:  record.Permissions{View: "view_provisioning_templates", Write: "edit_provisioning_templates"},
	Owners:       []record.Owner{{Attribute: "template_id", Kind: provisioningTemplate, Route: "templates"}},
	RecognizedBy: []string{"description", "fact_name", "variable_name", "puppet_parameter_name"},
	Fields: record.InputFields(
		record.InputType("A provisioning template takes `fact`, `variable` and `puppet_parameter`; job and report templates also take `user`.").
			ComputedKeepOnRemove(),
	),
	ValidateNew: func(config record.Values, diags *diag.Diagnostics) {
		if inputType := strings.ToLower(strings.TrimSpace(config.Text("input_type"))); inputType == "fact" || inputType == "variable" {
			require(config, diags, "an input of the type "+inputType, inputType+"_name")
		}
	},
})

var templateKind = record.Declare(record.Kind{
	Name: "templatekind", Noun: "template kind", Route: "template_kinds", DataSourceOnly: true,
	Permissions: record.Permissions{View: "view_provisioning_templates"},
	Fields: []record.Field{
		record.OpenChoice("name", "The kind's name", "provision", "finish", "user_data", "PXELinux", "PXEGrub2", "iPXE").Required(),
	},
})
