package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

const (
	puppetKey       = "puppet_attributes"
	needsPuppet     = " It needs the foreman_puppet plugin."
	needsKatello    = " It needs Katello."
	minRootPassword = 8
)

// inheritable is an id that a group without one takes from its parent.
func inheritable(name, doc string) *record.Scalar[int64] {
	return record.Reference(name, doc).ComputedByOldProvider()
}

// titleInTree is the title of a record that can have a parent.
func titleInTree() *record.Scalar[string] {
	return record.String("title", "The name after those of its parents, as in `metal/storage`.").ReadOnly().DerivedFrom("name", "parent_id").
		NormalizedBy(func(title string) string { return strings.Trim(strings.TrimSpace(title), "/") })
}

var hostgroup = record.Declare(record.Kind{
	Name: "hostgroup", Noun: "host group", Route: "hostgroups", Wrapper: "hostgroup", Taxonomies: true,
	Description: "A host group: what its hosts are built from. A group inherits from its parent whatever it does not set, " +
		"and its attributes have only its own values. " +
		"Renaming it or moving it to another parent keeps its id and its hosts. " +
		"A new operating system, medium, kickstart repository, partition table, architecture or PXE loader reaches each host at its next install.",
	FindBy:   []string{"title", "name"},
	Validate: validateGroupContent, CheckPlan: checkGroupPlugins, BeforeWrite: writeGroupContent,
	Complete:    addOriginalRepository,
	CompleteFor: map[string]record.Completer{viewEnvironmentID: addViewEnvironment, foreman.AnsibleRolesKey: addGroupRoles},
	OnRead:      noteGroup, OnPlan: planGroupEdit,
	Fields: []record.Field{
		record.String("name", "The group's own name, without those of its parents.").Required(),
		titleInTree(),
		record.LongString("description", "A description."),
		record.Reference("parent_id", "The parent group."),
		inheritable("architecture_id", "The architecture."),
		inheritable("operatingsystem_id", "The operating system."),
		inheritable("medium_id", "The installation medium."),
		inheritable("ptable_id", "The partition table."),
		inheritable("domain_id", "The domain."),
		inheritable("subnet_id", "The IPv4 subnet."),
		record.Reference("subnet6_id", "The IPv6 subnet."),
		inheritable("realm_id", "The realm."),
		inheritable("compute_resource_id", "The compute resource on which its hosts become VMs."),
		inheritable("compute_profile_id", "The compute profile. Foreman refuses one that has no attributes."),
		record.OpenChoice("pxe_loader", "The boot loader", "PXELinux BIOS", "Grub2 UEFI", "Grub2 UEFI HTTP", "iPXE Chain UEFI", "None").
			ComputedByOldProvider().ReadBy(ownLoader),
		record.Secret("root_password_wo", "root_pass", "The root password of its hosts, or its hash.").Clearable().ValidatedBy(parseRootPassword),
		record.Parameters(),
		record.Reference("puppet_proxy_id", "The smart proxy of the Puppet server."),
		record.Reference("puppet_ca_proxy_id", "The smart proxy of the Puppet CA."),
		inheritable("environment_id", "The Puppet environment."+needsPuppet).SentInside(puppetKey),
		record.Links("puppet_class_ids", "puppetclasses", "The Puppet classes."+needsPuppet).
			APIKey("puppetclass_ids").SentInside(puppetKey).ComputedByOldProvider(),
		record.Links("config_group_ids", "config_groups", "The Puppet config groups."+needsPuppet).SentInside(puppetKey).ComputedByOldProvider(),
		groupRoles(),
		inheritable("content_source_id", "The smart proxy that serves content."+needsKatello),
		inheritable(viewID, "The content view. It must have been published or promoted to the lifecycle environment."+needsKatello),
		inheritable(environmentID, "The lifecycle environment."+needsKatello),
		record.Reference(viewEnvironmentID, "The content view in its lifecycle environment, in place of those two ids. It needs Katello 4.15.").
			ReadBy(readViewEnvironment),
		record.Reference(kickstartID, "The synced repository that its hosts install from, in place of a medium. "+
			"Give its id in Library, and the group gets its content view's copy."+needsKatello).
			ReadBy(readKickstart).SentWith("parent_id", "operatingsystem_id", "architecture_id", viewID, environmentID, viewEnvironmentID),
	},
})

// checkGroupPlugins rejects a value that Foreman would ignore because it lacks a plugin. After any other error, the apply's read-back does.
func checkGroupPlugins(ctx context.Context, client *foreman.Client, config, _ record.Values, diags *diag.Diagnostics) {
	needed := map[foreman.PluginName][]string{
		foreman.Katello: contentAttributes, foreman.Ansible: {foreman.AnsibleRolesKey}, foreman.Puppet: {"environment_id"},
	}
	for plugin, attributes := range needed {
		index := slices.IndexFunc(attributes, func(name string) bool { return !config[name].IsNull() })
		if index < 0 {
			continue
		}
		if _, err := client.Plugin(ctx, plugin); errors.Is(err, foreman.ErrNoPlugin) {
			diags.AddAttributeError(path.Root(attributes[index]), attributes[index]+" needs the "+string(plugin)+" plugin",
				"This Foreman does not have it, and would ignore the value. Install the plugin, or remove the attribute.")
		}
	}
}

func parseRootPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < minRootPassword {
		return "", fmt.Errorf("Foreman requires a root password of %d characters or more", minRootPassword)
	}
	return password, nil
}

// ownLoader returns null for an inherited PXE loader, which Foreman returns as if it were the group's own.
func ownLoader(group foreman.Record, _ string) (json.RawMessage, bool) {
	if record.JSONText(group["inherited_pxe_loader"]) != "" {
		return nil, true
	}
	return group["pxe_loader"], true
}
