package hosts

import (
	"context"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

const (
	// lateCreateLimit is how long to look for a host whose create may still be running.
	lateCreateLimit    = 30 * time.Second
	lateCreateInterval = 500 * time.Millisecond
)

// awaitHost looks for the host of a create whose outcome is unknown, even after an interrupt.
// If there is none, it returns createErr.
func (c *Client) awaitHost(interruptible context.Context, name string, attempt createAttempt, createErr error) (Creation, error) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interruptible), afterWriteLimit)
	defer cancel()
	pause := backoff.Backoff{First: lateCreateInterval, Max: lateCreateInterval}
	for {
		holders, err := c.hostsNamed(ctx, name)
		if err != nil {
			return Creation{}, createErr
		}
		created, _, err := c.claimHost(ctx, holders, attempt)
		if created.Host != nil {
			created.Recovered = createErr
			return created, nil
		}
		limit := min(lateCreateLimit, max(c.Timeout(), interruptedLimit))
		if interruptible.Err() != nil {
			limit = interruptedLimit
		}
		pause.Deadline = start.Add(limit)
		if err != nil || !foreman.MayStillRun(createErr) || pause.Wait(ctx) != nil {
			return Creation{}, createErr
		}
	}
}

// claimHost picks the host that this attempt created, or takes over an unused one that an earlier
// attempt at the same request left. If there is neither, it returns the candidates that still exist.
func (c *Client) claimHost(ctx context.Context, candidates []foreman.Ref, attempt createAttempt) (Creation, []foreman.Ref, error) {
	var others []foreman.Ref
	for _, candidate := range candidates {
		created, exists, err := c.claimIfOurs(ctx, candidate.ID, attempt)
		if created.Host != nil || err != nil {
			return created, nil, err
		}
		if exists {
			others = append(others, candidate)
		}
	}
	return Creation{}, others, nil
}

func (c *Client) claimIfOurs(ctx context.Context, id foreman.ID, attempt createAttempt) (created Creation, exists bool, err error) {
	unlock, err := c.ownerLocks.Lock(ctx, id)
	if err != nil {
		return Creation{}, false, err
	}
	defer unlock()
	sentAt := c.cache.get(id).version
	host, err := c.readIfExists(ctx, id)
	if host == nil {
		return Creation{}, false, err
	}
	ours, found := parseStamp(attempt.stamp), stampOf(host)
	if found == ours {
		c.cache.store(id, sentAt, host)
		return Creation{Host: host}, true, nil
	}
	// A stamp that names a VM shows that its create finished, so another state has that VM.
	if found.request != ours.request || found.vm != "" || c.stampedHere(host) || attempt.inUse(host) {
		return Creation{}, true, nil
	}

	c.takenOver.Store(id, true)
	// The new stamp keeps whoever may hold the old one from deleting the host.
	parameter, _ := host.Parameter(CreationStamp)
	if _, err := c.SetHostParameter(ctx, id, parameter.ID, TextParameter(CreationStamp, attempt.stamp)); err != nil {
		return Creation{}, true, err
	}
	host, err = c.Host(ctx, id)
	return Creation{Host: host, Resumed: true}, true, err
}
