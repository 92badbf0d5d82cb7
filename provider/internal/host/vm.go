package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func hasVM(state hostattr.Values) bool {
	return state.Has(hostattr.UUID) && state.Has(hostattr.ComputeResourceID)
}

// destroysVM reports whether destroying the host with this state destroys a VM.
func destroysVM(state hostattr.Values) bool {
	return hasVM(state) && state.IsSet(hostattr.KeepVMOnDestroy) && !state.Bool(hostattr.KeepVMOnDestroy)
}

// defaultKeepVM is the default of keep_vm_on_destroy: a VM is kept unless this resource created it.
func defaultKeepVM(private *common.PrivateState, host *foreman.Host) types.Bool {
	if !host.IsVM() {
		return types.BoolNull()
	}
	return types.BoolValue(host.UUID != private.CreatedVM)
}

func (c *change) planVM() {
	switch keep := hostattr.KeepVMOnDestroy; {
	case c.Config.Has(keep):
	case c.State == nil:
		c.markUnknown(keep)
	case c.Private.WasConfigured(keep):
		c.Plan[keep] = defaultKeepVM(c.Private, &foreman.Host{ComputeResourceID: c.State.ID(hostattr.ComputeResourceID), UUID: c.State.Text(hostattr.UUID)})
	default:
		c.Plan[keep] = c.State[keep]
	}
	if f := hostattr.ComputeAttributes; c.Config.IsSet(f) && c.State.Has(f) && maps.EqualFunc(vmSettingsOf(c.Config), vmSettingsOf(c.State), sameVMValue) {
		c.Plan[f] = c.State[f]
	}
}

// prepareVM adds to a new host the VM that it is to have, if any.
func (c *change) prepareVM(ctx context.Context, client *hosts.Client, want *foreman.Host) error {
	if want.UUID != "" {
		return nil
	}
	want.VM, _ = vmAttributesOf(c.Config)
	if want.ImageID != 0 {
		return client.PrepareClone(ctx, want)
	}
	return client.PrepareStopped(ctx, want)
}

// checkCreatedVM reports a VM that is missing, or that differs from what was asked for.
func (c *change) checkCreatedVM(ctx context.Context, client *hosts.Client, host *foreman.Host) {
	differing := c.recordVM(ctx, client, host)
	switch {
	case len(differing) > 0:
		c.Diags.AddAttributeWarning(hostattr.ComputeAttributes.Path(), "The VM of host "+c.name()+" differs from its compute_attributes",
			"The hypervisor shows another "+strings.Join(differing, ", ")+". It may only have normalised the value, so plans show only later changes.")
	case host.IsVM():
	case len(vmSettingsOf(c.Config)) > 0:
		c.Diags.AddAttributeError(hostattr.ComputeAttributes.Path(), c.summary("create the VM of"),
			"Foreman created the record but no VM, because neither the host nor its group has a compute resource. Set compute_resource_id and apply again.")
	case c.Config.Has(hostattr.ComputeResourceID):
		c.Diags.AddAttributeWarning(hostattr.ComputeResourceID.Path(), "Host "+c.name()+" has no VM",
			"Foreman creates one only from compute_attributes, a compute profile or an image. To adopt an existing VM, set uuid.")
	}
}

// recordVM records how the hypervisor reports the configured settings, and returns those for which it reports another value.
func (c *change) recordVM(ctx context.Context, client *hosts.Client, host *foreman.Host) (differing []string) {
	configured := vmSettingsOf(c.Config)
	c.Private.VMDigests = nil
	if len(configured) == 0 || !host.IsVM() {
		return nil
	}
	vm, _ := client.VM(ctx, host.ID) // if this fails, the next refresh records the settings or warns
	reported := vm.Leaves()
	c.Private.RecordVMDigests(configured, reported)
	return differingKeys(configured, reported)
}

// refreshVM only warns about a hypervisor that does not answer, so that it blocks no other host.
func refreshVM(ctx context.Context, client *hosts.Client, state hostattr.Values, host *foreman.Host, private *common.PrivateState, diags *diag.Diagnostics) {
	if len(vmSettingsOf(state)) == 0 || !host.IsVM() {
		return
	}
	vm, err := client.VM(ctx, host.ID)
	switch name := state.Text(hostattr.Name); {
	case err != nil:
		diags.AddWarning("Cannot compare the VM of host "+name+" with its compute_attributes", shared.Explain(err))
	case vm == nil:
		diags.AddWarning("The VM of host "+name+" is gone",
			"The hypervisor no longer has the VM "+host.UUID+", and Foreman refuses every update of the host until it has one. "+
				"Apply with -replace to recreate both.")
	default:
		refreshVMSettings(state, vm.Leaves(), private)
	}
}

// refreshVMSettings writes into compute_attributes the settings that were changed outside Terraform.
func refreshVMSettings(state hostattr.Values, reported vmSettings, private *common.PrivateState) {
	configured := vmSettingsOf(state)
	drifted := private.RecordVMDigests(configured, reported)
	drifted = slices.DeleteFunc(drifted, func(key string) bool { return sameVMValue(configured[key], reported[key]) })
	if len(drifted) == 0 {
		return
	}
	attributes, _ := vmAttributesOf(state)
	state[hostattr.ComputeAttributes] = vmAttributesValue(attributes.Rewrite(func(key string, value any) any {
		if slices.Contains(drifted, key) {
			return reported[key]
		}
		return value
	}))
}

// vmChanges lists the settings that the plan changes and that the VM does not have already.
func (c *change) vmChanges(ctx context.Context, client *hosts.Client, host *foreman.Host) ([]string, error) {
	changed := c.changedVMSettings()
	if len(changed) == 0 || !host.IsVM() {
		return slices.Sorted(maps.Keys(changed)), nil
	}
	vm, err := client.VM(ctx, host.ID)
	return c.missingOnVM(changed, vm.Leaves(), host), err
}

// changedVMSettings are the configured settings that the state does not have.
func (c *change) changedVMSettings() vmSettings {
	changed := vmSettingsOf(c.Config)
	for key, old := range vmSettingsOf(c.State) {
		if sameVMValue(old, changed[key]) {
			delete(changed, key)
		}
	}
	return changed
}

// missingOnVM lists the changed settings that the host's VM does not have.
func (c *change) missingOnVM(changed, reported vmSettings, host *foreman.Host) (keys []string) {
	prior := vmSettingsOf(c.State)
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		actual, isReported := reported[key]
		_, wasInState := prior[key]
		// An imported VM is assumed to have been created with a setting that its hypervisor does not report.
		isAssumed := !isReported && !wasInState && host.UUID != c.Private.CreatedVM
		if !isAssumed && (!isReported || !sameVMValue(actual, changed[key])) {
			keys = append(keys, key)
		}
	}
	return keys
}

// updateVM makes the changes that the plan allowed, and reads them back.
func (c *change) updateVM(ctx context.Context, client *hosts.Client, host *foreman.Host) error {
	changed, err := c.vmChanges(ctx, client, host)
	if err != nil || len(changed) == 0 {
		return err
	}
	if host.IsVM() && !slices.ContainsFunc(changed, host.Hypervisor.Ignores) {
		attributes, _ := vmAttributesOf(c.Config)
		err = client.UpdateVM(ctx, host, attributes)
		if err == nil || foreman.OutcomeUnknown(err) {
			var readErr error
			changed, readErr = c.vmChanges(ctx, client, host)
			if readErr != nil || len(changed) == 0 {
				return readErr
			}
		}
	}
	if err == nil {
		err = fmt.Errorf("%w: the VM still has its old %s. Undo the change, or replace the host with -replace, which erases the VM",
			foreman.ErrIgnored, strings.Join(changed, ", "))
	}
	return &common.AttributeError{Path: hostattr.ComputeAttributes.Path(), Err: err}
}
