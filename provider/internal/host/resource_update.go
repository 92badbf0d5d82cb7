package host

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
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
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
	edit := &Edit{
		Config: ValuesOf(ctx, req.Config.Raw, diags), Plan: ValuesOf(ctx, req.Plan.Raw, diags), State: ValuesOf(ctx, req.State.Raw, diags),
		Memory: new(PrivateKey.Get(ctx, req.Private, diags)), Diags: diags,
	}
	client := r.RequireHosts(diags)
	ctx, cancel := edit.Plan.Within(ctx, timeouts.Value.Update, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	edit.spareMovedPasswords()
	key := edit.State.recordKey(edit.Memory)
	stranger, err := r.Installer.Records.Stranger(ctx, key)
	if stranger != nil {
		r.Report(diags, nil, install.NotOurRecord(key, stranger, install.SettingName))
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
	defer r.Installer.Hosts.Applied(before.ID)
	host, err := edit.update(ctx, client, r.ProviderData, before)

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
	edit.Memory.Record = new(hosts.KeyOf(host))
	if !diags.HasError() && edit.Plan.Changes(edit.State, "compute_attributes") {
		edit.noteVM(ctx, client, host)
	}
	resp.State.Raw = result.raw(ctx, diags)
	PrivateKey.Set(ctx, resp.Private, *edit.Memory, diags)
}

// stored is the host that the edit starts from. For a simple one, the state says enough.
func (e *Edit) stored(ctx context.Context, client *hosts.Client) (*foreman.Host, error) {
	for name := range e.Plan {
		if e.Plan.Changes(e.State, name) && !slices.Contains(selfContained, name) {
			return client.Host(ctx, e.State.ID("id"))
		}
	}
	var host foreman.Host
	for _, f := range Table {
		f.set(&host, e.State[f.Name])
	}
	return &host, nil
}

// overlay returns the stored host with the plan's changes, but for those to interfaces.
func (e *Edit) overlay(stored *foreman.Host) *foreman.Host {
	want := stored.Clone()
	Table.Overlay(want, e.Plan, e.Config, e.State, e.Memory.WasDeclared)
	want.RootPassword = e.Config.password(e.State, "root_password")
	if want.OwnerID == 0 {
		want.OwnerType = ""
	} else if !e.Config.declares("owner_type") && (want.OwnerID != stored.OwnerID || want.OwnerType == "") {
		want.OwnerType = "User"
	}
	return want
}

func (e *Edit) update(ctx context.Context, client *hosts.Client, defaults *shared.ProviderData, stored *foreman.Host) (*foreman.Host, error) {
	want := e.overlay(stored)
	want.ComputeResourceID, want.UUID, want.ImageID, want.ProvisionMethod = stored.ComputeResourceID, stored.UUID, stored.ImageID, stored.ProvisionMethod
	// A host cannot be in none.
	want.OrganizationID = cmp.Or(want.OrganizationID, foreman.ID(defaults.OrganizationID.ValueInt64()), stored.OrganizationID)
	want.LocationID = cmp.Or(want.LocationID, foreman.ID(defaults.LocationID.ValueInt64()), stored.LocationID)
	if err := e.inherit(ctx, client, want, stored); err != nil {
		return nil, err
	}
	if wasRead := stored.Interfaces != nil; wasRead {
		e.overlayInterfaces(want, stored)
		if err := defaults.Installer.BeforeHostEdit(ctx, install.HostEdit{Before: stored, After: want, Moved: e.Config.movedMACs()}); err != nil {
			return nil, err
		}
		if err := e.updateVM(ctx, client, stored); err != nil {
			return nil, err
		}
		// Before the host, whose edit is the one that can fail after it is saved.
		if err := e.WriteParameters(ctx, client, stored); err != nil {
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
func (e *Edit) inherit(ctx context.Context, client *hosts.Client, want, stored *foreman.Host) error {
	moves := want.HostgroupID != stored.HostgroupID
	released := func(name string) bool { return e.Memory.WasDeclared(name) && !e.Config.declares(name) }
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
		f := Table.Named(name)
		follows := moves && !e.Config.declares(name) && (f.Get(stored).IsNull() || f.Holds(stored, f.Get(former)))
		switch {
		case !follows && !released(name):
		case slices.Contains(copiedFromGroup, name):
			f.set(want, f.Get(next))
		case !f.Get(next).IsNull() && !f.Holds(stored, f.Get(next)):
			f.set(want, nil)
		}
	}
	return nil
}

// settle completes the plan from the host as it was read back, and returns the changes that it does not show.
func (e *Edit) settle(host *foreman.Host) (missed []Miss) {
	for _, f := range Table.settle(e.Plan, e.Config, e.State, host) {
		if e.State == nil || !slices.Contains(installTimeFields, f.Name) {
			missed = append(missed, Miss{path.Root(f.Name), f.Get(host).String()})
		}
	}
	plan, config, state := e.Plan.interfaces(), e.Config.interfaces(), e.State.interfaces()
	for identifier, values := range plan {
		nic := interfaceNamed(host, identifier, values)
		if nic == nil {
			interfaceTable.settle(values, config[identifier], state[identifier], &foreman.Interface{})
			missed = append(missed, Miss{interfacePath(identifier), "no such interface"})
			continue
		}
		for _, f := range interfaceTable.settle(values, config[identifier], state[identifier], nic) {
			missed = append(missed, Miss{interfacePath(identifier).AtName(f.Name), f.Get(nic).String()})
		}
	}
	for identifier, prior := range state {
		nic := interfaceNamed(host, identifier, prior)
		if plan[identifier] == nil && e.Memory.WasDeclared(interfaceItem(identifier)) && nic != nil && !nic.Primary {
			missed = append(missed, Miss{interfacePath(identifier), "the interface that was to be removed"})
		}
	}
	e.Plan.setInterfaces(plan)
	if e.Plan.Unknown("on_apply") {
		e.Plan["on_apply"] = types.StringNull()
	}
	if e.Plan.Unknown("keep_vm_on_destroy") {
		e.Plan["keep_vm_on_destroy"] = e.Memory.keepsVM(host)
	}
	missed = append(missed, e.MissedParameters(host)...)
	e.Memory.Declared, e.Memory.Relinked = DeclaredIn(e.Config), nil
	e.Memory.NoteParameterForms(e.Config, host)
	return missed
}

// conclude returns the new state: the plan if Foreman now shows it, and else what Foreman really has.
func (e *Edit) conclude(before, host *foreman.Host, err error) Values {
	remembered, planned := *e.Memory, maps.Clone(e.Plan)
	checkable := e.canBeReadBack(err)
	missed := e.settle(host)
	switch {
	case err == nil && len(missed) == 0:
		return e.Plan
	case err == nil:
		e.ReportMisses("update", missed)
	case checkable && len(missed) == 0:
		e.Diags.AddWarning("Host "+e.Name()+" was updated in spite of an error", shared.Sentence(err.Error())+"\n\nThe host was read back, and has the changes.")
		return e.Plan
	default:
		e.Plan = planned
		e.fail("update", err)
	}

	// What this apply added before it failed is this resource's to remove.
	*e.Memory = remembered
	state := maps.Clone(e.State)
	interfaces := state.interfaces()
	for identifier := range e.Config.interfaces() {
		if before.Interfaces != nil && interfaceNamed(before, identifier, nil) == nil && interfaceNamed(host, identifier, nil) != nil {
			interfaces[identifier] = Values{}
			e.Memory.Declared = append(e.Memory.Declared, interfaceItem(identifier))
		}
	}
	state.setInterfaces(interfaces)
	var secrets []string
	for name, parameter := range e.Config.parameters() {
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
		e.Memory.Declared = append(e.Memory.Declared, parameterItem(name))
	}
	for name, parameter := range e.State.parameters() {
		if parameter.Hidden && !slices.Contains(secrets, name) {
			secrets = append(secrets, name)
		}
	}
	state.setSecretNames(secrets)
	return state.refreshed(host, e.Memory)
}

// canBeReadBack reports whether a look at the host can show that an update which failed in doubt took effect.
// It cannot for a password, nor for a value that Foreman was to choose.
func (e *Edit) canBeReadBack(err error) bool {
	if _, atLastStep := errors.AsType[*hostSaveError](err); !atLastStep || !foreman.OutcomeUnknown(err) || errors.Is(err, hosts.ErrAddressShared) {
		return false
	}
	blind := e.Config.password(e.State, "root_password") != nil || e.Plan.hasUnknown()
	state, plan := e.State.interfaces(), e.Plan.interfaces()
	for identifier, declared := range e.Config.interfaces() {
		blind = blind || declared.password(state[identifier], "password") != nil || plan[identifier].hasUnknown()
	}
	return !blind || errors.Is(err, foreman.ErrAfterSave)
}
