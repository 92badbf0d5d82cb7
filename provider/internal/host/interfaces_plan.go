package host

import (
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// planInterfaces plans each configured interface, and marks as unknown all that follows from a change.
func (c *change) planInterfaces() {
	config, state := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	plan := interfaceMap{}
	for identifier, nic := range config {
		if nic.Has(nicattr.Type) && nic.MayDiffer(state[identifier], nicattr.Type) {
			delete(state, identifier) // it is recreated
		}
		plan[identifier] = nicattr.Table.Plan(nic, state[identifier], c.Private.WasConfiguredOn(identifier))
		c.planFirstAddresses(plan[identifier], nic, state[identifier])
	}

	primary := c.planRoles(plan, config, state)
	if primary != "" {
		c.planPrimary(plan[primary], config[primary], state[primary])
	}
	for identifier, nic := range plan {
		planDependentFields(nic, config[identifier], state[identifier])
	}
	planAddresses(hostattr.Table, c.Plan, c.Config, c.State)
	if c.planMayDiffer(hostattr.DomainID) {
		c.markUnknown(hostattr.FQDN)
	}
	if primary != "" && c.Plan.IsUnknown(hostattr.FQDN) {
		plan[primary].MarkUnknown(config[primary], nicattr.FQDN)
	}
	hostattr.SetInterfaces(c.Plan, plan)
}

// planFirstAddresses allows for the address that Foreman allocates once it manages both an interface and its host.
func (c *change) planFirstAddresses(plan, config, state nicattr.Values) {
	if !plan.MayDiffer(state, nicattr.Managed) && !c.planMayDiffer(hostattr.Managed) {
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
func (c *change) planRoles(plan, config, state interfaceMap) (primary string) {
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
		if !primaryMoves && wasPrimary {
			primary = identifier
		}
		hasNewKey = hasNewKey || state[identifier] == nil
	}
	// A new key may turn out to be the primary interface under another identifier.
	if primaryMoves || primary == "" && hasNewKey {
		c.markUnknown(hostattr.Table.With(field.SharedWithPrimary | field.ReadFromPrimary)...)
	}
	return primary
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
	if plan.MayDiffer(state, nicattr.AttachedTo) {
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
