package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

const (
	// finishWithin is how long an interrupt waits for a write that is already on its way.
	finishWithin = 5 * time.Second
	// cleanUpWithin is how long an interrupt or a time-out waits for the host to be disarmed.
	cleanUpWithin = 30 * time.Second
)

var errStartedByOther = errors.New("someone else has powered the machine on since it was checked")

// install claims, arms and boots a machine that has passed every check.
func (op *operation) install(ctx context.Context, d decision) error {
	op.started = true
	// The boot files of an interrupted run are for what it was to install. BIOS settings need a host that is not armed.
	if op.contentChanges() != (hosts.Content{}) || !op.staged.IsEmpty() {
		d.action = startBuild
	}
	if d.action == startBuild {
		if err := op.claim(ctx, d); err != nil {
			return err
		}
		if err := op.applyBIOS(ctx); err != nil {
			return err
		}
		if err := op.arm(ctx); err != nil {
			return err
		}
	} else {
		op.marker.Machine = op.machineToStore()
	}
	op.marker.Token = marker.DigestOf(op.host.Token)
	if op.Boot == BootNone {
		return op.leaveToUser(ctx)
	}

	if err := op.prepareBoot(ctx); err != nil {
		return op.abandon(ctx, err)
	}
	starting, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	op.progress(ctx, "Host %s: powering on", op.host.Name)
	switch err := op.start(starting); {
	case err == nil:
		op.noteBooted(ctx, op.writeBooted)
	// The power-on of the interrupted run may have arrived late.
	case errors.Is(err, errStartedByOther) && d.action == resumeBuild:
		op.noteBooted(ctx, op.writeMarker)
	case errors.Is(err, errStartedByOther), errors.Is(err, power.ErrNotCarriedOut):
		return op.abandon(ctx, err)
	default:
		op.stopConsole(op.host.ID)
		// Disarming could cut off an install that is starting.
		return op.failure(err, "The machine may have started, so the host is still armed. "+armedRisk+
			" The next apply looks at the machine and starts it only if it is off.")
	}
	return nil
}

func (op *operation) failure(err error, consequence string) error {
	if op.wipe != nil {
		return &Failure{"Cannot wipe host " + op.host.Name, err, consequence}
	}
	return &Failure{"Cannot install host " + op.host.Name, err, consequence}
}

func (op *operation) claim(ctx context.Context, d decision) error {
	// Install times are whole seconds, and this build's must be later than the last.
	if age := time.Since(op.host.InstalledAt.Time); age >= 0 && age < time.Second {
		if err := backoff.Sleep(ctx, time.Second-age); err != nil {
			return err
		}
	}
	if err := op.lock.Check(ctx); err != nil {
		return err
	}
	claim := &marker.Marker{
		Version: 1, BuildID: newBuildID(), Triggers: op.Triggers, Phase: marker.Claimed, Start: marker.StartPending,
		InstalledAt: op.host.InstalledAt.Time, InUse: d.inUse != "", Consent: d.consent,
		ClaimedAt: time.Now().UTC().Truncate(time.Millisecond), Group: op.Rollout.Group, ISO: op.Boot == BootISO, Machine: op.machineToStore(),
	}
	claim.Wipe = op.marker.PastWipe(op.host)
	if op.wipe != nil {
		claim.BuildID, claim.Wipe = op.wipe.ID, op.wipe
	}
	if op.machine != nil {
		claim.Power = op.machine.Power
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()

	// Arming an armed host does nothing, and an earlier installer must not end this build.
	if op.host.Build {
		if err := op.setBuild(writing, false); err != nil {
			return op.failure(fmt.Errorf("cancelling its earlier build: %w", err), "The host may still be armed for that build. "+armedRisk)
		}
		if op.host.InstalledAt.After(claim.InstalledAt) {
			return op.failure(errors.New("its earlier install has finished just now"), "The machine was not touched. Plan again.")
		}
	}
	if err := op.writer.Write(writing, *claim); err != nil {
		return op.failure(err, "The host is not armed, and the machine was not touched.")
	}
	op.marker = claim
	return nil
}

func (op *operation) arm(ctx context.Context) error {
	const untouched = "The host is not armed, and the machine was not touched."
	if err := errors.Join(context.Cause(ctx), op.lock.Check(ctx)); err != nil {
		if !errors.Is(err, marker.ErrLockLost) {
			op.release(ctx)
		}
		return op.failure(err, untouched)
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	switch err := op.setBuild(writing, true); {
	case errors.Is(err, hosts.ErrUnconfirmed):
		return op.failure(fmt.Errorf("arming it: %w", err),
			"The machine was not touched, but the host may be armed. "+armedRisk+" The next apply finds out, and continues.")
	case err != nil:
		op.release(ctx)
		return op.failure(fmt.Errorf("arming it: %w", err), untouched)
	}
	// Release 0.1.0 takes no lock.
	if current, _ := marker.On(op.host); current != nil && current.BuildID != op.marker.BuildID {
		return op.failure(marker.ErrChanged, "The host is armed, and is left to that run. The machine was not touched.")
	}
	// The lock keeps out other installs, but not an edit of the record.
	if op.host.InstalledAt.After(op.marker.InstalledAt) || marker.MachineOf(op.host).BootMAC() != op.marker.BootMAC() {
		op.marker.InUse = true
		return op.abandon(ctx, errors.New("its record has changed since it was checked"))
	}
	if other := op.content.values.MissingFrom(hosts.ContentOf(op.host)); len(other) > 0 {
		return op.abandon(ctx, fmt.Errorf("Foreman armed it with another %s than it was to be installed with", hosts.JoinFields(other, ", ")))
	}
	return nil
}

// setBuild arms the host with its content or disarms it, and keeps Foreman's reply as op.host.
func (op *operation) setBuild(ctx context.Context, build bool) error {
	var content hosts.Content
	if build {
		content = op.contentChanges()
	}
	change, err := op.Foreman.SetBuild(ctx, op.host.ID, build, content)
	if err != nil {
		return err
	}
	if op.host.Build && !build {
		op.noteRolesWillRun(ctx)
	}
	op.host = change.Host
	if change.Recovered != nil {
		op.note("Foreman reported an error for host "+op.host.Name+", but changed its build mode",
			change.Recovered.Error()+". If a Puppet CA is named there, the host's certificate may need signing by hand.")
	}
	return nil
}

// leaveToUser ends an install whose machine someone else boots.
func (op *operation) leaveToUser(ctx context.Context) error {
	op.note("Host "+op.host.Name+" is armed: someone must boot the machine",
		`boot is "none", so no power command was sent. Boot it from the network, or have it call built_url. `+armedRisk)
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	op.marker.Start = marker.StartManual
	if err := op.writeMarker(writing); err != nil {
		return op.failure(err, "The host is armed. "+armedRisk+" Apply again, or "+howToStop+".")
	}
	return nil
}

// prepareBoot leaves the machine off, with its one-time boot device set. It turns off
// only a machine that was on when it was checked.
func (op *operation) prepareBoot(ctx context.Context) error {
	if err := errors.Join(context.Cause(ctx), op.lock.Check(ctx)); err != nil {
		return err
	}
	if op.machine.Power == power.On {
		op.progress(ctx, "Host %s: powering off (%s)", op.host.Name, op.Shutdown)
	}
	if err := op.machine.TurnOff(ctx, op.Shutdown, op.Limits); err != nil {
		return err
	}
	op.noteEventLog(ctx)
	// Only now, so that the old system's screen is not taken for the installer's.
	if op.Console {
		op.notes = append(op.notes, op.startConsole(ctx, op.host, op.BMC)...)
	}
	if err := errors.Join(op.lock.Check(ctx), op.beforeStart(ctx)); err != nil {
		return err
	}
	// After an interrupted run, the BMC may show that run's device.
	if op.marker.Start != marker.StartSent {
		op.marker.UsualBoot = op.machine.UsualBoot()
	}
	op.marker.Power, op.marker.Start, op.marker.ISO = power.Off, marker.StartSent, op.Boot == BootISO
	// If an interrupt cut this write short, it could arrive after the one that releases the claim.
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	if err := op.writeMarker(writing); err != nil {
		return err
	}
	if op.Boot == BootISO {
		if err := op.machine.InsertISO(ctx, op.ISOURL, op.Limits); err != nil {
			return err
		}
	}
	if op.Boot != BootDefault {
		if err := op.machine.SetNextBoot(ctx, op.override(), op.Limits); err != nil {
			return err
		}
	}
	return errors.Join(context.Cause(ctx), op.lock.Check(ctx))
}

// start powers the machine on. It returns errStartedByOther if the machine is on already.
func (op *operation) start(ctx context.Context) error {
	sent, err := op.machine.TurnOn(ctx, op.Limits)
	if err == nil && !sent {
		return errStartedByOther
	}
	return err
}

// abandon undoes an install whose machine this run surely did not start.
func (op *operation) abandon(ctx context.Context, cause error) error {
	defer op.stopConsole(op.host.ID)
	if errors.Is(cause, marker.ErrLockLost) {
		return op.failure(cause, "This run did not start the machine, which may be off. The host may still be armed. "+armedRisk+" Apply again.")
	}
	cleaning, cancel := withGracePeriod(ctx, cleanUpWithin)
	defer cancel()
	var machine string
	next := "The next apply tries again."
	switch {
	case errors.Is(cause, errStartedByOther):
		machine, op.marker.InUse = "The machine was left running, and now counts as in use.", true
		next = "Find out who started it, and plan again."
	case op.machine == nil:
		machine = "The machine was not touched."
	case op.machine.Power == power.Off:
		machine = "The machine is off, and was not erased."
	default:
		machine = "The machine was not erased, but may have been asked to power off."
	}
	if err := op.setBuild(cleaning, false); err != nil {
		return op.failure(cause, machine+" Disarming the host failed too ("+err.Error()+"), so it is still armed. "+armedRisk+" Apply again, or "+howToStop+".")
	}
	// The machine has been installed after all, so these triggers have had their one action.
	if op.marker.Start == marker.StartSent && op.marker.ReportedBack(op.host) {
		return op.failure(cause, "An installer has reported back all the same, so the machine was erased. The next apply does not install it again.")
	}
	op.release(ctx)
	// An ISO installs without asking Foreman, so it must not stay the next boot.
	if op.marker.Start == marker.StartSent && op.Boot != BootDefault && !errors.Is(cause, power.ErrLogin) {
		_ = op.machine.ClearNextBoot(cleaning, op.override().Device, op.marker.UsualBoot) // a network boot of an unarmed host is harmless
		if op.marker.ISO {
			if err := op.machine.EjectISO(cleaning, op.ISOURL); err != nil {
				machine += " The ISO may still be mounted (" + err.Error() + "): eject it before the machine is started."
			}
		}
	}
	return op.failure(cause, "The host was disarmed again. "+machine+" "+next)
}

// release records that the claim left the host unarmed, so that the next apply may try again.
func (op *operation) release(ctx context.Context) {
	cleaning, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	op.marker.Released = true
	if err := op.writeMarker(cleaning); err != nil && op.marker.Start == marker.StartSent {
		op.note("The install of host "+op.host.Name+" will count as cancelled", "To install it, change triggers. The error: "+err.Error())
	}
}

// noteBooted cannot fail the apply: the install is under way, and the state must say so.
func (op *operation) noteBooted(ctx context.Context, write func(context.Context) error) {
	op.restoreBoot(ctx)
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	op.marker.Phase, op.marker.Token = marker.Booted, marker.DigestOf(op.host.Token)
	op.poller.track(op.host.ID, op.marker.ClaimedAt)
	if op.wipe == nil {
		op.stages.set(op.host, stageInstalling)
	}
	if err := write(writing); err != nil && op.wipe == nil {
		op.note("Host "+op.host.Name+" is installing, but Foreman could not be told",
			"The state records it, so it is not started again. The error: "+err.Error())
	}
}
