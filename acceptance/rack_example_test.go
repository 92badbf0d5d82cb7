package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const rackSize = 48

func TestAccRackOnMixedBMCs(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: rackSize, BMC: testlab.Mixed, InstallTime: testlab.HoldInstalls})
	installRackAndReinstallOne(t, l)
	for _, node := range l.Nodes {
		if open := node.Embedded().OpenSessions(); open > 0 {
			t.Errorf("%d logins were left open on the BMC of %s", open, node.Name)
		}
	}
}

func TestAccRackOnIPMISim(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: rackSize, BMC: testlab.IPMISim, InstallTime: testlab.HoldInstalls})
	// The other test shows that a reinstall spares the rest of the rack, so this one need not refresh it again.
	installRackAndReinstallOne(t, l, "-refresh=false")
}

func installRackAndReinstallOne(t *testing.T, l *acctest.Lab, reinstallArgs ...string) {
	w := l.Example("examples/rack")
	applyInOneWave(t, l, w, rackSize).Expect("Resources: 97 added")
	installs := oneInstallEach(l)
	l.ExpectInstalls(installs)

	owners := map[string]string{}
	for _, node := range l.Nodes {
		host := l.Admin.Host(node.Name)
		host.Get("mac").Expect(node.MAC)
		host.Get("build").Expect(false)
		ip := host.Get("ip").String()
		if ip == "" || owners[ip] != "" {
			t.Errorf("%s has the address %q, which is blank or also that of %q", node.Name, ip, owners[ip])
		}
		owners[ip] = node.Name
		w.Output("addresses").Get(node.Name).Expect(ip)
		if !node.IsOn() {
			t.Errorf("%s is off", node.Name)
		}
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectNoWarnings() })

	before := len(l.Log.Events())
	w.Set("releases", map[string]string{"node07": "2026.2"})
	w.Set("reinstall", []string{"node07"})
	applyInOneWave(t, l, w, 1, reinstallArgs...)
	installs["node07"] = 2
	l.ExpectInstalls(installs)
	var since []string
	for _, event := range l.Log.Events()[before:] {
		since = append(since, event.Machine+" "+string(event.Kind))
	}
	const want = "node07 power_off, node07 power_on, node07 boot_network, node07 install_started, node07 install_finished"
	if got := strings.Join(since, ", "); got != want {
		t.Errorf("the reinstall logged %q, want %q", got, want)
	}
}

// applyInOneWave lets no install end until all have started, so an apply that
// works in batches never ends. It needs a lab with HoldInstalls.
func applyInOneWave(t *testing.T, l *acctest.Lab, w *acctest.Workspace, installs int, args ...string) acctest.Result {
	t.Helper()
	before := len(l.Log.Events())
	apply := w.Start(append([]string{"apply"}, args...)...)
	apply.Until("all the machines are installing at once", func() bool { return l.Installing() == installs })
	if !apply.Running() {
		t.Fatalf("the apply did not wait for the installs:\n%s", apply.Wait())
	}
	l.FinishInstalls()
	result := apply.Wait().Succeeded()

	installing, most := 0, 0
	for _, event := range l.Log.Events()[before:] {
		switch event.Kind {
		case machine.InstallStarted:
			installing++
			most = max(most, installing)
		case machine.InstallFinished:
			installing--
		}
	}
	if most != installs || installing != 0 {
		t.Fatalf("the log shows %d installs at once and %d unfinished, want %d and 0", most, installing, installs)
	}
	return result
}

func oneInstallEach(l *acctest.Lab) map[string]int {
	installs := map[string]int{}
	for _, node := range l.Nodes {
		installs[node.Name] = 1
	}
	return installs
}
