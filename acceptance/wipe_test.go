package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

const (
	byScript = "operatingsystem_id = module.wipe.operatingsystem_id"
	byBMC    = `method = "redfish"`
)

// addWipeModule makes byScript usable. Nothing fetches the medium.
func (r *rack) addWipeModule() {
	r.CopyModule("modules/wipe", "wipe")
	r.Extra += `
		module "wipe" {
		  source         = "./wipe"
		  medium_url     = "http://mirror.example.test/live"
		  kernel_options = "boot=live"
		}`
	r.write()
	r.Run("get")
}

// setWipe gives a host a wipe with consent for the machine that it is named after.
func (r *rack) setWipe(key, ticket string, arguments ...string) {
	consent := fmt.Sprintf("allow_erase = %q", r.Node(key).Board().Serial)
	r.Host(key).Wipe.Declare(append(arguments, consent, fmt.Sprintf("triggers = { ticket = %q }", ticket))...)
	r.write()
}

func (r *rack) expectWipes(started int, data bool, nodes ...string) {
	r.t.Helper()
	for _, node := range nodes {
		r.expectCount(node, machine.WipeStarted, started)
		if r.Node(node).HasData() != data {
			r.t.Errorf("%s: want data = %t", node, data)
		}
	}
}

func (r *rack) contentOf(node string) string {
	host := r.Admin.Host(node)
	return fmt.Sprint(host.Get("operatingsystem_id").Int(), host.Get("medium_id").Int(), host.Get("ptable_id").Int())
}

func (r *rack) sendUptime(node, uptime string) {
	const facts = `{"name": %q, "facts": {"operatingsystem": "LabOS", "operatingsystemrelease": "9", "uptime_seconds": %q}}`
	r.Admin.Post("/api/hosts/facts", fmt.Sprintf(facts, r.Admin.Host(node).Get("name").String(), uptime))
}

func TestAccWipedMachinesAreBlankUntilTheyAreUsed(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 6})
	all := []string{"node01", "node02", "node03", "node04", "node05", "node06"}
	r.addWipeModule()
	r.install()
	content := r.contentOf("node01")
	for _, node := range all {
		r.sendUptime(node, "1")
	}

	// Odd machines have IPMI, and even ones Redfish and a boot entry. node01 keeps its token.
	r.removeTokens(all[1:]...)
	for index, method := range []string{byScript, byScript, byScript, byBMC, byScript, byBMC} {
		r.setWipe(all[index], "R-1", method)
	}
	r.ExpectNoWrites(func() {
		r.show(r.SavePlan("saved")).Expect("ERASES every disk of", "node01", "It is running now")
	})
	for _, change := range r.ShowPlan("saved").ResourceChanges {
		unknown, _ := change.Change.AfterUnknown.(map[string]any)
		if disrupts := unknown["disruption"] == true; disrupts != (change.Type == "foreman_disk_wipe") {
			t.Errorf("%s shows a disruption: %t", change.Address, disrupts)
		}
	}
	r.show(r.Apply("saved"))
	r.expectWipes(1, false, all...)
	r.expectOn(false, all...)
	r.expectNoneArmed()
	if got := r.contentOf("node02"); got != content {
		t.Errorf("node02 is left with the system, medium and partition table %s, want %s", got, content)
	}
	for node, method := range map[string]string{"node01": "ata-sanitize", "node04": "redfish-secure-erase"} {
		r.Resource("foreman_disk_wipe." + node).Get("disks").By("serial")["D-0"].Get("method").Expect(method)
	}

	// A rename, an edit, a destroy and the deletion of a record erase nothing. Three machines are used again.
	r.Host("node01").Wipe.Key = "renamed"
	r.setWipe("node04", "R-1", byBMC, `shutdown = "graceful"`)
	deleted := []*acctest.Host{r.Host("node02"), r.Host("node05")}
	for _, host := range deleted {
		host.Wipe.Remove()
		r.RemoveHost(host.Key)
	}
	for _, node := range []string{"node05", "node06"} {
		r.sendUptime(node, "2")
	}
	r.write()
	r.applyUndisturbed()
	r.Node("node03").PowerOn()

	r.Hosts = append(r.Hosts, deleted...)
	r.setTokens("1")
	r.setToken("node01", "2")
	r.show(r.Try("plan")).Failed(
		"Host node03.lab.example.test is in use", "powered on", "Host node05", "it has been used since it was wiped", "Host node06.lab.example.test is in use",
	)
	r.removeTokens("node03", "node05", "node06")
	r.install()
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 2, "node03": 1, "node04": 2, "node05": 1, "node06": 1})

	// Old triggers neither erase a machine that is in use again, nor pass for a wipe of it.
	r.setWipe("node02", "R-1", byScript)
	r.Host("node04").Wipe.Key = "other"
	r.setToken("node01", "3")
	r.ExpectNoWrites(func() {
		r.show(r.Try("plan")).Failed(
			"Host node02.lab.example.test has already had a wipe", "Host node04.lab.example.test has already had a wipe", "needs allow_reinstall",
		)
	})
}

func TestAccWipeIsRefusedAtPlan(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 5, EachRedfish: func(bmc *redfishbmc.Config) { bmc.Quirks.LastDriveCannotErase = true }})
	r.addWipeModule()
	r.startWithData()
	r.Apply()

	r.Host("node01").Wipe.Declare(byScript, fmt.Sprintf("allow_erase = %q", r.Node("node03").Board().Serial))
	r.setWipe("node02", "1", byBMC)
	r.setWipe("node03", "1", fmt.Sprint("operatingsystem_id = ", r.Admin.Host("node03").Get("operatingsystem_id").Int()))
	r.setWipe("node04", "1", byScript, r.bmcOf("node02", ""))
	r.setWipe("node05", "1", byScript)
	r.Admin.UpdateHost("node05", `{"build": true}`)
	r.ExpectNoWrites(func() {
		r.show(r.Try("plan")).Failed("allow_erase names another machine", "is not the wipe script", "is armed for an install, so it is not wiped")
		for _, node := range []string{"node01", "node03", "node04", "node05"} {
			r.Host(node).Wipe.Remove()
		}
		r.write()
		r.show(r.Try("plan")).Failed("cannot erase every drive", "no SecureErase action: 1")
		r.Provider = "max_reinstalls = 0"
		r.write()
		r.show(r.Try("plan")).Failed("max_reinstalls")
	})
}

func TestAccWipeNeedsItsScriptInTheHostsOrganization(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 1})
	r.startWithData()
	r.write()
	r.Apply()
	host := r.Admin.Host("node01")
	other := r.Admin.Post("/api/organizations", `{"organization": {"name": "Other"}}`).Get("id").Int()
	r.addWipeModule()
	r.Extra = strings.Replace(r.Extra, "kernel_options", "location_ids = [var.location]\norganization_ids = var.organizations\nkernel_options", 1) +
		fmt.Sprintf("\nvariable \"location\" { default = %d }\nvariable \"organizations\" {}", host.Get("location_id").Int())
	r.Set("organizations", []int64{other})
	r.setWipe("node01", "1", byScript)
	r.ExpectNoMachineEvents(func() { r.show(r.Try("apply")).Failed("would not serve the wipe script", "organization_ids") })
	r.expectNoneArmed()

	r.Set("organizations", []int64{other, host.Get("organization_id").Int()})
	r.Apply()
	r.expectWipes(1, false, "node01")
}

func TestAccWipeThatFailsLeavesTheMachineInUse(t *testing.T) {
	tasks := map[string]redfishbmc.Tasks{"node02": redfishbmc.TaskLost, "node04": redfishbmc.TaskFails}
	r := startRack(t, testlab.Options{
		Machines: 5, InstallTime: testlab.HoldInstalls, EachRedfish: func(bmc *redfishbmc.Config) { bmc.Quirks.Tasks = tasks[bmc.Machine.Name] },
	})
	all := []string{"node01", "node02", "node03", "node04", "node05"}
	r.addWipeModule()
	for index, node := range all {
		r.Node(node).SetData(true)
		r.setWipe(node, "1", []string{byScript, byBMC}[index%2])
	}

	apply := r.Start("apply")
	apply.Until("the scripts run", func() bool {
		return !slices.ContainsFunc([]string{"node01", "node03", "node05"}, func(node string) bool {
			return !r.Node(node).Wiping() || r.marker(node).Get("phase").String() != "booted"
		})
	})
	r.Node("node01").FailNextInstall("sdb could not be erased")
	r.Node("node01").FinishWipe()
	r.Node("node03").PowerOff()
	// What an installer would send.
	r.Admin.Try(http.MethodPost, "/unattended/built?token="+r.Admin.Host("node05").Get("token").String(), nil)
	r.show(apply.Wait()).Failed("sdb could not be erased", "its task was lost", "the machine is off", "its task failed", "and not the wipe script")
	r.expectNoneArmed()

	r.powerOffAll()
	r.setTokens("1")
	r.ExpectNoWrites(func() {
		result := r.show(r.Try("plan"))
		for _, node := range all {
			result.Failed("The wipe of host "+node+".lab.example.test has failed", "Host "+node+".lab.example.test is in use")
		}
	})
	r.ExpectInstalls(nil)
}

func TestAccWipeDoesNotVouchForWhatItHasNotErased(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 5, BMC: testlab.Redfish, InstallTime: testlab.HoldInstalls})
	r.addWipeModule()
	serialOf := func(node string) string { return r.Node(node).Board().Serial }
	r.RemoveHost("node04")
	r.RemoveHost("node05")
	// Two rows of the inventory have the BMC and the serial number of another machine.
	for node, other := range map[string]string{"node01": "node04", "node02": "node05"} {
		r.Node(node).SetData(true)
		r.Host(node).Wipe.Declare(byBMC, r.bmcOf(other, fmt.Sprintf("serial = %q", serialOf(other))), fmt.Sprintf("allow_erase = %q", serialOf(other)))
	}
	r.setWipe("node03", "1", byScript)
	apply := r.Start("apply")
	apply.Until("the script runs", func() bool { return r.Node("node03").Wiping() && r.marker("node03").Get("phase").String() == "booted" })
	r.Node("node03").AttachLUN()
	r.Node("node03").FinishWipe()
	r.show(apply.Wait()).Succeeded().Expect("still needs consent")
	r.expectWipes(0, true, "node01", "node02")

	r.setToken("node01", "1", r.bmcOf("node01", fmt.Sprintf("replaces = %q", serialOf("node04"))))
	r.Host("node02").BMCAddress = ""
	r.setToken("node02", "1", `boot = "none"`)
	r.setToken("node03", "1")
	reasons := []string{"wiped under its record was another", "only by a serial number", "left disks on a storage network"}
	r.show(r.Try("plan")).Failed(reasons...)

	// The audits say the same.
	for _, host := range r.Hosts {
		host.Wipe.Remove()
		r.Admin.Try(http.MethodDelete, r.Admin.HostPath(host.Key), nil)
	}
	r.write()
	r.show(r.Try("apply")).Failed(reasons...)
	r.ExpectInstalls(nil)
}

func TestAccWipeThatErasedNothingLetsNoTokenActTwice(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 2})
	r.addWipeModule()
	r.setTokens("1", `if_in_use = "erase"`, "allow_reinstall = true")
	r.install()
	old := r.RawState()
	r.setToken("node02", "2", "allow_reinstall = true")
	r.install()
	for _, node := range []string{"node01", "node02"} {
		r.Node(node).FailNextInstall("no driver")
		r.setWipe(node, "1", byScript)
	}
	r.show(r.Try("apply")).Failed("no driver")

	// One token is renamed with its consent standing, and the other's state has missed an install.
	r.RestoreState(old)
	r.Host("node01").Wipe.Remove()
	r.Host("node02").Wipe.Remove()
	r.Host("node01").Token.Key = "renamed"
	r.setToken("node02", "3", "allow_reinstall = true")
	r.show(r.Try("apply")).Failed("node01.lab.example.test has already been installed", "node02.lab.example.test has been reinstalled since")
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 2})
}

func TestAccWipeOutlastsItsRun(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls})
	r.addWipeModule()
	r.startWithData()
	r.Apply()
	content := r.contentOf("node01")
	r.Host("node01").Arguments = fmt.Sprint("operatingsystem_id = ", r.Admin.Host("node01").Get("operatingsystem_id").Int())
	r.setWipe("node01", "1", byScript)
	r.applyWith(func(request fault.Request) bool {
		return r.Node("node01").Wiping() && strings.Contains(request.Path, "build")
	}, killProvider)

	// The wipe's operating system is no drift, since correcting it would arm the host to install. Nor is its boot changed meanwhile.
	declared := r.Host("node01").Arguments
	r.Host("node01").Arguments += "\npxe_loader = \"None\""
	r.write()
	r.show(r.Try("plan")).Failed("is being wiped").Expect("is armed for a wipe")
	r.Host("node01").Arguments = declared
	r.write()
	apply := r.Start("apply")
	apply.UntilPrinted("foreman_disk_wipe.node01: Creating")
	r.Node("node01").FinishWipe()
	r.show(apply.Wait()).Succeeded().Expect("1 to add, 0 to change")
	r.expectWipes(1, false, "node01")
	if got := r.contentOf("node01"); got != content {
		t.Errorf("the host is left with the system, medium and partition table %s, want %s", got, content)
	}
	r.ExpectEmptyPlan().ExpectNoWarnings()
}

func TestAccWipeOfAStalePlanErasesNothing(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
	r.Apply()
	r.setWipe("node01", "1", byBMC)
	r.SavePlan("saved")
	r.Admin.UpdateHost("node01", `{"build": true}`)
	r.Node("node01").SetOverride(machine.Override{Device: machine.Network})
	r.Node("node01").PowerOn()
	r.awaitInstalls()

	r.ExpectNoMachineEvents(func() { r.Start("apply", "saved").Wait().Expect("inconsistent final plan", ".last_install") })
	r.expectWipes(0, true, "node01")
}

func TestAccWipeInTheRackLastsUntilTheMachineIsTakenBack(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
	w, node := rackModuleOn(l), l.Node("node01")
	w.Set("hostgroup_id", l.HostgroupID())
	w.Set("machines", map[string]map[string]string{"node01": {"mac": node.MAC, "bmc_address": node.BMC.Address(), "serial": node.Serial}})
	w.Apply()
	w.Set("retire", map[string]string{"node01": "R-12"})
	w.Apply()

	// Neither a new release nor a lost token touches the machine, or ends its blankness.
	w.Set("release", "2026.2")
	w.Run("state", "rm", `module.build["node01"].foreman_build_token.node`)
	l.ExpectNoWrites(func() { w.Apply() })
	if node.HasData() || node.IsOn() {
		t.Fatalf("the machine has data: %t, and is on: %t", node.HasData(), node.IsOn())
	}
	w.Set("retire", nil)
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 2})
}
