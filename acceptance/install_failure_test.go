package acceptance

import (
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccHungInstallsAreToldApart(t *testing.T) {
	briefWait := createWithin(3 * time.Second)
	// Odd machines have IPMI, and even ones Redfish.
	r := startRackWithSerials(t, testlab.Options{Machines: 8, InstallTime: testlab.HoldInstalls, EachRedfish: func(config *redfishbmc.Config) {
		config.Quirks.NoNICs = config.Machine.Name == "node02"
	}})
	for _, name := range []string{"node01", "node02", "node03"} {
		r.Node(name).LogBoots()
	}
	mistyped := newBoard().MAC
	r.Host("node01").MAC = mistyped
	r.Host("node02").MAC = newBoard().MAC
	r.Node("node03").AddToSEL(machine.NoBootableMedia, machine.MemoryError)
	r.Node("node06").StopBootsAt(machine.TestingMemory)
	r.Node("node08").StopBootsAt(machine.InSetup)
	r.Host("node07").MAC = newBoard().MAC
	r.setTokens("1")
	for _, node := range r.Nodes {
		r.setWait(node.Name, briefWait)
	}

	const undecided = "nothing shows whether its installer started"
	errors := r.Diagnostics("apply").ExpectErrorCount(8).
		ExpectError("node01", "has not finished", "Likely cause: the network boot failed", mistyped, "Power state: on", "No bootable media").
		ExpectError("node02", "Likely cause: the network boot failed", "No bootable media").
		ExpectError("node03", "Likely cause: the installer has stopped at a question", "PXE boot completed").
		ExpectError("node04", "Likely cause: the installer has stopped at a question", "Boot progress: OSRunning", "no new entries").
		ExpectError("node06", "Likely cause: the firmware has not finished starting", "MemoryInitializationStarted").
		ExpectError("node08", "Likely cause: the machine is in its firmware's setup menu").
		// Over IPMI, with firmware that logs no boots, a question and a wrong MAC look the same.
		ExpectError("node05", undecided, "console", "production.log").
		ExpectError("node07", undecided, r.Host("node07").MAC)
	if strings.Contains(errors.String(), "Uncorrectable ECC") {
		t.Errorf("an entry from before the power-on was shown:\n%s", errors)
	}

	// A later run knows only a BMC that the wait names, and not where its log stood.
	for _, host := range r.Hosts[3:] {
		host.Wait.Remove()
	}
	r.setWait("node02", briefWait, r.bmcOf("node01", ""))
	r.setWait("node03", briefWait, r.bmcOf("node03", ""))
	r.Diagnostics("apply").ExpectErrorCount(3).
		ExpectError("node01", "Nothing shows whether the machine is on", "Set bmc").
		ExpectError("node02", "Nothing shows whether the machine is on", "may be the wrong machine").
		ExpectError("node03", "Power state: on", "may be older than this install", "Uncorrectable ECC")
}

func TestAccMachineThatIsTurnedOffFailsItsWait(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls}, func(t *testing.T, r *rack) {
		node := r.Node("node01")
		r.setWait("node01")
		apply := r.Start("apply")
		apply.UntilPrinted("foreman_host_ready.node01: Creating")
		node.AddToSEL(machine.PowerButton)
		node.PowerOff()
		apply.Wait().Failed("node01", "Likely cause: the machine was turned off", "Power state: off", "Power Button pressed", "still armed")
		r.ExpectOneInstallEach()
		r.expectArmed(true, "node01")
		if open := node.Embedded().OpenSessions(); open > 0 {
			t.Errorf("%d sessions were left open", open)
		}

		// The error's advice works.
		node.SetOverride(machine.Override{Device: machine.Network})
		node.PowerOn()
		node.FinishInstall()
		r.Apply()
		r.Resource("foreman_host_ready.node01").Get("status").Expect("installed")
	})
}

func TestAccVMThatIsTurnedOffFailsItsWait(t *testing.T) {
	r := startRack(t, testlab.Options{VMs: true, InstallTime: testlab.HoldInstalls})
	r.Hosts = []*acctest.Host{{Key: "vm01", Arguments: r.hcl("LIBVIRT\nPROFILE")}}
	r.setToken("vm01", "1")
	r.setWait("vm01")
	apply := r.Start("apply")
	apply.UntilPrinted("foreman_host_ready.vm01: Creating")
	r.Admin.Put(r.Admin.HostPath("vm01")+"/power", `{"power_action": "poweroff"}`)
	apply.Wait().Failed("vm01", "Likely cause: the machine was turned off", "according to Foreman's power API")
}

func TestAccFailedInstallQuotesItsLog(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 2, InstallTime: testlab.HoldInstalls})
	// fail makes each installer report the log, in which TOKEN stands for its build token.
	fail := func(release, log string) acctest.Result {
		r.setTokens(release)
		apply := r.Start("apply")
		var tokens []string
		for _, node := range r.Nodes {
			apply.UntilPrinted("foreman_host_ready." + node.Name + ": Creating")
			token := r.Admin.Host(node.Name).Get("token").String()
			tokens = append(tokens, token)
			node.FailNextInstall(strings.NewReplacer("TOKEN", token, "NAME", node.Name).Replace(log))
			node.FinishInstall()
		}
		return apply.Wait().ExpectHidden(tokens...)
	}
	r.edit(func(host *acctest.Host) { host.Wait.Declare() })

	log := "the first line\n" + strings.Repeat("Installing a package\n", 100) +
		"ipmitool -P " + testlab.BMCPassword + "\nrootpw --plaintext hunter22\nbuild TOKEN\n\x1b[31mNAME has no usable disk\x1b[0m\n"
	fail("1", log).
		Failed("The install of host node01", "The end of the installer's log", "node01 has no usable disk", "node02 has no usable disk", "Power state: on").
		ExpectHidden(testlab.BMCPassword, "hunter22", "\x1b[31mnode", "the first line")

	fail("2", strings.Repeat("a long log ", 7000)+"lost").
		Failed("only the first 64 KiB", "a long log").
		ExpectHidden("no usable disk")

	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if strings.Contains(request.Path, "build_errors") {
			return fault.ServerError
		}
		return fault.None
	})
	r.Diagnostics("apply").ExpectError("install of host node01", "failed", "log could not be read", "on the host's page")
}

func TestAccEventLogThatDoesNotAnswerHoldsNoInstallBack(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if strings.Contains(request.Path, "LogServices") {
			<-t.Context().Done()
		}
		if request.Path == "get-sel-entry" {
			return fault.Refused
		}
		return fault.None
	})
	r.install()
	r.ExpectOneInstallEach()
}
