package hardware

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/provider/internal/shared"
)

const hostIDDescription = "The machine's host. The BMC is then checked against that record, and `bmc.address` defaults to its BMC interface. " +
	"Without it, Foreman is not needed."

var hostIDPath = path.Root("host_id")

// target names a machine.
type target struct {
	HostID types.Int64  `tfsdk:"host_id"`
	BMC    types.Object `tfsdk:"bmc"`
}

// hostID is zero if there is none, or it is not known yet.
func (t target) hostID() foreman.ID { return foreman.ID(t.HostID.ValueInt64()) }

func bmcAttribute() schema.SingleNestedAttribute {
	bmc := shared.BMCAttribute()
	bmc.MarkdownDescription = "How the BMC is reached, as on `foreman_build_token`. Passwords come only from the provider block."
	return bmc
}

// validateTarget returns the settings of the bmc attribute, as far as they are known.
func validateTarget(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) machine.Settings {
	var t target
	diags.Append(config.GetAttribute(ctx, hostIDPath, &t.HostID)...)
	diags.Append(config.GetAttribute(ctx, shared.BMCPath, &t.BMC)...)
	settings := shared.BMCSettings(ctx, t.BMC, diags)
	switch {
	case settings.Address.Protocol == machine.ViaForeman:
		diags.AddAttributeError(shared.BMCPath.AtName("address"), "The machine's own BMC is needed",
			"Foreman's BMC proxy controls only the power. Set bmc.address to the redfish:// address of the BMC.")
	case t.HostID.IsNull() && shared.AllKnown(ctx, t.BMC) && settings.Address.Host == "":
		diags.AddAttributeError(shared.BMCPath, "No machine is named", "Set bmc.address, or the host_id of a host that has a BMC interface.")
	}
	return settings
}

// request checks that the provider has what the target needs. Check diags before using the result.
func (t target) request(ctx context.Context, data *shared.ProviderData, diags *diag.Diagnostics) install.PowerRequest {
	if !data.IsConfigured() {
		diags.Append(shared.SettingsNotKnown("The BMC"))
		return install.PowerRequest{}
	}
	if !t.HostID.IsNull() {
		data.RequireClient(diags)
	}
	settings := shared.BMCSettings(ctx, t.BMC, diags)
	data.CheckBMCAccount(settings, diags)
	return install.PowerRequest{Host: t.hostID(), BMC: settings}
}
