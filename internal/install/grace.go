package install

import (
	"context"
	"fmt"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

// reports is what this run knows about the ends of installs. The zero value is ready for use.
type reports struct {
	mu     sync.Mutex
	byHost map[foreman.ID]report
}

// report is an installer's report to Foreman. Stock templates send it before they sync, unmount and reboot.
type report struct {
	// installedAt is by Foreman's clock, and at is by ours.
	installedAt, at time.Time
	// up is true once a health check has shown that the installer is gone.
	up bool
}

// update changes what is known of a host's latest report, and returns the result.
func (r *reports) update(host *foreman.Host, change func(*report)) report {
	r.mu.Lock()
	defer r.mu.Unlock()
	known, found := r.byHost[host.ID]
	if !found || !known.installedAt.Equal(host.InstalledAt.Time) {
		// Foreman drops the fraction of a second, and its clock may be ahead.
		known = report{installedAt: host.InstalledAt.Time, at: host.InstalledAt.Add(time.Second)}
		if known.at.After(time.Now()) {
			known.at = time.Now()
		}
	}
	change(&known)
	if r.byHost == nil {
		r.byHost = map[foreman.ID]report{}
	}
	r.byHost[host.ID] = known
	return known
}

func (r *reports) of(host *foreman.Host) report { return r.update(host, func(*report) {}) }

// sawArrive is for a report that came while this run was watching, whatever Foreman's clock says.
func (r *reports) sawArrive(host *foreman.Host) {
	r.update(host, func(known *report) { known.at = time.Now() })
}

func (r *reports) sawUp(host *foreman.Host) {
	r.update(host, func(known *report) { known.up = true })
}

// awaitInstaller returns once a host's last installer has had time to finish.
func (in *Installer) awaitInstaller(ctx context.Context, host *foreman.Host) error {
	if host == nil || host.InstalledAt.IsZero() {
		return nil
	}
	last := in.reports.of(host)
	left := time.Until(last.at.Add(in.InstallerGrace))
	if last.up || left <= 0 {
		return nil
	}
	in.progress(ctx, "Host %s: waiting %s for its installer to finish", host.Name, left.Round(time.Second))
	if err := backoff.Sleep(ctx, left); err != nil {
		return fmt.Errorf("its installer has only just reported, and gets %s (installer_grace_period) to finish: %w", in.InstallerGrace, err)
	}
	return nil
}
