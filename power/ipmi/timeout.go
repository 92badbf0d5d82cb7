package ipmi

import (
	"context"
	"sync/atomic"
	"time"
)

// lossyTimeouts is how many time-outs an operation may take on a network that loses some datagrams and delivers others.
const lossyTimeouts = 4

// path is what all links to a BMC have shown.
type path struct {
	// substitutes is set once the BMC has answered with another suite than it was asked for.
	substitutes bool
	// unreliable is set once a datagram has been lost or has arrived unexpectedly.
	unreliable atomic.Bool
	lastReply  atomic.Pointer[time.Time]
}

// withTimeout ends with errNoReply after the endpoint's time-out. Where datagrams
// are being lost, that counts from the BMC's last reply.
func (c *controller) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := c.endpoint.TimeoutOrDefault()
	ctx, cancelLongest := context.WithTimeoutCause(ctx, lossyTimeouts*timeout, errNoReply)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		defer cancel(errNoReply)
		for left := timeout; left > 0; left = c.path.timeLeft(timeout) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
	}()
	return ctx, cancelLongest
}

func (p *path) timeLeft(timeout time.Duration) time.Duration {
	last := p.lastReply.Load()
	if last == nil || !p.unreliable.Load() {
		return 0
	}
	return timeout - time.Since(*last)
}
