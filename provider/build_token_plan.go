package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
)

// Terraform plans a replacement in two calls. The second has no prior state, and
// only this key, set by the first, tells it from a create.
const tokenPlannedOnState privateKey[bool] = "planned"

const nothingOnApply = "Nothing, until triggers change."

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

	var held *install.Held
	switch {
	case state != nil:
		held = state.held(ctx, req.Private, diags)
		tokenPlannedOnState.set(ctx, resp.Private, true, diags)
	case tokenPlannedOnState.get(ctx, req.Private, diags):
		diags.AddAttributeError(path.Root("triggers"), "A build token cannot be replaced",
			"-replace and replace_triggered_by do not reinstall a host, because a reinstall must be an edit that can be reviewed. "+
				"Change triggers, with allow_reinstall = true if the machine is in use. To follow another resource, put one of its values in triggers.")
		return
	}

	plan.predict(ctx, state, held, diags)
	diags.Append(resp.Plan.Set(ctx, plan)...)
	if r.canAsk() && !diags.HasError() {
		r.checkLive(ctx, plan, held, diags)
	}
}

// predict fills in the computed attributes. They follow from the configuration
// and the prior state alone, so that the apply's own plan cannot differ.
func (m *buildTokenModel) predict(ctx context.Context, state *buildTokenModel, held *install.Held, diags *diag.Diagnostics) {
	unknown := types.StringUnknown()
	m.buildModel, m.OnApply = buildModel{unknown, unknown, unknown, unknown, types.BoolUnknown()}, unknown
	switch {
	case held != nil && !allKnown(ctx, m.Triggers):
	case held == nil || digestOf(ctx, m.Triggers, diags) != held.Triggers:
		if allKnown(ctx, m.RecordOnly, m.IfInUse, m.AllowReinstall, m.Boot) {
			m.OnApply = types.StringValue(m.worstCase(held))
		}
	case m.HostID.Equal(state.HostID):
		m.buildModel, m.OnApply = state.buildModel, state.OnApply
		if install.Status(state.Status.ValueString()).Ended() {
			m.ISOMounted = types.BoolValue(false) // an update, if it was true, which ejects the image
		}
	case held.VM == "":
		m.OnApply = state.OnApply
	case !m.HostID.IsUnknown():
		m.OnApply = types.StringValue("If the host has a new VM: " + m.worstCase(nil))
	}
}

func (m buildTokenModel) worstCase(held *install.Held) string {
	action := "Installs the machine"
	if choice[install.Boot](m.Boot) == install.BootNone {
		action = "Arms the host for an install"
	}
	// The old build's id makes each reinstall's text new, so that the plan always shows it.
	replacing := ""
	if held != nil {
		replacing = ", replacing build " + held.BuildID[:min(8, len(held.BuildID))]
	}
	switch ifInUse := choice[install.IfInUse](m.IfInUse); {
	case m.RecordOnly.ValueBool():
		return "Records the triggers" + replacing + ". Installs nothing."
	case held != nil && m.AllowReinstall.ValueBool():
		return "ERASES the machine and reinstalls it, even if it is in use" + replacing + "."
	case held == nil && ifInUse == install.Erase:
		return "ERASES the machine and installs it, even if it is in use."
	case held == nil && m.AllowReinstall.ValueBool():
		return action + " unless it is in use, or finishes an interrupted reinstall that ERASES it."
	case held == nil && ifInUse == install.Adopt:
		return action + ", or adopts it untouched if it is in use."
	default:
		return action + replacing + ". Refuses if it is in use."
	}
}

// checkLive asks Foreman and the BMC what applying would do now. It runs again at apply.
func (r *buildTokenResource) checkLive(ctx context.Context, plan buildTokenModel, held *install.Held, diags *diag.Diagnostics) {
	if r.client(diags) == nil {
		return
	}
	if allKnown(ctx, plan.BMC) {
		bmc := bmcSettings(ctx, plan.BMC, diags)
		r.checkBMCAccount(bmc, diags)
		if plan.HostID.IsUnknown() {
			if err := r.installer.Machines.Assign(bmc.Address, nil); err != nil {
				diags.AddAttributeError(bmcPath.AtName("address"), "Two hosts name one BMC", sentence(err.Error()))
			}
		}
	}
	if diags.HasError() {
		return
	}
	if !allKnown(ctx, plan.HostID, plan.Triggers, plan.RecordOnly, plan.IfInUse, plan.AllowReinstall, plan.Boot, plan.BootMode, plan.BMC) {
		r.warnOfUnknowns(ctx, plan, held, diags)
		return
	}
	notes, err := r.installer.Check(ctx, r.buildRequest(ctx, plan, held, 0, diags))
	r.report(diags, notes, err)
}

// warnOfUnknowns names a host that may be erased by a plan that cannot be checked yet.
func (r *buildTokenResource) warnOfUnknowns(ctx context.Context, plan buildTokenModel, held *install.Held, diags *diag.Diagnostics) {
	if held == nil || plan.RecordOnly.ValueBool() || plan.AllowReinstall.Equal(types.BoolValue(false)) {
		return
	}
	if allKnown(ctx, plan.Triggers) && digestOf(ctx, plan.Triggers, diags) == held.Triggers {
		return
	}
	name := held.Host.String()
	if host, err := r.foreman.RecentHost(ctx, held.Host); err == nil {
		name = host.Name
	}
	r.warn(diags, install.Note{
		Summary: "This apply may ERASE and reinstall host " + name,
		Detail:  "Some of its token's settings are known only after apply. If triggers then differ and allow_reinstall is true, the machine is reinstalled.",
	})
}

func allKnown(ctx context.Context, values ...attr.Value) bool {
	return !slices.ContainsFunc(values, func(value attr.Value) bool {
		raw, err := value.ToTerraformValue(ctx)
		return err != nil || !raw.IsFullyKnown()
	})
}
