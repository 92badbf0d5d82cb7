package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file has the steps that edit a configuration.

var edits = []move{
	{"release", 22, onRow((*turn).release)},
	{"set a value", 22, onRow((*turn).setValue)},
	{"restart", 6, onRow((*turn).restart)},
	{"insert a row", 8, (*turn).insertRow},
	{"drop a row", 6, (*turn).dropRow},
	{"restore a row", 8, (*turn).restoreRow},
	{"move a row to another workspace", 1, (*turn).moveRow},
	{"rename", 6, onRow((*turn).rename)},
	{"exchange", 6, (*turn).exchange},
	{"mistype", 7, onRow((*turn).mistype)},
	{"correct", 7, (*turn).correct},
	{"point at another VM", 4, onRow((*turn).pointAtVM)},
	{"change the URL", 2, (*turn).changeURL},
	{"change the workspace", 2, (*turn).changeWorkspace},
}

// drawRow gives a correct row for a server, or for a VM if that is nil.
func drawRow(r *rand.Rand, b block, n *node) row {
	drawn := row{
		block: b, name: fmt.Sprintf("%s%02d", b, 1+r.IntN(3)), about: n, release: 1, allowReinstall: chance(r, 15),
		ifInUse: pick(r, "", "", "", "", "", "adopt", "erase"), boot: pick(r, "", "", "", "", "", "", "", "none"), waits: chance(r, 12),
		kernel: pick(r, 0, 0, 1, 1), power: pick(r, "", "", "", "", "", "", "", "", "on", "off"),
	}
	declaresSerial, recordOnly, ifInUse := chance(r, 50), chance(r, 50), pick(r, "adopt", "adopt", "erase", "")
	if n != nil {
		drawn.name, drawn.mac, drawn.address = n.Name, n.MAC, n.address
		if declaresSerial {
			drawn.serial = n.Serial
		}
		if n.on {
			drawn.recordOnly, drawn.ifInUse = recordOnly, ifInUse
		}
	}
	drawn.key = drawn.name
	return drawn
}

// someRow prefers the row that was chosen last, so that several edits meet on one machine.
func (t *turn) someRow() *row {
	rows := t.current.config.rows
	if len(rows) == 0 {
		return nil
	}
	if index := t.random.IntN(len(rows)); !chance(t.random, 70) || t.lastRow >= len(rows) {
		t.lastRow = index
	}
	return &rows[t.lastRow]
}

func onRow(edit func(*turn, *row) bool) func(*turn) bool {
	return func(t *turn) bool {
		r := t.someRow()
		return r != nil && edit(t, r)
	}
}

func (t *turn) servers() []*node {
	return slices.DeleteFunc(slices.Clone(t.nodes), func(n *node) bool { return n.isVM })
}

func (t *turn) release(r *row) bool {
	r.release = max(1, r.release+pick(t.random, 1, 1, 1, 1, 1, -1))
	r.allowReinstall, r.recordOnly = chance(t.random, 65), false
	return t.tell("%s: release = %d, allow_reinstall = %t, no record_only", r.name, r.release, r.allowReinstall)
}

func (t *turn) restart(r *row) bool {
	// A new reboot restarts nothing, so one that exists is preferred.
	rows := t.current.config.rows
	if index := slices.IndexFunc(rows, func(other row) bool { return other.kernel != 0 }); r.kernel == 0 && index >= 0 {
		r = &rows[index]
	}
	r.kernel++
	return t.tell("%s: the reboot's triggers = %d", r.name, r.kernel)
}

func set[T comparable](t *turn, r *row, name string, field *T, values ...T) bool {
	value := pick(t.random, values...)
	if value == *field {
		return false
	}
	*field = value
	return t.tell("%s: %s = %#v", r.name, name, value)
}

func (t *turn) setValue(r *row) bool {
	switch t.random.IntN(11) {
	case 0:
		return set(t, r, "allow_reinstall", &r.allowReinstall, !r.allowReinstall)
	case 1, 2:
		return set(t, r, "if_in_use", &r.ifInUse, "", "", "adopt", "erase")
	case 3:
		return set(t, r, "record_only", &r.recordOnly, !r.recordOnly)
	case 4:
		return set(t, r, "boot", &r.boot, "", "", "none")
	case 5:
		return set(t, r, "shutdown", &r.shutdown, "graceful", "graceful_then_force", "force")
	case 6:
		return set(t, r, "comment", &r.comment, "rack 7", "rack 8")
	case 7:
		return set(t, r, "power", &r.power, "", "on", "off")
	case 8:
		return r.about != nil && set(t, r, "require_identity = false is written", &r.waivesIdentity, !r.waivesIdentity)
	default:
		return r.about != nil && set(t, r, "bmc.serial", &r.serial, "", r.about.Serial, r.about.Serial)
	}
}

// insert keeps names and keys unique, as an inventory's own checks would.
func (c *config) insert(r row, index int) bool {
	if len(c.rows) >= 3 || slices.ContainsFunc(c.rows, func(other row) bool {
		return other.name == r.name || other.key == r.key || r.about != nil && other.about == r.about
	}) {
		return false
	}
	c.rows = slices.Insert(c.rows, index, r)
	return true
}

func (t *turn) insertRow() bool {
	c := &t.current.config
	free := slices.DeleteFunc(t.servers(), func(n *node) bool { return slices.ContainsFunc(c.rows, func(r row) bool { return r.about == n }) })
	if len(free) == 0 {
		return false
	}
	n, b := pick(t.random, free...), pick(t.random, metal, metal, metal, vms, clones)
	if like := t.someRow(); like != nil && chance(t.random, 70) {
		b = like.block
	}
	if b != metal {
		n = nil
	}
	r, index := drawRow(t.random, b, n), pick(t.random, 0, t.random.IntN(len(c.rows)+1))
	// A new row is often a copy of its neighbour.
	if len(c.rows) > 0 && chance(t.random, 60) {
		r.release, r.ifInUse, r.allowReinstall = c.rows[0].release, c.rows[0].ifInUse, c.rows[0].allowReinstall
		if c.rows[0].serial == "" {
			r.serial = ""
		}
	}
	return c.insert(r, index) && t.tell("insert %s at position %d", r, index)
}

func (t *turn) takeRow() (taken row, found bool) {
	c := &t.current.config
	if len(c.rows) == 0 {
		return row{}, false
	}
	index := t.random.IntN(len(c.rows))
	taken = c.rows[index]
	c.rows = slices.Delete(c.rows, index, index+1)
	return taken, true
}

func (t *turn) dropRow() bool {
	r, found := t.takeRow()
	if found {
		t.current.dropped = append(t.current.dropped, r)
	}
	return found && t.tell("drop the row of %s", r.name)
}

func (t *turn) restoreRow() bool {
	ws := t.current
	index := t.random.IntN(len(ws.config.rows) + 1)
	for _, r := range slices.Backward(ws.dropped) {
		if ws.config.insert(r, index) {
			return t.tell("put the row of %s back, at position %d", r.name, index)
		}
	}
	return false
}

func (t *turn) otherWorkspace(fresh config) *workspace {
	if len(t.workspaces) == 1 {
		t.addWorkspace(fresh)
	}
	return t.workspaces[1-slices.Index(t.workspaces, t.current)]
}

func (t *turn) moveRow() bool {
	r, found := t.takeRow()
	if !found {
		return false
	}
	other := t.otherWorkspace(config{foreman: t.current.config.foreman, byCount: t.current.config.byCount})
	other.config.insert(r, 0)
	t.tell("move the row of %s to %s", r.name, other.name)
	if chance(t.random, 70) {
		t.apply()
	}
	t.current = other
	return t.tell("work in %s", other.name)
}

func (t *turn) changeWorkspace() bool {
	other := t.otherWorkspace(t.current.config.clone())
	shared := chance(t.random, 60)
	if shared {
		other.config = t.current.config.clone()
	}
	t.current = other
	return t.tell("work in %s; its configuration is the same: %t", other.name, shared)
}

func (t *turn) changeURL() bool {
	c := &t.current.config
	c.foreman = t.foreman(1 - slices.Index(t.foremans, c.foreman))
	return t.tell("url = %s", c.foreman.url)
}

func toggled(text, suffix string) string {
	if cut, had := strings.CutSuffix(text, suffix); had {
		return cut
	}
	return text + suffix
}

func (t *turn) rename(r *row) bool {
	ws, oldKey := t.current, r.key
	switch how := t.random.IntN(6); {
	case how == 0:
		r.tokenLabel = toggled(r.tokenLabel, "2")
		return t.tell("%s: rename the token's resource", r.name)
	case how == 1 && r.block == metal:
		r.name, r.key = toggled(r.name, "b"), toggled(r.key, "b")
		return t.tell("rename the host and its key %s to %s", oldKey, r.name)
	case ws.config.byCount:
		ws.config.byCount = false
		return t.tell("change count to for_each")
	case how == 2:
		r.key = toggled(r.key, "-x")
		moved := maps.Clone(ws.state)
		for _, at := range ws.state.addresses() {
			if to := (address{at.block, r.key, at.kind, at.label}); at.key == oldKey && moved[to] == nil {
				moved[to] = moved[at]
				delete(moved, at)
			}
		}
		ws.store(moved)
		return t.tell("rename the key %s to %s, with moved blocks", oldKey, r.key)
	default:
		r.key = toggled(r.key, "-x")
		return t.tell("rename the key %s to %s", oldKey, r.key)
	}
}

func (t *turn) exchange() bool {
	rows := t.current.config.rows
	if len(rows) < 2 {
		return false
	}
	index := t.random.IntN(len(rows) - 1)
	a, b := &rows[index], &rows[index+1]
	t.lastRow = index
	what := pick(t.random, "BMC addresses", "BMC addresses", "BMC addresses", "BMC addresses", "MACs", "MACs and BMCs", "positions")
	switch {
	case what == "positions":
		*a, *b = *b, *a
	case a.block != metal || b.block != metal:
		return false
	case what == "BMC addresses":
		a.address, b.address = b.address, a.address
	case what == "MACs":
		a.mac, b.mac = b.mac, a.mac
	default:
		a.mac, a.address, a.serial, b.mac, b.address, b.serial = b.mac, b.address, b.serial, a.mac, a.address, a.serial
	}
	return t.tell("exchange the %s of %s and %s", what, a.name, b.name)
}

func (t *turn) mistype(r *row) bool {
	if r.block != metal {
		return false
	}
	n := pick(t.random, slices.DeleteFunc(t.servers(), func(n *node) bool { return n == r.about })...)
	if chance(t.random, 65) {
		return set(t, r, "bmc.address", &r.address, n.address, n.address, n.address, n.address, "ipmi://127.0.0.1:6299")
	}
	return set(t, r, "mac", &r.mac, n.MAC, n.MAC, "02:00:00:00:00:99")
}

// corrected makes a row say what is true of its server.
func corrected(r row) row {
	if n := r.about; n != nil {
		r.mac, r.address = n.MAC, n.address
		if r.serial != "" {
			r.serial = n.Serial
		}
	}
	return r
}

func (t *turn) correct() bool {
	rows, changed := t.current.config.rows, false
	for index, r := range rows {
		rows[index] = corrected(r)
		if host := t.current.state[t.current.config.addresses(index)[0]]; host != nil && host.value["mac"] == r.mac && chance(t.random, 50) {
			rows[index].formerMAC, rows[index].formerSerial = "", ""
		}
		changed = changed || rows[index] != r
	}
	return changed && t.tell("correct the rows: %v", rows)
}

// pointAtVM gives a row the uuid of a stopped VM with data, as after a restore from a backup.
func (t *turn) pointAtVM(r *row) bool {
	if r.block != vms {
		return false
	}
	s := t.current.config.foreman
	vm := s.AddVM(s.vmSeed.LibvirtID, fmt.Sprint("restored", len(t.nodes)))
	t.findVMs(s, nil)
	vm.Machine.SetData(true)
	t.observe(nil)
	r.uuid = vm.UUID
	return t.tell("%s: uuid = that of the stopped VM %s", r.name, vm.Name)
}
