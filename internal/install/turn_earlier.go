package install

import (
	"context"
	"errors"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

// This file is about a token that asks for an install while its host has a turn that an earlier run began.

func (op *operation) mayStartInstall() bool {
	return !op.markerHoldsTriggers() && !op.stateHoldsTriggers() && !op.RecordOnly && !op.NoInstall
}

// hasErased reports whether a host's unfinished turn has started an install, or may have.
func hasErased(host *foreman.Host) bool {
	turn := marker.TurnOn(host)
	last, _ := marker.On(host)
	return turn != nil && (turn.Repair || turn.Started(host, last) || last.HoldsArmed(host) && last.Start == marker.StartSent)
}

// isUpAgain reports whether an install would erase a machine that its unfinished turn has left healthy.
func (in *Installer) isUpAgain(ctx context.Context, request Request, host *foreman.Host) bool {
	if !hasErased(host) || !request.wantsInstall {
		return false
	}
	// A claim that never started the machine has left its system running.
	last, _ := marker.On(host)
	if last == nil || last.Status(host) != marker.StatusInstalled && !last.NeverStarted() {
		return false
	}
	checks, pace := in.checksOf(host, request.Health), checkPace()
	for {
		err := in.tryChecks(ctx, host, request.Health, checks)
		if !errors.Is(err, errMayBeInstaller) || in.pauseChecks(ctx, &pace) != nil {
			return err == nil
		}
	}
}

// mayTakeDown reports whether an apply may erase a machine that works, and that is not the one which stopped its rollout.
func (r Request) mayTakeDown(host *foreman.Host) bool {
	isDown := hasErased(host) && !r.upAgain
	return !isDown && turnStatusOf(host, r.Rollout) != TurnFailed && r.wantsInstall
}

// watchTurn finishes an inherited turn in the background, unless the host's own token takes it over.
func (in *Installer) watchTurn(ctx context.Context, group *queue, turn *member, finish func(context.Context) error) {
	takenOver, takeOver := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	group.mu.Lock()
	turn.stopWatching = func() {
		takeOver()
		<-ended
	}
	group.mu.Unlock()
	in.background.start(ctx, func(ctx context.Context) {
		defer close(ended)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(takenOver, cancel)()
		err := finish(ctx)
		if takenOver.Err() == nil {
			group.leave(turn, err)
		}
	})
}

// takeOver keeps a host's turn from being ended, and after_install from being run, while its token installs it again.
// It reports whether the turn was watched, and so may have changed.
func (q *queue) takeOver(id foreman.ID) bool {
	q.mu.Lock()
	var stop func()
	if turn := q.members[id]; turn != nil {
		stop = turn.stopWatching
		// The others wait, however long it takes to tell whether the machine is up.
		if turn.unclaimed {
			turn.unclaimed, turn.standing = false, inTurn
		}
	}
	q.mu.Unlock()
	if stop != nil {
		stop()
	}
	return stop != nil
}

// abandon fails a turn that was taken over, and that its token cannot continue.
func (q *queue) abandon(id foreman.ID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.members[id].standing = hasFailed
	q.announceChange()
}
