package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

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

func TestCountsReachTheTerminal(t *testing.T) {
	if _, err := exec.LookPath("script"); err != nil || runtime.GOOS != "linux" {
		acctest.SkipForMissingTool(t, "it needs Linux and the script command of util-linux")
	}
	r := startRackWithSerials(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls})
	r.Setenv(acctest.ProgressVariable, "")
	r.Setenv("CLI", r.CLI.Path)
	r.setTokens("1")
	r.setWaitForAll("", nil)
	// script gives the CLI a terminal, and prints what appears there.
	apply := acctest.StartCommand(t, r.Dir, r.Environment(), "script", "-qec", `"$CLI" apply -auto-approve -no-color >/dev/null`, os.DevNull)
	apply.UntilPrinted("1 installing, 0 being checked, 0 up, 0 failed")
	r.FinishInstalls()
	apply.Wait().Succeeded()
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
