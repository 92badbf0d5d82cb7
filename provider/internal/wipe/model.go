package wipe

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

const defaultEraseTimeout = 72 * time.Hour

// recordKey is the host record that the wipe was made for.
const recordKey shared.PrivateKey[*hosts.RecordKey] = "record"

type wipeModel struct {
	HostID            types.Int64    `tfsdk:"host_id"`
	AllowErase        types.String   `tfsdk:"allow_erase"`
	Triggers          types.Map      `tfsdk:"triggers"`
	Method            types.String   `tfsdk:"method"`
	OperatingSystemID types.Int64    `tfsdk:"operatingsystem_id"`
	BootMode          types.String   `tfsdk:"boot_mode"`
	BMC               types.Object   `tfsdk:"bmc"`
	Timeouts          timeouts.Value `tfsdk:"timeouts"`
	shared.ShutdownModel
	resultModel
}

// resultModel has the computed attributes.
type resultModel struct {
	ID          types.String `tfsdk:"id"`
	WipedAt     types.String `tfsdk:"wiped_at"`
	Disks       types.List   `tfsdk:"disks"`
	Status      types.String `tfsdk:"status"`
	LastInstall types.String `tfsdk:"last_install"`
	Disruption  types.Bool   `tfsdk:"disruption"`
	OnApply     types.String `tfsdk:"on_apply"`
}

type diskModel struct {
	Name      string       `tfsdk:"name"`
	Serial    types.String `tfsdk:"serial"`
	SizeBytes int64        `tfsdk:"size_bytes"`
	Method    string       `tfsdk:"method"`
}

var diskType = types.ObjectType{AttrTypes: shared.AttributeTypesOf(diskAttributes)}

func (m wipeModel) serial() string { return strings.TrimSpace(m.AllowErase.ValueString()) }

// hasTriggersOf is false if the state is nil, or the triggers are not known yet.
func (m wipeModel) hasTriggersOf(ctx context.Context, state *wipeModel, diags *diag.Diagnostics) bool {
	return state != nil && shared.AllKnown(ctx, m.Triggers) &&
		shared.TriggersDigest(ctx, m.Triggers, diags) == shared.TriggersDigest(ctx, state.Triggers, diags)
}

// request leaves zero what is not known yet.
func (m wipeModel) request(
	ctx context.Context, s *shared.ProviderData, record *hosts.RecordKey, timeout time.Duration, diags *diag.Diagnostics,
) install.WipeRequest {
	bmc := shared.BMCSettings(ctx, m.BMC, diags)
	request := install.WipeRequest{
		PowerRequest: install.PowerRequest{
			Host: foreman.ID(m.HostID.ValueInt64()), Record: record, BMC: bmc,
			Shutdown: shared.Choice[power.Shutdown](m.Shutdown), Limits: s.PowerLimits(m.ShutdownModel, bmc, 0),
		},
		Serial: m.serial(), Method: shared.Choice[marker.WipeMethod](m.Method), System: foreman.ID(m.OperatingSystemID.ValueInt64()),
		Firmware: shared.Choice[power.Firmware](m.BootMode), Timeout: m.Overall(0), EraseTimeout: cmp.Or(timeout, defaultEraseTimeout),
		Planned: install.WipePlan{NoErase: m.Disruption.IsNull(), LastInstall: m.LastInstall.ValueString()},
	}
	if shared.AllKnown(ctx, m.Triggers) {
		request.Triggers = shared.TriggersDigest(ctx, m.Triggers, diags)
	}
	return request
}

// setResult keeps what the plan has said.
func (m *resultModel) setResult(ctx context.Context, wiped install.Wiped, diags *diag.Diagnostics) {
	disks := make([]diskModel, len(wiped.Disks))
	for index, disk := range wiped.Disks {
		disks[index] = diskModel{disk.Name, shared.StringOrNull(disk.Serial), disk.Bytes, disk.Method}
	}
	list, problems := types.ListValueFrom(ctx, diskType, disks)
	diags.Append(problems...)
	m.ID, m.WipedAt, m.Disks = types.StringValue(wiped.ID), types.StringValue(wiped.EndedAt.Format(time.RFC3339)), list
	m.Status = types.StringValue(string(install.WipeIsBlank))
	if m.LastInstall.IsUnknown() {
		m.LastInstall = types.StringValue(wiped.LastInstall)
	}
	m.Disruption = types.BoolNull()
	if m.OnApply.IsUnknown() {
		m.OnApply = types.StringNull()
	}
}
