package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// The hook logs these among the machines' own events, once it has succeeded.
const (
	drain    machine.Kind = "drain"
	uncordon machine.Kind = "uncordon"
)

// hookScript is both commands of a turn. Files named after the step and the host make it wait or fail.
const hookScript = `
cd "$(dirname "$0")"
case=$1-$FOREMAN_HOST_SHORTNAME
# Read first, since a test may end the hold as soon as it sees the start.
held=$(find . -name "hold-$case")
touch "started-$case"
if [ -n "$held" ]; then
  while [ -e "hold-$case" ]; do sleep 0.05; done
  exit 1
fi
if [ -e "fail-$case" ]; then
  echo "cannot $1: a pod will not move" >&2
  exit 3
fi
echo "{\"machine\":\"$FOREMAN_HOST_SHORTNAME\",\"event\":\"$1\"}" >>timeline
`

// hooks is a folder with hookScript and the timeline that it shares with a lab.
type hooks struct {
	t        *testing.T
	folder   string
	timeline *os.File
}

func newHooks(t *testing.T) hooks {
	t.Helper()
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "hook.sh"), []byte(hookScript), 0o600))
	timeline, err := os.OpenFile(filepath.Join(folder, "timeline"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	check(t, err)
	t.Cleanup(func() { _ = timeline.Close() })
	return hooks{t, folder, timeline}
}

// commands returns the token's arguments.
func (h hooks) commands() string {
	return fmt.Sprintf("before_install = [\"sh\", %[1]q, %[2]q]\nafter_install = [\"sh\", %[1]q, %[3]q]", filepath.Join(h.folder, "hook.sh"), drain, uncordon)
}

type hookSwitch string

const (
	hookHolds   hookSwitch = "hold" // until the switch is cleared, and then it fails
	hookFails   hookSwitch = "fail"
	hookStarted hookSwitch = "started"
)

func (h hooks) path(name hookSwitch, step machine.Kind, host string) string {
	return filepath.Join(h.folder, fmt.Sprintf("%s-%s-%s", name, step, host))
}

func (h hooks) setHook(name hookSwitch, step machine.Kind, hosts ...string) {
	for _, host := range hosts {
		check(h.t, os.WriteFile(h.path(name, step, host), nil, 0o600))
	}
}

func (h hooks) clearHooks(name hookSwitch) {
	files, err := filepath.Glob(h.path(name, "*", "*"))
	check(h.t, err)
	for _, file := range files {
		check(h.t, os.Remove(file))
	}
}

func (h hooks) hasStarted(step machine.Kind, host string) bool {
	_, err := os.Stat(h.path(hookStarted, step, host))
	return err == nil
}

func (h hooks) clearTimeline() { check(h.t, h.timeline.Truncate(0)) }

// turnEvents returns the hooks' events, and those of the machines that mark the course of a turn.
func (h hooks) turnEvents() (events []machine.Event) {
	text, err := os.ReadFile(h.timeline.Name())
	check(h.t, err)
	kinds := []machine.Kind{drain, machine.PowerOff, machine.InstallStarted, machine.InstallSpoiled, machine.SystemUp, uncordon}
	for line := range strings.Lines(string(text)) {
		var event machine.Event
		if json.Unmarshal([]byte(line), &event) == nil && slices.Contains(kinds, event.Kind) {
			events = append(events, event)
		}
	}
	return events
}

// turnOf returns a host's turnEvents, as words.
func (h hooks) turnOf(host string) string {
	var kinds []string
	for _, event := range h.turnEvents() {
		if event.Machine == host {
			kinds = append(kinds, string(event.Kind))
		}
	}
	return strings.Join(kinds, " ")
}

const (
	wholeTurn = "drain power_off install_started system_up uncordon"
	// repairTurn has no drain: the host is still drained, and may be unable to answer.
	repairTurn  = "power_off install_started system_up uncordon"
	turnToErase = "drain power_off install_started"
)

func (h hooks) expectTurn(want string, hosts ...string) {
	h.t.Helper()
	for _, host := range hosts {
		if got := h.turnOf(host); got != want {
			h.t.Errorf("%s went through %q, want %q", host, got, want)
		}
	}
}

// mostOutOfService is the largest number of these hosts that were between a drain and an uncordon at once.
func (h hooks) mostOutOfService(hosts ...string) (most int) {
	out := map[string]bool{}
	for _, event := range h.turnEvents() {
		switch {
		case !slices.Contains(hosts, event.Machine):
		case event.Kind == uncordon:
			delete(out, event.Machine)
		case event.Kind != machine.SystemUp:
			out[event.Machine] = true
		}
		most = max(most, len(out))
	}
	return most
}

// turnWarning ends the summary of a plan's warning about an install in a rollout.
const turnWarning = "if it gets its turn"

// cluster is a rack whose machines run release 1, with an empty timeline.
type cluster struct {
	*rack
	hooks
	t *testing.T
}

func startCluster(t *testing.T, machines int) cluster {
	t.Helper()
	return startClusterWith(t, testlab.Options{Machines: machines})
}

func startClusterWith(t *testing.T, options testlab.Options) cluster {
	t.Helper()
	h := newHooks(t)
	options.Startup = &machine.Startup{}
	options.Events = h.timeline
	c := cluster{startRackWithSerials(t, options), h, t}
	c.setTokens("1")
	c.install()
	c.awaitPhase(machine.Up, c.names()...)
	c.clearTimeline()
	return c
}

func (r *rack) names() (names []string) {
	for _, node := range r.Nodes {
		names = append(names, node.Name)
	}
	return names
}

func (r *rack) awaitPhase(phase machine.Phase, names ...string) {
	r.t.Helper()
	for _, name := range names {
		acctest.Eventually(r.t, fmt.Sprint(name, " is ", phase), func() bool { return r.Node(name).Phase() == phase })
	}
}

// releaseMachines makes every machine finish whatever it was held in, and take no time from now on.
func (r *rack) releaseMachines() {
	for _, node := range r.Nodes {
		node.SetInstallTime(0)
		node.SetStartup(machine.Startup{})
		node.FinishInstall()
		node.Advance()
	}
}

// awaitPolling returns once the provider has written nothing for a while, as when it only waits for machines.
func (r *rack) awaitPolling(apply *acctest.Command) {
	r.t.Helper()
	writes, since := 0, time.Now()
	apply.Until("the provider only polls", func() bool {
		if now := len(slices.DeleteFunc(r.Tap.Writes(), renewsLock)); now != writes {
			writes, since = now, time.Now()
		}
		return time.Since(since) > acctest.Patience(time.Second)
	})
}

// renewsLock is true of the write that a provider repeats every few seconds while it holds a host's lock.
func renewsLock(write fault.Request) bool {
	return write.Method == http.MethodPut && strings.Contains(write.Body, "terraform_lock")
}

func healthyPort(node *testlab.Node) string {
	return fmt.Sprintf("healthy = { tcp_address = %q, tcp_port = %d }", testlab.HealthAddress, node.HealthPort())
}

// rollout returns the argument. The tag keeps the groups of different runs apart on a real Foreman.
func (r *rack) rollout(group string, maxParallel int, skip ...string) string {
	text := fmt.Sprintf("rollout = { group = %q, max_parallel = %d", group+" "+r.tag, maxParallel)
	if len(skip) > 0 {
		text += `, skip = ["` + strings.Join(skip, `", "`) + `"]`
	}
	return text + " }"
}

// upgrade gives hosts a release, with consent, a check of their ports and both commands.
func (c cluster) upgrade(hosts []string, release string, arguments ...string) {
	for _, name := range hosts {
		c.setToken(name, release, append([]string{consent, healthyPort(c.Node(name)), c.commands()}, arguments...)...)
	}
}

// splitByErasure returns the hosts that have been erased, and those that have not.
func (r *rack) splitByErasure(hosts ...string) (erased, intact []string) {
	for _, name := range hosts {
		if r.Node(name).Erasures() > 0 {
			erased = append(erased, name)
		} else {
			intact = append(intact, name)
		}
	}
	return erased, intact
}
