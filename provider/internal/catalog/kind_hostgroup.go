package catalog

import (
	"encoding/json"
	"strings"

	"terraform-provider-foreman/foreman"
)

const (
	puppetKey        = "puppet_attributes"
	needsPuppet      = " It needs the foreman_puppet plugin."
	needsKatello     = " It needs Katello, against which it is untested."
	shortestPassword = 8
)

// inheritable is an id that a group without one takes from its parent.
func inheritable(name, doc string) *scalar[int64] { return reference(name, doc).filledByPeer() }

// titleInTree is the title of a record that can have a parent.
func titleInTree() *scalar[string] {
	return text("title", "The name after those of its parents, as in `metal/storage`.").computed().follows("name", "parent_id").
		cleanedBy(func(title string) string { return strings.Trim(strings.TrimSpace(title), "/") })
}

var hostgroup = declare(kind{
	name: "hostgroup", noun: "host group", route: "hostgroups", wrapper: "hostgroup", taxonomies: true,
	doc: "A host group: what its hosts are built from. A group inherits from its parent whatever it does not set, and its attributes hold only its own values. " +
		"Renaming it or moving it to another parent keeps its id and its hosts.",
	findBy: []string{"title", "name"},
	fields: []field{
		text("name", "The group's own name, without those of its parents.").required(),
		titleInTree(),
		text("description", "A description."),
		reference("parent_id", "The parent group."),
		inheritable("architecture_id", "The architecture."),
		inheritable("operatingsystem_id", "The operating system."),
		inheritable("medium_id", "The installation medium."),
		inheritable("ptable_id", "The partition table."),
		inheritable("domain_id", "The domain."),
		inheritable("subnet_id", "The IPv4 subnet."),
		reference("subnet6_id", "The IPv6 subnet."),
		inheritable("realm_id", "The realm."),
		inheritable("compute_resource_id", "The compute resource on which its hosts become VMs."),
		inheritable("compute_profile_id", "The compute profile. Foreman refuses one that has no attributes."),
		suggested("pxe_loader", "The boot loader", "PXELinux BIOS", "Grub2 UEFI", "Grub2 UEFI HTTP", "iPXE Chain UEFI", "None").filledByPeer().readBy(ownLoader),
		secret("root_password_wo", "root_pass", "The root password of its hosts, or its hash.").orNone().checkedBy(func(password string) string {
			if len([]rune(password)) < shortestPassword {
				return "Foreman wants a root password of 8 characters or more."
			}
			return ""
		}),
		parameters(),
		reference("puppet_proxy_id", "The smart proxy of the Puppet server."),
		reference("puppet_ca_proxy_id", "The smart proxy of the Puppet CA."),
		inheritable("environment_id", "The Puppet environment."+needsPuppet).inside(puppetKey),
		links("puppet_class_ids", "puppetclasses", "The Puppet classes."+needsPuppet).as("puppetclass_ids").inside(puppetKey).filledByPeer(),
		links("config_group_ids", "config_groups", "The Puppet config groups."+needsPuppet).inside(puppetKey).filledByPeer(),
		inheritable("content_source_id", "The smart proxy that serves content."+needsKatello),
		inheritable("content_view_id", "The content view."+needsKatello),
		inheritable("lifecycle_environment_id", "The lifecycle environment."+needsKatello),
	},
})

// ownLoader undoes the one inheritance that Foreman shows as the group's own value.
func ownLoader(group foreman.Record, _ string) (json.RawMessage, bool) {
	if textOf(group["inherited_pxe_loader"]) != "" {
		return nil, true
	}
	return group["pxe_loader"], true
}
