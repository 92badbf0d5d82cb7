package acctest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// GracePeriodVariable sets the provider's installer_grace_period. A test of that period gives it a longer value than the harness does.
const GracePeriodVariable = "FOREMAN_INSTALLER_GRACE_PERIOD"

// ProgressVariable keeps the counts of long waits off the terminal that runs the tests.
const ProgressVariable = "FOREMAN_PROGRESS"

// WarningWaitVariable is 0 in the harness, so that each host has a warning of its own however busy the computer is.
const WarningWaitVariable = "FOREMAN_WARNING_WAIT"

const gracePeriod = "100ms"

// Workspace is a folder of configuration, with its own home directory and CLI
// settings. Nothing of the user's environment but PATH and TMPDIR reaches it.
type Workspace struct {
	Dir, Home string
	CLI       CLI

	t           testing.TB
	environment map[string]string
	variables   map[string]any
	lab         *Lab
}

// NewWorkspace returns an empty workspace with no lab, for tests that only
// validate or that bring their own servers. The provider needs no "init".
func NewWorkspace(t testing.TB) *Workspace {
	t.Helper()
	w := NewBareWorkspace(t)
	settings := filepath.Join(w.Home, "dev-overrides.tfrc")
	writeFile(t, settings, fmt.Sprintf("provider_installation {\n  dev_overrides { %q = %q }\n}\n", Source, filepath.Dir(ProviderBinary(t))))
	w.Setenv("TF_CLI_CONFIG_FILE", settings)
	// Each start of a provider would otherwise make two P-521 certificates.
	w.Setenv("TF_DISABLE_PLUGIN_TLS", "1")
	return w
}

// NewBareWorkspace is that of a new user, who has yet to install the provider.
func NewBareWorkspace(t testing.TB) *Workspace {
	t.Helper()
	w := &Workspace{t: t, CLI: CurrentCLI(t), Dir: t.TempDir(), Home: t.TempDir(), variables: map[string]any{}}
	w.environment = map[string]string{
		"PATH": os.Getenv("PATH"), "TMPDIR": os.TempDir(), "HOME": w.Home,
		"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0",
		"GOGC": "800", "GOMEMLIMIT": "1GiB", // the processes are short-lived
		GracePeriodVariable: gracePeriod, WarningWaitVariable: "0", ProgressVariable: os.DevNull,
	}
	w.failOnDataRaces()
	return w
}

// For returns the same workspace, reporting its failures to a subtest.
func (w *Workspace) For(t testing.TB) *Workspace {
	shared := *w
	shared.t = t
	return &shared
}

// Setenv sets an environment variable for the CLI and the provider.
func (w *Workspace) Setenv(name, value string) { w.environment[name] = value }

// Environment is what the CLI is started with.
func (w *Workspace) Environment() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(w.environment)) {
		pairs = append(pairs, name+"="+w.environment[name])
	}
	return pairs
}

// Set gives an input variable a value from now on. It outranks the lab's.
func (w *Workspace) Set(variable string, value any) {
	w.t.Helper()
	w.variables[variable] = value
	w.writeJSON("test.auto.tfvars.json", w.variables)
}

const requiredProviders = `terraform {
  required_providers {
    foreman = { source = "` + Source + `" }
  }
}
`

var labVariables = []string{
	"foreman_url", "foreman_username", "foreman_password", "foreman_ca_certificate",
	"bmc_username", "bmc_password", "bmc_ca_certificate", "hostgroup", "machines",
}

// Write replaces the configuration. Whatever the text does not declare itself is
// added: required_providers and, with a lab, a provider block and the variables of
// lab.Variables (var.machines, var.hostgroup, var.foreman_url and so on).
func (w *Workspace) Write(hcl string) {
	w.t.Helper()
	w.WriteFile("harness.tf", preamble(hcl, w.lab))
	w.WriteFile("main.tf", hcl)
}

func preamble(hcl string, l *Lab) string {
	declares := func(block string) bool { return regexp.MustCompile(`(?m)^\s*` + block).MatchString(hcl) }
	var added strings.Builder
	if !declares(`(terraform\s*{\s*)?required_providers\b`) {
		added.WriteString(requiredProviders)
	}
	if l == nil {
		return added.String()
	}
	if !declares(`provider\s+"foreman"`) {
		added.WriteString(providerBlock(""))
	}
	encoded, err := json.Marshal(l.Variables())
	check(l.t, err)
	values := ParseJSON(l.t, "variables", encoded).Map()
	for _, name := range labVariables {
		if !declares(`variable\s+"` + name + `"`) {
			fmt.Fprintf(&added, "variable %q { default = %s }\n", name, cmp.Or(string(values[name].raw), "null"))
		}
	}
	return added.String()
}

// Writef is Write with fmt.Sprintf.
func (w *Workspace) Writef(format string, args ...any) {
	w.t.Helper()
	w.Write(fmt.Sprintf(format, args...))
}

var localSource = regexp.MustCompile(`(?m)^\s*source\s*=\s*"(\.\.?/[^"]*)"`)

// CopyExample moves the workspace into a copy of a folder of the checkout, such
// as "examples/rack", with the local modules that it calls ready for use.
func (w *Workspace) CopyExample(folder string) {
	w.t.Helper()
	w.CopyExampleFrom(RepoPath(w.t, "."), folder)
}

// CopyExampleFrom is CopyExample from another checkout.
func (w *Workspace) CopyExampleFrom(checkout, folder string) {
	w.t.Helper()
	top := w.t.TempDir()
	w.Dir = filepath.Join(top, folder)
	if w.copyModule(filepath.Join(checkout, folder), w.Dir) {
		w.Run("get")
	}
}

// CopyModule copies a module of the checkout, such as "modules/wipe", to a folder of the workspace. Run("get") once the configuration calls it.
func (w *Workspace) CopyModule(module, folder string) {
	w.t.Helper()
	w.copyModule(RepoPath(w.t, module), filepath.Join(w.Dir, folder))
}

// copyModule leaves behind the state and variables of whoever tried the example by hand.
func (w *Workspace) copyModule(from, to string) (callsModules bool) {
	w.t.Helper()
	entries, err := os.ReadDir(from)
	check(w.t, err)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || strings.HasPrefix(name, ".") || strings.Contains(name, ".tfstate") || strings.Contains(name, ".auto.tfvars") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(from, name))
		check(w.t, err)
		writeFile(w.t, filepath.Join(to, name), string(text))
		if filepath.Ext(name) != ".tf" {
			continue
		}
		for _, source := range localSource.FindAllStringSubmatch(string(text), -1) {
			callsModules = true
			w.copyModule(filepath.Join(from, source[1]), filepath.Join(to, source[1]))
		}
	}
	return callsModules
}

// WriteFile writes a file of the workspace as it is. After adding a module, Run("get").
func (w *Workspace) WriteFile(name, content string) {
	w.t.Helper()
	writeFile(w.t, filepath.Join(w.Dir, name), content)
}

// ReadFile returns a file of the workspace.
func (w *Workspace) ReadFile(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	check(w.t, err)
	return string(content)
}

func (w *Workspace) writeJSON(name string, value any) {
	w.t.Helper()
	text, err := json.Marshal(value)
	check(w.t, err)
	w.WriteFile(name, string(text))
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}
