package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
)

func TestCountsNameTheFirstFailures(t *testing.T) {
	s := stages{waits: 1}
	for id := range foreman.ID(10) {
		s.set(&foreman.Host{ID: id, Name: fmt.Sprint("node", id)}, stageInstalling)
	}
	s.end(0, nil)
	s.end(99, nil) // an adopted host has no stage
	for _, id := range []foreman.ID{9, 8, 7, 6, 5, 4} {
		s.end(id, errors.New("no disk"))
	}
	const want = "2 installing, 1 being checked, 1 up, 6 failed (node4, node5, node6, node7, node8, ...)"
	if got := s.counts(func(id foreman.ID) bool { return id <= 1 }); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCountsAreRepeatedEachMinuteAndEndWithTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var shown []string
		in := newInstaller(oneInstall{ends: time.Now().Add(100 * time.Second)})
		in.ShowCounts = func(_ context.Context, line string) {
			mu.Lock()
			defer mu.Unlock()
			shown = append(shown, line)
		}
		result := in.WaitAll(t.Context(), map[string]HostWait{"one": {WaitRequest{Host: 1}, time.Hour}})["one"]
		time.Sleep(5 * time.Minute)
		mu.Lock()
		defer mu.Unlock()
		want := []string{
			"Machines after 10s: 1 installing, 0 being checked, 0 up, 0 failed",
			"Machines after 1m10s: 1 installing, 0 being checked, 0 up, 0 failed",
		}
		if result.Err != nil || !slices.Equal(shown, want) {
			t.Errorf("got %v and %q, want %q", result.Err, shown, want)
		}
	})
}

func TestManyWaitsShareOneRateOfChecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for waits, want := range map[int]time.Duration{1: 100 * time.Millisecond, 200: 10 * time.Second} {
			in, pace, start := &Installer{stages: stages{waits: waits}}, checkPace(), time.Now()
			// The clock is the test's own, so this is arithmetic and not a measurement.
			if err := in.pauseChecks(t.Context(), &pace); err != nil || time.Since(start) != want {
				t.Errorf("one of %d waits paused for %s (%v), want %s", waits, time.Since(start), err, want)
			}
		}
	})
}
