package model

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/power"
)

// This file judges each request as it is sent, whatever then becomes of it.

func (w *world) judgeRequest(op *operation, request fault.Request) {
	if n := op.reaches(); n != nil && n.on && op.started != n {
		op.foundOn = true
	}
	if !request.Write {
		return
	}
	if op.firstWrite.IsZero() {
		op.firstWrite = time.Now()
	}
	if op.applies(tokenType) && op.p.firstTurnAt.IsZero() {
		op.p.firstTurnAt = time.Now()
	}
	if op.phase != applying {
		w.require(false, "rule 2: a plan, a refresh or an import writes", "%s: %s %s", op, request.Method, request.Path)
		return
	}
	target, _ := op.p.config.foreman.target(request.Path)
	if request.Server == foremanServer && target != nil {
		w.judgeOwnership(op, target)
	}
	// A lock is written again and again. A second delete, or a second choice of the boot device, changes nothing.
	repeatable := strings.Contains(request.Body, lockMarker) || request.Method == http.MethodDelete || request.Path == setBoot
	repeated := slices.Contains(op.doubtful, request)
	w.require(repeatable || !repeated, "rule 8: a write that may have happened is sent again", "%s %s", request.Method, request.Path)

	switch command := commandOf(request); {
	case command != "":
		w.judgeCommand(op, request, command)
	case isArm(request):
		w.judgeArm(op, target)
	case isDisarm(request) && op.action == destroy && target != nil && target.arming != nil:
		n, build := target.node(), target.arming
		running := n != nil && n.install == build && build.booted && !w.expired(target)
		w.require(!running, "rule 3: a destroy cancels an install that a token booted", "%s", op)
	}
}

// reaches is the machine at the end of the operation's route to a power switch.
func (op *operation) reaches() *node {
	switch {
	case op.row.block == metal:
		return op.p.w.nodeAt(op.row.address)
	case op.record != nil:
		return op.record.vm()
	default:
		return nil
	}
}

func (w *world) expired(r *record) bool {
	return strings.Contains(r.foreman.admin(http.MethodGet, r.path()+"/status/build", "").Body.String(), "expired")
}

func (w *world) judgeOwnership(op *operation, target *record) {
	w.require(target.owners[op.p.workspace], "rule 11: a record is changed by a state that did not make or import it", "%s, by %s", target.name, op)
	if op.kind == hostType && op.prior != nil {
		w.require(op.prior.record == target, "rule 11: a host changes another record than the one that it was written for", "%s, by %s", target.name, op)
	}
}

func (w *world) judgeArm(op *operation, target *record) {
	if op.applies(hostType) && op.row.block == clones {
		return
	}
	mayArm := op.applies(tokenType) || op.applies(wipeType)
	w.require(mayArm, "rule 1: something other than a token or a wipe arms a host", "%s", op)
	if !mayArm || target == nil {
		return
	}
	w.require(!w.armInFlight(target), "rule 8: two arms are in flight", "%s", op)
	w.require(op.wroteMarker, "rule 6: a host is armed, and its claim was not stored", "%s", op)
	if n := op.reaches(); op.row.boot != "none" {
		w.require(n != nil && op.p.read[n] && (n.isVM || op.p.identified[n]), "rule 5: a host is armed before its machine is checked", "%s", op)
	}
	if op.applies(wipeType) {
		w.judgeWipe(op, target)
	} else {
		w.judgeInstall(op, target)
	}
	w.judgeBIOSArm(op)
	op.sentArm = true
}

func (w *world) judgeCommand(op *operation, request fault.Request, command string) {
	if w.judgeAccountCommand(op, request, command) {
		return
	}
	r, n := op.record, op.reaches()
	isToken := op.applies(tokenType)
	isWipe := op.applies(wipeType)
	mayPower := isToken || isWipe || op.applies(powerType) || op.applies(rebootType)
	w.require(op.applies(biosType) == (command == stageBIOS), "rule 1: foreman_bios does more than stage settings, or another resource stages them", "%s", op)
	w.require(mayPower || op.applies(biosType), "rule 1: a resource that may not sends a power or boot command", "%s", op)
	if r == nil || n == nil {
		return
	}
	w.require(isToken || isWipe || op.applies(biosType) || !r.armed, "rule 1: a power state or a reboot acts on an armed host", "%s", op)
	w.require(!isToken || op.row.boot != "none", `rule 1: a token with boot = "none" sends a command`, "%s", op)
	w.require(n.isVM || op.p.identified[n], "rule 5: a machine gets a command before it is checked", "%s", op)
	w.require(op.p.read[n], "rule 7: a machine gets a command while its power is not known", "%s", op)
	w.require(command != powerOn || op.lastPower == power.Off, "rule 7: a power-on follows an answer other than off", "%s", op)
	if !n.isVM {
		n.network = r.foreman
		w.judgeOwnership(op, r)
		if !op.means(n) {
			named := r.foreman.recordWhere(func(other *record) bool { return other.names == n && other != r })
			w.require(named == nil, "rule 10: a command goes to a machine that another host's marker names", "%s, by %s", request.Server, op)
			w.require(!n.redfish && op.row.serial == "", "rule 10: a command goes to a machine that the BMC shows to be another", "%s, by %s", n.Name, op)
		}
	}
	if w.judgeBIOSCommand(op, n, command) {
		return
	}
	op.mayHaveStarted = op.mayHaveStarted || command == powerOn

	switch {
	case isWipe:
		w.judgeWipeCommand(op, r, command)
	case op.applies(rebootType) && !op.began:
		op.began = true
		// A plan cannot name a host that is still to be made.
		_, isNew := op.planned["host_id"].(unknown)
		said := op.announced(r, "restart") || isNew && strings.Contains(strings.Join(op.p.planned.warnings, "\n"), "restart")
		w.require(said, "rule 9: a restart that the plan did not name", "%s", op)
		if r.restarted != op.row.kernel {
			r.restarted = 0
		}
	case isToken:
		w.judgeInstall(op, r)
		if command != powerOn {
			break
		}
		w.require(r.armed || r.deleted, "rule 5: a machine is started while its host is not armed", "%s", op)
		if n.member != nil {
			n.member.startedBy = op
			if !n.member.down {
				n.member.takenDownAt = time.Now()
			}
		}
		if build := r.arming; build != nil && r.wish != nil {
			// A claim is carried on whoever armed the host.
			build.wish, build.mayHaveStarted, build.booted = r.wish, true, true
			w.expose(op, r)
		}
	}
}

// judgeInstall is asked at the first request by which a token arms or boots.
func (w *world) judgeInstall(op *operation, r *record) {
	if op.began {
		return
	}
	op.began = true
	now, n := op.row, r.node()
	w.require(!now.recordOnly, "rule 3: record_only installs", "%s", op)
	w.require(op.announced(r, "overwrites", "ERASE"), "rule 9: an install that the plan did not name", "%s", op)
	if op.prior != nil && op.priorTrigger("release") == now.release {
		w.require(n != nil && n.isVM && op.prior.record != r, "rule 3: an install for the triggers that the state holds", "%s", op)
	}
	if wish := r.wish; wish != nil && wish.release == now.release && wish.certain && n != nil {
		w.require(!wish.adopted && wish.startedOn != n, "rule 3: a second install for the triggers that Foreman holds", "%s", op)
	}
	if made := op.p.planned; !made.noRefresh && op.prior != nil && op.prior.record == r && n != nil && n.hasData {
		w.require(!slices.Contains(r.reports[made.reports[r]:], true), "rule 9: a plan from before the last install is carried out", "%s", op)
	}
	if r.armed {
		w.seen[resumedInstalls]++
	}
}

// noteParameter follows a parameter that the provider has written.
func (w *world) noteParameter(op *operation, r *record, body string) {
	if op.applies(hostType) && op.prior == nil && strings.Contains(body, creationStamp) {
		r.takenOver = true
	}
	if op.record != r {
		return
	}
	if strings.Contains(body, rebootMarker) && op.applies(rebootType) && r.restarted != op.row.kernel {
		r.restarted = 0
	}
	if strings.Contains(body, `"`+buildMarker+`"`) && op.applies(wipeType) {
		w.noteWipeMarker(op, r, body)
	}
	if !strings.Contains(body, `"`+buildMarker+`"`) || !op.applies(tokenType) {
		return
	}
	now := op.row
	isNew := op.prior == nil || op.priorTrigger("release") != now.release
	if earlier := r.wish; earlier == nil || earlier.release != now.release {
		if earlier != nil && earlier.installed && op.prior != nil && op.prior.record == r && isNew && !now.recordOnly && !r.isInTurn() {
			w.require(op.priorTrigger("release") == earlier.release, "rule 3: an old state undoes a later install", "%s", op)
		}
		r.wish = &wish{release: now.release, reportsBefore: len(r.reports)}
		if !isNew {
			r.wish.reportsBefore = 0
		}
	}
	had, has := r.wish.consent, op.consent(r)
	r.wish.consent = consent{had.reinstall || has.reinstall, had.erase || has.erase}
	op.wroteMarker = true
	if n := r.node(); n != nil && isNew {
		if sign := op.signOfData(n, r); sign != "" || now.recordOnly {
			n.addEvidence(r, true, cmp.Or(sign, "a token adopted it"))
		}
	}
}

func (w *world) noteArmed(op *operation, r *record) {
	r.arming = &arming{record: r, forWipe: op.applies(wipeType)}
	if len(r.reports) > 0 {
		r.reports[len(r.reports)-1] = true
	}
	switch n := r.node(); {
	case op.applies(tokenType):
		r.arming.wish, r.arming.mayHaveStarted = r.wish, op.row.boot == "none" && r.wish != nil
		w.expose(op, r)
	case op == nil:
		w.forgetUnaudited(r)
		if n != nil && !n.isVM {
			n.network = r.foreman
		}
	}
}
