package host

import (
	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// planInterfaces plans each configured interface, and marks as unknown all that follows from a change.
func (c *change) planInterfaces() {
	config, state := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	for identifier, nic := range config {
		if nic.Has(nicattr.Type) && nic.MayDiffer(state[identifier], nicattr.Type) {
			delete(state, identifier) // it is recreated
		}
	}
	formerKeys, isMatched := c.addStoredInterfaces(config, state)
	plan := interfaceMap{}
	for identifier, nic := range config {
		formerKey, isNewKey := formerKeys[identifier]
		if !isNewKey {
			formerKey = identifier
		}
		plan[identifier] = nicattr.Table.Plan(nic, state[identifier], c.Private.WasConfiguredOn(formerKey))
		if isNewKey {
			// Terraform accepts another spelling than the configured one only from its own state.
			for _, f := range nicattr.Table.Where(nic.Has) {
				plan[identifier][f] = nic[f]
			}
		}
		c.planFirstAddresses(plan[identifier], nic, state[identifier], isNewKey)
	}

	primary := c.planRoles(plan, config, state, isMatched)
	if primary != "" {
		c.planPrimary(plan[primary], config[primary], state[primary])
	}
	for identifier, nic := range plan {
		planDependentFields(nic, config[identifier], state[identifier])
		if isMatched && state[identifier] == nil {
			planNewInterface(nic, config[identifier], !c.sources.record.IsVM())
		}
	}
	planAddresses(hostattr.Table, c.Plan, c.Config, c.State)
	if c.mayChangeDomain(primary) {
		c.markUnknown(hostattr.FQDN)
	}
	if primary != "" {
		// The primary interface has the host's name, and none of its own.
		expect(plan[primary], config[primary], &foreman.Interface{}, nicattr.Name)
		if c.Plan.IsUnknown(hostattr.FQDN) || plan[primary].IsUnknown(nicattr.FQDN) {
			plan[primary][nicattr.FQDN] = c.Plan[hostattr.FQDN]
		}
	}
	hostattr.SetInterfaces(c.Plan, plan)
}

// addStoredInterfaces puts into state the interfaces that the apply will find for new keys, as after facts have renamed one.
// It returns their present identifiers, and whether it could tell.
func (c *change) addStoredInterfaces(config, state interfaceMap) (formerKeys map[string]string, isMatched bool) {
	if c.sources.record == nil || hasUnknownMAC(c.Config) || !c.rolesAreKnown(config) {
		return nil, false
	}
	formerKeys = map[string]string{}
	for identifier, stored := range c.matchInterfaces(c.sources.record) {
		if state[identifier] != nil {
			continue
		}
		if config[stored.Identifier] == nil {
			delete(state, stored.Identifier)
		}
		formerKeys[identifier] = stored.Identifier
		state[identifier] = nicattr.Values{}
		nicattr.Table.Refresh(state[identifier], stored)
	}
	return formerKeys, true
}

// planFirstAddresses allows for the address that Foreman allocates once it manages both an interface and its host.
// It also replaces one that the facts which renamed an interface have cleared.
func (c *change) planFirstAddresses(plan, config, state nicattr.Values, isRenamed bool) {
	if !isRenamed && !plan.MayDiffer(state, nicattr.Managed) && !c.planMayDiffer(hostattr.Managed) {
		return
	}
	for _, subnet := range nicattr.Table.Subnets() {
		if state.Has(subnet) && !state.Has(subnet.Address) {
			plan.MarkUnknown(config, subnet.Address)
		}
	}
}

// planRoles plans a move of the primary or the provision role.
// It returns the identifier of the primary interface if that is configured and stays primary.
func (c *change) planRoles(plan, config, state interfaceMap, isMatched bool) (primary string) {
	primaryMoves, provisionMoves := c.roleMayMove(nicattr.Primary, config, state), c.roleMayMove(nicattr.Provision, config, state)
	hasNewKey := false
	for identifier, nic := range plan {
		wasPrimary := state[identifier].Bool(nicattr.Primary)
		if primaryMoves && (wasPrimary || mayBeTrue(config[identifier], nicattr.Primary)) {
			nic.MarkUnknown(config[identifier], nicattr.Primary, nicattr.Name)
			for _, f := range hostattr.Table.With(field.SharedWithPrimary) {
				nic.MarkUnknown(config[identifier], f.OnPrimary)
			}
		}
		if provisionMoves {
			nic.MarkUnknown(config[identifier], nicattr.Provision)
		}
		for role, moves := range map[*nicattr.Field]bool{nicattr.Primary: primaryMoves, nicattr.Provision: provisionMoves} {
			if holderOf(role, config) != nil && (moves || state[identifier] == nil) || isMatched && !moves {
				expect(nic, config[identifier], &foreman.Interface{}, role)
			}
		}
		if !primaryMoves && wasPrimary {
			primary = identifier
		}
		hasNewKey = hasNewKey || state[identifier] == nil
	}
	// A new key may turn out to be the primary interface under another identifier.
	if primaryMoves || primary == "" && hasNewKey && !isMatched {
		affected := hostattr.Table.With(field.SharedWithPrimary | field.ReadFromPrimary)
		if c.newPrimaryKeepsDomain(config, isMatched) {
			affected = affected.Where(func(f *hostattr.Field) bool { return f != hostattr.DomainID })
		}
		c.markUnknown(affected...)
	}
	return primary
}

// holderOf returns the interface that is configured with a role, or nil.
func holderOf(role *nicattr.Field, config interfaceMap) nicattr.Values {
	for _, nic := range config {
		if nic.Bool(role) {
			return nic
		}
	}
	return nil
}

// newPrimaryKeepsDomain mirrors overlayPrimary, which gives the host's domain to a new primary interface that has none configured.
func (c *change) newPrimaryKeepsDomain(config interfaceMap, isMatched bool) bool {
	holder := holderOf(nicattr.Primary, config)
	switch {
	case holder == nil:
		return false
	case holder.Has(nicattr.DomainID):
		return holder[nicattr.DomainID].Equal(c.State[hostattr.DomainID])
	default:
		// Otherwise it may be the present primary interface, which a removed domain_id resets.
		isAnother := isMatched || !c.hasNewInterfaceKey()
		return isAnother || !c.removesDomain()
	}
}

// roleMayMove reports whether another interface may get the role, which is nicattr.Primary or nicattr.Provision.
func (c *change) roleMayMove(role *nicattr.Field, config, state interfaceMap) bool {
	for identifier, nic := range config {
		if nic.Has(role) && (nic.IsUnknown(role) || nic.Bool(role) != state[identifier].Bool(role)) {
			return true
		}
	}
	for identifier, nic := range state {
		if role == nicattr.Provision && nic.Bool(role) && config[identifier] == nil && c.Private.OwnsInterface(identifier) {
			return true
		}
	}
	return c.Config.IsUnknown(hostattr.Interfaces)
}

// planPrimary makes the plans of the host and of its primary interface agree.
func (c *change) planPrimary(plan, config, state nicattr.Values) {
	for _, onHost := range hostattr.Table.With(field.SharedWithPrimary) {
		switch onNIC := onHost.OnPrimary; {
		case c.Config.Has(onHost) && !config.Has(onNIC):
			plan[onNIC] = c.Plan[onHost]
		case config.Has(onNIC) && !c.Config.Has(onHost):
			c.Plan[onHost] = plan[onNIC]
		case plan.IsUnknown(onNIC) || c.Plan.IsUnknown(onHost):
			c.markUnknown(onHost)
			plan.MarkUnknown(config, onNIC)
		}
	}
	for _, onHost := range hostattr.Table.With(field.ReadFromPrimary) {
		if plan.MayDiffer(state, onHost.OnPrimary) {
			c.markUnknown(onHost)
		}
	}
}

// planDependentFields marks as unknown what Foreman derives from the changed fields of one interface.
func planDependentFields(plan, config, state nicattr.Values) {
	planAddresses(nicattr.Table, plan, config, state)
	if plan.MayDiffer(state, nicattr.Table.Subnets()...) {
		plan.MarkUnknown(config, nicattr.MTU)
	}
	if plan.MayDiffer(state, nicattr.Name, nicattr.DomainID) {
		plan.MarkUnknown(config, nicattr.Name, nicattr.FQDN)
	}
	staysVirtual := state.Has(nicattr.AttachedTo) && config.IsSet(nicattr.AttachedTo)
	if plan.MayDiffer(state, nicattr.AttachedTo) && !staysVirtual {
		plan.MarkUnknown(config, nicattr.Virtual, nicattr.Tag)
	}
}

// planAddresses marks an allocated address as unknown when its subnet changes.
func planAddresses[Record any](table field.Table[Record], plan, config, state field.Values[Record]) {
	for _, subnet := range table.Subnets() {
		if plan.MayDiffer(state, subnet) {
			plan.MarkUnknown(config, subnet.Address)
		}
	}
}
