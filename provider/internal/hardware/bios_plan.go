package hardware

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *biosResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *biosModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}
	if state != nil {
		r.warnOfPending(ctx, *state, plan, diags)
	}
	if plan == nil || !plan.hasKnownSettings(ctx) {
		return
	}
	plan.Revision = revisionOf(plan.settings(ctx, diags))
	plan.Pending = types.SetUnknown(types.StringType)
	if state != nil && plan.asksTheSameAs(ctx, *state, diags) {
		plan.Pending = state.Pending
	} else if r.IsConfigured() && shared.AllKnown(ctx, plan.BMC) {
		r.checkAgainstMachine(ctx, *plan, req.Private, diags)
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// checkAgainstMachine asks the BMC of a host that is still to be made too, if its address is known.
func (r *biosResource) checkAgainstMachine(ctx context.Context, plan biosModel, private shared.PrivateState, diags *diag.Diagnostics) {
	request := r.request(ctx, plan, private, diags)
	if diags.HasError() || request.Host == 0 && request.BMC.Address.Host == "" {
		return
	}
	if plan.HostID.IsUnknown() {
		// The host's MACs may yet confirm the machine.
		request.BMC.RequireIdentity = nil
	}
	result, notes, err := r.Installer.PlanBIOS(ctx, request)
	r.Report(diags, notes, err)
	reportProblems(result, diags)
}

func reportProblems(result install.BIOSResult, diags *diag.Diagnostics) {
	for _, problem := range result.Problems {
		at := path.Root("attributes").AtMapKey(problem.Setting)
		if problem.Setting == power.SecureBootSetting || problem.Setting == power.BootOrderSetting {
			at = path.Root(problem.Setting)
		}
		diags.AddAttributeError(at, "Cannot set "+problem.Setting+" on "+result.Subject, shared.Sentence(problem.Error()))
	}
}

// warnOfPending tells of the staged settings that a plan drops. The plan is nil for a destroy.
func (r *biosResource) warnOfPending(ctx context.Context, state biosModel, plan *biosModel, diags *diag.Diagnostics) {
	dropped := slices.DeleteFunc(shared.Strings(state.Pending.Elements()), func(name string) bool { return plan != nil && plan.mayDeclare(name) })
	if len(dropped) == 0 {
		return
	}
	subject := install.PowerRequest{Host: state.hostID(), BMC: shared.BMCSettings(ctx, state.BMC, diags)}.Subject(nil)
	diags.AddWarning("BIOS settings stay staged on "+subject, "These are no longer declared, but its next start still applies them: "+
		strings.Join(dropped, ", ")+". To take one back, first declare the value that is in effect.")
}

func (m biosModel) mayDeclare(name string) bool {
	switch name {
	case power.SecureBootSetting:
		return !m.SecureBoot.IsNull()
	case power.BootOrderSetting:
		return m.BootFirst.IsUnknown() || len(m.BootFirst.Elements()) > 0
	default:
		return m.Attributes.IsUnknown() || m.Attributes.Elements()[name] != nil
	}
}
