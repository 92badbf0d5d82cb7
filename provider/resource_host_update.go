package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
)

// selfContained are the attributes that can be sent with no look at the rest of the host.
var selfContained = []string{
	"comment", "enabled", "owner_id", "owner_type", "model_id", "disk", "pxe_loader", "root_password_wo_version",
	"architecture_id", "operatingsystem_id", "medium_id", "ptable_id", "puppet_class_ids", "config_group_ids",
	"timeouts", "keep_vm_on_destroy", "replace_vm_on_change", "moved_macs",
}

func (r *hostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	identifyHost(ctx, req.State, resp.Identity, diags)
	edit := &hostEdit{
		config: hostValuesOf(ctx, req.Config.Raw, diags), plan: hostValuesOf(ctx, req.Plan.Raw, diags), state: hostValuesOf(ctx, req.State.Raw, diags),
		memory: new(hostMemoryKey.get(ctx, req.Private, diags)), diags: diags,
	}
	client := r.client(diags)
	ctx, cancel := edit.plan.within(ctx, timeouts.Value.Update, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	edit.spareMovedPasswords()
	key := edit.state.recordKey(edit.memory)
	stranger, err := r.installer.Records.Stranger(ctx, key)
	if stranger != nil {
		r.report(diags, nil, install.NotOurRecord(key, stranger, install.SettingName))
		return
	}
	var before *foreman.Host
	if err == nil {
		before, err = edit.stored(ctx, client)
	}
	if err != nil {
		edit.fail("update", err)
		return
	}
	defer r.installer.Hosts.Applied(before.ID)
	host, err := edit.update(ctx, client, r.site, before)

	// What was written must reach the state, even after an interrupt.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), client.Timeout())
	defer cancel()
	if err != nil {
		if host, _ = client.Host(ctx, before.ID); host == nil {
			edit.fail("update", err)
			return
		}
	}
	result := edit.conclude(before, host, err)
	edit.memory.Record = new(host.Key())
	if !diags.HasError() && edit.plan.changes(edit.state, "compute_attributes") {
		edit.noteVM(ctx, client, host)
	}
	resp.State.Raw = result.raw(ctx, diags)
	hostMemoryKey.set(ctx, resp.Private, *edit.memory, diags)
}

// stored is the host that the edit starts from. For a simple one, the state says enough.
func (e *hostEdit) stored(ctx context.Context, client *foreman.Client) (*foreman.Host, error) {
	for name := range e.plan {
		if e.plan.changes(e.state, name) && !slices.Contains(selfContained, name) {
			return client.Host(ctx, e.state.id("id"))
		}
	}
	var host foreman.Host
	for _, f := range hostTable {
		f.set(&host, e.state[f.name])
	}
	return &host, nil
}

// overlay returns the stored host with the plan's changes, but for those to interfaces.
func (e *hostEdit) overlay(stored *foreman.Host) *foreman.Host {
	want := stored.Clone()
	hostTable.overlay(want, e.plan, e.config, e.state, e.memory.declared)
	want.RootPassword = e.config.password(e.state, "root_password")
	if want.OwnerID == 0 {
		want.OwnerType = ""
	} else if !e.config.declares("owner_type") && (want.OwnerID != stored.OwnerID || want.OwnerType == "") {
		want.OwnerType = "User"
	}
	return want
}

func (e *hostEdit) update(ctx context.Context, client *foreman.Client, defaults *site, stored *foreman.Host) (*foreman.Host, error) {
	want := e.overlay(stored)
	want.ComputeResourceID, want.UUID, want.ImageID, want.ProvisionMethod = stored.ComputeResourceID, stored.UUID, stored.ImageID, stored.ProvisionMethod
	// A host cannot be in none.
	want.OrganizationID = cmp.Or(want.OrganizationID, foreman.ID(defaults.organizationID.ValueInt64()), stored.OrganizationID)
	want.LocationID = cmp.Or(want.LocationID, foreman.ID(defaults.locationID.ValueInt64()), stored.LocationID)
	if err := e.inherit(ctx, client, want, stored); err != nil {
		return nil, err
	}
	if wasRead := stored.Interfaces != nil; wasRead {
		e.overlayInterfaces(want, stored)
		if err := defaults.installer.BeforeHostEdit(ctx, install.HostEdit{Before: stored, After: want, Moved: e.config.movedMACs()}); err != nil {
			return nil, err
		}
		if err := e.updateVM(ctx, client, stored); err != nil {
			return nil, err
		}
		// Before the host, whose edit is the one that can fail after it is saved.
		if err := e.writeParameters(ctx, client, stored); err != nil {
			return nil, err
		}
	}
	host, addresses, err := client.UpdateHost(ctx, stored, want)
	if err != nil {
		return nil, &hostSaveError{err}
	}
	e.reportAddresses(addresses, host)
	return host, nil
}

// hostSaveError is a failure of an update's last step.
type hostSaveError struct{ error }

func (e *hostSaveError) Unwrap() error { return e.error }

// inherit hands back to the host group what is no longer declared, and in a new
// group has what came from the old one follow.
func (e *hostEdit) inherit(ctx context.Context, client *foreman.Client, want, stored *foreman.Host) error {
	moves := want.HostgroupID != stored.HostgroupID
	released := func(name string) bool { return e.memory.declared(name) && !e.config.declares(name) }
	if want.HostgroupID == 0 || !moves && !slices.ContainsFunc(copiedFromGroup, released) {
		return nil
	}
	next, err := client.HostDefaults(ctx, want.HostgroupID)
	former := next
	if err == nil && moves {
		former, err = client.HostDefaults(ctx, stored.HostgroupID)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(copiedFromGroup, refilledFromGroup) {
		f := hostTable.named(name)
		follows := moves && !e.config.declares(name) && (f.get(stored).IsNull() || f.holds(stored, f.get(former)))
		switch {
		case !follows && !released(name):
		case slices.Contains(copiedFromGroup, name):
			f.set(want, f.get(next))
		case !f.get(next).IsNull() && !f.holds(stored, f.get(next)):
			f.set(want, nil)
		}
	}
	return nil
}

// settle completes the plan from the host as it was read back, and returns the changes that it does not show.
func (e *hostEdit) settle(host *foreman.Host) (missed []hostMiss) {
	for _, f := range hostTable.settle(e.plan, e.config, e.state, host) {
		if e.state == nil || !slices.Contains(installTimeFields, f.name) {
			missed = append(missed, hostMiss{path.Root(f.name), f.get(host).String()})
		}
	}
	plan, config, state := e.plan.interfaces(), e.config.interfaces(), e.state.interfaces()
	for identifier, values := range plan {
		nic := interfaceNamed(host, identifier, values)
		if nic == nil {
			interfaceTable.settle(values, config[identifier], state[identifier], &foreman.Interface{})
			missed = append(missed, hostMiss{interfacePath(identifier), "no such interface"})
			continue
		}
		for _, f := range interfaceTable.settle(values, config[identifier], state[identifier], nic) {
			missed = append(missed, hostMiss{interfacePath(identifier).AtName(f.name), f.get(nic).String()})
		}
	}
	for identifier, prior := range state {
		nic := interfaceNamed(host, identifier, prior)
		if plan[identifier] == nil && e.memory.declared(interfaceItem(identifier)) && nic != nil && !nic.Primary {
			missed = append(missed, hostMiss{interfacePath(identifier), "the interface that was to be removed"})
		}
	}
	e.plan.setInterfaces(plan)
	if e.plan.unknown("on_apply") {
		e.plan["on_apply"] = types.StringNull()
	}
	if e.plan.unknown("keep_vm_on_destroy") {
		e.plan["keep_vm_on_destroy"] = e.memory.keepsVM(host)
	}
	missed = append(missed, e.missedParameters(host)...)
	e.memory.Declared, e.memory.Relinked = declaredIn(e.config), nil
	e.memory.noteParameterForms(e.config, host)
	return missed
}

// conclude returns the new state: the plan if Foreman now shows it, and else what Foreman really has.
func (e *hostEdit) conclude(before, host *foreman.Host, err error) hostValues {
	remembered, planned := *e.memory, maps.Clone(e.plan)
	checkable := e.canBeReadBack(err)
	missed := e.settle(host)
	switch {
	case err == nil && len(missed) == 0:
		return e.plan
	case err == nil:
		e.reportMisses("update", missed)
	case checkable && len(missed) == 0:
		e.diags.AddWarning("Host "+e.name()+" was updated in spite of an error", sentence(err.Error())+"\n\nThe host was read back, and has the changes.")
		return e.plan
	default:
		e.plan = planned
		e.fail("update", err)
	}

	// What this apply added before it failed is this resource's to remove.
	*e.memory = remembered
	state := maps.Clone(e.state)
	interfaces := state.interfaces()
	for identifier := range e.config.interfaces() {
		if before.Interfaces != nil && interfaceNamed(before, identifier, nil) == nil && interfaceNamed(host, identifier, nil) != nil {
			interfaces[identifier] = hostValues{}
			e.memory.Declared = append(e.memory.Declared, interfaceItem(identifier))
		}
	}
	state.setInterfaces(interfaces)
	var secrets []string
	for name, parameter := range e.config.parameters() {
		_, existed := before.Parameter(name)
		if stored, exists := host.Parameter(name); before.Interfaces == nil || existed || !exists {
			continue
		} else if parameter.Hidden {
			secrets = append(secrets, name)
		} else {
			values := state.texts(parameter.attribute)
			values[name] = stored.Text()
			state.setTexts(parameter.attribute, values)
		}
		e.memory.Declared = append(e.memory.Declared, parameterItem(name))
	}
	for name, parameter := range e.state.parameters() {
		if parameter.Hidden && !slices.Contains(secrets, name) {
			secrets = append(secrets, name)
		}
	}
	state.setSecretNames(secrets)
	return state.refreshed(host, e.memory)
}

// canBeReadBack reports whether a look at the host can show that an update which failed in doubt took effect.
// It cannot for a password, nor for a value that Foreman was to choose.
func (e *hostEdit) canBeReadBack(err error) bool {
	if _, atLastStep := errors.AsType[*hostSaveError](err); !atLastStep || !foreman.InDoubt(err) || errors.Is(err, foreman.ErrAddressShared) {
		return false
	}
	blind := e.config.password(e.state, "root_password") != nil || e.plan.hasUnknown()
	state, plan := e.state.interfaces(), e.plan.interfaces()
	for identifier, declared := range e.config.interfaces() {
		blind = blind || declared.password(state[identifier], "password") != nil || plan[identifier].hasUnknown()
	}
	return !blind || errors.Is(err, foreman.ErrAfterSave)
}
