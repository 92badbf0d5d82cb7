package hosts

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
)

// ErrTakenOver means that a later create has claimed the record, which was therefore left.
var ErrTakenOver = errors.New("the record has been taken over by a later create of the same host")

// ErrDeleteRolledBack means that a host is still there after Katello has reported its deletion.
var ErrDeleteRolledBack = fmt.Errorf("%w: Katello has unregistered the host and dropped its content settings, but the record is still there. "+
	"Katello does not say why. A smart proxy that cannot remove a DHCP, DNS or TFTP entry is the usual cause, and Foreman's production.log names it",
	foreman.ErrIgnored)

// HostDeletion says which host to delete.
type HostDeletion struct {
	ID foreman.ID
	// Stamp is that of the Creation, if there was one.
	Stamp string
	// DestroyVM is the UUID of the VM that goes with the record. Any other VM
	// stays. Foreman's own setting for this has no effect.
	DestroyVM string
	// BeforeDelete, if set, gets the host as it is just before the delete. An error stops the delete.
	BeforeDelete func(*foreman.Host) error
}

// DeleteHost reads a host again and deletes it. It returns the host as it
// was, or nil if it was already gone.
func (c *Client) DeleteHost(ctx context.Context, deletion HostDeletion) (*foreman.Host, error) {
	unlock, err := c.ownerLocks.Lock(ctx, deletion.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	host, err := c.Host(ctx, deletion.ID)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if found := stampOf(host); found.attempt != "" && deletion.Stamp != "" && found.attempt != parseStamp(deletion.Stamp).attempt {
		return host, ErrTakenOver
	}
	if deletion.BeforeDelete != nil {
		if err := deletion.BeforeDelete(host); err != nil {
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

	defer c.cache.clear(host.ID)
	err = c.Client.DeleteHost(ctx, host.ID)
	if err != nil && !foreman.OutcomeUnknown(err) && !errors.Is(err, foreman.ErrNotFound) {
		return host, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptedLimit+c.Timeout())
	defer cancel()
	// Only Katello reports success for a delete that was rolled back.
	if err == nil && c.lacksKatello(ctx) {
		return host, nil
	}
	switch _, readErr := c.Host(ctx, host.ID); {
	case errors.Is(readErr, foreman.ErrNotFound):
		return host, nil
	case err == nil && readErr == nil:
		return host, ErrDeleteRolledBack
	case err == nil:
		return host, fmt.Errorf("Foreman accepted the delete, but the host could not be read back: %w", readErr)
	case readErr == nil && errors.Is(err, foreman.ErrNotFound):
		return host, fmt.Errorf("%w: it may view this host, but the filter of its destroy_hosts leaves it out", foreman.ErrForbidden)
	}
	return host, err
}

func (c *Client) destroyVM(ctx context.Context, host *foreman.Host) error {
	err := c.DeleteVM(ctx, host.ComputeResourceID, host.UUID)
	switch vm, readErr := c.VM(ctx, host.ID); {
	case readErr == nil && vm == nil:
		return nil
	case err == nil && readErr == nil:
		err = foreman.ErrIgnored
	case err == nil:
		err = readErr
	}
	return fmt.Errorf("its VM %s could not be removed, so the record was kept too: %w", host.UUID, err)
}

func (c *Client) detachVM(ctx context.Context, host *foreman.Host) error {
	detached, err := c.DisassociateHost(ctx, host.ID)
	c.cache.clear(host.ID)
	if foreman.OutcomeUnknown(err) {
		detached, err = c.Host(ctx, host.ID)
	}
	if err == nil && detached.IsVM() {
		err = foreman.ErrIgnored
	}
	if err != nil {
		return fmt.Errorf("its VM, which is to be kept, could not be unlinked from the record: %w", err)
	}
	return nil
}

func (c *Client) lacksKatello(ctx context.Context) bool {
	has, err := c.HasKatello(ctx)
	return !has && err == nil
}
