package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

const rackSize = 48

// otherHostCounts are the numbers of other hosts that Foreman holds.
var otherHostCounts = []int{0, 10_000}

func among(others int) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(", %d other hosts", others)
}

// configuration returns a workspace for one of the folders in testdata.
func configuration(l *acctest.Lab, name string) *acctest.Workspace {
	w := l.Example("internal/bench/testdata/" + name)
	l.SetLoginVariables(w)
	// The lab's other variables are not declared here, and the CLI would warn of them.
	w.WriteFile("lab.auto.tfvars.json", "{}")
	w.Set("hostgroup", l.Variables().Hostgroup)
	w.Set("machines", l.Variables().Machines)
	return w
}

// withDefaults undoes the settings with which the harness makes tests cheaper.
func withDefaults(w *acctest.Workspace) *acctest.Workspace {
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "TF_DISABLE_PLUGIN_TLS"} {
		w.Setenv(name, "")
	}
	return w
}

// cost is what one command took.
type cost struct {
	wall time.Duration
	// cpu is that of the CLI and the provider together.
	cpu, providerCPU time.Duration
	providerMiB      float64
}

// meter runs commands on the real provider or the idle one, and tells their cost.
type meter struct {
	b                 *testing.B
	settings, idle    string
	lookupID, logFile string
}

func newMeter(b *testing.B, l *acctest.Lab) *meter {
	folder := b.TempDir()
	m := &meter{
		b: b, settings: filepath.Join(folder, "meter.tfrc"), idle: filepath.Join(folder, "idle"), logFile: filepath.Join(folder, "usage"),
		lookupID: strconv.Itoa(l.Seed().HostgroupID),
	}
	goCommand(b, "build", "-ldflags=-s -w", "-o", m.idle, "./internal/bench/idle")
	goCommand(b, "build", "-o", filepath.Join(folder, "terraform-provider-foreman"), "./internal/bench/meter")
	check(b, os.WriteFile(m.settings, fmt.Appendf(nil, "provider_installation {\n  dev_overrides { %q = %q }\n}\n", acctest.Source, folder), 0o600))
	return m
}

func goCommand(b *testing.B, args ...string) string {
	b.Helper()
	command := exec.Command("go", args...)
	command.Dir = acctest.RepoPath(b, ".")
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("go %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// plan measures a plan with no change.
func (m *meter) plan(w *acctest.Workspace) cost {
	return m.run(withDefaults(w), acctest.ProviderBinary(m.b), func() { w.ExpectEmptyPlan().ExpectNoWarnings() })
}

// idlePlan is the same plan on the provider that does nothing.
func (m *meter) idlePlan(w *acctest.Workspace) cost {
	withDefaults(w).Setenv("IDLE_LOOKUP_ID", m.lookupID)
	return m.run(w, m.idle, func() { w.ExpectEmptyPlan() })
}

func (m *meter) run(w *acctest.Workspace, provider string, command func()) cost {
	w.Setenv("TF_CLI_CONFIG_FILE", m.settings)
	w.Setenv("METER_PROGRAM", provider)
	w.Setenv("METER_LOG", m.logFile)
	check(m.b, os.WriteFile(m.logFile, nil, 0o600))
	start, cpuBefore := time.Now(), m.childrenCPU()
	command()
	spent := cost{wall: time.Since(start), cpu: m.childrenCPU() - cpuBefore}

	processes, err := os.ReadFile(m.logFile)
	check(m.b, err)
	if len(processes) == 0 {
		m.b.Fatal("no provider process was measured")
	}
	for line := range strings.Lines(string(processes)) {
		var cpu time.Duration
		var peak float64
		_, err := fmt.Sscan(line, &cpu, &peak)
		check(m.b, err)
		spent.providerCPU, spent.providerMiB = spent.providerCPU+cpu, max(spent.providerMiB, peak/(1<<20))
	}
	return spent
}

func (m *meter) childrenCPU() time.Duration {
	var usage syscall.Rusage
	check(m.b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// installedRack returns a rack that has been installed with the rack module.
func installedRack(b *testing.B, options testlab.Options) (*acctest.Lab, *acctest.Workspace) {
	options.Machines = rackSize
	l := acctest.StartLab(b, options)
	w := configuration(l, "module")
	w.Apply()
	l.ExpectOneInstallEach()
	return l, w
}
