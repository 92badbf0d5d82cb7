package model

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// This file has the steps that other people and accidents take.

var events = []move{
	{"lose the state", 3, (*turn).loseState},
	{"restore an old state", 6, (*turn).restoreState},
	{"taint a token", 2, (*turn).taintToken},
	{"power the rack off", 4, (*turn).switchRackOff},
	{"power off", 12, onNode((*turn).switchOff)},
	{"power on", 6, onNode((*turn).switchOn)},
	{"boot from the network", 6, onNode((*turn).bootFromNetwork)},
	{"end an install", 10, (*turn).endInstalls},
	{"put to use", 4, onNode((*turn).putToUse)},
	{"swap a board", 3, onNode((*turn).swapBoard)},
	{"cancel a build", 12, (*turn).cancelBuild},
	{"arm", 2, onRecord((*turn).arm)},
	{"reinstall by hand", 3, onRecord((*turn).reinstallByHand)},
	{"delete a marker", 4, onRecord((*turn).deleteMarker)},
	{"delete a record", 4, onRecord((*turn).deleteRecord)},
	{"make a record", 1, onNode((*turn).makeRecord)},
	{"let time pass", 3, (*turn).letTimePass},
}

// onNode prefers the machines that the configuration is about.
func onNode(event func(*turn, *node) bool) func(*turn) bool {
	return func(t *turn) bool {
		n := pick(t.random, t.nodes...)
		if r := t.someRow(); r != nil && chance(t.random, 80) {
			if n = r.about; n == nil {
				n = t.nodeWhere(func(n *node) bool { return n.madeFor != nil && n.madeFor.shortName() == r.name })
			}
		}
		return n != nil && !n.destroyed && event(t, n)
	}
}

func onRecord(event func(*turn, *record) bool) func(*turn) bool {
	return func(t *turn) bool {
		live := slices.DeleteFunc(slices.Clone(t.current.config.foreman.records), func(r *record) bool { return r.deleted })
		return len(live) > 0 && event(t, pick(t.random, live...))
	}
}

func (t *turn) loseState() bool {
	had := len(t.current.state) > 0
	t.current.store(state{})
	return had && t.tell("the state is lost")
}

func (t *turn) restoreState() bool {
	ws := t.current
	if len(ws.backups) == 0 {
		return false
	}
	age := min(len(ws.backups), pick(t.random, 1, 1, 2, 3, 4))
	ws.store(ws.backups[len(ws.backups)-age])
	return t.tell("the state of %d runs ago is restored", age)
}

func (t *turn) taintToken() bool {
	ws := t.current
	tokens := slices.DeleteFunc(ws.state.addresses(), func(at address) bool { return at.kind != tokenType })
	if len(tokens) == 0 {
		return false
	}
	at, next := pick(t.random, tokens...), state{}
	for other, resource := range ws.state {
		next[other] = new(*resource)
	}
	next[at].tainted = true
	ws.store(next)
	return t.tell("taint %s", at)
}

func (t *turn) switchRackOff() bool {
	for _, n := range t.nodes {
		n.powerOff()
	}
	t.observe(nil)
	return t.tell("the whole rack is turned off")
}

func (t *turn) switchOff(n *node) bool {
	if !n.on {
		return false
	}
	t.tell("someone turns %s off", n.Name)
	n.powerOff()
	t.observe(nil)
	return true
}

func (t *turn) switchOn(n *node) bool {
	if n.on {
		return false
	}
	t.tell("someone turns %s on", n.Name)
	t.fate = hangs
	n.PowerOn()
	t.observe(nil)
	return true
}

func (t *turn) bootFromNetwork(n *node) bool {
	t.tell("someone boots %s from the network", n.Name)
	t.netboot(n)
	return true
}

func (w *world) netboot(n *node) {
	w.fate = hangs
	n.powerOff()
	w.observe(nil)
	n.SetOverride(machine.Override{Device: machine.Network})
	n.PowerOn()
	w.observe(nil)
}

func (t *turn) endInstalls() bool {
	n := t.nodeWhere(func(n *node) bool { return n.install != nil })
	if n == nil {
		return false
	}
	t.tell("the installer of %s gets to its end", n.Name)
	t.endInstall(n, pick(t.random, finishes, finishes, finishes, fails))
	return true
}

// putToUse is a system that is installed by other means. If Foreman has the machine, its agent sends facts.
func (t *turn) putToUse(n *node) bool {
	if n.install != nil || slices.ContainsFunc(t.foremans, func(s *server) bool { return s.recordOf(n) != nil && s.recordOf(n).armed }) {
		return false
	}
	t.tell("someone puts %s to use", n.Name)
	n.PowerOn()
	n.fill()
	t.observe(nil)
	for _, s := range t.foremans {
		if r := s.recordOf(n); r != nil {
			s.admin(http.MethodPost, "/api/hosts/facts",
				fmt.Sprintf(`{"name": %q, "facts": {"operatingsystem": "LabOS", "operatingsystemrelease": "9", "uptime_seconds": "%d"}}`, r.name, n.data))
			n.addEvidence(r, false, "Foreman had facts from it")
		}
	}
	return true
}

// swapBoard keeps the disk. The operator corrects the row, and may say what has happened.
func (t *turn) swapBoard(n *node) bool {
	if n.isVM {
		return false
	}
	old, board, stated := n.Board(), t.newBoard(), chance(t.random, 75)
	t.tell("the board of %s is swapped for %s %s; the row is corrected, and says so: %t", n.Name, board.MAC, board.Serial, stated)
	n.powerOff()
	n.SwapBoard(board.MAC, board.Serial, board.UUID)
	t.observe(nil)
	for _, s := range t.foremans {
		for _, r := range s.records {
			if r.names == n {
				r.names = nil
			}
		}
	}
	for index, r := range t.current.config.rows {
		if r.about == n {
			if stated {
				r.formerMAC, r.formerSerial = old.MAC, old.Serial
			}
			t.current.config.rows[index] = corrected(r)
		}
	}
	return true
}

func (r *record) setBuild(build bool) {
	r.foreman.admin(http.MethodPut, r.path(), fmt.Sprintf(`{"host": {"build": %t}}`, build))
}

func (t *turn) cancelBuild() bool {
	r := t.current.config.foreman.recordWhere(func(r *record) bool { return r.armed })
	if r == nil {
		return false
	}
	t.tell("someone cancels the build of %s", r.name)
	r.setBuild(false)
	if n := r.node(); n != nil && chance(t.random, 60) {
		t.endInstall(n, finishes)
	}
	return true
}

func (t *turn) arm(r *record) bool {
	if r.armed {
		return false
	}
	t.tell("someone arms %s", r.name)
	r.setBuild(true)
	return true
}

func (t *turn) reinstallByHand(r *record) bool {
	n := r.node()
	if n == nil || r.armed {
		return false
	}
	t.tell("someone reinstalls %s", r.name)
	r.setBuild(true)
	t.netboot(n)
	t.sleep(time.Second)
	t.endInstall(n, finishes)
	return true
}

func (t *turn) deleteMarker(r *record) bool {
	name := pick(t.random, buildMarker, buildMarker, buildMarker, rebootMarker, "every parameter")
	if name == "every parameter" {
		r.foreman.admin(http.MethodPut, r.path(), `{"host": {"host_parameters_attributes": []}}`)
	} else if r.foreman.admin(http.MethodDelete, r.path()+"/parameters/"+name, "").Code != http.StatusOK {
		return false
	}
	if name != rebootMarker {
		r.wish, r.names, r.adoptedSerial = nil, nil, ""
	}
	if name != buildMarker {
		r.restarted = 0
	}
	return t.tell("someone deletes %s of %s", name, r.name)
}

func (t *turn) deleteRecord(r *record) bool {
	t.tell("someone deletes the record %s", r.name)
	r.foreman.admin(http.MethodDelete, r.path(), "")
	return true
}

func (t *turn) makeRecord(n *node) bool {
	s := t.current.config.foreman
	if n.isVM || s.recordOf(n) != nil {
		return false
	}
	name := pick(t.random, n.Name, "other-"+n.Name)
	t.tell("someone records %s as %s", n.Name, name)
	s.addRecord(name, n.MAC)
	return true
}

// letTimePass outlasts a build token.
func (t *turn) letTimePass() bool {
	t.tell("seven hours pass")
	t.sleep(7 * time.Hour)
	return true
}
