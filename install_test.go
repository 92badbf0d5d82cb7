package main

import (
	"archive/zip"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

const (
	program     = "terraform-provider-foreman"
	localMirror = ".terraform.d/plugins/" + acctest.Source
)

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	checkout, release := cloneCheckout(t)
	w := acctest.NewBareWorkspace(t)
	runMake(t, checkout, w.Home, "install")
	w.CopyExampleFrom(checkout, "examples/rack")
	// What was installed must not lean on the checkout.
	check(t, os.RemoveAll(checkout))
	initAndInstallRack(t, w, release)
}

func TestInstallFromAReleaseZip(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("goreleaser"); err != nil {
		acctest.SkipForMissingTool(t, `goreleaser is not on PATH: "scripts/tool goreleaser" fetches it and prints where it is`)
	}
	checkout, release := cloneCheckout(t)
	here := runtime.GOOS + "_" + runtime.GOARCH
	platforms := []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64", "windows_arm64"}
	if !acctest.Soaking() {
		// Each further platform compiles every dependency again.
		platforms = []string{here}
		settings := filepath.Join(checkout, ".goreleaser.yml")
		narrowed := regexp.MustCompile(`goos: .*\n( *)goarch: .*`).ReplaceAll(read(t, settings), fmt.Appendf(nil, "goos: [%s]\n${1}goarch: [%s]", runtime.GOOS, runtime.GOARCH))
		check(t, os.WriteFile(settings, narrowed, 0o600))
	}
	w := acctest.NewBareWorkspace(t)
	runMake(t, checkout, t.TempDir(), "dist")

	prefix := filepath.Join(checkout, "dist", program+"_"+release+"_")
	sums := strings.Split(strings.TrimSpace(string(read(t, prefix+"SHA256SUMS"))), "\n")
	files := []string{prefix + "manifest.json"}
	for _, platform := range platforms {
		files = append(files, prefix+platform+".zip")
		expectStaticProvider(t, prefix+platform+".zip", release, platform)
	}
	for _, file := range files {
		if sum := fmt.Sprintf("%x  %s", sha256.Sum256(read(t, file)), filepath.Base(file)); len(sums) != len(files) || !slices.Contains(sums, sum) {
			t.Errorf("want %q among %d checksums, got %q", sum, len(files), sums)
		}
	}
	acctest.ParseJSON(t, "manifest", read(t, files[0])).Get("metadata", "protocol_versions").Expect(`["6.0"]`)

	// Both CLIs take the zip as it is.
	mirror := filepath.Join(w.Home, localMirror)
	check(t, os.MkdirAll(mirror, 0o755))
	check(t, os.Rename(prefix+here+".zip", filepath.Join(mirror, filepath.Base(prefix)+here+".zip")))
	w.CopyExampleFrom(checkout, "examples/rack")
	initAndInstallRack(t, w, release)
}

func TestRackOnTheOldestTerraform(t *testing.T) {
	t.Parallel()
	path := os.Getenv("FOREMAN_TEST_OLDEST_TERRAFORM")
	if path == "" {
		acctest.SkipForMissingTool(t, `set FOREMAN_TEST_OLDEST_TERRAFORM to the path that "scripts/tool --pinned oldest-terraform" prints`)
	}
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := l.Example("examples/rack")
	if w.CLI = acctest.CLIAt(t, path); w.CLI.AtLeast("1.6") {
		t.Fatalf("%s is version %s, want 1.5", path, w.CLI.Version)
	}
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	w.ExpectEmptyPlan()
	w.Set("releases", map[string]string{"node02": "2026.2"})
	w.PlanFails("allow_reinstall")
	w.Set("reinstall", []string{"node02"})
	w.Apply()
	w.Destroy()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 2})
	if l.Admin.HasHost("node01") {
		t.Error("destroy left node01 in Foreman")
	}
}

// initAndInstallRack goes on as a user would, on the CLI of the tests and on any other on PATH.
func initAndInstallRack(t *testing.T, w *acctest.Workspace, release string) {
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	l.Connect(w)
	w.Run("init").Expect(acctest.Source + " v" + release)
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})

	installed := filepath.Join(w.Dir, ".terraform/providers", acctest.Source, release, runtime.GOOS+"_"+runtime.GOARCH, program+"_v"+release)
	acctest.StartCommand(t, w.Dir, nil, installed, "-version").Wait().Succeeded().Expect(program + " " + release)

	if tofu, err := exec.LookPath("tofu"); err == nil {
		check(t, os.RemoveAll(filepath.Join(w.Dir, ".terraform")))
		check(t, os.Remove(filepath.Join(w.Dir, ".terraform.lock.hcl")))
		w.CLI = acctest.CLIAt(t, tofu)
		w.Run("init").Expect(acctest.Source + " v" + release)
	}
	w.ExpectEmptyPlan()
}

func expectStaticProvider(t *testing.T, file, release, platform string) {
	t.Helper()
	archive, err := zip.OpenReader(file)
	check(t, err)
	defer func() { _ = archive.Close() }()
	unpacked := t.TempDir()
	check(t, os.CopyFS(unpacked, archive))
	if license := read(t, filepath.Join(unpacked, "LICENSE")); !strings.HasPrefix(string(license), "Mozilla Public License Version 2.0") {
		t.Errorf("%s holds another licence", file)
	}
	goos, goarch, _ := strings.Cut(platform, "_")
	info, err := buildinfo.ReadFile(filepath.Join(unpacked, program+"_v"+release+map[string]string{"windows": ".exe"}[goos]))
	check(t, err)
	for _, setting := range []string{"CGO_ENABLED=0", "-trimpath=true", "GOOS=" + goos, "GOARCH=" + goarch} {
		if !strings.Contains(info.String(), setting) {
			t.Errorf("%s was not built with %s", file, setting)
		}
	}
}

// cloneCheckout gives what is committed, and the version that it would be released as.
func cloneCheckout(t *testing.T) (checkout, release string) {
	t.Helper()
	if _, err := os.Stat(acctest.RepoPath(t, ".git")); err != nil {
		acctest.SkipForMissingTool(t, "this is not a git checkout, so it cannot be cloned")
	}
	checkout = t.TempDir()
	acctest.StartCommand(t, checkout, nil, "git", "clone", "--quiet", "file://"+acctest.RepoPath(t, "."), ".").Wait().Succeeded()
	return checkout, string(regexp.MustCompile(`VERSION := (\S+)`).FindSubmatch(read(t, filepath.Join(checkout, "Makefile")))[1])
}

// runMake runs a target with another home directory, but with Go's usual settings and caches.
func runMake(t *testing.T, checkout, home, target string) {
	t.Helper()
	environment := append(os.Environ(), "HOME="+home, "MAKEFLAGS=")
	settings := acctest.StartCommand(t, checkout, nil, "go", "env", "-json", "GOENV", "GOCACHE", "GOMODCACHE").Wait().Succeeded()
	for name, value := range acctest.ParseJSON(t, "go env", []byte(settings.Stdout)).Map() {
		environment = append(environment, name+"="+value.String())
	}
	acctest.StartCommand(t, checkout, environment, "make", target).Wait().Succeeded()
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
