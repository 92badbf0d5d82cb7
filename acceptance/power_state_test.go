package acceptance

import (
	"fmt"
	"net"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

var diskBoot = []machine.Kind{machine.PowerOn, machine.BootDisk}

func (f *fleet) expectOn(on bool, nodes ...string) {
	f.t.Helper()
	for _, node := range nodes {
		if f.Node(node).IsOn() != on {
			f.t.Errorf("%s: want on = %t", node, on)
		}
	}
}

func TestAccPowerStateHoldsMachines(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 8})
	for _, running := range []string{"node03", "node04", "node05", "node06"} {
		f.Node(running).PowerOn()
	}
	f.power("node01", "ON", `on_destroy = "off"`)
	f.power("node02", "on", `on_destroy = "off"`, "bmc = "+f.bmc("node02", `timeout = "2s"`))
	f.power("node03", "on")
	f.Node("node04").SetOffDelay(2 * time.Second)
	f.power("node04", "off")
	f.Node("node05").IgnoreShutdown(true)
	f.power("node05", "off", `timeouts = { create = "3s" }`)
	f.Node("node06").IgnoreShutdown(true)
	f.power("node06", "off", `shutdown = "force"`)
	f.Diagnostics("apply").ExpectErrorCount(1).ExpectError("Cannot power off host node05", "last seen on")
	f.expectOn(true, "node01", "node02", "node05")
	f.expectOn(false, "node04", "node06")
	f.expectEvents("node03", diskBoot...)

	f.undeclare("foreman_power_state", "node05")
	f.Node("node01").PowerOff()
	f.Node("node02").Embedded().SetSilent(true)
	f.Admin.UpdateHost("node07", `{"build": true}`)
	f.Admin.UpdateHost("node08", `{"build": true}`)
	f.power("node07", "on")
	f.power("node08", "on", "allow_while_armed = true")
	f.Diagnostics("apply").ExpectErrorCount(1).
		ExpectError("node07", "is armed", "allow_while_armed").
		ExpectWarning("power of host node02", "could not be read", "does not answer")
	f.expectOn(true, "node01", "node08")
	f.expectEvents("node07")

	f.Diagnostics("destroy").ExpectErrorCount(0).ExpectWarning("Cannot power off host node02", "removed all the same")
	f.expectOn(false, "node01")
	f.expectOn(true, "node03", "node08")
	f.ExpectInstalls(nil)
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

func TestAccRebootRestartsOncePerChange(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 4})
	for _, node := range f.Nodes {
		node.PowerOn()
		f.reboot(node.Name, "1")
	}
	f.Apply()
	f.expectEvents("node01", diskBoot...)

	f.Admin.UpdateHost("node04", `{"build": true}`)
	f.reboot("node04", "2")
	f.PlanFails("Host node04", "is armed, so it is not restarted")

	f.Admin.UpdateHost("node04", `{"build": false}`)
	f.reboot("node01", "2")
	f.reboot("node02", "2")
	f.Node("node03").IgnoreShutdown(true)
	f.reboot("node03", "2", `grace_period = "1s"`)
	f.reboot("node04", "2", "bmc = "+f.bmc("node04", `serial = "SN-OTHER"`))
	f.PlanFails("host node04", "wrong machine")
	f.reboot("node04", "1")
	f.Diagnostics("apply").ExpectErrorCount(1).
		ExpectWarning("This apply restarts host node01").
		ExpectError("Cannot restart host node03", "graceful shutdown", "stays off until the next apply")
	f.expectEvents("node03", diskBoot...)

	f.reboot("node03", "2", `shutdown = "force"`)
	f.Apply()
	for _, node := range []string{"node01", "node02", "node03"} {
		f.expectEvents(node, machine.PowerOn, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootDisk)
	}
	f.expectEvents("node04", diskBoot...)
}

func TestAccMachineBehindForemansBMCProxy(t *testing.T) {
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	var f *fleet
	f = newFleet(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls, StandIn: func(options *standin.Options) {
		options.BMC = func(string) *machine.Machine { return f.Node("node01").Machine }
	}})
	proxy := f.Admin.Post("/api/smart_proxies", `{"smart_proxy": {"name": "proxy", "url": "https://127.0.0.1:1"}}`).Get("id").Int()
	f.Admin.Put(fmt.Sprint("/api/subnets/", f.Seed().SubnetID), fmt.Sprintf(`{"subnet": {"bmc_id": %d}}`, proxy))
	f.declare("foreman_host", "node01", fmt.Sprintf(`
		name         = "node01"
		hostgroup_id = data.foreman_hostgroup.lab.id
		interfaces = {
			eno1 = { mac = %q, primary = true, provision = true }
			bmc  = { type = "bmc", mac = "02:00:00:00:0b:01", subnet_id = %d, bmc_provider = "IPMI", username = "root", password_wo = "kept-by-foreman", password_wo_version = 1 }
		}`, f.Node("node01").MAC, f.Seed().SubnetID))
	const viaForeman = `bmc = { address = "foreman://" }`
	f.token("node01", "1", viaForeman)
	f.installed()

	// Foreman reads a failing proxy as off, which must lead to no command.
	f.Foreman().FailProxy(standin.BMC, true)
	f.token("node01", "2", consent, viaForeman)
	f.ApplyFails("Foreman's BMC proxy", "Nothing was changed")
	f.expectArmed(false, "node01")

	f.Foreman().FailProxy(standin.BMC, false)
	f.installed()
	f.ExpectInstalls(map[string]int{"node01": 2})
	f.power("node01", "off", viaForeman)
	f.Apply()
	f.expectOn(false, "node01")
	for _, request := range f.Tap.Requests() {
		if request.Server != "foreman" {
			t.Fatalf("the BMC was reached directly: %+v", request)
		}
	}
}

func TestAccWaitForAPort(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 3})
	listen := func() (net.Listener, string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		return listener, "tcp_address = \"127.0.0.1\"\ntcp_port = " + port
	}
	_, open := listen()
	closing, closed := listen()
	_ = closing.Close()
	f.token("node01", "1")
	f.ready("node01", open)
	f.declare("foreman_host_ready", "node02", "host_id = foreman_host.node02.id\n"+open)
	f.declare("foreman_host_ready", "closed", "host_id = foreman_host.node02.id\ntimeouts = { create = \"2s\" }\n"+closed)
	f.declare("foreman_host_ready", "node03", "host_id = foreman_host.node03.id")
	f.Diagnostics("apply").ExpectErrorCount(2).ExpectError("node02", "does not accept connections", "refused").ExpectError("node03", "has not been installed")
	f.Resource("foreman_host_ready.node01").Get("status").Expect("installed")
	f.Resource("foreman_host_ready.node02").Get("status").Expect("listening")
}
