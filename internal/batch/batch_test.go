package batch

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func newEcho() *Batcher[int, []int] {
	return &Batcher[int, []int]{
		Pause:   time.Second,
		MaxWait: time.Minute,
		Send:    func(ctx context.Context, items []int) ([]int, error) { return items, ctx.Err() },
	}
}

func TestABatchOutlivesTheCallerThatOpenedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := newEcho()
		ctx, cancel := context.WithCancel(t.Context())
		first := batcher.Add(ctx, 1)
		cancel()
		if _, err := first.Wait(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled caller got %v", err)
		}
		items, err := batcher.Add(t.Context(), 2).Wait(t.Context())
		if err != nil || !slices.Equal(items, []int{1, 2}) {
			t.Errorf("the second caller got %v and %v", items, err)
		}
	})
}

func TestAHoldDelaysABatchUpToMaxWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := newEcho()
		release := batcher.Hold()
		for _, want := range []time.Duration{batcher.MaxWait, batcher.Pause} {
			start := time.Now()
			_, err := batcher.Add(t.Context(), 1).Wait(t.Context())
			if err != nil || time.Since(start) != want {
				t.Errorf("got %v after %s, want a result after %s", err, time.Since(start), want)
			}
			release()
		}
	})
}

func TestAFullerBatchIsSentSooner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := newEcho()
		for callers, want := range map[int]time.Duration{1: time.Second, 7: 350 * time.Millisecond, fullBatch: 50 * time.Millisecond} {
			start := time.Now()
			pending := batcher.Add(t.Context(), 1, 2, 3)
			synctest.Wait()
			for range callers - 1 {
				batcher.Add(t.Context(), 4)
			}
			items, err := pending.Wait(t.Context())
			if err != nil || len(items) != callers+2 || time.Since(start) != want {
				t.Errorf("%d callers got %v and %v after %s, want all their items after %s", callers, items, err, time.Since(start), want)
			}
		}
	})
}

func TestASlowServerLengthensThePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const answerTime = 5 * time.Second
		batcher := newEcho()
		batcher.Send = func(context.Context, []int) ([]int, error) {
			time.Sleep(answerTime)
			return nil, nil
		}
		for _, pause := range []time.Duration{batcher.Pause, answerTime} {
			start := time.Now()
			if _, err := batcher.Add(t.Context(), 1).Wait(t.Context()); err != nil || time.Since(start) != pause+answerTime {
				t.Errorf("got %v after %s, want a result after %s", err, time.Since(start), pause+answerTime)
			}
		}
	})
}
