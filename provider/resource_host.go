package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
)

const (
	hostCreateTimeout = 30 * time.Minute
	hostTimeout       = 10 * time.Minute
)

type hostResource struct{ siteResource }

var (
	_ resource.ResourceWithValidateConfig = (*hostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*hostResource)(nil)
	_ resource.ResourceWithImportState    = (*hostResource)(nil)
)

func newHostResource() resource.Resource { return &hostResource{} }

func (r *hostResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host"
}

func (r *hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = hostSchema()
}

// within bounds ctx by one of the host's timeouts, such as timeouts.Value.Read.
func (v hostValues) within(ctx context.Context, limit func(timeouts.Value, context.Context, time.Duration) (time.Duration, diag.Diagnostics),
	fallback time.Duration, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc) {
	timeout, problems := limit(valueAs[timeouts.Value](v["timeouts"]), ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, timeout)
}

func (r *hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	identifyHost(ctx, req.State, resp.Identity, &resp.Diagnostics)
	if !r.canAsk() {
		return
	}
	diags := &resp.Diagnostics
	state, memory, client := hostValuesOf(ctx, req.State.Raw, diags), new(hostMemoryKey.get(ctx, req.Private, diags)), r.client(diags)
	ctx, cancel := state.within(ctx, timeouts.Value.Read, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	host, err := client.RecentHost(ctx, state.id("id"))
	if errors.Is(err, foreman.ErrNotFound) {
		state.warnOfOrphanedVM(diags)
		resp.State.RemoveResource(ctx)
		return
	} else if err != nil {
		addError(diags, "Cannot read host "+state.text("name"), err, nil)
		return
	}
	switch key := state.recordKey(memory); {
	case key.TakenOver(host):
		warnOfTakeover(state, host, diags)
		resp.State.RemoveResource(ctx)
		return
	case !key.Matches(host):
		r.report(diags, nil, install.NotOurRecord(key, host, install.SettingName))
		return
	}
	memory.Record, state["on_apply"] = new(host.Key()), nil
	if memory.AwaitsVM && host.IsVM() {
		memory.VM, memory.AwaitsVM = host.UUID, false
	}
	state.finishUpgrade(host, memory)
	state = state.refreshed(host, memory)
	state.refreshVM(ctx, client, host, memory, diags)
	resp.State.Raw = state.raw(ctx, diags)
	hostMemoryKey.set(ctx, resp.Private, *memory, diags)
	r.installer.Hosts.Own(install.OwnHost{Record: host, DestroysVM: state.destroysVM()})
	r.warn(diags, install.Alerts(host)...)
}

// recordKey tells the state's record from another that has its id.
func (v hostValues) recordKey(memory *hostMemory) foreman.RecordKey {
	if memory.Record != nil {
		return *memory.Record
	}
	return foreman.RecordKey{ID: v.id("id"), Stamp: memory.Stamp, Name: cmp.Or(v.text("fqdn"), v.text("name")), MAC: v.text("mac")}
}

func warnOfTakeover(state hostValues, host *foreman.Host, diags *diag.Diagnostics) {
	diags.AddWarning("Host "+state.text("name")+" was left in Foreman", fmt.Sprintf(
		"Another foreman_host with the same settings has taken over record %d, as happens when a resource is renamed. This one has only been forgotten.", host.ID))
}

func (v hostValues) warnOfOrphanedVM(diags *diag.Diagnostics) {
	if v.destroysVM() {
		diags.AddWarning("The VM of host "+v.text("name")+" may have outlived its record",
			"The record was deleted outside Terraform, and by default Foreman then keeps the VM. If "+v.text("uuid")+" is still on its hypervisor, remove it there, or adopt it with uuid.")
	}
}

func (r *hostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	state, memory, client := hostValuesOf(ctx, req.State.Raw, diags), new(hostMemoryKey.get(ctx, req.Private, diags)), r.client(diags)
	ctx, cancel := state.within(ctx, timeouts.Value.Delete, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	key := state.recordKey(memory)
	deletion := foreman.HostDeletion{ID: key.ID, Veto: func(host *foreman.Host) error {
		switch {
		case key.TakenOver(host):
			return foreman.ErrTakenOver
		case !key.Matches(host):
			return install.NotOurRecord(key, host, install.SettingName)
		}
		return r.installer.BeforeHostDeletion(ctx, host)
	}}
	if state.destroysVM() {
		deletion.DestroyVM = state.text("uuid")
		r.installer.Hosts.NoteErasedVM(state.text("fqdn"))
	}
	host, err := client.DeleteHost(ctx, deletion)
	_, refused := errors.AsType[*install.Refusal](err)
	switch {
	case refused:
		r.report(diags, nil, err)
	case errors.Is(err, foreman.ErrTakenOver):
		warnOfTakeover(state, host, diags)
	case err != nil:
		addError(diags, "Cannot delete host "+state.text("name"), err, nil)
	case host == nil:
		state.warnOfOrphanedVM(diags)
	}
}

func (r *hostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if host, name := r.hostToImport(ctx, importedHostID(ctx, req, &resp.Diagnostics), &resp.Diagnostics); host != nil {
		resp.State.Raw = importedHost(host, name).raw(ctx, &resp.Diagnostics)
		hostMemoryKey.set(ctx, resp.Private, hostMemory{Record: new(host.Key())}, &resp.Diagnostics)
		identifyHost(ctx, resp.State, resp.Identity, &resp.Diagnostics)
	}
}

// hostToImport returns the host, or nil after adding the reason, and the name if that is what was given.
func (s *site) hostToImport(ctx context.Context, idOrName string, diags *diag.Diagnostics) (host *foreman.Host, name string) {
	client := s.client(diags)
	if client == nil {
		return nil, ""
	}
	name = strings.TrimSpace(idOrName)
	id, err := strconv.ParseInt(name, 10, 64)
	if err == nil && id > 0 {
		name = ""
		host, err = client.RecentHost(ctx, foreman.ID(id))
	} else {
		host, err = client.HostByName(ctx, name)
	}
	if err != nil {
		diags.AddError("Cannot import host "+idOrName, explain(err)+"\n\nA host is imported by its id, its full name, or a short name that only one host has.")
	}
	return host, name
}
