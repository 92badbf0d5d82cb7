package marker

import (
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/internal/batch"
)

const (
	// firstSearchPause spans the time between two calls from Terraform. The callers of a search that follows another come together.
	firstSearchPause = 60 * time.Millisecond
	nextSearchPause  = 15 * time.Millisecond
	batchMaxWait     = time.Second
	// answerLife lets an apply reuse the search that its own plan step has just made.
	answerLife = 10 * time.Second
)

// sharedSearch batches the search terms of concurrent callers, and reuses recent results.
type sharedSearch[Term comparable, Row any] struct {
	batcher batch.Batcher[Term, []Row]

	mu     sync.Mutex
	byTerm map[Term]*batch.Batch[Term, []Row]
}

func newSharedSearch[Term comparable, Row any](search func(context.Context, []Term) ([]Row, error), pause time.Duration) *sharedSearch[Term, Row] {
	return &sharedSearch[Term, Row]{
		batcher: batch.Batcher[Term, []Row]{Send: search, Pause: pause, MaxWait: batchMaxWait},
		byTerm:  map[Term]*batch.Batch[Term, []Row]{},
	}
}

// find returns every row that matches one of the terms, among the rows of other callers.
func (s *sharedSearch[Term, Row]) find(ctx context.Context, terms []Term) ([]Row, error) {
	var rows []Row
	for _, pending := range s.batchesFor(ctx, terms) {
		found, err := pending.Wait(ctx)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

func (s *sharedSearch[Term, Row]) batchesFor(ctx context.Context, terms []Term) []*batch.Batch[Term, []Row] {
	s.mu.Lock()
	defer s.mu.Unlock()
	unasked := slices.DeleteFunc(slices.Clone(terms), func(term Term) bool { return s.byTerm[term] != nil && !s.byTerm[term].Expired(answerLife) })
	if len(unasked) > 0 {
		next := s.batcher.Add(ctx, unasked...)
		for _, term := range unasked {
			s.byTerm[term] = next
		}
	}
	var batches []*batch.Batch[Term, []Row]
	for _, term := range terms {
		if !slices.Contains(batches, s.byTerm[term]) {
			batches = append(batches, s.byTerm[term])
		}
	}
	return batches
}
