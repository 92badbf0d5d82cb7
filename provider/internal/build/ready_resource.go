package build

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// hostReadyResource is apart from the token so that a whole rack is booted before
// any wait takes one of Terraform's ten slots, and so that a failed wait taints nothing.
type hostReadyResource struct{ shared.Resource }

var _ resource.ResourceWithModifyPlan = (*hostReadyResource)(nil)

type hostReadyModel struct {
	awaitedHost
	portCheck
	SharedWait  types.Bool     `tfsdk:"shared_wait"`
	Timeouts    timeouts.Value `tfsdk:"timeouts"`
	Status      types.String   `tfsdk:"status"`
	InstalledAt types.String   `tfsdk:"installed_at"`
}

type portCheck struct {
	TCPPort    types.Int64  `tfsdk:"tcp_port"`
	TCPAddress types.String `tfsdk:"tcp_address"`
}

// NewReadyResource returns foreman_host_ready.
func NewReadyResource() resource.Resource { return &hostReadyResource{} }

func (r *hostReadyResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_host_ready"
}

func (r *hostReadyResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := awaitedHostAttributes()
	maps.Copy(attributes, map[string]schema.Attribute{
		"tcp_port": schema.Int64Attribute{
			Optional: true, Validators: []validator.Int64{
				int64validator.Between(1, 65535), int64validator.ConflictsWith(path.MatchRoot("shared_wait"), path.MatchRoot("check_once")),
			},
			MarkdownDescription: "After the install, also wait until this port accepts a connection from where Terraform runs. " +
				"As in `healthy`, the installer's answer does not count, unless the time runs out. " +
				"Without `build_id`, the open port alone is enough, for a clone that never reports back.",
		},
		"tcp_address": schema.StringAttribute{
			Optional:            true,
			Validators:          append(shared.ParsedBy(install.ParseProbeAddress), stringvalidator.AlsoRequires(path.MatchRoot("tcp_port"))),
			MarkdownDescription: "The name or IP address for `tcp_port`. Defaults to the host's IP address, or else its name.",
		},
		"shared_wait": sharedWaitAttribute(),
		"timeouts":    waitTimeoutsAttribute(ctx),
		"status": schema.StringAttribute{
			Computed: true, MarkdownDescription: "How the wait ended: " +
				"`installed`, `adopted`, `listening` if only `healthy` or `tcp_port` showed that the host is up, or `skipped`.",
		},
		"installed_at": schema.StringAttribute{Computed: true,
			MarkdownDescription: "When the install finished, in RFC 3339 form. Null if Foreman records none."},
	})
	resp.Schema = schema.Schema{
		MarkdownDescription: "Waits until a host's install has finished, by asking Foreman. Make whatever needs the installed system depend on it. " +
			"An install that fails, expires, is cancelled or is superseded ends the wait with an error, and is not started again. " +
			"Applying again after an error waits again. For ten hosts or more, `foreman_hosts_ready` is quicker.\n\n" +
			waitPermissions,
		Attributes: attributes,
	}
}

func (r *hostReadyResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *hostReadyModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if plan == nil || state == nil || !plan.isSameWait(state.awaitedHost) || plan.portCheck != state.portCheck {
		return
	}
	plan.Status, plan.InstalledAt = state.Status, state.InstalledAt
	if isSkipped(state.Status) && !plan.staysSkipped(skippedBuildKey.Get(ctx, req.Private, diags)) {
		plan.Status, plan.InstalledAt = types.StringUnknown(), types.StringUnknown()
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *hostReadyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan hostReadyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.wait(ctx, plan, plan.Timeouts.Create, &resp.State, &resp.Diagnostics)
	}
}

func (r *hostReadyResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan hostReadyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.wait(ctx, plan, plan.Timeouts.Update, &resp.State, &resp.Diagnostics)
	}
}

func (r *hostReadyResource) wait(ctx context.Context, plan hostReadyModel, timeout shared.TimeoutOf, state *tfsdk.State, diags *diag.Diagnostics) {
	if plan.Status.IsUnknown() {
		waiting, cancel := context.WithTimeout(ctx, cmp.Or(timeout.Configured(ctx, diags), defaultInstallTimeout))
		defer cancel()
		if r.RequireClient(diags) == nil || diags.HasError() {
			return
		}
		request := plan.request(ctx, diags)
		request.Probe = install.Probe{Address: shared.Validated(plan.TCPAddress, install.ParseProbeAddress), Port: int(plan.TCPPort.ValueInt64())}
		request.GivesWay = plan.SharedWait.ValueBool()
		outcome, err := r.Installer.Wait(waiting, request)
		r.Report(diags, outcome.Notes, err)
		if err != nil {
			return
		}
		plan.Status, plan.InstalledAt = types.StringValue(string(outcome.Status)), types.StringNull()
		if installed := outcome.Host.InstalledAt; !installed.IsZero() && !isSkipped(plan.Status) {
			plan.InstalledAt = types.StringValue(installed.Format(time.RFC3339))
		}
	}
	diags.Append(state.Set(ctx, plan)...)
}

func (r *hostReadyResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}
