package main

import (
	"archive/zip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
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
	localMirror = ".terraform.d/plugins"
	// otherSource shows that nothing depends on the checkout's own address.
	otherSource = "mirror.example.test/acme/foreman"
)

func TestInstallFromACheckout(t *testing.T) {
	t.Parallel()
	checkout, release := copyCheckout(t)
	w := acctest.NewBareWorkspace(t)
	runMake(t, checkout, w.Home, "install")
	w.CopyExampleFrom(checkout, "examples/rack")
	// What was installed must not depend on the checkout.
	check(t, os.RemoveAll(checkout))
	initAndInstallRack(t, w, acctest.Source, release)
}

func TestInstallFromAReleaseZip(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("goreleaser"); err != nil {
		acctest.SkipForMissingTool(t, `goreleaser is not on PATH: "scripts/tool goreleaser" fetches it and prints where it is`)
	}
	keyring, fingerprint := throwawayKey(t)
	checkout, release := copyCheckout(t)
	acctest.StartCommand(t, checkout, withoutGitSettings(), filepath.Join(checkout, "scripts/set-source"), otherSource).Wait().Succeeded()
	commitAll(t, checkout)
	here := runtime.GOOS + "_" + runtime.GOARCH
	platforms := []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64", "windows_arm64"}
	if !acctest.Soaking() {
		// Each further platform compiles every dependency again.
		platforms = []string{here}
		settings := filepath.Join(checkout, ".goreleaser.yml")
		onlyHere := fmt.Appendf(nil, "goos: [%s]\n${1}goarch: [%s]", runtime.GOOS, runtime.GOARCH)
		narrowed := regexp.MustCompile(`goos: .*\n( *)goarch: .*`).ReplaceAll(read(t, settings), onlyHere)
		check(t, os.WriteFile(settings, narrowed, 0o600))
	}
	w := acctest.NewBareWorkspace(t)
	runMake(t, checkout, t.TempDir(), "dist", "GNUPGHOME="+keyring, "GPG_FINGERPRINT="+fingerprint)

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

	gpg(t, keyring, "--verify", prefix+"SHA256SUMS.sig", prefix+"SHA256SUMS").Expect("Good signature")
	if strings.HasPrefix(string(read(t, prefix+"SHA256SUMS.sig")), "-----") {
		t.Error("the signature is in ASCII armor, which the registries refuse")
	}

	// Both CLIs take the zip as it is.
	mirror := filepath.Join(w.Home, localMirror, otherSource)
	check(t, os.MkdirAll(mirror, 0o755))
	check(t, os.Rename(prefix+here+".zip", filepath.Join(mirror, filepath.Base(prefix)+here+".zip")))
	w.CopyExampleFrom(checkout, "examples/rack")
	initAndInstallRack(t, w, otherSource, release)

	// The modules come from a git URL.
	w.CopyExampleFrom(checkout, "examples/rack-from-csv")
	w.WriteFile("main.tf", strings.ReplaceAll(w.ReadFile("main.tf"), `"../../modules/`, `"git::file://`+filepath.ToSlash(checkout)+"//modules/"))
	w.Setenv("PATH", os.Getenv("PATH"))
	l := acctest.StartLab(t, testlab.Options{Machines: 1})
	l.Connect(w)
	l.SetLoginVariables(w)
	w.WriteFile("inventory.csv", fmt.Sprintf("Name,MAC,BMC\nnode01,%s,%s\n", l.Nodes[0].MAC, l.Nodes[0].BMC.Address()))
	w.Run("init").Expect("git::file://")
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1})
}

// throwawayKey makes a signing key in a keyring of its own.
func throwawayKey(t *testing.T) (keyring, fingerprint string) {
	t.Helper()
	if _, err := exec.LookPath("gpg"); err != nil {
		acctest.SkipForMissingTool(t, "gpg is not on PATH")
	}
	keyring = t.TempDir()
	t.Cleanup(func() { acctest.StartCommand(t, keyring, nil, "gpgconf", "--homedir", keyring, "--kill", "all").Wait() })
	made := gpg(t, keyring, "--status-fd=1", "--passphrase=", "--quick-generate-key", "Test <test@example.test>", "rsa2048", "sign", "1d")
	return keyring, regexp.MustCompile(`KEY_CREATED \w (\w+)`).FindStringSubmatch(made.Stdout)[1]
}

func gpg(t *testing.T, keyring string, args ...string) acctest.Result {
	t.Helper()
	return acctest.StartCommand(t, keyring, []string{"LC_ALL=C"}, "gpg", append([]string{"--homedir", keyring, "--batch"}, args...)...).Wait().Succeeded()
}

func TestRackOnTheOldestTerraform(t *testing.T) {
	t.Parallel()
	path := os.Getenv("FOREMAN_TEST_OLDEST_TERRAFORM")
	if path == "" {
		acctest.SkipForMissingTool(t, `set FOREMAN_TEST_OLDEST_TERRAFORM to the path that "scripts/tool --pinned oldest-terraform" prints`)
	}
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := l.Example("examples/rack-from-csv")
	l.SetLoginVariables(w)
	setRelease := func(ofNode02 string) {
		const rows = "Name,MAC,BMC,Release\nnode01,%s,%s,\nnode02,%s,%s,%s\n"
		w.WriteFile("inventory.csv", fmt.Sprintf(rows, l.Nodes[0].MAC, l.Nodes[0].BMC.Address(), l.Nodes[1].MAC, l.Nodes[1].BMC.Address(), ofNode02))
	}
	setRelease("")
	w.CLI = acctest.CLIAt(t, path)
	if w.CLI.AtLeast("1.6") {
		t.Fatalf("%s is version %s, want 1.5", path, w.CLI.Version)
	}
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	w.ExpectEmptyPlan()
	setRelease("2026.2")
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
func initAndInstallRack(t *testing.T, w *acctest.Workspace, source, release string) {
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	l.Connect(w)
	w.Run("init").Expect(source + " v" + release)
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})

	installed := filepath.Join(w.Dir, ".terraform/providers", source, release, runtime.GOOS+"_"+runtime.GOARCH, program+"_v"+release)
	acctest.StartCommand(t, w.Dir, nil, installed, "-version").Wait().Succeeded().Expect(program + " " + release)

	if tofu, err := exec.LookPath("tofu"); err == nil {
		check(t, os.RemoveAll(filepath.Join(w.Dir, ".terraform")))
		check(t, os.Remove(filepath.Join(w.Dir, ".terraform.lock.hcl")))
		w.CLI = acctest.CLIAt(t, tofu)
		w.Run("init").Expect(source + " v" + release)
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

// copyCheckout returns a copy of the working tree, and the version that it would be released as.
func copyCheckout(t *testing.T) (checkout, release string) {
	t.Helper()
	if _, err := os.Stat(acctest.RepoPath(t, ".git")); err != nil {
		acctest.SkipForMissingTool(t, "this is not a git checkout, so source files cannot be told from built ones")
	}
	checkout = copyWorkingTree(t, acctest.RepoPath(t, "."))
	return checkout, string(regexp.MustCompile(`VERSION := (\S+)`).FindSubmatch(read(t, filepath.Join(checkout, "Makefile")))[1])
}

// copyWorkingTree returns a new repository with one commit, of every file that git does not ignore, as it is on disk now.
func copyWorkingTree(t *testing.T, from string) string {
	t.Helper()
	to := t.TempDir()
	listed := git(t, from, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(from, name))
		if errors.Is(err, os.ErrNotExist) {
			continue // deleted since the last commit
		}
		check(t, err)
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(to, name), read(t, filepath.Join(from, name)), info.Mode()))
	}
	commitAll(t, to)
	return to
}

func commitAll(t *testing.T, dir string) {
	t.Helper()
	git(t, dir, "init")
	git(t, dir, "add", "--all")
	git(t, dir, "-c", "user.name=Test", "-c", "user.email=test@example.test", "commit", "--no-gpg-sign", "--no-verify", "--message=Working tree")
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return acctest.StartCommand(t, dir, withoutGitSettings(), "git", args...).Wait().Succeeded().Stdout
}

// withoutGitSettings leaves out GIT_DIR and its like, which would lead git to the real repository when the tests run from a hook.
func withoutGitSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_CONFIG")
	})
}

func TestInstallTestsSeeUncommittedChanges(t *testing.T) {
	t.Parallel()
	original := t.TempDir()
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(original, name), []byte(text), 0o600)) }
	write(".gitignore", "built\n")
	write("edited", "old")
	write("deleted", "old")
	commitAll(t, original)
	write("edited", "new")
	write("added", "new")
	write("built", "new")
	check(t, os.Remove(filepath.Join(original, "deleted")))

	copied := copyWorkingTree(t, original)
	if files := strings.Fields(git(t, copied, "ls-files")); !slices.Equal(files, []string{".gitignore", "added", "edited"}) {
		t.Errorf("the copy has the files %q", files)
	}
	if text := string(read(t, filepath.Join(copied, "edited"))); text != "new" {
		t.Errorf("the edited file holds %q", text)
	}
}

// runMake runs a target with another home directory, but with Go's usual settings and caches.
func runMake(t *testing.T, checkout, home, target string, variables ...string) {
	t.Helper()
	environment := append(os.Environ(), "HOME="+home, "MAKEFLAGS=")
	environment = append(environment, variables...)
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
