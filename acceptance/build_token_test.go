package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const consent = "allow_reinstall = true"

var netInstall = []machine.Kind{machine.PowerOn, machine.BootNetwork, machine.InstallStarted}

func TestAccTokenMeetsMachinesForTheFirstTime(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 9, InstallTime: testlab.HoldInstalls})
	f.Apply()
	for _, running := range []string{"node02", "node03"} {
		f.Node(running).PowerOn()
	}
	f.Admin.UpdateHost("node04", `{"installed_at": "2026-01-02 03:04:05 UTC"}`)
	fqdn := func(node string) string { return f.Admin.Host(node).Get("name").String() }
	f.Admin.Post("/api/config_reports", fmt.Sprintf(`{"config_report": {"host": %q, "reported_at": "2026-01-01 00:00:00 UTC", "status": {}, "metrics": {}}}`, fqdn("node05")))
	f.Admin.Post("/api/hosts/facts", fmt.Sprintf(`{"name": %q, "facts": {"fqdn": %[1]q}}`, fqdn("node06")))

	// Consent to a reinstall is no consent to erase a machine that the token has never installed.
	f.tokens("1", consent)
	f.token("node07", "1", "bmc = null")
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(6).
			ExpectError("node02", "is in use", "powered on", "if_in_use").
			ExpectError("node03", "powered on").
			ExpectError("node04", "an install on 2026-01-02").
			ExpectError("node05", "a report").
			ExpectError("node06", "facts").
			ExpectError("node07", "cannot be booted", `boot = "none"`)
	})

	f.tokens("1", `if_in_use = "Adopt"`)
	f.token("node02", "1", `if_in_use = "erase"`, `boot_mode = "uefi"`)
	f.token("node07", "1", "bmc = null", `boot = "none"`)
	f.token("node08", "1", "record_only = true")
	f.token("node09", "1", `boot = "default"`)
	f.Tap.Reset()
	f.Diagnostics("apply").ExpectErrorCount(0).
		ExpectWarning("ERASES and reinstalls host node02").
		ExpectWarning("installs host node01", "does not adopt it").
		ExpectWarning("node07", "someone must boot")
	f.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	f.expectEvents("node01", netInstall...)
	f.expectEvents("node02", append([]machine.Kind{machine.PowerOn, machine.BootDisk, machine.PowerOff}, netInstall...)...)
	f.expectEvents("node03", machine.PowerOn, machine.BootDisk)
	f.expectEvents("node09", machine.PowerOn, machine.BootDisk)
	if boot := f.Node("node02").LastBoot(); !boot.UEFI || boot.Persistent {
		t.Errorf("node02 booted with %+v", boot)
	}
	for _, request := range f.Tap.Requests() {
		if request.Server == "node07" || request.Server == "node08" && request.Write || strings.Contains(request.Path, "/power") {
			t.Errorf("a machine that needs no power call got %+v", request)
		}
	}
	f.expectArmed(true, "node01", "node02", "node07")
	f.expectArmed(false, "node03", "node04", "node05", "node06", "node08")
	for node, phase := range map[string]string{"node01": "booted", "node03": "adopted", "node07": "claimed", "node08": "adopted"} {
		f.marker(node).Get("phase").Expect(phase)
		f.marker(node).Get("id").Expect(f.tokenOf(node).Get("id"))
	}

	// Applying again leaves the token that an installer holds as it is.
	token := f.Admin.Host("node07").Get("token").String()
	f.tokenOf("node07").Get("token").Expect(token)
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(0).ExpectWarning("Host node01", "is armed", "under way").ExpectWarning("Host node07", "waits to be booted")
	})
	reply, err := http.Get(f.tokenOf("node07").Get("built_url").String())
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusCreated {
		t.Fatalf("built_url gave %v, %v", reply, err)
	}
	f.FinishInstalls()
	f.Admin.UpdateHost("node09", `{"build": false}`)
	f.Apply().Expect("0 added, 0 changed").ExpectWarnings("was cancelled")
	f.tokenOf("node07").Get("token").Expect(token)
	for node, status := range map[string]string{"node01": "installed", "node03": "adopted", "node07": "installed", "node09": "cancelled"} {
		f.tokenOf(node).Get("status").Expect(status)
	}
	f.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
}

func TestAccTokenReinstallsOnceAndOnlyWithConsent(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	f.tokens("1")
	f.installed()
	firstState := f.RawState()

	f.token("node01", "2")
	f.ExpectNoWrites(func() { f.PlanFails("node01", "needs allow_reinstall") })

	f.token("node01", "2", consent)
	f.token("node02", "2", "record_only = true")
	f.token("node03", "1", consent, `shutdown = "graceful"`)
	f.ExpectNoWrites(func() {
		f.SavePlan("reviewed").ExpectWarnings("ERASES and reinstalls host node01")
	})
	f.Run("show", "reviewed").Expect("ERASES the machine and reinstalls it", "Installs nothing")
	f.Apply("reviewed")
	f.FinishInstalls()
	once := map[string]int{"node01": 2, "node02": 1, "node03": 1}
	f.ExpectInstalls(once)
	f.ExpectEmptyPlan()

	// An old state file meets the triggers that were carried out, and then others.
	f.RestoreState(firstState)
	f.ExpectNoWrites(func() { f.Apply() })
	f.RestoreState(firstState)
	f.token("node01", "3", consent)
	f.token("node02", "1")
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(1).ExpectError("node01", "has been reinstalled since", "record_only").ExpectWarning("node02", "for other triggers")
	})

	// A saved plan is refused once the host has been installed behind its back.
	f.token("node01", "2", consent)
	f.token("node02", "2")
	f.token("node03", "2", consent)
	f.SavePlan("stale")
	f.Foreman().Advance(time.Minute)
	f.Admin.UpdateHost("node03", `{"build": true}`)
	f.Node("node03").SetOverride(machine.Override{Device: machine.Network})
	f.Node("node03").Reset()
	f.FinishInstalls()
	once["node03"]++
	f.ExpectNoWrites(func() { f.Try("apply", "stale").Failed("The plan for host node03", "is out of date") })
	f.ExpectInstalls(once)
}

func TestAccTokenSurvivesWhatHappensToStateAndRecords(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 5, InstallTime: testlab.HoldInstalls})
	f.tokens("1", consent, `if_in_use = "erase"`)
	f.declare("terraform_data", "release", `input = "1"`+"\ntriggers_replace = 1")
	deferred := f.machineArguments("node05", []string{consent, "triggers = { release = terraform_data.release.output }"})
	f.declare("foreman_build_token", "node05", deferred)
	f.installed()
	f.Try("plan", "-replace=foreman_build_token.node01").Failed("cannot be replaced", "Change triggers")

	build := f.tokenOf("node01").Get("id").String()
	f.Run("taint", "foreman_build_token.node01")
	f.declare("foreman_build_token", "renamed", f.blocks["foreman_build_token"]["node02"])
	f.undeclare("foreman_build_token", "node02")
	f.Admin.Delete(f.Admin.HostPath("node03"))
	f.Admin.UpdateHost("node04", `{"host_parameters_attributes": []}`)
	f.declare("terraform_data", "release", `input = "1"`+"\ntriggers_replace = 2")
	f.Diagnostics("apply").ExpectErrorCount(0).
		ExpectWarning("node03", "new to this token").
		ExpectWarning("node04", "has lost its terraform_build").
		ExpectWarning("may ERASE and reinstall host node05")
	f.tokenOf("node01").Get("id").Expect(build)
	f.marker("node03").Get("phase").Expect("adopted")

	f.token("node04", "1", `timeouts = { update = "5m" }`)
	f.Apply()
	f.marker("node04").Get("id").Expect(f.tokenOf("node04").Get("id"))

	// With the tokens' state gone, the markers alone prevent a second install.
	f.Run("state", "rm", "foreman_build_token.node01", "foreman_build_token.renamed", "foreman_build_token.node03", "foreman_build_token.node04")
	f.ExpectNoWrites(func() { f.Apply() })
	f.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1})

	f.editMarker("node01", map[string]any{"v": 99})
	f.Admin.Put(f.markerPath("node04"), `{"parameter": {"value": "edited"}}`)
	f.token("node01", "2", consent)
	f.Diagnostics("plan").ExpectErrorCount(1).ExpectError("node01", "newer release").ExpectWarning("node04", "unreadable")
}

func TestAccWaitTellsHowABuildEnded(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 6, InstallTime: testlab.HoldInstalls})
	f.tokens("1")
	f.Apply()
	f.Foreman().Advance(7 * time.Hour)
	f.Node("node01").FinishInstall() // an expired token may still finish
	f.Node("node02").FailNextInstall("no disk")
	f.Node("node02").FinishInstall()
	f.Admin.UpdateHost("node03", `{"build": false}`)
	f.Admin.UpdateHost("node04", `{"build": false}`)
	f.Admin.UpdateHost("node04", `{"build": true}`)
	// A first install that has not reported back may have finished all the same.
	f.token("node06", "2")
	f.PlanFails("node06", "may have finished without reporting back", "allow_reinstall")
	f.token("node06", "2", consent)
	for _, node := range f.Nodes {
		f.ready(node.Name)
	}
	f.ready("node06", `timeouts = { create = "1s" }`)
	f.Diagnostics("apply").ExpectErrorCount(5).
		ExpectError("install of host node02", "failed", "change the triggers").
		ExpectError("node03", "was cancelled").
		ExpectError("node04", "superseded").
		ExpectError("token of host node05", "has expired", "still armed", "cancel the build").
		ExpectError("node06", "has not finished", "When last seen", "in build mode with a valid token").
		ExpectWarning("install of host node02", "failed").
		ExpectWarning("node04", "armed, but not by a build token").
		ExpectWarning("node05", "token has expired")
	f.Resource("foreman_host_ready.node01").Get("status").Expect("installed")
	installs := map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1, "node06": 2}
	f.ExpectInstalls(installs)

	// The retry of a failed install fails too, and its wait ends with that.
	f.undeclare("foreman_host_ready", "node03", "node04", "node05", "node06")
	f.undeclare("foreman_build_token", "node04", "node05", "node06")
	f.token("node02", "2")
	f.Node("node02").FailNextInstall("still no disk")
	apply := f.Start("apply")
	apply.UntilPrinted("foreman_host_ready.node02: Creating")
	f.Node("node02").FinishInstall()
	apply.Wait().Failed("The install of host node02")
	installs["node02"]++
	f.ExpectInstalls(installs)
	// Destroying a token disarms an expired build, but not one under way, nor another's.
	f.expectArmed(false, "node05")
	f.expectArmed(true, "node04", "node06")
}

func TestAccTokenChecksThenArmsThenBoots(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 7, InstallTime: testlab.HoldInstalls})
	f.provider = `bmc_credentials = { stale = { username = var.bmc_username, password = "not-the-password" } }`
	f.tokens("1")
	f.token("node02", "1", "bmc = "+f.bmc("node02", `credentials = "stale"`))
	f.token("node03", "1", "bmc = "+f.bmc("node03", `credentials = "stale"`))
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(2).ExpectError("node02", "refused the login").ExpectError("node03", "refused the login")
	})

	f.undeclare("foreman_build_token", "node02", "node03")
	f.Node("node01").Embedded().SetSilent(true)
	f.token("node01", "1", "bmc = "+f.bmc("node01", `timeout = "1s"`))
	f.token("node04", "1", "bmc = "+f.bmc("node04", `timeout = "3s"`))
	f.Node("node05").PowerOn()
	f.Node("node05").IgnoreShutdown(true)
	f.token("node05", "1", `if_in_use = "erase"`, `shutdown = "graceful"`, `grace_period = "1s"`)
	f.Node("node06").PowerOn()
	f.Node("node06").IgnoreShutdown(true)
	f.token("node06", "1", `if_in_use = "erase"`, `shutdown = "graceful_then_force"`, `grace_period = "1s"`)
	f.Node("node07").PowerOn()
	f.Node("node07").SetOffDelay(2 * time.Second)
	f.token("node07", "1", `if_in_use = "erase"`)
	f.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "node04" && strings.Contains(request.Path, "Reset") && request.Write {
			return fault.ServerError
		}
		return fault.None
	})
	f.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("node01", "does not answer", "Nothing was changed").
		ExpectError("node04", "power on", "disarmed again").
		ExpectError("node05", "graceful shutdown", "last seen on", "disarmed again")
	f.expectArmed(false, "node01", "node02", "node03", "node04", "node05")
	f.expectEvents("node05", machine.PowerOn, machine.BootDisk)
	f.ExpectInstalls(map[string]int{"node06": 1, "node07": 1})
	if override := f.Node("node04").Override(); override.Device != machine.NoOverride {
		t.Errorf("node04 is left with %+v", override)
	}
	for _, node := range f.Nodes {
		if bmc := node.Embedded(); bmc.FailedLogins() > 1 || bmc.OpenSessions() > 0 {
			t.Errorf("%s: %d failed logins, %d open sessions", node.Name, bmc.FailedLogins(), bmc.OpenSessions())
		}
	}

	f.Tap.Inject(nil)
	f.Node("node01").Embedded().SetSilent(false)
	f.tokens("1", `if_in_use = "erase"`)
	f.Apply()
	f.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1, "node06": 1, "node07": 1})
}

func TestAccTokenActsOnTheRightMachine(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 7, InstallTime: testlab.HoldInstalls})
	node := f.Node
	f.token("node01", "1", "bmc = "+f.bmc("node01", ""))
	f.token("node02", "1", "bmc = "+f.bmc("node01", ""))
	f.PlanFails("Two hosts name one BMC")

	f.undeclare("foreman_build_token", "node02")
	f.Diagnostics("apply").ExpectErrorCount(0).ExpectWarning("identity could not be checked", "node01")
	f.token("node02", "1", "bmc = "+f.bmc("node04", ""))
	f.token("node03", "1", "bmc = "+f.bmc("node03", `serial = "SN-OTHER"`))
	f.token("node05", "1", "bmc = "+f.bmc("node05", "require_identity = true"))
	f.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("node02", "wrong machine", node("node02").MAC, node("node04").MAC).
		ExpectError("node03", "wrong machine", "SN-OTHER", node("node03").Serial).
		ExpectError("node05", "require_identity", node("node05").Serial)
	f.ExpectInstalls(map[string]int{"node01": 1})
	f.FinishInstalls()

	// IPMI tells no MAC, so only what the token remembers shows that this is another machine.
	f.undeclare("foreman_build_token", "node02", "node03", "node05")
	elsewhere := "bmc = " + f.bmc("node07", "")
	f.token("node01", "1", elsewhere)
	f.power("node01", "on", elsewhere)
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(1).ExpectError("foreman_power_state.node01", "wrong machine", node("node01").Serial, node("node07").Serial)
	})
	f.undeclare("foreman_power_state", "node01")
	f.token("node01", "2", consent, elsewhere)
	f.PlanFails("wrong machine", fmt.Sprintf("bmc.replaces = %q", node("node01").Serial))

	f.token("node01", "2", consent, "bmc = "+f.bmc("node07", fmt.Sprintf("replaces = %q", strings.ToLower(node("node01").Serial))))
	f.declare("foreman_host", "node01", strings.ReplaceAll(f.blocks["foreman_host"]["node01"], node("node01").MAC, node("node07").MAC))
	f.undeclare("foreman_host", "node07")
	f.Admin.Delete(f.Admin.HostPath("node07"))
	f.Apply()
	f.ExpectInstalls(map[string]int{"node01": 1, "node07": 1})
	f.marker("node01").Get("serial").Expect(node("node07").Serial)
}
