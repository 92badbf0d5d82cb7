package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// validateNewHost has the rules that an existing host need not meet, which ValidateConfig therefore cannot check.
func (c *change) validateNewHost() {
	var candidates []string
	hasRole := false
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		nic := interfaceFromConfig(config)
		hasRole = hasRole || mayBeTrue(config, nicattr.Primary) || mayBeTrue(config, nicattr.Provision)
		if nic.Type != foreman.TypeBMC && !config.IsUnknown(nicattr.Type) && !config.Has(nicattr.Primary) {
			candidates = append(candidates, identifier)
		}
	}
	if !hasRole && len(candidates) > 1 {
		slices.Sort(candidates)
		common.Invalid(c.Diags, hostattr.Interfaces.Path(),
			"A host with several interfaces needs a primary one: set primary = true on one of %s.", strings.Join(candidates, ", "))
	}
	c.validateNewInterfaces()
	c.validateNewVM()
	c.validateNewVMInterfaces()
}

// validateNewInterfaces requires what Foreman does of a new host's interfaces. One that exists may have it without its being configured.
func (c *change) validateNewInterfaces() {
	// A host group may supply a compute resource, whose hypervisor chooses the MACs.
	isMetal := !slices.ContainsFunc([]*hostattr.Field{hostattr.HostgroupID, hostattr.ComputeResourceID, hostattr.ImageID}, c.Config.Has)
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		if config.IsUnknown(nicattr.Type) || config.IsUnknown(nicattr.Managed) {
			continue
		}
		nic, macPath := interfaceFromConfig(config), interfaceFieldPath(identifier, nicattr.MAC)
		needsMAC := nic.Managed && !config.Has(nicattr.MAC)
		isServed := nic.Provision || config.IsSet(nicattr.SubnetID) || config.IsSet(nicattr.Subnet6ID)
		switch {
		case nic.Type == foreman.TypeInterface && nic.Virtual && !config.Has(nicattr.AttachedTo):
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.Virtual),
				"A VLAN or an alias needs attached_to, the identifier of its parent interface.")
		case needsMAC && nic.Type == foreman.TypeBMC:
			common.Invalid(c.Diags, macPath, "Foreman requires the MAC of a managed BMC interface. Set it, or set managed = false on the interface.")
		case needsMAC && isServed && isMetal && isKnownPhysical(config) && c.Plan.Bool(hostattr.Managed):
			common.Invalid(c.Diags, macPath, "Foreman requires the MAC of a managed NIC that has a subnet or is installed over. Set it, or managed = false.")
		}
	}
}

func (c *change) validateNewVM() {
	config := c.Config
	conflicts := func(with *hostattr.Field, why string, fields ...*hostattr.Field) {
		for _, f := range fields {
			if config.IsSet(with) && config.IsSet(f) {
				common.Invalid(c.Diags, f.Path(), "A new host with %s %s, so %s would be ignored. Remove one of them.", with.Name, why, f.Name)
			}
		}
	}
	conflicts(hostattr.ImageID, "is cloned and not installed", hostattr.Table.With(field.UnusedByClone)...)
	conflicts(hostattr.UUID, "adopts a VM that already exists", hostattr.ImageID)

	settings, _ := vmAttributesOf(config)
	mayHaveComputeResource := config.Has(hostattr.ComputeResourceID) || config.Has(hostattr.HostgroupID) || config.Has(hostattr.ImageID)
	switch {
	case hostattr.ProvisionsByImage(config) && !config.Has(hostattr.ImageID) && !config.Has(hostattr.UUID):
		common.Invalid(c.Diags, hostattr.ProvisionMethod.Path(), `provision_method = "image" requires image_id. Set it to the image to clone.`)
	case config.IsSet(hostattr.UUID) && !config.Has(hostattr.ComputeResourceID):
		common.Invalid(c.Diags, hostattr.UUID.Path(), "uuid requires compute_resource_id. Set it to the compute resource that has the VM.")
	case config.IsSet(hostattr.ComputeAttributes) && !mayHaveComputeResource:
		common.Invalid(c.Diags, hostattr.ComputeAttributes.Path(), "compute_attributes requires compute_resource_id. Set it to say where the VM is created.")
	case sameVMValue(settings["start"], true) && !config.Has(hostattr.ImageID):
		common.Invalid(c.Diags, hostattr.ComputeAttributes.Path(),
			"A VM is created stopped. Remove start: foreman_build_token or foreman_power_state starts it.")
	}
}

func (c *change) validateNewVMInterfaces() {
	config := c.Config
	describesVM := config.IsSet(hostattr.ImageID) || config.IsSet(hostattr.ComputeAttributes) || config.IsSet(hostattr.ComputeProfileID)
	hasHypervisor := config.Has(hostattr.ComputeResourceID) || config.Has(hostattr.ImageID)
	if config.Has(hostattr.UUID) || !describesVM || !hasHypervisor {
		return
	}
	for identifier, nic := range hostattr.InterfacesOf(config) {
		if nic.IsSet(nicattr.MAC) && interfaceFromConfig(nic).Physical() {
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.MAC),
				"The hypervisor chooses the MAC of a new VM, and Foreman would replace this one. Remove it, and read it from the host afterwards.")
		}
	}
}

// validateUpdate rejects the changes to the primary interface that Foreman cannot make.
func (c *change) validateUpdate() {
	config := hostattr.InterfacesOf(c.Config)
	for identifier, prior := range hostattr.InterfacesOf(c.State) {
		switch nic := config[identifier]; {
		case !prior.Bool(nicattr.Primary):
		case nic.IsSet(nicattr.Type) && nic.MayDiffer(prior, nicattr.Type):
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.Type), "Foreman can neither change the type of the primary interface "+
				"nor remove it. Give the new interface another identifier, and make that one primary.")
		case nic.IsSet(nicattr.Primary) && !mayHavePrimary(config):
			common.Invalid(c.Diags, interfaceFieldPath(identifier, nicattr.Primary), "A host needs a primary interface. Set primary = true on another one.")
		}
	}
}

// checkPlugins rejects a new value that Foreman would silently ignore because it lacks a plugin.
func (c *change) checkPlugins(ctx context.Context, client *hosts.Client) {
	for _, f := range c.fieldsNeedingPlugins() {
		// After any other error, the read-back of the apply catches the problem.
		if _, err := client.Plugin(ctx, f.Plugin.Name); errors.Is(err, foreman.ErrNoPlugin) {
			c.Diags.AddAttributeError(f.Path(), "Host "+c.name()+" needs the "+string(f.Plugin.Name)+" plugin",
				fmt.Sprintf("This Foreman does not have it, and would ignore %s. Install the plugin, which needs Foreman %s or later, or remove the attribute.",
					f.Name, f.Plugin.OldestForeman))
		}
	}
}

// fieldsNeedingPlugins are the plugins' fields to which the plan gives a new value that is not empty.
func (c *change) fieldsNeedingPlugins() field.Table[foreman.Host] {
	return hostattr.Table.Where(func(f *hostattr.Field) bool {
		return f.Plugin != nil && c.Config.IsSet(f) && c.planMayDiffer(f) && !f.Matches(&foreman.Host{}, c.Config[f])
	})
}

// checkGuestProperties rejects the keys that the host does not inherit, because no template would read them.
func (c *change) checkGuestProperties(ctx context.Context, client *hosts.Client) {
	properties := c.Config.StringMap(hostattr.GuestProperties)
	if !c.planMayDiffer(hostattr.HostgroupID, hostattr.OperatingSystemID) {
		for checked := range c.State.StringMap(hostattr.GuestProperties) {
			delete(properties, checked)
		}
	}
	sources := []*hostattr.Field{hostattr.HostgroupID, hostattr.OperatingSystemID, hostattr.ImageID, hostattr.ComputeResourceID}
	if len(properties) == 0 || slices.ContainsFunc(sources, c.Config.IsUnknown) {
		return
	}
	valid, err := c.inheritedParameterNames(ctx, client)
	if err != nil {
		c.reportError("check the guest_properties of", err)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(valid, key) {
			c.Diags.AddAttributeError(hostattr.GuestProperties.Path().AtMapKey(key), "Unknown guest property on host "+c.name(),
				fmt.Sprintf("Neither the host's operating system nor its host group has a parameter %q. The valid keys are: %s.\n\n"+
					"Correct the key, or first add that parameter there, with its default value.", key, cmp.Or(strings.Join(valid, ", "), "(none)")))
		}
	}
}

func (c *change) inheritedParameterNames(ctx context.Context, client *hosts.Client) ([]string, error) {
	host := &foreman.Host{
		HostgroupID:       c.Plan.ID(hostattr.HostgroupID),
		OperatingSystemID: c.Plan.ID(hostattr.OperatingSystemID),
		ImageID:           c.Config.ID(hostattr.ImageID),
	}
	if host.OperatingSystemID == 0 && host.ImageID != 0 {
		if err := client.PrepareClone(ctx, host); err != nil {
			return nil, err
		}
	}
	return client.InheritedParameterNames(ctx, host)
}
