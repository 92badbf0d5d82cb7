package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
)

const (
	// defaultBIOSTimeout is what Ironic allows a BIOS job.
	defaultBIOSTimeout = 15 * time.Minute
	// refusedReadings is how many readings in a row must show that the firmware has dropped a value.
	refusedReadings = 3
)

var (
	// ErrBIOSNotApplied means that the firmware has finished, and a staged setting is not in effect.
	ErrBIOSNotApplied = errors.New("the firmware did not apply a BIOS setting")
	// ErrBIOSUnreadable means that the BMC answers, but not about its BIOS, and nothing suggests that settings are staged.
	ErrBIOSUnreadable = errors.New("it is not known whether BIOS settings are staged")
)

// StagedBIOS is what a machine's firmware will do at its next start.
type StagedBIOS struct {
	values power.BIOSValues
	before power.BIOS
}

// IsEmpty is true if the next start changes no setting, and so makes no restart of its own.
func (s StagedBIOS) IsEmpty() bool {
	return s.values.IsEmpty() && !s.before.HasJob(power.JobScheduled, power.JobRunning)
}

// StagedBIOS asks the BMC, which alone knows what earlier runs and other tools have staged.
func (m *Machine) StagedBIOS(ctx context.Context) (StagedBIOS, error) {
	bootEntries, stagedHere := m.machines.stagedHere(m.Route)
	controller, err := m.biosController()
	switch {
	case err != nil && stagedHere:
		return StagedBIOS{}, fmt.Errorf("BIOS settings have been staged for it, and %w", err)
	case err != nil:
		return StagedBIOS{}, nil //nolint:nilerr // this route has no settings
	}
	bios, err := controller.BIOS(ctx)
	switch {
	case err == nil:
		return StagedBIOS{stagedValues(bios, bootEntries), bios}, nil
	case stagedHere, ctx.Err() != nil, errors.Is(err, power.ErrUnreachable), errors.Is(err, power.ErrLogin):
		return StagedBIOS{}, m.withRoute("", err)
	default:
		return StagedBIOS{}, fmt.Errorf("%w: %w", ErrBIOSUnreadable, m.withRoute("", err))
	}
}

// watchBIOS reads the settings until done is true, and then returns nil. It tolerates
// failed reads, since BMCs often stop answering while their machine starts.
func (m *Machine) watchBIOS(ctx context.Context, limits power.Limits, done func(power.BIOS) bool) error {
	controller, err := m.biosController()
	if err != nil {
		return err
	}
	start := time.Now()
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 10 * time.Second, Deadline: start.Add(cmp.Or(limits.Change, defaultBIOSTimeout))}
	for {
		bios, err := m.rereadBIOS(ctx, controller)
		switch {
		case err == nil && done(bios):
			return nil
		case errors.Is(err, power.ErrLogin):
			return err
		case pace.Wait(ctx) == nil:
			continue
		}
		ended := fmt.Errorf("the wait ended after %s", time.Since(start).Round(time.Second))
		if cause := cmp.Or(context.Cause(ctx), err); cause != nil {
			return fmt.Errorf("%w (%w)", ended, cause)
		}
		return ended
	}
}

// IsApplying reports whether the firmware was found in the middle of a job, which a loss of power would cut short.
func (m *Machine) IsApplying(staged StagedBIOS) bool {
	return m.Power == power.On && staged.before.HasJob(power.JobRunning)
}

// AwaitBIOSJob returns once such a job has ended.
func (m *Machine) AwaitBIOSJob(ctx context.Context, staged StagedBIOS, limits power.Limits) error {
	if !m.IsApplying(staged) {
		return nil
	}
	err := m.watchBIOS(ctx, limits, func(bios power.BIOS) bool { return !bios.HasJob(power.JobRunning) })
	m.Power = power.On // it may be off for a moment, as part of the job's own restart
	return m.withRoute("waiting for the BIOS job that it is running", err)
}

// AwaitBIOS waits until a machine that has just been started has applied what was staged. Only
// the values that are read back count: a job that has ended well, or has vanished, shows nothing.
func (m *Machine) AwaitBIOS(ctx context.Context, staged StagedBIOS, limits power.Limits) error {
	last, refused := staged.before, 0
	isApplied := func() bool {
		return staged.values.MissingFrom(last.Current).IsEmpty() && !last.HasJob(power.JobScheduled, power.JobRunning)
	}
	err := m.watchBIOS(ctx, limits, func(bios power.BIOS) bool {
		last = bios
		progress, _ := m.BootProgress(ctx) // without it, the settings decide
		if isApplied() {
			// The firmware may still have a restart to make.
			return m.Power == power.On && progress.Stage != power.StageFirmware
		}
		refused++
		if !staged.wasRefused(bios, progress) {
			refused = 0
		}
		return refused == refusedReadings
	})
	m.Power = power.On
	switch missing := strings.Join(staged.values.MissingFrom(last.Current).Names(), ", "); {
	case isApplied() && ctx.Err() == nil:
		return nil
	case err == nil:
		return m.withRoute("", fmt.Errorf("%w: %s%s. Check that the value is allowed, and that no other setting overrules it",
			ErrBIOSNotApplied, missing, staged.outcomeIn(last)))
	case missing == "":
		return m.withRoute("its firmware has not finished applying BIOS settings", err)
	default:
		return m.withRoute("", fmt.Errorf("the staged BIOS settings are not in effect: %s%s; %w. "+
			"If the machine is only slow, raise timeouts. If its firmware ignores them, take them back or discard them on the BMC",
			missing, staged.outcomeIn(last), err))
	}
}

// wasRefused is true if the firmware is done with the settings, and some are neither in effect nor staged any more.
// The second alone is not enough: firmware takes the pending values first, and publishes the new ones a restart later.
func (s StagedBIOS) wasRefused(now power.BIOS, progress power.BootProgress) bool {
	isDone := s.before.HasJob(power.JobScheduled, power.JobRunning) || now.AppliedAt != s.before.AppliedAt || progress.Stage == power.StageSystem
	dropped := s.values.MissingFrom(now.Current).MissingFrom(now.Next)
	return isDone && !dropped.IsEmpty() && !now.HasJob(power.JobScheduled, power.JobRunning)
}

// outcomeIn quotes what the BMC has said since the settings were staged, in brackets.
func (s StagedBIOS) outcomeIn(now power.BIOS) string {
	var said []string
	for _, job := range s.before.Jobs {
		switch at := slices.IndexFunc(now.Jobs, func(other power.BIOSJob) bool { return other.ID == job.ID }); {
		case job.State == power.JobEnded:
		case at < 0:
			said = append(said, "job "+job.ID+" has vanished")
		default:
			said = append(said, strings.TrimSuffix(fmt.Sprintf("job %s, %s: %s", job.ID, now.Jobs[at].State, now.Jobs[at].Message), ": "))
		}
	}
	if now.AppliedAt != s.before.AppliedAt && now.Outcome != "" {
		said = append(said, now.Outcome)
	}
	if len(said) == 0 {
		return ""
	}
	return " (" + strings.Join(said, "; ") + ")"
}
