package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/internal/backoff"
)

// Shutdown is how a running machine is turned off.
type Shutdown string

// Only Force and GracefulThenForce ever cut the power of a running system.
const (
	Graceful          Shutdown = "graceful"
	GracefulThenForce Shutdown = "graceful_then_force"
	Force             Shutdown = "force"
)

// Limits are the timeouts of a change of power. A zero field takes its default.
type Limits struct {
	// Change is for a power-on, a forced power-off, or a state that is between on and off. Default: 2 minutes.
	Change time.Duration
	// Grace is for an operating system to shut down. Default: 10 minutes.
	Grace time.Duration
	// Retry is for a power-on or forced power-off that failed, but may have been
	// carried out, and for retrying while the BMC is busy or unreachable. Default: DefaultTimeout.
	Retry time.Duration
}

func (l Limits) change() time.Duration { return cmp.Or(l.Change, 2*time.Minute) }
func (l Limits) grace() time.Duration  { return cmp.Or(l.Grace, 10*time.Minute) }

// RetryTimeout is Retry, or its default.
func (l Limits) RetryTimeout() time.Duration { return cmp.Or(l.Retry, DefaultTimeout) }

// confirmTimeout is how long to wait for the effect of a command that returned sendErr.
func (l Limits) confirmTimeout(sendErr error) time.Duration {
	if sendErr == nil {
		return l.change()
	}
	return min(l.change(), l.RetryTimeout())
}

// Retry repeats a write that is idempotent, such as setting the boot device, while the BMC is busy or unreachable.
func Retry(ctx context.Context, limits Limits, write func() error) error {
	return retry(ctx, limits, isTransient, write)
}

func isTransient(err error) bool { return errors.Is(err, ErrBusy) || errors.Is(err, ErrUnreachable) }

func isSafeToResend(err error) bool { return isTransient(err) && errors.Is(err, ErrNotCarriedOut) }

func retry(ctx context.Context, limits Limits, retryable func(error) bool, write func() error) error {
	err := write()
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(limits.RetryTimeout())}
	for retryable(err) && pace.Wait(ctx) == nil {
		err = write()
	}
	return err
}

// StableState returns On or Off, waiting while the machine is between the two.
func StableState(ctx context.Context, machine Controller, limits Limits) (State, error) {
	state, err := machine.State(ctx)
	if err != nil || state != Unknown {
		return state, err
	}
	state, err = pollState(ctx, machine, limits.change(), func(state State) bool { return state != Unknown })
	if err != nil {
		return Unknown, fmt.Errorf("the machine reports neither on nor off: %w", err)
	}
	return state, nil
}

// TurnOn starts a machine unless it is on, with one command, and waits until it
// is. Its error wraps ErrNotCarriedOut if the machine will certainly stay as it was.
// It reports whether a power-on was sent.
func TurnOn(ctx context.Context, machine Controller, limits Limits) (sent bool, err error) {
	err = retry(ctx, limits, isSafeToResend, func() error {
		state, err := StableState(ctx, machine, limits)
		if err != nil {
			return WithCause(err, ErrNotCarriedOut)
		}
		if state == On {
			return nil
		}
		sent = true
		return powerOn(ctx, machine, limits)
	})
	return sent, err
}

func powerOn(ctx context.Context, machine Controller, limits Limits) error {
	sendErr := machine.PowerOn(ctx)
	state, err := confirm(ctx, machine, On, sendErr, limits.confirmTimeout(sendErr))
	if err == nil {
		return nil
	}
	err = fmt.Errorf("power on: %w", err)
	// A command that got no answer may still arrive; one that was answered will not.
	if state == Off && !errors.Is(sendErr, ErrUnreachable) && !errors.Is(context.Cause(ctx), context.Canceled) {
		return WithCause(err, ErrNotCarriedOut)
	}
	return err
}

// TurnOff stops a machine unless it is off, with one command of each kind that
// how allows, and waits until it is.
func TurnOff(ctx context.Context, machine Controller, how Shutdown, limits Limits) error {
	state, err := StableState(ctx, machine, limits)
	if err != nil || state == Off {
		return err
	}
	if how != Force {
		sendErr := retry(ctx, limits, isSafeToResend, func() error { return machine.Shutdown(ctx) })
		_, err = confirm(ctx, machine, Off, sendErr, limits.grace())
		if err == nil {
			return nil
		}
		if how != GracefulThenForce || ctx.Err() != nil || errors.Is(err, ErrLogin) {
			return fmt.Errorf("graceful shutdown: %w", err)
		}
	}
	sendErr := retry(ctx, limits, isSafeToResend, func() error { return machine.ForceOff(ctx) })
	if _, err := confirm(ctx, machine, Off, sendErr, limits.confirmTimeout(sendErr)); err != nil {
		return fmt.Errorf("power off: %w", err)
	}
	return nil
}

// AwaitOff waits until a machine is off, and sends no command.
func AwaitOff(ctx context.Context, machine Controller, limit time.Duration) error {
	_, err := pollState(ctx, machine, limit, func(state State) bool { return state == Off })
	return err
}

// confirm decides whether a command worked from the power state that follows it,
// whatever its reply was. It returns the state that it last read.
func confirm(ctx context.Context, machine Controller, want State, sendErr error, limit time.Duration) (State, error) {
	if errors.Is(sendErr, ErrNotCarriedOut) {
		// Some BMCs refuse a command because the machine is already in that state.
		if state, err := machine.State(ctx); err == nil && state == want {
			return state, nil
		}
		return Unknown, sendErr
	}
	state, err := pollState(ctx, machine, limit, func(state State) bool { return state == want })
	if err != nil && sendErr != nil {
		err = fmt.Errorf("%w; %w", sendErr, err)
	}
	return state, err
}

// pollState polls, quickly at first, until reached is true. It tolerates failed
// reads, since BMCs often stop answering while the power changes.
func pollState(ctx context.Context, machine Controller, limit time.Duration, reached func(State) bool) (State, error) {
	start, last := time.Now(), Unknown
	var lastErr error
	pace := backoff.Backoff{First: 25 * time.Millisecond, Max: 2 * time.Second, Deadline: start.Add(limit)}
	for {
		state, err := machine.State(ctx)
		switch {
		case err == nil && reached(state):
			return state, nil
		case err == nil:
			last, lastErr = state, nil
		case errors.Is(err, ErrLogin):
			return Unknown, err
		case ctx.Err() == nil:
			last, lastErr = Unknown, failedRead{err}
		}
		if pace.Wait(ctx) == nil {
			continue
		}
		seen := fmt.Errorf("%w: after %s the machine was last seen %s", ErrNotConfirmed, time.Since(start).Round(time.Second), last)
		if cause := cmp.Or(lastErr, context.Cause(ctx)); cause != nil {
			return last, fmt.Errorf("%w (%w)", seen, cause)
		}
		return last, seen
	}
}
