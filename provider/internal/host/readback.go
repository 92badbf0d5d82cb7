package host

import (
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// fillComputed completes the plan and the private state from the host as it was read back.
// It returns the planned changes that the host does not show.
func (c *change) fillComputed(host *foreman.Host) (mismatches []field.Mismatch) {
	for _, f := range hostattr.Table.FillComputed(c.Plan, c.Config, c.State, host) {
		if c.State == nil || !f.Is(field.InstallTime) {
			mismatches = append(mismatches, f.Mismatch(path.Empty(), host))
		}
	}
	if c.Plan.IsUnknown(hostattr.OnApply) {
		c.Plan[hostattr.OnApply] = types.StringNull()
	}
	if c.Plan.IsUnknown(hostattr.InUse) {
		c.Plan[hostattr.InUse] = types.BoolValue(marker.Use(host) != "")
	}
	if c.Plan.IsUnknown(hostattr.KeepVMOnDestroy) {
		c.Plan[hostattr.KeepVMOnDestroy] = defaultKeepVM(c.Private, host)
	}
	if c.view.IsComplete() && c.view != host.Content.View {
		mismatches = append(mismatches, field.Mismatch{Path: hostattr.ContentViewEnvironmentID.Path(), Actual: host.Content.View.String()})
	}
	mismatches = append(mismatches, c.fillComputedInterfaces(host)...)
	mismatches = append(mismatches, c.ParameterMismatches(host)...)
	c.Private.RecordConfig(c.Config, host)
	return mismatches
}

func (c *change) fillComputedInterfaces(host *foreman.Host) (mismatches []field.Mismatch) {
	plan, config, state := hostattr.InterfacesOf(c.Plan), hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	for identifier, values := range plan {
		at, nic := hostattr.InterfacePath(identifier), findInterface(host, identifier, values)
		if nic == nil {
			nicattr.Table.FillComputed(values, config[identifier], state[identifier], &foreman.Interface{})
			mismatches = append(mismatches, field.Mismatch{Path: at, Actual: "no such interface"})
			continue
		}
		for _, f := range nicattr.Table.FillComputed(values, config[identifier], state[identifier], nic) {
			mismatches = append(mismatches, f.Mismatch(at, nic))
		}
	}
	for identifier, prior := range state {
		nic := findInterface(host, identifier, prior)
		if plan[identifier] == nil && c.Private.OwnsInterface(identifier) && nic != nil && !nic.Primary {
			mismatches = append(mismatches, field.Mismatch{Path: hostattr.InterfacePath(identifier), Actual: "the interface that was to be removed"})
		}
	}
	hostattr.SetInterfaces(c.Plan, plan)
	return mismatches
}

// stateAfterUpdate is the plan if Foreman now shows it, and otherwise what Foreman really has. err is the update's error.
func (c *change) stateAfterUpdate(before, after *foreman.Host, err error) hostattr.Values {
	priorPrivate, planned := *c.Private, maps.Clone(c.Plan)
	verifiable := c.canVerifyAfter(err)
	mismatches := c.fillComputed(after)
	switch {
	case err == nil && len(mismatches) == 0:
		return c.Plan
	case err == nil:
		common.ReportMismatches(c.Diags, c.summary("update"), mismatches)
	case verifiable && len(mismatches) == 0:
		c.Diags.AddWarning("Host "+c.name()+" was updated in spite of an error",
			shared.Sentence(err.Error())+"\n\nThe host was read back, and has the changes.")
		return c.Plan
	default:
		c.Plan = planned
		c.reportError("update", err)
	}

	*c.Private = priorPrivate
	state := maps.Clone(c.State)
	if wasRead(before) {
		c.keepAddedInterfaces(state, before, after)
		c.KeepAddedParameters(state, before, after)
	}
	return refreshedState(state, after, c.Private)
}

// keepAddedInterfaces puts into state the interfaces that a failed apply created, so that a later one can delete them.
func (c *change) keepAddedInterfaces(state hostattr.Values, before, after *foreman.Host) {
	interfaces := hostattr.InterfacesOf(state)
	for identifier := range hostattr.InterfacesOf(c.Config) {
		if findInterface(before, identifier, nil) == nil && findInterface(after, identifier, nil) != nil {
			interfaces[identifier] = nicattr.Values{}
			c.Private.AddInterface(identifier)
		}
	}
	hostattr.SetInterfaces(state, interfaces)
}

// canVerifyAfter reports whether reading the host can prove that an update with an unknown outcome took effect.
// It cannot for a password, or for a value that Foreman was to choose.
func (c *change) canVerifyAfter(err error) bool {
	_, atLastStep := errors.AsType[*hostSaveError](err)
	if !atLastStep || !foreman.OutcomeUnknown(err) || errors.Is(err, hosts.ErrAddressShared) {
		return false
	}
	if errors.Is(err, foreman.ErrAfterSave) {
		return true
	}
	state, plan := hostattr.InterfacesOf(c.State), hostattr.InterfacesOf(c.Plan)
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		if config.PasswordToSend(state[identifier], nicattr.Password) != nil || plan[identifier].HasUnknown() {
			return false
		}
	}
	return c.Config.PasswordToSend(c.State, hostattr.RootPassword) == nil && !c.Plan.HasUnknown()
}
