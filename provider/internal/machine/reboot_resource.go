package machine

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// rebootResource acts only in Update, so that a rename, a lost state or a
// replacement, all of which create it, restart nothing.
type rebootResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*rebootResource)(nil)
	_ resource.ResourceWithValidateConfig = (*rebootResource)(nil)
)

type rebootModel struct {
	powerTarget
	Triggers   types.Map      `tfsdk:"triggers"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
	Disruption types.Bool     `tfsdk:"disruption"`
}

// NewRebootResource returns the foreman_reboot resource.
func NewRebootResource() resource.Resource { return &rebootResource{} }

func (r *rebootResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_reboot"
}

func (r *rebootResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"triggers": schema.MapAttribute{Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Any values. Each change restarts the machine once."},
		"disruption": shared.DisruptionAttribute("restart the machine"),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Update: true, CreateDescription: "Has no effect, since creating the resource restarts nothing.",
			UpdateDescription: shared.PowerTimeoutDescription,
		}),
	}
	maps.Copy(attributes, powerTargetAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Restarts a machine once for each change of `triggers`: shuts it down, waits until it is off, and powers it on. " +
			"A machine that is off is only powered on. Creating or destroying the resource restarts nothing. " +
			"It refuses a host in build mode, where a restart could begin or cut an install. " +
			"With `host_id`, Foreman records each restart, so an old state or a killed apply does not cause a second one, " +
			"and two resources of one host with equal `triggers` share one restart.\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts`, `edit_hosts` and the four `*_params`, and `power_hosts` for a VM or `foreman://`.",
		Attributes: attributes,
	}
}

func (r *rebootResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validatePowerTarget(ctx, req.Config, &resp.Diagnostics)
}

func (m rebootModel) restarts(ctx context.Context, state rebootModel, diags *diag.Diagnostics) bool {
	return !shared.AllKnown(ctx, m.Triggers) || shared.TriggersDigest(ctx, m.Triggers, diags) != shared.TriggersDigest(ctx, state.Triggers, diags)
}

// lastReboot is the number of the host's last restart that the state knows of.
const lastReboot shared.PrivateKey[int] = "last_reboot"

func (m rebootModel) rebootRequest(
	ctx context.Context, target install.PowerRequest, state rebootModel, private shared.PrivateState, diags *diag.Diagnostics,
) install.RebootRequest {
	return install.RebootRequest{
		PowerRequest: target,
		Triggers:     shared.TriggersDigest(ctx, m.Triggers, diags),
		Prior:        shared.TriggersDigest(ctx, state.Triggers, diags),
		After:        lastReboot.Get(ctx, private, diags),
	}
}

// skipEarlierReboots keeps the restarts that a host had before this resource from counting as its own.
func (r *rebootResource) skipEarlierReboots(ctx context.Context, hostID types.Int64, private shared.PrivateState, diags *diag.Diagnostics) {
	if r.IsConfigured() && r.Foreman != nil && shared.IsSet(hostID) {
		lastReboot.Set(ctx, private, r.Installer.LatestReboot(ctx, foreman.ID(hostID.ValueInt64())), diags)
	}
}

func (r *rebootResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *rebootModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || plan == nil {
		return
	}
	mayRestart := state != nil && plan.restarts(ctx, *state, diags)
	if r.IsConfigured() {
		record := shared.HostRecordKey.Get(ctx, req.Private, diags)
		host := checkPowerTarget(ctx, r.ProviderData, plan.powerTarget, record, diags)
		mayRestart = mayRestart && !diags.HasError() && r.checkRestart(ctx, *plan, *state, host, req.Private, diags)
	}
	plan.Disruption = shared.Disruption(mayRestart)
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// checkRestart checks and announces a change of triggers. It returns false if Foreman records that restart already.
func (r *rebootResource) checkRestart(
	ctx context.Context, plan, state rebootModel, host *foreman.Host, private shared.PrivateState, diags *diag.Diagnostics,
) bool {
	record := shared.HostRecordKey.Get(ctx, private, diags)
	request := plan.request(ctx, record, diags)
	subject := "a machine that is not known yet"
	if host != nil || request.BMC.Address.Host != "" {
		subject = request.Subject(host)
	}
	switch {
	case !shared.AllKnown(ctx, plan.Triggers):
		r.Warn(diags, install.Note{Summary: "This apply may restart " + subject,
			Detail: "Its triggers are known only after apply. It is restarted if they then differ."})
		return true
	case host != nil && plan.rebootRequest(ctx, request, state, private, diags).IsDone(host):
		return false
	case host != nil && host.Build:
		r.Report(diags, nil, install.RefuseRestartWhileArmed(host))
	case plan.isKnown(ctx):
		notes, err := r.Installer.CheckPowerOff(ctx, request)
		r.Report(diags, notes, err)
	}
	if !diags.HasError() {
		r.Warn(diags, install.Note{Summary: "This apply restarts " + subject,
			Detail: "Its triggers have changed. The shutdown is " + plan.Shutdown.ValueString() + "."})
	}
	return true
}

func (r *rebootResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan rebootModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.State.Raw = req.Plan.Raw
	r.skipEarlierReboots(ctx, plan.HostID, resp.Private, &resp.Diagnostics)
	r.RememberRecord(ctx, plan.HostID, resp.Private, &resp.Diagnostics)
}

func (r *rebootResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan, state rebootModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}
	if plan.restarts(ctx, state, diags) {
		record := shared.HostRecordKey.Get(ctx, req.Private, diags)
		bounded, cancel, request := powerRequest(ctx, r.ProviderData, plan.powerTarget, record, plan.Timeouts.Update, diags)
		defer cancel()
		if diags.HasError() {
			return
		}
		number, notes, err := r.Installer.Reboot(bounded, plan.rebootRequest(ctx, request, state, req.Private, diags))
		r.Report(diags, notes, err)
		// The state records a restart that has happened, so that the next apply makes no second one.
		if _, restarted := errors.AsType[install.BIOSError](err); diags.HasError() && !restarted {
			return
		}
		lastReboot.Set(ctx, resp.Private, number, diags)
	} else if plan.HostID != state.HostID {
		r.skipEarlierReboots(ctx, plan.HostID, resp.Private, diags)
	}
	plan.Disruption = types.BoolNull()
	diags.Append(resp.State.Set(ctx, plan)...)
	r.RememberRecord(ctx, plan.HostID, resp.Private, diags)
}

func (r *rebootResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state rebootModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	r.RememberRecord(ctx, state.HostID, resp.Private, &resp.Diagnostics)
}

func (r *rebootResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
