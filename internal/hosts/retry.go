package hosts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

const (
	// afterWriteLimit bounds the checks after a write, which an interrupt does not cut short.
	afterWriteLimit = 2 * time.Minute
	// interruptedLimit is how long an interrupted run still looks for the effect of its last write.
	interruptedLimit = 5 * time.Second
)

// ErrUnconfirmed means that a write failed, and reading back could not show whether it took effect.
var ErrUnconfirmed = errors.New("whether that took effect is not known")

// LateWriteLimit is how long a write that got no reply is assumed to be still running.
func (c *Client) LateWriteLimit() time.Duration { return min(c.Timeout(), 30*time.Second) }

// checkedWrite is a write that is sent again only after a read shows that it did not happen.
type checkedWrite struct {
	send       func() error
	tookEffect func() (bool, error)
	// idempotent is true if a copy that arrives late does no damage.
	idempotent bool
}

func retriesUntil(deadline time.Time) backoff.Backoff {
	return backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: deadline}
}

// write retries a write during an outage, for up to the client's Timeout.
func (c *Client) write(ctx context.Context, w checkedWrite) error {
	pause := retriesUntil(time.Now().Add(c.Timeout()))
	for {
		err := w.send()
		if foreman.OutcomeUnknown(err) {
			err = c.readBack(ctx, w, err, pause.Deadline)
		}
		if !foreman.IsTransient(err) || errors.Is(err, ErrUnconfirmed) {
			return err
		}
		if pause.Wait(ctx) != nil {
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
	pause := retriesUntil(deadline)
	for {
		done, err := w.tookEffect()
		switch {
		case err == nil && done:
			return nil
		case err == nil && !mayArriveLate:
			return cause
		case errors.Is(err, foreman.ErrForbidden), pause.Wait(ctx) != nil:
			return fmt.Errorf("%w; %w", cause, ErrUnconfirmed)
		}
	}
}
