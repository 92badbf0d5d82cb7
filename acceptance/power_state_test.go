package acceptance

import (
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

var diskBoot = []machine.Kind{machine.PowerOn, machine.BootDisk}

func TestAccPowerStateHoldsMachines(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 8})
	for _, running := range []string{"node03", "node04", "node05", "node06"} {
		r.Node(running).PowerOn()
	}
	r.setPower("node01", "ON", `on_destroy = "off"`)
	r.setPower("node02", "on", `on_destroy = "off"`, r.bmcOf("node02", `timeout = "2s"`))
	r.setPower("node03", "on")
	r.Node("node04").SetOffDelay(2 * time.Second)
	r.setPower("node04", "off")
	r.Node("node05").IgnoreShutdown(true)
	r.setPower("node05", "off", createWithin(3*time.Second))
	r.Node("node06").IgnoreShutdown(true)
	r.setPower("node06", "off", `shutdown = "force"`)
	r.Diagnostics("apply").ExpectErrorCount(1).ExpectError("Cannot power off host node05", "last seen on")
	r.expectOn(true, "node01", "node02", "node05")
	r.expectOn(false, "node04", "node06")
	r.expectEvents("node03", diskBoot...)

	r.Host("node05").Power.Remove()
	r.Node("node01").PowerOff()
	r.Node("node02").Embedded().SetSilent(true)
	r.Admin.UpdateHost("node07", `{"build": true}`)
	r.Admin.UpdateHost("node08", `{"build": true}`)
	r.setPower("node07", "on")
	r.setPower("node08", "on", "allow_while_armed = true")
	r.Diagnostics("apply").ExpectErrorCount(1).
		ExpectError("node07", "is armed", "allow_while_armed").
		ExpectWarning("power of host node02", "could not be read", "does not answer")
	r.expectOn(true, "node01", "node08")
	r.expectEvents("node07")

	r.Diagnostics("destroy").ExpectErrorCount(0).ExpectWarning("Cannot power off host node02", "removed all the same")
	r.expectOn(false, "node01")
	r.expectOn(true, "node03", "node08")
	r.ExpectInstalls(nil)
}

func TestAccPowerStateNeedsNoForeman(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := l.Workspace(`
		provider "foreman" {}
		resource "foreman_power_state" "node" {
			for_each = var.machines
			bmc      = { address = "${upper(each.value.bmc_address)}/" }
			state    = "on"
		}`)
	w.PlanFails("Missing BMC credentials", "FOREMAN_BMC_PASSWORD")
	w.Setenv("FOREMAN_BMC_USERNAME", testlab.BMCUsername)
	w.Setenv("FOREMAN_BMC_PASSWORD", testlab.BMCPassword)
	w.Apply()
	w.Apply().Expect("0 added, 0 changed")
	for _, request := range l.Tap.Requests() {
		if request.Server == "foreman" {
			t.Errorf("Foreman saw %+v", request)
		}
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
	redfishRequests := 0
	for _, request := range l.Tap.Requests() {
		if request.Server == "node02" {
			redfishRequests++
		}
	}
	if redfishRequests != 1 || !l.Node("node01").IsOn() || !l.Node("node02").IsOn() {
		t.Errorf("a refresh took %d Redfish requests, after %v", redfishRequests, l.Log.Events())
	}
}
