package host

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-foreman/foreman"
)

// sharedWithPrimary are the fields that a host and its primary interface have in common.
var sharedWithPrimary = []string{"domain_id", "subnet_id", "subnet6_id"}

// subnetAddresses pairs each subnet with the address that it hands out.
var subnetAddresses = map[string]string{"subnet_id": "ip", "subnet6_id": "ip6"}

// planInterfaces plans each declared interface, and leaves unknown all that follows from a change.
func (e *Edit) planInterfaces() {
	config, state := e.Config.interfaces(), e.State.interfaces()
	plan := map[string]Values{}
	for identifier, declared := range config {
		if declared.declares("type") && interfaceTable.differs(declared, state[identifier], "type") {
			delete(state, identifier)
		}
		plan[identifier] = maps.Clone(declared)
		interfaceTable.Plan(plan[identifier], declared, state[identifier], e.Memory.declaredOn(identifier))
		e.planFirstAddresses(plan[identifier], declared, state[identifier])
	}

	primaryMoves, provisionMoves := e.roleMayMove("primary", config, state), e.roleMayMove("provision", config, state)
	primary := ""
	for identifier, nic := range plan {
		if primaryMoves && (state[identifier].Flag("primary") || config[identifier].Flag("primary") || config[identifier].Unknown("primary")) {
			interfaceTable.Unsettle(nic, config[identifier], "primary", "name", "domain_id", "subnet_id", "subnet6_id")
		}
		if provisionMoves {
			interfaceTable.Unsettle(nic, config[identifier], "provision")
		}
		if !primaryMoves && state[identifier].Flag("primary") {
			primary = identifier
		}
	}
	// A new key may turn out to be the primary interface under another identifier.
	if primaryMoves || primary == "" && slices.ContainsFunc(slices.Collect(maps.Keys(plan)), func(key string) bool { return state[key] == nil }) {
		Table.Unsettle(e.Plan, e.Config, append([]string{"mac", "ip", "ip6"}, sharedWithPrimary...)...)
	}
	if primary != "" {
		e.planPrimary(plan[primary], config[primary], state[primary])
	}
	for identifier, nic := range plan {
		planAddresses(interfaceTable, nic, config[identifier], state[identifier])
		if interfaceTable.differs(nic, state[identifier], "subnet_id", "subnet6_id") {
			interfaceTable.Unsettle(nic, config[identifier], "mtu")
		}
		if interfaceTable.differs(nic, state[identifier], "name", "domain_id") {
			interfaceTable.Unsettle(nic, config[identifier], "name", "fqdn")
		}
		if interfaceTable.differs(nic, state[identifier], "attached_to") {
			interfaceTable.Unsettle(nic, config[identifier], "virtual", "tag")
		}
	}
	planAddresses(Table, e.Plan, e.Config, e.State)
	if Table.differs(e.Plan, e.State, "domain_id") {
		Table.Unsettle(e.Plan, e.Config, "fqdn")
	}
	if primary != "" && e.Plan.Unknown("fqdn") {
		interfaceTable.Unsettle(plan[primary], config[primary], "fqdn")
	}
	e.Plan.setInterfaces(plan)
}

// planFirstAddresses allows for the address that Foreman draws once it manages both an interface and its host.
func (e *Edit) planFirstAddresses(nic, config, state Values) {
	if !interfaceTable.differs(nic, state, "managed") && !Table.differs(e.Plan, e.State, "managed") {
		return
	}
	for subnet, address := range subnetAddresses {
		if state.declares(subnet) && !state.declares(address) {
			interfaceTable.Unsettle(nic, config, address)
		}
	}
}

// roleMayMove reports whether another interface may become the primary or the provision one.
func (e *Edit) roleMayMove(role string, config, state map[string]Values) bool {
	for identifier, declared := range config {
		if declared.declares(role) && (declared.Unknown(role) || declared.Flag(role) != state[identifier].Flag(role)) {
			return true
		}
	}
	for identifier, nic := range state {
		if nic.Flag(role) && config[identifier] == nil && role == "provision" && e.Memory.WasDeclared(interfaceItem(identifier)) {
			return true
		}
	}
	return e.Config.Unknown("interfaces")
}

// planPrimary makes the host and its primary interface agree.
func (e *Edit) planPrimary(nic, config, state Values) {
	for _, name := range sharedWithPrimary {
		switch {
		case e.Config.declares(name) && !config.declares(name):
			nic[name] = e.Plan[name]
		case config.declares(name) && !e.Config.declares(name):
			e.Plan[name] = nic[name]
		case nic.Unknown(name) || e.Plan.Unknown(name):
			Table.Unsettle(e.Plan, e.Config, name)
			interfaceTable.Unsettle(nic, config, name)
		}
	}
	for _, name := range []string{"mac", "ip", "ip6"} {
		if interfaceTable.differs(nic, state, name) {
			Table.Unsettle(e.Plan, e.Config, name)
		}
	}
}

// planAddresses gives up the address that a subnet handed out when the subnet changes.
func planAddresses[Record any](fields Fields[Record], plan, config, state Values) {
	for subnet, address := range subnetAddresses {
		if fields.differs(plan, state, subnet) {
			fields.Unsettle(plan, config, address)
		}
	}
}

// overlayInterfaces gives want, a copy of the stored host, the declared interfaces.
func (e *Edit) overlayInterfaces(want, stored *foreman.Host) {
	config, state, paired := e.Config.interfaces(), e.State.interfaces(), e.pairInterfaces(stored)
	var interfaces []foreman.Interface
	claimed := map[foreman.ID]bool{}
	for _, identifier := range slices.Sorted(maps.Keys(config)) {
		declared, nic := config[identifier], declaredInterface(config[identifier])
		var prior Values
		if old := paired[identifier]; old != nil {
			nic, prior, claimed[old.ID] = *old, state[old.Identifier], true
			e.overlayInterface(&nic, declared, prior)
		} else if !stored.IsVM() && len(declared.texts("compute_attributes")) > 0 {
			nic.VM = declared.texts("compute_attributes")
		}
		nic.Identifier, nic.Password = identifier, declared.password(prior, "password")
		if nic.Type == foreman.TypeBMC {
			nic.Provider = cmp.Or(nic.Provider, "IPMI")
		}
		interfaces = append(interfaces, nic)
	}
	for _, old := range stored.Interfaces {
		// One with a declared identifier is not claimed if its type is to change.
		unwanted := e.Memory.WasDeclared(interfaceItem(old.Identifier)) && state[old.Identifier].ID("id") == old.ID ||
			config[old.Identifier] != nil && paired[old.Identifier] == nil
		lastPrimary := old.Primary && !slices.ContainsFunc(interfaces, func(nic foreman.Interface) bool { return nic.Primary })
		if !claimed[old.ID] && (!unwanted || lastPrimary) {
			interfaces = append(interfaces, old)
		}
	}
	want.Interfaces = interfaces
	if stored.ID == 0 {
		chooseNewPrimary(want, config)
		return
	}
	assignRoles(want, config)
	e.overlayPrimary(want, stored, config)
	for i := range want.Interfaces {
		nic := &want.Interfaces[i]
		old := stored.FindInterface(func(old foreman.Interface) bool { return old.ID == nic.ID })
		if old != nil && old.SubnetID != nic.SubnetID && !config[nic.Identifier].declares("ip") {
			nic.IP = ""
		}
		if old != nil && old.Subnet6ID != nic.Subnet6ID && !config[nic.Identifier].declares("ip6") {
			nic.IP6 = ""
		}
	}
}

func (e *Edit) overlayInterface(nic *foreman.Interface, declared, prior Values) {
	old := *nic
	interfaceTable.Overlay(nic, declared, declared, prior, e.Memory.declaredOn(nic.Identifier))
	if !declared.declares("managed") && e.Memory.declaredOn(nic.Identifier)("managed") {
		nic.Managed = true
	}
	if nic.Type == foreman.TypeBond {
		nic.Mode = cmp.Or(nic.Mode, "balance-rr")
	}
	if nic.AttachedTo != old.AttachedTo && !declared.declares("virtual") {
		nic.Virtual = declaredInterface(declared).Virtual
	}
	if declared.declares("name") && (nic.DomainID != old.DomainID || old.Primary) {
		interfaceTable.Named("name").set(nic, declared["name"])
	}
}

// assignRoles takes a role from the interface that has it when another declares it.
func assignRoles(want *foreman.Host, config map[string]Values) {
	for _, role := range []string{"primary", "provision"} {
		holder := want.FindInterface(func(nic foreman.Interface) bool { return config[nic.Identifier].Flag(role) })
		for i := range want.Interfaces {
			if nic := &want.Interfaces[i]; holder != nil && nic != holder {
				interfaceTable.Named(role).set(nic, nil)
			}
		}
	}
	if primary := want.PrimaryInterface(); primary != nil && want.FindInterface(func(nic foreman.Interface) bool { return nic.Provision }) == nil {
		primary.Provision = true
	}
}

// chooseNewPrimary puts a new host's primary interface first, where a compute profile expects it.
func chooseNewPrimary(want *foreman.Host, config map[string]Values) {
	if len(want.Interfaces) == 0 {
		return
	}
	primary := cmp.Or(
		want.PrimaryInterface(),
		want.FindInterface(func(nic foreman.Interface) bool { return nic.Provision && !config[nic.Identifier].declares("primary") }),
		want.FindInterface(func(nic foreman.Interface) bool {
			return nic.Type != foreman.TypeBMC && !config[nic.Identifier].declares("primary")
		}),
	)
	first := foreman.Interface{Managed: true}
	if primary != nil {
		first = *primary
	}
	first.Primary = true
	others := slices.DeleteFunc(want.Interfaces, func(nic foreman.Interface) bool { return nic.Identifier == first.Identifier })
	want.Interfaces = append([]foreman.Interface{first}, others...)
	assignRoles(want, config)
}

// overlayPrimary makes the host and its primary interface agree. What is declared outranks what is reset.
func (e *Edit) overlayPrimary(want, stored *foreman.Host, config map[string]Values) {
	primary, old := want.PrimaryInterface(), stored.PrimaryInterface()
	if primary == nil || old == nil {
		return
	}
	for _, name := range sharedWithPrimary {
		onHost, onNIC := Table.Named(name), interfaceTable.Named(name)
		switch declared := config[primary.Identifier]; {
		case declared.declares(name):
			onNIC.set(primary, declared[name])
		case e.Config.declares(name):
			onNIC.set(primary, e.Config[name])
		case !onHost.Holds(stored, onHost.Get(want)), name == "domain_id" && primary.ID != old.ID:
			onNIC.set(primary, onHost.Get(want))
		}
		onHost.set(want, onNIC.Get(primary))
	}
	if former := want.FindInterface(func(nic foreman.Interface) bool { return nic.ID == old.ID && !nic.Primary }); former != nil && !config[former.Identifier].declares("domain_id") {
		former.DomainID = 0
	}
	if want.DomainID != stored.DomainID {
		Table.Named("name").set(want, e.Config["name"])
	}
}
