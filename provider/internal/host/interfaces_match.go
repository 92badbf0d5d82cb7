package host

import (
	"maps"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// matchInterfaces finds the stored interface, if any, for each configured one. It matches by identifier
// first, and then looks for the same interface under another identifier or under none.
func (c *change) matchInterfaces(host *foreman.Host) map[string]*foreman.Interface {
	config, state := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	matched, taken := map[string]*foreman.Interface{}, map[foreman.ID]bool{}
	for identifier, values := range config {
		nic := findInterface(host, identifier, state[identifier])
		if nic == nil {
			continue
		}
		taken[nic.ID] = true
		if !values.IsSet(nicattr.Type) || interfaceFromConfig(values).Type == nicattr.TypeOf(nic) {
			matched[identifier] = nic
		}
	}

	type rule func(values nicattr.Values, wanted, stored foreman.Interface) bool
	sameMAC := func(_ nicattr.Values, wanted, stored foreman.Interface) bool {
		return wanted.MAC != "" && wanted.MAC == stored.MAC && !stored.Virtual
	}
	samePrimary := func(values nicattr.Values, wanted, stored foreman.Interface) bool {
		isOnlyOne := len(config) == 1 && !values.Has(nicattr.Primary)
		// Facts rename an interface, and without a MAC only its role shows that it is the one that was configured.
		wasRenamed := wanted.MAC == "" && c.Private.OwnsInterface(wanted.Identifier) && state[wanted.Identifier] == nil
		return stored.Primary && (wasRenamed || c.mayRename(stored, wanted)) && (wanted.Primary || isOnlyOne)
	}
	sameVMNIC := func(values nicattr.Values, wanted, stored foreman.Interface) bool {
		sameConnection := stored.Identifier == "" || !values.Changed(state[stored.Identifier], nicattr.ComputeAttributes)
		return host.IsVM() && stored.Physical() && c.mayRename(stored, wanted) && sameConnection
	}
	for _, isSame := range []rule{sameMAC, samePrimary, sameVMNIC} {
		for _, identifier := range slices.Sorted(maps.Keys(config)) {
			wanted := interfaceFromConfig(config[identifier])
			wanted.Identifier = identifier
			nic := host.FindInterface(func(stored foreman.Interface) bool {
				sameType := nicattr.TypeOf(&stored) == wanted.Type && stored.Virtual == wanted.Virtual
				return !taken[stored.ID] && sameType && isSame(config[identifier], wanted, stored)
			})
			if nic != nil && matched[identifier] == nil {
				matched[identifier] = nic
				taken[nic.ID] = true
			}
		}
	}
	return matched
}

// mayRename allows an interface that has an identifier to get another only if this resource configured the old one.
func (c *change) mayRename(stored, wanted foreman.Interface) bool {
	return c.Private.OwnsInterface(stored.Identifier) || stored.Identifier == "" && (stored.MAC == "" || wanted.MAC == "")
}
