package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// renameWithin is how long a destroy waits for the create of the same token under a new name.
const renameWithin = 3 * time.Second

// Destroy is the destroy of a token. It disarms a build that was never booted or
// has expired, and leaves the marker and the power alone.
func (in *Installer) Destroy(ctx context.Context, request Request) ([]Note, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	host, err := in.Foreman.Host(ctx, request.Host)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, failed(err, "Cannot remove the build token of host "+request.Host.String(), "")
	}
	op, err := in.newOperation(ctx, request, host, nil)
	if marker.TurnOn(host) != nil {
		op.note("Host "+host.Name+" has an unfinished turn, and may still be drained",
			"Removing a token does not run after_install. If there is one, run it by hand, unless another token of the host continues the turn.")
	}
	switch {
	case errors.Is(err, marker.ErrUnreadable), err == nil && !op.hasWorkOnDestroy():
		return append(op.notes, Alerts(host)...), nil
	case err != nil:
	default:
		op.awaitRename(ctx)
		err = op.withLock(ctx, (*operation).destroy)
	}
	if errors.Is(err, foreman.ErrNotFound) {
		return nil, nil
	}
	return op.notes, failed(err, "Cannot remove the build token of host "+host.Name, "The host may still be armed. "+armedRisk)
}

// hasWorkOnDestroy reports whether there may be a build to disarm, or an ISO to eject.
func (op *operation) hasWorkOnDestroy() bool {
	last := op.lastBuild()
	if last == nil || last.IsWipe() || !op.sameRecord || op.isTakenOver(last) {
		return false
	}
	// Another token has armed the host, for someone to boot.
	if last.BuildID != op.Prior.BuildID && last.Start == marker.StartManual {
		return false
	}
	return last.ISO && !op.host.Build || last.HoldsArmed(op.host) && (last.Phase != marker.Booted || last.Status(op.host) == marker.StatusExpired)
}

// isTakenOver reports whether another token of this run has stored the build, as a renamed one does.
func (op *operation) isTakenOver(last *marker.Marker) bool {
	_, stored := op.recall(last.BuildID)
	return stored
}

// awaitRename keeps a rename from cancelling an install that someone else has booted.
// Terraform creates the new token and destroys the old one at the same time.
func (op *operation) awaitRename(ctx context.Context) {
	last := op.lastBuild()
	pace := backoff.Backoff{First: 20 * time.Millisecond, Max: 200 * time.Millisecond, Deadline: time.Now().Add(renameWithin)}
	for op.Boot == BootNone && !op.isTakenOver(last) {
		if pace.Wait(ctx) != nil {
			return
		}
	}
}

func (op *operation) destroy(ctx context.Context) error {
	if !op.hasWorkOnDestroy() {
		return nil
	}
	op.marker = op.lastBuild()
	if op.marker.HoldsArmed(op.host) && (op.marker.Status(op.host) == marker.StatusExpired || !op.mayBeInstalling(ctx)) {
		if err := op.setBuild(ctx, false); err != nil {
			return fmt.Errorf("disarming it: %w", err)
		}
		if op.marker.Start == "" && op.marker.Phase == marker.Claimed && op.Boot == BootNone {
			// Release 0.1.0 did not record that someone else may have started it.
			op.marker.Start = marker.StartManual
			if err := op.writeMarker(ctx); err != nil {
				return err
			}
		}
	}
	if op.host.Build {
		op.notes = append(op.notes, Alerts(op.host)...)
	} else if op.marker.ISO {
		if err := op.ejectISO(ctx); err != nil {
			op.note("An ISO may still be mounted for host "+op.host.Name, "Eject it at the BMC. The error: "+err.Error())
		}
	}
	return nil
}

// mayBeInstalling reports whether the machine of the armed build has been started, or may have been.
func (op *operation) mayBeInstalling(ctx context.Context) bool {
	switch {
	case op.marker.Phase == marker.Booted:
		return true
	case op.marker.Power != power.Off || op.marker.NeverStarted():
		return false
	}
	state, err := op.powerState(ctx)
	return err != nil && op.Boot != BootNone || state == power.On
}
