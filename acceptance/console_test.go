package acceptance

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
)

// No test here uses a Redfish BMC, whose console would be looked for on IPMI's usual port, outside the lab.

const (
	withConsole = "console = true"
	lastScreen  = "The last screen of the serial console"
)

// failWithScreen ends a node's install in a failure, after its installer has printed a text.
func (r *rack) failWithScreen(apply *acctest.Command, name, text string) {
	node := r.Node(name)
	apply.Until(name+" is installing", node.Installing)
	node.Console.Print(text)
	node.FailNextInstall("the installer gave up")
	node.FinishInstall()
}

func TestAccAFailedInstallShowsItsLastScreen(t *testing.T) {
	for _, kind := range []testlab.BMCKind{testlab.IPMI, testlab.IPMISim} {
		t.Run(string(kind), func(t *testing.T) {
			if kind == testlab.IPMISim {
				acctest.NeedsIPMISim(t)
			}
			r := startRackWithSerials(t, testlab.Options{Machines: 2, BMC: kind, InstallTime: testlab.HoldInstalls})
			r.setToken("node01", "1", withConsole)
			r.setToken("node02", "1")
			r.setWait("node01")
			r.setWait("node02")
			apply := r.Start("apply")
			apply.Until("node01 is installing", r.Node("node01").Installing)
			token := r.Admin.Host("node01").Get("token").String()
			r.failWithScreen(apply, "node01", strings.Repeat(".", 60)+token+"\r\n"+testlab.BMCPassword+
				"\x1b[10;1HPartitioning the disk\x1b[10;1H\x1b[KNo root file system")
			r.failWithScreen(apply, "node02", "not to be captured")
			apply.Wait().Failed(lastScreen, "Lab firmware: starting", "No root file system", "install of host node02").
				ExpectHidden(token[:8], token[len(token)-8:], testlab.BMCPassword, "Partitioning", "not to be captured").
				ExpectNoMessage("is not being captured")
		})
	}
}

func TestAccAWaitInALaterRunShowsTheScreenOfAHungInstall(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 1, BMC: testlab.IPMI, InstallTime: testlab.HoldInstalls})
	node := r.Node("node01")
	r.setToken("node01", "1", withConsole)
	r.Apply()
	expectConsoleFree(t, node)

	r.setWait("node01", withConsole, `bmc = { address = "`+node.BMC.Address()+`" }`, createWithin(3*time.Second))
	apply := r.Start("apply")
	apply.Until("the console is connected", node.IPMI().ConsoleInUse)
	node.Console.Print("Continue without a default route?")
	apply.Wait().Failed("has not finished", lastScreen, "Continue without a default route?")
	expectConsoleFree(t, node)
}

func TestAccAConsoleThatCannotBeCapturedDoesNotStopTheInstall(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 5, BMC: testlab.IPMI, EachIPMI: func(config *ipmibmc.Config) {
		config.Quirks = map[string]ipmibmc.Quirks{
			"node02": {MaxSessions: 1}, "node03": {NoConsole: true}, "node04": {OperatorOnly: true},
		}[config.Machine.Name]
	}})
	viewing := viewConsole(t, r.Node("node01"))
	for _, node := range r.Nodes {
		r.setToken(node.Name, "1", withConsole)
		r.setWait(node.Name)
	}
	r.Diagnostics("apply").ExpectErrorCount(0).
		ExpectWarning("console of host node01", "someone else is viewing", "left alone").
		ExpectWarning("console of host node02", "session").
		ExpectWarning("console of host node03", "serial-over-LAN is turned off").
		ExpectWarning("console of host node04", "administrator")
	r.ExpectOneInstallEach()
	if err := viewing(); !errors.Is(err, context.Canceled) || !r.Node("node01").IPMI().ConsoleInUse() {
		t.Errorf("the other viewer lost the console: %v", err)
	}
	for _, node := range r.Nodes[1:] {
		expectConsoleFree(t, node)
	}
}

func TestAccAnAbandonedInstallFreesTheConsoleAtOnce(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 2, BMC: testlab.IPMI, InstallTime: testlab.HoldInstalls})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "node01" && request.Path == "set-system-boot-options flags" {
			return fault.ServerError
		}
		return fault.None
	})
	r.setTokens("1", withConsole)
	// This wait keeps the provider running.
	r.setWait("node02")
	apply := r.Start("apply")
	apply.Until("node01's console has been freed", func() bool {
		for _, request := range r.Tap.Requests() {
			if request.Server == "node01" && request.Path == "deactivate-payload" {
				return true
			}
		}
		return false
	})
	apply.Until("node02 is installing", r.Node("node02").Installing)
	r.Node("node02").FinishInstall()
	apply.Wait().Failed("Cannot install host node01", "disarmed")
	expectConsoleFree(t, r.Node("node01"))
}

func expectConsoleFree(t *testing.T, node *testlab.Node) {
	t.Helper()
	if bmc := node.IPMI(); bmc.ConsoleInUse() || bmc.OpenSessions() != 0 {
		t.Errorf("%s: console in use: %t, open sessions: %d", node.Name, bmc.ConsoleInUse(), bmc.OpenSessions())
	}
}

// viewConsole connects as a person would. The function that it returns stops reading, and tells why the reading ended.
func viewConsole(t *testing.T, node *testlab.Node) func() error {
	t.Helper()
	address, err := power.ParseAddress(node.BMC.Address())
	if err != nil {
		t.Fatal(err)
	}
	console, err := ipmi.OpenConsole(t.Context(), power.Endpoint{Address: address, Username: testlab.BMCUsername, Password: testlab.BMCPassword})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var ended error
	done := make(chan struct{})
	go func() {
		defer close(done)
		ended = console.Copy(ctx, io.Discard)
	}()
	stop := func() error {
		cancel()
		<-done
		return ended
	}
	t.Cleanup(func() {
		_ = stop()
		_ = console.Close()
	})
	return stop
}
