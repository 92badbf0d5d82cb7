package host

import (
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// subnetReader returns false for a subnet that the plan cannot rely on. Foreman then checks at the apply.
type subnetReader func(foreman.ID) (foreman.Subnet, bool)

// checkSubnets rejects the new values of interfaces that their subnets make Foreman refuse or overrule.
func (c *change) checkSubnets(read subnetReader) {
	state, plan := hostattr.InterfacesOf(c.State), hostattr.InterfacesOf(c.Plan)
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		planned, prior := plan[identifier], state[identifier]
		isOnlyNIC := c.State == nil && len(plan) == 1 && !config.Has(nicattr.Primary) && isKnownPhysical(config)
		for _, onHost := range hostattr.Table.With(field.SharedWithPrimary) {
			switch {
			case !planned.Bool(nicattr.Primary) && !isOnlyNIC:
			case c.Config.IsSet(onHost):
				planned[onHost.OnPrimary] = c.Config[onHost]
			case c.State == nil && !c.Config.Has(onHost) && !config.Has(onHost.OnPrimary):
				planned[onHost.OnPrimary] = suppliedBy(c.sources.group, onHost)
			}
		}
		// against reads a subnet only if one of the fields, or the subnet, is new.
		against := func(subnetField *nicattr.Field, fields ...*nicattr.Field) (foreman.Subnet, bool) {
			if !planned.IsSet(subnetField) || !planned.MayDiffer(prior, append(fields, subnetField)...) {
				return foreman.Subnet{}, false
			}
			return read(planned.ID(subnetField))
		}
		if config.IsSet(nicattr.MTU) {
			if subnet, known := against(nicattr.SubnetID, nicattr.MTU); known && subnet.MTU != interfaceFromConfig(config).MTU {
				common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.MTU),
					"Foreman takes an interface's MTU from its subnet, and %s has %d. Set it there, or remove this.", subnet.Name, subnet.MTU)
			}
		}
		isManaged := config.Bool(nicattr.Managed) || planned.Bool(nicattr.Managed) || prior == nil && !config.Has(nicattr.Managed)
		if isManaged {
			c.checkManagedInterface(identifier, config, against)
		}
	}
}

func (c *change) checkManagedInterface(identifier string, config nicattr.Values, against func(*nicattr.Field, ...*nicattr.Field) (foreman.Subnet, bool)) {
	nic := interfaceFromConfig(config)
	for _, subnetField := range nicattr.Table.Subnets() {
		address, err := netip.ParseAddr(shared.ValueAs[types.String](subnetField.Address.Get(&nic)).ValueString())
		if err != nil {
			continue
		}
		if subnet, known := against(subnetField, subnetField.Address); known && subnet.Network.IsValid() && !subnet.Network.Contains(address) {
			common.Invalid(c.Diags, interfaceFieldPath(identifier, subnetField.Address), "%s is not in the subnet %s, %s. "+
				"Give an address in it, set %s to the subnet that has this one, or remove the address to have one allocated.",
				address, subnet.Name, subnet.Network, subnetField.Name)
		}
	}
	switch {
	case nic.Type == foreman.TypeBMC && c.Plan.Bool(hostattr.Managed):
		if subnet, known := against(nicattr.SubnetID, nicattr.Managed); known && subnet.BMCProxyID == 0 {
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.Managed),
				"Foreman manages a BMC interface only through a BMC proxy, and the subnet %s has none. "+
					"Set managed = false on the interface: this provider reaches the BMC itself.", subnet.Name)
		}
	case nic.Virtual && strings.Contains(identifier, ":"):
		if subnet, known := against(nicattr.SubnetID, nicattr.Managed); known && subnet.BootMode != foreman.BootModeStatic {
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.SubnetID),
				"Foreman allows an alias only in a subnet whose boot_mode is Static, and that of %s is %s. Change it, or use another.",
				subnet.Name, subnet.BootMode)
		}
	}
}
