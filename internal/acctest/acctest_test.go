package acctest_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/provider"
)

const domain = `resource "foreman_domain" "d" { name = "harness.example.net" }`

// fakeTest stands in for a test, to show that a check can fail.
type fakeTest struct {
	testing.TB
	failed bool
}

func (v *fakeTest) Errorf(string, ...any) { v.failed = true }

func (v *fakeTest) Fatalf(string, ...any) {
	v.failed = true
	runtime.Goexit()
}

func expectFailure(t *testing.T, what string, check func(testing.TB)) {
	t.Helper()
	inner := &fakeTest{TB: t}
	var done sync.WaitGroup
	done.Go(func() { check(inner) })
	done.Wait()
	if !inner.failed {
		t.Errorf("%s passed", what)
	}
}

func TestAccChecksFailWhenTheyShould(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1})
	w := l.Workspace(domain)
	expectFailure(t, "ExpectEmptyPlan before the first apply", func(t testing.TB) { w.For(t).ExpectEmptyPlan() })
	expectFailure(t, "ExpectNoWrites around an apply", func(t testing.TB) {
		l.For(t).ExpectNoWrites(func() { w.Apply().Expect("1 added").ExpectNoWarnings() })
	})
	expectFailure(t, "PlanFails on a sound plan", func(t testing.TB) { w.For(t).PlanFails() })
	expectFailure(t, "ExpectInstalls on an idle machine", func(t testing.TB) { l.For(t).ExpectInstalls(map[string]int{"node01": 1}) })
	expectFailure(t, "a mistyped attribute", func(t testing.TB) { w.For(t).Resource("foreman_domain.d").Get("surname") })
	expectFailure(t, "a wrong value", func(t testing.TB) { w.For(t).Resource("foreman_domain.d").Get("name").Expect(nil) })
	w.Resource("foreman_domain.d").Get("id").Expect(l.Admin.Get("/api/domains/harness.example.net").Get("id"))

	w.RestoreState("")
	w.SavePlan("again")
	if actions := acctest.Changes(w.ShowPlan("again"))["foreman_domain.d"]; !actions.Create() {
		t.Errorf("with the state lost, the plan has %q", actions)
	}
	l.Admin.Delete("/api/domains/harness.example.net")
}

func TestACrashIsNotAnExpectedError(t *testing.T) {
	t.Parallel()
	failWith := func(t testing.TB, summary string) acctest.Result {
		return acctest.StartCommand(t, "", nil, "sh", "-c", `echo "Error: $1" >&2; exit 1`, "sh", summary).Wait()
	}
	failWith(t, "The install was cancelled").Failed("Error")
	for _, summary := range []string{"Plugin did not respond", "Request cancelled", "Plugin error", "panic: nil map", "This is a bug in the provider"} {
		expectFailure(t, "Failed on "+summary, func(t testing.TB) { failWith(t, summary).Failed("Error") })
	}
}

func TestARaceReportFailsTheTest(t *testing.T) {
	t.Parallel()
	inner := &fakeTest{}
	t.Run("workspace", func(t *testing.T) {
		inner.TB = t
		w := acctest.NewBareWorkspace(inner)
		// The shell writes a report where the race detector would.
		script := `eval "$GORACE"; echo "WARNING: DATA RACE" >"${log_path:?}.$$"`
		acctest.StartCommand(t, w.Dir, w.Environment(), "sh", "-c", script).Wait().Succeeded()
	})
	if !inner.Skipped() && !inner.failed {
		t.Error("a test passed although its provider reported a data race")
	}
}

func TestAccKillProviderEndsTheRun(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{})
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Write {
			return fault.Late
		}
		return fault.None
	})
	w := l.Workspace(domain)
	apply := w.Start("apply")
	apply.Until("it has sent a write", func() bool { return len(l.Tap.Writes()) > 0 })
	apply.KillProvider()
	if result := apply.Wait(); result.ExitCode != 1 || !result.LostProvider() {
		t.Errorf("apply exited with %d, want an error that the provider is gone:\n%s", result.ExitCode, result)
	}
	if addresses := w.Addresses(); len(addresses) > 0 {
		t.Errorf("the state holds %q", addresses)
	}
}

func TestAccStepsOfThePluginTestingLibrary(t *testing.T) {
	t.Parallel()
	acctest.StartLab(t, testlab.Options{}).RunSteps(t, provider.New("test"), resource.TestStep{
		Config: domain,
		Check:  resource.TestCheckResourceAttrSet("foreman_domain.d", "id"),
	})
}

func TestChecksOfOutputFailWhenTheyShould(t *testing.T) {
	t.Parallel()
	printed := func(t testing.TB) acctest.Result {
		return acctest.StartCommand(t, "", nil, "echo", "Warning: Disk is full\n\nSet ca_certificate to hunter2.").Wait()
	}
	printed(t).ExpectWarnings("is full").ExpectNoMessage("allow_reinstall").ExpectHidden("hunter3")
	for what, check := range map[string]func(acctest.Result) acctest.Result{
		"ExpectNoWarnings":                         acctest.Result.ExpectNoWarnings,
		"ExpectWarnings with another wording":      func(r acctest.Result) acctest.Result { return r.ExpectWarnings("has no space") },
		"ExpectWarnings with one that is missing":  func(r acctest.Result) acctest.Result { return r.ExpectWarnings("is full", "is slow") },
		"ExpectNoMessage with a printed text":      func(r acctest.Result) acctest.Result { return r.ExpectNoMessage("ca_certificate") },
		"ExpectNoMessage with an outdated wording": func(r acctest.Result) acctest.Result { return r.ExpectNoMessage("words that no source has") },
		"ExpectHidden with a printed secret":       func(r acctest.Result) acctest.Result { return r.ExpectHidden("hunter2") },
		"ExpectHidden with an empty secret":        func(r acctest.Result) acctest.Result { return r.ExpectHidden("") },
	} {
		expectFailure(t, what, func(t testing.TB) { check(printed(t)) })
	}
}

func TestAccChecksSeeEveryKindOfBMC(t *testing.T) {
	t.Parallel()
	for _, kind := range []testlab.BMCKind{testlab.IPMI, testlab.IPMISim, testlab.Redfish} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: kind})
			// With no host, the only write is the one to the BMC.
			w := l.Workspace(`resource "foreman_power_state" "node" {
				bmc   = { address = var.machines.node01.bmc_address }
				state = "on"
			}`)
			expectFailure(t, "ExpectNoMachineEvents around a power-on", func(inner testing.TB) {
				l.For(inner).ExpectNoMachineEvents(func() {
					expectFailure(t, "ExpectNoWrites around a power-on", func(inner testing.TB) { l.For(inner).ExpectNoWrites(func() { w.Apply() }) })
				})
			})
			l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
		})
	}
}
