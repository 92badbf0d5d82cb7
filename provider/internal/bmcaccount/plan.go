package bmcaccount

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

func (r *accountResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, state *model
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() {
		return
	}
	if state != nil && (plan == nil || !plan.Username.Equal(state.Username)) {
		if name := state.Username.ValueString(); r.Installer.Machines.LogsInAs(name) {
			r.Warn(diags, install.Note{Summary: "BMC account " + name + " will not be removed",
				Detail: "The provider logs in with an account of that name, so it will only forget this one."})
		}
		state = nil
	}
	if plan == nil || state != nil && !plan.needsBMC(ctx, *state, diags) {
		return
	}
	diags.Append(req.Config.GetAttribute(ctx, passwordPath, &plan.Password)...)
	request := r.request(ctx, *plan, state, req.Private, diags)
	if diags.HasError() || !shared.AllKnown(ctx, plan.BMC) || plan.Username.IsUnknown() {
		return
	}
	r.checkOwnAccount(request, state, diags)
	if diags.HasError() || plan.HostID.IsUnknown() {
		return
	}
	if target, err := r.Installer.Locate(ctx, request.PowerRequest); err == nil && target.Route.Endpoint.Address.Protocol == power.IPMI {
		plan.checkFitsIPMI(diags)
	}
	notes, err := r.Installer.PlanAccount(ctx, request)
	r.Report(diags, notes, err)
}

// needsBMC is false for an edit that says nothing new about the account or its machine, which works on a dead BMC.
func (m model) needsBMC(ctx context.Context, state model, diags *diag.Diagnostics) bool {
	now, before := shared.BMCSettings(ctx, m.BMC, diags), shared.BMCSettings(ctx, state.BMC, diags)
	return !m.Role.Equal(state.Role) || !m.Enabled.Equal(state.Enabled) || !m.PasswordVersion.Equal(state.PasswordVersion) ||
		!m.HostID.Equal(state.HostID) || now.Address != before.Address || now.Serial != before.Serial || now.Replaces != before.Replaces
}

// checkOwnAccount refuses what would lock the provider out, and says what a change of its own password still needs.
func (r *accountResource) checkOwnAccount(request install.AccountRequest, state *model, diags *diag.Diagnostics) {
	machines, want := r.Installer.Machines, request.Account
	login, _ := machines.Account(request.BMC.Credentials) // request has reported missing ones
	isLogin := login.Username == want.Username
	switch err := machines.CheckAccount(request.BMC.Credentials, want); {
	case errors.Is(err, machine.ErrOwnRole):
		diags.AddAttributeError(rolePath, "The provider's own BMC account needs its role", shared.Sentence(err.Error()))
	case err != nil:
		diags.AddAttributeError(passwordPath, "The provider does not have the new password of its own BMC account", shared.Sentence(err.Error()))
	case isLogin && state != nil && shared.IsSet(state.Role) && want.Role != "" && string(want.Role) != state.Role.ValueString():
		diags.AddAttributeError(rolePath, "The provider's own BMC account needs its role",
			"An account cannot change its own role and go on managing accounts. Keep the role, or name another account in bmc.credentials.")
	case want.NewPassword && want.Password != "" && machines.Outdates(want.Username, want.Password):
		r.Warn(diags, install.Note{Summary: "The provider's credentials for " + want.Username + " will be out of date",
			Detail: "This apply changes that password. Once it has succeeded on every BMC, put the new one in place of the old in the provider block."})
	}
}
