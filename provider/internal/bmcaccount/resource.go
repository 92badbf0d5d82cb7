package bmcaccount

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type accountResource struct{ shared.Resource }

var (
	_ resource.ResourceWithImportState    = (*accountResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*accountResource)(nil)
	_ resource.ResourceWithValidateConfig = (*accountResource)(nil)
)

// machineKey holds the machine that has the account, so that no other is changed if the address comes to lead elsewhere.
const machineKey shared.PrivateKey[marker.Identity] = "machine"

// NewResource returns foreman_bmc_account.
func NewResource() resource.Resource { return &accountResource{} }

func (r *accountResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_bmc_account"
}

// request asks for want. The state is nil for a new account. Check diags before using the result.
func (r *accountResource) request(ctx context.Context, want model, state *model, private shared.PrivateState, diags *diag.Diagnostics) install.AccountRequest {
	request := install.AccountRequest{
		PowerRequest: install.PowerRequest{Host: foreman.ID(want.HostID.ValueInt64()), BMC: shared.BMCSettings(ctx, want.BMC, diags)},
		Account: machine.Account{
			Username: want.Username.ValueString(), Password: want.Password.ValueString(), Role: power.Role(want.Role.ValueString()),
			Managed: state != nil, NewPassword: state == nil || !want.PasswordVersion.Equal(state.PasswordVersion),
		},
	}
	if state != nil {
		request.Machine, request.Record = machineKey.Get(ctx, private, diags), shared.HostRecordKey.Get(ctx, private, diags)
	}
	if !r.IsConfigured() {
		diags.Append(shared.SettingsNotKnown("The BMC"))
		return request
	}
	if !want.HostID.IsNull() {
		r.RequireClient(diags)
	}
	r.CheckBMCAccount(request.BMC, diags)
	return request
}

// Create stores nothing after a failure. The next one knows the account by its password.
func (r *accountResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan model
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !resp.Diagnostics.HasError() {
		r.set(ctx, req.Config, plan, nil, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *accountResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state model
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	switch {
	case resp.Diagnostics.HasError():
	case plan.needsBMC(ctx, state, &resp.Diagnostics):
		r.set(ctx, req.Config, plan, &state, &resp.State, resp.Private, &resp.Diagnostics)
	default:
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *accountResource) set(
	ctx context.Context, config tfsdk.Config, plan model, prior *model, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics,
) {
	withPassword := plan
	diags.Append(config.GetAttribute(ctx, passwordPath, &withPassword.Password)...)
	request := r.request(ctx, withPassword, prior, private, diags)
	if diags.HasError() {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, shared.ShutdownModel{}.Overall(0))
	defer cancel()
	identity, notes, err := r.Installer.SetAccount(bounded, request)
	r.Report(diags, notes, err)
	if diags.HasError() {
		return
	}
	diags.Append(state.Set(ctx, plan)...)
	machineKey.Set(ctx, private, identity, diags)
	r.RememberRecord(ctx, plan.HostID, private, diags)
}

// Read only warns of what goes wrong. It does not see the configuration, so an error would block the edit that fixes it.
func (r *accountResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state model
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.IsConfigured() {
		return
	}
	r.RememberRecord(ctx, state.HostID, resp.Private, diags)
	var unusable diag.Diagnostics
	request := r.request(ctx, state, &state, resp.Private, &unusable)
	if unusable.HasError() {
		diags.AddWarning("The BMC account "+request.Account.Username+" of "+request.Subject(nil)+" could not be read", unusable.Errors()[0].Detail())
		return
	}
	switch status, err := r.Installer.RefreshAccount(ctx, request); {
	case errors.Is(err, machine.ErrWrongMachine):
		diags.AddWarning("The "+status.Subject+" was not read from the right machine",
			shared.Explain(err)+"\n\nA refresh uses the bmc settings of the last apply.")
	case err != nil:
		diags.AddWarning("The "+status.Subject+" could not be read", shared.Explain(err)+"\n\nThe plan assumes that it has not changed.")
	case status.Account == nil:
		resp.State.RemoveResource(ctx)
	default:
		state.Role, state.Enabled = types.StringValue(string(status.Account.Role)), types.BoolValue(status.Account.Enabled)
		diags.Append(resp.State.Set(ctx, state)...)
		if request.Machine == (marker.Identity{}) {
			machineKey.Set(ctx, resp.Private, status.Machine, diags)
		}
	}
}

func (r *accountResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state model
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	request := r.request(ctx, state, &state, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, shared.ShutdownModel{}.Overall(0))
	defer cancel()
	notes, err := r.Installer.DeleteAccount(ctx, request)
	r.Report(&resp.Diagnostics, notes, err)
}

// ImportState leaves password_wo_version null, so the first apply tests the password and sets it if it differs.
func (r *accountResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	at := strings.LastIndex(req.ID, "@")
	username, target := req.ID[:max(at, 0)], req.ID[at+1:]
	hostID, idErr := strconv.ParseInt(target, 10, 64)
	_, addressErr := power.ParseAddress(target)
	switch {
	case checkUsername(username) == nil && idErr == nil && hostID > 0:
		diags.Append(resp.State.SetAttribute(ctx, hostIDPath, hostID)...)
	case checkUsername(username) == nil && addressErr == nil:
		diags.Append(resp.State.SetAttribute(ctx, shared.BMCPath.AtName("address"), target)...)
	default:
		diags.AddError("Invalid import id", "Write the user name, @, and the BMC's address or its host's id, as in ops@redfish://192.0.2.11 or ops@42.")
		return
	}
	diags.Append(resp.State.SetAttribute(ctx, usernamePath, username)...)
}
