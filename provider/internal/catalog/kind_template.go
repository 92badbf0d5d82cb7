package catalog

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
)

const combinationsKey = "template_combinations_attributes"

func lockFlag() *scalar[bool] {
	return flag(lockedKey, "Whether Foreman refuses edits to it. A lock that is declared here is opened for Terraform's own edits, and to destroy it.")
}

func auditComment(content string) *scalar[string] {
	f := text("audit_comment", "A comment for Foreman's audit log, sent with each change of `"+content+"`.").unshown().sentWith(content)
	f.remark = true
	return f
}

// notForSnippets refuses the attributes that Foreman refuses or clears on a snippet.
func notForSnippets(config values, diags *diag.Diagnostics, attributes ...string) {
	for _, name := range attributes {
		value := config[name]
		if native[bool](config["snippet"]) && isSet(value) && !value.Equal(valueOf("")) && !value.Equal(idSet(nil)) {
			diags.AddAttributeError(path.Root(name), "A snippet has no "+name, "Remove "+name+", or snippet = true.")
		}
	}
}

var partitionTable = declare(kind{
	name: "partitiontable", noun: "partition table", route: "ptables", wrapper: "ptable", taxonomies: true, lockable: true,
	doc: "A partition table: the part of an installer's answers that lays out the disks.",
	fields: []field{
		text("name", "The table's name.").required(),
		text("description", "A description."),
		script("layout", "The template's text."),
		osFamily("os_family", "The family of its operating systems"),
		flag("snippet", "Whether it is only a part for other tables. Foreman does not show this, so changes made elsewhere go unnoticed.").unshown(),
		lockFlag(),
		auditComment("layout"),
		operatingSystemLinks().filledByPeer(),
	},
	check: func(config values, diags *diag.Diagnostics) { notForSnippets(config, diags, "os_family") },
})

var provisioningTemplate = declare(kind{
	name: "provisioningtemplate", noun: "provisioning template", route: "provisioning_templates", wrapper: "provisioning_template", taxonomies: true, lockable: true,
	doc: "A provisioning template, such as a kickstart file or a boot menu, or a snippet for others to include.",
	fields: []field{
		text("name", "The template's name.").required(),
		text("description", "A description."),
		script("template", "The template's text."),
		reference("template_kind_id", "What the template is for. Every template but a snippet needs one: see the `foreman_templatekind` data source."),
		flag("snippet", "Whether it is only a part for other templates."),
		lockFlag(),
		auditComment("template"),
		operatingSystemLinks().filledByPeer(),
		combinations(),
	},
	check: func(config values, diags *diag.Diagnostics) {
		notForSnippets(config, diags, "template_kind_id", "operatingsystem_ids", "hostgroup_ids")
		if config["template_kind_id"].IsNull() && config["snippet"].IsKnown() && !native[bool](config["snippet"]) {
			diags.AddAttributeError(path.Root("template_kind_id"), "template_kind_id is not set", "Set it from the foreman_templatekind data source, or set snippet = true.")
		}
	},
	detach: detachCombinations,
})

// combinations links a template to host groups. Each link is a record of its own,
// which a list inside the template adds or removes.
func combinations() *linksField {
	f := links("hostgroup_ids", "template_combinations", "The host groups whose hosts use it in place of their operating system's default.").as(combinationsKey)
	f.idKey = "hostgroup_id"
	f.patch = func(rows []foreman.Record, wanted []foreman.ID) json.RawMessage {
		var patch []foreman.Record
		for _, row := range rows {
			group := foreman.Member[foreman.ID](row, f.idKey)
			if group != 0 && !slices.Contains(wanted, group) {
				patch = append(patch, foreman.Record{"id": row["id"], "_destroy": encode(true)})
			}
			wanted = without(wanted, []foreman.ID{group})
		}
		for _, group := range wanted {
			patch = append(patch, foreman.Record{f.idKey: encode(group)})
		}
		return encode(patch)
	}
	f.peerBlock = combinationsKey
	return f
}

// detachCombinations does nothing if Foreman will refuse the deletion anyway.
func detachCombinations(ctx context.Context, client *foreman.Client, template foreman.Record) (func() error, error) {
	f, in := combinations(), foreman.Collection{Route: "provisioning_templates", Wrapper: "provisioning_template"}
	groups := f.stored(template)
	if len(groups) == 0 || len(linkedIDs(template, "os_default_templates")) > 0 {
		return func() error { return nil }, nil
	}
	link := func(ctx context.Context, wanted []foreman.ID) error {
		current, err := client.Record(ctx, in, template.ID())
		if err != nil || slices.Equal(f.stored(current), wanted) {
			return err
		}
		return client.UpdateRecord(ctx, in, template.ID(), foreman.Record{f.key: f.patch(foreman.Member[[]foreman.Record](current, f.list), wanted)})
	}
	return func() error { return link(context.WithoutCancel(ctx), groups) }, link(ctx, nil)
}

var defaultTemplate = declare(kind{
	name: "defaulttemplate", noun: "default template", route: "os_default_templates", wrapper: "os_default_template", unsearchable: true,
	doc:      "The template of one kind that an operating system's hosts use. The template must also be linked to the operating system.",
	viewWith: "view_operatingsystems", writeWith: "edit_operatingsystems",
	owners: []owner{{attribute: "operatingsystem_id", kind: operatingSystem}},
	findBy: []string{"templatekind_id"}, importKey: "template_kind_name",
	namedBy: []string{"templatekind_id", "provisioningtemplate_id"},
	fields: []field{
		reference("templatekind_id", "The kind of template. An operating system has one default of each.").as("template_kind_id").required(),
		reference("provisioningtemplate_id", "The template.").as("provisioning_template_id").required(),
	},
})

var templateInput = declare(kind{
	name: "templateinput", noun: "template input", route: "template_inputs", wrapper: "template_input",
	doc:      "A value that a template reads with `input`. The template must not be locked.",
	viewWith: "view_provisioning_templates", writeWith: "edit_provisioning_templates",
	owners:       []owner{{attribute: "template_id", kind: provisioningTemplate, route: "templates"}},
	recognizedBy: []string{"description", "fact_name", "variable_name", "puppet_parameter_name"},
	fields: []field{
		text("name", "The input's name.").required(),
		text("description", "A description."),
		text("input_type", "Where the value comes from. A provisioning template takes `fact`, `variable` and `puppet_parameter`; job and report templates also take `user`.").
			cleanedBy(spelledAs([]string{"user", "fact", "variable", "puppet_parameter"})).filled().defaults("user"),
		text("fact_name", "The fact, for the type `fact`."),
		text("variable_name", "The host parameter, for the type `variable`."),
		text("puppet_class_name", "The class, for the type `puppet_parameter`."),
		text("puppet_parameter_name", "The class parameter, for the type `puppet_parameter`."),
		text("default", "The value if none is given."),
		flag("required", "Whether a value must be given.").filledByPeer(),
		flag("hidden_value", "Whether Foreman's forms hide the value."),
		flag("advanced", "Whether Foreman's forms list it among the advanced inputs. Foreman does not show this, nor `value_type` and `resource_type`.").unshown(),
		choice("value_type", "How Foreman's forms ask for it", "plain", "search", "date", "resource").defaults("plain").unshown(),
		text("resource_type", "The type of record that a `search` or a `resource` is about.").unshown(),
	},
})

var templateKind = declare(kind{
	name: "templatekind", noun: "template kind", route: "template_kinds", lookupOnly: true, viewWith: "view_provisioning_templates",
	fields: []field{
		suggested("name", "The kind's name", "provision", "finish", "user_data", "PXELinux", "PXEGrub2", "iPXE").required(),
	},
})
