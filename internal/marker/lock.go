package marker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
)

// The lock is a host parameter, because Foreman lets only one client create a given one.
// Its holder rewrites it every renewEvery. Another run deletes it, by its id, after
// seeing it unchanged for a whole lease. Each side uses only its own clock.
const (
	lockParameter = "terraform_lock"

	lease      = 30 * time.Second
	renewEvery = 8 * time.Second
	// trustFor is how long after a renewal the holder acts without asking again.
	trustFor = lease / 2
	// takeoverPause is time for a takeover that is already on its way to arrive.
	takeoverPause = 2 * time.Second
	// releaseWithin is how long an interrupt waits for the lock to be released.
	releaseWithin = 10 * time.Second
)

// ErrLockLost means that the lock is gone, so another run may be acting on the host.
var ErrLockLost = errors.New("its " + lockParameter + " parameter was deleted during this run, so another run may be acting on it")

// lockValue is the value of lockParameter. Other releases need only see it change.
type lockValue struct {
	Holder   string `json:"holder"`
	Renewals int    `json:"renewals"`
}

func (v lockValue) String() string {
	encoded, _ := json.Marshal(v) // it holds only plain values
	return string(encoded)
}

// localFile is locked for as long as the holder's process lives. It lets a run on the
// same computer see at once that the holder is dead.
func (v lockValue) localFile() string {
	return filepath.Join(os.TempDir(), "terraform-foreman-"+string(DigestOf(v.Holder))+".lock")
}

// Lock keeps other runs from acting on a host.
type Lock struct {
	client    *hosts.Client
	host      foreman.ID
	parameter foreman.Parameter
	alive     *flock.Flock
	stop      context.CancelFunc
	waited    bool

	// turn is held while the fields below it are used.
	turn    chan struct{}
	value   lockValue
	renewed time.Time
}

// IsLocked reports whether a run held the host's lock when it was read.
func IsLocked(host *foreman.Host) bool {
	_, locked := host.Parameter(lockParameter)
	return locked
}

// IsLockedByLiveRun tells the lock that a host had when it was read from one that a dead run has left.
// That can take a whole lease, unless the dead run was on this computer.
func IsLockedByLiveRun(ctx context.Context, client *hosts.Client, host *foreman.Host) (bool, error) {
	seen, locked := host.Parameter(lockParameter)
	if !locked {
		return false, nil
	}
	pace := backoff.Backoff{First: 50 * time.Millisecond, Max: time.Second}
	for since := time.Now(); !diedHere(holderOf(seen)) && time.Since(since) < lease; {
		now, err := client.HostParameter(ctx, host.ID, lockParameter)
		switch {
		case errors.Is(err, foreman.ErrNotFound):
			return true, nil
		case err != nil:
			return false, fmt.Errorf("reading the lock of host %s: %w", host.Name, err)
		case now.ID != seen.ID || now.Text() != seen.Text():
			return true, nil
		}
		if err := pace.Wait(ctx); err != nil {
			return false, fmt.Errorf("watching the lock of host %s: %w", host.Name, err)
		}
	}
	return false, nil
}

// holderOf returns the zero value for a lock that cannot be read, which then goes by the lease alone.
func holderOf(lock foreman.Parameter) (holder lockValue) {
	_ = json.Unmarshal([]byte(lock.Text()), &holder)
	return holder
}

// TakeLock waits until no other run holds the host's lock, and takes it. It calls waiting if it has to wait.
func TakeLock(ctx context.Context, client *hosts.Client, host foreman.ID, waiting func()) (*Lock, error) {
	lock := &Lock{client: client, host: host, value: lockValue{Holder: rand.Text()}, turn: make(chan struct{}, 1)}
	lock.alive = flock.New(lock.value.localFile())
	if held, err := lock.alive.TryLock(); !held || err != nil {
		_ = os.Remove(lock.alive.Path()) // without the file, other runs go by the lease alone
	}
	if err := lock.take(ctx, waiting); err != nil {
		_ = lock.alive.Close()
		// A create that arrives late is then seen to be dead.
		if !foreman.OutcomeUnknown(err) {
			_ = os.Remove(lock.alive.Path())
		}
		return nil, fmt.Errorf("taking its lock, the %s parameter: %w", lockParameter, err)
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	lock.stop = stop
	go func() {
		for backoff.Sleep(renewing, renewEvery) == nil {
			_ = lock.renewIfOlder(renewing, 0) // Check reports a lock that is lost
		}
	}()
	return lock, nil
}

func (l *Lock) take(ctx context.Context, waiting func()) (err error) {
	for failures := 0; ; {
		l.renewed = time.Now()
		l.parameter, err = l.client.SetHostParameter(ctx, l.host, 0, hosts.TextParameter(lockParameter, l.value.String()))
		switch {
		case errors.Is(err, hosts.ErrParameterExists):
			l.waited = true
			waiting()
			if err := l.awaitRelease(ctx); err != nil {
				return err
			}
		// A create that loses a race can get a 500, and the winner may be gone before it is read.
		case errors.Is(err, foreman.ErrServer) && !foreman.IsTransient(err) && failures == 0:
			failures++
		default:
			return err
		}
	}
}

// awaitRelease returns once the lock is gone. It deletes one whose holder is dead.
func (l *Lock) awaitRelease(ctx context.Context) error {
	var last foreman.Parameter
	var unchangedSince time.Time
	pace := backoff.Backoff{First: 50 * time.Millisecond, Max: time.Second}
	for {
		asked := time.Now()
		found, err := l.client.HostParameter(ctx, l.host, lockParameter)
		theirs := holderOf(found)
		switch {
		case errors.Is(err, foreman.ErrNotFound):
			return nil
		case foreman.IsTransient(err):
			// The holder cannot renew either, so this time does not count.
			last = foreman.Parameter{}
		case err != nil:
			return err
		case diedHere(theirs), found.ID == last.ID && found.Text() == last.Text() && asked.Sub(unchangedSince) >= lease:
			if err := l.client.DeleteHostParameter(ctx, l.host, found); err != nil {
				return fmt.Errorf("deleting the lock of a run that has died: %w", err)
			}
			_ = os.Remove(theirs.localFile()) // it exists only if that run was on this computer
			return nil
		case found.ID != last.ID || found.Text() != last.Text():
			last, unchangedSince = found, time.Now()
		}
		if err := pace.Wait(ctx); err != nil {
			return fmt.Errorf("another run still holds it: %w", err)
		}
	}
}

// diedHere reports whether a lock's holder ran on this computer and has ended.
func diedHere(holder lockValue) bool {
	file := flock.New(holder.localFile(), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = file.Close() }()
	free, err := file.TryRLock()
	return err == nil && free
}

// Waited reports whether another run held the lock just before.
func (l *Lock) Waited() bool { return l.waited }

// Check returns an error unless the lock is still held. It comes before each step that must not be done twice.
func (l *Lock) Check(ctx context.Context) error { return l.renewIfOlder(ctx, trustFor) }

func (l *Lock) renewIfOlder(ctx context.Context, age time.Duration) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if time.Since(l.renewed) < age {
		return nil
	}
	for {
		sent := time.Now()
		l.value.Renewals++
		_, err := l.client.SetHostParameter(ctx, l.host, l.parameter.ID, hosts.TextParameter(lockParameter, l.value.String()))
		if errors.Is(err, foreman.ErrNotFound) {
			l.renewed = time.Time{}
			return ErrLockLost
		}
		if err != nil {
			return fmt.Errorf("renewing its lock, the %s parameter: %w", lockParameter, err)
		}
		// After a long silence another run may have decided to take over just before this renewal arrived.
		wasInTime := time.Since(l.renewed) < lease-takeoverPause
		l.renewed = sent
		if wasInTime {
			return nil
		}
		if err := backoff.Sleep(ctx, takeoverPause); err != nil {
			l.renewed = time.Time{}
			return err
		}
	}
}

// Release deletes the lock, even after an interrupt. If that fails, the next run takes it over.
func (l *Lock) Release(ctx context.Context) error {
	l.stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWithin)
	defer cancel()
	err := l.client.DeleteHostParameter(ctx, l.host, l.parameter)
	_ = l.alive.Close()
	if err != nil {
		return fmt.Errorf("deleting its %s parameter: %w", lockParameter, err)
	}
	_ = os.Remove(l.alive.Path()) // an empty file that is left does no harm
	return nil
}
