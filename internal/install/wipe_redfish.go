package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// erasableDrives refuses unless the BMC can erase every drive.
func (w *wiping) erasableDrives(ctx context.Context) ([]power.ErasableDrive, error) {
	drives, err := w.machine.ErasableDrives(ctx)
	if errors.Is(err, power.ErrUnsupported) {
		return nil, w.refuse(SettingMethod, "The BMC of host %s cannot erase every drive",
			err.Error()+". Nothing was changed.\n\n"+`Use method = "network", which suits any BMC.`)
	}
	return drives, err
}

// eraseByBMC holds the lock until the last drive is done, since nothing else keeps others from starting the machine.
func (w *wiping) eraseByBMC(ctx context.Context) error {
	drives, err := w.erasableDrives(ctx)
	if err != nil {
		return err
	}
	if err := w.stopRollout(ctx); err != nil {
		return err
	}
	if err := w.claim(ctx, decision{inUse: "it is to be wiped", consent: marker.ConsentWipe}); err != nil {
		return err
	}
	if err := w.prepareErase(ctx); err != nil {
		return w.giveUpErase(ctx, err)
	}
	var disks []marker.WipedDisk
	for _, drive := range drives {
		w.progress(ctx, "Host %s: erasing drive %s", w.host.Name, drive.ID)
		err := errors.Join(context.Cause(ctx), w.lock.Check(ctx))
		sent := err == nil
		if sent {
			err = w.machine.EraseDrive(ctx, drive)
		}
		switch {
		case err != nil && len(disks) == 0 && (!sent || errors.Is(err, power.ErrNotCarriedOut)):
			return w.giveUpErase(ctx, err)
		case err != nil:
			return w.fail(ctx, fmt.Errorf("%w. %s", err, erasedSoFar(disks)))
		}
		disks = append(disks, marker.WipedDisk{Name: drive.ID, Serial: drive.Serial, Bytes: drive.CapacityBytes, Method: "redfish-secure-erase"})
	}

	finishing, cancel := withGracePeriod(ctx, cleanUpWithin)
	defer cancel()
	// Some BMCs start the machine to run the job.
	w.machine.Power = power.Unknown
	err = w.machine.TurnOff(finishing, power.Force, w.Limits)
	if err == nil {
		err = w.succeed(finishing, disks)
	}
	return failed(err, "Cannot finish the wipe of host "+w.host.Name,
		"The BMC has confirmed every drive, but the machine does not count as blank. "+howToWipeAgain)
}

// prepareErase leaves the machine off, so that no system writes to a drive that has been erased.
func (w *wiping) prepareErase(ctx context.Context) error {
	if err := errors.Join(context.Cause(ctx), w.lock.Check(ctx)); err != nil {
		return err
	}
	if err := w.machine.TurnOff(ctx, w.Shutdown, w.Limits); err != nil {
		return err
	}
	// A machine that was off when it was checked has had no command.
	w.machine.Power = power.Unknown
	switch state, err := w.powerState(ctx); {
	case err != nil:
		return err
	case state != power.Off:
		return errStartedByOther
	}
	host, err := w.Foreman.Host(ctx, w.host.ID)
	if err != nil {
		return err
	}
	// Only arming deletes the facts. An account that cannot read them installs nothing without consent anyway.
	facts, err := marker.FactsDigest(ctx, w.Foreman, host.ID)
	if err != nil && !errors.Is(err, foreman.ErrForbidden) {
		return fmt.Errorf("reading its facts: %w", err)
	}
	erased := &w.marker.Wipe.Erased
	erased.LastReport, erased.LastFacts, erased.Facts = host.LastReport.Time, host.LastFacts.Time, facts
	w.marker.Power, w.marker.Start = power.Off, marker.StartSent
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	return w.writeMarker(writing)
}

// giveUpErase ends a wipe that has surely erased nothing.
func (w *wiping) giveUpErase(ctx context.Context, cause error) error {
	if !errors.Is(cause, marker.ErrLockLost) {
		w.release(ctx)
	}
	return w.failure(cause, "Nothing was erased, but the machine may be off. The next apply tries again.")
}
