package host

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// overlayInterfaces gives want, a copy of the stored host, the configured interfaces.
func (c *change) overlayInterfaces(want, stored *foreman.Host) {
	config := hostattr.InterfacesOf(c.Config)
	want.Interfaces = c.wantedInterfaces(stored, config)
	if stored.ID == 0 {
		chooseNewPrimary(want, config)
		return
	}
	assignRoles(want, config)
	heir, old := heirOfPrimary(want, stored)
	handed := subnetsToHandOver(heir, old, config)
	for _, subnet := range handed {
		if subnet.Get(heir).IsNull() {
			subnet.Set(heir, subnet.Get(old))
		}
	}
	c.overlayPrimary(want, stored, config)
	releaseAddresses(want, stored, config)
	for _, subnet := range handed {
		handOverAddress(want, old, subnet)
	}
}

// heirOfPrimary returns the new and the old primary interface if one is a bond or a bridge over the other.
// They are the same connection, so the running machine keeps its addresses.
func heirOfPrimary(want, stored *foreman.Host) (heir, old *foreman.Interface) {
	heir, old = want.PrimaryInterface(), stored.PrimaryInterface()
	if heir == nil || old == nil || !slices.Contains(heir.AttachedDevices, old.Identifier) && !slices.Contains(old.AttachedDevices, heir.Identifier) {
		return nil, nil
	}
	return heir, old
}

// subnetsToHandOver leaves out those that the old primary interface is configured to stay in.
func subnetsToHandOver(heir, old *foreman.Interface, config interfaceMap) []*nicattr.Field {
	return nicattr.Table.Subnets().Where(func(subnet *nicattr.Field) bool {
		return heir != nil && !config[old.Identifier].Has(subnet) && !config[old.Identifier].Has(subnet.Address)
	})
}

// handOverAddress gives the primary interface the old one's address, if it has none and is in the same subnet.
func handOverAddress(want *foreman.Host, old *foreman.Interface, subnet *nicattr.Field) {
	heir, address := want.PrimaryInterface(), subnet.Address
	if address.Get(heir).IsNull() && subnet.Matches(old, subnet.Get(heir)) {
		address.Set(heir, address.Get(old))
	}
	former := want.FindInterface(func(nic foreman.Interface) bool { return nic.ID == old.ID && !nic.Primary })
	if former != nil && address.Matches(old, address.Get(heir)) {
		address.Set(former, nil)
		subnet.Set(former, nil)
	}
}

// wantedInterfaces are the configured interfaces, followed by the stored ones that are not this resource's to delete.
func (c *change) wantedInterfaces(stored *foreman.Host, config interfaceMap) (interfaces []foreman.Interface) {
	state, matched := hostattr.InterfacesOf(c.State), c.matchInterfaces(stored)
	isMatched := map[foreman.ID]bool{}
	for _, identifier := range slices.Sorted(maps.Keys(config)) {
		values := config[identifier]
		nic := interfaceFromConfig(values)
		var prior nicattr.Values
		if old := matched[identifier]; old != nil {
			isMatched[old.ID] = true
			prior = state[old.Identifier]
			nic = c.overlayInterface(*old, values, prior)
		} else if connection := values.StringMap(nicattr.ComputeAttributes); !stored.IsVM() && len(connection) > 0 {
			nic.VM = connection
		}
		nic.Identifier = identifier
		nic.Password = values.PasswordToSend(prior, nicattr.Password)
		if nic.Type == foreman.TypeBMC {
			nic.Provider = cmp.Or(nic.Provider, defaultBMCProvider)
		}
		interfaces = append(interfaces, nic)
	}
	for _, old := range stored.Interfaces {
		isOwned := c.Private.OwnsInterface(old.Identifier) && state[old.Identifier].ID(nicattr.ID) == old.ID
		changesType := config[old.Identifier] != nil && matched[old.Identifier] == nil
		isOnlyPrimary := old.Primary && !slices.ContainsFunc(interfaces, func(nic foreman.Interface) bool { return nic.Primary })
		if !isMatched[old.ID] && (!isOwned && !changesType || isOnlyPrimary) {
			interfaces = append(interfaces, old)
		}
	}
	return interfaces
}

// overlayInterface returns a stored interface with the configuration's changes.
func (c *change) overlayInterface(old foreman.Interface, config, state nicattr.Values) foreman.Interface {
	nic, wasConfigured := old, c.Private.WasConfiguredOn(old.Identifier)
	nicattr.Table.Overlay(&nic, config, config, state, wasConfigured)
	if !config.Has(nicattr.Managed) && wasConfigured(nicattr.Managed) {
		nic.Managed = true
	}
	if nic.Type == foreman.TypeBond {
		nic.Mode = cmp.Or(nic.Mode, defaultBondMode)
	}
	if nic.AttachedTo != old.AttachedTo && !config.Has(nicattr.Virtual) {
		nic.Virtual = interfaceFromConfig(config).Virtual
	}
	if config.Has(nicattr.Name) && (nic.DomainID != old.DomainID || old.Primary) {
		nicattr.Name.Set(&nic, config[nicattr.Name])
	}
	return nic
}

// assignRoles takes the primary or provision role from the interface that has it when another is configured with it.
func assignRoles(want *foreman.Host, config interfaceMap) {
	for _, role := range []*nicattr.Field{nicattr.Primary, nicattr.Provision} {
		holder := want.FindInterface(func(nic foreman.Interface) bool { return config[nic.Identifier].Bool(role) })
		for i := range want.Interfaces {
			if nic := &want.Interfaces[i]; holder != nil && nic != holder {
				role.Set(nic, nil)
			}
		}
	}
	if primary := want.PrimaryInterface(); primary != nil && want.FindInterface(func(nic foreman.Interface) bool { return nic.Provision }) == nil {
		primary.Provision = true
	}
}

// chooseNewPrimary puts a new host's primary interface first, where a compute profile expects it.
func chooseNewPrimary(want *foreman.Host, config interfaceMap) {
	if len(want.Interfaces) == 0 {
		return
	}
	undecided := func(nic foreman.Interface) bool { return !config[nic.Identifier].Has(nicattr.Primary) }
	primary := cmp.Or(
		want.PrimaryInterface(),
		want.FindInterface(func(nic foreman.Interface) bool { return nic.Provision && undecided(nic) }),
		want.FindInterface(func(nic foreman.Interface) bool { return nic.Type != foreman.TypeBMC && undecided(nic) }),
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

// overlayPrimary makes the host and its primary interface agree. A configured value overrides one that is being reset.
func (c *change) overlayPrimary(want, stored *foreman.Host, config interfaceMap) {
	primary, old := want.PrimaryInterface(), stored.PrimaryInterface()
	if primary == nil || old == nil {
		return
	}
	for _, onHost := range hostattr.Table.With(field.SharedWithPrimary) {
		onNIC := onHost.OnPrimary
		switch values := config[primary.Identifier]; {
		case values.Has(onNIC):
			onNIC.Set(primary, values[onNIC])
		case c.Config.Has(onHost):
			onNIC.Set(primary, c.Config[onHost])
		case !onHost.Matches(stored, onHost.Get(want)), onHost == hostattr.DomainID && primary.ID != old.ID:
			onNIC.Set(primary, onHost.Get(want))
		}
		onHost.Set(want, onNIC.Get(primary))
	}
	former := want.FindInterface(func(nic foreman.Interface) bool { return nic.ID == old.ID && !nic.Primary })
	if former != nil && !config[former.Identifier].Has(nicattr.DomainID) {
		former.DomainID = 0
	}
	if want.DomainID != stored.DomainID {
		hostattr.Name.Set(want, c.Config[hostattr.Name])
	}
}

// releaseAddresses clears an allocated address when its subnet changes, so that the new subnet allocates one.
func releaseAddresses(want, stored *foreman.Host, config interfaceMap) {
	for i := range want.Interfaces {
		nic := &want.Interfaces[i]
		old := stored.FindInterface(func(old foreman.Interface) bool { return old.ID == nic.ID })
		for _, subnet := range nicattr.Table.Subnets() {
			if old != nil && !subnet.Matches(old, subnet.Get(nic)) && !config[nic.Identifier].Has(subnet.Address) {
				subnet.Address.Set(nic, nil)
			}
		}
	}
}
