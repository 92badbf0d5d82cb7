package machine

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

// powerTarget is the machine that a power state or a reboot acts on.
type powerTarget struct {
	HostID types.Int64  `tfsdk:"host_id"`
	BMC    types.Object `tfsdk:"bmc"`
	shared.ShutdownModel
}

func powerTargetAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"host_id": schema.Int64Attribute{
			Optional: true, Validators: shared.ValidID(),
			MarkdownDescription: "The machine's host. With `bmc.address` it may be left out, and Foreman is then not needed, but neither can build mode " +
				"be checked.",
		},
		"bmc":          shared.BMCAttribute(),
		"shutdown":     shared.ShutdownAttribute(power.Graceful, power.GracefulThenForce, power.Force),
		"grace_period": shared.GracePeriodAttribute(),
	}
}

func validatePowerTarget(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) {
	var target powerTarget
	diags.Append(config.GetAttribute(ctx, path.Root("host_id"), &target.HostID)...)
	diags.Append(config.GetAttribute(ctx, shared.BMCPath, &target.BMC)...)
	if diags.HasError() || !target.HostID.IsNull() || !shared.AllKnown(ctx, target.BMC) {
		return
	}
	if shared.BMCSettings(ctx, target.BMC, diags).Address.Host == "" {
		diags.AddAttributeError(path.Root("host_id"), "No machine is named",
			"Set host_id, or a bmc.address that starts with ipmi://, redfish:// or redfish+http://.")
	}
}

func (t powerTarget) request(ctx context.Context, record *hosts.RecordKey, diags *diag.Diagnostics) install.PowerRequest {
	return install.PowerRequest{
		Host: foreman.ID(t.HostID.ValueInt64()), Record: record, BMC: shared.BMCSettings(ctx, t.BMC, diags),
		Shutdown: shared.Choice[power.Shutdown](t.Shutdown),
	}
}

// isKnown reports whether a plan can tell which machine is meant.
func (t powerTarget) isKnown(ctx context.Context) bool { return shared.AllKnown(ctx, t.HostID, t.BMC) }

// powerRequest returns a context that is bounded by the operation's time-out.
// Check diags before using the request.
func powerRequest(
	ctx context.Context, s *shared.ProviderData, target powerTarget, record *hosts.RecordKey, timeout shared.TimeoutOf, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc, install.PowerRequest) {
	if !target.HostID.IsNull() {
		s.RequireClient(diags)
	}
	limit := timeout.Configured(ctx, diags)
	request := target.request(ctx, record, diags)
	request.Limits = s.PowerLimits(target.ShutdownModel, request.BMC, limit)
	ctx, cancel := context.WithTimeout(ctx, target.Overall(limit))
	return ctx, cancel, request
}

// checkPowerTarget runs the checks of a plan that need no BMC. It returns the
// host, or nil if there is none or it is not known yet.
func checkPowerTarget(ctx context.Context, s *shared.ProviderData, target powerTarget, record *hosts.RecordKey, diags *diag.Diagnostics) *foreman.Host {
	if !s.IsConfigured() || !shared.AllKnown(ctx, target.BMC) {
		return nil
	}
	request := target.request(ctx, record, diags)
	s.CheckBMCAccount(request.BMC, diags)
	if diags.HasError() || !shared.IsSet(target.HostID) || s.RequireClient(diags) == nil {
		return nil
	}
	host, err := s.Installer.CheckPower(ctx, request)
	s.Report(diags, nil, err)
	return host
}
