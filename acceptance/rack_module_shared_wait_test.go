package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

const sharedWait = "foreman_hosts_ready.rack[0]"

func TestAccRackModuleDoesNotForgetAFailedSharedWait(t *testing.T) {
	r := startEditedRack(t, 11)
	failed, sick, well := r.lab.Node("node01"), r.lab.Node("node02"), r.lab.Node("node03")
	sickIsUp, wellIsUp := r.checkHealthOf(t, sick.Name), r.checkHealthOf(t, well.Name)
	check(t, os.WriteFile(wellIsUp, nil, 0o600))
	r.machines[sick.Name].Timeouts = map[string]string{"ready": acctest.Patience(2 * time.Second).String()}
	r.save()
	apply := r.Start("apply")
	apply.UntilPrinted(sharedWait + ": Creating")
	apply.SoFar().Expect(`module.ready["node01"].foreman_power_state.node: Creation complete`)
	failed.FailNextInstall("no disk")
	r.lab.FinishInstalls()
	apply.Wait().Failed("The install of host node01", "2 of 11 hosts are not ready")

	// Someone is working on the machine that failed. The one that passed is not asked again.
	failed.PowerOff()
	check(t, os.Remove(wellIsUp))
	r.machines[sick.Name].Power = "off"
	r.save()
	r.lab.ExpectNoMachineEvents(func() {
		r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("The install of host node01").ExpectError("node02", "is not healthy")
	})

	// Nine machines have no shared wait.
	delete(r.machines, failed.Name)
	delete(r.machines, "node11")
	r.machines[sick.Name].Power = "on"
	r.machines[well.Name].Power = "off"
	r.save()
	r.Diagnostics("apply").ExpectErrorCount(1).ExpectError("node02", "is not healthy")
	check(t, os.WriteFile(sickIsUp, nil, 0o600))
	r.machines[sick.Name].Timeouts = nil
	r.save()
	r.Apply()
	if well.IsOn() {
		t.Error("node03 is still on")
	}
	r.ExpectEmptyPlan()
	r.lab.ExpectOneInstallEach()
}

func TestAccRackModuleDoesNotRepeatASharedWaitThatPassed(t *testing.T) {
	r := startEditedRack(t, 11)
	isUp := r.checkHealthOf(t, "node01")
	check(t, os.WriteFile(isUp, nil, 0o600))
	r.machines["node02"].Healthy = r.machines["node01"].Healthy
	r.machines["node03"].Power = "unmanaged"
	r.machines["node04"].Power = "off"
	r.save()
	apply := r.Start("apply")
	apply.UntilPrinted(ownWait("node01") + ": Creation complete")
	apply.UntilPrinted(ownWait("node02") + ": Creation complete")
	// A machine that is to be off keeps its own wait, before its power state.
	apply.UntilPrinted(ownWait("node04") + ": Creating")
	expectStillWaiting(t, apply, ownWait("node04"))
	r.lab.FinishInstalls()
	apply.Wait().Succeeded()
	r.Resource(ownWait("node02")).Get("status").Expect("skipped")
	if node := r.lab.Node("node04"); node.IsOn() || !node.HasData() {
		t.Error("node04 is not installed and off")
	}

	// A check that no longer passes keeps no machine from being turned off, and no other from leaving the rack.
	check(t, os.Remove(isUp))
	r.Set("timeouts", map[string]string{"ready": acctest.Patience(20 * time.Second).String()})
	r.machines["node01"].Power = "off"
	r.save()
	r.Apply()
	if r.lab.Node("node01").IsOn() {
		t.Error("node01 is still on")
	}
	delete(r.machines, "node10")
	delete(r.machines, "node11")
	r.save()
	r.Apply().Expect(sharedWait + ": Destruction complete")
	r.ExpectEmptyPlan()
	r.lab.ExpectOneInstallEach()
}

func TestAccRackModuleWaitsForATargetedMachine(t *testing.T) {
	r := startEditedRack(t, 10)
	target := `-target=module.ready["node01"]`
	applyInOneWave(t, r.lab, r.Workspace, 10, target)
	r.Resource(ownWait("node01")).Get("status").Expect("installed")
	r.Apply()

	r.machines["node01"].Release = "2026.2"
	r.save()
	r.Set("reinstall", []string{"node01"})
	apply := r.Start("apply", target)
	apply.UntilPrinted(ownWait("node01") + ": Modifying")
	r.lab.Node("node01").FailNextInstall("no disk")
	r.lab.FinishInstalls()
	apply.Wait().Failed("The install of host node01")

	r.Destroy().Expect(sharedWait + ": Destruction complete")
	if r.lab.Admin.HasHost("node01") {
		t.Error("destroy left node01 in Foreman")
	}
}

func TestAccTwoRackModulesInstallInOneWave(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 12, InstallTime: testlab.HoldInstalls})
	gate := filepath.Join(t.TempDir(), "gate")
	w := l.Workspace(fmt.Sprintf(`
locals {
  machines = { for name, machine in var.machines : name => { mac = machine.mac, bmc_address = machine.bmc_address } }
}

module "early" {
  source    = "./rack"
  hostgroup = var.hostgroup
  release   = "1"
  machines  = { for name in slice(keys(local.machines), 0, 10) : name => local.machines[name] }
}

resource "terraform_data" "gate" {
  input = "1"
  provisioner "local-exec" { command = "until [ -e '%s' ]; do sleep 0.1; done" }
}

module "late" {
  source    = "./rack"
  hostgroup = var.hostgroup
  release   = terraform_data.gate.output
  machines  = { for name in slice(keys(local.machines), 10, 12) : name => local.machines[name] }
}`, gate))
	w.CopyModule("modules/rack", "rack")
	w.Run("get")

	apply := w.Start("apply")
	apply.UntilPrinted("foreman_host_ready.node: Creating")
	check(t, os.WriteFile(gate, nil, 0o600))
	apply.Until("both racks are installing", func() bool { return l.Installing() == len(l.Nodes) })
	l.FinishInstalls()
	apply.Wait().Succeeded()
	l.ExpectOneInstallEach()
}

func TestAccRackModuleUpgradesFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]string{2: "No changes", 10: "1 to add, 0 to change, 0 to destroy"} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			l := acctest.StartLab(t, testlab.Options{Machines: size})
			const call = `module "rack" {
  source    = %q
  hostgroup = var.hostgroup
  release   = "1"
  machines  = { for name, machine in var.machines : name => { mac = machine.mac, bmc_address = machine.bmc_address } }
}`
			w := l.Workspace(fmt.Sprintf(call, "./released"))
			w.CopyModule("acceptance/testdata/rack-0.1.0", "released")
			w.Run("get")
			w.Apply()
			// That release's provider did not store installs. The release tests open what it did store.
			w.RestoreState(regexp.MustCompile(`"installs":true,`).ReplaceAllString(w.RawState(), ""))

			w.Writef(call, "./current")
			w.CopyModule("modules/rack", "current")
			w.Run("get")
			expectUntouched(t, l, func() {
				w.Plan().Expect(want)
				w.Apply()
			})
			w.ExpectEmptyPlan()
		})
	}
}
