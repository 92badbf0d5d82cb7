package acceptance

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// race applies the rows from two copies of the state, whose first writes reach Foreman together.
func (r *rack) race(copied *rack) {
	r.t.Helper()
	r.write()
	copied.write()
	copied.RestoreState(r.RawState())
	var writes atomic.Int32
	together := make(chan struct{})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if !request.Write {
			return fault.None
		}
		if writes.Add(1) == 2 {
			close(together)
		}
		select {
		case <-together:
		case <-time.After(10 * time.Second):
		}
		return fault.None
	})
	defer r.Tap.Inject(nil)
	first := r.Start("apply")
	second := copied.Start("apply")
	results := []acctest.Result{r.show(first.Wait()), r.show(second.Wait())}
	if results[0].ExitCode != 0 && results[1].ExitCode != 0 {
		r.t.Fatalf("both applies failed:\n%s\n%s", results[0], results[1])
	}
	for _, result := range results {
		if result.ExitCode != 0 {
			result.Failed("node01")
		}
	}
	if results[0].ExitCode != 0 {
		r.awaitInstalls()
		r.Apply()
	}
}

func TestAccSameReinstallFromTwoCopiesInstallsOnce(t *testing.T) {
	races := 2
	if acctest.Soaking() || acctest.OnRealForeman() {
		races = 10
	}
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		r.declareSerials()
		r.install()
		copied := r.otherState()
		for race := 1; race <= races; race++ {
			// The loser finds the install finished in one race, and under way in the next.
			r.Node("node01").SetInstallTime(time.Duration(race%2) * testlab.HoldInstalls)
			r.askForReinstall(r.Hosts[0])
			r.race(copied)
			r.awaitInstalls()
			r.expectCount("node01", machine.InstallStarted, race+1)
			r.expectCount("node01", machine.PowerOff, race)
		}
	})
}

func TestAccSameRebootFromTwoCopiesRestartsOnce(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1})
	r.declareReboot()
	r.race(r.otherState())
	r.expectCount("node01", machine.PowerOff, 1)
	r.expectCount("node01", machine.PowerOn, 2)
}

func TestAccLockOfAKilledRunIsTakenOver(t *testing.T) {
	t.Parallel()
	for moment, matches := range map[string]func(fault.Request) bool{"as it arms": arms, "at its first command": commandsBMC} {
		t.Run(moment, func(t *testing.T) {
			if moment == "as it arms" && !acctest.Soaking() {
				t.Skip("the next run waits 30 seconds for the request to land; set FOREMAN_SOAK=1")
			}
			r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
			r.install()
			r.askForReinstall(r.Hosts[0])
			r.applyWith(matches, killProvider)

			// The job is run again in another folder, as on another CI runner.
			next := r.otherState()
			next.RestoreState(r.RawState())
			next.install()
			r.expectErasures(1)
			if _, locked := r.Admin.Host("node01").Get("parameters").By("name")["terraform_lock"]; locked {
				t.Error("the lock is still there")
			}
		})
	}
}

// A run that cannot renew its lock looks dead. When its link returns, it must not repeat what the other run has done.
func TestAccRunThatLostItsLockInstallsNothing(t *testing.T) {
	if !acctest.Soaking() {
		t.Skip("the other run waits 30 seconds for the lock; set FOREMAN_SOAK=1")
	}
	t.Parallel()
	for moment, isReached := range map[string]func(*rack) bool{
		"with the lock": func(r *rack) bool {
			_, locked := r.Admin.Host("node01").Get("parameters").By("name")["terraform_lock"]
			return locked
		},
		"with the host armed":  func(r *rack) bool { return r.isArmed("node01") },
		"with the machine off": func(r *rack) bool { return !r.Node("node01").IsOn() },
	} {
		t.Run(moment, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
			r.install()
			r.askForReinstall(r.Hosts[0])
			copied := r.otherState()
			copied.write()
			copied.RestoreState(r.RawState())

			var stalled atomic.Bool
			restored, restore := context.WithCancel(t.Context())
			link := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if stalled.Load() || isReached(r) {
					stalled.Store(true)
					<-restored.Done()
				}
				r.Direct.ServeHTTP(w, request)
			}))
			t.Cleanup(link.Close)
			r.Set("foreman_url", link.URL)
			slow := r.Start("apply")
			slow.Until("its link stalls", stalled.Load)

			r.show(copied.Try("apply")).ExpectNoCrash()
			restore()
			r.show(slow.Wait()).ExpectNoCrash()
			r.expectNoneArmed()
			r.expectErasures(1)
			r.expectCount("node01", machine.PowerOff, 1)
		})
	}
}

// declareReboot applies a running machine with a foreman_reboot, and then changes its triggers.
func (r *rack) declareReboot() {
	r.t.Helper()
	r.startWithData()
	r.Hosts[0].Token.Remove()
	r.Hosts[0].Reboot.Declare(restart(1))
	r.declareSerials()
	r.Apply()
	r.Hosts[0].Reboot.Declare(restart(2))
	r.write()
}

func TestAccRestoredStateCausesNoSecondRestart(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1})
	r.declareReboot()
	old := r.RawState()
	r.Apply()
	r.expectCount("node01", machine.PowerOff, 1)

	r.RestoreState(old)
	r.applyUndisturbed()

	r.Hosts[0].Reboot.Declare(restart(3))
	r.write()
	r.Apply()
	r.expectCount("node01", machine.PowerOff, 2)

	r.RestoreState(old)
	r.applyUndisturbed("-refresh=false")
}

func TestAccKillAfterARebootsPowerOnCausesNoSecondRestart(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		r.declareReboot()
		r.applyWith(func(fault.Request) bool { return r.Log.Count("node01", machine.PowerOn) == 2 }, killProvider)
		r.applyUndisturbed()
		r.ExpectEmptyPlan()
	})
}

func TestAccKillAfterARebootsPowerOffIsFinishedByTheNextApply(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
	r.declareReboot()
	r.applyWith(func(fault.Request) bool { return !r.Node("node01").IsOn() }, killProvider)
	r.show(r.Apply())
	r.expectCount("node01", machine.PowerOff, 1)
	r.expectCount("node01", machine.PowerOn, 2)
}

func TestAccShortOutageAfterThePowerIsCutDoesNotStopAReinstall(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		r.declareSerials()
		r.install()
		r.askForReinstall(r.Hosts[0])
		outageStart := sync.OnceValue(time.Now)
		r.Tap.Inject(func(request fault.Request) fault.Fault {
			if request.Server == "foreman" && r.Log.Count("node01", machine.PowerOff) > 0 && time.Since(outageStart()) < 4*time.Second {
				return fault.ServerError
			}
			return fault.None
		})
		r.install()
		r.expectErasures(1)
		r.expectCount("node01", machine.InstallFinished, 2)
	})
}

func TestAccTokenRenamedWhileItsInstallerRunsLeavesNothingArmed(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	r.Hosts[2].BMCAddress = ""
	r.edit(func(row *acctest.Host) { row.Token.Declare(`boot = "none"`) })
	r.Apply()
	for _, node := range r.Nodes {
		node.SetOverride(machine.Override{Device: machine.Network, Persistent: true})
		node.PowerOn()
	}

	r.edit(func(row *acctest.Host) { row.Token.Key = row.Key + "_renamed" })
	r.ExpectNoMachineEvents(func() { r.show(r.Try("apply")).ExpectNoCrash() })
	r.FinishInstalls()
	r.expectNoneArmed()

	r.applyUndisturbed()
	r.expectNoneArmed()
	for _, node := range r.Nodes {
		node.Reset()
	}
	r.expectErasures(0, 0, 0)
}

var importBlock = regexp.MustCompile(`(?s)import \{.*?\}`)

func TestAccPlanAfterAJobThatSavedNoStateGivesImportBlocks(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, InstallTime: testlab.HoldInstalls})
	r.edit(func(row *acctest.Host) { row.Wait.Declare() })
	job := r.Start("apply")
	job.Until("both machines are installing", func() bool { return r.Installing() == 2 })
	job.KillProvider()
	job.Signal(os.Kill)
	job.Wait()

	// The next job has a new folder, and the backend has no state.
	next := r.otherState()
	next.write()
	var said string
	r.ExpectNoWrites(func() {
		diagnostics := next.Diagnostics("plan")
		for _, row := range r.Hosts {
			said += expectDiagnostic(t, diagnostics, "foreman_host."+row.Key, row.Name, "armed", "import {")
		}
	})

	blocks := importBlock.FindAllString(said, -1)
	if len(blocks) != len(r.Hosts) {
		t.Fatalf("want an import block for each host, got %q", blocks)
	}
	for index, block := range blocks {
		// A provider is not told the address of its resource.
		next.Extra += regexp.MustCompile(`to\s*=.*`).ReplaceAllString(block, "to = foreman_host."+r.Hosts[index].Key) + "\n"
	}
	next.write()
	resumed := next.Start("apply")
	resumed.UntilPrinted("foreman_host_ready.node01: Creating")
	r.FinishInstalls()
	r.show(resumed.Wait()).Succeeded()
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	r.expectCount("node01", machine.PowerOff, 0)
	r.expectCount("node02", machine.PowerOff, 0)
}

func TestAccCtrlCDuringARebootsShutdownLeavesNoMachineOffWithoutNotice(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		node := r.Node("node01")
		r.declareReboot()
		node.SetOffDelay(2 * time.Second)
		result := r.applyWith(commandsBMC, func(command *acctest.Command) fault.Fault {
			time.AfterFunc(200*time.Millisecond, command.Interrupt)
			return fault.None
		})
		acctest.Eventually(t, "the shutdown ends", func() bool { return r.Log.Count("node01", machine.PowerOff) == 1 })
		if node.IsOn() {
			r.applyUndisturbed()
			return
		}
		result.Failed("node01", "off").ExpectNoMessage("Nothing was changed")
		if !strings.Contains(strings.ToLower(result.Text()), "apply") {
			t.Errorf("the error gives no next step:\n%s", result)
		}
		r.Apply()
		r.expectCount("node01", machine.PowerOff, 1)
		r.expectCount("node01", machine.PowerOn, 2)
	})
}
