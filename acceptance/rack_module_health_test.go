package acceptance

import (
	"os"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
)

func TestAccRackModuleChecksNoMachineThatItHasTurnedOff(t *testing.T) {
	r := startEditedRack(t, 1)
	node, machine := r.lab.Nodes[0], r.machines["node01"]
	isUp := r.checkHealthOf(t, node.Name)
	check(t, os.WriteFile(isUp, nil, 0o600))
	machine.Power = "off"
	r.save()
	applyInOneWave(t, r.lab, r.Workspace, 1)

	machine.Release = "2026.2"
	r.save()
	r.Set("reinstall", []string{node.Name})
	applyInOneWave(t, r.lab, r.Workspace, 1)
	if node.IsOn() {
		t.Error("the reinstall left node01 on")
	}

	// The first edit changes the wait, and the second makes a new one at another address.
	r.Set("timeouts", map[string]string{"ready": acctest.Patience(20 * time.Second).String()})
	r.checkHealthOf(t, node.Name)
	r.save()
	r.lab.ExpectNoMachineEvents(func() {
		r.Apply()
		machine.Power = "unmanaged"
		r.save()
		r.Apply().Expect("1 added")
		// This is a new build, which installs nothing.
		machine.Release, machine.RecordOnly = "renamed", true
		r.save()
		r.Apply()
	})
	r.ExpectEmptyPlan()
	r.lab.ExpectInstalls(map[string]int{node.Name: 2})
}

func TestAccRackModuleKeepsAFailedCheckThroughEdits(t *testing.T) {
	r := startEditedRack(t, 1)
	node := r.lab.Nodes[0]
	node.SetInstallTime(0)
	r.Set("adopt", []string{node.Name})
	r.Set("interface", "eno1")
	r.checkHealthOf(t, node.Name)
	r.save()
	r.Apply()

	r.Set("timeouts", map[string]string{"ready": acctest.Patience(2 * time.Second).String()})
	r.Set("release", "2026.2")
	r.Set("reinstall", []string{node.Name})
	r.ApplyFails("node01", "is not healthy")
	r.Set("reinstall", []string{})
	r.ApplyFails("node01", "is not healthy")
	r.Set("after_install", []string{"true"})
	r.ApplyFails("node01", "is not healthy")

	r.Set("rollout", map[string]any{"group": "rack", "max_parallel": 1, "skip": []string{" NODE01.example.test"}})
	r.Apply()
	r.lab.ExpectOneInstallEach()
}

func TestAccRackModuleTakesThePassOfATurn(t *testing.T) {
	r := startEditedRack(t, 1)
	r.lab.Nodes[0].SetInstallTime(0)
	isUp := r.checkHealthOf(t, "node01")
	check(t, os.WriteFile(isUp, nil, 0o600))
	r.save()
	r.Set("after_install", []string{"rm", isUp})
	r.Set("timeouts", map[string]string{"ready": acctest.Patience(20 * time.Second).String()})
	r.Apply()
	build := r.Resource(ownWait("node01")).Get("build_id").String()
	r.lab.Admin.Host("node01").Get("parameters").By("name")["terraform_healthy"].Get("value").Expect(`{"v":1,"build_id":"` + build + `"}`)
}
