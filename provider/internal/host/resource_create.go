package host

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *hostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	edit := &Edit{Config: ValuesOf(ctx, req.Config.Raw, diags), Plan: ValuesOf(ctx, req.Plan.Raw, diags), Memory: &PrivateState{}, Diags: diags}
	client := r.RequireHosts(diags)
	ctx, cancel := edit.Plan.Within(ctx, timeouts.Value.Create, hostCreateTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	created, err := edit.create(ctx, client, r.ProviderData)
	if created.Host != nil && err != nil {
		diags.AddError(edit.summary("finish creating"), shared.Explain(err)+"\n\nThe record is in the state, and the next apply makes it anew.")
	} else if err != nil {
		edit.fail("create", err)
	}
	if created.Host == nil {
		return
	}

	// The record exists, so an interrupt must not keep it out of the state.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), client.Timeout())
	defer cancel()
	host := created.Host
	edit.Memory.Stamp, edit.Memory.Record = created.Stamp, new(hosts.KeyOf(host))
	r.Installer.Hosts.Own(install.OwnHost{Record: host})
	if created.Unstamped != nil {
		diags.AddWarning("The new VM of host "+edit.Name()+" could not be marked as new",
			shared.Explain(created.Unstamped)+"\n\nA build token will take it to be in use. To install it, set if_in_use = \"erase\", or apply with -replace.")
	}
	if !edit.Config.declares("uuid") {
		edit.Memory.VM, edit.Memory.AwaitsVM = host.UUID, edit.Config.declares("image_id") && !host.IsVM()
	}
	switch {
	case err != nil:
	case created.Resumed:
		diags.AddWarning("Host "+edit.Name()+" was already created by an earlier apply",
			"Record "+host.ID.String()+" bears the stamp of this very request, from this workspace, and was not in the state. It has been taken over, and no second record was made.")
		if host, err = edit.resendSecrets(ctx, client, host); err != nil {
			edit.fail("create", err)
		}
	case created.Recovered != nil:
		diags.AddWarning("Host "+edit.Name()+" was created in spite of an error",
			shared.Sentence(created.Recovered.Error())+"\n\nThe record was found in Foreman and is in the state. If a step of Foreman's failed, mend its cause. To run it again, apply with -replace.")
	}
	edit.reportAddresses(created.AddressCheck, host)
	if missed := edit.settle(host); err == nil {
		edit.ReportMisses("create", missed)
		edit.checkCreatedVM(ctx, client, host)
	}
	resp.State.Raw = edit.Plan.raw(ctx, diags)
	PrivateKey.Set(ctx, resp.Private, *edit.Memory, diags)
	identifyHost(ctx, resp.State, resp.Identity, diags)
}

func (e *Edit) create(ctx context.Context, client *hosts.Client, defaults *shared.ProviderData) (hosts.Creation, error) {
	blank := &foreman.Host{Managed: true, Enabled: true}
	want := e.overlay(blank)
	want.OrganizationID = cmp.Or(want.OrganizationID, foreman.ID(defaults.OrganizationID.ValueInt64()))
	want.LocationID = cmp.Or(want.LocationID, foreman.ID(defaults.LocationID.ValueInt64()))
	e.overlayInterfaces(want, blank)
	if err := e.prepareVM(ctx, client, want); err != nil {
		return hosts.Creation{}, err
	}
	input := hosts.NewHost{Host: want, Origin: cmp.Or(defaults.Origin, shared.StateOrigin()), InUse: install.IsPutToUse}
	parameters := e.Config.parameters()
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		input.Parameters = append(input.Parameters, parameters[name].ParameterInput)
	}
	return client.CreateHost(ctx, input)
}

// resendSecrets is for a record that an earlier apply made, perhaps with other passwords.
func (e *Edit) resendSecrets(ctx context.Context, client *hosts.Client, host *foreman.Host) (*foreman.Host, error) {
	want := host.Clone()
	want.RootPassword = e.Config.password(nil, "root_password")
	for identifier, declared := range e.Config.interfaces() {
		if nic := interfaceNamed(want, identifier, nil); nic != nil {
			nic.Password = declared.password(nil, "password")
		}
	}
	if err := e.WriteParameters(ctx, client, host); err != nil {
		return host, err
	}
	updated, _, err := client.UpdateHost(ctx, host, want)
	return cmp.Or(updated, host), err
}

// checkCreatedVM says where the hypervisor did otherwise than it was asked.
func (e *Edit) checkCreatedVM(ctx context.Context, client *hosts.Client, host *foreman.Host) {
	declared := e.Config.vmSettings()
	if !host.IsVM() {
		if len(declared) > 0 {
			e.Diags.AddAttributeError(path.Root("compute_attributes"), e.summary("create the VM of"),
				"Foreman made the record but no VM, because neither the host nor its group has a compute resource. Set compute_resource_id and apply again.")
		} else if e.Config.declares("compute_resource_id") {
			e.Diags.AddAttributeWarning(path.Root("compute_resource_id"), "Host "+e.Name()+" has no VM",
				"Foreman makes one only from compute_attributes, a compute profile or an image. To record a VM that exists, set uuid.")
		}
		return
	}
	if differing := e.noteVM(ctx, client, host); len(differing) > 0 {
		e.Diags.AddAttributeWarning(path.Root("compute_attributes"), "The VM of host "+e.Name()+" differs from its compute_attributes",
			"The hypervisor shows another "+strings.Join(differing, ", ")+". That may be only its own spelling, so plans show just the changes from now on.")
	}
}

// noteVM remembers how the hypervisor shows the declared settings, and lists those that it shows otherwise.
func (e *Edit) noteVM(ctx context.Context, client *hosts.Client, host *foreman.Host) (differing []string) {
	declared := e.Config.vmSettings()
	e.Memory.VMForms = nil
	if len(declared) == 0 || !host.IsVM() {
		return nil
	}
	vm, _ := client.VM(ctx, host.ID) // failing that, the next refresh takes the note, or warns
	reported := vm.Leaves()
	e.Memory.noteVMForms(declared, reported)
	for _, key := range slices.Sorted(maps.Keys(e.Memory.VMForms)) {
		if !sameVMValue(declared[key], reported[key]) {
			differing = append(differing, key)
		}
	}
	return differing
}
