package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// shortTurn is enough for a machine that works, on a loaded computer.
func shortTurn() string {
	return fmt.Sprintf("timeouts = { create = %q, update = %[1]q }", acctest.Patience(5*time.Second))
}

// expectOneErased returns the only host that has been erased, and the others.
func (c cluster) expectOneErased(hosts ...string) (string, []string) {
	c.t.Helper()
	erased, intact := c.splitByErasure(hosts...)
	if len(erased) != 1 {
		c.t.Fatalf("%q were erased, want one host", erased)
	}
	return erased[0], intact
}

// expectNoProgress requires that an apply fails because of a host, and neither drains nor disturbs a machine.
func (c cluster) expectNoProgress(failed string) {
	c.t.Helper()
	before := len(c.turnEvents())
	c.ExpectNoMachineEvents(func() { c.show(c.Try("apply")).Failed(failed) })
	if events := c.turnEvents()[before:]; len(events) > 0 {
		c.t.Fatalf("the stopped rollout ran %v", events)
	}
	c.expectNoneArmed()
}

// expectOneSummary requires that exactly one diagnostic lists the hosts, each under the right heading,
// and that no warning says anything of an install to a host that was left alone.
func expectOneSummary(t *testing.T, all acctest.Diagnostics, finished, failed, leftAlone []string) {
	t.Helper()
	var summaries []string
	for _, diagnostic := range all.All {
		if strings.Contains(diagnostic.Detail, "Failed:") {
			summaries = append(summaries, diagnostic.Detail)
		}
		isAbout := func(host string) bool { return strings.Contains(diagnostic.Summary, host) }
		isOfPlan := strings.Contains(diagnostic.Summary, turnWarning)
		if diagnostic.Severity == tfjson.DiagnosticSeverityWarning && !isOfPlan && slices.ContainsFunc(slices.Concat(finished, leftAlone), isAbout) {
			t.Errorf("a warning contradicts the summary: %s", diagnostic)
		}
	}
	if len(summaries) != 1 {
		t.Fatalf("got %d summaries, want one:%s", len(summaries), all)
	}
	for heading, hosts := range map[string][]string{"Finished:": finished, "Failed:": failed, "Left alone:": leftAlone} {
		_, list, _ := strings.Cut(summaries[0], heading)
		list, _, _ = strings.Cut(list, "\n")
		if strings.Count(list, "node") != len(hosts) || slices.ContainsFunc(hosts, func(host string) bool { return !strings.Contains(list, host) }) {
			t.Errorf("want %s %q in the summary:\n%s", heading, hosts, summaries[0])
		}
	}
}

func TestAccRolloutOfAReleaseThatDoesNotBootErasesOneMachine(t *testing.T) {
	c := startCluster(t, 4)
	before := c.RawState()
	for _, node := range c.Nodes {
		node.SetBroken(true)
	}
	c.upgrade(c.names(), "2", c.rollout("a", 1), shortTurn())
	diagnostics := c.Diagnostics("apply")
	failed, others := c.expectOneErased(c.names()...)
	expectOneSummary(t, diagnostics, nil, []string{failed}, others)
	c.expectTurn(turnToErase, failed)
	c.expectTurn("", others...)
	c.tokenOf(failed).Get("turn").Expect("failed")
	c.Plan().Expect(`turn = "failed" -> (known after apply)`, "Fails while this host's failed turn stops its rollout")

	// A pipeline's retry, with the state, with the one from before the upgrade, and with no token in it.
	c.expectNoProgress(failed)
	c.RestoreState(before)
	c.expectNoProgress(failed)
	c.Run("state", "rm", "foreman_build_token.node01", "foreman_build_token.node02", "foreman_build_token.node03", "foreman_build_token.node04")
	const erase = `if_in_use = "erase"`
	c.upgrade(c.names(), "2", c.rollout("a", 1), shortTurn(), erase)
	c.expectNoProgress(failed)

	// Rolling back reinstalls the failed host, and no other.
	c.Node(failed).SetBroken(false)
	c.clearTimeline()
	c.upgrade(c.names(), "1", c.rollout("a", 1), erase)
	c.show(c.Apply())
	c.expectTurn(repairTurn, failed)
	c.expectTurn("", others...)
	c.ExpectEmptyPlan().ExpectNoWarnings()
}

func TestAccRolloutGoesOnOnceItsFailedHostIsRepaired(t *testing.T) {
	c := startCluster(t, 4)
	c.upgrade([]string{"node01"}, "2", c.rollout("a", 1))
	c.upgrade([]string{"node02"}, "2", c.rollout("a", 1), "depends_on = [foreman_build_token.node01]")
	c.Node("node02").FailNextInstall("no disk")
	c.upgrade([]string{"node03", "node04"}, "1", c.rollout("a", 1))
	c.Diagnostics("apply").ExpectError("node02", "no disk")
	c.expectErasures(1, 1, 0, 0)

	// The others have not been part of a failed run, and the failed host's token is not part of theirs.
	c.upgrade([]string{"node03", "node04"}, "2", c.rollout("a", 1))
	c.ExpectNoMachineEvents(func() {
		diagnostics := c.Diagnostics("apply", "-target=foreman_build_token.node03", "-target=foreman_build_token.node04")
		diagnostics.ExpectError("node02", "skip")
	})

	c.clearTimeline()
	c.setHook(hookFails, drain, "node02")
	c.upgrade([]string{"node02"}, "2.1", c.rollout("a", 1))
	c.show(c.Apply())
	c.expectTurn("", "node01")
	c.expectTurn(repairTurn, "node02")
	c.expectTurn(wholeTurn, "node03", "node04")
	if first := c.turnEvents()[0].Machine; first != "node02" || c.mostOutOfService(c.names()...) != 1 {
		t.Errorf("the repair did not come first and alone: %v", c.turnEvents())
	}
	c.ExpectEmptyPlan().ExpectNoWarnings()
}

func TestAccRolloutSkipsAFailedHost(t *testing.T) {
	c := startCluster(t, 4)
	for _, node := range c.Nodes {
		node.SetInstallTime(testlab.HoldInstalls)
	}
	c.upgrade(c.names(), "2", c.rollout("a", 1))
	apply := c.Start("apply", "-json")
	apply.Until("an install", func() bool { return c.Installing() == 1 })
	finished := c.installingNow()[0]
	c.Node(finished).FinishInstall()
	apply.Until("another install", func() bool { return c.Installing() == 1 })
	failed := c.installingNow()[0]
	c.Node(failed).FailNextInstall("no disk")
	c.releaseMachines()
	diagnostics := apply.Wait().Diagnostics()
	_, others := c.splitByErasure(c.names()...)
	expectOneSummary(t, diagnostics, []string{finished}, []string{failed}, others)

	c.upgrade(c.names(), "2", c.rollout("a", 1, finished))
	c.expectNoProgress(failed)
	c.Diagnostics("apply").ExpectError("rollout.skip has", finished, "that of host "+failed)

	c.upgrade(c.names(), "2", c.rollout("a", 1, failed))
	c.show(c.Apply())
	c.expectTurn(wholeTurn, append(others, finished)...)
	c.expectTurn(turnToErase, failed)
	c.ExpectEmptyPlan()
}

func TestAccRolloutStopsAtACommandThatFails(t *testing.T) {
	c := startCluster(t, 4)
	undrainable, stuck := []string{"node01", "node02"}, []string{"node03", "node04"}
	c.setHook(hookFails, drain, undrainable...)
	c.setHook(hookFails, uncordon, stuck...)
	c.upgrade(undrainable, "2", c.rollout("a", 1))
	c.upgrade(stuck, "2", c.rollout("b", 1))
	c.Diagnostics("apply").ExpectError("before_install", "cannot drain: a pod will not move").ExpectError("after_install", "cannot uncordon")
	c.expectTurn("", undrainable...)
	if c.hasStarted(drain, "node01") && c.hasStarted(drain, "node02") {
		t.Error("a second host was drained after the first had failed")
	}
	cordoned, others := c.expectOneErased(stuck...)
	c.expectTurn(turnToErase+" system_up", cordoned)
	c.expectTurn("", others...)
	c.expectNoProgress(cordoned)

	// Neither failure takes another install to repair.
	c.clearHooks(hookFails)
	c.show(c.Apply())
	c.expectTurn(wholeTurn, c.names()...)
	if c.mostOutOfService(undrainable...) != 1 || c.mostOutOfService(stuck...) != 1 {
		t.Errorf("the turns of a group overlapped: %v", c.turnEvents())
	}
}
