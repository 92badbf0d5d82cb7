package model

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	seedFlag     = flag.Uint64("model.seed", 0, "play only the history with this seed, and print it")
	fromFlag     = flag.Uint64("model.from", 1, "the seed of the first history")
	stepsFlag    = flag.Int("model.steps", 0, "how many steps to take")
	surveyFlag   = flag.Bool("model.survey", false, "go on after a failure, and shrink the first history of each kind")
	onlyFlag     = flag.String("model.only", "", "judge only the kinds of failure that match this regular expression")
	exceptFlag   = flag.String("model.except", "", "pass over the kinds of failure that match this regular expression")
	clustersFlag = flag.Bool("model.clusters", false, "play only the histories of rollouts")
	biosFlag     = flag.Bool("model.bios", false, "play only the histories with BIOS settings")
	wipesFlag    = flag.Bool("model.wipes", false, "play only the histories with wipes")
	requestsFlag = flag.Bool("model.requests", false, "print each request, and each message in full")
)

const sampleSteps, soakSteps = 1_800, 100_000

const replayTries = 20

// milestone is something that histories must reach for the test to mean anything.
type milestone string

const (
	steps                milestone = "steps"
	histories            milestone = "histories"
	plans                milestone = "plans"
	refusedPlans         milestone = "refused plans"
	applies              milestone = "applies"
	savedPlans           milestone = "saved plans"
	inconsistentPlans    milestone = "inconsistent final plans"
	imports              milestone = "imports"
	installs             milestone = "installs"
	erasuresWithConsent  milestone = "erasures with consent"
	adoptions            milestone = "adoptions"
	resumedInstalls      milestone = "installs of an armed host"
	failedBoots          milestone = "failed boots"
	restarts             milestone = "restarts"
	kills                milestone = "kills"
	races                milestone = "two runs at once"
	overlaps             milestone = "overlapping renames"
	appliesDuringLateArm milestone = "applies during a late arm"

	stagedSettings        milestone = "BIOS settings staged"
	settingsBeforeInstall milestone = "BIOS settings before an install"
	accountWrites         milestone = "changes of a BMC account"
	settingsByRestart     milestone = "BIOS settings applied by a restart"

	wipes             milestone = "wipes"
	installsAfterWipe milestone = "installs after a wipe"

	parallelTurns   milestone = "turns at once"
	failedTurns     milestone = "failed turns"
	failedDrains    milestone = "failed drains"
	resumedTurns    milestone = "turns that a later run ends"
	repairs         milestone = "repairs"
	skippedFailures milestone = "turns after a skipped failure"
)

var (
	sampleMilestones = []milestone{
		refusedPlans, savedPlans, installs, erasuresWithConsent, adoptions, kills, races, resumedTurns, settingsBeforeInstall, wipes, accountWrites,
	}
	soakMilestones = []milestone{
		imports, resumedInstalls, failedBoots, restarts, overlaps, appliesDuringLateArm, parallelTurns, failedTurns, failedDrains, repairs, skippedFailures,
		stagedSettings, settingsByRestart, installsAfterWipe,
	}
)

func TestModel(t *testing.T) {
	// The provider's framework allocates much and keeps little.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	only, except := regexp.MustCompile(*onlyFlag), regexp.MustCompile(*exceptFlag)
	how := settings{excused: func(kind string) bool {
		return !only.MatchString(kind) || *exceptFlag != "" && except.MatchString(kind)
	}}
	t.Setenv("FOREMAN_PROGRESS", os.DevNull)
	files := t.TempDir()
	if *seedFlag != 0 {
		chooseComputers(t, files, *seedFlag)
		h := drawHistory(*seedFlag)
		how.traced, how.showRequests = true, *requestsFlag
		if w := h.replay(t, how, replayTries); w.violation != nil {
			report(t, h, w)
		} else {
			t.Log("\n" + strings.Join(w.trace, "\n"))
		}
		return
	}

	s := &search{how: how, seen: map[milestone]int{}, failed: map[string][]uint64{}}
	wanted, milestones := sampleSteps, sampleMilestones
	switch {
	case *stepsFlag > 0:
		wanted, milestones = *stepsFlag, nil
	case os.Getenv("FOREMAN_SOAK") == "1":
		wanted, milestones = soakSteps, slices.Concat(sampleMilestones, soakMilestones)
	}
	for half := range uint64(2) {
		s.next, s.wanted = *fromFlag+half, wanted*int(half+1)/2
		if half == 1 {
			s.milestones = milestones
		}
		chooseComputers(t, files, s.next)
		var workers sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			workers.Go(func() { t.Run("worker", s.work) })
		}
		workers.Wait()
	}

	t.Logf("%v", s.seen)
	for _, kind := range slices.Sorted(maps.Keys(s.failed)) {
		t.Logf("%s: seeds %v", kind, s.failed[kind])
	}
	for _, reached := range milestones {
		if s.seen[reached] == 0 && !t.Failed() {
			t.Errorf("no history reached %q", reached)
		}
	}
}

// chooseComputers makes the runs of an odd seed share one computer, where a file shows that a lock's holder has died.
// Those of an even seed can write no such file, and so go by the lease alone.
func chooseComputers(t *testing.T, files string, seed uint64) {
	if seed%2 == 0 {
		files = filepath.Join(files, "missing")
	}
	t.Setenv("TMPDIR", files)
}

// search hands out every other seed until enough steps have been taken.
type search struct {
	how    settings
	wanted int
	// milestones that have not been reached prolong the search, to at most twice the steps.
	milestones []milestone

	mu     sync.Mutex
	next   uint64
	seen   map[milestone]int
	failed map[string][]uint64
}

func (s *search) work(t *testing.T) {
	for seed, more := s.take(); more; seed, more = s.take() {
		h := drawHistory(seed)
		if w := h.play(t, s.how); s.note(seed, w) {
			report(t, h, w)
		}
	}
}

func (s *search) take() (seed uint64, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := s.wanted
	if slices.ContainsFunc(s.milestones, func(m milestone) bool { return s.seen[m] == 0 }) {
		wanted *= 2
	}
	if s.seen[steps] >= wanted || len(s.failed) > 0 && !*surveyFlag {
		return 0, false
	}
	for *clustersFlag && !isClusterSeed(s.next) || *biosFlag && !*clustersFlag && !isBIOSSeed(s.next) || *wipesFlag && !isWipeSeed(s.next) {
		s.next += 2
	}
	s.next += 2
	s.seen[histories]++
	return s.next - 2, true
}

// note reports whether the history is the first to fail in its way.
func (s *search) note(seed uint64, w *world) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for reached, count := range w.seen {
		s.seen[reached] += count
	}
	if w.violation == nil {
		return false
	}
	s.failed[w.violation.kind] = append(s.failed[w.violation.kind], seed)
	return len(s.failed[w.violation.kind]) == 1
}

func report(t *testing.T, h history, failed *world) {
	kind := failed.violation.kind
	how := settings{excused: func(other string) bool { return other != kind }, traced: true, showRequests: *requestsFlag}
	shrunk := h.shrink(t, kind).replay(t, how, replayTries)
	t.Errorf("seed %d fails after %d steps: %s: %s\nShrunk to %d steps:\n%s\n",
		h.seed, failed.seen[steps], kind, failed.violation.detail, shrunk.seen[steps], strings.Join(shrunk.trace, "\n"))
}
