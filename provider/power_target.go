package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/power"
)

// powerTarget is the machine that a power state or a reboot acts on.
type powerTarget struct {
	HostID types.Int64  `tfsdk:"host_id"`
	BMC    types.Object `tfsdk:"bmc"`
	shutdownModel
}

func powerTargetAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"host_id": schema.Int64Attribute{
			Optional: true, Validators: validID(),
			MarkdownDescription: "The machine's host. With `bmc.address` it may be left out, and Foreman is then not needed, but neither can build mode be checked.",
		},
		"bmc":          bmcAttribute(),
		"shutdown":     shutdownAttribute(power.Graceful, power.GracefulThenForce, power.Force),
		"grace_period": gracePeriodAttribute(),
	}
}

func validatePowerTarget(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) {
	var target powerTarget
	diags.Append(config.GetAttribute(ctx, path.Root("host_id"), &target.HostID)...)
	diags.Append(config.GetAttribute(ctx, bmcPath, &target.BMC)...)
	if diags.HasError() || !target.HostID.IsNull() || !allKnown(ctx, target.BMC) {
		return
	}
	if bmcSettings(ctx, target.BMC, diags).Address.Host == "" {
		diags.AddAttributeError(path.Root("host_id"), "No machine is named", "Set host_id, or a bmc.address that starts with ipmi://, redfish:// or redfish+http://.")
	}
}

// hostRecordKey tells the record behind host_id from another with that id.
const hostRecordKey privateKey[*foreman.RecordKey] = "record"

// rememberRecord stores which record host_id stands for, unless that is a stranger's.
func (s *site) rememberRecord(ctx context.Context, hostID types.Int64, private privateState, diags *diag.Diagnostics) {
	if !s.canAsk() || s.foreman == nil || !isSet(hostID) {
		return
	}
	// Whatever fails here is reported before any command.
	host, err := s.foreman.RecentHost(ctx, foreman.ID(hostID.ValueInt64()))
	if err != nil {
		return
	}
	if _, err := s.installer.CheckRecord(hostRecordKey.get(ctx, private, diags), host); err == nil {
		hostRecordKey.set(ctx, private, new(host.Key()), diags)
	}
}

func (t powerTarget) request(ctx context.Context, record *foreman.RecordKey, diags *diag.Diagnostics) install.PowerRequest {
	return install.PowerRequest{
		Host: foreman.ID(t.HostID.ValueInt64()), Record: record, BMC: bmcSettings(ctx, t.BMC, diags), Shutdown: choice[power.Shutdown](t.Shutdown),
	}
}

// isKnown reports whether a plan can tell which machine is meant.
func (t powerTarget) isKnown(ctx context.Context) bool { return allKnown(ctx, t.HostID, t.BMC) }

// powerRequest returns a context that is bounded by the operation's time-out.
// Check diags before using the request.
func (s *site) powerRequest(ctx context.Context, target powerTarget, record *foreman.RecordKey, timeout timeoutOf, diags *diag.Diagnostics) (context.Context, context.CancelFunc, install.PowerRequest) {
	if !target.HostID.IsNull() {
		s.client(diags)
	}
	limit := timeout.configured(ctx, diags)
	request := target.request(ctx, record, diags)
	request.Limits = s.powerLimits(target.shutdownModel, request.BMC, limit)
	ctx, cancel := context.WithTimeout(ctx, target.overall(limit))
	return ctx, cancel, request
}

// checkPowerTarget runs the checks of a plan that need no BMC. It returns the
// host, or nil if there is none or it is not known yet.
func (s *site) checkPowerTarget(ctx context.Context, target powerTarget, record *foreman.RecordKey, diags *diag.Diagnostics) *foreman.Host {
	if !s.canAsk() || !allKnown(ctx, target.BMC) {
		return nil
	}
	request := target.request(ctx, record, diags)
	if s.checkBMCAccount(request.BMC, diags); diags.HasError() || !isSet(target.HostID) || s.client(diags) == nil {
		return nil
	}
	host, err := s.installer.CheckPower(ctx, request)
	s.report(diags, nil, err)
	return host
}
