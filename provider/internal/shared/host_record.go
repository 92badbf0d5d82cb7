package shared

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// HostRecordKey tells the record behind host_id from another with that id.
const HostRecordKey PrivateKey[*hosts.RecordKey] = "record"

// RememberRecord stores which record host_id stands for, unless that is a stranger's.
func (p *ProviderData) RememberRecord(ctx context.Context, hostID types.Int64, private PrivateState, diags *diag.Diagnostics) {
	if !p.IsConfigured() || p.Foreman == nil || !IsSet(hostID) {
		return
	}
	// Whatever fails here is reported before any command.
	host, err := p.Hosts.RecentHost(ctx, foreman.ID(hostID.ValueInt64()))
	if err != nil {
		return
	}
	if _, err := p.Installer.CheckRecord(HostRecordKey.Get(ctx, private, diags), host); err == nil {
		HostRecordKey.Set(ctx, private, new(hosts.KeyOf(host)), diags)
	}
}
