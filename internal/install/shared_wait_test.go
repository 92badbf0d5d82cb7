package install

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/internal/marker"
)

func TestWaitsGiveWayOnlyOnceTheSlotsAreFull(t *testing.T) {
	for waits, want := range map[int]marker.Status{terraformSlots - 1: marker.StatusInstalled, terraformSlots: StatusSkipped} {
		synctest.Test(t, func(t *testing.T) {
			in := newInstaller(oneInstall{ends: time.Now().Add(time.Hour)})
			var running sync.WaitGroup
			start := func(givesWay bool, want marker.Status) {
				running.Go(func() {
					outcome, err := in.Wait(t.Context(), WaitRequest{Host: 1, GivesWay: givesWay})
					if err != nil || outcome.Status != want {
						t.Errorf("one of %d waits ended as %q (%v), want %q", waits, outcome.Status, err, want)
					}
				})
				time.Sleep(time.Second)
			}
			start(false, marker.StatusInstalled)
			for range waits - 1 {
				start(true, want)
			}
			running.Wait()

			// An install that has ended is never left to another wait.
			start(true, marker.StatusInstalled)
			running.Wait()
			time.Sleep(5 * time.Minute) // the poller notices that nobody waits
		})
	}
}
