package host

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

// withoutRunningWipe hides the operating system that an armed host has for a wipe. To correct that as drift would arm it to install.
func withoutRunningWipe(host *foreman.Host) *foreman.Host {
	if !host.Build {
		return host
	}
	return marker.WithoutWipe(host)
}

// refuseEditDuringWipe ignores a failure to read the host: the refresh or the apply reports it with a better error.
func (r *hostResource) refuseEditDuringWipe(ctx context.Context, c *change, client *hosts.Client) {
	// An edit such as that of a comment cannot affect a wipe, and so costs no read.
	mayAffectWipe := func(f *hostattr.Field) bool { return !f.Is(field.SelfContained) || f.Is(field.ReadByInstall) }
	if client == nil || len(hostattr.Table.Where(c.planChanges).Where(mayAffectWipe)) == 0 {
		return
	}
	if host, err := client.RecentHost(ctx, c.State.ID(hostattr.ID)); err == nil {
		r.Report(c.Diags, nil, install.RefuseDuringWipe(host, install.SettingName))
	}
}
