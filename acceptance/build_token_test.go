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

var netInstall = []machine.Kind{machine.PowerOn, machine.BootNetwork, machine.InstallStarted}

func TestAccTokenInstallsAdoptsOrRefusesANewMachine(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 9, InstallTime: testlab.HoldInstalls})
	r.Apply()
	for _, running := range []string{"node02", "node03"} {
		r.Node(running).PowerOn()
	}
	r.Admin.UpdateHost("node04", `{"installed_at": "2026-01-02 03:04:05 UTC"}`)
	fqdn := func(node string) string { return r.Admin.Host(node).Get("name").String() }
	r.Admin.Post("/api/config_reports",
		fmt.Sprintf(`{"config_report": {"host": %q, "reported_at": "2026-01-01 00:00:00 UTC", "status": {}, "metrics": {}}}`, fqdn("node05")))
	r.Admin.Post("/api/hosts/facts", fmt.Sprintf(`{"name": %q, "facts": {"operatingsystem": "LabOS", "operatingsystemrelease": "9"}}`, fqdn("node06")))

	// Consent to a reinstall is no consent to erase a machine that the token has never installed.
	r.setTokens("1", consent)
	r.setToken("node07", "1", "bmc = null")
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(6).
			ExpectError("node02", "is in use", "powered on", "if_in_use").
			ExpectError("node03", "powered on").
			ExpectError("node04", "an install on 2026-01-02").
			ExpectError("node05", "a report").
			ExpectError("node06", "facts").
			ExpectError("node07", "cannot be booted", `boot = "none"`)
	})

	r.setTokens("1", `if_in_use = "Adopt"`)
	r.setToken("node02", "1", `if_in_use = "erase"`, `boot_mode = "uefi"`)
	r.setToken("node07", "1", "bmc = null", `boot = "none"`)
	r.setToken("node08", "1", "record_only = true")
	r.setToken("node09", "1", `boot = "default"`)
	r.Tap.Reset()
	r.Diagnostics("apply").ExpectErrorCount(0).
		ExpectWarning("ERASES and reinstalls host node02").
		ExpectWarning("installs host node01", "does not adopt it").
		ExpectWarning("node07", "someone must boot")
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	r.expectEvents("node01", netInstall...)
	r.expectEvents("node02", append([]machine.Kind{machine.PowerOn, machine.BootDisk, machine.PowerOff}, netInstall...)...)
	r.expectEvents("node03", machine.PowerOn, machine.BootDisk)
	r.expectEvents("node09", machine.PowerOn, machine.BootDisk)
	if boot := r.Node("node02").LastBoot(); !boot.UEFI || boot.Persistent {
		t.Errorf("node02 booted with %+v", boot)
	}
	for _, request := range r.Tap.Requests() {
		if request.Server == "node07" || request.Server == "node08" && request.Write || strings.Contains(request.Path, "/power") {
			t.Errorf("a machine that needs no power call got %+v", request)
		}
	}
	r.expectArmed(true, "node01", "node02", "node07")
	r.expectArmed(false, "node03", "node04", "node05", "node06", "node08")
	for node, phase := range map[string]string{"node01": "booted", "node03": "adopted", "node07": "claimed", "node08": "adopted"} {
		r.marker(node).Get("phase").Expect(phase)
		r.marker(node).Get("id").Expect(r.tokenOf(node).Get("id"))
	}

	// Applying again leaves the token that an installer holds as it is.
	token := r.Admin.Host("node07").Get("token").String()
	r.tokenOf("node07").Get("token").Expect(token)
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(0).ExpectWarning("Host node01", "is armed", "under way").ExpectWarning("Host node07", "waits to be booted")
	})
	reply, err := http.Get(r.tokenOf("node07").Get("built_url").String())
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusCreated {
		t.Fatalf("built_url gave %v, %v", reply, err)
	}
	r.FinishInstalls()
	r.Admin.UpdateHost("node09", `{"build": false}`)
	r.Apply().Expect("0 added, 0 changed").ExpectWarnings("was cancelled")
	r.tokenOf("node07").Get("token").Expect(token)
	for node, status := range map[string]string{"node01": "installed", "node03": "adopted", "node07": "installed", "node09": "cancelled"} {
		r.tokenOf(node).Get("status").Expect(status)
	}
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
}

func TestAccTokenReinstallsOnceAndOnlyWithConsent(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	r.setTokens("1")
	r.install()
	firstState := r.RawState()

	r.setToken("node01", "2")
	r.ExpectNoWrites(func() { r.PlanFails("node01", "needs allow_reinstall") })

	r.setToken("node01", "2", consent)
	r.setToken("node02", "2", "record_only = true")
	r.setToken("node03", "1", consent, `shutdown = "graceful"`)
	r.ExpectNoWrites(func() {
		r.SavePlan("reviewed").ExpectWarnings("ERASES and reinstalls host node01")
	})
	r.Run("show", "reviewed").Expect("ERASES the machine and reinstalls it", "Installs nothing")
	r.Apply("reviewed")
	r.FinishInstalls()
	once := map[string]int{"node01": 2, "node02": 1, "node03": 1}
	r.ExpectInstalls(once)
	r.ExpectEmptyPlan()

	// An old state file is used with the triggers that were carried out, and then others.
	r.RestoreState(firstState)
	r.ExpectNoWrites(func() { r.Apply() })
	r.RestoreState(firstState)
	r.setToken("node01", "3", consent)
	r.setToken("node02", "1")
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(1).
			ExpectError("node01", "has been reinstalled since", "record_only").
			ExpectWarning("node02", "for other triggers")
	})

	// A saved plan is refused once the host has been installed behind its back.
	r.setToken("node01", "2", consent)
	r.setToken("node02", "2")
	r.setToken("node03", "2", consent)
	r.SavePlan("stale")
	r.LetTimePass(2 * time.Second)
	r.Admin.UpdateHost("node03", `{"build": true}`)
	r.Node("node03").SetOverride(machine.Override{Device: machine.Network})
	r.Node("node03").Reset()
	r.FinishInstalls()
	once["node03"]++
	r.ExpectNoWrites(func() { r.Try("apply", "stale").Failed("The plan for host node03", "is out of date") })
	r.ExpectInstalls(once)
}

const triggersKnownAtApply = "triggers = { release = terraform_data.release.output }"

// releaseKnownAtApply declares what triggersKnownAtApply refers to. Each new generation makes it unknown again.
func releaseKnownAtApply(release string, generation int) string {
	return fmt.Sprintf("resource \"terraform_data\" \"release\" {\ninput = %q\ntriggers_replace = %d\n}", release, generation)
}

func TestAccTokenSurvivesWhatHappensToStateAndRecords(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 5, InstallTime: testlab.HoldInstalls})
	r.setTokens("1", consent, `if_in_use = "erase"`)
	r.Extra = releaseKnownAtApply("1", 1)
	r.setToken("node05", "", consent, triggersKnownAtApply)
	r.install()
	r.Try("plan", "-replace=foreman_build_token.node01").Failed("cannot be replaced", "Change triggers")

	build := r.tokenOf("node01").Get("id").String()
	r.Run("taint", "foreman_build_token.node01")
	r.Host("node02").Token.Key = "renamed"
	r.Admin.Delete(r.Admin.HostPath("node03"))
	r.Admin.UpdateHost("node04", `{"host_parameters_attributes": []}`)
	r.Extra = releaseKnownAtApply("1", 2)
	r.write()
	r.Diagnostics("apply").ExpectErrorCount(0).
		ExpectWarning("node03", "new to this token").
		ExpectWarning("node04", "has lost its terraform_build").
		ExpectWarning("may ERASE and reinstall host node05")
	r.tokenOf("node01").Get("id").Expect(build)
	r.marker("node03").Get("phase").Expect("adopted")

	r.setToken("node04", "1", `timeouts = { update = "5m" }`)
	r.Apply()
	r.marker("node04").Get("id").Expect(r.tokenOf("node04").Get("id"))

	// With the tokens' state gone, the markers alone prevent a second install.
	r.Run("state", "rm", "foreman_build_token.node01", "foreman_build_token.renamed", "foreman_build_token.node03", "foreman_build_token.node04")
	r.ExpectNoWrites(func() { r.Apply() })
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1})

	r.editMarker("node01", map[string]any{"v": 99})
	r.Admin.Put(r.markerPath("node04"), `{"parameter": {"value": "edited"}}`)
	r.setToken("node01", "2", consent)
	r.Diagnostics("plan").ExpectErrorCount(1).ExpectError("node01", "newer release").ExpectWarning("node04", "unreadable")
}

func TestAccTokenChecksThenArmsThenBoots(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 7, InstallTime: testlab.HoldInstalls})
	r.Provider = `bmc_credentials = { stale = { username = var.bmc_username, password = "not-the-password" } }`
	r.setTokens("1")
	r.setToken("node02", "1", r.bmcOf("node02", `credentials = "stale"`))
	r.setToken("node03", "1", r.bmcOf("node03", `credentials = "stale"`))
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("node02", "refused the login").ExpectError("node03", "refused the login")
	})

	r.removeTokens("node02", "node03")
	r.Node("node01").Embedded().SetSilent(true)
	r.setToken("node01", "1", r.bmcOf("node01", `timeout = "1s"`))
	r.setToken("node04", "1", r.bmcOf("node04", `timeout = "3s"`))
	r.Node("node05").PowerOn()
	r.Node("node05").IgnoreShutdown(true)
	r.setToken("node05", "1", `if_in_use = "erase"`, `shutdown = "graceful"`, `grace_period = "1s"`)
	r.Node("node06").PowerOn()
	r.Node("node06").IgnoreShutdown(true)
	r.setToken("node06", "1", `if_in_use = "erase"`, `shutdown = "graceful_then_force"`, `grace_period = "1s"`)
	r.Node("node07").PowerOn()
	r.Node("node07").SetOffDelay(2 * time.Second)
	r.setToken("node07", "1", `if_in_use = "erase"`)
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "node04" && strings.Contains(request.Path, "Reset") && request.Write {
			return fault.ServerError
		}
		return fault.None
	})
	r.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("node01", "does not answer", "Nothing was changed").
		ExpectError("node04", "power on", "disarmed again").
		ExpectError("node05", "graceful shutdown", "last seen on", "disarmed again")
	r.expectArmed(false, "node01", "node02", "node03", "node04", "node05")
	r.expectEvents("node05", machine.PowerOn, machine.BootDisk)
	r.ExpectInstalls(map[string]int{"node06": 1, "node07": 1})
	if override := r.Node("node04").Override(); override.Device != machine.NoOverride {
		t.Errorf("node04 is left with %+v", override)
	}
	for _, node := range r.Nodes {
		if bmc := node.Embedded(); bmc.FailedLogins() > 1 || bmc.OpenSessions() > 0 {
			t.Errorf("%s: %d failed logins, %d open sessions", node.Name, bmc.FailedLogins(), bmc.OpenSessions())
		}
	}

	r.Tap.Inject(nil)
	r.Node("node01").Embedded().SetSilent(false)
	r.setTokens("1", `if_in_use = "erase"`)
	r.Apply()
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1, "node05": 1, "node06": 1, "node07": 1})
}

func TestAccTokenActsOnTheRightMachine(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 7, InstallTime: testlab.HoldInstalls})
	node := r.Node
	r.setToken("node01", "1", r.bmcOf("node01", ""))
	r.setToken("node02", "1", r.bmcOf("node01", ""))
	r.PlanFails("Two hosts name one BMC")

	r.removeTokens("node02")
	r.Diagnostics("apply").ExpectErrorCount(0).ExpectWarning("identity could not be checked", "node01")
	r.setToken("node02", "1", r.bmcOf("node04", ""))
	r.setToken("node03", "1", r.bmcOf("node03", `serial = "SN-OTHER"`))
	r.setToken("node05", "1", r.bmcOf("node05", "require_identity = true"))
	r.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("node02", "wrong machine", node("node02").MAC, node("node04").MAC).
		ExpectError("node03", "wrong machine", "SN-OTHER", node("node03").Serial).
		ExpectError("node05", "require_identity", node("node05").Serial)
	r.ExpectInstalls(map[string]int{"node01": 1})
	r.FinishInstalls()

	// IPMI tells no MAC, so only what the token remembers shows that this is another machine.
	r.removeTokens("node02", "node03", "node05")
	elsewhere := r.bmcOf("node07", "")
	r.setToken("node01", "1", elsewhere)
	r.setPower("node01", "on", elsewhere)
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(1).ExpectError("foreman_power_state.node01", "wrong machine", node("node01").Serial, node("node07").Serial)
	})
	r.Host("node01").Power.Remove()
	r.setToken("node01", "2", consent, elsewhere)
	r.PlanFails("wrong machine", fmt.Sprintf("bmc.replaces = %q", node("node01").Serial))

	r.setToken("node01", "2", consent, r.bmcOf("node07", fmt.Sprintf("replaces = %q", strings.ToLower(node("node01").Serial))))
	r.Host("node01").MAC = node("node07").MAC
	r.RemoveHost("node07")
	r.write()
	r.Admin.Delete(r.Admin.HostPath("node07"))
	r.Apply()
	r.ExpectInstalls(map[string]int{"node01": 1, "node07": 1})
	r.marker("node01").Get("serial").Expect(node("node07").Serial)
}
