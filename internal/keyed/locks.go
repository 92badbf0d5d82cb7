// Package keyed has locks that are named by a key and that a context can give up on.
package keyed

import (
	"context"
	"sync"
)

// Locks holds one lock for each key. The zero value is ready for use.
type Locks[Key comparable] struct {
	mu    sync.Mutex
	turns map[Key]chan struct{}
}

// Lock waits for a key's lock, and returns the function that releases it.
func (l *Locks[Key]) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	l.mu.Lock()
	if l.turns == nil {
		l.turns = map[Key]chan struct{}{}
	}
	if l.turns[key] == nil {
		l.turns[key] = make(chan struct{}, 1)
	}
	turn := l.turns[key]
	l.mu.Unlock()

	select {
	case turn <- struct{}{}:
		return sync.OnceFunc(func() { <-turn }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
