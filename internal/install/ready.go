package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
)

const progressEvery = 30 * time.Second

// StatusListening ends a wait in which only a port or a health check showed that the host is up.
const StatusListening marker.Status = "listening"

// WaitRequest says what to wait for.
type WaitRequest struct {
	Host foreman.ID
	// Name, if it is known, is for an error that comes before the host has been read.
	Name string
	// BuildID is empty for whatever build the host has.
	BuildID string
	Health  Health
	// Probe is the wait's own tcp_port. It is a health check, except that any answer does once the time is up.
	Probe Probe
	// BMC is nil for that of the build's token, if this run applied it, or else the host's own.
	BMC     *machine.Settings
	Console bool
	// GivesWay lets the wait end with StatusSkipped, if the install is under way when the run's waits fill Terraform's slots.
	GivesWay bool
	// CheckOnce keeps a pass of Health in Foreman, takes one that is there, and checks no adopted machine. It needs BuildID.
	CheckOnce bool
}

// Outcome is how a wait ended well.
type Outcome struct {
	Host   *foreman.Host
	Status marker.Status
	Notes  []Note
}

// Wait returns once a build has succeeded or was adopted, and the host is healthy. Any other end is an error.
func (in *Installer) Wait(ctx context.Context, request WaitRequest) (Outcome, error) {
	defer in.countWait(ctx)()
	wait := in.waitForHost
	if request.CheckOnce && request.Health.IsSet() {
		wait = in.waitOnce
	}
	outcome, err := wait(ctx, request)
	if outcome.Status != StatusSkipped {
		in.stages.end(request.Host, err)
	}
	return outcome, err
}

func (in *Installer) waitForHost(ctx context.Context, request WaitRequest) (Outcome, error) {
	if request.BuildID != "" || request.Probe.Port == 0 && !request.Health.asksHost() {
		return in.waitForBuild(ctx, request)
	}
	host, err := in.Foreman.Host(ctx, request.Host)
	if err != nil {
		return Outcome{}, failed(err, "Cannot wait for host "+request.Host.String(), "")
	}
	if request.Health.asksHost() && host.Build && host.ProvisionMethod != foreman.ProvisionImage {
		return in.waitForBuild(ctx, request)
	}
	return in.waitForAnswer(ctx, request, host)
}

func (in *Installer) waitForBuild(ctx context.Context, request WaitRequest) (Outcome, error) {
	portIsCheck := request.Probe.Port != 0 && !request.Health.asksHost()
	if portIsCheck {
		request.Health.TCP = request.Probe
	}
	applied, isOwn := in.recall(request.BuildID)
	if isOwn {
		request.BMC = cmp.Or(request.BMC, &applied.request.BMC)
	}
	// The watchers end the wait with errMachineOff.
	watching, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop(nil)
	var notes []Note
	w := &wait{Installer: in, id: request.Host, buildID: request.BuildID}
	if isOwn {
		w.marker = &applied.marker
	}
	watchMachine := sync.OnceFunc(func() {
		host, last := w.host, *w.marker
		if request.Console {
			notes = in.startConsole(ctx, host, *cmp.Or(request.BMC, &machine.Settings{}))
		}
		watchers.Go(func() { in.logProgress(watching, host.Name) })
		watchers.Go(func() { stop(in.watchPower(watching, host, &last, request.BMC)) })
	})

	var checks []*check
	var checking sync.WaitGroup
	installing, installEnded := context.WithCancelCause(watching)
	defer installEnded(nil)
	w.onPending = sync.OnceFunc(func() {
		in.stages.set(w.host, stageInstalling)
		if request.GivesWay && !in.crowd.join(installEnded) {
			return
		}
		watchMachine()
		checks = in.checksOf(w.host, request.Health)
		checking.Go(func() { in.watchInstaller(installing, request.Host, checks) })
	})
	status, err := w.untilEnded(installing)
	installEnded(nil)
	checking.Wait()
	if errors.Is(err, errGaveWay) {
		// The polls and the console's capture go on, for the wait that follows.
		return Outcome{Host: w.host, Status: StatusSkipped, Notes: notes}, nil
	}
	in.poller.finish(request.Host, status)
	if w.host == nil {
		return Outcome{}, failed(err, "Cannot wait for host "+cmp.Or(request.Name, request.Host.String()), "")
	}
	if err == nil {
		err = w.errorFor(status)
	}
	if status != marker.StatusAdopted {
		in.stages.set(w.host, stageChecking)
	}

	hasNoInstallToCheck := request.CheckOnce && status == marker.StatusAdopted
	if err == nil && request.Health.asksHost() && !hasNoInstallToCheck {
		watchMachine()
		if checks == nil {
			checks = in.checksOf(w.host, request.Health)
		}
		err = in.awaitHealthy(watching, w.host, request.Health, checks)
		if err != nil && portIsCheck && errors.Is(ctx.Err(), context.DeadlineExceeded) && checks[0].try(context.WithoutCancel(ctx)) == nil {
			err = nil
		}
	}
	stop(nil)
	if isOwn && status.Ended() && status != marker.StatusSuperseded && w.marker.ISO {
		notes = append(notes, in.ejectAfterWait(ctx, applied.request)...)
	}
	if err == nil && !portIsCheck {
		err = in.awaitPort(ctx, w.host, request.Probe)
	}
	screen := in.stopConsole(request.Host)
	err = failed(err, "Cannot wait for host "+w.host.Name, "")
	if failure, isFailure := errors.AsType[*Failure](err); isFailure && isAboutMachine(ctx, status) {
		paragraphs := []string{in.explain(ctx, w.host, w.marker, status, request.BMC), screen, failure.Consequence}
		failure.Consequence = strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
	}
	return Outcome{Host: w.host, Status: status, Notes: notes}, err
}

// isAboutMachine reports whether the machine's state can explain why a wait failed.
func isAboutMachine(ctx context.Context, status marker.Status) bool {
	interrupted := errors.Is(context.Cause(ctx), context.Canceled)
	return !interrupted && status != marker.StatusUnknown && status != marker.StatusSuperseded && status != marker.StatusCancelled
}

// waitForAnswer is for a host that may never report, such as a clone. Its answer alone decides, unless a build is seen to go wrong first.
func (in *Installer) waitForAnswer(ctx context.Context, request WaitRequest, host *foreman.Host) (Outcome, error) {
	in.stages.set(host, stageChecking)
	probing, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() {
		_, err := in.waitForBuild(probing, WaitRequest{Host: request.Host, BMC: request.BMC, Console: request.Console})
		if err != nil && !errors.Is(err, errNeverBuilt) && ctx.Err() == nil {
			stop(err)
		}
	})
	err := in.awaitHealthy(probing, host, request.Health, in.checksOf(host, request.Health))
	if err == nil {
		err = in.awaitPort(probing, host, request.Probe)
	}
	if err != nil {
		if ctx.Err() == nil {
			err = context.Cause(probing)
		}
		return Outcome{}, err
	}
	now, err := in.Foreman.Host(ctx, request.Host)
	if err != nil {
		return Outcome{}, failed(err, "Cannot wait for host "+host.Name, "")
	}
	if now.Build || now.InstalledAt.IsZero() || now.BuildStatus != foreman.StatusBuilt {
		return Outcome{Host: now, Status: StatusListening, Notes: Alerts(now)}, nil
	}
	return Outcome{Host: now, Status: marker.StatusInstalled}, nil
}

func (in *Installer) logProgress(ctx context.Context, name string) {
	start := time.Now()
	for backoff.Sleep(ctx, progressEvery) == nil {
		in.progress(ctx, "Host %s: still not ready after %s", name, time.Since(start).Round(time.Second))
	}
}
