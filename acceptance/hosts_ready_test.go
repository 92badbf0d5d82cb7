package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// setWaitForAll declares one wait, whose keys are the machines' names with a suffix.
func (r *rack) setWaitForAll(suffix string, arguments map[string]string) {
	r.Extra = "resource \"foreman_hosts_ready\" \"rack\" {\nhosts = {\n"
	for _, node := range r.Nodes {
		r.Extra += fmt.Sprintf("%s%s = {\nhost_id = foreman_host.%[1]s.id\nbuild_id = foreman_build_token.%[1]s.id\n%[3]s\n}\n",
			node.Name, suffix, arguments[node.Name])
	}
	r.Extra += "}\n}"
	r.write()
}

func TestAccOneWaitForManyHosts(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	progress := filepath.Join(t.TempDir(), "progress")
	r.Setenv(acctest.ProgressVariable, progress)
	r.setTokens("1")
	r.setWaitForAll("", nil)
	apply := r.Start("apply")
	apply.UntilPrinted("foreman_hosts_ready.rack: Creating")
	r.Node("node01").FinishInstall()
	r.Node("node02").FailNextInstall("no disk")
	r.Node("node02").FinishInstall()
	apply.Until("the counts are shown", func() bool {
		shown, _ := os.ReadFile(progress) // it is made with the first line
		return strings.Contains(string(shown), "1 installing, 0 being checked, 1 up, 1 failed (node02.")
	})
	r.Node("node03").FinishInstall()
	apply.Wait().Failed("The install of host node02", "no disk").ExpectNoMessage("hosts are not ready")

	r.setToken("node02", "2")
	r.setWaitForAll("", map[string]string{"node02": "skip = true"})
	r.Apply()
	r.setToken("node03", "2", consent)
	r.setWaitForAll("", map[string]string{"node02": `timeout = "1s"`, "node03": `timeout = "1s"`})
	r.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("host node02", "has not finished").
		ExpectError("host node03", "has not finished").
		ExpectError("2 of 2 hosts are not ready", "node02, node03")
	r.Resource("foreman_hosts_ready.rack").Get("hosts", "node01", "build_id").Expect(r.tokenOf("node01").Get("id"))

	r.setWaitForAll("", nil)
	apply = r.Start("apply")
	apply.UntilPrinted("foreman_hosts_ready.rack: Modifying")
	expectStillWaiting(t, apply, "foreman_hosts_ready.rack")
	r.FinishInstalls()
	apply.Wait().Succeeded()

	// A wait for node01 would now find its build superseded.
	r.Admin.UpdateHost("node01", `{"build": true}`)
	r.setWaitForAll("-renamed", nil)
	r.Apply().Expect("0 added, 1 changed, 0 destroyed")
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 2, "node03": 2})
}

func TestAccRackModuleSharesOneWait(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	w := rackModuleOn(l)
	w.Set("shared_wait", true)
	isUp := filepath.Join(t.TempDir(), "up")
	check(t, os.WriteFile(isUp, nil, 0o600))
	w.Set("healthy", map[string][]string{"command": {"test", "-e", isUp}})
	w.Set("timeouts", map[string]string{"ready": acctest.Patience(time.Minute).String()})
	setMachines := func(power map[string]string) {
		machines := map[string]map[string]string{}
		for name, state := range power {
			node := l.Node(name)
			machines[name] = map[string]string{"mac": node.MAC, "bmc_address": node.BMC.Address(), "serial": node.Serial, "power": state}
		}
		w.Set("machines", machines)
	}

	setMachines(map[string]string{"node01": "on", "node02": "unmanaged"})
	apply := w.Start("apply", "-parallelism=1")
	apply.UntilPrinted("foreman_hosts_ready.rack[0]: Creating")
	apply.SoFar().Expect(`module.ready["node01"].foreman_power_state.node: Creation complete`)
	l.Node("node01").FinishInstall()
	l.Node("node02").FailNextInstall("no disk")
	l.Node("node02").FinishInstall()
	apply.Wait().Failed("The install of host node02")
	w.ApplyFails("The install of host node02")

	// A machine that is to be off has a wait of its own, before its power state.
	setMachines(map[string]string{"node01": "on", "node03": "off"})
	apply = w.Start("apply")
	apply.UntilPrinted(`module.ready["node03"].foreman_host_ready.node: Creating`)
	l.Node("node03").FinishInstall()
	apply.Wait().Succeeded()
	if !l.Node("node01").IsOn() || l.Node("node03").IsOn() || !l.Node("node03").HasData() {
		t.Error("node01 is not on, or node03 is not installed and off")
	}
	w.ExpectEmptyPlan()

	// A check that no longer passes must not keep a machine from being turned off.
	setMachines(map[string]string{"node01": "off", "node03": "off"})
	check(t, os.Remove(isUp))
	w.Apply()
	if l.Node("node01").IsOn() {
		t.Error("node01 is still on")
	}
	w.Destroy()
	l.ExpectOneInstallEach()
}

func TestAccPowerStateOutlastsAPowerCycleOfTheFirmware(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls})
	r.Setenv(acctest.GracePeriodVariable, neverPasses)
	gate := filepath.Join(t.TempDir(), "gate")
	r.Extra = fmt.Sprintf(`resource "terraform_data" "gate" {
  depends_on = [foreman_build_token.node01]
  provisioner "local-exec" { command = "until [ -e '%s' ]; do sleep 0.1; done" }
}`, gate)
	r.setToken("node01", "1")
	r.setPower("node01", "on", "depends_on = [terraform_data.gate]")
	apply := r.Start("apply")
	apply.UntilPrinted("terraform_data.gate: Provisioning")
	r.Node("node01").PowerOff()
	check(t, os.WriteFile(gate, nil, 0o600))
	apply.UntilPrinted("foreman_power_state.node01: Creating")
	expectStillWaiting(t, apply, "foreman_power_state.node01")
	r.expectCount("node01", machine.PowerOn, 1)
	r.Node("node01").PowerOn()
	apply.Wait().Succeeded()
}
