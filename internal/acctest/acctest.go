// Package acctest runs the real provider binary under a real Terraform or
// OpenTofu CLI, against a lab, from plain "go test".
//
//	l := acctest.StartLab(t, testlab.Options{Machines: 2})
//	config := l.Config()
//	config.Host("node01").Token.Declare()
//	w := l.Workspace(config.String())
//	w.Apply()
//	w.ExpectEmptyPlan()
//	l.ExpectInstalls(map[string]int{"node01": 1})
//
// If the provider was built with -race, as by "make race", a data race in it
// fails the test whose workspace started it.
//
// It reads these environment variables:
//
//	TF_ACC_TERRAFORM_PATH       the CLI; by default terraform, else tofu, from PATH
//	FOREMAN_TEST_BIN            a folder with the programs of "make build"; by default they are built
//	FOREMAN_TEST_REQUIRE_TOOLS  1 fails the tests that a missing tool would skip
//	FOREMAN_SOAK                1 runs the long tests too
//
// With Main, the variables of "make test-live" put every lab on a real Foreman: see contributing/live-tests.md.
package acctest

import (
	"os"
	"testing"
	"time"
)

// Source is the provider's address in configurations.
const Source = "terraform.local/metal/foreman"

// waitLimit is far longer than anything should take, even on a loaded machine.
const waitLimit = 5 * time.Minute

// SkipForMissingTool skips the test, or fails it where every tool is meant to be installed.
func SkipForMissingTool(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("FOREMAN_TEST_REQUIRE_TOOLS") == "1" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}

// Soaking reports whether the long variants of tests should run.
func Soaking() bool { return os.Getenv("FOREMAN_SOAK") == "1" }

// Eventually polls until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience(waitLimit)); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
