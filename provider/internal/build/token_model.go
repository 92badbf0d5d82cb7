package build

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	defaultInstallTimeout = 2 * time.Hour
	defaultIfInUse        = install.Refuse
	defaultBoot           = install.BootNetwork
	defaultShutdown       = power.Force
)

const tokenPrivateKey shared.PrivateKey[install.PrivateState] = "build"

type buildTokenModel struct {
	HostID         types.Int64    `tfsdk:"host_id"`
	Triggers       types.Map      `tfsdk:"triggers"`
	AllowReinstall types.Bool     `tfsdk:"allow_reinstall"`
	IfInUse        types.String   `tfsdk:"if_in_use"`
	RecordOnly     types.Bool     `tfsdk:"record_only"`
	Adopt          types.Bool     `tfsdk:"adopt"`
	Boot           types.String   `tfsdk:"boot"`
	BootMode       types.String   `tfsdk:"boot_mode"`
	ISOURL         types.String   `tfsdk:"iso_url"`
	BMC            types.Object   `tfsdk:"bmc"`
	Rollout        types.Object   `tfsdk:"rollout"`
	Healthy        types.Object   `tfsdk:"healthy"`
	BeforeInstall  types.List     `tfsdk:"before_install"`
	AfterInstall   types.List     `tfsdk:"after_install"`
	Console        types.Bool     `tfsdk:"console"`
	Timeouts       timeouts.Value `tfsdk:"timeouts"`
	shared.ShutdownModel
	buildModel
	Adopted    types.Bool   `tfsdk:"adopted"`
	Turn       types.String `tfsdk:"turn"`
	OnApply    types.String `tfsdk:"on_apply"`
	Installs   types.Bool   `tfsdk:"installs"`
	Disruption types.Bool   `tfsdk:"disruption"`
}

// buildModel is what the token exports about its build.
type buildModel struct {
	ID         types.String `tfsdk:"id"`
	Token      types.String `tfsdk:"token"`
	BuiltURL   types.String `tfsdk:"built_url"`
	Status     types.String `tfsdk:"status"`
	ISOMounted types.Bool   `tfsdk:"iso_mounted"`
}

type rolloutModel struct {
	Group       types.String `tfsdk:"group"`
	MaxParallel types.Int64  `tfsdk:"max_parallel"`
	Skip        types.List   `tfsdk:"skip"`
}

func (m buildTokenModel) rollout(ctx context.Context, diags *diag.Diagnostics) install.Rollout {
	var rollout rolloutModel
	if shared.IsSet(m.Rollout) {
		diags.Append(m.Rollout.As(ctx, &rollout, basetypes.ObjectAsOptions{})...)
	}
	return install.Rollout{Group: rollout.Group.ValueString(), MaxParallel: int(rollout.MaxParallel.ValueInt64()), Skip: stringsOf(ctx, rollout.Skip, diags)}
}

func (m buildTokenModel) recordsOnly(prior *install.PriorState) bool {
	return m.RecordOnly.ValueBool() || m.Adopt.ValueBool() && prior == nil
}

func turnValue(status install.TurnStatus) types.String {
	if status == "" {
		return types.StringNull()
	}
	return types.StringValue(string(status))
}

func newBuildModel(build install.Build, client *foreman.Client) buildModel {
	builtURL := ""
	if build.Status == marker.StatusPending {
		builtURL = client.BuiltURL(build.Token)
	}
	return buildModel{
		ID: types.StringValue(build.ID), Token: types.StringValue(build.Token), BuiltURL: types.StringValue(builtURL),
		Status: types.StringValue(string(build.Status)), ISOMounted: types.BoolValue(build.ISOMounted),
	}
}

func (m buildTokenModel) prior(ctx context.Context, private shared.PrivateState, diags *diag.Diagnostics) *install.PriorState {
	return &install.PriorState{
		Host: foreman.ID(m.HostID.ValueInt64()), Triggers: shared.TriggersDigest(ctx, m.Triggers, diags),
		BuildID: m.ID.ValueString(), Group: m.rollout(ctx, diags).Group, PrivateState: tokenPrivateKey.Get(ctx, private, diags),
	}
}

func buildRequest(
	ctx context.Context, s *shared.ProviderData, m buildTokenModel, prior *install.PriorState, timeout time.Duration, diags *diag.Diagnostics,
) install.Request {
	bmc := shared.BMCSettings(ctx, m.BMC, diags)
	return install.Request{
		Host:           foreman.ID(m.HostID.ValueInt64()),
		Triggers:       shared.TriggersDigest(ctx, m.Triggers, diags),
		IfInUse:        cmp.Or(shared.Choice[install.IfInUse](m.IfInUse), defaultIfInUse),
		AllowReinstall: m.AllowReinstall.ValueBool(),
		RecordOnly:     m.recordsOnly(prior),
		Boot:           cmp.Or(shared.Choice[install.Boot](m.Boot), defaultBoot),
		Firmware:       shared.Choice[power.Firmware](m.BootMode),
		ISOURL:         shared.Validated(m.ISOURL, parseISOURL),
		Shutdown:       cmp.Or(shared.Choice[power.Shutdown](m.Shutdown), defaultShutdown),
		Limits:         s.PowerLimits(m.ShutdownModel, bmc, timeout),
		BMC:            bmc,
		Console:        m.Console.ValueBool(),
		Rollout:        m.rollout(ctx, diags),
		Health:         healthOf(ctx, m.Healthy, diags),
		BeforeInstall:  stringsOf(ctx, m.BeforeInstall, diags),
		AfterInstall:   stringsOf(ctx, m.AfterInstall, diags),
		InstallTimeout: cmp.Or(timeout, defaultInstallTimeout),
		Timeout:        m.Overall(timeout),
		Prior:          prior,
	}
}
