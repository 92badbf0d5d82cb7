package serve

import (
	"runtime/debug"
	"testing"
)

func TestOnlyALargeRunCollectsGarbageLessOften(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(defaultGCPercent))
	for hosts, want := range map[int]int{48: defaultGCPercent, 200: largeRunGCPercent, 1000: defaultGCPercent} {
		var size runSize
		for _, resourceType := range []string{"foreman_host", "foreman_build_token"} {
			for range hosts {
				size.count(resourceType)
			}
		}
		if got := debug.SetGCPercent(defaultGCPercent); got != want {
			t.Errorf("%d hosts left the percentage at %d, want %d", hosts, got, want)
		}
	}
}
