package serve

import (
	"os"
	"runtime/debug"
	"sync"
)

const (
	// largeRun is the number of resources of one type from which a run's speed counts for more than its memory.
	largeRun = 64
	// largeRunGCPercent halves the time in garbage collection, which is a third of a plan's: the framework copies a schema for each value.
	largeRunGCPercent = 250
	// From hugeRun on, the heap is big enough for collections to be rare at Go's default.
	hugeRun          = 400
	defaultGCPercent = 100
)

// runSize counts the resources that have been planned, by type. The zero value is ready for use.
type runSize struct {
	mu      sync.Mutex
	planned map[string]int
	// most is the highest of those counts.
	most int
}

// count lets the heap grow further while the run is large but not huge, unless the user has set GOGC.
func (r *runSize) count(resourceType string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.planned == nil {
		r.planned = map[string]int{}
	}
	r.planned[resourceType]++
	switch planned := r.planned[resourceType]; {
	case os.Getenv("GOGC") != "", planned <= r.most:
		return
	case planned == largeRun:
		debug.SetGCPercent(largeRunGCPercent)
	case planned == hugeRun:
		debug.SetGCPercent(defaultGCPercent)
	}
	r.most++
}
