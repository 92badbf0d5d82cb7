package execution

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/job"
	"terraform-provider-foreman/provider/internal/shared"
)

type jobAction struct{ *shared.ProviderData }

var (
	_ action.ActionWithConfigure      = (*jobAction)(nil)
	_ action.ActionWithValidateConfig = (*jobAction)(nil)
	_ action.ActionWithModifyPlan     = (*jobAction)(nil)
)

type jobActionModel struct {
	jobArguments
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

// NewJobAction returns the foreman_job action.
func NewJobAction() action.Action { return &jobAction{} }

func (a *jobAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_job"
}

func (a *jobAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.ProviderData, _ = req.ProviderData.(*shared.ProviderData)
}

func (a *jobAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a job each time it is invoked. " + waitsDoc +
			" It needs Terraform 1.14; the resource of the same name works with every CLI." + needsDoc + ".",
		Attributes: map[string]schema.Attribute{
			"job_template_id": schema.Int64Attribute{Required: true, Validators: shared.ValidID(), MarkdownDescription: templateDoc},
			"host_ids":        schema.SetAttribute{Required: true, ElementType: types.Int64Type, Validators: validHosts, MarkdownDescription: hostsDoc},
			"inputs":          schema.MapAttribute{Optional: true, ElementType: types.StringType, Validators: validInputs, MarkdownDescription: inputsDoc},
			"inputs_wo": schema.MapAttribute{
				Optional: true, WriteOnly: true, ElementType: types.StringType, Validators: validInputs, MarkdownDescription: secretsDoc,
			},
			"effective_user": schema.StringAttribute{Optional: true, Validators: validUser, MarkdownDescription: userDoc},
			"max_parallel":   schema.Int64Attribute{Optional: true, Validators: validParallel, MarkdownDescription: parallelDoc},
			"timeouts":       timeouts.AttributesWithOpts(ctx, timeouts.Opts{InvokeDescription: timeoutDoc}),
		},
	}
}

func (a *jobAction) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	var config jobActionModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	config.validate(&resp.Diagnostics)
}

func (a *jobAction) ModifyPlan(ctx context.Context, _ action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	a.RequirePlugin(ctx, foreman.RemoteExecution, jobType, &resp.Diagnostics)
}

func (a *jobAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var config jobActionModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	progress := func(message string) { resp.SendProgress(action.InvokeProgressEvent{Message: message}) }
	config.run(ctx, a.ProviderData, job.Request{Progress: progress}, config.Timeouts.Invoke, &resp.Diagnostics)
}
