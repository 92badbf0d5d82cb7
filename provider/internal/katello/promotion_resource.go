package katello

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	promotionType    = "foreman_katello_promotion"
	promotionTimeout = time.Hour
)

type promotionResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan  = (*promotionResource)(nil)
	_ resource.ResourceWithImportState = (*promotionResource)(nil)
)

type promotionModel struct {
	ID                types.String   `tfsdk:"id"`
	ViewID            types.Int64    `tfsdk:"content_view_id"`
	EnvironmentID     types.Int64    `tfsdk:"lifecycle_environment_id"`
	VersionID         types.Int64    `tfsdk:"version_id"`
	Force             types.Bool     `tfsdk:"force"`
	ViewEnvironmentID types.Int64    `tfsdk:"content_view_environment_id"`
	Timeouts          timeouts.Value `tfsdk:"timeouts"`
}

func (m promotionModel) promotion() promotion {
	return promotion{
		view: foreman.ID(m.ViewID.ValueInt64()), environment: foreman.ID(m.EnvironmentID.ValueInt64()),
		version: foreman.ID(m.VersionID.ValueInt64()), force: m.Force.ValueBool(),
	}
}

func (p promotion) String() string {
	return fmt.Sprintf("content view %d in lifecycle environment %d", p.view, p.environment)
}

// promoted is the private state. A refresh does not change it.
type promoted struct {
	// ViewCreatedAt tells the view from one that has its id in another Foreman.
	ViewCreatedAt time.Time `json:"view_created_at"`
	// Version is the one that the resource last applied or imported.
	Version foreman.ID `json:"version"`
	// Tried is the one of an update that failed since. Its task may have gone on to succeed.
	Tried foreman.ID `json:"tried,omitempty"`
}

const promotedKey shared.PrivateKey[promoted] = "promoted"

func newPromotionResource() resource.Resource { return &promotionResource{} }

func (r *promotionResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = promotionType
}

func (r *promotionResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	place := func(description string) schema.Attribute {
		return schema.Int64Attribute{
			Required: true, Validators: shared.ValidID(), MarkdownDescription: description + " Changing it replaces the resource.",
			PlanModifiers: []planmodifier.Int64{int64planmodifier.RequiresReplace()},
		}
	}
	wait := timeoutDoc(promotionTimeout)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Keeps one version of a content view in a lifecycle environment. Another version there, or a promotion that failed, is drift. " +
			"Destroying it withdraws the view from the environment, unless someone else has promoted another version there. " +
			"Katello refuses that while hosts, host groups or activation keys use it.\n\n" +
			"It needs the katello plugin. Foreman permissions: `view_content_views`, `view_lifecycle_environments`, " +
			"`promote_or_remove_content_views`, `promote_or_remove_content_views_to_environments`.",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{
				Computed: true, MarkdownDescription: "The ids of the view and the environment, as in `5/3`.",
				PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
			},
			viewID:        place("The content view."),
			environmentID: place("The environment."),
			"version_id":  schema.Int64Attribute{Required: true, Validators: shared.ValidID(), MarkdownDescription: "The version that the environment has."},
			"force": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Whether to promote a version that the prior environment does not have, as for a rollback.",
			},
			"content_view_environment_id": schema.Int64Attribute{
				Computed: true, MarkdownDescription: "The id of the view in this environment. It is null before Katello 4.15.",
				PlanModifiers: []planmodifier.Int64{int64planmodifier.UseStateForUnknown()},
			},
			"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
				Create: true, Update: true, Delete: true, CreateDescription: wait, UpdateDescription: wait, DeleteDescription: wait,
			}),
		},
	}
}

func (r *promotionResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.State.Raw.IsNull() {
		r.RequirePlugin(ctx, foreman.Katello, promotionType, &resp.Diagnostics)
	}
	planContentEdit(r.ProviderData, req, resp)
}

func (r *promotionResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan promotionModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	r.promote(ctx, plan, plan.Timeouts.Create, &resp.State, resp.Private, &resp.Diagnostics)
}

func (r *promotionResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan promotionModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	r.promote(ctx, plan, plan.Timeouts.Update, &resp.State, resp.Private, &resp.Diagnostics)
}

// promote stores no state after a failure: replacing a tainted promotion would withdraw the view from hosts.
func (r *promotionResource) promote(
	ctx context.Context, plan promotionModel, timeout shared.TimeoutOf, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics,
) {
	client, known := r.RequireClient(diags), promotedKey.Get(ctx, private, diags)
	limit, problems := timeout(ctx, promotionTimeout)
	diags.Append(problems...)
	if diags.HasError() {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	wanted := plan.promotion()
	view, err := known.readView(bounded, client, wanted.view)
	if err == nil {
		err = wanted.apply(bounded, client)
	}
	if err == nil && plan.ViewEnvironmentID.IsUnknown() {
		err = plan.fillIDs(bounded, client)
	}
	if err != nil {
		shared.AddError(diags, "Cannot promote "+wanted.String(), err, nil)
		if known.Version != 0 {
			known.Tried = wanted.version
			promotedKey.Set(ctx, private, known, diags)
		}
		return
	}
	diags.Append(state.Set(ctx, plan)...)
	promotedKey.Set(ctx, private, promoted{ViewCreatedAt: view.CreatedAt.Time, Version: wanted.version}, diags)
}

func (m *promotionModel) fillIDs(ctx context.Context, client *foreman.Client) error {
	p := m.promotion()
	m.ID = types.StringValue(fmt.Sprintf("%d/%d", p.view, p.environment))
	id, err := client.ViewEnvironmentID(ctx, p.view, p.environment)
	if errors.Is(err, foreman.ErrNoViewEnvironments) {
		m.ViewEnvironmentID = types.Int64Null()
		return nil
	}
	m.ViewEnvironmentID = types.Int64Value(int64(id))
	return err
}

// readView fails unless the view is the one that the state was written for.
func (known promoted) readView(ctx context.Context, client *foreman.Client, id foreman.ID) (foreman.ContentView, error) {
	view, err := client.ContentView(ctx, id)
	if err == nil && !known.ViewCreatedAt.IsZero() && !known.ViewCreatedAt.Equal(view.CreatedAt.Time) {
		return view, shared.WithNextStep(fmt.Errorf("content view %d, %q, is not the one that this state was written for, so it was left alone", id, view.Name),
			"Check the provider's url. If Foreman was rebuilt, remove this resource with `terraform state rm`.")
	}
	return view, err
}

func (r *promotionResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.IsConfigured() {
		return
	}
	diags := &resp.Diagnostics
	var state promotionModel
	diags.Append(req.State.Get(ctx, &state)...)
	client, known := r.RequireClient(diags), promotedKey.Get(ctx, req.Private, diags)
	r.RequirePlugin(ctx, foreman.Katello, promotionType, diags)
	if diags.HasError() {
		return
	}
	p := state.promotion()
	view, err := known.readView(ctx, client, p.view)
	held := view.VersionIn(p.environment)
	if errors.Is(err, foreman.ErrNotFound) || err == nil && held == 0 {
		resp.State.RemoveResource(ctx)
		return
	}
	var task foreman.Task
	if err == nil {
		task, err = promoteTaskOf(ctx, client, view, p.environment)
	}
	if err == nil {
		err = state.fillIDs(ctx, client)
	}
	if err != nil {
		shared.AddError(diags, "Cannot read "+p.String(), err, nil)
		return
	}
	state.VersionID = types.Int64Null()
	if hasSucceeded(task) {
		state.VersionID = types.Int64Value(int64(held))
	}
	diags.Append(resp.State.Set(ctx, state)...)
	if known.Version == 0 { // an import
		promotedKey.Set(ctx, resp.Private, promoted{ViewCreatedAt: view.CreatedAt.Time, Version: held}, diags)
	}
}

func (r *promotionResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	var state promotionModel
	diags.Append(req.State.Get(ctx, &state)...)
	client, known := r.RequireClient(diags), promotedKey.Get(ctx, req.Private, diags)
	limit, problems := state.Timeouts.Delete(ctx, promotionTimeout)
	diags.Append(problems...)
	if diags.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	p := state.promotion()
	view, err := known.readView(ctx, client, p.view)
	switch held := view.VersionIn(p.environment); {
	case errors.Is(err, foreman.ErrNotFound):
		return
	case err != nil, held == 0:
	case held != known.Version && held != known.Tried:
		diags.AddWarning(fmt.Sprintf("Content view %q stays in lifecycle environment %d", view.Name, p.environment),
			fmt.Sprintf("The version there (id %d) is not the one that this resource promoted (id %d). To withdraw it, use Katello.", held, known.Version))
	default:
		err = client.WithdrawView(ctx, p.view, p.environment)
	}
	if err != nil {
		shared.AddError(diags, "Cannot withdraw "+p.String(), explainTask(err), nil)
	}
}

func (r *promotionResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	view, environment, _ := strings.Cut(strings.TrimSpace(req.ID), "/")
	for name, text := range map[string]string{viewID: view, environmentID: environment} {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id < 1 {
			resp.Diagnostics.AddError("Cannot import promotion "+req.ID, "Write the ids of the content view and the lifecycle environment, as in 5/3.")
			return
		}
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), id)...)
	}
}
