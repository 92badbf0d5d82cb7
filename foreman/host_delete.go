package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// ErrTakenOver means that a later create has claimed the record, which was therefore left.
var ErrTakenOver = errors.New("the record has been taken over by a later create of the same host")

// HostDeletion says which host to delete.
type HostDeletion struct {
	ID ID
	// Stamp is that of the Creation, if there was one.
	Stamp string
	// DestroyVM is the UUID of the VM that goes with the record. Any other VM
	// stays. Foreman's own setting decides nothing.
	DestroyVM string
	// Veto, if set, sees the host as it is just before, and keeps it by returning an error.
	Veto func(*Host) error
}

// DeleteHost reads a host afresh and deletes it. It returns the host as it
// was, or nil if it was already gone.
func (c *Client) DeleteHost(ctx context.Context, deletion HostDeletion) (*Host, error) {
	c.claims.mu.RLock()
	defer c.claims.mu.RUnlock()
	host, err := c.Host(ctx, deletion.ID)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if found := host.stamp(); found.try != "" && deletion.Stamp != "" && found.try != parseStamp(deletion.Stamp).try {
		return host, ErrTakenOver
	}
	if deletion.Veto != nil {
		if err := deletion.Veto(host); err != nil {
			return host, err
		}
	}

	// The VM comes first: once the record is gone, nothing would remember it.
	if host.IsVM() && host.UUID == deletion.DestroyVM {
		err = c.destroyVM(ctx, host)
	} else if host.IsVM() {
		err = c.detachVM(ctx, host)
	}
	if err != nil {
		return host, err
	}

	defer c.seen.forget(host.ID)
	_, err = call[struct{}](ctx, c, request{method: http.MethodDelete, path: route("hosts", host.ID.String())})
	if !InDoubt(err) && !errors.Is(err, ErrNotFound) {
		return host, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptedLimit+c.config.Timeout)
	defer cancel()
	switch _, readErr := c.Host(ctx, host.ID); {
	case errors.Is(readErr, ErrNotFound):
		return host, nil
	case readErr == nil && errors.Is(err, ErrNotFound):
		return host, fmt.Errorf("%w: it may view this host, but the filter of its destroy_hosts leaves it out", ErrForbidden)
	}
	return host, err
}

func (c *Client) destroyVM(ctx context.Context, host *Host) error {
	path := route("compute_resources", host.ComputeResourceID.String(), "available_virtual_machines", host.UUID)
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: path, timeout: hypervisorTimeout(ctx)})
	switch vm, readErr := c.VM(ctx, host.ID); {
	case readErr == nil && vm == nil:
		return nil
	case err == nil && readErr == nil:
		err = ErrIgnored
	case err == nil:
		err = readErr
	}
	return fmt.Errorf("its VM %s could not be removed, so the record was kept too: %w", host.UUID, err)
}

func (c *Client) detachVM(ctx context.Context, host *Host) error {
	detached, err := c.hostCall(ctx, host.ID, request{method: http.MethodPut, path: route("hosts", host.ID.String(), "disassociate"), body: struct{}{}})
	if InDoubt(err) {
		detached, err = c.Host(ctx, host.ID)
	}
	if err == nil && detached.IsVM() {
		err = ErrIgnored
	}
	if err != nil {
		return fmt.Errorf("its VM, which is to be kept, could not be unlinked from the record: %w", err)
	}
	return nil
}
