package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

// A queue knows only its own run. These checks keep two applies at once within max_parallel.

var errOtherRun = errors.New("another run has started a turn of its rollout")

func (op *operation) leftAloneFor(other *foreman.Host) error {
	return &Failure{"Host " + op.host.Name + " was left alone", fmt.Errorf("%w, on host %s", errOtherRun, other.Name),
		"Let that run finish, then plan again."}
}

// checkOtherRuns comes after a turn is written, so of two runs that start one at once, at least one sees the other.
func (op *operation) checkOtherRuns(ctx context.Context) error {
	if op.Rollout.Group == "" {
		return nil
	}
	unfinished, err := op.Records.InTurn(ctx, op.Rollout.Group)
	if err != nil {
		return err
	}
	group := op.queueOf(op.Rollout.Group)
	for _, other := range unfinished {
		// skip covers a turn that this run found at its start, not one that has begun since.
		isSkipped := op.Rollout.skips(other) && group.isInherited(other.ID)
		if !group.started(other.ID) && !isSkipped {
			return op.leftAloneFor(other)
		}
	}
	return nil
}

// checkRoomInRollout is the last check before a machine that works is erased. It runs under the host's lock, which is
// held until the machine has started. So of two runs, at least one sees the other's lock or the other's install.
func (op *operation) checkRoomInRollout(ctx context.Context) error {
	if !op.takesDown {
		return nil
	}
	unfinished, err := op.Records.InTurn(ctx, op.Rollout.Group)
	if err != nil {
		return err
	}
	group := op.queueOf(op.Rollout.Group)
	down := 0
	for _, other := range unfinished {
		if other.ID == op.host.ID {
			continue
		}
		if !group.started(other.ID) {
			locked, err := marker.IsLockedByLiveRun(ctx, op.Foreman, other)
			if err != nil {
				return err
			}
			// This run may have reached that host meanwhile, and taken the lock itself.
			if locked && !group.started(other.ID) {
				return op.leftAloneFor(other)
			}
		}
		isSkipped := op.Rollout.skips(other) && (marker.TurnOn(other).HasFailed(other) || group.hasFailed(other.ID))
		if hasErased(other) && !isSkipped && !group.isAsInherited(other) {
			down++
		}
		if down >= op.Rollout.MaxParallel {
			return op.leftAloneFor(other)
		}
	}
	return nil
}

// buildStep is how far a host's last build has come.
type buildStep struct {
	id    string
	phase marker.Phase
	start marker.Start
}

func buildStepOf(host *foreman.Host) buildStep {
	last, _ := marker.On(host)
	if last == nil {
		return buildStep{}
	}
	return buildStep{last.BuildID, last.Phase, last.Start}
}
