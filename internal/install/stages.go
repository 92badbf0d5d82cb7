package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

const (
	// The counts are shown this often while they change, and every repeatCountsEvery while they do not.
	showCountsEvery   = 10 * time.Second
	repeatCountsEvery = time.Minute
	// namedFailures is how many failed hosts the counts name.
	namedFailures = 5
)

// stage is how far a host's install has come.
type stage int

const (
	stageInstalling stage = iota
	// stageChecking is after build mode has ended, until the host is known to be up or to have failed.
	stageChecking
	stageUp
	stageFailed
)

// stages has the stage of each host that the run has booted or waited for. The zero value is ready for use.
type stages struct {
	mu    sync.Mutex
	hosts map[foreman.ID]hostStage
	// waits is the number of calls of Wait that are running.
	waits int
	// stopShowing ends the showing of the counts, which lasts while any wait runs.
	stopShowing context.CancelFunc
}

type hostStage struct {
	name  string
	stage stage
}

func (s *stages) set(host *foreman.Host, reached stage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts == nil {
		s.hosts = map[foreman.ID]hostStage{}
	}
	s.hosts[host.ID] = hostStage{host.Name, reached}
}

// end records how a wait ended, for a host that has a stage.
func (s *stages) end(id foreman.ID, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	host, found := s.hosts[id]
	if !found {
		return
	}
	host.stage = stageUp
	if err != nil {
		host.stage = stageFailed
	}
	s.hosts[id] = host
}

func (s *stages) running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waits
}

// counts is the line that a person sees. hasLeftBuildMode tells of hosts whose waits Terraform has not started yet.
func (s *stages) counts(hasLeftBuildMode func(foreman.ID) bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := map[stage][]string{}
	for id, host := range s.hosts {
		if host.stage == stageInstalling && hasLeftBuildMode(id) {
			host.stage = stageChecking
		}
		names[host.stage] = append(names[host.stage], host.name)
	}
	text := fmt.Sprintf("%d installing, %d being checked, %d up, %d failed",
		len(names[stageInstalling]), len(names[stageChecking]), len(names[stageUp]), len(names[stageFailed]))
	failures := slices.Sorted(slices.Values(names[stageFailed]))
	if len(failures) > namedFailures {
		failures = append(failures[:namedFailures], "...")
	}
	if len(failures) > 0 {
		text += " (" + strings.Join(failures, ", ") + ")"
	}
	return text
}

// countWait counts a wait until the returned function is called.
func (in *Installer) countWait(ctx context.Context) (end func()) {
	s := &in.stages
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waits++
	in.crowd.count(s.waits)
	if s.waits == 1 {
		// The counts outlast the wait that started them.
		ctx, s.stopShowing = context.WithCancel(context.WithoutCancel(ctx))
		go in.showCounts(ctx)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waits--
		if s.waits == 0 {
			s.stopShowing()
		}
	}
}

func (in *Installer) showCounts(ctx context.Context) {
	start := time.Now()
	var last string
	var lastShown time.Time
	for in.ShowCounts != nil && backoff.Sleep(ctx, showCountsEvery) == nil {
		counts := in.stages.counts(in.poller.hasLeftBuildMode)
		if counts == last && time.Since(lastShown) < repeatCountsEvery {
			continue
		}
		last, lastShown = counts, time.Now()
		in.ShowCounts(ctx, fmt.Sprintf("Machines after %s: %s", time.Since(start).Round(time.Second), counts))
	}
}
