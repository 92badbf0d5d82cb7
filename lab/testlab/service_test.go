package testlab_test

import (
	"fmt"
	"net/http"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// startInstall returns a machine that installs from an ISO, and moves on only when it is told to.
func startInstall(t *testing.T, installerAnswers bool, checkIn testlab.CheckIn) (*acctest.Lab, *testlab.Node) {
	t.Helper()
	startup := &machine.Startup{FinishTime: -1, BootTime: -1, InstallerAnswers: installerAnswers}
	l := acctest.StartLab(t, testlab.Options{Machines: 1, InstallTime: testlab.HoldInstalls, Startup: startup, CheckIn: checkIn})
	node := l.Node("node01")
	l.Admin.Post("/api/hosts", fmt.Sprintf(`{"host": {"name": "node01", "mac": %q, "hostgroup_id": %d, "build": true}}`, node.MAC, l.Seed().HostgroupID))
	node.SetMedia("installer.iso")
	node.SetOverride(machine.Override{Device: machine.ISO})
	node.PowerOn()
	return l, node
}

func answers(node *testlab.Node) bool {
	response, err := http.Get(node.HealthURL())
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestPortIsOpenOnlyWhileSomethingAnswers(t *testing.T) {
	t.Parallel()
	for installerAnswers, want := range map[bool]string{false: "[false false false true false false true]", true: "[true true false true false false true]"} {
		_, node := startInstall(t, installerAnswers, testlab.NoCheckIn)
		got := []bool{answers(node)}
		for _, step := range []func(){node.FinishInstall, node.Advance, node.Advance, node.PowerOff, node.PowerOn, node.Advance} {
			step()
			got = append(got, answers(node))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("with InstallerAnswers %t, the port was open %v, want %s", installerAnswers, got, want)
		}
	}
}

func TestInterruptedInstallerLeavesASystemThatDoesNotBoot(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*machine.Machine){
		"power-off": (*machine.Machine).PowerOff,
		"reset":     (*machine.Machine).Reset,
		"eject":     func(m *machine.Machine) { m.SetMedia("") },
	} {
		l, node := startInstall(t, false, testlab.NoCheckIn)
		node.FinishInstall()
		interrupt(node.Machine)
		node.PowerOn()
		node.Advance()
		node.Advance()
		if l.Log.Count(node.Name, machine.InstallSpoiled) != 1 || l.Log.Count(node.Name, machine.BootFailed) != 1 || answers(node) {
			t.Errorf("after a %s, the machine logged %v", name, l.Log.Of(node.Name))
		}
	}
}

func TestSystemChecksInOnceItIsUp(t *testing.T) {
	t.Parallel()
	for _, kind := range []testlab.CheckIn{testlab.Report, testlab.Facts} {
		l, node := startInstall(t, false, kind)
		system := l.Admin.Host("node01").Get("operatingsystem_id").Int()
		node.FinishInstall()
		node.Advance()
		node.Advance()
		host := l.Admin.Host("node01")
		host.Get("operatingsystem_id").Expect(system)
		hasFacts := !host.Get("last_compile").IsNull()
		if hasReport := !host.Get("last_report").IsNull(); hasReport != (kind == testlab.Report) || hasFacts != (kind == testlab.Facts) {
			t.Errorf("after sending %s, Foreman has a report: %t, and facts: %t", kind, hasReport, hasFacts)
		}
	}
}
