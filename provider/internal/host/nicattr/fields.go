// Package nicattr declares each attribute of a host's network interface, once.
//
// To add one, add a member to foreman.Interface and a declaration here.
package nicattr

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/shared"
)

type (
	// Field is an attribute of an interface.
	Field = field.Field[foreman.Interface]
	// Values are one interface in a configuration, a plan or a state.
	Values = field.Values[foreman.Interface]

	nic = foreman.Interface
)

// Table has every attribute that is declared below.
var Table field.Table[foreman.Interface]

// Identity and role.
var (
	ID = Table.Add(field.Number("id", shared.ReadOnly, func(i *nic) *foreman.ID { return &i.ID }, "The interface's id in Foreman."))

	Type = Table.Add(field.String("type", shared.ComputedKeepOnRemove, func(i *nic) *foreman.InterfaceType { return &i.Type }, shared.ParseOneOf(knownTypes...),
		"`interface` (the default, also for a VLAN), `bond`, `bridge` or `bmc`. Changing it recreates the interface.")).
		With(field.DecidesPhysical | field.ConfiguresVM).ReadWith(readType)

	MAC = Table.Add(field.String("mac", shared.ComputedKeepOnRemove, func(i *nic) *string { return &i.MAC }, foreman.ParseMAC,
		"The MAC address. For a VM, the hypervisor chooses it.")).
		With(field.UniqueInHost | field.ConfiguresVM | field.ReadByInstall)

	Primary = Table.Add(field.Bool("primary", shared.ComputedKeepOnRemove, func(i *nic) *bool { return &i.Primary },
		"Whether this is the one interface that has the host's name. If a new host has only one NIC, that is its primary interface.")).
		With(field.UniqueInHost)

	Provision = Table.Add(field.Bool("provision", shared.ComputedKeepOnRemove, func(i *nic) *bool { return &i.Provision },
		"Whether this is the one interface that the host installs over. For a new host, the default is the primary interface.")).
		With(field.UniqueInHost | field.ReadByInstall)

	Managed = Table.Add(field.Bool("managed", shared.ComputedResetOnRemove, func(i *nic) *bool { return &i.Managed },
		"Whether Foreman manages the interface's DHCP and DNS entries, as it does by default. A managed BMC needs a MAC, and a subnet with a BMC proxy."))
)

// Addresses and DNS.
var (
	IP = Table.Add(field.String("ip", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.IP }, foreman.ParseIPv4,
		"The IPv4 address. By default the subnet allocates one, if it has IPAM.")).
		With(field.UniqueInHost)

	IP6 = Table.Add(field.String("ip6", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.IP6 }, foreman.ParseIPv6,
		"The IPv6 address. By default the subnet allocates one, if it has IPAM.")).
		With(field.UniqueInHost)

	SubnetID = Table.Add(field.Number("subnet_id", shared.ComputedResetOnRemove, func(i *nic) *foreman.ID { return &i.SubnetID },
		"The IPv4 subnet."+sameAsHost)).
		Allocates(IP)

	Subnet6ID = Table.Add(field.Number("subnet6_id", shared.ComputedResetOnRemove, func(i *nic) *foreman.ID { return &i.Subnet6ID },
		"The IPv6 subnet."+sameAsHost)).
		Allocates(IP6)

	MTU = Table.Add(field.Number("mtu", shared.ComputedKeepOnRemove, func(i *nic) *int64 { return &i.MTU },
		"The MTU, which Foreman takes from the subnet. Setting it here only checks that the subnet has it.")).
		OnMismatch("Foreman takes an interface's MTU from its subnet. Set it there.")

	Name = Table.Add(field.String("name", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.Name }, foreman.ParseHostName,
		"The short or full DNS name of an interface other than the primary one, which has the host's name.")).
		InDomain(func(i *nic) string { return i.DomainName }).ReadWith(readName)

	DomainID = Table.Add(field.Number("domain_id", shared.ComputedResetOnRemove, func(i *nic) *foreman.ID { return &i.DomainID },
		"The domain of the DNS name."+sameAsHost))

	FQDN = Table.Add(field.Derived("fqdn", func(i *nic) string { return i.Name }, "The DNS name as Foreman stores it, with its domain."))
)

// VLANs, bonds and bridges.
var (
	Virtual = Table.Add(field.Bool("virtual", shared.ComputedKeepOnRemove, func(i *nic) *bool { return &i.Virtual },
		"Whether this is a bond, a bridge, a VLAN or an alias. It follows from `type` and `attached_to`.")).
		With(field.DecidesPhysical | field.ConfiguresVM)

	AttachedTo = Table.Add(field.String("attached_to", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.AttachedTo }, shared.ParseWord,
		"The identifier of the parent interface of a VLAN or an alias.")).
		With(field.DecidesPhysical | field.ConfiguresVM).OnlyOn(foreman.TypeInterface)

	Tag = Table.Add(field.String("tag", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.Tag }, parseTag,
		"The VLAN id, up to 4094. It overrides the subnet's.")).
		OnlyOn(foreman.TypeInterface)

	AttachedDevices = Table.Add(field.WordList("attached_devices", shared.ComputedResetOnRemove, func(i *nic) *foreman.Devices { return &i.AttachedDevices },
		"The identifiers of the members of a bond or a bridge.")).
		OnlyOn(foreman.TypeBond, foreman.TypeBridge)

	Mode = Table.Add(field.String("mode", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.Mode },
		shared.ParseOneOf("balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"),
		"A bond's mode: `balance-rr` (the default), `active-backup`, `balance-xor`, `broadcast`, `802.3ad` (LACP), `balance-tlb` or `balance-alb`.")).
		OnlyOn(foreman.TypeBond)

	BondOptions = Table.Add(field.String("bond_options", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.BondOptions }, parseShortText,
		"A bond's options, such as `miimon=100`.")).
		OnlyOn(foreman.TypeBond)
)

// BMCs and VMs.
var (
	BMCProvider = Table.Add(field.String("bmc_provider", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.Provider },
		shared.ParseOneOf("IPMI", "Redfish", "SSH"), "A BMC's protocol: `IPMI` (the default), `Redfish` or `SSH`.")).
		OnlyOn(foreman.TypeBMC).InErrorsAs("provider")

	Username = Table.Add(field.String("username", shared.ComputedResetOnRemove, func(i *nic) *string { return &i.Username }, parseShortText,
		"The BMC account that Foreman itself uses.")).
		OnlyOn(foreman.TypeBMC)

	Password = Table.Add(field.Password[nic]("password", parseShortText,
		"The BMC password that Foreman itself uses. This provider takes its BMC credentials from the provider block.")).
		OnlyOn(foreman.TypeBMC).InErrorsAs("password")

	PasswordVersion = Table.Add(Password.Version)

	ComputeAttributes = Table.Add(field.Custom[nic]("compute_attributes", schema.MapAttribute{
		Optional: true, ElementType: types.StringType, Validators: []validator.Map{mapvalidator.NoNullValues()},
		MarkdownDescription: "How the hypervisor connects this NIC of a new VM, such as `{ type = \"network\", network = \"default\" }`. " +
			"Foreman cannot change it later.",
	})).With(field.ConfiguresVM)
)

const sameAsHost = " On the primary interface, it is the same as the host's."

var knownTypes = []string{string(foreman.TypeInterface), string(foreman.TypeBMC), string(foreman.TypeBond), string(foreman.TypeBridge)}

// TypeOf counts any other type as an ordinary interface, such as the "base" of one that was added without a type.
func TypeOf(i *foreman.Interface) foreman.InterfaceType {
	if slices.Contains(knownTypes, string(i.Type)) {
		return i.Type
	}
	return foreman.TypeInterface
}

func readType(i *nic) attr.Value { return types.StringValue(string(TypeOf(i))) }

func readName(i *nic) attr.Value {
	if i.Primary {
		return types.StringNull()
	}
	return shared.StringOrNull(i.Name)
}
