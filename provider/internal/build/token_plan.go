package build

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/shared"
)

// Terraform plans a replacement in two calls. The second has no prior state, and
// only this key, set by the first, tells it from a create.
const tokenPlannedOnState shared.PrivateKey[bool] = "planned"

// turnOnApply is what an update does about each kind of unfinished turn.
var turnOnApply = map[install.TurnStatus]string{
	install.TurnOpen:   "Finishes the turn that an earlier run left open. Installs nothing.",
	install.TurnFailed: "Fails while this host's failed turn stops its rollout. Installs nothing.",
}

func (r *buildTokenResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan buildTokenModel
	var state *buildTokenModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}

	var prior *install.PriorState
	switch {
	case state != nil:
		prior = state.prior(ctx, req.Private, diags)
		tokenPlannedOnState.Set(ctx, resp.Private, true, diags)
	case tokenPlannedOnState.Get(ctx, req.Private, diags):
		diags.AddAttributeError(path.Root("triggers"), "A build token cannot be replaced",
			"-replace and replace_triggered_by do not reinstall a host, because a reinstall must be an edit that can be reviewed. "+
				"Change triggers, with allow_reinstall = true if the machine is in use. To follow another resource, put one of its values in triggers.")
		return
	}

	plan.planComputed(ctx, state, prior, diags)
	if r.IsConfigured() && !diags.HasError() {
		edited := state == nil || !plan.BMC.Equal(state.BMC) || !plan.HostID.Equal(state.HostID)
		found := r.checkLive(ctx, plan, prior, edited, diags)
		// Terraform stops an apply whose own plan no longer has this value.
		if found.NoInstall && plan.Installs.IsUnknown() {
			plan.Installs = types.BoolValue(false)
		}
	}
	plan.Disruption = shared.Disruption(r.mayErase(ctx, plan, prior, diags))
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// mayErase reports whether the apply may install, and has consent for a machine in use.
func (r *buildTokenResource) mayErase(ctx context.Context, plan buildTokenModel, prior *install.PriorState, diags *diag.Diagnostics) bool {
	worst := plan.withWorstCases(ctx)
	switch {
	case !plan.Installs.IsUnknown() || plan.recordsOnly(prior) || diags.HasError():
		return false
	case prior != nil:
		return worst.AllowReinstall.ValueBool()
	case shared.Choice[install.IfInUse](worst.IfInUse) == install.Erase:
		return true
	default:
		return worst.AllowReinstall.ValueBool() && (!r.IsConfigured() || r.Installer.MayFinishReinstall(ctx, r.planRequest(ctx, plan, nil, diags)))
	}
}

// planRequest has the worst case for each setting that is not known yet.
func (r *buildTokenResource) planRequest(ctx context.Context, plan buildTokenModel, prior *install.PriorState, diags *diag.Diagnostics) install.Request {
	request := buildRequest(ctx, r.ProviderData, plan.withWorstCases(ctx), prior, 0, diags)
	request.NewHost = idtag.From(ctx).HostID
	return request
}

// planComputed fills in the computed attributes. They follow from the configuration
// and the prior state alone, so that the apply's own plan cannot differ.
func (m *buildTokenModel) planComputed(ctx context.Context, state *buildTokenModel, prior *install.PriorState, diags *diag.Diagnostics) {
	unknown := types.StringUnknown()
	m.buildModel, m.OnApply = buildModel{unknown, unknown, unknown, unknown, types.BoolUnknown()}, unknown
	m.Installs = types.BoolUnknown()
	m.Turn = types.StringNull()
	switch {
	case state != nil:
		m.Adopted = state.Adopted
	case m.Adopt.Equal(types.BoolValue(false)):
		m.Adopted = types.BoolNull()
	default:
		m.Adopted = m.Adopt
	}
	// An unfinished turn in the state makes this an update, which may or may not finish it.
	if state != nil && !state.Turn.IsNull() {
		m.Turn = unknown
	}
	switch {
	case prior != nil && !shared.AllKnown(ctx, m.Triggers):
	case prior == nil || shared.TriggersDigest(ctx, m.Triggers, diags) != prior.Triggers:
		if shared.AllKnown(ctx, m.RecordOnly, m.Adopt, m.IfInUse, m.AllowReinstall, m.Boot) {
			m.OnApply = types.StringValue(m.onApplyText(prior))
		}
	case m.HostID.Equal(state.HostID):
		m.buildModel, m.OnApply, m.Installs = state.buildModel, state.OnApply, state.Installs
		if text, isUnfinished := turnOnApply[shared.Choice[install.TurnStatus](state.Turn)]; isUnfinished {
			m.OnApply = types.StringValue(text)
		}
		if marker.Status(state.Status.ValueString()).Ended() {
			m.ISOMounted = types.BoolValue(false) // an update, if it was true, which ejects the image
		}
	case prior.VM == "":
		m.OnApply, m.Installs = state.OnApply, types.BoolValue(false)
		if !state.Turn.IsNull() {
			m.OnApply = unknown // the host may turn out to be the same
		}
	case !m.HostID.IsUnknown():
		// The token has state, so adopt has had its one effect.
		withoutAdopt := *m
		withoutAdopt.Adopt = types.BoolNull()
		m.OnApply = types.StringValue("If the host has a new VM: " + withoutAdopt.onApplyText(nil))
	}
}

func (m buildTokenModel) onApplyText(prior *install.PriorState) string {
	const overwrites = " An install overwrites its disks."
	action := "Installs the machine"
	if shared.Choice[install.Boot](m.Boot) == install.BootNone {
		action = "Arms the host for an install"
	}
	// The old build's id makes each reinstall's text new, so that the plan always shows it.
	replacing := ""
	if prior != nil {
		replacing = ", replacing build " + prior.BuildID[:min(8, len(prior.BuildID))]
	}
	switch ifInUse := shared.Choice[install.IfInUse](m.IfInUse); {
	case m.recordsOnly(prior):
		return "Records the triggers" + replacing + ". Installs nothing."
	case prior != nil && m.AllowReinstall.ValueBool():
		return "ERASES the machine and reinstalls it, even if it is in use" + replacing + "."
	case prior == nil && ifInUse == install.Erase:
		return "ERASES the machine and installs it, even if it is in use."
	case prior == nil && m.AllowReinstall.ValueBool():
		return action + " unless it is in use, or finishes an interrupted reinstall that ERASES it."
	case prior == nil && ifInUse == install.Adopt:
		return action + ", or adopts it untouched if it is in use." + overwrites
	default:
		return action + replacing + ". Refuses if it is in use." + overwrites
	}
}

// checkLive asks Foreman and the BMC what applying would do now. It runs again at apply.
func (r *buildTokenResource) checkLive(
	ctx context.Context, plan buildTokenModel, prior *install.PriorState, edited bool, diags *diag.Diagnostics,
) install.Plan {
	if r.RequireClient(diags) == nil {
		return install.Plan{}
	}
	bmc, bmcKnown := shared.BMCSettings(ctx, plan.BMC, diags), shared.AllKnown(ctx, plan.BMC)
	if bmcKnown {
		r.CheckBMCAccount(bmc, diags)
	}
	if bmcKnown && plan.HostID.IsUnknown() {
		if err := r.Installer.Machines.Assign(bmc.Address, nil); err != nil {
			diags.AddAttributeError(shared.BMCPath.AtName("address"), "Two hosts name one BMC", shared.Sentence(err.Error()))
		}
	}
	r.Report(diags, nil, r.Installer.CheckHostEdit(foreman.ID(plan.HostID.ValueInt64()), bmc.Replaces))
	if diags.HasError() {
		return install.Plan{}
	}

	request := r.planRequest(ctx, plan, prior, diags)
	request.Edited = edited
	settingsKnown := bmcKnown && shared.AllKnown(ctx, plan.RecordOnly, plan.Adopt, plan.IfInUse, plan.AllowReinstall, plan.Boot, plan.BootMode)
	sameTriggers := prior != nil && shared.AllKnown(ctx, plan.Triggers) && request.Triggers == prior.Triggers
	var found install.Plan
	var err error
	switch {
	case prior == nil && plan.HostID.IsUnknown():
		found, err = r.Installer.CheckNewHost(ctx, request, settingsKnown)
	case settingsKnown && shared.AllKnown(ctx, plan.HostID, plan.Triggers):
		found, err = r.Installer.Check(ctx, request)
	case request.RecordOnly, sameTriggers && (prior.VM == "" || request.Host == prior.Host):
	default:
		found = r.Installer.CheckUnknown(ctx, request)
	}
	r.Report(diags, found.Notes, err)
	return found
}

// withWorstCases gives each consent that is not known yet the value that allows the most.
func (m buildTokenModel) withWorstCases(ctx context.Context) buildTokenModel {
	if m.AllowReinstall.IsUnknown() {
		m.AllowReinstall = types.BoolValue(true)
	}
	if m.IfInUse.IsUnknown() {
		m.IfInUse = types.StringValue(string(install.Erase))
	}
	if !shared.AllKnown(ctx, m.Triggers) {
		m.Triggers = types.MapNull(types.StringType)
	}
	if !shared.AllKnown(ctx, m.Rollout) {
		m.Rollout = types.ObjectNull(m.Rollout.AttributeTypes(ctx))
	}
	return m
}
