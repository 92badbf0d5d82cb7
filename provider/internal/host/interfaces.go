package host

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

var interfaceTable = Fields[foreman.Interface]{
	HostNumber("id", IsReported, func(i *foreman.Interface) *foreman.ID { return &i.ID }, "Foreman's number for the interface."),
	interfaceTypeField(),
	HostText("mac", isKept, func(i *foreman.Interface) *string { return &i.MAC }, foreman.ParseMAC, "The MAC address. A VM's comes from its hypervisor."),
	HostText("ip", IsFilled, func(i *foreman.Interface) *string { return &i.IP }, foreman.ParseIPv4, "The IPv4 address. By default the subnet gives one, if it hands them out."),
	HostText("ip6", IsFilled, func(i *foreman.Interface) *string { return &i.IP6 }, foreman.ParseIPv6, "The IPv6 address. By default the subnet gives one, if it hands them out."),
	HostNumber("subnet_id", IsFilled, func(i *foreman.Interface) *foreman.ID { return &i.SubnetID }, "The IPv4 subnet. The primary interface's is the host's."),
	HostNumber("subnet6_id", IsFilled, func(i *foreman.Interface) *foreman.ID { return &i.Subnet6ID }, "The IPv6 subnet. The primary interface's is the host's."),
	HostNumber("mtu", isKept, func(i *foreman.Interface) *int64 { return &i.MTU }, "The MTU, which Foreman takes from the subnet. Setting it here only checks that the subnet has it."),
	interfaceNameField(),
	HostNumber("domain_id", IsFilled, func(i *foreman.Interface) *foreman.ID { return &i.DomainID }, "The domain of the DNS name. The primary interface's is the host's."),
	HostDerived("fqdn", func(i *foreman.Interface) string { return i.Name }, "The DNS name as Foreman stores it, with its domain."),
	hostFlag("primary", isKept, func(i *foreman.Interface) *bool { return &i.Primary }, "Whether this is the one interface that bears the host's name. A new host's only NIC is."),
	hostFlag("provision", isKept, func(i *foreman.Interface) *bool { return &i.Provision }, "Whether this is the one interface that the host installs over. A new host's primary one is by default."),
	hostFlag("managed", IsFilled, func(i *foreman.Interface) *bool { return &i.Managed },
		"Whether Foreman looks after the interface's DHCP and DNS entries, as it does by default. A managed BMC needs a MAC, and a subnet with a BMC proxy."),
	hostFlag("virtual", isKept, func(i *foreman.Interface) *bool { return &i.Virtual }, "Whether this is a bond, a bridge, a VLAN or an alias. It follows from `type` and `attached_to`."),
	HostText("attached_to", IsFilled, func(i *foreman.Interface) *string { return &i.AttachedTo }, SingleWord, "The identifier of the interface under a VLAN or an alias."),
	HostText("tag", IsFilled, func(i *foreman.Interface) *string { return &i.Tag }, TrimmedText, "The VLAN's number. It outranks the subnet's."),
	interfaceDevicesField(),
	HostText("mode", IsFilled, func(i *foreman.Interface) *string { return &i.Mode },
		anyCaseOf("balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"),
		"A bond's mode: `balance-rr` (the default), `active-backup`, `balance-xor`, `broadcast`, `802.3ad` (LACP), `balance-tlb` or `balance-alb`."),
	HostText("bond_options", IsFilled, func(i *foreman.Interface) *string { return &i.BondOptions }, TrimmedText, "A bond's options, such as `miimon=100`."),
	HostText("bmc_provider", IsFilled, func(i *foreman.Interface) *string { return &i.Provider }, anyCaseOf("IPMI", "Redfish", "SSH"),
		"A BMC's protocol: `IPMI` (the default), `Redfish` or `SSH`."),
	HostText("username", IsFilled, func(i *foreman.Interface) *string { return &i.Username }, TrimmedText, "The BMC account for Foreman's own use."),
}

var interfaceKinds = []string{string(foreman.TypeInterface), string(foreman.TypeBMC), string(foreman.TypeBond), string(foreman.TypeBridge)}

func interfaceTypeField() hostField[foreman.Interface] {
	f := HostText("type", isKept, func(i *foreman.Interface) *foreman.InterfaceType { return &i.Type }, anyCaseOf(interfaceKinds...),
		"`interface` (the default, also for a VLAN), `bond`, `bridge` or `bmc`. Changing it makes the interface anew.")
	f.Get = func(nic *foreman.Interface) attr.Value { return types.StringValue(string(kindOfInterface(nic))) }
	return f
}

// kindOfInterface counts the "base" of one that was added with no type as an ordinary interface.
func kindOfInterface(nic *foreman.Interface) foreman.InterfaceType {
	if slices.Contains(interfaceKinds, string(nic.Type)) {
		return nic.Type
	}
	return foreman.TypeInterface
}

func interfaceNameField() hostField[foreman.Interface] {
	f := HostText("name", IsFilled, func(i *foreman.Interface) *string { return &i.Name }, foreman.ParseHostName,
		"The short or full DNS name of an interface other than the primary one, which has the host's.")
	get := f.Get
	f.Get = func(nic *foreman.Interface) attr.Value {
		if nic.Primary {
			return types.StringNull()
		}
		return get(nic)
	}
	return f.inDomain(func(nic *foreman.Interface) string { return nic.DomainName })
}

func interfaceDevicesField() hostField[foreman.Interface] {
	return hostField[foreman.Interface]{
		Name: "attached_devices", doc: "The identifiers of the members of a bond or a bridge.",
		Unset: IsFilled, kind: types.ListType{ElemType: types.StringType}, validators: shared.ParsedBy(SingleWord),
		Get: func(nic *foreman.Interface) attr.Value {
			var devices []attr.Value
			for _, device := range nic.AttachedDevices {
				devices = append(devices, types.StringValue(device))
			}
			if devices == nil {
				return types.ListNull(types.StringType)
			}
			return types.ListValueMust(types.StringType, devices)
		},
		set: func(nic *foreman.Interface, value attr.Value) {
			nic.AttachedDevices = nil
			for _, device := range ValueAs[types.List](value).Elements() {
				nic.AttachedDevices = append(nic.AttachedDevices, ValueAs[types.String](device).ValueString())
			}
		},
	}
}

func interfaceAttributes() map[string]schema.Attribute {
	attributes := hostPasswordAttributes("password", "The BMC password for Foreman's own use. This provider takes its BMC credentials from the provider block.")
	attributes["compute_attributes"] = schema.MapAttribute{
		Optional: true, ElementType: types.StringType, Validators: []validator.Map{mapvalidator.NoNullValues()},
		MarkdownDescription: "How the hypervisor connects this NIC of a new VM, such as `{ type = \"network\", network = \"default\" }`. Foreman cannot change it later.",
	}
	for _, f := range interfaceTable {
		attributes[f.Name] = f.Attribute()
	}
	return attributes
}

func interfacesAttribute() schema.Attribute {
	return schema.MapNestedAttribute{
		Optional: true,
		MarkdownDescription: "The network interfaces, keyed by identifier (`eno1`, `bond0`, `bond0.7`, `bmc`). Others that the host has are left alone. " +
			"A new VM gets its primary NIC first, and the rest in the order of their keys.",
		NestedObject: schema.NestedAttributeObject{Attributes: interfaceAttributes()},
		Validators:   []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(parseIdentifier)...)},
	}
}

// parseIdentifier allows the spaces that Windows puts in the names of interfaces.
func parseIdentifier(text string) (string, error) {
	if text == "" || text != strings.TrimSpace(text) {
		return SingleWord(text)
	}
	return text, nil
}

var interfaceTypes = sync.OnceValue(func() map[string]attr.Type { return AttributeTypesOf(interfaceAttributes()) })

func interfacePath(identifier string) path.Path { return path.Root("interfaces").AtMapKey(identifier) }

// interfaces returns copies. One that is unknown as a whole has every attribute unknown.
func (v Values) interfaces() map[string]Values {
	interfaces := map[string]Values{}
	for identifier, value := range ValueAs[types.Map](v["interfaces"]).Elements() {
		interfaces[identifier] = ValueAs[types.Object](value).Attributes()
		if value.IsUnknown() {
			for name, kind := range interfaceTypes() {
				interfaces[identifier][name] = unknownOf(kind)
			}
		}
	}
	return interfaces
}

// setInterfaces keeps a map that is null or unknown so while it has no entries, and an unknown entry unknown.
func (v Values) setInterfaces(interfaces map[string]Values) {
	if len(interfaces) == 0 && (!v.declares("interfaces") || v.Unknown("interfaces")) {
		return
	}
	before, elements := ValueAs[types.Map](v["interfaces"]).Elements(), map[string]attr.Value{}
	for identifier, nic := range interfaces {
		if elements[identifier] = before[identifier]; before[identifier] == nil || !before[identifier].IsUnknown() {
			elements[identifier] = nic.Object(interfaceTypes())
		}
	}
	v["interfaces"] = types.MapValueMust(types.ObjectType{AttrTypes: interfaceTypes()}, elements)
}

// interfaceNamed prefers the one with the known id: facts can give two interfaces one identifier.
func interfaceNamed(host *foreman.Host, identifier string, known Values) *foreman.Interface {
	return cmp.Or(
		host.FindInterface(func(nic foreman.Interface) bool { return nic.Identifier == identifier && nic.ID == known.ID("id") }),
		host.FindInterface(func(nic foreman.Interface) bool { return nic.Identifier == identifier }),
	)
}

func (v Values) refreshInterfaces(host *foreman.Host) {
	interfaces := v.interfaces()
	for identifier, values := range interfaces {
		if nic := interfaceNamed(host, identifier, values); nic != nil {
			interfaceTable.Refresh(values, nic)
		} else {
			delete(interfaces, identifier)
		}
	}
	v.setInterfaces(interfaces)
}

// declaredInterface is what a configuration says of an interface, with the defaults of a new one.
func declaredInterface(config Values) foreman.Interface {
	nic := foreman.Interface{Managed: true}
	interfaceTable.Overlay(&nic, config, config, nil, func(string) bool { return false })
	nic.Type = cmp.Or(nic.Type, foreman.TypeInterface)
	nic.Virtual = nic.Virtual || nic.AttachedTo != "" || nic.Type == foreman.TypeBond || nic.Type == foreman.TypeBridge
	return nic
}

// pairInterfaces finds the stored interface, if any, that each declared one is:
// the one with its identifier, else the one that is plainly it under another or under none.
func (e *Edit) pairInterfaces(host *foreman.Host) map[string]*foreman.Interface {
	config, state := e.Config.interfaces(), e.State.interfaces()
	paired, taken := map[string]*foreman.Interface{}, map[foreman.ID]bool{}
	for identifier, declared := range config {
		if nic := interfaceNamed(host, identifier, state[identifier]); nic != nil {
			if taken[nic.ID] = true; !declared.declares("type") || declared.Unknown("type") || declaredInterface(declared).Type == kindOfInterface(nic) {
				paired[identifier] = nic
			}
		}
	}
	// An interface that has an identifier is up for renaming only if this resource has just stopped declaring it.
	free := func(nic foreman.Interface, wanted foreman.Interface) bool {
		return e.Memory.WasDeclared(interfaceItem(nic.Identifier)) || nic.Identifier == "" && (nic.MAC == "" || wanted.MAC == "")
	}
	for _, isSame := range []func(declared Values, wanted, nic foreman.Interface) bool{
		func(_ Values, wanted, nic foreman.Interface) bool {
			return wanted.MAC != "" && wanted.MAC == nic.MAC && !nic.Virtual
		},
		func(declared Values, wanted, nic foreman.Interface) bool {
			return nic.Primary && free(nic, wanted) && (wanted.Primary || len(config) == 1 && !declared.declares("primary"))
		},
		func(declared Values, wanted, nic foreman.Interface) bool {
			return host.IsVM() && nic.Physical() && free(nic, wanted) && (nic.Identifier == "" || !declared.Changes(state[nic.Identifier], "compute_attributes"))
		},
	} {
		for _, identifier := range slices.Sorted(maps.Keys(config)) {
			wanted := declaredInterface(config[identifier])
			nic := host.FindInterface(func(nic foreman.Interface) bool {
				return !taken[nic.ID] && kindOfInterface(&nic) == wanted.Type && nic.Virtual == wanted.Virtual && isSame(config[identifier], wanted, nic)
			})
			if nic != nil && paired[identifier] == nil {
				paired[identifier], taken[nic.ID] = nic, true
			}
		}
	}
	return paired
}
