package install

import (
	"context"
	"errors"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

// hostLock keeps this run's other resources, and every other run, from acting on a host.
type hostLock struct {
	*marker.Lock
	name   string
	unlock func()
}

// lockHost takes a host's lock. Whatever was read before must be read again.
func (in *Installer) lockHost(ctx context.Context, host *foreman.Host) (*hostLock, error) {
	unlock, err := in.hostLocks.Lock(ctx, host.ID)
	if err != nil {
		return nil, err
	}
	lock, err := marker.TakeLock(ctx, in.Foreman, host.ID, func() {
		in.progress(ctx, "Host %s: waiting for another run to finish with it", host.Name)
	})
	if err != nil {
		unlock()
		// Foreman's word for a parameter of a deleted host is not its word for the host.
		if _, readErr := in.Foreman.Host(ctx, host.ID); errors.Is(readErr, foreman.ErrNotFound) {
			return nil, readErr
		}
		return nil, err
	}
	return &hostLock{lock, host.Name, unlock}, nil
}

// release returns a note if the lock had to be left in Foreman.
func (l *hostLock) release(ctx context.Context) []Note {
	defer l.unlock()
	if err := l.Release(ctx); err != nil {
		return []Note{{"The lock of host " + l.name + " was left in Foreman",
			"The next run that acts on the host takes it over. The error: " + err.Error() + "."}}
	}
	return nil
}

// AwaitOtherRuns returns once no other run is acting on a host.
func (in *Installer) AwaitOtherRuns(ctx context.Context, host *foreman.Host) error {
	if !marker.IsLocked(host) {
		return nil
	}
	lock, err := in.lockHost(ctx, host)
	if err == nil {
		lock.release(ctx)
	}
	return err
}
