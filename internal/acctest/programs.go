package acctest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hashicorp/go-version"
)

// CLI is a Terraform or OpenTofu executable.
type CLI struct {
	Path     string
	OpenTofu bool
	Version  *version.Version
}

// AtLeast reports whether the CLI's own version number is this one or later.
func (c CLI) AtLeast(minimum string) bool {
	return c.Version.Core().GreaterThanOrEqual(version.Must(version.NewVersion(minimum)))
}

// CurrentCLI returns the CLI that tests run on, and skips the test if there is none.
func CurrentCLI(t testing.TB) CLI {
	t.Helper()
	terraform, _ := exec.LookPath("terraform")
	tofu, _ := exec.LookPath("tofu")
	path := cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), terraform, tofu)
	if path == "" {
		SkipForMissingTool(t, `no CLI: run "make test", put terraform or tofu on PATH, or set TF_ACC_TERRAFORM_PATH`)
	}
	return CLIAt(t, path)
}

// NeedsCLI skips the test below these versions. An empty one skips that CLI altogether.
func NeedsCLI(t testing.TB, terraform, openTofu string) {
	t.Helper()
	cli, minimum := CurrentCLI(t), terraform
	if cli.OpenTofu {
		minimum = openTofu
	}
	if minimum == "" || !cli.AtLeast(minimum) {
		t.Skipf("%s, version %s, lacks a feature that this test needs", cli.Path, cli.Version)
	}
}

var knownCLIs = struct {
	sync.Mutex
	byPath map[string]CLI
}{byPath: map[string]CLI{}}

// CLIAt describes the CLI at a path.
func CLIAt(t testing.TB, path string) CLI {
	t.Helper()
	knownCLIs.Lock()
	defer knownCLIs.Unlock()
	if cli, known := knownCLIs.byPath[path]; known {
		return cli
	}
	command := exec.Command(path, "version")
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	banner, err := command.Output()
	check(t, err)
	var product, number string
	_, err = fmt.Sscanf(string(banner), "%s v%s", &product, &number)
	check(t, err)
	cli := CLI{Path: command.Path, OpenTofu: product == "OpenTofu"}
	cli.Version, err = version.NewVersion(number)
	check(t, err)
	knownCLIs.byPath[path] = cli
	return cli
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

// RepoPath turns a path from the top of the checkout into an absolute one.
func RepoPath(t testing.TB, path string) string {
	t.Helper()
	root, err := moduleRoot()
	check(t, err)
	return filepath.Join(root, path)
}

var (
	providerBinary = sync.OnceValues(func() (string, error) { return build(".", "terraform-provider-foreman") })
	labBinary      = sync.OnceValues(func() (string, error) { return build("./lab", "lab") })
)

// ProviderBinary returns the path of the provider, built from this checkout.
func ProviderBinary(t testing.TB) string {
	t.Helper()
	path, err := providerBinary()
	check(t, err)
	return path
}

// LabBinary returns the path of the lab command, built from this checkout.
func LabBinary(t testing.TB) string {
	t.Helper()
	path, err := labBinary()
	check(t, err)
	return path
}

// build writes to a lasting folder, so that an unchanged program is not linked
// again. The lock keeps the test processes of several packages from colliding there.
func build(source, name string) (string, error) {
	if prebuilt := os.Getenv("FOREMAN_TEST_BIN"); prebuilt != "" {
		return filepath.Abs(filepath.Join(prebuilt, name))
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(root, ".tools", "test-bin")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(folder, name)
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, source)
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return path, nil
}
