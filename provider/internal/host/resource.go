package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	defaultCreateTimeout = 30 * time.Minute
	defaultTimeout       = 10 * time.Minute

	// schemaVersion follows versions 0 and 1 of terraform-coop/foreman, whose states can be upgraded.
	schemaVersion = 2
)

type hostResource struct{ shared.Resource }

var (
	_ resource.ResourceWithValidateConfig = (*hostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*hostResource)(nil)
	_ resource.ResourceWithImportState    = (*hostResource)(nil)
)

// NewResource returns the foreman_host resource.
func NewResource() resource.Resource { return &hostResource{} }

func (r *hostResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host"
}

func (r *hostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: schemaVersion,
		MarkdownDescription: "A host's record in Foreman and, on a compute resource, its VM. It never starts an install and never changes power: " +
			"`foreman_build_token` and `foreman_power_state` do that. The one exception is a VM that is cloned from an image.\n\n" +
			"Only changed values are sent. Values, interfaces and parameters that were never configured here are left alone. " +
			"A value that is removed from the configuration is cleared, or inherited from the host group again. " +
			"The host parameters `" + strings.Join(marker.Reserved, "`, `") + "` are reserved for the provider.\n\n" +
			"Foreman permissions: `view_hosts`, `create_hosts`, `edit_hosts`, `destroy_hosts` and the four `*_params`. " +
			"[Ways of building a host](../guides/build-scenarios.md) covers VMs, and what else they need.",
		Attributes: hostattr.Table.Attributes(),
	}
}

func (r *hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	setIdentity(ctx, req.State, resp.Identity, diags)
	if !r.IsConfigured() {
		return
	}
	state := hostattr.Table.Decode(ctx, req.State.Raw, diags)
	private := new(common.PrivateKey.Get(ctx, req.Private, diags))
	client := r.RequireHosts(diags)
	ctx, cancel := common.WithTimeout(ctx, state[hostattr.Timeouts], timeouts.Value.Read, defaultTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	host, err := client.RecentHost(ctx, state.ID(hostattr.ID))
	switch key := recordKey(state, private); {
	case errors.Is(err, foreman.ErrNotFound):
		warnOfOrphanedVM(state, diags)
		resp.State.RemoveResource(ctx)
		return
	case err != nil:
		shared.AddError(diags, "Cannot read host "+state.Text(hostattr.Name), err, nil)
		return
	case key.TakenOver(host):
		warnOfTakeover(state, host, diags)
		resp.State.RemoveResource(ctx)
		return
	case !key.Matches(host):
		r.Report(diags, nil, install.NotOurRecord(key, host, install.SettingName))
		return
	}
	state[hostattr.OnApply] = nil
	private.Record = new(hosts.KeyOf(host))
	if private.ClonePending && host.IsVM() {
		private.CreatedVM = host.UUID
		private.ClonePending = false
	}
	finishUpgrade(state, host, private)
	prior := state
	state = refreshedState(state, withoutRunningWipe(host), private)
	keepOriginalRepository(ctx, client, state, prior, diags)
	state[hostattr.InUse] = types.BoolValue(r.Installer.UseInForeman(ctx, host) != "")
	refreshView(ctx, client, state, host, diags)
	refreshRoles(ctx, client, state, diags)
	refreshVM(ctx, client, state, host, private, diags)
	resp.State.Raw = hostattr.Table.Encode(ctx, state, diags)
	common.PrivateKey.Set(ctx, resp.Private, *private, diags)
	r.Installer.Hosts.Own(ownHost(state, host))
	r.Warn(diags, r.Installer.AlertsWithRoles(ctx, host)...)
}

func (r *hostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	state := hostattr.Table.Decode(ctx, req.State.Raw, diags)
	private := new(common.PrivateKey.Get(ctx, req.Private, diags))
	client := r.RequireHosts(diags)
	ctx, cancel := common.WithTimeout(ctx, state[hostattr.Timeouts], timeouts.Value.Delete, defaultTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	key := recordKey(state, private)
	deletion := hosts.HostDeletion{ID: key.ID, BeforeDelete: func(host *foreman.Host) error {
		switch {
		case key.TakenOver(host):
			return hosts.ErrTakenOver
		case !key.Matches(host):
			return install.NotOurRecord(key, host, install.SettingName)
		}
		return r.Installer.BeforeHostDeletion(ctx, install.Deletion{Record: host, ShownUnused: isShownUnused(state)})
	}}
	if destroysVM(state) {
		deletion.DestroyVM = state.Text(hostattr.UUID)
		r.Installer.Hosts.NoteErasedVM(state.Text(hostattr.FQDN))
	}
	host, err := client.DeleteHost(ctx, deletion)
	_, refused := errors.AsType[*install.Refusal](err)
	switch {
	case refused:
		r.Report(diags, nil, err)
	case errors.Is(err, hosts.ErrTakenOver):
		warnOfTakeover(state, host, diags)
	case err != nil:
		shared.AddError(diags, "Cannot delete host "+state.Text(hostattr.Name), err, nil)
	case host == nil:
		warnOfOrphanedVM(state, diags)
	}
}

func (r *hostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	host, name := common.FindForImport(ctx, r.ProviderData, importID(ctx, req, diags), diags)
	if host == nil {
		return
	}
	resp.State.Raw = hostattr.Table.Encode(ctx, importedState(host, name), diags)
	common.PrivateKey.Set(ctx, resp.Private, common.PrivateState{Record: new(hosts.KeyOf(host))}, diags)
	setIdentity(ctx, resp.State, resp.Identity, diags)
}

func warnOfTakeover(state hostattr.Values, host *foreman.Host, diags *diag.Diagnostics) {
	diags.AddWarning("Host "+state.Text(hostattr.Name)+" was left in Foreman",
		fmt.Sprintf("Another foreman_host with the same settings has taken over record %d, as happens when a resource is renamed. "+
			"This resource was only removed from the state.", host.ID))
}

func warnOfOrphanedVM(state hostattr.Values, diags *diag.Diagnostics) {
	if destroysVM(state) {
		diags.AddWarning("The VM of host "+state.Text(hostattr.Name)+" may still exist",
			"The record was deleted outside Terraform, and by default Foreman then keeps the VM. "+
				"If "+state.Text(hostattr.UUID)+" is still on its hypervisor, remove it there, or adopt it with uuid.")
	}
}
