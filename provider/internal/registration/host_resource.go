package registration

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// hostResource always updates in place, and stores no state after a failed create,
// because a replacement would delete a record that its machine creates only once.
type hostResource struct{ shared.Resource }

var (
	_ resource.ResourceWithValidateConfig = (*hostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*hostResource)(nil)
	_ resource.ResourceWithImportState    = (*hostResource)(nil)
)

// NewHostResource returns the foreman_registered_host resource.
func NewHostResource() resource.Resource { return &hostResource{} }

func (r *hostResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registered_host"
}

func (r *hostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	c := r.newChange(&resp.Diagnostics)
	c.Config = c.decode(ctx, req.Config.Raw)
	c.Plan = c.decode(ctx, req.Plan.Raw)
	client := r.RequireHosts(c.Diags)
	if c.Diags.HasError() {
		return
	}
	applied := c.apply(ctx, client)
	if applied {
		resp.State.Raw = hostFields.Encode(ctx, c.Plan, c.Diags)
		c.savePrivate(ctx, resp.Private)
	}
}

func (r *hostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	c := r.newChange(&resp.Diagnostics)
	c.Config = c.decode(ctx, req.Config.Raw)
	c.Plan = c.decode(ctx, req.Plan.Raw)
	c.loadState(ctx, req.State.Raw, req.Private)
	client := r.RequireHosts(c.Diags)
	if c.Diags.HasError() {
		return
	}
	applied := c.apply(ctx, client)
	if applied {
		resp.State.Raw = hostFields.Encode(ctx, c.Plan, c.Diags)
	}
	c.savePrivate(ctx, resp.Private)
}

func (r *hostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.IsConfigured() {
		return
	}
	c := r.newChange(&resp.Diagnostics)
	c.loadState(ctx, req.State.Raw, req.Private)
	client := r.RequireHosts(c.Diags)
	if c.Diags.HasError() {
		return
	}
	host, err := client.RegisteredHost(ctx, c.priorRegistrant())
	if errors.Is(err, foreman.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		c.reportError("read", err)
		return
	}
	if err := hosts.CheckSelfRegistered(host); err != nil {
		c.Diags.AddWarning("Host "+c.name()+" will be neither changed nor deleted", shared.Sentence(err.Error())+"\n\n"+notSelfRegisteredAdvice)
	}
	hostFields.Refresh(c.State, host)
	common.RefreshParameters(c.State, host, c.Private)
	c.identity = identityOf(client, host)
	resp.State.Raw = hostFields.Encode(ctx, c.State, c.Diags)
	c.savePrivate(ctx, resp.Private)
}

func (r *hostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	c := r.newChange(&resp.Diagnostics)
	c.loadState(ctx, req.State.Raw, req.Private)
	client := r.RequireHosts(c.Diags)
	if c.Diags.HasError() {
		return
	}
	c.deleteRecord(ctx, client)
}

func (r *hostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	c := r.newChange(&resp.Diagnostics)
	host, _ := common.FindForImport(ctx, r.ProviderData, req.ID, c.Diags)
	if host == nil {
		return
	}
	addHostError(c.Diags, "Cannot import host "+req.ID, hosts.CheckSelfRegistered(host))
	if c.Diags.HasError() {
		return
	}
	c.Private.Stamp = hosts.RegistrationHolder(host)
	c.identity = identityOf(r.Hosts, host)
	resp.State.Raw = hostFields.Encode(ctx, importedState(host), c.Diags)
	c.savePrivate(ctx, resp.Private)
}

// importedState leaves out the parameters that the registration itself set.
func importedState(host *foreman.Host) hostattr.Values {
	state := hostattr.Values{nameField: types.StringValue(host.Name)}
	parameters := slices.DeleteFunc(slices.Clone(host.Parameters), func(p foreman.Parameter) bool { return foreman.IsRegistrationParameter(p.Name) })
	common.ImportParameters(state, &foreman.Host{Parameters: parameters})
	hostFields.Refresh(state, host)
	return state
}
