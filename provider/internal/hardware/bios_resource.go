package hardware

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type biosResource struct{ shared.Resource }

var (
	_ resource.ResourceWithModifyPlan     = (*biosResource)(nil)
	_ resource.ResourceWithValidateConfig = (*biosResource)(nil)
)

// NewBIOSResource returns the foreman_bios resource.
func NewBIOSResource() resource.Resource { return &biosResource{} }

func (r *biosResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_bios"
}

// request needs settings that are known. Check diags before using the result.
func (r *biosResource) request(ctx context.Context, model biosModel, private shared.PrivateState, diags *diag.Diagnostics) install.BIOSRequest {
	request := install.BIOSRequest{PowerRequest: model.request(ctx, r.ProviderData, diags), Settings: model.settings(ctx, diags)}
	request.Record = shared.HostRecordKey.Get(ctx, private, diags)
	return request
}

func (r *biosResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan biosModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.stage(ctx, plan, plan.Timeouts.Create, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *biosResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan biosModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	switch {
	case resp.Diagnostics.HasError():
	case plan.Pending.IsUnknown():
		r.stage(ctx, plan, plan.Timeouts.Update, &resp.State, resp.Private, &resp.Diagnostics)
	default:
		// The plan shows no change of settings or machine, so this writes nothing, and works on a dead BMC.
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *biosResource) stage(
	ctx context.Context, plan biosModel, timeout shared.TimeoutOf, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics,
) {
	request := r.request(ctx, plan, private, diags)
	limit := timeout.Configured(ctx, diags)
	if diags.HasError() {
		return
	}
	request.Limits = r.PowerLimits(shared.ShutdownModel{}, request.BMC, limit)
	bounded, cancel := context.WithTimeout(ctx, shared.ShutdownModel{}.Overall(limit))
	defer cancel()
	result, notes, err := r.Installer.StageBIOS(bounded, request)
	r.Report(diags, notes, err)
	reportProblems(result, diags)
	if diags.HasError() {
		return
	}
	plan.Revision = revisionOf(request.Settings)
	plan.setPending(ctx, result.Pending().Names(), diags)
	diags.Append(state.Set(ctx, plan)...)
	r.RememberRecord(ctx, plan.HostID, private, diags)
	// A machine that is off cannot run without them.
	if result.Power == power.On {
		r.warnOfRestart(result.Subject, plan, diags)
	}
}

func (r *biosResource) warnOfRestart(subject string, model biosModel, diags *diag.Diagnostics) {
	if pending := shared.Strings(model.Pending.Elements()); len(pending) > 0 {
		r.Warn(diags, install.Note{Summary: "BIOS settings of " + subject + " wait for a restart",
			Detail: "Staged, and not in effect until the machine next starts: " + strings.Join(pending, ", ") +
				". An install or a foreman_reboot applies them."})
	}
}

func (r *biosResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state biosModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() {
		return
	}
	r.RememberRecord(ctx, state.HostID, resp.Private, diags)
	// An error here would block the edit that fixes it, since a refresh does not see the configuration.
	var unusable diag.Diagnostics
	request := r.request(ctx, state, resp.Private, &unusable)
	if unusable.HasError() {
		diags.AddWarning("The BIOS settings of "+request.Subject(nil)+" could not be read", unusable.Errors()[0].Detail())
		return
	}
	switch result, err := r.Installer.RefreshBIOS(ctx, request); {
	case errors.Is(err, machine.ErrWrongMachine):
		diags.AddWarning("The BIOS settings of "+result.Subject+" were not read from the right machine",
			shared.Explain(err)+"\n\nA refresh uses the bmc settings of the last apply.")
	case err != nil:
		diags.AddWarning("The BIOS settings of "+result.Subject+" could not be read", shared.Explain(err)+"\n\nThe plan assumes that they have not changed.")
	default:
		state.showDrift(ctx, result.BIOSStatus, diags)
		diags.Append(resp.State.Set(ctx, state)...)
		r.warnOfRestart(result.Subject, state, diags)
	}
}

func (r *biosResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
