package build

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/boolvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

const waitPermissions = "Foreman permissions: `view_hosts` and `view_params`; with `check_once`, also `edit_hosts`, `create_params` and `edit_params`."

// awaitedHost has the arguments that foreman_host_ready shares with each entry of foreman_hosts_ready.
type awaitedHost struct {
	HostID    types.Int64  `tfsdk:"host_id"`
	BuildID   types.String `tfsdk:"build_id"`
	Healthy   types.Object `tfsdk:"healthy"`
	BMC       types.Object `tfsdk:"bmc"`
	Console   types.Bool   `tfsdk:"console"`
	CheckOnce types.Bool   `tfsdk:"check_once"`
}

func awaitedHostAttributes() map[string]schema.Attribute {
	bmc := shared.BMCAttribute()
	bmc.MarkdownDescription = "The machine's BMC, which is only read: to end the wait if the machine is off, and to explain a failure. " +
		"Defaults to that of the build's token in the apply that starts the install, and otherwise to the host's BMC interface or VM."
	return map[string]schema.Attribute{
		"host_id": schema.Int64Attribute{Required: true, Validators: shared.ValidID(), MarkdownDescription: "The host to wait for."},
		"build_id": schema.StringAttribute{
			Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
			MarkdownDescription: "The `id` of the host's `foreman_build_token`, so that each reinstall is waited for. " +
				"Leave it out for a VM that is cloned from an image.",
		},
		"healthy": healthAttribute("After the install, also wait until the host is up. With `build_id`, an edit repeats no wait that has passed. " +
			"Without it, this alone is enough for a clone."),
		"check_once": schema.BoolAttribute{
			Optional: true, Validators: []validator.Bool{boolvalidator.AlsoRequires(path.MatchRelative().AtParent().AtName("build_id"))},
			MarkdownDescription: "Check `healthy` once for each install, and never for a machine that was only adopted or recorded. " +
				"A pass, here or in the token's turn, is kept in the host parameter `terraform_healthy`. " +
				"Then no retry, and no other wait with this setting, checks a machine that may since have been turned off.",
		},
		"bmc":     bmc,
		"console": consoleAttribute(),
	}
}

func waitTimeoutsAttribute(ctx context.Context) schema.Attribute {
	return timeouts.Attributes(ctx, timeouts.Opts{
		Create: true, Update: true,
		CreateDescription: "How long to wait, such as `45m`. Defaults to 2 hours.", UpdateDescription: "The same, for a reinstall.",
	})
}

// isSameWait reports whether a wait that ended for one has also ended for the other.
// A new check is no reason to wait for a build again: its machine may be off by now, and its power state comes after the wait.
func (h awaitedHost) isSameWait(other awaitedHost) bool {
	return h.HostID.Equal(other.HostID) && h.BuildID.Equal(other.BuildID) && (!h.BuildID.IsNull() || h.Healthy.Equal(other.Healthy))
}

func (h awaitedHost) request(ctx context.Context, diags *diag.Diagnostics) install.WaitRequest {
	request := install.WaitRequest{
		Host:      foreman.ID(h.HostID.ValueInt64()),
		BuildID:   h.BuildID.ValueString(),
		Health:    healthOf(ctx, h.Healthy, diags),
		Console:   h.Console.ValueBool(),
		CheckOnce: h.CheckOnce.ValueBool(),
	}
	if shared.IsSet(h.BMC) {
		request.BMC = new(shared.BMCSettings(ctx, h.BMC, diags))
	}
	return request
}
