package foreman

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-foreman/internal/keyed"
)

// Status is what a Foreman says about itself.
type Status struct {
	// Version may end in a suffix such as -develop or -rc1.
	Version    string `json:"version"`
	APIVersion int    `json:"api_version"`
}

// AtLeast reports whether the server is of that release or a later one.
func (s Status) AtLeast(major, minor int) bool { return isAtLeast(s.Version, major, minor) }

func isAtLeast(version string, major, minor int) bool {
	var own [2]int
	_, _ = fmt.Sscanf(version, "%d.%d", &own[0], &own[1]) // an unreadable version counts as 0.0
	return slices.Compare(own[:], []int{major, minor}) >= 0
}

// Status asks the server once, and caches the reply.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return c.status.get(ctx, func() (Status, error) {
		status, err := get[Status](ctx, c, route("status"), nil)
		if err == nil && status.APIVersion != 2 {
			err = fmt.Errorf("%w: Foreman %s speaks version %d", ErrNotForeman, status.Version, status.APIVersion)
		}
		return status, err
	})
}

// lazy fetches a value on first use, and keeps the first result that is not an error.
type lazy[Value any] struct {
	lock  keyed.Mutex
	value Value
	known bool
}

func (l *lazy[Value]) get(ctx context.Context, fetch func() (Value, error)) (value Value, err error) {
	unlock, err := l.lock.Lock(ctx)
	if err != nil {
		return value, err
	}
	defer unlock()
	if !l.known {
		l.value, err = fetch()
		l.known = err == nil
	}
	return l.value, err
}
