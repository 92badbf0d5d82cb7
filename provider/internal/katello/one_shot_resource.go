package katello

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// oneShotResource is never replaced: triggers that are unknown in the plan may turn out unchanged.
type oneShotResource struct {
	shared.Resource
	*oneShot
}

var _ resource.ResourceWithModifyPlan = (*oneShotResource)(nil)

func (o *oneShot) newResource() resource.Resource { return &oneShotResource{oneShot: o} }

func (r *oneShotResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.name
}

func (r *oneShotResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	all := maps.Clone(r.outputs)
	all[r.target] = schema.Int64Attribute{Required: true, MarkdownDescription: r.targetDoc(), Validators: shared.ValidID()}
	all["triggers"] = schema.MapAttribute{
		Optional: true, ElementType: types.StringType, MarkdownDescription: "Any values. Change one to " + r.verb + " again.",
	}
	all["timeouts"] = timeouts.Attributes(ctx, timeouts.Opts{
		Create: true, Update: true, CreateDescription: timeoutDoc(r.timeout), UpdateDescription: timeoutDoc(r.timeout),
	})
	if r.described {
		all["description"] = schema.StringAttribute{Optional: true, MarkdownDescription: descriptionDoc + " Changing it alone does nothing."}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: r.does + " when it is created and at each change of `triggers`, and waits for the task. " + r.memory +
			", so a lost reply, a killed apply, a time-out or an old state does not cause a second one. " +
			"Only a task that failed is run again. Destroying the resource changes nothing in Katello." + r.needs(),
		Attributes: all,
	}
}

// stampOf is empty if the triggers are not known yet.
func stampOf(ctx context.Context, from attributes, diags *diag.Diagnostics) string {
	var triggers types.Map
	diags.Append(from.GetAttribute(ctx, path.Root("triggers"), &triggers)...)
	if diags.HasError() || !shared.AllKnown(ctx, triggers) {
		return ""
	}
	return stampPrefix + string(shared.TriggersDigest(ctx, triggers, diags))
}

// acts is also true if that depends on what is not known yet.
func (r *oneShotResource) acts(ctx context.Context, plan tfsdk.Plan, state tfsdk.State, diags *diag.Diagnostics) bool {
	return r.targetOf(ctx, plan, diags) != r.targetOf(ctx, state, diags) || stampOf(ctx, plan, diags) != stampOf(ctx, state, diags)
}

func (r *oneShotResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	switch {
	case req.Plan.Raw.IsNull():
	case req.State.Raw.IsNull():
		r.RequirePlugin(ctx, foreman.Katello, r.typeName(), diags)
	case !r.acts(ctx, req.Plan, req.State, diags):
		for name := range r.outputs {
			var prior attr.Value
			diags.Append(req.State.GetAttribute(ctx, path.Root(name), &prior)...)
			diags.Append(resp.Plan.SetAttribute(ctx, path.Root(name), prior)...)
		}
	}
	planContentEdit(r.ProviderData, req, resp)
}

// planContentEdit leaves the check of a host's kickstart repository to the apply, if the run may change what a view holds.
func planContentEdit(provider *shared.ProviderData, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if provider.IsConfigured() && !resp.Plan.Raw.Equal(req.State.Raw) {
		provider.Installer.Catalog.PlanSystemEdit()
	}
}

func (r *oneShotResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var limits timeouts.Value
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("timeouts"), &limits)...)
	r.act(ctx, req.Plan, "", limits.Create, &resp.State, &resp.Diagnostics)
}

func (r *oneShotResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if !r.acts(ctx, req.Plan, req.State, &resp.Diagnostics) {
		resp.State.Raw = req.Plan.Raw
		return
	}
	var limits timeouts.Value
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("timeouts"), &limits)...)
	var after types.String
	if r.targetOf(ctx, req.Plan, &resp.Diagnostics) == r.targetOf(ctx, req.State, &resp.Diagnostics) {
		resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root(r.position), &after)...)
	}
	r.act(ctx, req.Plan, after.ValueString(), limits.Update, &resp.State, &resp.Diagnostics)
}

// act leaves the state as it was unless the task succeeds.
func (r *oneShotResource) act(ctx context.Context, plan tfsdk.Plan, after string, timeout shared.TimeoutOf, state *tfsdk.State, diags *diag.Diagnostics) {
	results := r.carryOut(ctx, r.ProviderData, plan, timeout, order{stamp: stampOf(ctx, plan, diags), after: after}, diags)
	if diags.HasError() {
		return
	}
	state.Raw = plan.Raw
	for name, value := range results {
		diags.Append(state.SetAttribute(ctx, path.Root(name), value)...)
	}
}

func (r *oneShotResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (r *oneShotResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
