package host

// This file plans what Foreman is certain to answer for a new host or a new interface.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// expect plans those of the fields that are left to the apply as the record has them.
func expect[Record any](plan, config field.Values[Record], record *Record, fields ...*field.Field[Record]) {
	for _, f := range fields {
		if plan.IsUnknown(f) && !config.Has(f) {
			plan[f] = f.Get(record)
		}
	}
}

// expectNull is expect for fields that stay blank.
func (c *change) expectNull(fields ...*hostattr.Field) {
	expect(c.Plan, c.Config, &foreman.Host{}, fields...)
}

func (c *change) groupLacks(f *hostattr.Field) bool { return suppliedBy(c.sources.group, f).IsNull() }

// describeGroup names what the group supplies, of the fields that are otherwise planned as null. If that changes after a plan
// was saved, Terraform stops the apply, and only a planned value can put an explanation into its error.
func (c *change) describeGroup() types.String {
	var supplied []string
	for _, f := range append(hostattr.Table.With(field.CopiedFromGroup|field.ShownFromGroup), hostattr.ComputeResourceID, hostattr.Subnet6ID) {
		switch value := suppliedBy(c.sources.group, f); {
		case value.IsUnknown():
			return types.StringUnknown()
		case !value.IsNull():
			supplied = append(supplied, f.Name)
		}
	}
	if len(supplied) == 0 {
		return types.StringNull()
	}
	return types.StringValue("Its host group supplies " + strings.Join(supplied, ", ") + ". If a saved plan differs, the group was edited: plan again.")
}

func (c *change) planNewHost() {
	c.expectNull(hostattr.Table.With(field.BlankOnCreate)...)
	c.expectNull(hostattr.Table.With(field.CopiedFromGroup | field.ShownFromGroup).Where(c.groupLacks)...)
	isMetal := c.groupLacks(hostattr.ComputeResourceID) &&
		!slices.ContainsFunc([]*hostattr.Field{hostattr.ComputeResourceID, hostattr.ImageID, hostattr.UUID}, c.Config.Has)
	if isMetal {
		c.expectNull(hostattr.ComputeResourceID, hostattr.ImageID, hostattr.UUID)
		if !c.Config.Has(hostattr.KeepVMOnDestroy) {
			c.Plan[hostattr.KeepVMOnDestroy] = types.BoolNull()
		}
	}

	plan, config := hostattr.InterfacesOf(c.Plan), hostattr.InterfacesOf(c.Config)
	if !c.rolesAreKnown(config) {
		return
	}
	if len(config) == 0 {
		c.planNewPrimary(nil, nil, isMetal)
		if isMetal {
			c.expectNull(hostattr.MAC)
		}
	}
	for _, nic := range c.newRecord().Interfaces {
		if values := plan[nic.Identifier]; values != nil {
			expect(values, config[nic.Identifier], &nic, nicattr.Primary, nicattr.Provision)
			planNewInterface(values, config[nic.Identifier], isMetal)
		}
		if nic.Primary {
			c.planNewPrimary(plan[nic.Identifier], config[nic.Identifier], isMetal)
		}
	}
	hostattr.SetInterfaces(c.Plan, plan)
}

// rolesAreKnown reports whether the configuration says for certain what each interface is, and which have a role.
func (c *change) rolesAreKnown(config interfaceMap) bool {
	deciding := append(nicattr.Table.With(field.DecidesPhysical), nicattr.Primary, nicattr.Provision)
	for _, nic := range config {
		if slices.ContainsFunc(deciding, nic.IsUnknown) {
			return false
		}
	}
	return !c.Config.IsUnknown(hostattr.Interfaces)
}

// planNewPrimary plans what a new host shares with its primary interface. Plan and config are nil if that is not configured.
func (c *change) planNewPrimary(plan, config nicattr.Values, isMetal bool) {
	if c.groupLacks(hostattr.Subnet6ID) && !c.Config.Has(hostattr.Subnet6ID) && !config.Has(nicattr.Subnet6ID) {
		c.expectNull(hostattr.Subnet6ID)
		expect(plan, config, &foreman.Interface{}, nicattr.Subnet6ID)
		if isMetal && !config.Has(nicattr.IP6) {
			c.expectNull(hostattr.IP6)
			expect(plan, config, &foreman.Interface{}, nicattr.IP6)
		}
	}
	// A hypervisor may replace the addresses of a VM.
	nic := interfaceFromConfig(config)
	for _, onHost := range hostattr.Table.With(field.ReadFromPrimary) {
		if isMetal && config.IsSet(onHost.OnPrimary) {
			c.Plan[onHost] = onHost.OnPrimary.Get(&nic)
		}
	}
}

// planNewInterface needs the interface's type to be known, and its primary role to be planned.
func planNewInterface(plan, config nicattr.Values, isMetal bool) {
	nic := interfaceFromConfig(config)
	switch nic.Type {
	case foreman.TypeBond:
		nic.Mode = cmp.Or(nic.Mode, defaultBondMode)
	case foreman.TypeBMC:
		nic.Provider = cmp.Or(nic.Provider, defaultBMCProvider)
	}
	ofOneType := nicattr.Table.Mapped().Where(func(f *nicattr.Field) bool { return len(f.InterfaceTypes) > 0 })
	expect(plan, config, &nic, append(ofOneType, nicattr.Type, nicattr.Virtual, nicattr.Managed)...)
	if plan.IsUnknown(nicattr.Primary) {
		return
	}
	expect(plan, config, &nic, nicattr.Name)
	if plan.Bool(nicattr.Primary) {
		return
	}

	// Only the primary interface gets a name, a domain and subnets from the host.
	if !config.Has(nicattr.Name) {
		expect(plan, config, &nic, nicattr.FQDN, nicattr.DomainID)
	}
	subnets := nicattr.Table.Subnets()
	expect(plan, config, &nic, subnets...)
	for _, subnet := range subnets {
		if isMetal && !config.Has(subnet) {
			expect(plan, config, &nic, subnet.Address)
		}
	}
	if !slices.ContainsFunc(subnets, config.Has) {
		expect(plan, config, &nic, nicattr.MTU)
	}
}
