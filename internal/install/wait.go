package install

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

const progressEvery = 30 * time.Second

// errNeverBuilt means that a wait with no build id found no build to wait for.
var errNeverBuilt = errors.New("it is not in build mode, and Foreman records no install")

// Outcome is how a wait ended well.
type Outcome struct {
	Host   *foreman.Host
	Status marker.Status
	Notes  []Note
}

// wait is one wait for one build.
type wait struct {
	*Installer
	id      foreman.ID
	buildID string
	// marker is the last one seen, which serves if another client deletes it.
	marker *marker.Marker
	host   *foreman.Host
}

// Wait returns once a build has succeeded or was adopted; any other end is an
// error. An empty buildID stands for whatever build the host has.
func (in *Installer) Wait(ctx context.Context, id foreman.ID, buildID string) (Outcome, error) {
	w := &wait{Installer: in, id: id, buildID: buildID}
	applied, isOwn := in.recall(buildID)
	if isOwn {
		w.marker = &applied.marker
	}
	status, err := w.untilEnded(ctx)
	in.poller.finish(id, status)
	outcome := Outcome{Host: w.host, Status: status}
	if w.host == nil {
		return outcome, failed(err, "Cannot wait for host "+id.String(), "")
	}
	if err != nil {
		return outcome, failed(err, "Cannot wait for host "+w.host.Name, "")
	}
	if isOwn && status.Ended() && status != marker.StatusSuperseded && w.marker.ISO {
		outcome.Notes = in.ejectAfterWait(ctx, applied.request)
	}
	return outcome, w.errorFor(status)
}

func (w *wait) untilEnded(ctx context.Context) (marker.Status, error) {
	start := time.Now()
	var logging sync.Once
	waiting, done := context.WithCancel(ctx)
	defer done()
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
			return status, nil
		case err != nil || status == marker.StatusPending:
			logging.Do(func() { go w.logProgress(waiting, w.host.Name, start) })
			if w.poller.await(ctx, w.Foreman, w.id, w.marker.ClaimedAt) != nil {
				return w.timedOut(ctx, start)
			}
		}
		read, seenBefore = w.Foreman.Host, false
	}
}

func (w *wait) logProgress(ctx context.Context, name string, start time.Time) {
	for backoff.Sleep(ctx, progressEvery) == nil {
		w.progress(ctx, "Host %s: still installing after %s", name, time.Since(start).Round(time.Second))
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
			"Set build_id to the id of its foreman_build_token. For a clone that never reports back, set tcp_port."}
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
	if errors.Is(cause, context.DeadlineExceeded) {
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
		"The host is still armed. " + armedRisk + " Look at the machine's console. Applying again waits again, and does not restart the install.",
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
			"Foreman's API does not give the log: it is on the host's page, under the build status. " + howToRetry}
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
