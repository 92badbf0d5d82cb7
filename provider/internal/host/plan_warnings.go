package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

func (c *change) warnOfUpdate() {
	if left := c.leftInForeman(); len(left) > 0 {
		c.Diags.AddWarning("Host "+c.name()+" keeps what its configuration does not declare",
			"This plan drops the following from the state, and leaves them in Foreman: "+strings.Join(left, ", ")+".\n\n"+
				"An interface or parameter is deleted only if an earlier apply declared it. The primary interface is never deleted.")
	}
	if c.State.Has(hostattr.ImageID) && c.Config.Changed(c.State, hostattr.GuestProperties) {
		c.Diags.AddAttributeWarning(hostattr.GuestProperties.Path(), "The running guest "+c.name()+" does not see its new guest_properties",
			"A guest gets its user data once, when it is cloned. This changes the host's parameters in Foreman only. "+
				"To clone it again, which erases it, apply with -replace.")
	}
}

// leftInForeman describes the interfaces and parameters that the plan drops from the state without deleting them.
func (c *change) leftInForeman() (left []string) {
	config := hostattr.InterfacesOf(c.Config)
	for identifier, prior := range hostattr.InterfacesOf(c.State) {
		if config[identifier] != nil || c.Config.IsUnknown(hostattr.Interfaces) || c.isRenamed(prior) {
			continue
		}
		if !c.Private.OwnsInterface(identifier) || prior.Bool(nicattr.Primary) && !mayHavePrimary(config) {
			left = append(left, "interface "+identifier)
		}
	}
	wanted := common.ParametersOf(c.Config)
	for name, parameter := range common.ParametersOf(c.State) {
		if _, isWanted := wanted[name]; !isWanted && !c.Config.IsUnknown(parameter.Attribute) && !c.Private.OwnsParameter(name) {
			left = append(left, "parameter "+name)
		}
	}
	slices.Sort(left)
	return left
}

// isRenamed reports whether a new key has the MAC of an interface that is no longer configured.
func (c *change) isRenamed(removed nicattr.Values) bool {
	state, mac := hostattr.InterfacesOf(c.State), interfaceFromConfig(removed).MAC
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		if nic := interfaceFromConfig(config); state[identifier] == nil && nic.Physical() && nic.MAC != "" && nic.MAC == mac {
			return true
		}
	}
	return false
}

func (c *change) warnOfUpdateInBuildMode(ctx context.Context, client *hosts.Client) {
	if changed := c.changesReadByInstall(); len(changed) > 0 && c.isInBuildMode(ctx, client) {
		c.Diags.AddWarning("Host "+c.name()+" will be edited while it is in build mode",
			"This plan may change its "+strings.Join(changed.Names(), ", ")+". An install in progress may fail, or get a mix of old and new settings. "+
				"If the MAC changes, a network boot erases the machine that has the new MAC. If that is not intended, wait for the install to end.")
	}
}

// changesReadByInstall are the planned changes that an install in progress would notice.
func (c *change) changesReadByInstall() field.Table[foreman.Host] {
	changed := hostattr.Table.With(field.ReadByInstall).Where(c.planChanges)
	state := hostattr.InterfacesOf(c.State)
	for identifier, nic := range hostattr.InterfacesOf(c.Plan) {
		for _, f := range nicattr.Table.With(field.ReadByInstall) {
			if nic.Changed(state[identifier], f) {
				return append(changed, hostattr.Interfaces)
			}
		}
	}
	return changed
}

// isInBuildMode ignores a failure to read the host: the refresh or the apply reports it with a better error.
func (c *change) isInBuildMode(ctx context.Context, client *hosts.Client) bool {
	if client == nil {
		return false
	}
	host, err := client.RecentHost(ctx, c.State.ID(hostattr.ID))
	return err == nil && host.Build
}

func (c *change) warnOfReplacement(causes path.Paths) {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = cause.String()
	}
	if destroysVM(c.State) && c.Config.Bool(hostattr.KeepVMOnDestroy) {
		c.Diags.AddAttributeError(hostattr.KeepVMOnDestroy.Path(), "Cannot keep the VM of host "+c.name()+" in this plan",
			"The new "+strings.Join(names, " and ")+" replaces the host. The old host is destroyed with the settings of its last apply, "+
				"which do not keep the VM.\n\nApply keep_vm_on_destroy = true alone first. "+
				"Or, if the old VM should be destroyed, set it after the replacement.")
	}
	effect := "Its record is deleted, with its facts and reports, and a new one is created with another id."
	if destroysVM(c.State) {
		effect += " Its VM is destroyed, with its disks."
	}
	c.Diags.AddWarning("Host "+c.State.Text(hostattr.Name)+" will be replaced",
		fmt.Sprintf("Foreman cannot change %s in place. %s", strings.Join(names, " or "), effect))
}

func (c *change) warnOfDeletion(ctx context.Context, client *hosts.Client) {
	name, uuid := c.State.Text(hostattr.Name), c.State.Text(hostattr.UUID)
	switch {
	case destroysVM(c.State):
		c.Diags.AddWarning("The VM of host "+name+" will be destroyed",
			"The VM "+uuid+" and its disks are deleted with the record, regardless of Foreman's own setting. "+
				"To keep it, first apply keep_vm_on_destroy = true.")
	case hasVM(c.State):
		c.Diags.AddWarning("The VM of host "+name+" will be kept",
			"Only the record is deleted, because keep_vm_on_destroy is true. The VM "+uuid+" stays on its hypervisor, where a new VM cannot have its name.")
	}
	if c.isInBuildMode(ctx, client) {
		c.Diags.AddWarning("Host "+name+" will be deleted while it is in build mode",
			"An install in progress loses its templates and cannot report back, and may leave the machine half installed. The machine's power is not changed.")
	}
}
