package install

import (
	"cmp"
	"context"
	"errors"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// Refresh reads what has become of the build that a state holds.
func (in *Installer) Refresh(ctx context.Context, prior PriorState, rollout Rollout) (Build, []Note, error) {
	build := Build{ID: prior.BuildID, Status: marker.StatusUnknown, Private: prior.PrivateState}
	host, err := in.Foreman.RecentHost(ctx, prior.Host)
	if errors.Is(err, foreman.ErrNotFound) {
		return build, []Note{hostGone(prior.Host)}, nil
	}
	if err != nil {
		return build, nil, failed(err, "Cannot read host "+prior.Host.String(), "")
	}
	// The plan decides about another record with the same id: host_id may be about to change.
	if same, err := in.CheckRecord(prior.Record, host); !same || prior.Remade {
		if err == nil {
			// The apply does not read the foreman_host again, so it needs this note.
			build.Private.Record, build.Private.Remade = new(hosts.KeyOf(host)), true
		}
		return build, nil, nil //nolint:nilerr // see above
	}
	build.Private.Content = in.refreshContent(ctx, host, prior.Content)
	last, err := in.Records.Marker(ctx, host)
	if errors.Is(err, marker.ErrUnreadable) {
		return build, append(Alerts(host), badMarker(host, err)), nil
	}
	if err != nil {
		return build, nil, failed(err, "Cannot read the build of host "+host.Name, "")
	}

	// A claim that came to nothing leaves the earlier build as it was.
	if last == nil || last.BuildID != prior.BuildID && !last.CarriedOut(host) && last.Status(host) == marker.StatusCancelled {
		last = prior.Marker
	}
	switch {
	case last == nil:
	case last.BuildID != prior.BuildID || last.IsWipe():
		build.Status = marker.StatusSuperseded
	default:
		last.CompleteFrom(prior.Marker)
		build.Status, build.ISOMounted = last.Status(host), last.ISO
		build.Private.Marker = privateStateOf(host, last).Marker
	}
	// Release 0.1.0 stored no MACs, and Terraform drops the private state if the provider is killed.
	if prior.Record == nil {
		now := marker.MachineOf(host)
		build.Private.MACs, build.Private.VM = now.MACs, cmp.Or(prior.VM, now.VM)
	}
	build.Private.Record = new(hosts.KeyOf(host))
	build.Private.Installed = prior.Installed || build.Status == marker.StatusInstalled
	build.Turn = turnStatusOf(host, rollout)
	build.Private.Planned = &host.InstalledAt.Time
	return build, in.AlertsWithRoles(ctx, host), nil
}
