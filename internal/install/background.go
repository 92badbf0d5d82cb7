package install

import (
	"context"
	"sync"
)

// background has the goroutines that outlive the request which started them. The zero value is ready for use.
type background struct {
	mu      sync.Mutex
	closed  bool
	cancels []context.CancelFunc
	running sync.WaitGroup
}

// start runs a task with the values of ctx, until the Installer is closed.
func (b *background) start(ctx context.Context, task func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		cancel()
		return
	}
	b.cancels = append(b.cancels, cancel)
	b.running.Go(func() {
		defer cancel()
		task(ctx)
	})
}

// Close stops watching consoles and the installs of earlier runs, and waits for the watchers. One that is
// ejecting an ISO finishes that, logs out of the BMC and releases the host's lock first.
func (in *Installer) Close() {
	b := &in.background
	b.mu.Lock()
	b.closed = true
	for _, cancel := range b.cancels {
		cancel()
	}
	b.mu.Unlock()
	b.running.Wait()
}
