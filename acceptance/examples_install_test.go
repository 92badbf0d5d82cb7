package acceptance

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

func needsCurl(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		acctest.SkipForMissingTool(t, "the example plays a machine with curl: install it")
	}
}

// unusedLabVariables is the CLI's warning for an example that has no use for some of the lab's variables.
const unusedLabVariables = "undeclared variable"

// expectDestroyDeletes wants a destroy that deletes the hosts and touches no machine.
func (l hostLab) expectDestroyDeletes(w *acctest.Workspace, hosts ...string) {
	l.t.Helper()
	l.ExpectNoMachineEvents(func() { w.Destroy() })
	left := slices.DeleteFunc(hosts, func(name string) bool { return !l.Admin.HasHost(name) })
	if len(left) > 0 || len(w.Addresses()) > 0 {
		l.t.Errorf("the destroy left the hosts %q and the resources %q", left, w.Addresses())
	}
}

func (l hostLab) expectBuilt(name string) {
	l.t.Helper()
	if host := l.Admin.Host(name); host.Get("build").Bool() || host.Get("installed_at").IsNull() {
		l.t.Errorf("%s has not reported that it is built", name)
	}
}

func TestAccSelfRegisteredExample(t *testing.T) {
	needsCurl(t)
	l := startHostLab(t, testlab.Options{})
	w := l.Example("examples/self-registered")
	w.Apply().ExpectHidden(bearerPrefix)
	for _, name := range []string{"web01", "web02"} {
		l.expectBuilt(name)
		l.Admin.Host(name).Get("managed").Expect(false)
		l.Admin.Host(name).Get("comment").Expect("Web pool")
		l.Admin.Host(name).Get("hostgroup_id").Expect(l.Seed().HostgroupID)
		l.parameters(name)["role"].Get("value").Expect("web")
	}

	// Long after the first commands have expired, one machine goes and the other is replaced.
	l.LetTimePass(24 * time.Hour)
	before := l.Admin.Host("web01")
	w.Set("names", []string{"web01.cloud.example.test"})
	w.Set("image", "web-2026.2")
	w.Apply()
	l.expectHosts(map[string]bool{"web01": true, "web02": false})
	l.Admin.Host("web01").Get("id").Expect(before.Get("id"))
	if l.Admin.Host("web01").Get("installed_at").String() == before.Get("installed_at").String() {
		t.Error("the new machine has not registered")
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectWarnings(unusedLabVariables) })
	l.expectDestroyDeletes(w, "web01")
}

func TestAccNoPowerControlExample(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 2, EachMachine: func(config *machine.Config) { config.NetworkFirst = true }})
	w := l.Example("examples/no-power-control")
	apply := w.Start("apply")
	for _, node := range l.Nodes {
		apply.UntilPrinted(fmt.Sprintf("foreman_host_ready.node[%q]: Creating", node.Name))
		l.Admin.Host(node.Name).Get("build").Expect(true)
		if events := l.Log.Of(node.Name); len(events) > 0 {
			t.Errorf("%s did %v before anyone pressed its button", node.Name, events)
		}
		node.PowerOn()
	}
	apply.Wait().Succeeded()
	l.ExpectOneInstallEach()
	for _, request := range l.Tap.Requests() {
		if request.Server != "foreman" {
			t.Errorf("a BMC was asked %+v", request)
		}
	}
	l.expectBuilt("node01")
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectWarnings(unusedLabVariables) })
	l.expectDestroyDeletes(w, "node01", "node02")
}

func TestAccExternalVMExample(t *testing.T) {
	needsCurl(t)
	l := startHostLab(t, testlab.Options{})
	w := l.Example("examples/external-vm")
	w.Apply().ExpectHidden(w.Resource("foreman_build_token.app").Get("token").String())
	l.expectBuilt("app01")
	w.Resource("foreman_host_ready.app").Get("status").Expect("installed")
	if calls := l.countRequests(http.MethodPut, "/power") + l.countRequests(http.MethodGet, "/power"); calls > 0 {
		t.Errorf("Foreman got %d power calls", calls)
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectWarnings(unusedLabVariables) })
	l.expectDestroyDeletes(w, "app01")
}

func TestAccISOBootExample(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 2, BMC: testlab.Mixed, InstallTime: testlab.HoldInstalls})
	w, redfish := l.Example("examples/iso-boot"), l.Node("node02")
	apply := w.Start("apply")
	apply.Until("the machine is installing", redfish.Installing)
	if image := redfish.Media(); image != "http://images.example.test/bootdisk.iso" {
		t.Errorf("the drive holds %q", image)
	}
	l.FinishInstalls()
	apply.Wait().Succeeded()
	l.ExpectInstalls(map[string]int{"node02": 1})
	if events := fmt.Sprint(l.Log.Of("node02")); events != "[power_on boot_iso install_started install_finished]" || redfish.Media() != "" {
		t.Errorf("the machine did %s, and its drive still holds %q", events, redfish.Media())
	}
	l.expectBuilt("node02")
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectNoWarnings() })
	l.expectDestroyDeletes(w, "node02")
}
