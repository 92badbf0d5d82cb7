package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

// An installer can answer a health check too, as Ubuntu's does on port 22. A machine is silent while it
// reboots, so an answer counts once the check has failed since the installer last passed it. If nobody
// saw that, it counts this many grace periods after the installer's report.
const gracePeriodsUnseen = 2

var errMayBeInstaller = errors.New("it passes, but has not been seen to fail since the install, so the installer may be what answers")

func checkPace() backoff.Backoff {
	return backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second}
}

// pauseChecks waits for the next round. However many hosts are waited for, a run makes about twenty rounds a second at most.
func (in *Installer) pauseChecks(ctx context.Context, pace *backoff.Backoff) error {
	return pace.WaitAtLeast(ctx, in.spacing(50*time.Millisecond))
}

// watchInstaller tries the checks during an install, until ctx ends, so that a quick reboot is not missed.
func (in *Installer) watchInstaller(ctx context.Context, id foreman.ID, checks []*check) {
	pace := checkPace()
	for len(checks) > 0 {
		for _, c := range checks {
			switch err := c.try(ctx); {
			case err != nil && ctx.Err() != nil:
				return
			case err != nil:
				c.wasDown = true
			case c.wasDown:
				c.wasDown = in.hasLeftBuildMode(ctx, id)
			}
		}
		if in.pauseChecks(ctx, &pace) != nil {
			return
		}
	}
}

func (in *Installer) hasLeftBuildMode(ctx context.Context, id foreman.ID) bool {
	ctx, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	host, err := in.Foreman.Host(ctx, id)
	return err == nil && !host.Build
}

// awaitHealthy returns once every check passes in one round. When ctx ends, the error says which did not.
func (in *Installer) awaitHealthy(ctx context.Context, host *foreman.Host, health Health, checks []*check) error {
	if !health.asksHost() {
		return nil
	}
	in.progress(ctx, "Host %s: waiting for it to be healthy", host.Name)
	start := time.Now()
	pace := checkPace()
	var lastErr error
	for {
		err := in.tryChecks(ctx, host, health, checks)
		if err == nil {
			in.reports.sawUp(host)
			return nil
		}
		if lastErr == nil || ctx.Err() == nil {
			lastErr = err
		}
		if cause := in.pauseChecks(ctx, &pace); cause != nil {
			// More time seldom helps a system that does not boot, so this is not reported as a time-out.
			if errors.Is(cause, context.DeadlineExceeded) {
				cause = errors.New("the limit in timeouts")
			}
			return &Failure{"Host " + host.Name + " is not healthy",
				fmt.Errorf("the wait for it ended after %s (%w). The last check, of %s", time.Since(start).Round(time.Second), cause, lastErr.Error()),
				"Look at the machine's console: the installed system may not have booted. Check too that it can be reached from where Terraform runs."}
		}
	}
}

// tryChecks tries every check, so that each can be seen to fail, and returns the first error.
func (in *Installer) tryChecks(ctx context.Context, host *foreman.Host, health Health, checks []*check) error {
	last := in.reports.of(host)
	installerIsGone := last.up || time.Since(last.at) >= gracePeriodsUnseen*in.InstallerGrace
	var first error
	for _, c := range checks {
		err := c.try(ctx)
		switch {
		case err != nil:
			c.wasDown = true
		case !c.wasDown && !installerIsGone:
			err = errMayBeInstaller
		}
		if err != nil && first == nil {
			first = fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if first != nil || !health.ForemanReport {
		return first
	}
	if err := in.checkForemanReport(ctx, host.ID); err != nil {
		return fmt.Errorf("Foreman's record: %w", err) //nolint:staticcheck // a name
	}
	return nil
}
