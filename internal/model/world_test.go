package model

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// world is the machines, the Foremans and the workspaces of one history.
type world struct {
	settings
	// mu is held by whichever goroutine is in the model's own code.
	mu sync.Mutex

	nodes    []*node
	foremans []*server
	// workspaces are in the order of their making, and current is the one that the operator works in.
	workspaces []*workspace
	current    *workspace
	lastRow    int
	barrier    bool
	// selfTest is the time from a server's power-on to its boot.
	selfTest       time.Duration
	boards, timers int
	// parallelism is the CLI's. It is zero outside a cluster, where one resource is applied at a time.
	parallelism int
	releases    int
	// retires is true in a history with wipes, whose triggers tickets counts.
	retires bool
	tickets int

	// fate is how the installs end that start now.
	fate     fate
	racing   bool
	late     []lateRequest
	lastKill time.Time

	seen      map[milestone]int
	trace     []string
	violation *violation
}

// settings say how a history is played.
type settings struct {
	// excused reports whether a kind of violation is to be passed over.
	excused func(kind string) bool
	// traced keeps a trace, to which showRequests adds each request and each message in full.
	traced, showRequests bool
}

// workspace is a state and the configuration that is applied to it.
type workspace struct {
	name   string
	config config
	// accepted is the last configuration whose plan succeeded, and dropped holds the rows that have been taken out.
	accepted config
	dropped  []row
	state    state
	backups  []state
	saved    *plan
}

func (ws *workspace) store(next state) {
	if !maps.Equal(ws.state, next) {
		ws.backups = append(ws.backups, ws.state)
	}
	ws.state = next
}

func (w *world) addWorkspace(c config) *workspace {
	ws := &workspace{name: fmt.Sprint("workspace", len(w.workspaces)+1), config: c, accepted: c.clone(), state: state{}}
	w.workspaces = append(w.workspaces, ws)
	return ws
}

// populate draws the machines and a correct configuration for some of them.
func (w *world) populate(r *rand.Rand, withBIOS bool) {
	w.barrier, w.selfTest = chance(r, 70), pick(r, 3*time.Second, 3*time.Second, 0)
	c := config{foreman: w.foreman(0), byCount: chance(r, 40)}
	redfish, networkFirst, rows := pick(r, 0, 0, 0, 50, 100), chance(r, 50), pick(r, 0, 1, 1, 1, 2, 2, 2)
	withoutSerials := chance(r, 50)
	pasts := pick(r, []string{""}, []string{"", "", "running", "off, with data"}, []string{"running", "running", "running", ""})
	for index := range 3 {
		n := w.addServer(chance(r, redfish) || withBIOS, networkFirst)
		past := pick(r, pasts...)
		if past != "" {
			n.fill()
		}
		if past == "running" {
			n.PowerOn()
		}
		w.observe(nil)
		w.log(0, "server %s: %s %s %s, %s", n.Name, n.address, n.MAC, n.Serial, cmp.Or(past, "blank"))
		if drawn := drawRow(r, metal, n); index < rows {
			if withoutSerials {
				drawn.serial = ""
			}
			if withBIOS {
				drawn.bios = pick(r, profiles...)
			}
			c.rows = append(c.rows, drawn)
		}
	}
	if rows == 0 || chance(r, 10) {
		c.rows = append(c.rows, drawRow(r, pick(r, vms, vms, clones), nil))
	}
	w.current = w.addWorkspace(c)
	w.log(0, "network first: %t; by count: %t; rows: %v", networkFirst, c.byCount, c.rows)
}

func (w *world) locked(action func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	action()
}

func (w *world) unlocked(action func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	action()
}

func (w *world) sleep(duration time.Duration) { w.unlocked(func() { time.Sleep(duration) }) }

func (w *world) after(delay time.Duration, action func()) {
	// No two timers fire at one instant, at which their order would be left to chance.
	w.timers++
	time.AfterFunc(delay+time.Duration(w.timers), func() { w.locked(action) })
}

// log adds a line to the trace. Level 0 is for steps, 1 for what they lead to, and 2 for detail.
func (w *world) log(level int, format string, args ...any) {
	if w.traced && w.violation == nil && (level < 2 || w.showRequests) {
		w.trace = append(w.trace, strings.Repeat("    ", min(level, 1))+strings.TrimRight(fmt.Sprintf(format, args...), " "))
	}
}

func (w *world) shorten(d *tfprotov6.Diagnostic) string {
	if w.showRequests {
		return d.Summary + ". " + strings.ReplaceAll(d.Detail, "\n", " ")
	}
	return d.Summary
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func chance(r *rand.Rand, percent int) bool { return r.IntN(100) < percent }
