package model

import (
	"regexp"
	"slices"
	"strings"

	"terraform-provider-foreman/lab/fault"
)

// This file judges what the user is told.

var saysArmed = regexp.MustCompile(`(is|be|still|stays|remains) (armed|in build mode)`)

func (w *world) judgeRefresh(op *operation, removed bool) {
	if r := op.prior.record; r != nil && r == op.record && !r.deleted && !r.takenOver {
		w.require(!removed && !strings.Contains(op.said, "no longer in Foreman"), "rule 7: a host that exists is taken for deleted", "%s", op)
	}
}

func (w *world) judgePlan(p *process, made *plan) {
	for _, c := range made.changes {
		host := made.prior[c.host]
		if c.kind != tokenType || c.action == destroy || host == nil || made.plannedValue(c.host)["id"] != host.value["id"] {
			continue
		}
		if r := host.record; r != nil && r.foreman == p.config.foreman && r.armed && !w.armInFlight(r) && len(w.late) == 0 {
			w.require(saysArmed.MatchString(p.said()), "rule 5: a plan is silent about an armed host", "%s", r.name)
		}
	}
}

// judgeOutcome sees each create, update and delete that the provider lives to finish.
func (w *world) judgeOutcome(op *operation, succeeded bool) {
	r := op.record
	if r == nil || r.deleted {
		if op.applies(hostType) && succeeded && !w.racing {
			w.require(false, "rule 6: a host is reported, and Foreman does not have it", "%s", op)
		}
		return
	}
	if w.isCluster() && op.applies(tokenType) && !succeeded {
		w.noteGivenUp(op)
	}
	if succeeded {
		w.judgeBIOSSuccess(op)
		w.judgeAccountSuccess(op)
	}
	own := op.prior == nil || op.prior.record == r
	w.require(!own || !strings.Contains(op.said, "no longer in Foreman"), "rule 7: a host that exists is taken for deleted", "%s", op)
	armed := r.armed || w.armInFlight(r) && op.sentArm
	switch {
	case op.applies(hostType) && succeeded && op.prior == nil:
		w.judgeOwnership(op, r)
	case op.applies(wipeType):
		w.judgeWipeOutcome(op, r, succeeded, armed)
	case op.applies(tokenType) && succeeded:
		w.judgeTokenSuccess(op, r)
	case w.racing:
		// The other run may have changed the host since.
	case op.applies(tokenType):
		w.judgeTokenFailure(op, r, armed)
	case !succeeded:
	case op.kind == tokenType && own:
		renamed := slices.ContainsFunc(op.p.planned.changes, func(c change) bool {
			return c.kind == tokenType && c.action == create || c.kind == hostType && c.action == destroy && c.key == op.key
		})
		w.require(!armed || renamed || saysArmed.MatchString(op.p.said()), "rule 5: a destroy leaves the host armed in silence", "%s", op)
	case op.applies(readyType) && op.result["status"] == "installed" && r.wish != nil && !op.p.planned.noRefresh:
		w.require(slices.Contains(r.reports[r.wish.reportsBefore:], true), "rule 6: a wait succeeds, and no install has", "%s", op)
	case op.applies(powerType), op.applies(rebootType):
		w.judgePower(op)
	}
}

func (w *world) judgeTokenSuccess(op *operation, r *record) {
	now, wish, n := op.row, r.wish, r.node()
	if wish == nil && now.recordOnly && r.wishBeforeWipe != nil && r.wishBeforeWipe.release == now.release {
		return
	}
	if op.prior == nil || op.priorTrigger("release") != now.release {
		w.require(w.racing || wish != nil && wish.release == now.release, "rule 6: new triggers are stored, and Foreman does not have them", "%s", op)
	}
	if wish == nil || wish.release != now.release {
		return
	}
	switch {
	case w.racing:
	case op.began && now.boot == "none":
		w.require(r.armed || wish.startedOn != nil, "rule 6: the token succeeds, and the host is not armed", "%s", op)
	case op.began && n != nil && n == op.reaches():
		w.require(wish.startedOn == n || r.armed && n.selfTest != nil, "rule 6: the token succeeds, and no install has started", "%s", op)
	}
	if !op.wroteMarker || op.failedWrite {
		return
	}
	adopted := op.result["status"] == "adopted"
	if op.mayHaveStarted || adopted {
		wish.certain, wish.adopted = true, adopted
	}
	r.adoptedSerial = ""
	if adopted {
		r.adoptedSerial = now.serial
		w.seen[adoptions]++
		r.wasAdopted = true
	}
	if n != nil && !n.isVM && now.serial == n.Serial && now.address == n.address && op.p.identified[n] {
		r.names = n
	}
}

func (w *world) judgeTokenFailure(op *operation, r *record, armed bool) {
	p, said := op.p, op.said
	if !op.began {
		said = p.said()
	}
	mine := op.began || op.prior != nil && op.prior.record == r
	w.require(!armed || !mine || saysArmed.MatchString(said), "rule 5: a failure leaves the host armed in silence", "%s", op)
	if op.sentArm && !op.mayHaveStarted && p.struck != foremanServer {
		w.seen[failedBoots]++
		w.require(!armed, "rule 5: the boot surely failed, and the host is still armed", "%s", op)
	}
	if t := p.trouble; op.sentArm && p.struck == foremanServer && t.fault == fault.ServerError && t.lasts <= shortOutage && t.then == "" {
		n := op.reaches()
		w.require(!armed || n == nil || n.on, "rule 8: a short outage leaves the machine off and armed", "%s", op)
	}
}

func (w *world) judgePower(op *operation) {
	n, now := op.reaches(), op.row
	changed := op.prior == nil || op.prior.value["state"] != now.power
	switch {
	case op.kind == rebootType:
		wanted := op.prior != nil && op.priorTrigger("kernel") != now.kernel && op.record.restarted != now.kernel
		startedByOthers := n != nil && n.on && op.record.seenOffFor == now.kernel
		w.require(!wanted || op.started != nil || startedByOthers || n != nil && !op.means(n), "rule 6: a restart is reported, and did not happen", "%s", op)
	case !changed:
	case n == nil:
		w.require(false, "rule 6: a power state is reported for a machine that cannot be reached", "%s", op)
	default:
		w.require(n.on == (now.power == "on"), "rule 6: a power state is reported, and is not so", "%s", op)
		w.require(op.means(n) || !n.redfish && now.serial == "", "rule 6: a power state is reported for a machine that the BMC shows to be another", "%s", op)
	}
}
