package install_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/lab/fault"
	"terraform-provider-foreman/internal/lab/machine"
	"terraform-provider-foreman/power"
)

// The safety rules, judged by what the servers are sent, what the machine does and
// what the user is told. Of the marker they read only the id.
//
// What the rules leave open, and so is not checked:
//
//   - Triggers are remembered by the state and the marker alone, and the marker has
//     only the latest. With neither, they count as new.
//   - If the provider never learns that it started the machine, or boot is "none",
//     an install that is then cut short looks like one that never began, and may be
//     started again.
//   - A machine that is off, with no trace in Foreman or the marker, is not in use,
//     whatever its disks hold. Nor does power count during a first install of ours
//     that has not succeeded.
//   - Arming makes Foreman forget that the last install failed. If that build is then
//     cancelled, the failed install reads as a good one.
//   - A wrong BMC address is noticed only if there is something to compare.
//   - Foreman has no conditional write, so others act between runs, not during one.
//     Only an install may end at any moment.
//   - A late arm lands within 30 seconds of the provider's giving up or dying, and
//     any other late request before the next run.

// truth is what the model knows by watching.
type truth struct {
	holdsData bool
	// ownFirstInstall lasts from when a token arms a machine that is not in use until an install succeeds.
	ownFirstInstall bool
	// markerSawUse and markerSawMachine say what held when a token wrote the present marker.
	markerSawUse, markerSawMachine bool
	// latest is the request that Foreman heard of last, and armedFor the one that the host is armed for.
	latest, armedFor *wish
	// reports holds whether Foreman takes each install that reported back for a success.
	reports       []bool
	reportsBefore map[string]int // by build id
}

// wish is one value of triggers, from when a token first acts on it.
type wish struct {
	triggers string
	// consent is the configuration under which the host was claimed.
	consent config
	// granted is true once it is certain that the install was started, or is not wanted.
	granted                    bool
	booted, started, installed bool
}

type actor string

const (
	refreshing      actor = "a refresh"
	checking        actor = "a plan"
	editingHost     actor = "the host resource"
	applyingToken   actor = "the token"
	destroyingToken actor = "the token's destroy"
	waiting         actor = "the wait"
	changingPower   actor = "a power resource"
)

// operation is one call of one resource.
type operation struct {
	actor        actor
	host         foreman.ID
	plan         *plan
	wantedPower  power.State
	eventsBefore int

	identified, powerKnown bool
	lastPower              power.State
	logins                 int
	failedWrites           []fault.Request
	// began is true from the first request that is part of an install.
	began, sentArm, mayHaveStarted, wroteMarker bool

	succeeded bool
	build     install.Build
	said      string
}

func (w *world) violate(format string, args ...any) {
	if w.violation == "" {
		w.violation = fmt.Sprintf(format, args...)
		w.trace = append(w.trace, "!!! "+w.violation)
	}
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.violate(format, args...)
	}
}

func isArm(request fault.Request) bool    { return strings.Contains(request.Body, `"build":true`) }
func isDisarm(request fault.Request) bool { return strings.Contains(request.Body, `"build":false`) }

func (w *world) inUse(host record) bool {
	return w.holdsData && (w.markerSawUse || host.LastReport != "" || w.hasFacts() ||
		!w.ownFirstInstall && (w.machine.IsOn() || host.InstalledAt != ""))
}

func (w *world) canTellMachinesApart() bool { return w.ListsMACs || w.markerSawMachine }

// judgeRequest sees each request as it is sent, whatever then becomes of it.
func (w *world) judgeRequest(p *process, request fault.Request) {
	if !request.Write {
		return
	}
	op, host := p.op, w.record()
	arm, command := isArm(request), request.Server != "foreman"

	w.require(op.actor != refreshing && op.actor != checking, "rule 2: %s writes", op.actor)
	w.require(!arm || op.actor == applyingToken, "rule 1: %s arms the host", op.actor)
	w.require(!command || op.actor == applyingToken || op.actor == changingPower, "rule 1: %s commands a BMC", op.actor)
	w.require(!command || op.actor != changingPower || !host.Build, "rule 1: %s acts on an armed host", op.actor)
	w.require(!command || op.actor != applyingToken || op.plan.boot != install.BootNone, `rule 1: a token with boot = "none" commands a BMC`)

	w.require(request.Server != w.neighbour.Name, "rule 5: the wrong machine is commanded")
	w.require(!arm && !command || op.identified, "rule 5: %s acts before it has checked the machine", op.actor)
	w.require(!arm && !command || op.powerKnown, "rule 7: %s acts without knowing the power state", op.actor)
	w.require(request.Path != powerOn || op.lastPower == power.Off, "rule 7: power-on follows the answer %q", op.lastPower)
	w.require(!slices.Contains(op.failedWrites, request), "rule 8: a write that failed is sent again")
	w.require(!arm || !w.armInFlight(), "rule 8: two arms are in flight")

	if build := w.armedFor; isDisarm(request) && op.actor == destroyingToken && host.Token != "" {
		w.require(build == nil || !build.booted || !w.machine.Installing(), "rule 3: a destroy cancels an install that a token booted")
	}
	if op.actor != applyingToken || !arm && !command {
		return
	}
	if !op.began {
		w.judgeOnce(op, host)
		if latest := w.latest; !arm && host.Build && latest != nil && latest.triggers == op.plan.triggers {
			w.armedFor = latest // a claim is carried on whoever armed the host
		}
		w.judgeConsent(p, host, arm)
		op.began = true
	}
	w.require(!arm || op.wroteMarker, "rule 6: the host is armed, and its claim was not stored")
	op.sentArm = op.sentArm || arm
	if request.Path == powerOn {
		w.require(host.Build, "rule 5: the machine is started while its host is not armed")
		if op.mayHaveStarted = true; w.armedFor != nil {
			w.armedFor.booted = true
		}
	}
}

func (w *world) judgeOnce(op *operation, host record) {
	planned, prior, latest := op.plan, op.plan.prior, w.latest
	w.require(!planned.recordOnly, "rule 3: record_only installs")
	w.require(prior == nil || prior.triggers != planned.triggers, "rule 3: an install for the triggers that the state holds")
	if latest != nil && latest.triggers == planned.triggers {
		w.require(!latest.granted, "rule 3: a second install for the triggers that Foreman holds")
		w.require(w.armedFor != latest || !latest.booted || !w.machine.Installing(), "rule 3: an install that is under way is started again")
	}
	if prior != nil && prior.host == host.ID && planned.installedAt != nil {
		w.require(*planned.installedAt == host.InstalledAt, "rule 3: a plan from before the last install is carried out")
	}
}

// judgeNewWish is asked before the marker changes, while the earlier wish is still known.
func (w *world) judgeNewWish(op *operation) {
	if prior, earlier := op.plan.prior, w.latest; prior != nil && earlier != nil && !op.plan.recordOnly {
		w.require(!earlier.installed || prior.triggers == earlier.triggers || prior.triggers == op.plan.triggers, "rule 3: an old state undoes a later install")
	}
}

func (w *world) judgeConsent(p *process, host record, arming bool) {
	if !arming {
		w.seen[resumed]++
	}
	if !w.inUse(host) {
		return
	}
	now := p.op.plan
	consents := now.prior == nil && now.ifInUse == install.Erase || now.prior != nil && now.allowReinstall
	if !arming && w.armedFor != nil {
		then := w.armedFor.consent
		consents = consents || then.allowReinstall && now.allowReinstall || then.ifInUse == install.Erase && now.ifInUse == install.Erase
	}
	w.require(consents, "rule 4: a machine in use is erased without consent")
	w.require(strings.Contains(p.said, "ERASES") || strings.Contains(p.said, "could not be checked") || p.trouble.Then == installEnds,
		"rule 4: a machine in use is erased, and the plan did not say so")
	w.seen[erasedWithConsent]++
}

var saysArmed = regexp.MustCompile(`(is|be|still) armed`)

// judgeOutcome sees each operation that the provider lives to finish.
func (w *world) judgeOutcome(p *process, op *operation) {
	host := w.record()
	w.require(op.logins == 0, "a BMC login is left open")
	if strings.Contains(op.said, "no longer in Foreman") || strings.Contains(op.said, foreman.ErrNotFound.Error()) {
		w.require(op.host == 0 || op.host != host.ID, "rule 7: a host that exists is taken for deleted")
	}
	armed := op.host == host.ID && (host.Build || w.armInFlight() && op.sentArm)
	switch op.actor {
	case checking:
		w.require(!armed || !op.succeeded || saysArmed.MatchString(op.said), "rule 5: a plan is silent about an armed host")
	case destroyingToken:
		w.require(!armed || !op.succeeded || p.tokenApplied || saysArmed.MatchString(p.said), "rule 5: a destroy leaves the host armed in silence")
	case applyingToken:
		w.judgeToken(p, op, host, armed)
	case waiting:
		if op.succeeded && op.build.Status != install.StatusAdopted {
			since := w.reports[w.reportsBefore[op.build.ID]:]
			w.require(slices.Contains(since, true), "rule 6: a wait succeeds, and no install has")
		}
	case changingPower:
		w.judgePower(op)
	case refreshing, editingHost:
	}
}

func (w *world) judgeToken(p *process, op *operation, host record, armed bool) {
	p.tokenApplied = op.succeeded
	if !op.succeeded {
		said := op.said
		if !op.began {
			said = p.said
		}
		w.require(!armed || saysArmed.MatchString(said), "rule 5: a failure leaves the host armed in silence")
		if op.sentArm && !op.mayHaveStarted && p.troubled != "foreman" {
			w.require(!armed, "rule 5: the boot surely failed, and the host is still armed")
			w.seen[disarmedAgain]++
		}
		return
	}
	if prior := op.plan.prior; prior == nil || prior.triggers != op.plan.triggers {
		w.require(w.latest != nil && w.latest.triggers == op.plan.triggers, "rule 6: new triggers are stored, and Foreman does not have them")
	}
	switch {
	case op.began && op.plan.boot == install.BootNone:
		w.require(host.Build, "rule 6: the token succeeds, and the host is not armed")
	case op.began:
		w.require(w.latest != nil && w.latest.started, "rule 6: the token succeeds, and no install has started")
	}
	if op.wroteMarker && len(op.failedWrites) == 0 && (op.mayHaveStarted || op.build.Status == install.StatusAdopted) {
		w.latest.granted = true
	}
}

func (w *world) judgePower(op *operation) {
	if !op.succeeded || op.wantedPower != restart && w.bmcOf(w.config).Address.Port == neighbourPort {
		return // a power state that has nothing to change does not ask whose machine it is
	}
	w.require(w.machine.IsOn() == (op.wantedPower != power.Off), "rule 6: %s is reported, and did not happen", op.wantedPower)
	started := slices.ContainsFunc(w.log.Events()[op.eventsBefore:], func(event machine.Event) bool { return event.Kind == machine.PowerOn })
	w.require(started || op.wantedPower != restart, "rule 6: a restart is reported, and did not happen")
}

// checkRecoverable shows that no history leaves a host that cannot be installed.
func (w *world) checkRecoverable() {
	before := w.installs()
	for _, triggers := range []string{"accepted as it is", "last"} {
		w.config = config{triggers: triggers, recordOnly: triggers != "last", allowReinstall: true, ifInUse: install.Refuse, boot: install.BootNetwork, shutdown: power.Force}
		w.terraform(run{Kind: plainApply, Fate: map[bool]fate{true: notAwaited, false: finishes}[w.config.recordOnly]})
	}
	w.require(w.installs() == before+1 && w.latest.installed && !w.record().Build, "the host cannot be brought back")
}

// planDuringOutages fails a plan's first read through all its retries, which drawn trouble seldom does.
func (w *world) planDuringOutages() {
	for _, answer := range []fault.Fault{fault.ServerError, misleading} {
		outage := trouble{Among: anyRequest, Fault: answer, Lasts: true}
		w.plan(run{Kind: plainApply}, outage)
		w.plan(run{Kind: plainApply, NoRefresh: true}, outage)
	}
}

// snapshot is how things stood before a write.
type snapshot struct {
	record
	inUse bool
}

func (w *world) beforeWrite() snapshot {
	host := w.record()
	return snapshot{host, w.inUse(host)}
}

// noteWrite follows each write that reaches Foreman.
func (w *world) noteWrite(op *operation, before snapshot) {
	host := w.record()
	if !host.Build {
		w.armedFor = nil
	}
	marked, armed := host.marker() != before.marker(), host.Build && !before.Build
	if op.actor != applyingToken || !marked && !armed {
		return
	}
	if w.latest == nil || w.latest.triggers != op.plan.triggers {
		w.judgeNewWish(op)
		w.latest = &wish{triggers: op.plan.triggers}
	}
	if armed {
		w.noteArmed()
		w.armedFor, w.ownFirstInstall = w.latest, !before.inUse
		w.latest.booted, w.latest.started = false, false
		return
	}
	op.wroteMarker = true
	if !op.began {
		w.latest.consent = op.plan.config
	}
	w.markerSawMachine = w.markerSawMachine || op.identified
	if prior := op.plan.prior; prior == nil || prior.triggers != op.plan.triggers {
		w.markerSawUse = w.markerSawUse || before.inUse
	}
	var marker struct{ ID string }
	w.require(json.Unmarshal([]byte(host.marker()), &marker) == nil, "the marker is not JSON")
	if _, known := w.reportsBefore[marker.ID]; !known {
		w.reportsBefore[marker.ID] = len(w.reports)
	}
}

func (w *world) noteMarkerLost() { w.latest, w.markerSawUse, w.markerSawMachine = nil, false, false }

func (w *world) noteArmed() {
	if len(w.reports) > 0 {
		w.reports[len(w.reports)-1] = true
	}
}

func (w *world) noteInstallStarted() {
	w.holdsData, w.markerSawUse = false, false
	if w.armedFor != nil {
		w.armedFor.started = true
	}
}

func (w *world) noteReport(succeeded bool) {
	w.reports = append(w.reports, succeeded)
	if build := w.armedFor; build != nil {
		build.granted, build.installed = true, succeeded
	}
	w.armedFor = nil
	if succeeded {
		w.holdsData, w.ownFirstInstall = true, false
	}
}
