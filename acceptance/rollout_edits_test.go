package acceptance

import "testing"

func TestAccRolloutStaysStoppedThroughEditsThatRepairNothing(t *testing.T) {
	c := startCluster(t, 2)
	failed, other := []string{"node01"}, []string{"node02"}
	c.Node("node01").SetBroken(true)
	c.upgrade(failed, "2", c.rollout("a", 1), shortTurn())
	c.upgrade(other, "1", c.rollout("a", 1))
	c.Diagnostics("apply").ExpectError("node01", "not healthy")

	// The failed host's token loses its rollout and its check.
	c.setToken("node01", "2", consent, c.commands())
	c.expectNoProgress("node01")

	// The group is renamed, and the failed host's token is not in the apply.
	c.upgrade(c.names(), "2", c.rollout("b", 1))
	c.ExpectNoMachineEvents(func() { c.Diagnostics("apply", "-target=foreman_build_token.node02").ExpectError("node01", "skip") })
	c.expectErasures(1, 0)
}

func TestAccRolloutLeavesNoHostDrainedForAnInstallThatDoesNotHappen(t *testing.T) {
	c := startCluster(t, 1)
	c.setToken("node01", "2", consent, `before_install = ["./missing.sh"]`)
	c.ExpectNoMachineEvents(func() { c.Diagnostics("apply").ExpectError("node01", "missing.sh") })
	c.setToken("node01", "2", consent, `after_install = ["./missing.sh"]`)
	c.ExpectNoMachineEvents(func() { c.Diagnostics("apply").ExpectError("node01", "missing.sh") })

	c.setHook(hookFails, drain, "node01")
	c.upgrade(c.names(), "2", c.rollout("a", 1))
	c.Diagnostics("apply").ExpectError("before_install")
	c.upgrade(c.names(), "1", c.rollout("a", 1))
	c.ExpectNoMachineEvents(func() { c.Apply() })
	if !c.hasStarted(uncordon, "node01") {
		t.Error("the host was left cordoned")
	}
	c.ExpectEmptyPlan().ExpectNoWarnings()
}
