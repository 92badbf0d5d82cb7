package main

import (
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
)

func startLab(t *testing.T, dir string, flags ...string) (*acctest.Command, acctest.JSON) {
	t.Helper()
	command := acctest.StartCommand(t, dir, nil, acctest.LabBinary(t), append(flags, "-dir", dir)...)
	var text []byte
	command.Until("it has written its variables", func() bool {
		text, _ = os.ReadFile(filepath.Join(dir, "lab.auto.tfvars.json"))
		return text != nil
	})
	return command, acctest.ParseJSON(t, "lab.auto.tfvars.json", text)
}

func expectKeys(t *testing.T, object acctest.JSON, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(object.Map())), " "); got != want {
		t.Errorf("got the keys %q, want %q", got, want)
	}
}

func TestFilesDescribeTheLabAndWhatItsMachinesDo(t *testing.T) {
	t.Parallel()
	w := acctest.NewWorkspace(t)
	w.CopyExample("examples/rack")
	command, variables := startLab(t, w.Dir, "-machines", "3", "-bmc", "mixed", "-install-time", "10ms",
		"-finish-time", "10ms", "-boot-time", "10ms", "-broken", "node03")

	expectKeys(t, variables, "bmc_password bmc_username foreman_password foreman_url foreman_username hostgroup machines")
	expectKeys(t, variables.Get("machines"), "node01 node02 node03")
	for name, prefix := range map[string]string{"node01": "ipmi://127.0.0.1:", "node02": "redfish+http://127.0.0.1:", "node03": "ipmi://127.0.0.1:"} {
		expectKeys(t, variables.Get("machines", name), "bmc_address health_address health_port mac serial")
		if address := variables.Get("machines", name, "bmc_address").String(); !strings.HasPrefix(address, prefix) {
			t.Errorf("the BMC of %s is %s, want %s...", name, address, prefix)
		}
	}
	if events := w.ReadFile("events.jsonl"); events != "" {
		t.Errorf("machines that nobody has touched logged %s", events)
	}

	w.Apply()
	command.Until("each machine has booted", func() bool {
		events := w.ReadFile("events.jsonl")
		return strings.Count(events, "system_up")+strings.Count(events, "boot_failed") == 3
	})
	logged := map[string]string{}
	for line := range strings.Lines(w.ReadFile("events.jsonl")) {
		event := acctest.ParseJSON(t, "event", []byte(line))
		expectKeys(t, event, "event machine time")
		if _, err := time.Parse(time.RFC3339, event.Get("time").String()); err != nil {
			t.Error(err)
		}
		logged[event.Get("machine").String()] += event.Get("event").String() + " "
	}
	const install = "power_on boot_network install_started install_finished boot_disk "
	want := map[string]string{"node01": install + "system_up ", "node02": install + "system_up ", "node03": install + "boot_failed "}
	if !maps.Equal(logged, want) {
		t.Errorf("the machines logged %q, want %q", logged, want)
	}

	command.Signal(syscall.SIGTERM)
	command.Wait().Succeeded()
}

func TestTLSAddsTheCertificateThatTheExampleNeeds(t *testing.T) {
	t.Parallel()
	w := acctest.NewWorkspace(t)
	w.CopyExample("examples/rack")
	_, variables := startLab(t, w.Dir, "-machines", "1", "-bmc", "redfish", "-tls", "-install-time", "0", "-other-hosts", "20")
	if address := variables.Get("machines", "node01", "bmc_address").String(); !strings.HasPrefix(address, "redfish://") {
		t.Errorf("the BMC is %s, want redfish://...", address)
	}
	w.Apply()
	if events := w.ReadFile("events.jsonl"); !strings.Contains(events, "install_finished") {
		t.Errorf("node01 logged only %s", events)
	}
}

func TestSignalEndsTheIPMISimProcesses(t *testing.T) {
	t.Parallel()
	acctest.NeedsIPMISim(t)
	command, variables := startLab(t, t.TempDir(), "-machines", "1", "-bmc", "ipmi_sim")
	address, err := url.Parse(variables.Get("machines", "node01", "bmc_address").String())
	if err != nil {
		t.Fatal(err)
	}
	portIsFree := func() bool {
		socket, err := net.ListenPacket("udp", address.Host)
		return err == nil && socket.Close() == nil
	}
	if portIsFree() {
		t.Fatalf("nothing listens on %s", address)
	}
	command.Interrupt()
	command.Wait().Succeeded()
	acctest.Eventually(t, "ipmi_sim has let go of its port", portIsFree)
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"-bmc ilo":              "must be ipmi, ipmi_sim, redfish or mixed",
		"-machines -1":          "number of machines",
		"-install-time -5s":     "-install-time cannot be negative",
		"-empty -other-hosts 5": "an empty Foreman cannot hold other hosts",
		"-boot-time -5s":        "-boot-time cannot be negative",
		"-broken node01,node05": `no machine "node05"`,
		"-check-in mail":        "a report or facts",
		"48":                    `unexpected argument "48"`,
	} {
		result := acctest.StartCommand(t, t.TempDir(), nil, acctest.LabBinary(t), strings.Fields(flags)...).Wait()
		if result.Expect(want).ExitCode == 0 {
			t.Errorf("lab %s succeeded", flags)
		}
	}
}
