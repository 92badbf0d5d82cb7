package model

import (
	"cmp"
	"fmt"
	"strings"
)

// This file judges wipes.

// wipeOrder is what a wipe last stored on a record.
type wipeOrder struct {
	wipe
	by        string
	announced bool
	// sent is true once the provider has sent the power-on.
	sent bool
}

func (w *world) noteWipeMarker(op *operation, r *record, body string) {
	op.wroteMarker = true
	// The wipe's marker takes the place of the token's.
	r.wishBeforeWipe = cmp.Or(r.wish, r.wishBeforeWipe)
	r.wish, r.adoptedSerial = nil, ""
	if strings.Contains(body, `\"start\":\"pending\"`) && !strings.Contains(body, `\"released\"`) && !strings.Contains(body, `\"outcome\"`) {
		r.order = &wipeOrder{wipe: op.row.wipe, by: op.String(), announced: op.announcedWipe(r)}
	}
	if n := r.node(); n != nil && !strings.Contains(body, `\"outcome\":\"blank\"`) {
		n.addEvidence(r, true, "a wipe of it did not succeed")
	}
}

func (op *operation) announcedWipe(r *record) bool {
	_, disrupts := op.planned["disruption"].(unknown)
	bySerial := strings.Contains(strings.Join(op.p.planned.warnings, "\n"), "ERASE every disk of the machine with serial number "+op.row.wipe.serial)
	return disrupts && (bySerial || op.announced(r, "ERASE"))
}

// judgeWipe is asked at the first request by which a wipe arms, boots or erases.
func (w *world) judgeWipe(op *operation, r *record) {
	if op.began {
		return
	}
	op.began = true
	n, now := op.reaches(), op.row.wipe
	w.require(n != nil && n.Serial == now.serial, "rule 4: a wipe acts on a machine whose serial number it does not have", "%s", op)
	w.require(op.announcedWipe(r), "rule 9: a wipe that the plan did not name", "%s", op)
	w.require(op.prior == nil || op.priorTrigger("ticket") != now.ticket, "rule 3: a wipe for the triggers that the state holds", "%s", op)
	if _, known := op.planned["host_id"].(int64); known && n != nil && n.hasData {
		w.require(len(r.reports) == op.p.planned.reports[r], "rule 9: a plan from before the last install wipes the machine", "%s", op)
	}
}

// judgeWipeStart is asked when a machine begins to erase its disks.
func (w *world) judgeWipeStart(n *node, r *record) {
	w.seen[wipes]++
	if r == nil || r.order == nil {
		w.require(r == nil, "rule 1: a machine is wiped, and no wipe asked for it", "%s", n.Name)
		return
	}
	order := r.order
	w.require(order.serial == n.Serial, "rule 4: a machine is wiped without consent", "%s, by %s", n.Name, order.by)
	w.require(order.announced, "rule 4: a machine is wiped, and the plan did not say so", "%s, by %s", n.Name, order.by)
	// A script that is cut short may be booted again, so what counts is data that came after the first start.
	key := fmt.Sprint(r.foreman.url, order.serial, order.ticket)
	if data, had := n.wipedFor[key]; had && n.hasData {
		w.require(data == n.data, "rule 3: a second wipe for one value of triggers erases later data", "%s, by %s", n.Name, order.by)
	}
	if order.sent {
		if n.wipedFor == nil {
			n.wipedFor = map[string]int{}
		}
		n.wipedFor[key] = n.data
	}
}

func (w *world) judgeWipeCommand(op *operation, r *record, command string) {
	w.judgeWipe(op, r)
	starts := command == powerOn || strings.HasPrefix(command, eraseDrive)
	if starts && r.order != nil {
		r.order.sent = true
	}
	w.require(command != powerOn || r.armed || r.deleted, "rule 5: a machine is started while its host is not armed", "%s", op)
}

func (w *world) judgeWipeOutcome(op *operation, r *record, succeeded, armed bool) {
	n := w.nodeWhere(func(n *node) bool { return n.Serial == op.row.wipe.serial })
	switch {
	case w.racing, n == nil, op.prior != nil && op.priorTrigger("ticket") == op.row.wipe.ticket:
	case !succeeded:
		w.require(!armed || !op.began || saysArmed.MatchString(op.said), "rule 5: a failure leaves the host armed in silence", "%s", op)
	case op.began:
		w.require(!n.hasData && !n.on && !r.armed, "rule 6: a wipe succeeds, and the machine is not blank, off and unarmed", "%s", op)
	default:
		w.require(!n.hasData || len(n.evidence) == 0, "rule 6: a wipe succeeds, and Foreman shows data", "%s", op)
	}
}
