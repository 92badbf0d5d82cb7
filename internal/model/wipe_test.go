package model

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// This file has the steps of a history in which machines are retired.

// isWipeSeed picks pairs of seeds, as isClusterSeed does.
func isWipeSeed(seed uint64) bool { return seed/2%7 == 1 }

// wipe is a row's foreman_disk_wipe. The zero value leaves it out.
type wipe struct {
	ticket int
	serial string
	byBMC  bool
	// retired leaves out the row's token, and all that follows it.
	retired bool
}

func (c config) wipeArguments(r row, host object) object {
	arguments := withoutZeros(object{
		"host_id": host["id"], "bmc": r.bmc(), "shutdown": r.shutdown, "allow_erase": r.wipe.serial,
		"triggers": object{"ticket": strconv.Itoa(r.wipe.ticket)}, "timeouts": object{"create": "2m", "update": "2m"},
	})
	if r.wipe.byBMC {
		arguments["method"] = "redfish"
	} else {
		arguments["operatingsystem_id"] = c.foreman.wipeSystem
	}
	return arguments
}

var wipeScript = sync.OnceValue(func() string { return string(must(os.ReadFile("../../modules/wipe/wipe.sh.erb"))) })

// addWipeSystem does what modules/wipe does.
func (s *server) addWipeSystem() {
	type shown struct {
		ID      int64
		Name    string
		Results []shown
		Arch    int64 `json:"architecture_id"`
		Medium  int64 `json:"medium_id"`
		Table   int64 `json:"ptable_id"`
	}
	ask := func(method, path, format string, args ...any) shown {
		return decodeReply[shown](s.admin(method, path, fmt.Sprintf(format, args...)))
	}
	group := ask(http.MethodGet, fmt.Sprint("/api/hostgroups/", s.seed.HostgroupID), "")
	kinds := ask(http.MethodGet, "/api/template_kinds?per_page=100", "").Results
	kind := kinds[slices.IndexFunc(kinds, func(kind shown) bool { return kind.Name == "provision" })].ID
	s.wipeSystem = ask(http.MethodPost, "/api/operatingsystems",
		`{"operatingsystem": {"name": "DiskWipe", "major": "1", "family": "Redhat", "architecture_ids": [%d], "medium_ids": [%d], "ptable_ids": [%d]}}`,
		group.Arch, group.Medium, group.Table).ID
	template := ask(http.MethodPost, "/api/provisioning_templates",
		`{"provisioning_template": {"name": "DiskWipe", "template": %q, "template_kind_id": %d, "operatingsystem_ids": [%d]}}`,
		wipeScript(), kind, s.wipeSystem)
	ask(http.MethodPost, fmt.Sprintf("/api/operatingsystems/%d/os_default_templates", s.wipeSystem),
		`{"os_default_template": {"template_kind_id": %d, "provisioning_template_id": %d}}`, kind, template.ID)
}

var wipeEdits = []move{
	{"retire", 10, onRow((*turn).retire)},
	{"bring back", 10, onRow((*turn).bringBack)},
	{"mistype the consent", 2, onRow((*turn).mistypeConsent)},
	{"end a wipe", 5, (*turn).endWipes},
}

const afterWipe = "put to use|delete a record|delete a marker|lose the state|restore an old state|rename|reinstall by hand|power on|swap a board"

var wipeEpisodes = [][]string{
	{"retire", "apply", gap, "bring back", "apply"},
	{"retire", "apply", afterWipe, afterWipe, "power off", "bring back", "apply"},
	{"retire", "apply", "put to use", "power off", "drop a row", "apply", "restore a row", "bring back", "apply"},
	{"retire", troubledApply, gap, "apply"},
	{"retire", troubledApply, gap, "power off", "bring back", "apply"},
	{"retire", slowApply, "end a wipe|cancel a build|power off|set a value|arm|delete a marker", gap, "apply"},
	{"retire", "apply twice at once"},
	{"retire", "save a plan", "reinstall by hand|apply", gap, "apply a saved plan"},
	{"retire", "mistype|exchange|mistype the consent", "apply"},
	{"retire", "apply", "release", "apply", "lose the state|restore an old state|rename", "import|apply"},
}

func (t *turn) retire(r *row) bool {
	if r.about == nil {
		return false
	}
	t.tickets++
	r.wipe = wipe{
		ticket: pick(t.random, t.tickets, t.tickets, t.tickets, 1), serial: r.about.Serial,
		byBMC: r.about.redfish && chance(t.random, 50), retired: chance(t.random, 70),
	}
	return t.tell("%s: wipe = %+v", r.name, r.wipe)
}

func (t *turn) bringBack(r *row) bool {
	if r.wipe.ticket == 0 {
		return false
	}
	r.wipe, r.release, r.allowReinstall, r.recordOnly, r.ifInUse = wipe{}, r.release+t.random.IntN(2), false, false, ""
	return t.tell("%s: no wipe, and a token with no consent for release %d", r.name, r.release)
}

func (t *turn) mistypeConsent(r *row) bool {
	if r.wipe.ticket == 0 {
		return false
	}
	r.wipe.serial = pick(t.random, t.servers()...).Serial
	return t.tell("%s: allow_erase = %s", r.name, r.wipe.serial)
}

func (t *turn) endWipes() bool {
	n := t.nodeWhere(func(n *node) bool { return n.Wiping() })
	if n == nil {
		return false
	}
	t.tell("the wipe script of %s gets to its end", n.Name)
	t.endWipe(n, pick(t.random, finishes, finishes, fails))
	return true
}

// observeWipe follows the wipe script.
func (w *world) observeWipe(n *node) {
	if !n.Wiping() {
		n.script = nil
	}
	// A script that has no order for its machine reports at once, which disarms the host.
	if r := n.network.recordOf(n); w.retires && r != nil && r.armed && n.on && !n.Wiping() && !n.Installing() {
		w.reread(r, nil)
	}
	if !n.Wiping() || n.script != nil {
		return
	}
	w.log(1, "    %s starts the wipe script", n.Name)
	this, how := new(int), w.fate
	n.script = this
	w.judgeWipeStart(n, n.network.recordOf(n))
	if how != hangs {
		w.after(5*time.Second, func() {
			if n.script == this {
				w.endWipe(n, how)
			}
		})
	}
}

func (w *world) endWipe(n *node, how fate) {
	if how == fails {
		n.FailNextInstall("no disk")
	}
	r := n.network.recordOf(n)
	n.FinishWipe()
	w.log(1, "    the wipe of %s ends: %s", n.Name, how)
	n.keptEntry = n.keptEntry || how != fails
	w.observe(nil)
	if r != nil {
		w.reread(r, nil)
	}
}

// wipeNewMachine retires a machine that nothing else in the history has touched, and installs it again with no consent.
func (t *turn) wipeNewMachine() bool {
	n := t.addServer(chance(t.random, 60), chance(t.random, 50))
	r := row{block: metal, key: "new", name: "new", release: 1, about: n, mac: n.MAC, address: n.address}
	ws := t.addWorkspace(config{foreman: t.current.config.foreman, rows: []row{r}})
	t.tell("in a new workspace, for a new machine: %s", r)
	t.mustInstall(ws, r.name, "liveness: a correct configuration does not install a blank machine")
	maybeRemake := func() {
		if chance(t.random, 50) {
			t.deleteRecord(ws.config.foreman.recordOf(n))
			t.sleep(time.Minute)
		}
	}
	maybeRemake()
	ws.config.rows[0].wipe = wipe{ticket: 1, serial: n.Serial, byBMC: n.redfish && chance(t.random, 50), retired: true}
	t.tell("then: %s", ws.config.rows[0])
	succeeded := t.terraform(ws, run{seed: t.random.Uint64(), fate: finishes, keepsEdits: true})
	t.require(succeeded && !n.hasData && !n.on, "liveness: a wipe with consent does not happen", "")
	maybeRemake()
	ws.config.rows[0] = r
	t.tell("then: %s", r)
	t.mustInstall(ws, r.name, "liveness: a wiped machine is not installed without consent")
	t.seen[installsAfterWipe]++
	return true
}

func drawWipeHistory(seed uint64) history {
	r := rand.New(rand.NewPCG(seed, 2))
	h := history{seed: seed}
	add := func(m move) { h.steps = append(h.steps, step{move: m, seed: r.Uint64()}) }
	all := slices.Concat(edits, events, runs, wipeEdits)
	for _, part := range slices.Concat([]string{"apply"}, pick(r, wipeEpisodes...), pick(r, wipeEpisodes...), pick(r, wipeEpisodes...)) {
		if name := pick(r, strings.Split(part, "|")...); name != gap {
			add(all[slices.IndexFunc(all, func(m move) bool { return m.name == name })])
			continue
		}
		for range r.IntN(3) {
			add(drawMove(r, pick(r, edits, events, events, wipeEdits)))
		}
	}
	add(everythingBoots)
	add(move{"wipe a new machine", 0, (*turn).wipeNewMachine})
	return h
}

// eraseDrive is the work of a BMC's SecureErase.
func (w *world) eraseDrive(op *operation, n *node, index int) {
	if index == 0 {
		w.judgeWipeStart(n, op.record)
	}
	n.EraseDrive(index)
	n.keptEntry = n.keptEntry || index == machine.Drives-1
}
