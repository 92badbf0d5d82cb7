package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/lab/fault"
)

// This file has the steps that run Terraform.

var runs = []move{
	{"apply", 50, (*turn).apply},
	{troubledApply, 20, (*turn).applyWithTrouble},
	{slowApply, 5, (*turn).applyWithSlowInstalls},
	{"save a plan", 6, (*turn).savePlan},
	{"apply a saved plan", 8, (*turn).applySavedPlan},
	{"apply twice at once", 6, (*turn).applyTwice},
	{"replace a host", 2, (*turn).replaceHost},
	{"import", 6, (*turn).importHosts},
}

// run is how one command of the CLI goes.
type run struct {
	planOptions
	seed                    uint64
	fate                    fate
	planTrouble, trouble    trouble
	remoteState, keepsEdits bool
}

func (r run) String() string {
	var parts []string
	add := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	add(r.noRefresh, "-refresh=false")
	add(r.replace != "", "-replace of "+r.replace)
	add(r.target != "", "-target of "+r.target)
	add(r.planTrouble != trouble{}, "in the plan, "+r.planTrouble.String())
	add(r.trouble != trouble{}, r.trouble.String())
	add(r.remoteState && r.trouble.then == kill, "the state is not saved")
	add(r.fate != finishes, "installs "+string(r.fate))
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

func (t *turn) drawRun() run {
	r := t.random
	drawn := run{seed: r.Uint64(), fate: pick(r, finishes, finishes, finishes, finishes, finishes, finishes, hangs, fails), keepsEdits: chance(r, 15)}
	drawn.noRefresh, drawn.remoteState = chance(r, 8), chance(r, 30)
	if t.isCluster() {
		// Each member has a fate of its own.
		drawn.fate = finishes
	}
	switch next, odds := drawTrouble(r), r.IntN(100); {
	case t.calm:
		drawn.noRefresh = false
	case odds < 4:
		drawn.planTrouble = next
		drawn.planTrouble.among = pick(r, anyRequest, bmcRequests)
	case odds < 15:
		drawn.trouble = next
	}
	return drawn
}

func drawTrouble(r *rand.Rand) trouble {
	drawn := trouble{
		among: pick(r, fromTheArm, fromTheArm, writes, writes, anyRequest, fromTheStart, bmcRequests),
		fault: pick(r, fault.None, fault.None, fault.Late, fault.Refused, fault.ServerError, fault.DoneButError, fault.ReplyLost, dropped, misleading),
		then:  pick(r, kill, "", "", "", interrupt, installsEnd),
		lasts: pick(r, 0, 0, 0, shortOutage, longOutage),
	}
	if drawn.fault == fault.None {
		drawn.then, drawn.lasts = pick(r, kill, kill, interrupt), 0
	}
	if chance(r, 8) {
		drawn = trouble{among: fromTheClaim, fault: fault.Late, then: kill}
	}
	usualCount := map[requestClass]int{fromTheClaim: 1, fromTheStart: 2, fromTheArm: 8, writes: 8, bmcRequests: 12, anyRequest: 24}
	drawn.at = r.IntN(1 + r.IntN(2*usualCount[drawn.among]))
	return drawn
}

func (w *world) plan(ws *workspace, r run) (made *plan) {
	p := w.startProcess(ws, ws.config.clone(), ws.name, r.seed, r.planTrouble)
	p.start(func() {
		if planned := p.plan(r.planOptions); !p.dead {
			made = planned
		}
	})
	p.wait()
	w.seen[plans]++
	switch {
	case made != nil:
		ws.accepted = ws.config.clone()
	case r.planTrouble == trouble{}:
		w.seen[refusedPlans]++
		if !r.keepsEdits {
			w.answerRefusal(ws, strings.Join(p.errors, "\n"), p.random)
		}
	}
	return made
}

// answerRefusal is what the operator does about a plan that failed. Without it, most of a history would meet the same refusal.
func (w *world) answerRefusal(ws *workspace, said string, r *rand.Rand) {
	if chance(r, 60) && (ws.config.foreman != ws.accepted.foreman || !slices.Equal(ws.config.rows, ws.accepted.rows)) {
		w.log(1, "the edits since the last good plan are undone")
		ws.config = ws.accepted.clone()
		return
	}
	if strings.Contains(said, "provider's url") {
		ws.config.foreman = w.foreman(1 - slices.Index(w.foremans, ws.config.foreman))
	}
	for index, row := range ws.config.rows {
		row = corrected(row)
		if strings.Contains(said, "set bmc.serial") && row.about != nil {
			row.serial = row.about.Serial
		}
		if strings.Contains(said, `if_in_use = "adopt"`) && row.ifInUse == "" {
			row.ifInUse = pick(r, "adopt", "adopt", "erase")
		}
		row.allowReinstall = row.allowReinstall || strings.Contains(said, "allow_reinstall = true") && chance(r, 70)
		ws.config.rows[index] = row
	}
	w.log(1, "the advice is followed: %s %v", ws.config.foreman.url, ws.config.rows)
}

// startApply returns a function that waits for the apply, stores its state and reports whether it succeeded.
func (w *world) startApply(made *plan, origin string, r run) (finish func() bool) {
	w.fate = r.fate
	ws, succeeded := made.workspace, false
	if !slices.ContainsFunc(made.changes, func(c change) bool { return c.action != noChange }) {
		return func() bool {
			ws.store(made.prior)
			return true
		}
	}
	w.seen[applies]++
	w.log(1, "Applying:")
	p := w.startProcess(ws, made.config, origin, r.seed+1, r.trouble)
	finished := false
	p.start(func() {
		ok := p.apply(made)
		succeeded, finished = ok && !p.dead, !p.dead
	})
	return func() bool {
		p.wait()
		if finished || !r.remoteState {
			ws.store(p.state)
		}
		return succeeded
	}
}

func (w *world) terraform(ws *workspace, r run) bool {
	open := w.openTurns(ws.config)
	made := w.plan(ws, r)
	succeeded := made != nil && w.startApply(made, ws.name, r)()
	if made != nil && r.trouble == (trouble{}) && !r.noRefresh {
		w.judgeRollout(made, open, succeeded)
	}
	w.settle(ws, r)
	return succeeded
}

// settle is the time after a run.
func (w *world) settle(ws *workspace, r run) {
	// The user is quicker than a Foreman that is still arming a host.
	if slices.ContainsFunc(w.late, func(late lateRequest) bool { return w.armInFlight(late.record) }) &&
		!slices.ContainsFunc(w.late, func(late lateRequest) bool { return late.Write && !isArm(late.Request) && time.Now().Before(late.due) }) {
		w.log(1, "apply again at once")
		w.seen[appliesDuringLateArm]++
		again := run{seed: r.seed + 2, fate: r.fate, keepsEdits: true}
		if made := w.plan(ws, again); made != nil {
			w.startApply(made, ws.name, again)()
		}
	}
	w.awaitLateRequests()
	w.sleep(10 * time.Second)
}

func (t *turn) apply() bool { return t.applyAs(t.drawRun()) }

func (t *turn) applyAs(r run) bool {
	t.tell("apply%s", r)
	t.terraform(t.current, r)
	return true
}

func (t *turn) applyWithTrouble() bool {
	r := t.drawRun()
	if !t.calm {
		r.trouble = drawTrouble(t.random)
	}
	return t.applyAs(r)
}

func (t *turn) applyWithSlowInstalls() bool {
	r := t.drawRun()
	r.fate = hangs
	return t.applyAs(r)
}

func (t *turn) replaceHost() bool {
	row := t.someRow()
	if row == nil {
		return false
	}
	r := t.drawRun()
	r.replace = row.name
	return t.applyAs(r)
}

func (t *turn) savePlan() bool {
	r := t.drawRun()
	r.trouble, r.fate = trouble{}, finishes
	t.tell("save a plan%s", r)
	t.current.saved = t.plan(t.current, r)
	t.awaitLateRequests()
	return true
}

// applySavedPlan also stands for a replay, since the plan is kept and brings its own state.
func (t *turn) applySavedPlan() bool {
	ws := t.current
	if ws.saved == nil {
		return t.apply()
	}
	r := t.drawRun()
	r.planOptions, r.planTrouble = planOptions{}, trouble{}
	t.tell("apply the saved plan, on the state that it was made from%s", r)
	t.seen[savedPlans]++
	t.startApply(ws.saved, ws.name, r)()
	t.settle(ws, r)
	return true
}

// applyTwice applies two copies of one state, or two workspaces, at the same time.
func (t *turn) applyTwice() bool {
	first, second := t.current, pick(t.random, t.current, pick(t.random, t.workspaces...))
	origin := second.name + pick(t.random, "", " in another directory")
	a, b := t.drawRun(), t.drawRun()
	a.planTrouble, b.planTrouble, b.trouble, b.fate = trouble{}, trouble{}, trouble{}, a.fate
	if a.trouble.fault == fault.Late {
		a.trouble.fault = fault.ReplyLost
	}
	delay := pick(t.random, 0, 0, 100*time.Millisecond, 4*time.Second, 10*time.Second)
	t.tell("apply%s, and %s later %s%s", a, delay, origin, fmt.Sprint(" too", b))
	planA, planB := t.plan(first, a), t.plan(second, b)
	if planA == nil || planB == nil {
		return true
	}
	t.racing = true
	t.seen[races]++
	finishA := t.startApply(planA, first.name, a)
	t.sleep(delay + time.Microsecond)
	finishB := t.startApply(planB, origin, b)
	finishA()
	finishB()
	t.racing = false
	t.settle(first, a)
	return true
}

// importHosts imports the record of each row that the state lacks, by its name.
func (t *turn) importHosts() bool {
	ws, imported := t.current, false
	for index, row := range ws.config.rows {
		at := ws.config.addresses(index)[0]
		r := ws.config.foreman.recordWhere(func(r *record) bool { return r.shortName() == row.name })
		if r == nil || ws.state[at] != nil || slices.ContainsFunc(ws.state.addresses(), func(other address) bool { return ws.state[other].record == r }) {
			continue
		}
		imported = true
		t.tell("import %s as %s", r.name, at)
		t.seen[imports]++
		p := t.startProcess(ws, ws.config.clone(), ws.name, 0, trouble{})
		p.start(func() { p.importHost(at, r) })
		p.wait()
	}
	return t.apply() || imported
}
