package install

import (
	"context"
	"errors"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// shutdownWithin is how long an interrupt waits for a machine that has been asked to shut down.
const shutdownWithin = 30 * time.Second

// RebootRequest is one restart.
type RebootRequest struct {
	PowerRequest
	// Triggers are the new ones. They are empty for a restart that happens each time it is asked for.
	Triggers marker.Digest
	// After is the number of the last restart that the resource's state knows of.
	After int
	// Prior are the triggers in the state.
	Prior marker.Digest
}

// RefuseRestartWhileArmed is the answer to a restart of a host in build mode.
func RefuseRestartWhileArmed(host *foreman.Host) error {
	return &Refusal{SettingHost, "Host " + host.Name + " is armed, so it is not restarted", "Restarting" + whileArmedRisk}
}

// LatestReboot is the number of a host's last restart, or zero if that cannot be read.
func (in *Installer) LatestReboot(ctx context.Context, id foreman.ID) int {
	host, err := in.Foreman.RecentHost(ctx, id)
	if err != nil {
		return 0
	}
	reboots, err := marker.RebootsOn(host)
	if err != nil {
		return 0
	}
	return reboots.Latest()
}

// IsDone reports whether a host's record shows that the restart has happened.
func (r RebootRequest) IsDone(host *foreman.Host) bool {
	reboots, err := marker.RebootsOn(host)
	return err == nil && reboots.Find(r.After, r.Prior, r.Triggers).Phase == marker.RebootDone
}

// Reboot is off, confirm, on, confirm: the one restart that means the same on every BMC.
// A machine that is off is only started. It returns the restart's number, for the resource's state.
func (in *Installer) Reboot(ctx context.Context, request RebootRequest) (int, []Note, error) {
	r := restart{prior: request.Prior, Reboot: marker.Reboot{Number: request.After, Triggers: request.Triggers}}
	checkHost := func(host *foreman.Host) error {
		if host.Build && !request.IsDone(host) {
			return RefuseRestartWhileArmed(host)
		}
		return nil
	}
	notes, err := in.command(ctx, request.PowerRequest, "restart", checkHost, func(c *powerChange) error {
		r.powerChange = c
		return r.run(ctx)
	})
	return r.Number, append(r.notes, notes...), err
}

// restart is a powerChange that keeps its progress in Foreman.
type restart struct {
	*powerChange
	marker.Reboot
	prior marker.Digest
	// log is nil if the restart is not recorded.
	log   *marker.Reboots
	notes []Note
}

func (r *restart) run(ctx context.Context) (err error) {
	host := r.Target.Host
	if host != nil && r.Triggers != "" {
		r.log, err = marker.RebootsOn(host)
		if err != nil {
			return err
		}
		r.Reboot = r.log.Find(r.Number, r.prior, r.Triggers)
	}
	if r.Phase == marker.RebootDone {
		r.noteRestartedEarlier()
		return nil
	}

	mustStop := r.Phase != marker.RebootStarting
	if err := r.open(ctx, mustStop); err != nil {
		return err
	}
	if !mustStop && r.machine.Power == power.On {
		r.noteRestartedEarlier()
		return r.record(ctx, marker.RebootDone)
	}
	staged, err := r.readStagedBIOS(ctx)
	if err != nil {
		return err
	}
	if r.machine.Power == power.On {
		if err := r.stop(ctx); err != nil {
			return err
		}
	}
	if err := r.start(ctx); err != nil {
		return err
	}
	return r.awaitBIOS(ctx, staged)
}

func (r *restart) noteRestartedEarlier() {
	r.notes = append(r.notes, Note{"Host " + r.Target.Host.Name + " was not restarted again",
		"Foreman records that an earlier apply restarted it for these triggers."})
}

func (r *restart) record(ctx context.Context, phase marker.RebootPhase) error {
	r.Phase = phase
	if r.log == nil {
		return nil
	}
	return r.log.Write(ctx, r.Foreman, r.Target.Host.ID, r.Reboot)
}

// stop returns nil once the machine is off. After an interrupt it waits a little for a shutdown that has begun.
func (r *restart) stop(ctx context.Context) error {
	if err := errors.Join(r.record(ctx, marker.RebootStopping), context.Cause(ctx)); err != nil {
		return err
	}
	err := r.turnOff(ctx)
	if err == nil || errors.Is(err, power.ErrNotCarriedOut) || errors.Is(err, marker.ErrLockLost) {
		return err
	}
	if errors.Is(context.Cause(ctx), context.Canceled) {
		waiting, cancel := withGracePeriod(ctx, shutdownWithin)
		defer cancel()
		if r.machine.AwaitOff(waiting, shutdownWithin) == nil {
			return nil
		}
	}
	return &Failure{"Cannot restart " + r.Subject(r.Target.Host), err,
		"The machine was asked to shut down, and was not seen to be off. If it does shut down, it stays off until the next apply starts it."}
}

func (r *restart) start(ctx context.Context) error {
	starting, cancel := withGracePeriod(ctx, cleanUpWithin)
	defer cancel()
	// A machine that is off is started even if Foreman cannot be told.
	recordErr := r.record(starting, marker.RebootStarting)
	if _, err := r.machine.TurnOn(starting, r.Limits); err != nil {
		consequence := "The machine was off, and was not seen to start. Apply again: that starts it if it is still off."
		if errors.Is(err, power.ErrNotCarriedOut) {
			consequence = "The machine is off. Apply again to start it."
		}
		return &Failure{"Cannot restart " + r.Subject(r.Target.Host), err, consequence}
	}
	if err := r.record(starting, marker.RebootDone); err != nil && recordErr != nil {
		r.notes = append(r.notes, Note{"Host " + r.Target.Host.Name + " was restarted, but Foreman could not be told",
			"The state records it. The error: " + err.Error()})
	}
	return nil
}
