// Package keyed has locks that are named by a key and that a context can give up on.
package keyed

import (
	"context"
	"sync"
)

// Locks holds one lock for each key. The zero value is ready for use.
type Locks[Key comparable] struct {
	mu    sync.Mutex
	locks map[Key]chan struct{}
}

// Lock waits for a key's lock, and returns the function that releases it. That may be called more than once.
func (l *Locks[Key]) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	l.mu.Lock()
	if l.locks == nil {
		l.locks = map[Key]chan struct{}{}
	}
	if l.locks[key] == nil {
		l.locks[key] = make(chan struct{}, 1)
	}
	lock := l.locks[key]
	l.mu.Unlock()

	select {
	case lock <- struct{}{}:
		return sync.OnceFunc(func() { <-lock }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Mutex is a single lock that a context can give up on. The zero value is ready for use.
type Mutex struct{ locks Locks[struct{}] }

// Lock waits for the lock, and returns the function that releases it.
func (m *Mutex) Lock(ctx context.Context) (unlock func(), err error) {
	return m.locks.Lock(ctx, struct{}{})
}
