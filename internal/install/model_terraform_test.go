package install_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// This file calls the installer as the CLI and the provider's resources do.

const ownPort, neighbourPort = 1, 2

// config is that of a host and its token.
type config struct {
	triggers                   string
	ifInUse                    install.IfInUse
	allowReinstall, recordOnly bool
	boot                       install.Boot
	shutdown                   power.Shutdown
	wrongAddress               bool
	comment                    string
}

// tokenState is never changed in place, so a pointer to one is a backup.
type tokenState struct {
	config
	host    foreman.ID
	buildID string
	memory  []byte
}

func (w *world) store(token *tokenState) {
	w.token, w.backups = token, append(w.backups, token)
}

func (s *tokenState) with(memory install.Memory) *tokenState {
	changed := *s
	changed.memory, _ = json.Marshal(memory) // it holds only plain values
	return &changed
}

func (s *tokenState) held() *install.Held {
	if s == nil {
		return nil
	}
	held := &install.Held{Host: s.host, Triggers: s.digest(), BuildID: s.buildID}
	_ = json.Unmarshal(s.memory, &held.Memory) // it is what with wrote
	return held
}

func (c config) digest() install.Digest {
	return install.DigestOf(map[string]*string{"release": &c.triggers})
}

func (w *world) bmcOf(c config) reach.Settings {
	address := power.Address{Protocol: power.IPMI, Host: "127.0.0.1", Port: ownPort}
	if c.wrongAddress && w.canTellMachinesApart() {
		address.Port = neighbourPort
	}
	return reach.Settings{Address: address}
}

func (w *world) request(c config, host foreman.ID, prior *tokenState) install.Request {
	return install.Request{
		Host: host, Triggers: c.digest(), IfInUse: c.ifInUse, AllowReinstall: c.allowReinstall, RecordOnly: c.recordOnly,
		Boot: c.boot, Shutdown: c.shutdown, BMC: w.bmcOf(c), Timeout: 20 * time.Minute, Held: prior.held(),
	}
}

type runKind string

const (
	plainApply         runKind = "apply"
	savePlan           runKind = "save a plan"
	replayPlan         runKind = "apply the saved plan, on the state that it was made from"
	renameCreateFirst  runKind = "rename the token; the create comes first"
	renameDestroyFirst runKind = "rename the token; the destroy comes first"
	taint              runKind = "taint the token"
	destroy            runKind = "destroy the token"
)

// run is one command of the CLI.
type run struct {
	Kind      runKind
	NoRefresh bool
	Fate      fate
	Trouble   trouble
}

type plan struct {
	config
	// host is zero if the record is to be created. One that exists has been imported if need be.
	host foreman.ID
	// prior is the token to update, and doomed the one to destroy.
	prior, doomed *tokenState
	kind          runKind
	// installedAt is Foreman's install time as the plan's refresh saw it, if there was one.
	installedAt *string
}

// do runs one operation of a resource, and reports whether the CLI learns that it succeeded.
func (p *process) do(op *operation, action func() ([]install.Note, error)) bool {
	if p.ctx.Err() != nil {
		return false
	}
	p.op = op
	p.w.trace = append(p.w.trace, "\t"+string(op.actor))
	notes, err := action()
	for _, note := range notes {
		op.said += note.Summary + ". " + note.Detail + "\n"
	}
	if err != nil {
		op.said += "Error: " + err.Error() + "\n"
	}
	if _, isRefusal := errors.AsType[*install.Refusal](err); isRefusal {
		p.w.seen[refused]++
	}
	if p.dead {
		return false
	}
	p.said, op.succeeded = p.said+op.said, err == nil
	p.w.trace = append(p.w.trace, fmt.Sprintf("\t\t= %q", op.said))
	p.w.judgeOutcome(p, op)
	return op.succeeded
}

func (w *world) terraform(r run) {
	var planTrouble trouble
	if r.Trouble.InPlan {
		planTrouble, r.Trouble = r.Trouble, planTrouble
	}
	planned := w.saved
	if r.Kind != replayPlan {
		planned = w.plan(r, planTrouble)
	}
	switch {
	case planned == nil:
	case r.Kind == savePlan:
		w.saved = planned
	default:
		w.apply(planned, r)
	}
	// The user is quicker than a Foreman that is still arming the host.
	if w.armInFlight() {
		w.seen[armStillInFlight]++
		again := run{Kind: plainApply, Fate: notAwaited}
		if planned := w.plan(again, trouble{}); planned != nil {
			w.apply(planned, again)
		}
	}
}

func (w *world) plan(r run, trouble trouble) *plan {
	p, host := w.startProcess(trouble), w.record()
	planned := &plan{config: w.config, host: host.ID, prior: w.token, kind: r.Kind}
	if planned.prior != nil && !r.NoRefresh {
		if !p.do(&operation{actor: refreshing, host: planned.prior.host}, func() ([]install.Note, error) {
			build, notes, err := p.Refresh(p.ctx, *planned.prior.held())
			planned.prior = planned.prior.with(build.Memory)
			return notes, err
		}) {
			return nil
		}
		planned.installedAt = &host.InstalledAt
	}
	if r.Kind != plainApply && r.Kind != savePlan {
		planned.prior, planned.doomed = nil, planned.prior
	}
	if r.Kind != destroy && host.ID != 0 && !p.check(planned, host.ID) {
		return nil
	}
	return planned
}

func (p *process) check(planned *plan, host foreman.ID) bool {
	return p.do(&operation{actor: checking, host: host}, func() ([]install.Note, error) {
		return p.Check(p.ctx, p.w.request(planned.config, host, planned.prior))
	})
}

func (w *world) apply(planned *plan, r run) {
	p := w.startProcess(r.Trouble)
	if w.token = planned.prior; planned.doomed != nil {
		w.token = planned.doomed
	}
	if planned.kind != renameCreateFirst && !p.destroyToken(planned.doomed) || planned.kind == destroy {
		return
	}
	host, ok := p.applyHost(planned)
	if prior := planned.prior; ok && (prior == nil || prior.config != planned.config || prior.host != host) {
		ok = p.check(planned, host) && p.applyToken(planned, host)
	}
	if planned.kind == renameCreateFirst {
		p.destroyToken(planned.doomed)
	}
	if ok && r.Fate != notAwaited {
		p.wait(host, w.token.buildID, r.Fate)
	}
}

func (p *process) applyHost(planned *plan) (id foreman.ID, ok bool) {
	id = planned.host
	if id != 0 && (planned.prior == nil || planned.prior.comment == planned.comment) {
		return id, true
	}
	ok = p.do(&operation{actor: editingHost, host: id}, func() ([]install.Note, error) {
		if id == 0 {
			created, err := p.Foreman.CreateHost(p.ctx, foreman.NewHost{Host: &foreman.Host{
				Name: "node01", Managed: true, Enabled: true, HostgroupID: p.w.hostgroup, Comment: planned.comment,
				Interfaces: []foreman.Interface{{Identifier: "eno1", Type: foreman.TypeInterface, MAC: p.w.machine.MAC, Primary: true, Provision: true, Managed: true}},
			}})
			if err == nil {
				id = created.Host.ID
			}
			return nil, err
		}
		host, err := p.Foreman.Host(p.ctx, id)
		if err == nil {
			edited := host.Clone()
			edited.Comment = planned.comment
			_, _, err = p.Foreman.UpdateHost(p.ctx, host, edited)
		}
		return nil, err
	})
	return id, ok
}

func (p *process) applyToken(planned *plan, host foreman.ID) bool {
	op := &operation{actor: applyingToken, plan: planned, host: host}
	if !p.do(op, func() (notes []install.Note, err error) {
		op.build, notes, err = p.Apply(p.ctx, p.w.request(planned.config, host, planned.prior))
		return notes, err
	}) {
		return false
	}
	token := &tokenState{config: planned.config, host: host, buildID: op.build.ID}
	if prior := planned.prior; prior != nil && prior.triggers == planned.triggers && prior.host == host {
		token.buildID = prior.buildID
	}
	p.w.store(token.with(op.build.Memory))
	return true
}

func (p *process) destroyToken(doomed *tokenState) bool {
	if doomed == nil {
		return true
	}
	if !p.do(&operation{actor: destroyingToken, host: doomed.host}, func() ([]install.Note, error) {
		return p.Forget(p.ctx, p.w.request(doomed.config, doomed.host, doomed))
	}) {
		return false
	}
	if p.w.token == doomed {
		p.w.store(nil)
	}
	return true
}

func (p *process) wait(host foreman.ID, buildID string, how fate) {
	ending := time.AfterFunc(time.Second+time.Microsecond, func() { p.w.endInstall(how) })
	op := &operation{actor: waiting, host: host, build: install.Build{ID: buildID}}
	p.do(op, func() ([]install.Note, error) {
		ctx, cancel := context.WithTimeout(p.ctx, 6*time.Second)
		defer cancel()
		outcome, err := p.Wait(ctx, host, buildID)
		op.build.Status = outcome.Status
		return outcome.Notes, err
	})
	ending.Stop()
	p.dead = true
	time.Sleep(2 * time.Second) // in case the install is ending just now
}

// restart stands for foreman_reboot, beside the two values of foreman_power_state.
const restart power.State = "a restart"

func (w *world) changePower(want power.State, trouble trouble) {
	p, host := w.startProcess(trouble), w.record().ID
	if host == 0 {
		return
	}
	request := install.PowerRequest{Host: host, BMC: w.bmcOf(w.config), Shutdown: w.config.shutdown}
	op := &operation{actor: changingPower, host: host, wantedPower: want, eventsBefore: len(w.log.Events())}
	p.do(op, func() ([]install.Note, error) {
		if want == restart {
			return p.Reboot(p.ctx, request)
		}
		return p.SetPower(p.ctx, request, want)
	})
}
