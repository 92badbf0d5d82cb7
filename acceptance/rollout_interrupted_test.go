package acceptance

import (
	"slices"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// turnPhase is a point at which a test can keep a host.
type turnPhase struct {
	name    string
	hold    func(c cluster, node *testlab.Node)
	reached func(c cluster, node *testlab.Node) bool
}

func hookPhase(step machine.Kind) turnPhase {
	return turnPhase{
		string(step),
		func(c cluster, node *testlab.Node) { c.setHook(hookHolds, step, node.Name) },
		func(c cluster, node *testlab.Node) bool { return c.hasStarted(step, node.Name) },
	}
}

func machinePhase(phase machine.Phase, startup machine.Startup) turnPhase {
	return turnPhase{
		string(phase),
		func(_ cluster, node *testlab.Node) { node.SetStartup(startup) },
		func(_ cluster, node *testlab.Node) bool { return node.Phase() == phase },
	}
}

var installPhase = turnPhase{
	"installing",
	func(_ cluster, node *testlab.Node) { node.SetInstallTime(testlab.HoldInstalls) },
	func(_ cluster, node *testlab.Node) bool { return node.Installing() },
}

var turnPhases = []turnPhase{
	hookPhase(drain),
	installPhase,
	machinePhase(machine.Finishing, machine.Startup{FinishTime: -1}),
	machinePhase(machine.Booting, machine.Startup{BootTime: -1}),
	hookPhase(uncordon),
}

func eachEnding(t *testing.T, test func(t *testing.T, end func(*acctest.Command))) {
	t.Parallel()
	t.Run(string(killed), func(t *testing.T) { test(t, (*acctest.Command).KillProvider) })
	t.Run(string(ctrlC), func(t *testing.T) { test(t, (*acctest.Command).Interrupt) })
}

// One apply carries a group of two hosts for each phase.
func TestAccRolloutFinishesAnInterruptedTurnAtTheNextApply(t *testing.T) {
	eachEnding(t, func(t *testing.T, end func(*acctest.Command)) {
		c := startCluster(t, 2*len(turnPhases))
		groups := slices.Collect(slices.Chunk(c.names(), 2))
		for index, phase := range turnPhases {
			c.upgrade(groups[index], "2", c.rollout(phase.name, 1))
			for _, name := range groups[index] {
				phase.hold(c, c.Node(name))
			}
		}
		apply := c.Start("apply", "-parallelism=20")
		for index, phase := range turnPhases {
			apply.Until("a host has reached "+phase.name, func() bool {
				return slices.ContainsFunc(groups[index], func(name string) bool { return phase.reached(c, c.Node(name)) })
			})
		}
		c.awaitPolling(apply)
		end(apply)
		if result := c.show(apply.Wait()); result.ExitCode == 0 {
			t.Fatalf("the apply succeeded with turns open:\n%s", result)
		}
		c.clearHooks(hookHolds)
		c.releaseMachines()

		c.show(c.Apply())
		c.expectTurn(wholeTurn, c.names()...)
		for index, phase := range turnPhases {
			if c.mostOutOfService(groups[index]...) != 1 {
				t.Errorf("after %s, the turns of %q overlapped: %v", phase.name, groups[index], c.turnEvents())
			}
		}
		c.ExpectEmptyPlan().ExpectNoWarnings()
	})
}

// Terraform's slots can all go to hosts that wait for the open turns, before it starts the tokens that would finish those.
func TestAccRolloutResumesWithMoreHostsThanSlots(t *testing.T) {
	eachEnding(t, func(t *testing.T, end func(*acctest.Command)) {
		c := startCluster(t, 13)
		for _, node := range c.Nodes {
			installPhase.hold(c, node)
		}
		c.upgrade(c.names(), "2", c.rollout("a", 3))
		apply := c.Start("apply")
		apply.Until("three installs", func() bool { return c.Installing() == 3 })
		c.awaitPolling(apply)
		end(apply)
		apply.Wait()
		c.releaseMachines()

		c.show(c.Apply("-parallelism=3"))
		c.expectTurn(wholeTurn, c.names()...)
		if most := c.mostOutOfService(c.names()...); most != 3 {
			t.Errorf("%d hosts were out of service at once, want 3", most)
		}
	})
}

func TestAccTwoAppliesDoNotEachContinueAnUnfinishedTurn(t *testing.T) {
	c := startCluster(t, 2)
	c.setHook(hookHolds, drain, c.names()...)
	c.upgrade(c.names(), "2", c.rollout("a", 2))
	apply := c.Start("apply")
	apply.Until("both drains", func() bool { return c.hasStarted(drain, "node01") && c.hasStarted(drain, "node02") })
	c.clearHooks(hookHolds)
	apply.Wait().Failed("before_install")

	c.upgrade(c.names(), "2", c.rollout("a", 1))
	copied := c.otherState()
	copied.write()
	copied.RestoreState(c.RawState())
	c.clearHooks(hookStarted)
	c.setHook(hookHolds, drain, "node01")
	apply = c.Start("apply", "-target=foreman_build_token.node01")
	apply.Until("the drain", func() bool { return c.hasStarted(drain, "node01") })
	copied.Diagnostics("apply", "-target=foreman_build_token.node02").ExpectError("node02", "Stopped for another run: node02", "node01")
	c.clearHooks(hookHolds)
	apply.Wait().Failed("before_install")
	c.expectErasures(0, 0)

	c.removeTokens("node01")
	c.Diagnostics("apply", "-target=foreman_build_token.node01").ExpectWarning("node01", "may still be drained")
}
