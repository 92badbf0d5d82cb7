package keyed

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

// RWLocks holds one readers-writer lock for each key. Waiters are served in the
// order of their arrival. The zero value is ready for use.
type RWLocks[Key comparable] struct {
	mu    sync.Mutex
	locks map[Key]*semaphore.Weighted
}

// A reader takes one unit of a key's semaphore, and a writer all of them.
const allUnits = math.MaxInt32

// Lock waits for exclusive use of a key, and returns the function that releases it.
func (l *RWLocks[Key]) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	return l.acquire(ctx, key, allUnits)
}

// RLock is Lock for a holder that can share the key with other callers of RLock.
func (l *RWLocks[Key]) RLock(ctx context.Context, key Key) (unlock func(), err error) {
	return l.acquire(ctx, key, 1)
}

func (l *RWLocks[Key]) acquire(ctx context.Context, key Key, units int64) (unlock func(), err error) {
	l.mu.Lock()
	if l.locks == nil {
		l.locks = map[Key]*semaphore.Weighted{}
	}
	if l.locks[key] == nil {
		l.locks[key] = semaphore.NewWeighted(allUnits)
	}
	lock := l.locks[key]
	l.mu.Unlock()

	if lock.Acquire(ctx, units) != nil {
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() { lock.Release(units) }), nil
}
