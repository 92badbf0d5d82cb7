package machine

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type powerStateResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*powerStateResource)(nil)
	_ resource.ResourceWithValidateConfig = (*powerStateResource)(nil)
)

type onDestroy string

const (
	leaveOnDestroy onDestroy = "leave"
	offOnDestroy   onDestroy = "off"
)

// discoveredSystem spares a refresh the Redfish requests that find the machine.
const discoveredSystem shared.PrivateKey[redfishSystem] = "system"

// sawWrongMachine is set by a refresh that found another machine at the BMC's address. The error is left
// to the plan: a refresh does not see the configuration, so its error would block the edit that fixes it.
const sawWrongMachine shared.PrivateKey[bool] = "wrong_machine"

type redfishSystem struct{ Address, Path string }

type powerStateModel struct {
	powerTarget
	State           types.String   `tfsdk:"state"`
	BuildID         types.String   `tfsdk:"build_id"`
	OnDestroy       types.String   `tfsdk:"on_destroy"`
	AllowWhileArmed types.Bool     `tfsdk:"allow_while_armed"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
	Disruption      types.Bool     `tfsdk:"disruption"`
}

// NewPowerStateResource returns foreman_power_state.
func NewPowerStateResource() resource.Resource { return &powerStateResource{} }

func (r *powerStateResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_power_state"
}

func (r *powerStateResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"state": schema.StringAttribute{Required: true, Validators: shared.OneOf(power.On, power.Off), MarkdownDescription: "`on` or `off`."},
		"build_id": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The `build_id` of the host's wait. A reinstall leaves a machine on, and with this the same apply turns it off again.",
		},
		"on_destroy": shared.ChoiceAttribute("What destroying this resource does: `leave` the machine as it is, or turn it `off`.", leaveOnDestroy,
			offOnDestroy),
		"allow_while_armed": shared.OffByDefault("Change the power even if the host is in build mode, which can start an install or cut one short."),
		"disruption":        shared.DisruptionAttribute("turn a machine off, or start an armed one"),
		"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
			Create: true, Update: true, Delete: true,
			CreateDescription: shared.PowerTimeoutDescription, UpdateDescription: "The same, for an update.",
			DeleteDescription: "The same, for `on_destroy = \"off\"`.",
		}),
	}
	maps.Copy(attributes, powerTargetAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Keeps a machine on or off. Each plan reads the power state; a BMC that cannot be read gives a warning and blocks nothing.\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts`, `edit_hosts` and the four `*_params`, and `power_hosts` for a VM or `foreman://`.",
		Attributes: attributes,
	}
}

func (r *powerStateResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validatePowerTarget(ctx, req.Config, &resp.Diagnostics)
}

func (r *powerStateResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *powerStateModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan == nil {
		r.announceDestroy(ctx, state, req.Private, &resp.Diagnostics)
		return
	}
	plan.Disruption = shared.Disruption(plan.mayDisrupt(ctx, state, &resp.Diagnostics))
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	record := shared.HostRecordKey.Get(ctx, req.Private, &resp.Diagnostics)
	host := checkPowerTarget(ctx, r.ProviderData, plan.powerTarget, record, &resp.Diagnostics)
	if r.IsConfigured() && !resp.Diagnostics.HasError() {
		r.checkMachine(ctx, *plan, state, record, sawWrongMachine.Get(ctx, req.Private, &resp.Diagnostics), &resp.Diagnostics)
	}
	// Only a warning, since the same apply may first finish the install.
	if host != nil && host.Build && !plan.AllowWhileArmed.ValueBool() && state != nil && !plan.State.Equal(state.State) {
		r.Warn(&resp.Diagnostics, install.Note{
			Summary: "The power of host " + host.Name + " is not changed while it is armed",
			Detail:  "If the host is still in build mode when this change is applied, the change is refused, unless allow_while_armed is set.",
		})
	}
}

// announceDestroy warns of a power-off that the plan would show only as a resource that goes.
func (r *powerStateResource) announceDestroy(ctx context.Context, state *powerStateModel, private shared.PrivateState, diags *diag.Diagnostics) {
	if state == nil || !r.IsConfigured() || shared.Choice[onDestroy](state.OnDestroy) != offOnDestroy || shared.Choice[power.State](state.State) == power.Off {
		return
	}
	request := state.request(ctx, shared.HostRecordKey.Get(ctx, private, diags), diags)
	target, _ := r.Installer.Locate(ctx, request) // the apply reports a failure
	r.Warn(diags, install.Note{
		Summary: "This apply TURNS OFF " + request.Subject(target.Host),
		Detail: "It destroys a power state whose on_destroy is \"off\". To leave the machine running, first apply on_destroy = \"leave\" " +
			"(in modules/rack, power_on_destroy). If it was only renamed, add a moved block.",
	})
}

// checkMachine asks the BMC, if the plan turns the machine off or says something new about which one it is.
func (r *powerStateResource) checkMachine(
	ctx context.Context, plan powerStateModel, state *powerStateModel, record *hosts.RecordKey, suspect bool, diags *diag.Diagnostics,
) {
	if !plan.isKnown(ctx) {
		return
	}
	request := plan.request(ctx, record, diags)
	sends := state == nil || plan.maySendCommand(ctx, *state, diags)
	newSerial := request.BMC.Serial != "" && (sends || request.BMC.Serial != shared.BMCSettings(ctx, state.BMC, diags).Serial)
	var notes []install.Note
	var err error
	switch {
	case sends && shared.Choice[power.State](plan.State) == power.Off:
		notes, err = r.Installer.CheckPowerOff(ctx, request)
	case suspect, newSerial:
		notes, err = r.Installer.VerifyMachine(ctx, request)
	}
	r.Report(diags, notes, err)
}

// mayDisrupt reports whether the apply may turn the machine off, or start the install of an armed one.
func (m powerStateModel) mayDisrupt(ctx context.Context, state *powerStateModel, diags *diag.Diagnostics) bool {
	isHarmless := shared.Choice[power.State](m.State) == power.On && m.AllowWhileArmed.Equal(types.BoolValue(false))
	return !isHarmless && (state == nil || m.maySendCommand(ctx, *state, diags))
}

// maySendCommand reports whether an update shows another power state, another machine or another build.
func (m powerStateModel) maySendCommand(ctx context.Context, state powerStateModel, diags *diag.Diagnostics) bool {
	return shared.Choice[power.State](m.State) != shared.Choice[power.State](state.State) || m.HostID != state.HostID ||
		!m.BuildID.IsNull() && m.BuildID != state.BuildID ||
		shared.BMCSettings(ctx, m.BMC, diags).Address != shared.BMCSettings(ctx, state.BMC, diags).Address
}

func (r *powerStateResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan powerStateModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	plan.Disruption = types.BoolNull()
	if !resp.Diagnostics.HasError() {
		r.apply(ctx, plan, plan.Timeouts.Create, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *powerStateResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state powerStateModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	plan.Disruption = types.BoolNull()
	// An edit that shows no change of power or machine sends no command, and works on a dead BMC.
	if !plan.maySendCommand(ctx, state, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		return
	}
	r.apply(ctx, plan, plan.Timeouts.Update, &resp.State, resp.Private, &resp.Diagnostics)
}

func (r *powerStateResource) apply(
	ctx context.Context, plan powerStateModel, timeout shared.TimeoutOf, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics,
) {
	notes, err := r.setPower(ctx, plan, shared.Choice[power.State](plan.State), timeout, private, diags)
	r.Report(diags, notes, err)
	if diags.HasError() {
		return
	}
	diags.Append(state.Set(ctx, plan)...)
	r.RememberRecord(ctx, plan.HostID, private, diags)
	// A plan stores nothing, so every plan would look for the system again until the next apply.
	if target, err := r.Installer.Locate(ctx, plan.request(ctx, nil, diags)); err == nil {
		if address := target.Route.Endpoint.Address; r.Installer.Machines.SystemPath(address) != "" {
			discoveredSystem.Set(ctx, private, redfishSystem{address.String(), r.Installer.Machines.SystemPath(address)}, diags)
		}
	}
}

func (r *powerStateResource) setPower(
	ctx context.Context, model powerStateModel, want power.State, timeout shared.TimeoutOf, private shared.PrivateState, diags *diag.Diagnostics,
) ([]install.Note, error) {
	ctx, cancel, request := powerRequest(ctx, r.ProviderData, model.powerTarget, shared.HostRecordKey.Get(ctx, private, diags), timeout, diags)
	defer cancel()
	if diags.HasError() {
		return nil, nil
	}
	request.WhileArmed = model.AllowWhileArmed.ValueBool()
	return r.Installer.SetPower(ctx, request, want)
}

func (r *powerStateResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state powerStateModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() {
		return
	}
	r.RememberRecord(ctx, state.HostID, resp.Private, diags)
	ctx, cancel, request := powerRequest(ctx, r.ProviderData, state.powerTarget, shared.HostRecordKey.Get(ctx, resp.Private, diags), state.Timeouts.Read, diags)
	defer cancel()
	if diags.HasError() {
		return
	}

	target, err := r.Installer.Locate(ctx, request)
	host := target.Host
	if host != nil {
		r.Warn(diags, install.Alerts(host)...)
	}
	actual := power.Unknown
	if err == nil {
		actual, err = r.readPower(ctx, target, resp.Private, diags)
	}
	isWrong := errors.Is(err, machine.ErrWrongMachine)
	if isWrong || sawWrongMachine.Get(ctx, req.Private, diags) {
		sawWrongMachine.Set(ctx, resp.Private, isWrong, diags)
	}
	switch {
	case errors.Is(err, machine.ErrOtherIdentity):
		r.Warn(diags, install.OtherIdentity(host, err))
	case isWrong:
		diags.AddWarning("The power of "+request.Subject(host)+" was not read from the right machine",
			shared.Explain(err)+"\n\nA refresh uses the bmc settings of the last apply. The plan checks those in the configuration.")
	case err != nil:
		diags.AddWarning("The power of "+request.Subject(host)+" could not be read", shared.Explain(err)+"\n\nThe plan assumes that it has not changed.")
	case actual == power.Unknown:
		diags.AddWarning("The power of "+request.Subject(host)+" is neither on nor off", "It is probably changing. The plan assumes that it is as before.")
	case actual != shared.Choice[power.State](state.State):
		state.State = types.StringValue(string(actual))
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

// readPower uses the Redfish system path in the private state, and keeps that up to date.
func (r *powerStateResource) readPower(ctx context.Context, target install.Target, private shared.PrivateState, diags *diag.Diagnostics) (power.State, error) {
	route := target.Route
	address := route.Endpoint.Address.String()
	if known := discoveredSystem.Get(ctx, private, diags); known.Address == address {
		route.Endpoint.Address.SystemPath = known.Path
	}
	state, systemPath, err := r.Installer.Machines.RefreshPowerState(ctx, route, target.Marker)
	// A failure forgets the path, in case it was the cause.
	var found redfishSystem
	if systemPath != "" {
		found = redfishSystem{address, systemPath}
	}
	discoveredSystem.Set(ctx, private, found, diags)
	return state, err
}

func (r *powerStateResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state powerStateModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() || shared.Choice[onDestroy](state.OnDestroy) != offOnDestroy {
		return
	}
	notes, err := r.setPower(ctx, state, power.Off, state.Timeouts.Delete, req.Private, &resp.Diagnostics)
	// A machine that cannot be reached any more must not keep its records alive.
	gone := errors.Is(err, power.ErrUnreachable) || errors.Is(err, power.ErrLogin) || errors.Is(err, foreman.ErrNotFound)
	if failure, ok := errors.AsType[*install.Failure](err); ok && gone {
		notes, err = append(notes, install.Note{
			Summary: failure.Summary,
			Detail: shared.Sentence(failure.Err.Error()) + "\n\nThe resource was removed all the same. The machine may still be on: " +
				"turn it off by other means.",
		}), nil
	}
	r.Report(&resp.Diagnostics, notes, err)
}
