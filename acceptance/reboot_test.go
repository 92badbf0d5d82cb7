package acceptance

import (
	"slices"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

func TestRebootActionRestartsOnlyWhenInvoked(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.14", "")
	l := startRunningHosts(t, testlab.Options{Machines: 2})
	w := l.Workspace(`
data "foreman_host" "node01" { name = "node01" }
action "foreman_reboot" "host" {
  config {
    host_id = data.foreman_host.node01.id
    bmc     = { address = var.machines.node01.bmc_address, serial = var.machines.node01.serial }
  }
}
action "foreman_reboot" "bmc_alone" {
  config {
    bmc      = { address = var.machines.node02.bmc_address }
    shutdown = "force"
    timeouts = { invoke = "5m" }
  }
}`)
	expectRestart := func(action, machine, printed string) {
		t.Helper()
		before := len(l.Log.Events())
		w.Apply("-invoke=action.foreman_reboot." + action).Expect(printed)
		var got []string
		for _, event := range l.Log.Events()[before:] {
			got = append(got, event.Machine+" "+string(event.Kind))
		}
		if want := []string{machine + " power_off", machine + " power_on", machine + " boot_disk"}; !slices.Equal(got, want) {
			t.Errorf("the machines did %q, want %q", got, want)
		}
	}
	l.ExpectNoWrites(func() { w.Apply() })
	expectRestart("host", "node01", "Restarting host node01.lab.example.test, with a graceful shutdown")
	l.Node("node02").IgnoreShutdown(true)
	expectRestart("bmc_alone", "node02", "Restarting the machine at redfish")

	l.Admin.UpdateHost("node01", `{"build": true}`)
	l.ExpectNoWrites(func() {
		w.Try("apply", "-invoke=action.foreman_reboot.host").Failed("is armed, so it is not restarted")
	})

	w.Write("action \"foreman_reboot\" \"nothing\" {\n config { shutdown = \"soon\" }\n}")
	w.Try("validate").Failed("No machine is named", `"graceful_then_force"`)
}

func TestAccRebootRestartsOncePerChange(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 4})
	for _, node := range r.Nodes {
		node.PowerOn()
		r.setReboot(node.Name, 1)
	}
	r.Apply()
	r.expectEvents("node01", diskBoot...)

	r.Admin.UpdateHost("node04", `{"build": true}`)
	r.setReboot("node04", 2)
	r.PlanFails("Host node04", "is armed, so it is not restarted")

	r.Admin.UpdateHost("node04", `{"build": false}`)
	r.setReboot("node01", 2)
	r.setReboot("node02", 2)
	r.Node("node03").IgnoreShutdown(true)
	r.setReboot("node03", 2, `grace_period = "1s"`)
	r.setReboot("node04", 2, r.bmcOf("node04", `serial = "SN-OTHER"`))
	r.PlanFails("host node04", "wrong machine")
	r.setReboot("node04", 1)
	r.Diagnostics("apply").ExpectErrorCount(1).
		ExpectWarning("This apply restarts host node01").
		ExpectError("Cannot restart host node03", "graceful shutdown", "stays off until the next apply")
	r.expectEvents("node03", diskBoot...)

	r.setReboot("node03", 2, `shutdown = "force"`)
	r.Apply()
	for _, node := range []string{"node01", "node02", "node03"} {
		r.expectEvents(node, machine.PowerOn, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootDisk)
	}
	r.expectEvents("node04", diskBoot...)
}
