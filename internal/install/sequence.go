package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

const (
	// finishWithin is how long an interrupt waits for a write that is already on its way.
	finishWithin = 5 * time.Second
	// cleanUpWithin is how long an interrupt or a time-out waits for the host to be disarmed.
	cleanUpWithin = 30 * time.Second
)

// install claims, arms and boots a machine that has passed every check.
func (s *situation) install(ctx context.Context, d decision) error {
	slot := s.slotOf(s.host)
	if d.action == startBuild {
		if err := s.claim(ctx, slot, d); err != nil {
			return err
		}
		if err := s.arm(ctx, slot); err != nil {
			return err
		}
	}
	s.marker.Token = digest(s.host.Token)
	if s.Boot == BootNone {
		s.note("Host "+s.host.Name+" is armed: someone must boot the machine",
			`boot is "none", so no power command was sent. Boot it from the network, or have it call built_url. `+armedRisk)
		return nil
	}

	if err := s.prepareBoot(ctx, slot); err != nil {
		return s.abandon(ctx, slot, fmt.Errorf("%s: %w", s.machine.Route, err))
	}
	starting, cancel := outlasting(ctx, finishWithin)
	defer cancel()
	s.progress(ctx, "Host %s: powering on", s.host.Name)
	if err := power.TurnOn(starting, s.machine, s.Limits); err != nil {
		err = fmt.Errorf("%s: %w", s.machine.Route, err)
		if errors.Is(err, power.ErrNotCarriedOut) {
			return s.abandon(ctx, slot, err)
		}
		// Disarming could cut off an install that is starting.
		return s.failure(err, "The machine may have started, so the host is still armed. "+armedRisk+" The next apply looks at the machine and starts it only if it is off.")
	}
	s.noteBooted(ctx, slot)
	return nil
}

func (s *situation) failure(err error, aftermath string) error {
	return &Failure{"Cannot install host " + s.host.Name, err, aftermath}
}

func (s *situation) claim(ctx context.Context, slot *markerSlot, d decision) error {
	// Install times are whole seconds, and this build's must be later than the last.
	if age := time.Since(s.host.InstalledAt.Time); age >= 0 && age < time.Second {
		if err := pause(ctx, time.Second-age); err != nil {
			return err
		}
	}
	claim := &Marker{
		Version: markerVersion, BuildID: uuid.NewString(), Triggers: s.Triggers, Phase: Claimed,
		InstalledAt: s.host.InstalledAt.Time, InUse: d.inUse != "", Consent: d.consent,
		ClaimedAt: time.Now().UTC().Truncate(time.Millisecond), Group: s.Rollout.Group, ISO: s.Boot == BootISO, Identity: s.identity,
	}
	if s.machine != nil {
		claim.Power = s.machine.Power
	}
	writing, cancel := outlasting(ctx, finishWithin)
	defer cancel()

	// Arming an armed host does nothing, and an earlier installer must not end this build.
	if s.host.Build {
		host, err := s.setBuild(writing, false)
		if err != nil {
			return s.failure(fmt.Errorf("cancelling its earlier build: %w", err), "The host may still be armed for that build. "+armedRisk)
		}
		if host.InstalledAt.After(claim.InstalledAt) {
			return s.failure(errors.New("its earlier install has finished just now"), "The machine was not touched. Plan again.")
		}
		s.host = host
	}
	if err := slot.write(writing, *claim); err != nil {
		return s.failure(err, "The host is not armed, and the machine was not touched.")
	}
	s.marker = claim
	return nil
}

func (s *situation) arm(ctx context.Context, slot *markerSlot) error {
	const untouched = "The host is not armed, and the machine was not touched."
	if ctx.Err() != nil {
		s.release(ctx, slot)
		return s.failure(context.Cause(ctx), untouched)
	}
	writing, cancel := outlasting(ctx, finishWithin)
	defer cancel()
	host, err := s.setBuild(writing, true)
	switch {
	case errors.Is(err, errUnverified):
		return s.failure(fmt.Errorf("arming it: %w", err), "The machine was not touched, but the host may be armed. "+armedRisk+" The next apply finds out, and carries on.")
	case err != nil:
		s.release(ctx, slot)
		return s.failure(fmt.Errorf("arming it: %w", err), untouched)
	}
	s.host = host
	if current, _ := markerOn(host); current != nil && current.BuildID != s.marker.BuildID {
		return s.failure(errChangedMeanwhile, "The host is armed, and is left to that run. The machine was not touched.")
	}
	return nil
}

var errUnverified = errors.New("whether that took effect is not known")

// setBuild arms or disarms with one request. If that fails in doubt, what counts is
// what Foreman then shows. An error wraps errUnverified if that proves nothing.
func (s *situation) setBuild(ctx context.Context, build bool) (*foreman.Host, error) {
	host, err := s.Foreman.SetBuild(ctx, s.host.ID, build)
	if !foreman.InDoubt(err) {
		return host, err
	}
	for delay, start := 100*time.Millisecond, time.Now(); ; delay = min(2*delay, 2*time.Second) {
		host, readErr := s.Foreman.Host(ctx, s.host.ID)
		switch {
		case readErr == nil && host.Build == build:
			s.note("Foreman reported an error for host "+host.Name+", but changed its build mode",
				err.Error()+". If a Puppet CA is named there, the host's certificate may need signing by hand.")
			return host, nil
		case readErr == nil && !foreman.MayStillRun(err):
			return nil, err
		}
		if left := s.armPatience() - time.Since(start); left <= 0 || pause(ctx, min(delay, left)) != nil {
			return nil, fmt.Errorf("%w; %w", err, errUnverified)
		}
	}
}

// prepareBoot leaves the machine off, with its one-time boot device set.
func (s *situation) prepareBoot(ctx context.Context, slot *markerSlot) error {
	if s.machine.Power == power.On {
		s.progress(ctx, "Host %s: powering off (%s)", s.host.Name, s.Shutdown)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := power.TurnOff(ctx, s.machine, s.Shutdown, s.Limits); err != nil {
		return err
	}
	s.machine.Power = power.Off
	if s.marker.Power != power.Off || s.Boot == BootISO && !s.marker.ISO {
		s.marker.Power, s.marker.ISO = power.Off, s.Boot == BootISO
		if err := slot.write(ctx, *s.marker); err != nil {
			return err
		}
	}
	if drive, ok := s.machine.Controller.(power.MediaController); ok && s.Boot == BootISO {
		if err := drive.InsertMedia(ctx, s.ISOURL); err != nil {
			return fmt.Errorf("mounting the ISO: %w", err)
		}
	}
	if s.Boot != BootDefault {
		if err := s.machine.SetNextBoot(ctx, s.override()); err != nil {
			return fmt.Errorf("setting the boot device: %w", err)
		}
	}
	return context.Cause(ctx)
}

// abandon undoes an install whose machine was surely not started.
func (s *situation) abandon(ctx context.Context, slot *markerSlot, cause error) error {
	cleaning, cancel := outlasting(ctx, cleanUpWithin)
	defer cancel()
	_, disarmErr := s.setBuild(cleaning, false)
	machine := "The machine was not erased, but may have been asked to power off."
	if s.machine.Power == power.Off {
		machine = "The machine is off, and was not erased."
	}
	if disarmErr != nil {
		return s.failure(cause, machine+" Disarming the host failed too ("+disarmErr.Error()+"), so it is still armed. "+armedRisk+" Apply again, or "+howToStop+".")
	}
	// An ISO installs without asking Foreman, so it must not stay the next boot.
	if s.machine.Power == power.Off && s.Boot != BootDefault && !errors.Is(cause, power.ErrLogin) {
		_ = s.machine.SetNextBoot(cleaning, power.Boot{Device: power.NoOverride}) // a network boot of an unarmed host is harmless
		if drive, ok := s.machine.Controller.(power.MediaController); ok && s.marker.ISO {
			if err := drive.EjectMedia(cleaning, s.ISOURL); err != nil {
				machine += " The ISO may still be mounted (" + err.Error() + "): eject it before the machine is started."
			}
		}
	}
	s.release(ctx, slot)
	return s.failure(cause, "The host was disarmed again. "+machine+" The next apply tries again.")
}

// release records that the claim left the host unarmed. Without that record the
// next apply only waits a little before it comes to the same view.
func (s *situation) release(ctx context.Context, slot *markerSlot) {
	cleaning, cancel := outlasting(ctx, finishWithin)
	defer cancel()
	s.marker.Released = true
	_ = slot.write(cleaning, *s.marker)
}

// noteBooted cannot fail the apply: the install is under way, and the state must say so.
func (s *situation) noteBooted(ctx context.Context, slot *markerSlot) {
	writing, cancel := outlasting(ctx, finishWithin)
	defer cancel()
	s.marker.Phase, s.marker.Token = Booted, digest(s.host.Token)
	s.poller.track(s.host.ID, s.marker.ClaimedAt)
	if err := slot.write(writing, *s.marker); err != nil {
		s.note("Host "+s.host.Name+" is installing, but Foreman could not be told", "The state records it, so it is not started again. The error: "+err.Error())
	}
}
