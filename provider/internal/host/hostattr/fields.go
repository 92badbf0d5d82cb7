// Package hostattr declares each attribute of foreman_host, once.
//
// To add one, add a member to foreman.Host and a declaration here. The resource, its import, its state upgrade
// and the foreman_host data source all follow from the declaration and its flags: see field.Flags.
// The member of a field that is inherited from the host group needs a group tag, which a test checks.
package hostattr

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

type (
	// Field is an attribute of a host.
	Field = field.Field[foreman.Host]
	// Values are one host in a configuration, a plan or a state.
	Values = field.Values[foreman.Host]

	host = foreman.Host
)

// Table has every attribute that is declared below.
var Table field.Table[foreman.Host]

const groupDefault = " Defaults to the host group's."

const groupAtInstall = " If it is not set, each install takes the host group's current one, and until then this shows what the record has."

// Name and ownership.
var (
	ID = Table.Add(field.Number("id", shared.ReadOnly, func(h *host) *foreman.ID { return &h.ID }, "The host's id in Foreman.")).
		With(field.InSearchResults)

	Name = Table.Add(field.String("name", shared.Required, func(h *host) *string { return &h.Name }, foreman.ParseHostName,
		"The short or the full name. It stays as written, and changing it renames the host in place.")).
		InDomain(func(h *host) string { return h.DomainName }).With(field.InSearchResults)

	FQDN = Table.Add(field.Derived("fqdn", func(h *host) string { return h.Name }, "The name as Foreman stores it, with its domain.")).
		With(field.ReadByInstall)

	ShortName = Table.Add(field.Derived("shortname", (*host).ShortName, "The name up to its first dot."))

	Comment = Table.Add(field.String("comment", shared.ComputedResetOnRemove, func(h *host) *string { return &h.Comment }, shared.ParseTrimmed, "Free text.")).
		Default(types.StringNull()).With(field.SelfContained | field.InSearchResults)

	Managed = Table.Add(field.Bool("managed", shared.ComputedResetOnRemove, func(h *host) *bool { return &h.Managed },
		"Whether Foreman manages the host's DHCP, DNS, TFTP and Puppet CA entries. An unmanaged host needs only a name. A new host is managed by default.")).
		Default(types.BoolValue(true)).With(field.ReadByInstall | field.InSearchResults)

	Enabled = Table.Add(field.Bool("enabled", shared.ComputedResetOnRemove, func(h *host) *bool { return &h.Enabled },
		"Whether the host is included in Foreman's reporting. A new host is included by default.")).
		Default(types.BoolValue(true)).With(field.SelfContained)

	HostgroupID = Table.Add(field.Number("hostgroup_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.HostgroupID },
		"The host group. When it changes, the install settings, Puppet settings and realm that came from the old group are taken from the new one. "+
			"The domain, the subnets and the VM do not change.")).
		Default(types.Int64Null()).With(field.ReadByInstall | field.IdentifiesVM | field.InSearchResults)

	OrganizationID = Table.Add(field.Number("organization_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.OrganizationID },
		"The organization. For a new host, it defaults to the provider's.")).
		With(field.InSearchResults)

	LocationID = Table.Add(field.Number("location_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.LocationID },
		"The location. For a new host, it defaults to the provider's.")).
		With(field.InSearchResults)

	OwnerID = Table.Add(field.Number("owner_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.OwnerID },
		"The user or user group that owns the host. Defaults to the provider's account.")).
		With(field.SelfContained)

	OwnerType = Table.Add(field.String("owner_type", shared.ComputedResetOnRemove, func(h *host) *string { return &h.OwnerType },
		shared.ParseOneOf("User", "Usergroup"), "The type of `owner_id`: `User` (the default) or `Usergroup`.")).
		With(field.SelfContained)

	ModelID = Table.Add(field.Number("model_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.ModelID },
		"The hardware model. Foreman fills it in from facts.")).
		With(field.SelfContained | field.BlankOnCreate)

	InUse = Table.Add(field.Custom[host]("in_use", schema.BoolAttribute{
		Computed: true,
		MarkdownDescription: "Whether Foreman showed at the last refresh that the machine is in use: by an install, an adoption, a report, facts " +
			"or a running VM. A policy check reads it from a plan that deletes the host. If it is `false` there, the apply deletes no machine in use.",
	}))

	RealmID = Table.Add(field.Number("realm_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.RealmID },
		"The realm."+groupDefault)).
		With(field.CopiedFromGroup)
)

// What an install puts on the machine.
var (
	ArchitectureID = Table.Add(field.Number("architecture_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.ArchitectureID },
		"The architecture."+groupAtInstall)).
		With(field.RefilledFromGroup | field.ReadByInstall | field.SelfContained)

	OperatingSystemID = Table.Add(field.Number("operatingsystem_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.OperatingSystemID },
		"The operating system of the next install."+groupAtInstall)).
		With(field.RefilledFromGroup | field.ReadByInstall | field.SelfContained | field.InSearchResults)

	MediumID = Table.Add(field.Number("medium_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.MediumID },
		"The installation medium."+groupAtInstall)).
		With(field.RefilledFromGroup | field.ReadByInstall | field.SelfContained | field.UnusedByClone)

	PartitionTableID = Table.Add(field.Number("ptable_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.PartitionTableID },
		"The partition table."+groupAtInstall)).
		With(field.RefilledFromGroup | field.ReadByInstall | field.SelfContained | field.UnusedByClone)

	Disk = Table.Add(field.String("disk", shared.ComputedResetOnRemove, func(h *host) *string { return &h.Disk }, parseDiskLayout,
		"A partition layout for this host alone, used in place of the partition table.")).
		Default(types.StringNull()).With(field.ReadByInstall | field.SelfContained | field.UnusedByClone)

	PXELoader = Table.Add(field.String("pxe_loader", shared.ComputedResetOnRemove, func(h *host) *string { return &h.PXELoader }, parsePXELoader,
		"The network boot loader, such as `Grub2 UEFI` or `PXELinux BIOS`."+groupAtInstall)).
		With(field.RefilledFromGroup | field.ReadByInstall | field.SelfContained)

	RootPassword = Table.Add(field.Password[host]("root_password", shared.ParseTrimmed,
		"The root password of the next install, in clear or as a `$6$…` hash."+groupDefault)).
		InErrorsAs("root_pass").Formerly("root_password")

	RootPasswordVersion = Table.Add(RootPassword.Version).With(field.SelfContained)
)

// Network.
var (
	MAC = Table.Add(field.Derived("mac", func(h *host) string { return h.MAC }, "The primary interface's MAC address.")).
		ReadFromPrimary(nicattr.MAC).With(field.ReadByInstall | field.InSearchResults)

	IP = Table.Add(field.Derived("ip", func(h *host) string { return h.IP }, "The primary interface's IPv4 address.")).
		ReadFromPrimary(nicattr.IP).With(field.ReadByInstall | field.InSearchResults)

	IP6 = Table.Add(field.Derived("ip6", func(h *host) string { return h.IP6 }, "The primary interface's IPv6 address.")).
		ReadFromPrimary(nicattr.IP6).With(field.InSearchResults)

	DomainID = Table.Add(field.Number("domain_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.DomainID },
		"The primary interface's domain. Changing it renames the host."+groupDefault)).
		SharedWithPrimary(nicattr.DomainID).With(field.DefaultFromGroup)

	SubnetID = Table.Add(field.Number("subnet_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.SubnetID },
		"The primary interface's IPv4 subnet."+groupDefault)).
		SharedWithPrimary(nicattr.SubnetID).Allocates(IP).With(field.DefaultFromGroup | field.ReadByInstall)

	Subnet6ID = Table.Add(field.Number("subnet6_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.Subnet6ID },
		"The primary interface's IPv6 subnet."+groupDefault)).
		SharedWithPrimary(nicattr.Subnet6ID).Allocates(IP6).With(field.DefaultFromGroup)

	Interfaces = Table.Add(field.Custom[host]("interfaces", schema.MapNestedAttribute{
		Optional:     true,
		NestedObject: schema.NestedAttributeObject{Attributes: nicattr.Table.Attributes()},
		Validators:   []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(parseShortIdentifier)...)},
		MarkdownDescription: "The network interfaces, keyed by identifier (`eno1`, `bond0`, `bond0.7`, `bmc`). The host's other interfaces are left alone. " +
			"A new VM gets its primary NIC first, and the rest in the order of their keys.",
	})).With(field.ConfiguresVM).InErrorsAs("conflict").Formerly("interfaces_attributes")

	MovedMACs = Table.Add(field.Custom[host]("moved_macs", schema.SetAttribute{
		Optional: true, ElementType: types.StringType,
		Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(shared.ParsedBy(foreman.ParseMAC)...)},
		MarkdownDescription: "MACs that leave or join this host because hardware was replaced or moved. Without this, or `bmc.replaces` on the host's " +
			"build token, an update cannot remove the boot MAC from a machine in use, or give it to another host. It can be removed after the apply.",
	})).With(field.SelfContained)
)

// VMs.
var (
	ComputeResourceID = Table.Add(field.Number("compute_resource_id", shared.ComputedKeepOnRemove, func(h *host) *foreman.ID { return &h.ComputeResourceID },
		"The hypervisor or cloud of a VM. Changing it replaces the host."+groupDefault)).
		With(field.ForcesReplacement | field.DefaultFromGroup | field.IdentifiesVM)

	UUID = Table.Add(field.String("uuid", shared.ComputedKeepOnRemove, func(h *host) *string { return &h.UUID }, shared.ParseWord,
		"The VM's identifier on its compute resource. Set it, with `compute_resource_id`, to adopt a VM that already exists.")).
		With(field.ForcesReplacement)

	ComputeProfileID = Table.Add(field.Number("compute_profile_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.ComputeProfileID },
		"The compute profile that a new VM is created from. Removing it clears it in Foreman, which then shows the host group's, if that has one. "+
			"According to its source, Foreman 3.12 or older then applies that profile to a VMware or oVirt VM.")).
		With(field.ShownFromGroup | field.IdentifiesVM | field.ConfiguresVM)

	ImageID = Table.Add(field.Number("image_id", shared.ComputedKeepOnRemove, func(h *host) *foreman.ID { return &h.ImageID },
		"The image to clone. Foreman builds and starts such a VM as it creates it, with no `foreman_build_token`. "+
			"The image supplies the compute resource, operating system and architecture. Changing it replaces the host.")).
		With(field.ForcesReplacement | field.InstallTime | field.IdentifiesVM)

	ProvisionMethod = Table.Add(field.String("provision_method", shared.ComputedKeepOnRemove,
		func(h *host) *foreman.ProvisionMethod { return &h.ProvisionMethod }, parseProvisionMethod,
		"`build`, `image`, or a plugin's method such as `bootdisk`. It follows from `image_id`. Changing it replaces the host.")).
		With(field.ForcesReplacement | field.InstallTime).Formerly("method")

	ComputeAttributes = Table.Add(field.Custom[host]("compute_attributes", schema.StringAttribute{
		Optional: true, CustomType: jsontypes.NormalizedType{},
		MarkdownDescription: "The VM's settings as a JSON object, with the hypervisor's own keys. They override the compute profile. " +
			"Each refresh compares the configured keys, nested ones too, with the hypervisor, in one more request: `\"10G\"` equals `10`. " +
			"The VM keeps the value of a key that is removed. A change that Foreman would not pass on to the hypervisor is an error.",
	})).With(field.IdentifiesVM | field.ConfiguresVM)

	KeepVMOnDestroy = Table.Add(field.Custom[host]("keep_vm_on_destroy", schema.BoolAttribute{
		Optional: true, Computed: true,
		MarkdownDescription: "Whether the VM is kept when the host is destroyed, regardless of Foreman's `destroy_vm_on_host_delete`. " +
			"Defaults to `false` for a VM that this resource created, and to `true` for one that it adopted or imported. " +
			"A kept VM keeps its name, so a new host of that name fails until the VM is removed or adopted.",
	})).With(field.SelfContained)

	ReplaceVMOnChange = Table.Add(field.Custom[host]("replace_vm_on_change", schema.BoolAttribute{
		Optional: true,
		MarkdownDescription: "Plan to replace the host, which erases its VM, when a change cannot be made in place. Without it such a change is an error, " +
			"as is the replacement of a tainted host whose VM has been installed or has reported. " +
			"While it is set, the VM's settings must be known at plan time. Replacing a VM in use counts towards `max_reinstalls`, " +
			"and `on_apply` says `ERASES` unless the host also gets another name.",
	})).With(field.SelfContained)

	OnApply = Table.Add(field.Custom[host]("on_apply", schema.StringAttribute{
		Computed: true,
		MarkdownDescription: "Set in a plan that erases a VM in use by replacing it, takes the boot MAC off a machine in use, " +
			"or relies on the host group for a new host's optional settings. " +
			"Unlike a warning, it is kept in a saved plan.",
	}))
)

var puppetPlugin = field.Plugin{Name: foreman.Puppet, OldestForeman: "3.0"}

// Puppet.
var (
	PuppetProxyID = Table.Add(field.Number("puppet_proxy_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.PuppetProxyID },
		"The smart proxy of the Puppet server."+groupDefault)).
		With(field.CopiedFromGroup)

	PuppetCAProxyID = Table.Add(field.Number("puppet_ca_proxy_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.PuppetCAProxyID },
		"The smart proxy of the Puppet CA."+groupDefault)).
		With(field.CopiedFromGroup)

	EnvironmentID = Table.Add(field.Number("environment_id", shared.ComputedResetOnRemove, func(h *host) *foreman.ID { return &h.EnvironmentID },
		"The Puppet environment, which needs the `foreman_puppet` plugin."+groupDefault)).
		With(field.CopiedFromGroup).NeedsPlugin(puppetPlugin)

	PuppetClassIDs = Table.Add(field.IDSet("puppet_class_ids", shared.ComputedResetOnRemove, func(h *host) *foreman.MemberIDs { return &h.PuppetClassIDs },
		"The host's own Puppet classes, which need the `foreman_puppet` plugin.")).
		With(field.SelfContained | field.BlankOnCreate).NeedsPlugin(puppetPlugin).InErrorsAs("puppetclasses")

	ConfigGroupIDs = Table.Add(field.IDSet("config_group_ids", shared.ComputedResetOnRemove, func(h *host) *foreman.MemberIDs { return &h.ConfigGroupIDs },
		"The host's own Puppet config groups, which need the `foreman_puppet` plugin.")).
		With(field.SelfContained | field.BlankOnCreate).NeedsPlugin(puppetPlugin).InErrorsAs("config_groups")
)

var katelloPlugin = field.Plugin{Name: foreman.Katello, OldestForeman: "3.0"}

const groupIfSynced = " If it is not set, a new host and each install from a kickstart repository take the host group's."

func katelloField(name string, member func(*host) *foreman.ID, description string) *Field {
	return Table.Add(field.Number(name, shared.Optional, member, description)).With(field.OnlyIfConfigured | field.ReadByInstall).NeedsPlugin(katelloPlugin).
		OnMismatch("Katello keeps content only for a host with a content view, and from 5.0 the account needs view_content_views to set one.")
}

// Katello.
var (
	ContentSourceID = katelloField("content_source_id", func(h *host) *foreman.ID { return &h.Content.SourceID },
		"The smart proxy that serves Katello's content."+groupIfSynced)

	ContentViewID = katelloField("content_view_id", func(h *host) *foreman.ID { return &h.Content.View.ViewID },
		"The content view. It goes with `lifecycle_environment_id`, where it must have been published or promoted."+groupIfSynced+
			" Registration replaces both with those of the activation key.")

	LifecycleEnvironmentID = katelloField("lifecycle_environment_id", func(h *host) *foreman.ID { return &h.Content.View.EnvironmentID },
		"The lifecycle environment of the content view.")

	ContentViewEnvironmentID = Table.Add(field.Custom[host]("content_view_environment_id", schema.Int64Attribute{
		Optional: true, Validators: shared.ValidID(),
		MarkdownDescription: "The content view in its lifecycle environment, in place of those two ids. It needs Katello 4.15.",
	})).With(field.ReadByInstall)

	KickstartRepositoryID = katelloField("kickstart_repository_id", func(h *host) *foreman.ID { return &h.Content.KickstartID },
		"The synced repository to install from, in place of `medium_id`. Give its id in Library, and the host gets its content view's copy. "+
			"If neither is set, each install takes the host group's. If that is for another release, it takes the one that the view has for the host's.")
)

// AnsibleRoleIDs are not part of the host's record.
var AnsibleRoleIDs = Table.Add(field.Custom[host]("ansible_role_ids", schema.ListAttribute{
	Optional: true, ElementType: types.Int64Type,
	Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.UniqueValues(), listvalidator.ValueInt64sAre(shared.ValidID()...)},
	MarkdownDescription: "The host's own Ansible roles, in the order in which they run after its group's. They need the `foreman_ansible` plugin, " +
		"and one more request in each refresh. Assigning one runs nothing, but Foreman runs them whenever the host leaves build mode, after a cancel too.",
}))

var parameterKeys = []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(shared.ParseParameterName)...)}

// Parameters.
var (
	Parameters = Table.Add(field.Custom[host]("parameters", schema.MapAttribute{
		Optional: true, ElementType: types.StringType, Validators: parameterKeys,
		MarkdownDescription: "The host's own parameters. Write lists and objects with `jsonencode`. The host's other parameters are left alone.",
	})).With(field.PlainParameters).InErrorsAs("host_parameters")

	ParameterTypes = Table.Add(field.Custom[host]("parameter_types", schema.MapAttribute{
		Optional: true, ElementType: types.StringType,
		Validators: []validator.Map{
			mapvalidator.NoNullValues(),
			mapvalidator.ValueStringsAre(shared.OneOf(shared.ParameterTypes...)...),
		},
		MarkdownDescription: "The type to which Foreman casts a parameter: `string`, `boolean`, `integer`, `real`, `array`, `hash`, `yaml` or `json`. " +
			"A new parameter is a string by default, and an existing one keeps its type.",
	}))

	GuestProperties = Table.Add(field.Custom[host]("guest_properties", schema.MapAttribute{
		Optional: true, ElementType: types.StringType, Validators: parameterKeys,
		MarkdownDescription: "Settings for a cloned guest: host parameters that are saved before the clone, and reach it through its user data. " +
			"Each key must be a parameter of the host's operating system or host group, whose value is the default and applies again if the key is removed. " +
			"A guest gets its user data only once, so a later change does not reach it. " +
			"Foreman renders user data before it saves a new host's parameters, so a clone that has any is first created as a bare, unmanaged record: " +
			"the account's role must allow a host with no group. According to Foreman's source, an address that is known only once the VM exists, " +
			"as on EC2 and OpenStack, then gets no DNS record until the host's configuration is rebuilt in Foreman.",
	})).With(field.PlainParameters)

	SecretParameters = Table.Add(field.Custom[host]("secret_parameters_wo", schema.MapAttribute{
		Optional: true, WriteOnly: true, ElementType: types.StringType, Validators: parameterKeys,
		MarkdownDescription: "Parameters whose values Foreman hides. They are never stored in state, and need Terraform or OpenTofu 1.11.",
	})).VersionedBy(SecretParametersVersion)

	SecretParametersVersion = Table.Add(field.Custom[host]("secret_parameters_wo_version", schema.Int64Attribute{
		Optional:            true,
		MarkdownDescription: "Required with `secret_parameters_wo`. All its values are sent each time this changes. A new key is sent without a change here.",
	}))

	SecretParameterNames = Table.Add(field.Custom[host]("secret_parameter_names", schema.SetAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The keys of `secret_parameters_wo` that are in Foreman as hidden parameters.",
	}))
)

// Timeouts bound each operation.
var Timeouts = Table.Add(field.Custom[host]("timeouts", timeouts.Attributes(context.Background(), timeouts.Opts{
	Create: true, CreateDescription: "How long creating the host and its VM may take. Defaults to `30m`.",
	Read: true, ReadDescription: "How long a refresh may take. Defaults to `10m`.",
	Update: true, UpdateDescription: "How long an update may take. Defaults to `10m`.",
	Delete: true, DeleteDescription: "How long deleting the host and its VM may take. Defaults to `10m`.",
}))).With(field.SelfContained)
