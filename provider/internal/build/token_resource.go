package build

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// buildTokenResource updates in place: a replacement would also fire on triggers
// that were merely unknown. A failed create stores nothing, so nothing taints it.
type buildTokenResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*buildTokenResource)(nil)
	_ resource.ResourceWithValidateConfig = (*buildTokenResource)(nil)
)

// NewTokenResource returns foreman_build_token.
func NewTokenResource() resource.Resource { return &buildTokenResource{} }

func (r *buildTokenResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_build_token"
}

func (r *buildTokenResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan buildTokenModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.apply(ctx, plan, nil, plan.Timeouts.Create, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *buildTokenResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state buildTokenModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if !resp.Diagnostics.HasError() {
		r.apply(ctx, plan, state.prior(ctx, req.Private, &resp.Diagnostics), plan.Timeouts.Update, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *buildTokenResource) apply(
	ctx context.Context, plan buildTokenModel, prior *install.PriorState, timeout shared.TimeoutOf, state *tfsdk.State, private shared.PrivateState,
	diags *diag.Diagnostics,
) {
	client := r.RequireClient(diags)
	if client == nil {
		return
	}
	request := buildRequest(ctx, r.ProviderData, plan, prior, timeout.Configured(ctx, diags), diags)
	if diags.HasError() {
		return
	}
	request.Edited, request.NoInstall = true, plan.Installs.Equal(types.BoolValue(false))
	build, notes, err := r.Installer.Apply(ctx, request)
	r.Report(diags, notes, err)
	plan.Turn, plan.Disruption = types.StringNull(), types.BoolNull()
	if plan.OnApply.IsUnknown() {
		plan.OnApply = types.StringNull()
	}
	if err != nil {
		if prior == nil || build.ID == "" {
			return
		}
		// The machine has been erased for the new triggers, so changing them back must ask for an install.
		plan.Turn = turnValue(build.Turn)
	}
	// An update that keeps the build must keep what the plan said of it.
	if plan.ID.IsUnknown() {
		plan.buildModel = newBuildModel(build, client)
	}
	if plan.Installs.IsUnknown() {
		plan.Installs = types.BoolValue(build.Started)
	}
	tokenPrivateKey.Set(ctx, private, build.Private, diags)
	diags.Append(state.Set(ctx, plan)...)
}

// releasedOnApply is what a refresh by release 0.1.0 stored in place of null.
const releasedOnApply = "Nothing, until triggers change."

// Read never changes triggers and never drops the token, since either would ask for an install.
func (r *buildTokenResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state buildTokenModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() || r.RequireClient(diags) == nil {
		return
	}
	build, notes, err := r.Installer.Refresh(ctx, *state.prior(ctx, req.Private, diags), state.rollout(ctx, diags))
	r.Report(diags, notes, err)
	if diags.HasError() {
		return
	}
	state.Status, state.ISOMounted = types.StringValue(string(build.Status)), types.BoolValue(build.ISOMounted)
	state.Turn = turnValue(build.Turn)
	if state.OnApply.ValueString() != releasedOnApply {
		state.OnApply = types.StringNull()
	}
	tokenPrivateKey.Set(ctx, resp.Private, build.Private, diags)
	diags.Append(resp.State.Set(ctx, state)...)
}

func (r *buildTokenResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	var state buildTokenModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || r.RequireClient(diags) == nil {
		return
	}
	timeout := shared.TimeoutOf(state.Timeouts.Delete).Configured(ctx, diags)
	request := buildRequest(ctx, r.ProviderData, state, state.prior(ctx, req.Private, diags), timeout, diags)
	if !diags.HasError() {
		notes, err := r.Installer.Destroy(ctx, request)
		r.Report(diags, notes, err)
	}
}
