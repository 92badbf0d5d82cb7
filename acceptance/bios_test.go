package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

// startBIOSLab has one Redfish machine for each set of quirks. Its firmware takes a moment over staged settings.
func startBIOSLab(t *testing.T, quirks ...redfishbmc.Quirks) hostLab {
	t.Helper()
	return startHostLab(t, testlab.Options{
		Machines: len(quirks), BMC: testlab.Redfish,
		EachMachine: func(config *machine.Config) { config.BIOSTime = 150 * time.Millisecond },
		EachRedfish: func(config *redfishbmc.Config) { config.Quirks, quirks = quirks[0], quirks[1:] },
	})
}

// declareBIOS gives a host a foreman_bios that its token waits for.
func declareBIOS(config *acctest.Config, host *acctest.Host, settings string) {
	config.Extra += fmt.Sprintf(`
		resource "foreman_bios" %[1]q {
		  host_id = foreman_host.%[1]s.id
		  bmc     = { address = %[2]q }
		  %[3]s
		}`, host.Key, host.BMCAddress, settings)
}

func afterBIOS(host *acctest.Host) string { return "depends_on = [foreman_bios." + host.Key + "]" }

func (l hostLab) expectEvents(node *testlab.Node, want ...machine.Kind) {
	l.t.Helper()
	if got := l.Log.Of(node.Name); !slices.Equal(got, want) {
		l.t.Errorf("%s went through %v, want %v", node.Name, got, want)
	}
}

func (l hostLab) expectAttribute(node *testlab.Node, name, current, next string) {
	l.t.Helper()
	if status := node.BIOS(); status.Current.Attributes[name] != current || status.Next.Attributes[name] != next {
		l.t.Errorf("%s has %+v, want %s to be %s and then %s", node.Name, status, name, current, next)
	}
}

func TestAccBIOSSettingsComeBeforeTheInstall(t *testing.T) {
	l := startBIOSLab(t,
		redfishbmc.Quirks{}, redfishbmc.Quirks{BIOS: redfishbmc.BIOSJobs},
		redfishbmc.Quirks{BIOS: redfishbmc.BIOSRefusesApplyTime, NoBootProgress: true}, redfishbmc.Quirks{BIOS: redfishbmc.BIOSWrittenInPlace},
		redfishbmc.Quirks{BIOS: redfishbmc.BIOSJobs, LosesJobs: true}, redfishbmc.Quirks{NoNICs: true},
	)
	good, refusing, unconfirmed := l.Nodes[:4], l.Nodes[4], l.Nodes[5]
	refusing.RefuseBIOS("LogicalProc")
	config := l.Config()
	for _, node := range l.Nodes {
		host := config.Host(node.Name)
		host.Token.Declare(afterBIOS(host))
		host.Wait.Declare()
		declareBIOS(config, host, fmt.Sprintf(`attributes = { LogicalProc = "Disabled", BootDelay = 10, SriovEnabled = true }
			secure_boot = true
			boot_first  = [{ mac = %q }]`, strings.ToUpper(node.MAC)))
	}
	w := l.Workspace(config.String())
	w.Diagnostics("apply").ExpectErrorCount(2).
		ExpectError(refusing.Name, "did not apply a BIOS setting: LogicalProc (job JID_1 has vanished)", "The machine is off, and was not erased").
		ExpectError(unconfirmed.Name, "has to be started and turned off again", "set bmc.serial")
	settingsThenInstall := []machine.Kind{
		machine.PowerOn, machine.BIOSApplied, machine.BootNetwork, machine.BootDisk, machine.PowerOff,
		machine.PowerOn, machine.BootNetwork, machine.InstallStarted, machine.InstallFinished,
	}
	for _, node := range good {
		l.expectEvents(node, settingsThenInstall...)
	}
	l.expectEvents(refusing, settingsThenInstall[:5]...)
	l.expectEvents(unconfirmed)
	l.Admin.Host(refusing.Name).Get("build").Expect(false)

	// Neither needs consent for the second try.
	refusing.RefuseBIOS()
	config.Host(unconfirmed.Name).BMCArguments = fmt.Sprintf("serial = %q", unconfirmed.Serial)
	w.Write(config.String())
	w.Apply()
	l.ExpectOneInstallEach()
	for _, node := range l.Nodes {
		want := map[string]string{"LogicalProc": "Disabled", "BootDelay": "10", "SriovEnabled": "true", "PowerProfile": "Balanced"}
		if got := node.BIOS().Current; !got.Equal(machine.BIOS{Attributes: want, SecureBoot: true, NetworkFirst: true}) {
			t.Errorf("%s has %+v", node.Name, got)
		}
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectNoWarnings() })
	expectNoOpenOrFailedLogins(t, l.Lab)
}

// biosAndReboot needs no Foreman.
const biosAndReboot = `
variable "machines" { type = map(string) }
variable "attributes" { type = map(string) }
variable "restart" { default = 0 }

resource "foreman_bios" "node" {
  for_each   = var.machines
  bmc        = { address = each.value }
  attributes = var.attributes
  boot_first = [{ name = "hard disk" }]
}

resource "foreman_reboot" "node" {
  for_each = var.machines
  bmc      = { address = each.value }
  triggers = { restart = var.restart, bios = var.restart < 2 ? "" : foreman_bios.node[each.key].revision }
}`

func TestAccBIOSSettingsWaitForAReboot(t *testing.T) {
	l := startBIOSLab(t, redfishbmc.Quirks{}, redfishbmc.Quirks{BIOS: redfishbmc.BIOSJobs})
	plain, dell := l.Nodes[0], l.Nodes[1]
	plain.PowerOn()
	dell.PowerOn()
	w := l.Workspace(biosAndReboot)
	w.Set("machines", map[string]string{"plain": plain.BMC.Address(), "dell": dell.BMC.Address()})
	w.Set("attributes", map[string]string{"LogicalProc": "Disabled"})
	l.ExpectNoMachineEvents(func() { w.Apply().Expect("wait for a restart") })
	w.Resource(`foreman_bios.node["dell"]`).Get("pending").Expect(`["LogicalProc"]`)
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().Expect("not in effect until the machine next starts: LogicalProc") })

	// A later run applies them, and knows of them only from the BMC.
	w.Set("restart", 1)
	w.Apply()
	l.expectAttribute(plain, "LogicalProc", "Disabled", "Disabled")
	l.expectAttribute(dell, "LogicalProc", "Disabled", "Disabled")

	// Drift is staged again, and restarts nothing. What is not declared is left alone.
	plain.ChangeBIOS(func(bios *machine.BIOS) { bios.Attributes["LogicalProc"], bios.NetworkFirst = "Enabled", true })
	dell.ChangeBIOS(func(bios *machine.BIOS) { bios.Attributes["BootDelay"] = "1" })
	l.ExpectNoMachineEvents(func() {
		w.Apply().Expect(`"LogicalProc" = "Enabled" -> "Disabled"`, `"UEFI PXEv4" -> "hard disk"`, "0 added, 1 changed")
	})
	l.expectAttribute(plain, "LogicalProc", "Enabled", "Disabled")
	l.expectAttribute(dell, "BootDelay", "1", "1")

	// A setting that does not take is an error, and no reason for a second restart.
	plain.RefuseBIOS("PowerProfile")
	dell.RefuseBIOS("PowerProfile")
	w.Set("restart", 2)
	w.Set("attributes", map[string]string{"LogicalProc": "Disabled", "PowerProfile": "Performance"})
	w.Diagnostics("apply").ExpectErrorCount(2).
		ExpectError("have not taken effect", "PowerProfile (Base.1.0.PropertyValueNotInList").
		ExpectError("have not taken effect", "PowerProfile (job JID_2, ended: Job completed with errors)")
	l.expectAttribute(plain, "LogicalProc", "Disabled", "Disabled")
	l.ExpectNoMachineEvents(func() { w.Apply().Expect("0 added, 2 changed") })

	dell.Embedded().Close()
	l.ExpectNoWrites(func() {
		w.ExpectEmptyPlan().Expect("could not be read")
		w.Destroy().Expect("its next start still applies them: PowerProfile")
	})
}

func TestAccBIOSMistakesFailThePlan(t *testing.T) {
	l := startBIOSLab(t, redfishbmc.Quirks{NoPlatformKey: true}, redfishbmc.Quirks{BIOS: redfishbmc.NoBIOS}, redfishbmc.Quirks{DropsBIOSWrites: true})
	var hcl strings.Builder
	declare := func(name string, node int, bmc, settings string) {
		fmt.Fprintf(&hcl, "resource \"foreman_bios\" %q {\nbmc = { address = %q, %s }\n%s\n}\n", name, l.Nodes[node].BMC.Address(), bmc, settings)
	}
	declare("values", 0, "", `attributes = { logical_proc = "Disabled", BootDelay = "long", AdminPassword = "x", PowerProfile = "Turbo" }`)
	declare("keys", 0, "", "secure_boot = true")
	declare("order", 0, "", `boot_first = [{ name = "ubuntu" }]`)
	declare("serial", 0, `serial = "OTHER"`, "secure_boot = false")
	declare("none", 1, "", `attributes = { LogicalProc = "Disabled" }`)
	w := l.Workspace(hcl.String())
	l.ExpectNoWrites(func() {
		w.Diagnostics("apply").ExpectErrorCount(7).ExpectWarning("may refuse PowerProfile", "Balanced, Performance, Efficient").
			ExpectError("Did you mean LogicalProc?").ExpectError("BootDelay takes a number").ExpectError("no plain value for AdminPassword").
			ExpectError("no platform key").ExpectError(`"UEFI PXEv4" (Boot0002)`).ExpectError("bmc.serial is OTHER").ExpectError("shows no BIOS attributes")
	})

	w.Write(`resource "foreman_bios" "node" {
		bmc        = { address = "ipmi://127.0.0.1:1" }
		boot_first = [{ max = "a misspelt key" }, { mac = "52:54:00" }]
	}`)
	w.Diagnostics("validate").ExpectErrorCount(3).ExpectError("need Redfish").ExpectError("boot_first[0] needs mac").ExpectError("a MAC address")

	hcl.Reset()
	declare("dropped", 2, "", "secure_boot = true")
	declare("refused", 0, "", `attributes = { PowerProfile = "Turbo" }`)
	w.Write(hcl.String())
	w.Diagnostics("apply").ExpectErrorCount(2).ExpectError("accepted the change of secure_boot, but does not show it").ExpectError("PropertyValueNotInList")
	if left := w.Addresses(); len(left) > 0 {
		t.Errorf("the state has %q", left)
	}
}

// The firmware is still at work when the first apply gives up, and the machine is left running.
func TestAccBIOSJobIsNotCutShort(t *testing.T) {
	l := startBIOSLab(t, redfishbmc.Quirks{BIOS: redfishbmc.BIOSJobs})
	node := l.Nodes[0]
	node.SetBIOSTime(-1)
	config := l.Config()
	host := config.Host(node.Name)
	host.Token.Declare(afterBIOS(host))
	host.Wait.Declare()
	declareBIOS(config, host, "secure_boot = true")
	w := l.Workspace(config.String())
	apply := w.Start("apply")
	apply.Until("the firmware is at work", func() bool { return node.BIOS().Applying })
	apply.Interrupt()
	apply.Wait().Failed("The host is not armed, and the machine was not erased")

	apply = w.Start("apply")
	apply.Until("the host is claimed again", func() bool {
		return !strings.Contains(l.parameters(node.Name)["terraform_build"].Get("value").String(), "released")
	})
	l.Tap.Reset()
	apply.Until("the job is polled", func() bool { return l.countRequests("GET", "/Jobs") >= 2 })
	node.FinishBIOS()
	apply.Wait().Succeeded()
	l.ExpectOneInstallEach()
	if l.Log.Count(node.Name, machine.BIOSInterrupted) > 0 || !node.BIOS().Current.SecureBoot {
		t.Errorf("the machine went through %v", l.Log.Of(node.Name))
	}
}

func TestAccBIOSStartThatShowsASystemStopsTheInstall(t *testing.T) {
	l := startBIOSLab(t, redfishbmc.Quirks{})
	node := l.Nodes[0]
	node.SetData(true)
	node.SetBIOSTime(-1)
	node.StageBIOS(func(next *machine.BIOS) { next.SecureBoot = true })
	config := l.Config()
	config.Host(node.Name).Token.Declare()
	w := l.Workspace(config.String())
	apply := w.Start("apply")
	apply.Until("the firmware is at work", func() bool { return node.BIOS().Applying })
	node.SetBootEntry(machine.InstalledBootEntry)
	node.FinishBIOS()
	apply.Wait().Failed("has shown that it is not blank", "now counts as in use")
	l.expectEvents(node, machine.PowerOn, machine.BIOSApplied, machine.BootDisk)
}
