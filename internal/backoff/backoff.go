// Package backoff paces loops that poll or retry.
package backoff

import (
	"context"
	"errors"
	"time"
)

// ErrDeadline means that a Backoff's deadline has passed.
var ErrDeadline = errors.New("the time for retries has run out")

// Backoff is a pause that doubles each time it is taken, up to Max. It is not safe for concurrent use.
type Backoff struct {
	First, Max time.Duration
	// Deadline, if set, shortens the last pause and ends the loop after it.
	Deadline time.Time

	next time.Duration
}

// Wait takes the next pause. It returns ErrDeadline if no time is left, and the context's cause if that ends first.
func (b *Backoff) Wait(ctx context.Context) error { return b.WaitAtLeast(ctx, 0) }

// WaitAtLeast is Wait for a server that has asked for a pause, as with Retry-After. Only the deadline shortens it.
func (b *Backoff) WaitAtLeast(ctx context.Context, least time.Duration) error {
	pause := min(max(b.next, b.First), b.Max)
	b.next = 2 * pause
	pause = max(pause, least)
	if !b.Deadline.IsZero() {
		left := time.Until(b.Deadline)
		if left <= 0 {
			return ErrDeadline
		}
		pause = min(pause, left)
	}
	return Sleep(ctx, pause)
}

// Sleep returns after the duration, or with the context's cause if that ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
