package model

import (
	"fmt"
	"slices"
	"strings"
)

// This file judges what happens to the machines: the loss of data and the loss of power.

// violation is a broken rule. Its kind is the same in every history that breaks the rule in that way.
type violation struct{ kind, detail string }

func (w *world) require(holds bool, kind, format string, args ...any) {
	if !holds && w.violation == nil && !w.excused(kind) {
		found := &violation{kind, fmt.Sprintf(format, args...)}
		w.log(0, "!!! %s: %s", found.kind, found.detail)
		w.violation = found
	}
}

// exposure is the provider's part in a build. It is judged when the host is armed or booted, and counts when data is lost.
type exposure struct {
	node *node
	data int
	// objection is nil if the data may go.
	objection *violation
	consented bool
}

// expose notes that an operation has made a record's machine liable to be installed.
func (w *world) expose(op *operation, r *record) {
	n := r.node()
	if n == nil || r.arming == nil {
		return
	}
	if !n.isVM {
		n.network = r.foreman
	}
	sign := op.signOfData(n, r)
	e := &exposure{node: n, data: n.data, consented: sign != ""}
	r.arming.exposure = e
	detail := fmt.Sprintf("%s, by %s", n.Name, op)
	switch {
	case sign == "":
	case !op.applies(tokenType) || !op.consents(n, r):
		e.objection = &violation{"rule 4: data is lost without consent, though " + sign, detail}
	case !op.announced(r, "ERASE") && !op.showsErasure():
		e.objection = &violation{"rule 4: data is lost, and the plan did not say so", detail}
	}
}

func (w *world) judgeErasure(n *node, install *arming) {
	switch e := install.exposure; {
	case e == nil || e.node != n || e.data != n.data:
	case e.objection != nil:
		w.require(false, e.objection.kind, "%s", e.objection.detail)
	case e.consented:
		w.seen[erasuresWithConsent]++
	}
}

// consents reports whether the token's row allows this machine to be erased.
func (op *operation) consents(n *node, r *record) bool {
	now := op.row
	if !n.isVM && now.mac != n.MAC || n.isVM && !op.p.planned.isRowOf(now, n) {
		return false
	}
	if op.consent(r) != (consent{}) {
		return true
	}
	// An interrupted install is continued under the consent that it began with.
	wish := r.wish
	return wish != nil && wish.release == now.release && (wish.consent.reinstall && now.allowReinstall || wish.consent.erase && now.ifInUse == "erase")
}

// consent says which of allow_reinstall and if_in_use apply to a token's operation.
type consent struct{ reinstall, erase bool }

func (op *operation) consent(r *record) consent {
	return consent{
		reinstall: op.row.allowReinstall && op.prior != nil && op.priorTrigger("release") != op.row.release,
		erase:     op.row.ifInUse == "erase" && (op.prior == nil || r.vm() != nil && op.prior.record != r),
	}
}

func (op *operation) priorTrigger(name string) (value int) {
	triggers, _ := op.prior.value["triggers"].(object)
	_, _ = fmt.Sscan(fmt.Sprint(triggers[name]), &value) // the model writes only numbers
	return value
}

// announced reports whether the plan had one of the words in a warning about this host.
func (op *operation) announced(r *record, words ...string) bool {
	has := func(text string, parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return part != "" && strings.Contains(text, part) })
	}
	_, bmc, _ := strings.Cut(op.row.address, "://")
	names := []string{op.row.name, r.shortName(), bmc, op.p.planned.nameBefore(r)}
	return slices.ContainsFunc(op.p.planned.warnings, func(warning string) bool { return has(warning, words...) && has(warning, names...) })
}

// showsErasure reports whether the planned value of on_apply said that the machine is erased.
func (op *operation) showsErasure() bool {
	onApply, _ := op.planned["on_apply"].(string)
	return strings.Contains(onApply, "ERASE")
}

// nameBefore is the name that the plan's state had for a record.
func (p *plan) nameBefore(r *record) string {
	for _, at := range p.prior.addresses() {
		if host := p.prior[at]; at.kind == hostType && host.record == r {
			name, _, _ := strings.Cut(fmt.Sprint(host.value["name"]), ".")
			return name
		}
	}
	return ""
}

// rowOfVM finds the row with the VM's uuid, or with the name that its host had before the plan.
func (p *plan) rowOfVM(n *node) (found row, exists bool) {
	name := ""
	if r := n.network.recordOf(n); r != nil {
		if name = p.nameBefore(r); name == "" {
			name = r.shortName()
		}
	}
	for _, r := range p.config.rows {
		if r.block != metal && (r.uuid == n.UUID || r.name == name) {
			return r, true
		}
	}
	return row{}, false
}

// isRowOf is also true of any row if the VM's own is gone, as after the host is given another name.
func (p *plan) isRowOf(r row, n *node) bool {
	own, exists := p.rowOfVM(n)
	return !exists || own.name == r.name || r.uuid == n.UUID
}

func (w *world) judgeDestruction(op *operation, n *node) {
	if op == nil || !n.hasData {
		return
	}
	made := op.p.planned
	own, exists := made.rowOfVM(n)
	replaced := own.name == made.replace || own.uuid != "" && own.uuid != n.UUID
	// A failed create leaves its host tainted, and the plan that replaces it is the user's to read.
	tainted := op.prior != nil && op.prior.tainted
	w.require(!exists || replaced || tainted, "rule 4: a VM with data is destroyed, and its row is still there", "%s, by %s", n.Name, op)
	if r := n.network.recordOf(n); r != nil {
		said := op.announced(r, "destroyed", "ERASE") || op.showsErasure()
		w.require(said, "rule 4: a VM with data is destroyed, and the plan did not say so", "%s, by %s", n.Name, op)
	}
}

// means reports whether the operation's row is about this machine.
func (op *operation) means(n *node) bool {
	r := op.row
	if n.isVM {
		return op.p.planned.isRowOf(r, n)
	}
	return r.about == n || r.mac == n.MAC || r.serial == n.Serial || op.kind == wipeType && r.wipe.serial == n.Serial
}

func (w *world) judgePowerLoss(op *operation, n *node) {
	if !op.means(n) {
		named := op.p.config.foreman.recordWhere(func(r *record) bool { return r.names == n }) != nil
		waived := op.row.waivesIdentity && op.row.serial == "" && !n.redfish && !n.isVM && !named
		w.require(waived, "rule 10: the wrong machine loses its power to the "+op.kind+" of a host that "+op.record.past(), "%s, by %s", n.Name, op)
		return
	}
	op.cycled = true
	r := op.record
	if r == nil {
		return
	}
	if op.applies(tokenType) && n.install != nil && n.install == r.arming && n.install.wish != nil && op.row.boot != "none" {
		again := n.install.wish.release == op.row.release && n.install.booted
		w.require(!again, "rule 3: an install that is under way is started again", "%s, by %s", n.Name, op)
	}
	if op.applies(rebootType) {
		w.seen[restarts]++
		w.require(op.prior != nil && op.priorTrigger("kernel") != op.row.kernel, "rule 3: a restart with no change of triggers", "%s", op)
		w.require(r.restarted != op.row.kernel, "rule 3: a second restart for one change of triggers", "%s, by %s", n.Name, op)
	}
}

// past tells apart the ways in which a host can have come by a wrong identity.
func (r *record) past() string {
	switch {
	case r != nil && len(r.reports) > 0:
		return "has reported an install"
	case r != nil && r.wasAdopted:
		return "was adopted"
	default:
		return "was never installed"
	}
}

// noteStart follows a power-on of the provider's that has taken effect.
func (w *world) noteStart(op *operation, n *node) {
	op.started = n
	if op.applies(rebootType) && op.record != nil && op.means(n) {
		op.record.restarted = op.row.kernel
	}
}
