package acceptance

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
)

// TestAccFaultMatrix lists the requests of a clean run, and breaks each in each
// way. One more apply must then leave exactly one install. To keep that affordable,
// one apply carries many machines, each with a fault of its own.
func TestAccFaultMatrix(t *testing.T) {
	t.Parallel()
	for _, scenario := range []faultScenario{firstInstall, reinstall, rollingUpgrade, biosAndInstall, diskWipe} {
		t.Run(string(scenario), func(t *testing.T) {
			t.Parallel()
			targets := cleanRequests(t, scenario)
			cases := faultCasesFor(targets)
			total := len(cases)
			if !acctest.Soaking() {
				// The plan of a rolling upgrade adds little to that of a reinstall.
				cases = slices.DeleteFunc(cases, func(c faultCase) bool { return scenario == rollingUpgrade && c.inPlan })
				// What is new in an install with BIOS settings, or in a wipe, are its writes.
				cases = slices.DeleteFunc(cases, func(c faultCase) bool { return (scenario == biosAndInstall || scenario == diskWipe) && !c.write })
				cases = sampleFaultCases(cases)
			}
			chosen := len(cases)
			// A fault can keep the run from getting as far as another's request. That one is tried again.
			for _, size := range []int{32, 16, 4, 1} {
				cases = runFaultBatches(t, scenario, cases, size)
			}
			for _, missed := range cases {
				if !missed.onlyIfSlow {
					t.Errorf("the run never sent the request of %s", missed)
				}
			}
			t.Logf("%d requests give %d cases, of which %d were run", len(targets), total, chosen-len(cases))
		})
	}
}

// faultScenario is what the apply that meets the faults is to do.
type faultScenario string

const (
	firstInstall faultScenario = "first install"
	reinstall    faultScenario = "reinstall"
	// rollingUpgrade is a reinstall in a rollout, with a health check and both commands.
	rollingUpgrade faultScenario = "rolling upgrade"
	// biosAndInstall is a first install that follows a foreman_bios, on Redfish BMCs with and without jobs.
	biosAndInstall faultScenario = "BIOS settings and install"
	// diskWipe must leave exactly one wipe, and no install.
	diskWipe faultScenario = "wipe"
)

// faultTarget is one request of a clean run.
type faultTarget struct {
	bmc bmcDialect
	// signature is the request with its ids left out, and nth counts the like ones before it.
	signature string
	nth       int
	write     bool
	inPlan    bool
	// shared is true of a request that serves all the machines of a run.
	shared bool
	// onlyIfSlow is true of a request that a faster run need not send.
	onlyIfSlow bool
}

// ending is what is done to the provider when it sends the request.
type ending string

const (
	leftRunning ending = "left running"
	killed      ending = "killed"
	ctrlC       ending = "interrupted"
)

// slow is a Late request that lands while the provider is still looking for its effect.
const slow fault.Fault = "slow"

type faultCase struct {
	faultTarget
	fault  fault.Fault
	ending ending
}

func (c faultCase) String() string {
	return fmt.Sprintf("[%s, %s #%d, in plan: %t, fault %q, provider %s]", c.bmc, c.signature, c.nth+1, c.inPlan, c.fault, c.ending)
}

// batch is the same for cases that can share an apply.
func (c faultCase) batch() string {
	return fmt.Sprintf("plan=%t,shared=%t,%s", c.inPlan, c.shared, c.ending)
}

func cleanRequests(t *testing.T, scenario faultScenario) []faultTarget {
	var cases []faultCase
	dialects := []bmcDialect{overIPMI, overRedfish, overRedfishSessions}
	if scenario == biosAndInstall {
		dialects = dialects[1:]
	}
	for _, dialect := range dialects {
		cases = append(cases, faultCase{faultTarget: faultTarget{bmc: dialect}})
	}
	rack := newFaultRack(t, scenario, cases)
	rack.Tap.Inject(rack.decide)
	// One at a time, or Foreman's races would add requests that need not come again.
	rack.workspace.SavePlan("clean", "-parallelism=1")
	inPlan := len(rack.sent)
	rack.workspace.Apply("-parallelism=1", "clean")
	markRequestsOfSlowRuns(rack.sent)

	var targets []faultTarget
	for index, target := range rack.sent {
		target.inPlan = index < inPlan
		toForeman := strings.Contains(target.signature, " /api/")
		// Foreman is sent the same for every BMC, and how often it is polled is a matter of speed.
		erasesByBMC := scenario == diskWipe && target.bmc == overRedfish && !target.shared
		if !toForeman || erasesByBMC || target.bmc == overRedfishSessions && (!target.shared || target.nth == 0) {
			targets = append(targets, target)
		}
	}
	return targets
}

// markRequestsOfSlowRuns marks what the provider repeats by the clock: the renewal of a lock, and the reading of a machine that it waits for.
func markRequestsOfSlowRuns(sent []faultTarget) {
	lastPowerCommand := map[bmcDialect]int{}
	for index, target := range sent {
		if strings.Contains(target.signature, "chassis-control") || strings.Contains(target.signature, "ComputerSystem.Reset") {
			lastPowerCommand[target.bmc] = index
		}
	}
	read := map[string]bool{}
	for index, target := range sent {
		start, started := lastPowerCommand[target.bmc]
		switch key := string(target.bmc) + target.signature; {
		case strings.HasPrefix(target.signature, http.MethodPut) && strings.HasSuffix(target.signature, "terraform_lock"):
			sent[index].onlyIfSlow = true
		case started && index > start && !target.write && !strings.Contains(target.signature, " /api/"):
			sent[index].onlyIfSlow = read[key]
			read[key] = true
		}
	}
}

func faultCasesFor(targets []faultTarget) (cases []faultCase) {
	for _, target := range targets {
		for _, kind := range []fault.Fault{fault.Refused, fault.ServerError, fault.DoneButError, fault.ReplyLost, fault.Late} {
			cases = append(cases, faultCase{target, kind, leftRunning})
		}
		if target.write {
			cases = append(cases, faultCase{target, slow, leftRunning})
		}
		// Killed before and after the request is carried out.
		cases = append(cases, faultCase{target, fault.Refused, killed}, faultCase{target, fault.ReplyLost, killed}, faultCase{target, fault.None, ctrlC})
	}
	return cases
}

// sampleFaultCases takes a few writes and a few reads for each kind of batch.
func sampleFaultCases(cases []faultCase) []faultCase {
	// The machines of a clean run come in any order.
	slices.SortFunc(cases, func(a, b faultCase) int { return strings.Compare(a.String(), b.String()) })
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	taken := map[string]int{}
	return slices.DeleteFunc(cases, func(c faultCase) bool {
		kind, limit := fmt.Sprint(c.batch(), c.write), 4
		switch {
		case c.shared:
			kind, limit = "shared", 1
		case c.write:
			limit = 8
		}
		if acctest.OnRealForeman() {
			limit = (limit + 3) / 4
		}
		taken[kind]++
		return taken[kind] > limit
	})
}

// runFaultBatches returns the cases whose request was not sent.
func runFaultBatches(t *testing.T, scenario faultScenario, cases []faultCase, size int) (missed []faultCase) {
	kinds := map[string][]faultCase{}
	for _, c := range cases {
		kinds[c.batch()] = append(kinds[c.batch()], c)
	}
	var mu sync.Mutex
	t.Run(fmt.Sprint("by ", size), func(t *testing.T) {
		for kind, cases := range kinds {
			size := size
			if cases[0].shared {
				size = 1
			}
			for batch := range slices.Chunk(cases, size) {
				t.Run(kind, func(t *testing.T) {
					t.Parallel()
					unsent := newFaultRack(t, scenario, batch).run()
					mu.Lock()
					defer mu.Unlock()
					missed = append(missed, unsent...)
				})
			}
		}
	})
	return missed
}
