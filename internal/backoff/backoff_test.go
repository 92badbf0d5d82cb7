package backoff

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesDoubleUpToTheMaximumAndEndAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := Backoff{First: time.Second, Max: 3 * time.Second, Deadline: time.Now().Add(10 * time.Second)}
		var pauses []time.Duration
		for {
			start := time.Now()
			err := pace.Wait(t.Context())
			if errors.Is(err, ErrDeadline) {
				break
			}
			pauses = append(pauses, time.Since(start)/time.Second)
		}
		if want := []time.Duration{1, 2, 3, 3, 1}; !slices.Equal(pauses, want) {
			t.Errorf("got %d, want %d", pauses, want)
		}
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	pace := Backoff{First: time.Hour, Max: time.Hour}
	if err := pace.Wait(ctx); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestARequestedPauseOverridesTheMaximumButNotTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		pace := Backoff{First: time.Second, Max: time.Second, Deadline: start.Add(8 * time.Second)}
		for _, want := range []time.Duration{5 * time.Second, 8 * time.Second} {
			if err := pace.WaitAtLeast(t.Context(), 5*time.Second); err != nil || time.Since(start) != want {
				t.Errorf("got %v after %s, want nil after %s", err, time.Since(start), want)
			}
		}
	})
}
