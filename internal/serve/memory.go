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
)

// runSize counts the resources that have been planned, by type. The zero value is ready for use.
type runSize struct {
	mu      sync.Mutex
	planned map[string]int
}

// count lets the heap grow further once the run has turned out to be large, unless the user has set GOGC.
func (r *runSize) count(resourceType string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.planned == nil {
		r.planned = map[string]int{}
	}
	r.planned[resourceType]++
	if r.planned[resourceType] == largeRun && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(largeRunGCPercent)
	}
}
