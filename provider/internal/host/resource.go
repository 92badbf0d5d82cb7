package host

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
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	hostCreateTimeout = 30 * time.Minute
	hostTimeout       = 10 * time.Minute
)

type hostResource struct{ shared.Resource }

var (
	_ resource.ResourceWithValidateConfig = (*hostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*hostResource)(nil)
	_ resource.ResourceWithImportState    = (*hostResource)(nil)
)

func NewResource() resource.Resource { return &hostResource{} }

func (r *hostResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host"
}

func (r *hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = hostSchema()
}

// Within bounds ctx by one of the host's timeouts, such as timeouts.Value.Read.
func (v Values) Within(ctx context.Context, limit func(timeouts.Value, context.Context, time.Duration) (time.Duration, diag.Diagnostics),
	fallback time.Duration, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc) {
	timeout, problems := limit(ValueAs[timeouts.Value](v["timeouts"]), ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, timeout)
}

func (r *hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	identifyHost(ctx, req.State, resp.Identity, &resp.Diagnostics)
	if !r.IsConfigured() {
		return
	}
	diags := &resp.Diagnostics
	state, memory, client := ValuesOf(ctx, req.State.Raw, diags), new(PrivateKey.Get(ctx, req.Private, diags)), r.RequireHosts(diags)
	ctx, cancel := state.Within(ctx, timeouts.Value.Read, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	host, err := client.RecentHost(ctx, state.ID("id"))
	if errors.Is(err, foreman.ErrNotFound) {
		state.warnOfOrphanedVM(diags)
		resp.State.RemoveResource(ctx)
		return
	} else if err != nil {
		shared.AddError(diags, "Cannot read host "+state.Text("name"), err, nil)
		return
	}
	switch key := state.recordKey(memory); {
	case key.TakenOver(host):
		warnOfTakeover(state, host, diags)
		resp.State.RemoveResource(ctx)
		return
	case !key.Matches(host):
		r.Report(diags, nil, install.NotOurRecord(key, host, install.SettingName))
		return
	}
	memory.Record, state["on_apply"] = new(hosts.KeyOf(host)), nil
	if memory.AwaitsVM && host.IsVM() {
		memory.VM, memory.AwaitsVM = host.UUID, false
	}
	state.finishUpgrade(host, memory)
	state = state.refreshed(host, memory)
	state.refreshVM(ctx, client, host, memory, diags)
	resp.State.Raw = state.raw(ctx, diags)
	PrivateKey.Set(ctx, resp.Private, *memory, diags)
	r.Installer.Hosts.Own(install.OwnHost{Record: host, DestroysVM: state.destroysVM()})
	r.Warn(diags, install.Alerts(host)...)
}

// recordKey tells the state's record from another that has its id.
func (v Values) recordKey(memory *PrivateState) hosts.RecordKey {
	if memory.Record != nil {
		return *memory.Record
	}
	return hosts.RecordKey{ID: v.ID("id"), Stamp: memory.Stamp, Name: cmp.Or(v.Text("fqdn"), v.Text("name")), MAC: v.Text("mac")}
}

func warnOfTakeover(state Values, host *foreman.Host, diags *diag.Diagnostics) {
	diags.AddWarning("Host "+state.Text("name")+" was left in Foreman", fmt.Sprintf(
		"Another foreman_host with the same settings has taken over record %d, as happens when a resource is renamed. This one has only been forgotten.", host.ID))
}

func (v Values) warnOfOrphanedVM(diags *diag.Diagnostics) {
	if v.destroysVM() {
		diags.AddWarning("The VM of host "+v.Text("name")+" may have outlived its record",
			"The record was deleted outside Terraform, and by default Foreman then keeps the VM. If "+v.Text("uuid")+" is still on its hypervisor, remove it there, or adopt it with uuid.")
	}
}

func (r *hostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	state, memory, client := ValuesOf(ctx, req.State.Raw, diags), new(PrivateKey.Get(ctx, req.Private, diags)), r.RequireHosts(diags)
	ctx, cancel := state.Within(ctx, timeouts.Value.Delete, hostTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	key := state.recordKey(memory)
	deletion := hosts.HostDeletion{ID: key.ID, BeforeDelete: func(host *foreman.Host) error {
		switch {
		case key.TakenOver(host):
			return hosts.ErrTakenOver
		case !key.Matches(host):
			return install.NotOurRecord(key, host, install.SettingName)
		}
		return r.Installer.BeforeHostDeletion(ctx, host)
	}}
	if state.destroysVM() {
		deletion.DestroyVM = state.Text("uuid")
		r.Installer.Hosts.NoteErasedVM(state.Text("fqdn"))
	}
	host, err := client.DeleteHost(ctx, deletion)
	_, refused := errors.AsType[*install.Refusal](err)
	switch {
	case refused:
		r.Report(diags, nil, err)
	case errors.Is(err, hosts.ErrTakenOver):
		warnOfTakeover(state, host, diags)
	case err != nil:
		shared.AddError(diags, "Cannot delete host "+state.Text("name"), err, nil)
	case host == nil:
		state.warnOfOrphanedVM(diags)
	}
}

func (r *hostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if host, name := HostToImport(ctx, r.ProviderData, importedHostID(ctx, req, &resp.Diagnostics), &resp.Diagnostics); host != nil {
		resp.State.Raw = importedHost(host, name).raw(ctx, &resp.Diagnostics)
		PrivateKey.Set(ctx, resp.Private, PrivateState{Record: new(hosts.KeyOf(host))}, &resp.Diagnostics)
		identifyHost(ctx, resp.State, resp.Identity, &resp.Diagnostics)
	}
}

// HostToImport returns the host, or nil after adding the reason, and the name if that is what was given.
func HostToImport(ctx context.Context, s *shared.ProviderData, idOrName string, diags *diag.Diagnostics) (host *foreman.Host, name string) {
	client := s.RequireHosts(diags)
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
		diags.AddError("Cannot import host "+idOrName, shared.Explain(err)+"\n\nA host is imported by its id, its full name, or a short name that only one host has.")
	}
	return host, name
}
