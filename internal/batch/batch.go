// Package batch combines the queries of concurrent callers into one request.
package batch

import (
	"context"
	"sync"
	"time"

	"terraform-provider-foreman/internal/backoff"
)

// fullBatch is the number of callers after which no other is expected: Terraform runs ten calls at a time.
const fullBatch = 10

// Batcher collects items, and sends them together. It is safe for concurrent use.
type Batcher[Item, Result any] struct {
	Send func(context.Context, []Item) (Result, error)
	// A batch is sent once nothing has been added for Pause, and after MaxWait at the latest.
	// Each caller after the first shortens the pause, until a full batch has none.
	// A slow server is worth sparing, so the pause is at least as long as its last answer took.
	Pause, MaxWait time.Duration

	mu    sync.Mutex
	open  *Batch[Item, Result]
	holds int
	// lastSend is how long the last call of Send took.
	lastSend time.Duration
}

// Batch is one call of Send. Its callers share the result, and must not change it.
type Batch[Item, Result any] struct {
	items   []Item
	callers int
	lastAdd time.Time

	// The rest is set before done is closed.
	done     chan struct{}
	answered time.Time
	result   Result
	err      error
}

// Add puts one caller's items in the next batch, and returns that batch.
func (b *Batcher[Item, Result]) Add(ctx context.Context, items ...Item) *Batch[Item, Result] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = &Batch[Item, Result]{done: make(chan struct{})}
		// The batch serves other callers too, so cancelling the first must not end it.
		go b.send(context.WithoutCancel(ctx), b.open)
	}
	b.open.items = append(b.open.items, items...)
	b.open.callers++
	b.open.lastAdd = time.Now()
	return b.open
}

// Hold keeps batches open, up to MaxWait, for a caller that will soon add an item.
func (b *Batcher[Item, Result]) Hold() (release func()) {
	b.addHolds(1)
	return sync.OnceFunc(func() { b.addHolds(-1) })
}

func (b *Batcher[Item, Result]) addHolds(change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holds += change
}

func (b *Batcher[Item, Result]) send(ctx context.Context, batch *Batch[Item, Result]) {
	defer close(batch.done)
	deadline := time.Now().Add(b.MaxWait)
	for !b.closeIfDue(deadline) {
		_ = backoff.Sleep(ctx, b.Pause/(2*fullBatch)) // ctx cannot be cancelled
	}
	sent := time.Now()
	batch.result, batch.err = b.Send(ctx, batch.items)
	batch.answered = time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastSend = batch.answered.Sub(sent)
}

func (b *Batcher[Item, Result]) closeIfDue(deadline time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	pause := max(b.Pause, b.lastSend) * time.Duration(fullBatch-b.open.callers) / (fullBatch - 1)
	expectsMore := b.holds > 0 || time.Since(b.open.lastAdd) < pause
	if expectsMore && time.Now().Before(deadline) {
		return false
	}
	b.open = nil
	return true
}

// Wait returns the batch's result, or the context's cause if that ends first.
func (b *Batch[Item, Result]) Wait(ctx context.Context) (Result, error) {
	select {
	case <-b.done:
		return b.result, b.err
	case <-ctx.Done():
		var none Result
		return none, context.Cause(ctx)
	}
}

// Expired reports whether the batch has failed, or was answered more than maxAge ago.
func (b *Batch[Item, Result]) Expired(maxAge time.Duration) bool {
	select {
	case <-b.done:
		return b.err != nil || time.Since(b.answered) > maxAge
	default:
		return false
	}
}
