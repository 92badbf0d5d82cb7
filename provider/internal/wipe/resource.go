package wipe

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// wipeResource stores only a wipe that has succeeded, so nothing taints it. A replacement finds its triggers in Foreman, and erases nothing.
type wipeResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*wipeResource)(nil)
	_ resource.ResourceWithValidateConfig = (*wipeResource)(nil)
)

// NewResource returns foreman_disk_wipe.
func NewResource() resource.Resource { return &wipeResource{} }

func (r *wipeResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_disk_wipe"
}

func (r *wipeResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan wipeModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.wipe(ctx, plan, plan.Timeouts.Create, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *wipeResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan, state wipeModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	switch {
	case diags.HasError():
	case plan.hasTriggersOf(ctx, &state, diags):
		resp.State.Raw = req.Plan.Raw
	default:
		r.wipe(ctx, plan, plan.Timeouts.Update, &resp.State, resp.Private, diags)
	}
}

func (r *wipeResource) wipe(
	ctx context.Context, plan wipeModel, timeout shared.TimeoutOf, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics,
) {
	if r.RequireClient(diags) == nil {
		return
	}
	request := plan.request(ctx, r.ProviderData, recordKey.Get(ctx, private, diags), timeout.Configured(ctx, diags), diags)
	if diags.HasError() {
		return
	}
	wiped, notes, err := r.Installer.Wipe(ctx, request)
	r.Report(diags, notes, err)
	if err != nil {
		return
	}
	plan.setResult(ctx, wiped, diags)
	recordKey.Set(ctx, private, &wiped.Record, diags)
	diags.Append(state.Set(ctx, plan)...)
}

// Read never changes triggers and never drops the resource, since either would ask for a wipe.
func (r *wipeResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state wipeModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() || r.RequireClient(diags) == nil {
		return
	}
	status, record, err := r.Installer.RefreshWipe(ctx, foreman.ID(state.HostID.ValueInt64()), state.ID.ValueString())
	r.Report(diags, nil, err)
	if err != nil {
		return
	}
	// Terraform drops the private state if the provider is killed.
	if record != nil {
		recordKey.Set(ctx, resp.Private, record, diags)
	}
	state.Status, state.OnApply = types.StringValue(string(status)), types.StringNull()
	diags.Append(resp.State.Set(ctx, state)...)
}

func (r *wipeResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
