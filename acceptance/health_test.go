package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// neverPasses is a grace period that fails any test that has to wait for it.
const neverPasses = "1h"

// heldStartup makes machines that stay in each phase until Advance.
func heldStartup(installerAnswers bool) *machine.Startup {
	return &machine.Startup{FinishTime: -1, BootTime: -1, InstallerAnswers: installerAnswers}
}

// expectStillWaiting gives the provider time to look a few times, and requires that none of the resources is done by then.
func expectStillWaiting(t *testing.T, apply *acctest.Command, addresses ...string) {
	t.Helper()
	time.Sleep(3 * time.Second)
	for _, address := range addresses {
		if !apply.Running() || apply.SoFar().Contains(address+": Creation complete") {
			t.Fatalf("%s did not wait for its host to be up:\n%s", address, apply.SoFar())
		}
	}
}

// healthy returns an argument that is the same for every machine.
func healthy(check string) func(*testlab.Node) string {
	return func(*testlab.Node) string { return "healthy = { " + check + " }" }
}

func (r *rack) advanceAll() {
	for _, node := range r.Nodes {
		node.Advance()
	}
}

// Odd machines have the check on their wait, and even ones on their token. Every installer answers on the machine's port.
func TestAccHealthChecksPassOnlyOnceTheSystemIsUp(t *testing.T) {
	upFile := filepath.Join(t.TempDir(), "up")
	var status atomic.Int64
	status.Store(http.StatusServiceUnavailable)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(service.Close)
	checks := []struct {
		argument func(*testlab.Node) string
		checkIn  testlab.CheckIn
	}{
		{argument: healthyPort},
		{argument: func(node *testlab.Node) string { return fmt.Sprintf("healthy = { http_url = %q }", node.HealthURL()) }},
		{argument: healthy(fmt.Sprintf("http_url = %q", service.URL))},
		{argument: healthy(fmt.Sprintf(`command = ["test", "-e", %q]`, upFile))},
		{argument: healthy("foreman_report = true"), checkIn: testlab.Report},
		{argument: healthy("foreman_report = true"), checkIn: testlab.Facts},
	}
	r := startRackWithSerials(t, testlab.Options{Machines: 2*len(checks) + 1, Startup: heldStartup(true)})
	r.Setenv(acctest.GracePeriodVariable, "15s")
	r.setTokens("1")
	var addresses []string
	for index, check := range checks {
		onWait, onToken := r.Nodes[2*index], r.Nodes[2*index+1]
		r.setWait(onWait.Name, check.argument(onWait))
		r.setToken(onToken.Name, "1", check.argument(onToken))
		addresses = append(addresses, "foreman_host_ready."+onWait.Name, "foreman_build_token."+onToken.Name)
	}
	last := r.Nodes[len(r.Nodes)-1]
	r.setWait(last.Name, fmt.Sprintf("tcp_address = %q\ntcp_port = %d", testlab.HealthAddress, last.HealthPort()))
	addresses = append(addresses, "foreman_host_ready."+last.Name)

	apply := r.Start("apply", "-parallelism=30")
	r.awaitPhase(machine.Finishing, r.names()...)
	expectStillWaiting(t, apply, addresses...)
	r.advanceAll()
	expectStillWaiting(t, apply, addresses...)
	r.advanceAll()
	status.Store(http.StatusOK)
	check(t, os.WriteFile(upFile, nil, 0o600))
	for index, node := range r.Nodes[:2*len(checks)] {
		r.CheckIn(checks[index/2].checkIn, node.MAC)
	}
	r.show(apply.Wait()).Succeeded()
	r.ExpectOneInstallEach()
	r.ExpectNoWrites(func() { r.ExpectEmptyPlan().ExpectNoWarnings() })
}

func TestAccHealthCheckIgnoresAReportOfTheOldSystem(t *testing.T) {
	c := startClusterWith(t, testlab.Options{Machines: 2, CheckIn: testlab.Report})
	c.Node("node01").BreakNextInstall()
	// Foreman keeps times to the second, and the report has to be later than the install.
	c.Node("node02").SetStartup(machine.Startup{BootTime: 1500 * time.Millisecond})
	c.setTokens("2", consent, "healthy = { foreman_report = true }", fmt.Sprintf("timeouts = { update = %q }", acctest.Patience(8*time.Second)))
	c.Diagnostics("apply").ExpectErrorCount(1).ExpectError("node01", "report")
	c.expectErasures(1, 1)
}

// Each check has three machines: one to turn off, one to reboot, and one with an ISO to eject.
func TestAccInstallerFinishesBeforeAPowerOffARebootOrAnEject(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		gracePeriod string
		checks      []func(*testlab.Node) string
	}{
		"by the grace period": {"5s", []func(*testlab.Node) string{func(*testlab.Node) string { return "" }, healthy("installer_report = true")}},
		"by a check":          {neverPasses, []func(*testlab.Node) string{healthyPort}},
	} {
		t.Run(name, func(t *testing.T) {
			c := startClusterWith(t, testlab.Options{Machines: 3 * len(test.checks), BMC: testlab.Redfish})
			trios := slices.Collect(slices.Chunk(c.names(), 3))
			for _, trio := range trios {
				c.setReboot(trio[1], 1)
			}
			c.applyUndisturbed()

			c.Provider = fmt.Sprintf("installer_grace_period = %q", test.gracePeriod)
			c.setTokens("2", consent)
			for index, trio := range trios {
				c.setPower(trio[0], "off")
				c.setReboot(trio[1], 2)
				c.setToken(trio[2], "2", consent, `boot = "iso"`, fmt.Sprintf("iso_url = %q", bmcImage))
				for _, name := range trio {
					c.Node(name).SetStartup(machine.Startup{FinishTime: 4 * time.Second})
					c.setWait(name, test.checks[index](c.Node(name)))
				}
			}
			c.show(c.Apply())
			const installed = "power_off install_started system_up"
			for _, trio := range trios {
				c.awaitPhase(machine.Up, trio[1:]...)
				c.expectTurn(installed+" power_off", trio[0])
				c.expectTurn(installed+" power_off system_up", trio[1])
				c.expectTurn(installed, trio[2])
				if media := c.Node(trio[2]).Media(); media != "" {
					t.Errorf("%s still holds %s", trio[2], media)
				}
			}
		})
	}
}

func TestAccWaitAndPowerOnCostNoGracePeriod(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 2, Startup: heldStartup(false)})
	r.Setenv(acctest.GracePeriodVariable, neverPasses)
	r.edit(func(host *acctest.Host) {
		host.Token.Declare()
		host.Wait.Declare()
		host.Power.Declare(`state = "on"`)
	})
	r.Apply()
	for _, node := range r.Nodes {
		r.expectEvents(node.Name, append(slices.Clone(netInstall), machine.InstallFinished)...)
	}
}

func TestAccHealthCommandsGetTheHostButNoSecretAndNoShell(t *testing.T) {
	c := startCluster(t, 1)
	c.SetLoginVariables(c.Workspace)
	c.Setenv("KUBECONFIG", "cluster.yaml")
	c.WriteFile("record.sh", `{ env; printf 'argument=%s\n' "$2"; } >"$1.txt"`)
	const argument = "$HOME; touch by-a-shell *"
	command := func(name string) string { return fmt.Sprintf(`["sh", "record.sh", %q, %q]`, name, argument) }
	c.setToken("node01", "2", consent,
		"before_install = "+command("before"), "healthy = { command = "+command("token")+" }", "after_install = "+command("after"))
	c.setWait("node01", "healthy = { command = "+command("wait")+" }")
	expectNoCommand := func(action func()) {
		t.Helper()
		action()
		if files, _ := filepath.Glob(filepath.Join(c.Dir, "*.txt")); len(files) > 0 {
			t.Fatalf("commands wrote %q outside an install", files)
		}
	}
	expectNoCommand(func() { c.SavePlan("upgrade") })
	c.Apply("upgrade")

	host := c.Admin.Host("node01")
	login := c.Variables()
	for _, name := range []string{"before", "token", "after", "wait"} {
		recorded := c.ReadFile(name + ".txt")
		check(t, os.Remove(filepath.Join(c.Dir, name+".txt")))
		expectNone(t, "the environment of "+name, recorded, formsOf([]string{login.ForemanPassword, login.BMCPassword}))
		want := []string{
			"argument=" + argument, "KUBECONFIG=cluster.yaml", "FOREMAN_HOST_SHORTNAME=node01", "FOREMAN_HOST_MAC=" + c.Node("node01").MAC,
			"FOREMAN_HOST_NAME=" + host.Get("name").String(), "FOREMAN_HOST_ID=" + host.Get("id").String(), "FOREMAN_HOST_IP=" + host.Get("ip").String(),
		}
		if name == "before" {
			want = append(want, "FOREMAN_HOST_IN_USE=true")
		}
		for _, line := range want {
			if !strings.Contains("\n"+recorded, "\n"+line+"\n") {
				t.Errorf("the command %q did not get %s:\n%s", name, line, recorded)
			}
		}
	}
	expectNoCommand(func() { c.Apply() })
	expectNoCommand(func() { c.Destroy() })
}
