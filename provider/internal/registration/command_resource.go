package registration

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/provider/internal/shared"
)

// commandResource is not a data source, because every read would return
// another token, which would replace the machines that have it in their user data.
type commandResource struct{ shared.Resource }

var _ resource.ResourceWithModifyPlan = (*commandResource)(nil)

type storedCommandModel struct {
	commandModel
	Triggers types.Map `tfsdk:"triggers"`
}

// NewCommandResource returns the foreman_registration_command resource.
func NewCommandResource() resource.Resource { return &commandResource{} }

func (r *commandResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registration_command"
}

func (r *commandResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: commandPurpose + "It is kept in the state as a sensitive value, so it can be used in any attribute, on any CLI. " +
			"The ephemeral resource of the same name keeps it out of the state.\n\n" +
			"The command changes only when an argument does, and stays after it has expired, so that no plan replaces a machine for it. " +
			"Give each machine a command of its own, put the values that replace that machine in `triggers`, and name both resources in a `-replace`. " +
			"Destroying the resource does not revoke the command." + commandPermissions,
		Attributes: commandAttributes(),
	}
	resp.Schema.Attributes["triggers"] = schema.MapAttribute{
		Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Any values. Each change generates a new command.",
	}
}

func (r *commandResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan *storedCommandModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if plan == nil || !plan.Command.IsUnknown() || !r.IsConfigured() {
		return
	}
	client := r.RequireClient(&resp.Diagnostics)
	if client != nil {
		addCommandError(&resp.Diagnostics, client.CheckRegistrationOptions(ctx, plan.options(r.ProviderData)))
	}
}

func (r *commandResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.store(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (r *commandResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.store(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (r *commandResource) store(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State, diags *diag.Diagnostics) {
	var model storedCommandModel
	diags.Append(plan.Get(ctx, &model)...)
	model.generate(ctx, r.ProviderData, diags)
	if !diags.HasError() {
		diags.Append(state.Set(ctx, model)...)
	}
}

// Read and Delete send no request: Foreman has no record of a command.
func (r *commandResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {
}

func (r *commandResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}
