package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

const stillArmed = "The host is still armed."

// errNeverBuilt means that a wait with no build id found no build to wait for.
var errNeverBuilt = errors.New("it is not in build mode, and Foreman records no install")

// wait is one wait for one build.
type wait struct {
	*Installer
	id      foreman.ID
	buildID string
	// marker is the last one seen, which serves if another client deletes it.
	marker *marker.Marker
	host   *foreman.Host
	// onPending is called each time that the build is found to be under way.
	onPending func()
}

func (w *wait) untilEnded(ctx context.Context) (marker.Status, error) {
	start := time.Now()
	wasPending := false
	// A pending build in what the token last saw is reason enough to wait. An end is read afresh.
	_, seenBefore := w.recall(w.buildID)
	read := w.Foreman.Host
	if seenBefore {
		read = w.Foreman.RecentHost
	}
	for {
		status, err := w.readStatus(ctx, read)
		switch {
		case ctx.Err() != nil:
			return w.timedOut(ctx, start)
		case err != nil && (w.host == nil || !isTransient(err)):
			return marker.StatusUnknown, err
		case err == nil && status != marker.StatusPending && !seenBefore:
			if wasPending && w.marker.ReportedBack(w.host) {
				w.reports.sawArrive(w.host)
			}
			return status, nil
		case err != nil || status == marker.StatusPending:
			wasPending = true
			w.onPending()
			if w.poller.await(ctx, w.Foreman, w.id, w.marker.ClaimedAt) != nil {
				return w.timedOut(ctx, start)
			}
		}
		read, seenBefore = w.Foreman.Host, false
	}
}

func (w *wait) readStatus(ctx context.Context, read func(context.Context, foreman.ID) (*foreman.Host, error)) (marker.Status, error) {
	host, err := read(ctx, w.id)
	if err != nil {
		return marker.StatusUnknown, err
	}
	last, err := marker.On(host)
	if last == nil && err == nil && w.marker == nil && w.buildID != "" {
		last, err = w.Records.Marker(ctx, host)
	}
	if err != nil {
		return marker.StatusUnknown, failed(err, "Cannot wait for host "+host.Name, "")
	}
	switch {
	case last != nil && w.buildID != "" && last.BuildID != w.buildID:
		w.host = host
		return marker.StatusSuperseded, nil
	case last != nil && (w.marker == nil || last.BuildID != w.marker.BuildID):
		w.marker = last
	case w.marker != nil:
	case host.Build:
		w.marker = &marker.Marker{Phase: marker.Claimed, InstalledAt: host.InstalledAt.Time}
	case w.buildID != "":
		return marker.StatusUnknown, &Failure{"Cannot tell how the install of host " + host.Name + " ended",
			errors.New("its " + hosts.BuildMarker + " parameter has been deleted"),
			"Make any edit to its foreman_build_token other than to triggers, such as to timeouts, which puts the parameter back."}
	case host.InstalledAt.IsZero():
		w.host = host
		return marker.StatusUnknown, &Failure{"Host " + host.Name + " has not been installed", errNeverBuilt,
			"Set build_id to the id of its foreman_build_token. For a clone that never reports back, set healthy."}
	default:
		w.marker = &marker.Marker{Phase: marker.Booted}
	}
	if w.marker.Token == "" && w.marker.HoldsArmed(host) {
		w.marker.Token = marker.DigestOf(host.Token)
	}
	w.host = host
	return w.marker.Status(host), nil
}

// timedOut takes a last look, so that the error tells how things stand now.
func (w *wait) timedOut(ctx context.Context, start time.Time) (marker.Status, error) {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.DeadlineExceeded) || errors.Is(cause, errMachineOff) {
		last, cancel := withGracePeriod(ctx, finishWithin)
		defer cancel()
		if status, err := w.readStatus(last, w.Foreman.Host); err == nil && status != marker.StatusPending {
			return status, nil
		}
	}
	if w.host == nil {
		return marker.StatusUnknown, cause
	}
	seen := "it was in build mode with a valid token, and its installer had not reported back"
	if pollErr := w.poller.lastError(); pollErr != nil {
		seen += "; since then Foreman could not be asked (" + pollErr.Error() + ")"
	}
	return marker.StatusPending, &Failure{
		"The install of host " + w.host.Name + " has not finished",
		fmt.Errorf("the wait ended after %s (%w). When last seen, %s", time.Since(start).Round(time.Second), cause, seen),
		stillArmed + " " + armedRisk + " Look at the machine's console. Applying again waits again, and does not restart the install.",
	}
}

func (w *wait) errorFor(status marker.Status) error {
	name := w.host.Name
	var failure Failure
	switch status {
	case marker.StatusInstalled, marker.StatusAdopted:
		return nil
	case marker.StatusFailed:
		failure = Failure{"The install of host " + name + " failed",
			errors.New("its installer reported an error to Foreman at " + marker.FormatTime(w.host.InstalledAt.Time)),
			howToRetry}
	case marker.StatusExpired:
		failure = Failure{"The build token of host " + name + " has expired",
			errors.New("the install took longer than Foreman's token_duration setting allows"),
			"The host is still armed. Look at the machine's console: if the install is running, apply again once it has finished; " +
				"if not, " + howToStop + ". " + howToRetry}
	case marker.StatusCancelled:
		failure = Failure{"The install of host " + name + " was cancelled", errors.New("it left build mode without its installer reporting back"), howToRetry}
	default:
		failure = Failure{"The install of host " + name + " was superseded",
			errors.New("someone has started another build of it, so this one can no longer be confirmed"),
			"Find out who did. To accept the machine as it is, change the token's triggers with record_only = true."}
	}
	return &failure
}
