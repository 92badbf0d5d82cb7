package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// Firmware that applies settings restarts the machine by itself, which uses up a one-time boot device. So an install
// starts the machine once for the settings alone, while the host is not armed. A setting that fails then erases nothing.

var errSystemFound = errors.New("its start for the BIOS settings has shown that it is not blank")

// checkBIOS finds out whether the install has to apply settings first, and whether it may.
func (op *operation) checkBIOS(ctx context.Context) error {
	if op.machine == nil || op.Boot == BootNone {
		return nil
	}
	staged, notes, err := op.stagedBIOS(ctx, op.machine, "host "+op.host.Name)
	op.staged, op.notes = staged, append(op.notes, notes...)
	if err != nil || staged.IsEmpty() {
		return err
	}
	if err := op.machine.CheckCommand(ctx, true, op.view); err != nil {
		return fmt.Errorf("BIOS settings are staged, so the machine has to be started and turned off again before its install. By then %w", err)
	}
	return nil
}

// applyBIOS leaves a claimed machine off, with its staged settings in effect.
func (op *operation) applyBIOS(ctx context.Context) error {
	if op.staged.IsEmpty() {
		return nil
	}
	wasOn := op.machine.Power == power.On
	err := op.bootForBIOS(ctx)
	// A system that was serving is left to serve, and firmware that may be at work keeps its power.
	wasServing := wasOn && op.marker.InUse
	if err == nil || errors.Is(err, machine.ErrBIOSNotApplied) && !wasServing {
		err = errors.Join(err, op.stopAfterBIOS(ctx))
	}
	if err == nil {
		return nil
	}
	consequence := "The host is not armed, and the machine was not erased. It may be running. The next apply tries again."
	switch {
	case errors.Is(err, errStartedByOther), errors.Is(err, errSystemFound):
		op.marker.InUse, op.marker.OnForBIOS = true, false
		consequence = "The host is not armed. The machine was left running, and now counts as in use. Find out what is on it, and plan again."
	case op.machine.Power == power.Off && !op.marker.OnForBIOS:
		consequence = "The host is not armed. The machine is off, and was not erased. The next apply tries again."
	}
	if !errors.Is(err, marker.ErrLockLost) {
		op.release(ctx)
	}
	return op.failure(err, consequence)
}

// bootForBIOS returns nil once the settings are in effect, with the machine running.
func (op *operation) bootForBIOS(ctx context.Context) error {
	// Firmware lists its boot entries afresh as it starts, and a change of boot mode can bring a system to light.
	var before string
	var err error
	if !op.marker.InUse {
		before, err = op.installedSystem(ctx)
	}
	if err != nil {
		return err
	}
	if err := op.startForBIOS(ctx); err != nil {
		return err
	}
	op.progress(ctx, "Host %s: waiting for its firmware to apply the BIOS settings", op.host.Name)
	if err := op.machine.AwaitBIOS(ctx, op.staged, op.Limits); err != nil || op.marker.InUse || before != "" {
		return err
	}
	after, err := op.installedSystem(ctx)
	if after != "" {
		return fmt.Errorf("%w: %s", errSystemFound, after)
	}
	return err
}

// startForBIOS leaves alone a machine whose firmware is at work already.
func (op *operation) startForBIOS(ctx context.Context) error {
	if op.machine.IsApplying(op.staged) {
		return nil
	}
	if err := op.turnOffUnarmed(ctx, op.Shutdown); err != nil {
		return err
	}
	if err := op.removeEarlierBoot(ctx); err != nil {
		return err
	}
	if err := op.noteOnForBIOS(ctx, true); err != nil {
		return err
	}
	starting, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	op.progress(ctx, "Host %s: powering on for its BIOS settings", op.host.Name)
	err := op.start(starting)
	if errors.Is(err, power.ErrNotCarriedOut) {
		op.marker.OnForBIOS = false
	}
	return err
}

// removeEarlierBoot undoes what an interrupted install may have prepared, since an ISO installs without asking Foreman.
func (op *operation) removeEarlierBoot(ctx context.Context) error {
	if op.Boot == BootDefault {
		return nil
	}
	if err := op.machine.SetNextBoot(ctx, power.Boot{Device: power.NoOverride}, op.Limits); err != nil || op.Boot != BootISO {
		return err
	}
	return op.machine.EjectISO(ctx, op.ISOURL)
}

func (op *operation) stopAfterBIOS(ctx context.Context) error {
	how := op.Shutdown
	// A blank machine has no system that could answer the power button.
	if !op.marker.InUse {
		how = power.Force
	}
	if err := op.turnOffUnarmed(ctx, how); err != nil {
		return err
	}
	return op.noteOnForBIOS(ctx, false)
}

func (op *operation) turnOffUnarmed(ctx context.Context, how power.Shutdown) error {
	if err := errors.Join(context.Cause(ctx), op.lock.Check(ctx)); err != nil {
		return err
	}
	return op.machine.TurnOff(ctx, how, op.Limits)
}

// noteOnForBIOS is called while the machine is off.
func (op *operation) noteOnForBIOS(ctx context.Context, on bool) error {
	if err := op.lock.Check(ctx); err != nil {
		return err
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	// The next run counts from the claim's time how long an arm may be in flight.
	op.marker.Power, op.marker.ClaimedAt = power.Off, time.Now().UTC().Truncate(time.Millisecond)
	op.marker.OnForBIOS = on
	err := errors.Join(op.writeMarker(writing), context.Cause(ctx))
	if err != nil {
		op.marker.OnForBIOS = false
	}
	return err
}

// isOnForBIOS reports whether an install that erased nothing may have left this very machine running. The marker may be nil.
func (op *operation) isOnForBIOS(last *marker.Marker) bool {
	return last.LeftBlank(op.host) && last.OnForBIOS && op.isMachineOf(last)
}

// BIOSError is the failure of a restart that has happened, and has not brought the staged settings into effect.
type BIOSError struct{ error }

func (e BIOSError) Unwrap() error { return e.error }

// readStagedBIOS comes before the machine is turned off.
func (r *restart) readStagedBIOS(ctx context.Context) (machine.StagedBIOS, error) {
	staged, notes, err := r.stagedBIOS(ctx, r.machine, r.Subject(r.Target.Host))
	r.notes = append(r.notes, notes...)
	if err != nil {
		return staged, err
	}
	return staged, r.machine.AwaitBIOSJob(ctx, staged, r.Limits)
}

func (r *restart) awaitBIOS(ctx context.Context, staged machine.StagedBIOS) error {
	if staged.IsEmpty() {
		return nil
	}
	subject := r.Subject(r.Target.Host)
	r.progress(ctx, "Waiting for the firmware of %s to apply the BIOS settings", subject)
	if err := r.machine.AwaitBIOS(ctx, staged, r.Limits); err != nil {
		return &Failure{"The BIOS settings of " + subject + " have not taken effect", BIOSError{err},
			"The machine was restarted, and is not restarted again until that is asked for anew. The next plan shows which settings it lacks."}
	}
	return nil
}
