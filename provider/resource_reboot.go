package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
)

// rebootResource acts only in Update, so that a rename, a lost state or a
// replacement, all of which create it, restart nothing.
type rebootResource struct{ siteResource }

var (
	_ resource.ResourceWithModifyPlan     = (*rebootResource)(nil)
	_ resource.ResourceWithValidateConfig = (*rebootResource)(nil)
)

type rebootModel struct {
	powerTarget
	Triggers types.Map      `tfsdk:"triggers"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func newRebootResource() resource.Resource { return &rebootResource{} }

func (r *rebootResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_reboot"
}

func (r *rebootResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"triggers": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Any values. Each change restarts the machine once."},
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Update: true, CreateDescription: "Has no effect, since creating the resource restarts nothing.", UpdateDescription: powerTimeoutDescription,
		}),
	}
	maps.Copy(attributes, powerTargetAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Restarts a machine once for each change of `triggers`: shuts it down, waits until it is off, and powers it on. " +
			"A machine that is off is only powered on. Creating or destroying the resource restarts nothing. " +
			"It refuses a host in build mode, where a restart could begin or cut an install.\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts` and `view_params`, and `power_hosts` for a VM or `foreman://`.",
		Attributes: attributes,
	}
}

func (r *rebootResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validatePowerTarget(ctx, req.Config, &resp.Diagnostics)
}

func (m rebootModel) restarts(ctx context.Context, state rebootModel, diags *diag.Diagnostics) bool {
	return !allKnown(ctx, m.Triggers) || digestOf(ctx, m.Triggers, diags) != digestOf(ctx, state.Triggers, diags)
}

func (r *rebootResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *rebootModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if diags.Append(req.State.Get(ctx, &state)...); diags.HasError() || plan == nil || !r.canAsk() {
		return
	}
	host := r.checkPowerTarget(ctx, plan.powerTarget, diags)
	if diags.HasError() || state == nil || !plan.restarts(ctx, *state, diags) {
		return
	}
	certain := allKnown(ctx, plan.Triggers)
	if certain && host != nil && host.Build {
		r.report(diags, nil, install.RefuseRestartWhileArmed(host))
		return
	}
	subject := "a machine that is not known yet"
	if request := (install.PowerRequest{BMC: bmcSettings(ctx, plan.BMC, diags)}); host != nil || request.BMC.Address.Host != "" {
		subject = request.Subject(host)
	}
	note := install.Note{Summary: "This apply restarts " + subject, Detail: "Its triggers have changed. The shutdown is " + plan.Shutdown.ValueString() + "."}
	if !certain {
		note = install.Note{Summary: "This apply may restart " + subject, Detail: "Its triggers are known only after apply. It is restarted if they then differ."}
	}
	r.warn(diags, note)
}

func (r *rebootResource) Create(_ context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *rebootResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan, state rebootModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if diags.Append(req.State.Get(ctx, &state)...); diags.HasError() {
		return
	}
	if plan.restarts(ctx, state, diags) {
		bounded, cancel, request := r.powerRequest(ctx, plan.powerTarget, plan.Timeouts.Update, diags)
		defer cancel()
		if !diags.HasError() {
			notes, err := r.installer.Reboot(bounded, request)
			r.report(diags, notes, err)
		}
	}
	if !diags.HasError() {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *rebootResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r *rebootResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
