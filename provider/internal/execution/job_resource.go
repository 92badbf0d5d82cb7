package execution

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/job"
	"terraform-provider-foreman/provider/internal/shared"
)

// jobResource stores new triggers only once their job has succeeded. Until then each apply finds that job again.
type jobResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*jobResource)(nil)
	_ resource.ResourceWithValidateConfig = (*jobResource)(nil)
)

type jobModel struct {
	jobArguments
	ID         types.Int64    `tfsdk:"id"`
	Triggers   types.Map      `tfsdk:"triggers"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
	Disruption types.Bool     `tfsdk:"disruption"`
}

// NewJobResource returns the foreman_job resource.
func NewJobResource() resource.Resource { return &jobResource{} }

func (r *jobResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_job"
}

func (r *jobResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a job when it is created, and once more for each change of `triggers`. " + waitsDoc +
			" No other edit runs it, and destroying it only forgets it.\n\n" +
			"The job's description in Foreman has a digest of its template, `inputs`, user and `triggers`. While Foreman keeps that job, " +
			"no host runs it twice: not after a failure, a time-out, a killed apply or a lost state, and not for two resources that agree in all four. " +
			"If only the inputs or the user differ, the second is refused, unless the first failed." +
			needsDoc + "; `edit_hosts` and the four `*_params` for the lock of the first host.",
		Attributes: map[string]schema.Attribute{
			"id":              schema.Int64Attribute{Computed: true, MarkdownDescription: "Foreman's id of the last job."},
			"job_template_id": schema.Int64Attribute{Required: true, Validators: shared.ValidID(), MarkdownDescription: templateDoc},
			"host_ids":        schema.SetAttribute{Required: true, ElementType: types.Int64Type, Validators: validHosts, MarkdownDescription: hostsDoc},
			"inputs":          schema.MapAttribute{Optional: true, ElementType: types.StringType, Validators: validInputs, MarkdownDescription: inputsDoc},
			"inputs_wo": schema.MapAttribute{
				Optional: true, Sensitive: true, WriteOnly: true, ElementType: types.StringType, Validators: validInputs,
				MarkdownDescription: secretsDoc + " It needs Terraform or OpenTofu 1.11.",
			},
			"effective_user": schema.StringAttribute{Optional: true, Validators: validUser, MarkdownDescription: userDoc},
			"max_parallel":   schema.Int64Attribute{Optional: true, Validators: validParallel, MarkdownDescription: parallelDoc},
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType, MarkdownDescription: "Any values. Each change runs the job once.",
			},
			"disruption": shared.DisruptionAttribute("run the job"),
			"timeouts":   timeouts.Attributes(ctx, timeouts.Opts{Create: true, Update: true, CreateDescription: timeoutDoc, UpdateDescription: timeoutDoc}),
		},
	}
}

func (r *jobResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config jobModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	config.validate(&resp.Diagnostics)
}

func (m jobModel) mayRunAfter(ctx context.Context, state *jobModel, diags *diag.Diagnostics) bool {
	return state == nil || !shared.AllKnown(ctx, m.Triggers) ||
		shared.TriggersDigest(ctx, m.Triggers, diags) != shared.TriggersDigest(ctx, state.Triggers, diags)
}

func (r *jobResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *jobModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || plan == nil {
		return
	}
	runs := plan.mayRunAfter(ctx, state, diags)
	plan.Disruption = shared.Disruption(runs)
	if runs {
		plan.ID = types.Int64Unknown()
		r.RequirePlugin(ctx, foreman.RemoteExecution, jobType, diags)
	} else {
		plan.ID = state.ID
	}
	if !runs && (!plan.TemplateID.Equal(state.TemplateID) || !plan.HostIDs.Equal(state.HostIDs) || !plan.Inputs.Equal(state.Inputs)) {
		diags.AddWarning(fmt.Sprintf("This edit of job %d runs nothing", state.ID.ValueInt64()),
			"The new template, hosts or inputs are used at the next change of triggers.")
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *jobResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(ctx, req.Config, req.Plan, nil, &resp.State, &resp.Diagnostics)
}

func (r *jobResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var prior jobModel
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	r.apply(ctx, req.Config, req.Plan, &prior, &resp.State, &resp.Diagnostics)
}

func (r *jobResource) apply(ctx context.Context, configured tfsdk.Config, planned tfsdk.Plan, prior *jobModel, state *tfsdk.State, diags *diag.Diagnostics) {
	var config, plan jobModel
	diags.Append(configured.Get(ctx, &config)...)
	diags.Append(planned.Get(ctx, &plan)...)
	if diags.HasError() {
		return
	}
	if plan.mayRunAfter(ctx, prior, diags) {
		request, timeout := job.Request{Triggers: shared.TriggersDigest(ctx, plan.Triggers, diags)}, plan.Timeouts.Create
		if prior != nil {
			request.After, timeout = foreman.ID(prior.ID.ValueInt64()), plan.Timeouts.Update
		}
		plan.ID = types.Int64Value(int64(config.run(ctx, r.ProviderData, request, timeout, diags)))
	} else {
		plan.ID = prior.ID
	}
	if !diags.HasError() {
		plan.Disruption = types.BoolNull()
		diags.Append(state.Set(ctx, plan)...)
	}
}

// Read keeps the state: Foreman deletes old jobs, which is no reason to run one again.
func (r *jobResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r *jobResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
