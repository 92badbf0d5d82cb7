package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

const notBlank = "The disks may still hold data, and the machine counts as in use. " + howToWipeAgain

// Wipe erases every disk of a host's machine, leaves it off and records it as blank, unless these triggers have done so already.
// After an error the state must stay as it was: the marker then tells the next apply how far this one got.
func (in *Installer) Wipe(ctx context.Context, request WipeRequest) (Wiped, []Note, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err != nil {
		return Wiped{}, nil, failed(err, "Cannot wipe "+request.Subject(nil), "Nothing was changed.")
	}
	w, err := in.newWiping(ctx, request, host)
	if err == nil {
		err = w.run(ctx)
	}
	if err != nil {
		consequence := "Nothing was changed."
		if w.host.Build {
			consequence = "The host is still armed. " + armedRisk
		}
		return Wiped{}, w.notes, failed(err, "Cannot wipe host "+host.Name, consequence)
	}
	return Wiped{*w.marker.Wipe, hosts.KeyOf(w.host), w.lastInstall()}, w.notes, nil
}

func (w *wiping) run(ctx context.Context) error {
	if action, err := w.decideWipe(ctx); err != nil || action == keepWipe {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, w.Timeout+w.request.EraseTimeout)
	defer cancel()
	if err := w.locked(ctx, w.begin); err != nil || w.marker.Wipe.Outcome == marker.WipeBlank {
		return err
	}
	// The script can take hours. Build mode keeps others off the host meanwhile, so the lock is free.
	id := w.marker.BuildID
	end, err := w.awaitScript(ctx)
	if err != nil {
		return err
	}
	finishing, cancel := withGracePeriod(ctx, cleanUpWithin)
	defer cancel()
	err = w.locked(finishing, func(ctx context.Context) error { return w.finishScript(ctx, id, end) })
	return failed(err, "Cannot finish the wipe of host "+w.host.Name, "The machine does not count as blank yet. Apply again, which does not repeat the wipe.")
}

// locked runs a step under the host's lock, from a fresh reading.
func (w *wiping) locked(ctx context.Context, step func(context.Context) error) error {
	notes := w.notes
	defer func() { w.notes = append(notes, w.notes...) }()
	w.notes = nil
	return w.withLock(ctx, func(_ *operation, ctx context.Context) error { return step(ctx) })
}

// begin returns nil once the script has been started, or the machine is blank.
func (w *wiping) begin(ctx context.Context) error {
	checking, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	action, err := w.decideWipe(ctx)
	switch {
	case err != nil, action == keepWipe:
		return err
	case action == finishWipe && w.marker.Wipe.Method == marker.WipeByRedfish:
		return w.fail(ctx, errors.New("the run that started it ended before the BMC had confirmed every drive"))
	case action == finishWipe:
		return nil
	case w.request.Planned.NoErase, w.request.Planned.LastInstall != "" && w.request.Planned.LastInstall != w.lastInstall():
		return w.refuse(SettingTriggers, "The plan for host %s is out of date",
			"The host has changed since the plan read it, so what was reviewed is not what would be erased. Nothing was changed.\n\n"+
				"Make a new plan, and read it before you apply it.")
	}
	if err := w.checkWipe(checking); err != nil {
		return err
	}
	w.wipe = w.newWipe()
	if w.request.Method == marker.WipeByRedfish {
		return w.eraseByBMC(ctx)
	}
	return w.startScript(checking, action)
}

// newWipe is what the claim is to store.
func (w *wiping) newWipe() *marker.Wipe {
	wipe := &marker.Wipe{
		ID: newBuildID(), Method: w.request.Method, Machine: w.machineToStore(), Done: w.history.Done(),
		Erased: marker.Signs{LastReport: w.host.LastReport.Time, LastFacts: w.host.LastFacts.Time, Records: w.history.Signs()},
	}
	// The script runs only on a machine that has both the MAC and the serial number.
	wipe.SerialOnly = wipe.Method == marker.WipeByRedfish && !slices.Contains(w.machine.MACs, wipe.Machine.BootMAC())
	if w.marker.IsWipe() {
		wipe.Follows = w.marker.Wipe.Follows
	} else if w.marker != nil && w.marker.CarriedOut(w.host) {
		wipe.Follows = w.marker.Triggers
	}
	if past := w.marker.PastWipe(w.host); past != nil {
		wipe.System, wipe.Replaced = past.System, past.Replaced
	}
	return wipe
}

// stopRollout keeps a wipe from ending the failed or unfinished turn by which a host holds up its rollout.
func (w *wiping) stopRollout(ctx context.Context) error {
	turn := marker.TurnOn(w.host)
	if turn == nil || turn.Failure != nil {
		return nil
	}
	turn.Failure = &marker.TurnFailure{Reason: "It was wiped before its turn had ended", BuildID: w.wipe.ID, InstalledAt: w.host.InstalledAt.Time}
	return turn.Write(ctx, w.Foreman, w.host.ID)
}

// succeed records as blank a machine that is off, and whose disks have been erased.
func (w *wiping) succeed(ctx context.Context, disks []marker.WipedDisk) error {
	entry, err := w.machine.InstalledSystem(ctx)
	if err != nil {
		w.note("The firmware of host "+w.host.Name+" may keep a boot entry of the erased system",
			"If so, installing the machine needs consent. The error: "+w.errorText(err)+".")
	}
	wipe := w.marker.Wipe
	wipe.Disks, wipe.Erased.BootEntry, wipe.Erased.InstalledAt = disks, entry, w.host.InstalledAt.Time
	return w.end(ctx, marker.WipeBlank)
}

// fail ends a wipe that may have been started, and returns the error for it.
func (w *wiping) fail(ctx context.Context, cause error) error {
	consequence := notBlank
	if err := w.end(ctx, marker.WipeFailed); err != nil {
		consequence += " Recording that in Foreman failed too: " + err.Error() + "."
	}
	if w.host.Build {
		consequence += " The host is still armed. " + armedRisk
	}
	return &Failure{"The wipe of host " + w.host.Name + " did not succeed", cause, consequence}
}

// end gives the record its own operating system back, and then stores the outcome.
func (w *wiping) end(ctx context.Context, outcome marker.WipeOutcome) error {
	ctx, cancel := withGracePeriod(ctx, cleanUpWithin)
	defer cancel()
	if err := w.lock.Check(ctx); err != nil {
		return err
	}
	if marker.IsArmedForWipe(w.host) && w.marker.HoldsArmed(w.host) {
		if err := w.setBuild(ctx, false); err != nil {
			return fmt.Errorf("disarming it: %w", err)
		}
	}
	w.restoreSystem(ctx)
	wipe := w.marker.Wipe
	wipe.Outcome, wipe.Order, wipe.EndedAt = outcome, "", time.Now().UTC().Truncate(time.Second)
	return w.writeMarker(ctx)
}

// restoreSystem leaves an armed host alone, since that would arm it to install. If it fails, the next install still gets the right system.
func (w *wiping) restoreSystem(ctx context.Context) {
	own := marker.WithoutWipe(w.host)
	if own == w.host || w.host.Build {
		return
	}
	if err := w.Foreman.RestoreSystem(ctx, w.host.ID, hosts.ContentOf(own)); err != nil {
		w.note("Host "+w.host.Name+" may still have the wipe's operating system", "A build token puts its own back when it installs the host. "+
			"Before any other install, do that in Foreman. The error: "+err.Error()+".")
	}
}
