package install

import (
	"context"
	"errors"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/command"
	"terraform-provider-foreman/internal/marker"
)

// A turn is before_install, the install, the wait until the host is healthy, and after_install.
// The host's marker.Turn lasts as long, so the next apply finishes a turn that this one could not.

// TurnStatus is how a host's turn stands. It is empty if none is unfinished.
type TurnStatus string

// An open turn is continued by the next apply. A failed one stops its rollout.
const (
	TurnOpen   TurnStatus = "open"
	TurnFailed TurnStatus = "failed"
)

func turnStatusOf(host *foreman.Host, rollout Rollout) TurnStatus {
	switch turn := marker.TurnOn(host); {
	case turn == nil, rollout.skips(host):
		return ""
	case turn.HasFailed(host):
		return TurnFailed
	default:
		return TurnOpen
	}
}

// needsTurn reports whether an apply continues a turn, or may start one.
func (r Request) needsTurn(host *foreman.Host) bool {
	if turnStatusOf(host, r.Rollout) != "" {
		return true
	}
	return r.wantsInstall && (r.hasTurns() || marker.TurnOn(host) != nil)
}

func (r Request) hasTurns() bool {
	return r.Rollout.Group != "" || r.Health.IsSet() || len(r.BeforeInstall) > 0 || len(r.AfterInstall) > 0
}

// isStoppedBy reports whether a host's failure stands. A token that has left the rollout may check the host again.
func (r Request) isStoppedBy(host *foreman.Host) bool {
	return marker.TurnOn(host).HasFailed(host) && (r.Rollout.Group != "" || !r.Health.asksHost())
}

// applyInTurn returns a Build together with an error if the token's own work was done.
func (in *Installer) applyInTurn(ctx context.Context, request Request, host *foreman.Host) (Build, []Note, error) {
	notes, err := in.underLock(ctx, request, host, func(op *operation) error {
		host = op.host
		return op.openTurn(ctx)
	})
	if err != nil {
		return Build{}, notes, failed(err, "Cannot install host "+host.Name, "The machine was not touched.")
	}
	build, more, err := in.apply(ctx, request, host)
	notes = append(notes, more...)
	if err != nil {
		return Build{}, notes, err
	}
	more, err = in.finishTurn(ctx, request, host.Name)
	if host, readErr := in.Foreman.RecentHost(ctx, request.Host); readErr == nil {
		build.Turn = turnStatusOf(host, request.Rollout)
		if last, _ := marker.On(host); last != nil && last.BuildID == build.ID {
			build.Status, build.ISOMounted = last.Status(host), last.ISO
			build.Private.Installed = build.Private.Installed || build.Status == marker.StatusInstalled
		}
	}
	// An interrupt or an outage can end the wait before it has read the host.
	if failure, ok := errors.AsType[*Failure](err); ok && build.Status == marker.StatusPending && !strings.Contains(failure.Consequence, stillArmed) {
		failure.Consequence = strings.TrimSpace(stillArmed + " " + armedRisk + " " + failure.Consequence)
	}
	return build, append(notes, more...), err
}

// underLock runs step on a fresh reading of the host. Only the wait for the lock is bounded by the request's timeout.
func (in *Installer) underLock(ctx context.Context, request Request, host *foreman.Host, step func(*operation) error) ([]Note, error) {
	op, err := in.newOperation(ctx, request, host, nil)
	if err != nil {
		return nil, err
	}
	locking, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	err = op.withLock(locking, func(op *operation, _ context.Context) error { return step(op) })
	return op.notes, err
}

// openTurn runs before_install, if the host passes every check for an install.
func (op *operation) openTurn(ctx context.Context) error {
	checking, cancel := context.WithTimeout(ctx, op.Timeout)
	defer cancel()
	d, err := op.decide(checking)
	if err != nil || !d.installs() {
		return err
	}
	if err := op.checkPlanIsCurrent(); err != nil {
		return err
	}
	if err := op.checkInstall(checking, d); err != nil {
		return err
	}
	for _, program := range []command.Command{op.BeforeInstall, op.Health.Command, op.AfterInstall} {
		if err := program.Find(); err != nil && op.RunCommand == nil {
			return &Failure{"A command for host " + op.host.Name + " cannot be run", err, "Nothing was changed. Correct its path, or make it executable."}
		}
	}
	// A BMC has few logins, and a drain can be long.
	op.close()

	turn := marker.TurnOn(op.host)
	isNew := turn == nil
	if isNew {
		turn = &marker.Turn{}
	}
	turn.Repair = op.isRepair()
	turn.Prepared = turn.Prepared && !op.upAgain
	turn.Group, turn.Triggers = op.Rollout.digest(), op.Triggers
	turn.Ending, turn.TCPAddress, turn.TCPPort = op.ending().digest(), op.Health.TCP.Address, op.Health.TCP.Port
	if err := turn.Write(checking, op.Foreman, op.host.ID); err != nil {
		return err
	}
	if isNew {
		if err := op.checkOtherRuns(checking); err != nil {
			return errors.Join(err, turn.Delete(checking, op.Foreman, op.host.ID))
		}
	}
	if turn.Prepared || len(op.BeforeInstall) == 0 {
		return nil
	}

	op.progress(ctx, "Host %s: running before_install", op.host.Name)
	running, cancel := context.WithTimeout(ctx, op.InstallTimeout)
	defer cancel()
	if err := op.run(running, op.BeforeInstall, op.host, d.inUse != ""); err != nil {
		return &Failure{"The before_install command of host " + op.host.Name + " failed", err,
			"The machine was not touched. Fix the cause and apply again, which runs the command again."}
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	turn.Prepared = true
	return turn.Write(writing, op.Foreman, op.host.ID)
}

// finishTurn waits until the host is healthy, and runs after_install. It holds no lock while it waits.
func (in *Installer) finishTurn(ctx context.Context, request Request, name string) ([]Note, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err != nil {
		return nil, failed(err, "Cannot finish the turn of host "+name, "The next apply continues it.")
	}
	turn := marker.TurnOn(host)
	last, _ := marker.On(host)
	switch {
	case turn == nil:
		return nil, nil
	case request.isStoppedBy(host):
		return nil, &Failure{"Host " + host.Name + " failed in an earlier run of its rollout", errors.New(turn.Failure.Reason),
			"It has not been checked again, and record_only does not clear a failure. " + howToGoOn(host.Name)}
	}

	var notes []Note
	waiting, cancel := context.WithTimeout(ctx, request.InstallTimeout)
	defer cancel()
	switch {
	case turn.Started(host, last) && request.hasTurns():
		var outcome Outcome
		outcome, err = in.Wait(waiting, WaitRequest{
			Host: host.ID, Name: host.Name, BuildID: last.BuildID, Health: request.Health, BMC: &request.BMC, Console: request.Console,
		})
		notes = outcome.Notes
		if err == nil && request.Health.IsSet() {
			notes = append(notes, in.recordHealthy(ctx, outcome.Host, last.BuildID)...)
		}
	// The install was called off, and what before_install did is still to be undone.
	case turn.Prepared || turn.Repair || turn.Failure != nil:
		err = in.awaitHealthy(waiting, host, request.Health, in.checksOf(host, request.Health))
	}
	if err != nil {
		return notes, in.failTurn(ctx, request, host, err)
	}
	more, err := in.underLock(ctx, request, host, func(op *operation) error { return op.closeTurn(ctx, last) })
	return append(notes, more...), failed(err, "Cannot finish the turn of host "+host.Name, "The host is healthy. The next apply continues its turn.")
}

// closeTurn runs after_install for the build that was waited for, which may be nil.
// It does so for an install that was called off too, since even a drain that failed leaves a node cordoned.
func (op *operation) closeTurn(ctx context.Context, waitedFor *marker.Marker) error {
	turn := marker.TurnOn(op.host)
	if turn == nil {
		return nil // another run has finished it
	}
	if op.marker != nil && (waitedFor == nil || op.marker.BuildID != waitedFor.BuildID) {
		return errors.New("another run has started a new build of it")
	}
	if len(op.AfterInstall) > 0 {
		op.progress(ctx, "Host %s: running after_install", op.host.Name)
		running, cancel := context.WithTimeout(ctx, op.InstallTimeout)
		defer cancel()
		if err := op.run(running, op.AfterInstall, op.host, true); err != nil {
			return &Failure{"The after_install command of host " + op.host.Name + " failed", err,
				"The host is healthy. Fix the cause and apply again, which runs the command again and installs nothing on this host."}
		}
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	return turn.Delete(writing, op.Foreman, op.host.ID)
}

// failTurn records the failure of a turn in a rollout. If it cannot, the turn stays open, which holds the rollout too.
func (in *Installer) failTurn(ctx context.Context, request Request, host *foreman.Host, cause error) error {
	failure, isFailure := errors.AsType[*Failure](cause)
	if ctx.Err() != nil || request.Rollout.Group == "" || !isFailure {
		return cause
	}
	// An outage of Foreman says nothing about the host, and also fails the lock.
	_, err := in.underLock(ctx, request, host, func(op *operation) error {
		turn := marker.TurnOn(op.host)
		if turn == nil || op.marker == nil {
			return nil
		}
		turn.Repair = op.isRepair()
		// Only the summary is stored, since a command's output or a screen can hold secrets.
		turn.Failure = &marker.TurnFailure{Reason: failure.Summary, BuildID: op.marker.BuildID, InstalledAt: op.host.InstalledAt.Time}
		return turn.Write(ctx, op.Foreman, op.host.ID)
	})
	if err == nil {
		failure.Consequence = strings.TrimSpace(failure.Consequence + "\n\n" + howToGoOn(host.Name))
	}
	return cause
}

func howToGoOn(name string) string {
	return "Its rollout starts no other host until this one has been installed again. To do that, change its triggers, with allow_reinstall = true. " +
		`To go on without it, add "` + name + `" to rollout.skip on the group's tokens. ` +
		"If it has come up since, take rollout off its token for one apply, and keep healthy."
}

// noteTurn tells a plan that installs nothing what the apply does about an unfinished turn.
func (op *operation) noteTurn() {
	switch name, turn := op.host.Name, marker.TurnOn(op.host); {
	case turn == nil:
	case op.Rollout.skips(op.host):
		op.note("Host "+name+" is skipped, and its turn is unfinished", "Its rollout goes on without it. after_install has not run for it.")
	case op.isStoppedBy(op.host):
		op.note("The rollout of host "+name+" has stopped, so this apply will fail", turn.Failure.Reason+". "+howToGoOn(name))
	default:
		op.note("Host "+name+" has a turn that an earlier run did not finish",
			"The apply does not install the host. It runs after_install, once the host is healthy if the turn got as far as an install.")
	}
}
