package install_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/lab/fault"
	"terraform-provider-foreman/power"
)

// TestModel plays random histories of one machine against the real installer, the
// real client and the stand-in Foreman, on a simulated clock. model_rules_test.go
// judges them, and lists what the safety rules leave open.
//
// Other histories: go test ./internal/install -run TestModel -rapid.seed=N -rapid.checks=M
func TestModel(t *testing.T) {
	histories, leastSteps := "150", 5_000
	if os.Getenv("FOREMAN_SOAK") == "1" {
		histories, leastSteps = "2400", 100_000
	}
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": histories, "rapid.nofailfile": "true", "rapid.shrinktime": "0s"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		setting := flag.Lookup(name)
		if err := setting.Value.Set(value); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = setting.Value.Set(setting.DefValue) })
	}

	seen := map[milestone]int{}
	rapid.Check(t, func(r *rapid.T) {
		start := starts.Draw(r, "start")
		history := rapid.SliceOfN(steps, 12, 80).Draw(r, "history")
		if w := play(t, start, history, seen); w.violation != "" {
			r.Fatalf("%s\n\n%+v\n%s", w.violation, start, strings.Join(shortest(t, w, history).trace, "\n"))
		}
	})

	t.Logf("%v", seen)
	if _, usualLength := defaults["rapid.checks"]; !usualLength {
		return
	}
	if seen[stepTaken] < leastSteps {
		t.Errorf("took %d steps, want at least %d", seen[stepTaken], leastSteps)
	}
	for _, wanted := range []milestone{installStarted, erasedWithConsent, refused, resumed, disarmedAgain, killed, wrongMachineMet, armStillInFlight} {
		if seen[wanted] == 0 {
			t.Errorf("no history reached %q", wanted)
		}
	}
}

func play(t *testing.T, start start, history []step, seen map[milestone]int) (w *world) {
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, start, seen)
		w.play(history)
	})
	return w
}

// shortest drops every step that a violation does not need, which rapid's own shrinking is slow to do.
func shortest(t *testing.T, failed *world, history []step) *world {
	for index := len(history) - 1; index >= 0; index-- {
		shorter := slices.Delete(slices.Clone(history), index, index+1)
		if w := play(t, failed.start, shorter, map[milestone]int{}); w.violation == failed.violation {
			failed, history, index = w, shorter, len(shorter)
		}
	}
	return failed
}

// milestone is something that histories must reach for the test to mean anything.
type milestone string

const (
	stepTaken         milestone = "steps"
	installStarted    milestone = "installs"
	erasedWithConsent milestone = "erasures with consent"
	refused           milestone = "refusals"
	resumed           milestone = "resumed builds"
	disarmedAgain     milestone = "failed boots"
	killed            milestone = "kills"
	wrongMachineMet   milestone = "wrong machines"
	armStillInFlight  milestone = "applies during a late arm"
)

type step struct {
	name string
	do   func(*world)
}

func (s step) GoString() string { return s.name }

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func sometimes(t *rapid.T) bool { return oneOf(t, false, false, false, true) }

func seldom(t *rapid.T) bool { return sometimes(t) && oneOf(t, false, false, false, true) }

var starts = rapid.Custom(func(t *rapid.T) start {
	return start{
		Machine:      oneOf(t, blank, runningUnrecorded, reportingButOff),
		NetworkFirst: oneOf(t, false, true), ListsMACs: oneOf(t, false, true), Consent: oneOf(t, false, true),
	}
})

var steps = rapid.Custom(func(t *rapid.T) step {
	return oneOf(t, episodes, edits, events, runs, events, episodes, runs).Draw(t, "")
})

var troubles = rapid.Custom(func(t *rapid.T) trouble {
	drawn := trouble{
		Among: oneOf(t, fromTheArm, writes, anyRequest, lastWrites, bmcRequests, writes),
		Fault: oneOf(t, fault.None, fault.Late, fault.Refused, fault.ServerError, fault.DoneButError, fault.ReplyLost, dropped, misleading),
		Then:  oneOf(t, kill, nothing, nothing, nothing, interrupt, installEnds),
		Lasts: sometimes(t), InPlan: seldom(t),
	}
	drawn.At = rapid.IntRange(0, map[requestClass]int{lastWrites: 1, fromTheArm: 8, writes: 7, bmcRequests: 14, anyRequest: 28}[drawn.Among]).Draw(t, "")
	return drawn
})

var runs = rapid.Custom(func(t *rapid.T) step {
	r := run{
		Kind: oneOf(t, plainApply, plainApply, plainApply, plainApply, savePlan, replayPlan, renameCreateFirst, renameDestroyFirst, taint, destroy),
		Fate: oneOf(t, finishes, notAwaited, finishes, fails, hangs, isCancelled),
	}
	r.NoRefresh = seldom(t)
	if oneOf(t, false, true) {
		r.Trouble = troubles.Draw(t, "")
	}
	return r.step()
})

func (r run) step() step { return step{fmt.Sprintf("%+v", r), func(w *world) { w.terraform(r) }} }

func inTurn(parts ...step) step {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	return step{strings.Join(names, "; then "), func(w *world) {
		for _, part := range parts {
			part.do(w)
			w.awaitLateRequests()
		}
	}}
}

// episodes put together the steps that matter most in a row, which chance alone seldom does.
var episodes = rapid.Custom(func(t *rapid.T) step {
	triggers := func() step { return newTriggers.Draw(t, "") }
	healthy := func(kind runKind) step { return run{Kind: kind, Fate: finishes}.step() }
	cutShort := inTurn(triggers(), run{Kind: plainApply, Fate: notAwaited, Trouble: troubles.Draw(t, "")}.step())
	crash := trouble{Among: fromTheArm, At: oneOf(t, 0, 0, 1, 3, 5), Fault: oneOf(t, fault.Late, fault.None), Then: kill}
	crashed := inTurn(triggers(), run{Kind: plainApply, Fate: notAwaited, Trouble: crash}.step())
	noConsent := step{"consent is withdrawn", func(w *world) { w.config.allowReinstall, w.config.ifInUse = false, install.Refuse }}
	consent := step{"consent is given", func(w *world) { w.config.allowReinstall, w.config.ifInUse = true, install.Erase }}
	return oneOf(t,
		inTurn(consent, cutShort, healthy(oneOf(t, plainApply, renameDestroyFirst, renameCreateFirst, taint))),
		inTurn(consent, oneOf(t, crashed, cutShort), noConsent, healthy(plainApply)),
		inTurn(oneOf(t, cutShort, crashed), events.Draw(t, ""), healthy(plainApply)),
		cutShort,
		inTurn(triggers(), healthy(plainApply), oldStates.Draw(t, ""), triggers(), healthy(plainApply)),
		inTurn(triggers(), healthy(savePlan), oneOf(t, reinstallByHand, healthy(plainApply)), healthy(replayPlan)),
	)
})

var newTriggers = edit("triggers", func(c *config) *string { return &c.triggers }, "b", "a", "c")

var oldStates = rapid.Map(rapid.IntRange(1, 4), func(age int) step {
	return step{fmt.Sprintf("the state of %d changes ago is restored", age), func(w *world) { w.store(w.backups[max(0, len(w.backups)-1-age)]) }}
})

var reinstallByHand = step{"someone reinstalls the machine", func(w *world) {
	w.setBuild(true)
	w.bootFromNetwork()
	w.endInstall(finishes)
}}

var edits = rapid.Custom(func(t *rapid.T) step {
	return oneOf(t,
		newTriggers,
		edit("allow_reinstall", func(c *config) *bool { return &c.allowReinstall }, true, false),
		edit("if_in_use", func(c *config) *install.IfInUse { return &c.ifInUse }, install.Erase, install.Refuse, install.Adopt),
		edit("record_only", func(c *config) *bool { return &c.recordOnly }, false, false, true),
		edit("boot", func(c *config) *install.Boot { return &c.boot }, install.BootNetwork, install.BootNetwork, install.BootNone),
		edit("shutdown", func(c *config) *power.Shutdown { return &c.shutdown }, power.Graceful, power.GracefulThenForce, power.Force),
		edit("comment", func(c *config) *string { return &c.comment }, "rack 7", "rack 8"),
		edit("the neighbour's BMC address", func(c *config) *bool { return &c.wrongAddress }, false, true),
	).Draw(t, "")
})

func edit[T any](name string, field func(*config) *T, values ...T) *rapid.Generator[step] {
	return rapid.Map(rapid.SampledFrom(values), func(value T) step {
		return step{fmt.Sprintf("%s = %v", name, value), func(w *world) { *field(&w.config) = value }}
	})
}

var events = rapid.Custom(func(t *rapid.T) step {
	change := oneOf(t, power.On, power.Off, restart)
	var during trouble
	if sometimes(t) {
		during = troubles.Draw(t, "")
	}
	return oneOf(t,
		step{"the state is lost", func(w *world) { w.store(nil) }},
		oldStates.Draw(t, ""),
		reinstallByHand,
		step{"the install finishes", func(w *world) { w.endInstall(finishes) }},
		step{"the install fails", func(w *world) { w.endInstall(fails) }},
		step{"someone cancels the build", func(w *world) { w.endInstall(isCancelled) }},
		step{"someone arms the host", func(w *world) { w.setBuild(true) }},
		step{"someone boots the machine from the network", (*world).bootFromNetwork},
		step{"someone puts the machine to use", (*world).putToUse},
		step{"someone deletes the marker", (*world).deleteMarker},
		step{"someone deletes the record", (*world).deleteRecord},
		step{"someone makes the record again", func(w *world) { w.deleteRecord(); w.createRecord() }},
		step{"the token expires", (*world).outliveToken},
		step{"the power is cut", func(w *world) { w.machine.PowerOff() }},
		step{"the power is cut, and returns", func(w *world) { w.machine.PowerOff(); w.machine.PowerOn() }},
		step{fmt.Sprintf("a power resource asks for %s, with %+v", change, during), func(w *world) { w.changePower(change, during) }},
	)
})
