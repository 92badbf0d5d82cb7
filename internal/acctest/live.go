package acctest

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-foreman/lab/live"
	"terraform-provider-foreman/lab/standin"
)

// Main sets both before any test runs.
var (
	realForeman *live.Server
	standInOnly map[string]string
)

// Main runs a package's tests, on a real Foreman under "make test-live", and returns the exit code.
// needStandIn gives the reason for each test that may call NeedsStandIn.
func Main(m *testing.M, needStandIn map[string]string) int {
	standInOnly = needStandIn
	if os.Getenv("FOREMAN_TEST_LIVE") != "1" {
		return m.Run()
	}
	var err error
	realForeman, err = live.Connect(live.ConfigFromEnvironment())
	if err != nil {
		fmt.Fprintln(os.Stderr, "Cannot run the live tests:", err)
		return 1
	}
	stopped, finished := make(chan os.Signal, 1), make(chan int)
	signal.Notify(stopped, os.Interrupt, syscall.SIGTERM)
	go func() { finished <- m.Run() }()
	code := 1
	select {
	case code = <-finished:
	case <-stopped:
		signal.Stop(stopped)
		fmt.Fprintln(os.Stderr, "Deleting this run's records from Foreman.")
	}
	if err := realForeman.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// OnRealForeman reports whether labs use a real Foreman.
func OnRealForeman() bool { return realForeman != nil }

// NeedsStandIn skips the test on a real Foreman. On either, it fails a test that Main was not told of.
func NeedsStandIn(t testing.TB) {
	t.Helper()
	name, _, _ := strings.Cut(t.Name(), "/")
	reason, listed := standInOnly[name]
	if standInOnly != nil && !listed {
		t.Fatalf("%s would not run on a real Foreman. Use the lab's Admin, Tap, SmartProxy, Hypervisor or WrapForeman, or add it to needStandIn", name)
	}
	if OnRealForeman() {
		t.Skip("needs the stand-in Foreman: " + reason)
	}
}

// NeedsPlugins skips the test on a real Foreman that lacks one of them.
func NeedsPlugins(t testing.TB, plugins ...standin.Plugin) {
	t.Helper()
	for _, plugin := range plugins {
		if OnRealForeman() && !realForeman.HasPlugin(string(plugin)) {
			t.Skipf("needs a Foreman with the %s plugin", plugin)
		}
	}
}

// ParallelOnStandIn is t.Parallel for a test whose lab has ChangesSettings. On a real Foreman that runs alone.
func ParallelOnStandIn(t *testing.T) {
	if !OnRealForeman() {
		t.Parallel()
	}
}

// realSlowness is how many times longer a test allows for work that a real Foreman takes part in.
const realSlowness = 10

// Patience turns a time that is enough with the stand-in into one that is enough with the Foreman in use.
func Patience(duration time.Duration) time.Duration {
	if OnRealForeman() {
		return realSlowness * duration
	}
	return duration
}
