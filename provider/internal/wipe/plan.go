package wipe

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *wipeResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *wipeModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || plan == nil {
		return
	}
	if plan.hasTriggersOf(ctx, state, diags) {
		plan.checkSameMachine(*state, diags)
		plan.resultModel = state.resultModel
	} else {
		plan.planUnknownResult(ctx, state)
		if r.IsConfigured() && r.RequireClient(diags) != nil {
			r.checkLive(ctx, plan, recordKey.Get(ctx, req.Private, diags), diags)
		}
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// checkSameMachine keeps the state from saying that a machine has been wiped when it was another.
func (m wipeModel) checkSameMachine(state wipeModel, diags *diag.Diagnostics) {
	if !m.AllowErase.IsUnknown() && !strings.EqualFold(m.serial(), state.serial()) {
		diags.AddAttributeError(path.Root("allow_erase"), "This wipe was of another machine",
			"It erased the machine with serial number "+state.serial()+", and allow_erase now names "+m.serial()+", which has not been wiped. "+
				"That happens when a list under count shifts.\n\nUndo the edit. To wipe that machine, change triggers too.")
	}
}

func (m *wipeModel) planUnknownResult(ctx context.Context, state *wipeModel) {
	unknown := types.StringUnknown()
	m.resultModel = resultModel{unknown, unknown, types.ListUnknown(diskType), unknown, unknown, shared.Disruption(true), unknown}
	// Triggers that are not known yet may turn out to be the state's.
	if !m.AllowErase.IsUnknown() && (state == nil || shared.AllKnown(ctx, m.Triggers)) {
		m.OnApply = types.StringValue("ERASES every disk of the machine with serial number " + m.serial() + ", even if it is in use.")
	}
}

// checkLive asks Foreman and the BMC what applying would do now. It runs again at apply,
// and Terraform stops an apply whose own plan no longer has the values that this sets.
func (r *wipeResource) checkLive(ctx context.Context, plan *wipeModel, record *hosts.RecordKey, diags *diag.Diagnostics) {
	request := plan.request(ctx, r.ProviderData, record, 0, diags)
	if !shared.AllKnown(ctx, plan.HostID, plan.AllowErase, plan.Triggers, plan.Method, plan.BootMode, plan.BMC, plan.Shutdown) {
		notes, err := r.Installer.CheckUnknownWipe(ctx, request, idtag.From(ctx).HostID)
		r.Report(diags, notes, err)
		return
	}
	r.CheckBMCAccount(request.BMC, diags)
	if diags.HasError() {
		return
	}
	found, notes, err := r.Installer.CheckWipe(ctx, request)
	r.Report(diags, notes, err)
	if err != nil {
		return
	}
	plan.LastInstall = types.StringValue(found.LastInstall)
	plan.Disruption = shared.Disruption(!found.NoErase)
}
