package install

import (
	"context"
	"errors"
	"sync"

	"terraform-provider-foreman/internal/marker"
)

// This file is about a host's own wait that has a wait for many hosts after it.

// terraformSlots is how many resources the CLI applies at a time, unless it is given -parallelism.
const terraformSlots = 10

// StatusSkipped ends a wait that gave way before the install had finished.
const StatusSkipped marker.Status = "skipped"

var errGaveWay = errors.New("the wait gave way to one for many hosts")

// crowd ends the waits that give way, from the moment at which a run's waits first fill Terraform's slots. The zero value is ready for use.
type crowd struct {
	mu      sync.Mutex
	wasFull bool
	members []context.CancelCauseFunc
}

// join reports false if the wait has had to give way at once.
func (c *crowd) join(end context.CancelCauseFunc) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wasFull {
		end(errGaveWay)
		return false
	}
	c.members = append(c.members, end)
	return true
}

// count is told how many waits are running.
func (c *crowd) count(waits int) {
	if waits < terraformSlots {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, end := range c.members {
		end(errGaveWay)
	}
	c.wasFull, c.members = true, nil
}
