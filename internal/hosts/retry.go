package hosts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
)

// ErrUnconfirmed means that a write failed, and reading back could not show whether it took effect.
var ErrUnconfirmed = errors.New("whether that took effect is not known")

// LateWriteLimit is how long a write that got no answer is taken to be still running.
func (c *Client) LateWriteLimit() time.Duration { return min(c.Timeout(), 30*time.Second) }

// checkedWrite is a write that is sent again only after it is seen not to have happened.
type checkedWrite struct {
	send func() error
	// tookEffect reads Foreman back.
	tookEffect func() (bool, error)
	// idempotent is true if a copy that arrives late does no damage.
	idempotent bool
}

// write carries a write through an outage of up to Config.Timeout.
func (c *Client) write(ctx context.Context, w checkedWrite) error {
	deadline := time.Now().Add(c.Timeout())
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		err := w.send()
		if foreman.OutcomeUnknown(err) {
			err = c.readBack(ctx, w, err, deadline)
		}
		if !foreman.IsTransient(err) || errors.Is(err, ErrUnconfirmed) || !sleepUntil(ctx, delay, deadline) {
			return err
		}
	}
}

// readBack returns nil if a write that failed with cause took effect, and cause if it did not.
func (c *Client) readBack(ctx context.Context, w checkedWrite, cause error, deadline time.Time) error {
	mayArriveLate := foreman.MayStillRun(cause) && !w.idempotent
	if mayArriveLate {
		deadline = time.Now().Add(c.LateWriteLimit())
	}
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		done, err := w.tookEffect()
		switch {
		case err == nil && done:
			return nil
		case err == nil && !mayArriveLate:
			return cause
		case !sleepUntil(ctx, delay, deadline):
			return fmt.Errorf("%w; %w", cause, ErrUnconfirmed)
		}
	}
}

// sleepUntil sleeps for delay, or up to the deadline. It returns false if no time was left.
func sleepUntil(ctx context.Context, delay time.Duration, deadline time.Time) bool {
	left := time.Until(deadline)
	if left <= 0 {
		return false
	}
	select {
	case <-time.After(min(delay, left)):
		return true
	case <-ctx.Done():
		return false
	}
}
