package host

import (
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/shared"
)

const fromGroup = " Defaults to the host group's."

var Table = Fields[foreman.Host]{
	HostNumber("id", IsReported, func(h *foreman.Host) *foreman.ID { return &h.ID }, "Foreman's number for the host."),
	HostText("name", isEmpty, func(h *foreman.Host) *string { return &h.Name }, foreman.ParseHostName,
		"The short or the full name. It stays as written, and changing it renames the host in place.").
		inDomain(func(h *foreman.Host) string { return h.DomainName }),
	HostDerived("fqdn", func(h *foreman.Host) string { return h.Name }, "The name as Foreman stores it, with its domain."),
	HostDerived("shortname", (*foreman.Host).ShortName, "The name up to its first dot."),
	HostText("comment", isEmpty, func(h *foreman.Host) *string { return &h.Comment }, TrimmedText, "Free text."),
	hostFlag("managed", IsFilled, func(h *foreman.Host) *bool { return &h.Managed },
		"Whether Foreman looks after the host's DHCP, DNS, TFTP and Puppet CA entries. An unmanaged host needs only a name. A new host is managed by default.").
		orElse(types.BoolValue(true)),
	hostFlag("enabled", IsFilled, func(h *foreman.Host) *bool { return &h.Enabled },
		"Whether the host counts in Foreman's reporting. A new host does by default.").orElse(types.BoolValue(true)),

	HostNumber("hostgroup_id", isEmpty, func(h *foreman.Host) *foreman.ID { return &h.HostgroupID },
		"The host group. In a new group, the install and Puppet settings and the realm that came from the old one follow. The domain, the subnets and the VM stay."),
	HostNumber("organization_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.OrganizationID }, "The organization. A new host's defaults to the provider's."),
	HostNumber("location_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.LocationID }, "The location. A new host's defaults to the provider's."),
	HostNumber("owner_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.OwnerID }, "The user or user group that owns the host. Defaults to the provider's account."),
	HostText("owner_type", IsFilled, func(h *foreman.Host) *string { return &h.OwnerType }, anyCaseOf("User", "Usergroup"),
		"What `owner_id` names: `User` (the default) or `Usergroup`."),
	HostNumber("model_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.ModelID }, "The hardware model. Foreman fills it in from facts."),
	HostNumber("realm_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.RealmID }, "The realm."+fromGroup),

	HostNumber("architecture_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.ArchitectureID }, "The architecture."+fromGroup),
	HostNumber("operatingsystem_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.OperatingSystemID },
		"The operating system of the next install."+fromGroup),
	HostNumber("medium_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.MediumID }, "The installation medium."+fromGroup),
	HostNumber("ptable_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.PartitionTableID }, "The partition table."+fromGroup),
	HostText("disk", isEmpty, func(h *foreman.Host) *string { return &h.Disk }, parseLayout, "A partition layout for this host alone, used in place of the partition table."),
	HostText("pxe_loader", IsFilled, func(h *foreman.Host) *string { return &h.PXELoader }, parseLoader,
		"The network boot loader, such as `Grub2 UEFI` or `PXELinux BIOS`."+fromGroup),

	HostNumber("domain_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.DomainID }, "The primary interface's domain. Changing it renames the host."+fromGroup),
	HostNumber("subnet_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.SubnetID }, "The primary interface's IPv4 subnet."+fromGroup),
	HostNumber("subnet6_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.Subnet6ID }, "The primary interface's IPv6 subnet."+fromGroup),
	HostDerived("mac", func(h *foreman.Host) string { return h.MAC }, "The primary interface's MAC address."),
	HostDerived("ip", func(h *foreman.Host) string { return h.IP }, "The primary interface's IPv4 address."),
	HostDerived("ip6", func(h *foreman.Host) string { return h.IP6 }, "The primary interface's IPv6 address."),

	HostNumber("compute_resource_id", isKept, func(h *foreman.Host) *foreman.ID { return &h.ComputeResourceID },
		"The hypervisor or cloud of a VM. Changing it replaces the host."+fromGroup),
	HostNumber("compute_profile_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.ComputeProfileID },
		"The profile that a new VM is made from. Removing it clears it in Foreman, which then shows the host group's, if that has one."),
	HostNumber("image_id", isKept, func(h *foreman.Host) *foreman.ID { return &h.ImageID },
		"The image to clone. Foreman builds and starts such a VM as it creates it, with no `foreman_build_token`. "+
			"The image supplies the compute resource, operating system and architecture. Changing it replaces the host."),
	HostText("provision_method", isKept, func(h *foreman.Host) *foreman.ProvisionMethod { return &h.ProvisionMethod }, parseProvisionMethod,
		"`build`, `image`, or a plugin's method such as `bootdisk`. It follows from `image_id`. Changing it replaces the host."),
	HostText("uuid", isKept, func(h *foreman.Host) *string { return &h.UUID }, SingleWord,
		"The VM's identifier on its compute resource. Set it, with `compute_resource_id`, to record a VM that already exists."),

	HostNumber("puppet_proxy_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.PuppetProxyID }, "The smart proxy of the Puppet server."+fromGroup),
	HostNumber("puppet_ca_proxy_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.PuppetCAProxyID }, "The smart proxy of the Puppet CA."+fromGroup),
	HostNumber("environment_id", IsFilled, func(h *foreman.Host) *foreman.ID { return &h.EnvironmentID },
		"The Puppet environment, which needs the `foreman_puppet` plugin."+fromGroup),
	hostMembers("puppet_class_ids", func(h *foreman.Host) *foreman.MemberIDs { return &h.PuppetClassIDs },
		"The host's own Puppet classes, which need the `foreman_puppet` plugin."),
	hostMembers("config_group_ids", func(h *foreman.Host) *foreman.MemberIDs { return &h.ConfigGroupIDs },
		"The host's own Puppet config groups, which need the `foreman_puppet` plugin."),
}

// hostSchemaVersion follows the versions 0 and 1 of terraform-coop/foreman, whose states can be upgraded.
const hostSchemaVersion = 2

var hostSchema = sync.OnceValue(func() schema.Schema {
	attributes := map[string]schema.Attribute{
		"interfaces": interfacesAttribute(),
		"moved_macs": schema.SetAttribute{
			Optional: true, ElementType: types.StringType,
			Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(shared.ParsedBy(foreman.ParseMAC)...)},
			MarkdownDescription: "MACs that leave or join this host because hardware was replaced or moved. Without this, or `bmc.replaces` on the host's " +
				"build token, an edit may not take the boot MAC off a machine in use, nor give it to another host. It can be removed after the apply.",
		},
		"on_apply": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "Set in a plan that replaces a VM in use, to say that it is erased. Unlike a warning, it is kept in a saved plan.",
		},
		"timeouts": timeouts.Attributes(context.Background(), timeouts.Opts{
			Create: true, CreateDescription: "How long creating the host and its VM may take. Defaults to `30m`.",
			Read: true, ReadDescription: "How long a refresh may take. Defaults to `10m`.",
			Update: true, UpdateDescription: "How long an edit may take. Defaults to `10m`.",
			Delete: true, DeleteDescription: "How long deleting the host and its VM may take. Defaults to `10m`.",
		}),
	}
	for _, f := range Table {
		attributes[f.Name] = f.Attribute()
	}
	name := Table.Named("name")
	attributes["name"] = schema.StringAttribute{Required: true, MarkdownDescription: name.doc, Validators: name.validators}
	maps.Copy(attributes, hostPasswordAttributes("root_password", "The root password of the next install, in clear or as a `$6$…` hash."+fromGroup))
	maps.Copy(attributes, HostParameterAttributes())
	maps.Copy(attributes, hostVMAttributes())
	return schema.Schema{
		Version: hostSchemaVersion,
		MarkdownDescription: "A host's record in Foreman and, on a compute resource, its VM. It never starts an install and never touches power: " +
			"that is the work of `foreman_build_token` and `foreman_power_state`. The one exception is a VM that is cloned from an image.\n\n" +
			"Only what changed is sent. Interfaces and parameters that were never declared here belong to others, and are left alone. " +
			"What stops being declared is cleared, or handed back to the host group. " +
			"The host parameters `" + strings.Join(marker.Reserved, "`, `") + "` are the provider's own.\n\n" +
			"Foreman permissions: `view_hosts`, `create_hosts`, `edit_hosts`, `destroy_hosts` and the four `*_params`. " +
			"[Ways of building a host](../guides/build-scenarios.md) covers VMs, and what more they need.",
		Attributes: attributes,
	}
})

var hostTypes = sync.OnceValue(func() map[string]attr.Type { return AttributeTypesOf(hostSchema().Attributes) })

func AttributeTypesOf[Attribute interface{ GetType() attr.Type }](attributes map[string]Attribute) map[string]attr.Type {
	kinds := map[string]attr.Type{}
	for name, attribute := range attributes {
		kinds[name] = attribute.GetType()
	}
	return kinds
}

// hostPasswordAttributes are a write-only password and its version. The password is not marked
// Sensitive: it never reaches a plan or state, and the mark would spread to outputs of the host.
func hostPasswordAttributes(name, doc string) map[string]schema.Attribute {
	return map[string]schema.Attribute{
		name + "_wo": schema.StringAttribute{
			Optional: true, WriteOnly: true,
			MarkdownDescription: doc + " It is never stored in state, and needs Terraform or OpenTofu 1.11.",
		},
		name + "_wo_version": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "Required with `" + name + "_wo`. The password is sent once each time this changes. Removing both clears it.",
		},
	}
}
