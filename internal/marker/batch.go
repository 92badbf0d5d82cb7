package marker

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// A batch is sent once nobody has joined it for batchPause, and after batchLongest at the latest.
	batchPause   = 80 * time.Millisecond
	batchLongest = time.Second
	// answerLife lets an apply reuse the search that its own plan step has just made.
	answerLife = 10 * time.Second
)

// batcher gathers the search terms of concurrent callers into one request.
type batcher[Term comparable, Row any] struct {
	search func(context.Context, []Term) ([]Row, error)

	mu     sync.Mutex
	open   *batch[Term, Row]
	byTerm map[Term]*batch[Term, Row]
}

type batch[Term, Row any] struct {
	terms  []Term
	joined time.Time
	// answered is zero until done is closed.
	answered time.Time

	done chan struct{}
	rows []Row
	err  error
}

// find returns every row that matches one of the terms, among the rows of other callers.
func (b *batcher[Term, Row]) find(ctx context.Context, terms []Term) ([]Row, error) {
	var rows []Row
	for _, joined := range b.join(ctx, terms) {
		select {
		case <-joined.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if joined.err != nil {
			return nil, joined.err
		}
		rows = append(rows, joined.rows...)
	}
	return rows, nil
}

func (b *batcher[Term, Row]) join(ctx context.Context, terms []Term) (batches []*batch[Term, Row]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byTerm == nil {
		b.byTerm = map[Term]*batch[Term, Row]{}
	}
	for _, term := range terms {
		if last := b.byTerm[term]; last == nil || !last.answered.IsZero() && (last.err != nil || time.Since(last.answered) > answerLife) {
			if b.open == nil {
				b.open = &batch[Term, Row]{done: make(chan struct{})}
				// The batch serves others too, so it outlives the caller that opened it.
				go b.send(context.WithoutCancel(ctx), b.open)
			}
			b.open.terms = append(b.open.terms, term)
			b.open.joined = time.Now()
			b.byTerm[term] = b.open
		}
		if !slices.Contains(batches, b.byTerm[term]) {
			batches = append(batches, b.byTerm[term])
		}
	}
	return batches
}

func (b *batcher[Term, Row]) send(ctx context.Context, open *batch[Term, Row]) {
	for start := time.Now(); !b.closeIfQuiet(open, start); {
		time.Sleep(batchPause / 4)
	}
	rows, err := b.search(ctx, open.terms)
	b.mu.Lock()
	defer b.mu.Unlock()
	open.rows, open.err, open.answered = rows, err, time.Now()
	close(open.done)
}

func (b *batcher[Term, Row]) closeIfQuiet(open *batch[Term, Row], start time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(open.joined) < batchPause && time.Since(start) < batchLongest {
		return false
	}
	b.open = nil
	return true
}
