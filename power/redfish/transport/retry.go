package transport

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"terraform-provider-foreman/internal/backoff"
)

// NewBackoff paces requests to a BMC for a limited time.
func NewBackoff(limit time.Duration) *backoff.Backoff {
	return &backoff.Backoff{First: 100 * time.Millisecond, Max: 10 * time.Second, Deadline: time.Now().Add(limit)}
}

// NotReadyTimeout is how long a write is retried while the BMC answers "not ready":
// by default two minutes, which a power-on self-test can take.
func (c *Client) NotReadyTimeout() time.Duration { return 6 * c.endpoint.TimeoutOrDefault() }

// RetryAfter is the pause that the reply asks for, or zero.
func (r Reply) RetryAfter() time.Duration {
	seconds, _ := strconv.ParseUint(r.header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}

// WithContextError adds the context's error, if it has one, to the last error of a retry loop.
func WithContextError(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w; before that, %w", ctx.Err(), err)
}
