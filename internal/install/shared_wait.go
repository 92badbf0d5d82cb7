package install

import (
	"context"
	"errors"
	"sync"

	"terraform-provider-foreman/foreman"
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

// PassedWait names a wait that has ended well.
type PassedWait struct {
	Host    foreman.ID
	BuildID string
	// Health is any text that differs if the checks do.
	Health string
}

// RememberPassed notes, for the rest of the run, what a wait for many hosts had seen before it was destroyed.
func (in *Installer) RememberPassed(wait PassedWait) { in.passed.Store(wait, true) }

// ResumeWait is Wait for a host that was skipped. It does not check again what RememberPassed was told of.
func (in *Installer) ResumeWait(ctx context.Context, request WaitRequest, wait PassedWait) (Outcome, error) {
	if _, hasPassed := in.passed.Load(wait); !hasPassed || request.Probe.Port != 0 {
		return in.Wait(ctx, request)
	}
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	return Outcome{Host: host, Status: marker.StatusInstalled}, failed(err, "Cannot read host "+request.Host.String(), "")
}

// BuildStatus is what the run last saw of a build. It is unknown if the host is gone, or its marker does not name that build.
func (in *Installer) BuildStatus(ctx context.Context, id foreman.ID, buildID string) (marker.Status, error) {
	host, err := in.Foreman.RecentHost(ctx, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return marker.StatusUnknown, nil
	}
	if err != nil {
		return marker.StatusUnknown, failed(err, "Cannot read host "+id.String(), "")
	}
	last, _ := marker.On(host) // the token's refresh reports an unreadable one
	if last == nil || last.BuildID != buildID {
		return marker.StatusUnknown, nil
	}
	return last.Status(host), nil
}
