package model

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// This file imitates "terraform apply".

// apply carries out a plan on p.state, and reports whether all of it succeeded.
func (p *process) apply(made *plan) bool {
	p.planned, p.state = made, maps.Clone(made.prior)
	var tasks, failed []change
	for _, c := range made.changes {
		if c.action == replace {
			tasks = append(tasks, change{address: c.address, action: destroy, planned: c.planned})
		}
		if c.action != noChange {
			tasks = append(tasks, c)
		}
	}
	run := func(task change) {
		if slices.ContainsFunc(failed, func(earlier change) bool { return p.precedes(earlier, task) }) || !p.applyChange(task) {
			failed = append(failed, task)
		}
	}
	tasks = p.inSomeOrder(tasks, p.precedes)
	if p.w.isCluster() {
		p.inParallel(tasks, run)
		return len(failed) == 0
	}
	for ; len(tasks) > 0; tasks = tasks[1:] {
		if len(tasks) > 1 && p.mayOverlap(tasks[0], tasks[1]) {
			p.overlap(func() { run(tasks[0]) }, func() { run(tasks[1]) })
			tasks = tasks[1:]
		} else {
			run(tasks[0])
		}
	}
	return len(failed) == 0
}

// inParallel starts each task once those before it in the graph have ended, and -parallelism has room for it.
func (p *process) inParallel(tasks []change, run func(change)) {
	var running []change
	ended := make(chan change)
	for len(tasks)+len(running) > 0 {
		index := slices.IndexFunc(tasks, func(later change) bool {
			return !slices.ContainsFunc(slices.Concat(running, tasks), func(earlier change) bool { return p.precedes(earlier, later) })
		})
		if index < 0 || len(running) == p.w.parallelism {
			var done change
			p.w.unlocked(func() { done = <-ended })
			running = slices.DeleteFunc(running, func(c change) bool { return c.address == done.address })
			continue
		}
		task := tasks[index]
		tasks = slices.Delete(tasks, index, index+1)
		running = append(running, task)
		go func() {
			p.w.locked(func() { run(task) })
			ended <- task
		}()
		p.w.sleep(time.Millisecond)
	}
}

// precedes is an edge of the apply's graph.
func (p *process) precedes(earlier, later change) bool {
	if earlier.block != later.block || earlier.key != later.key && !p.barrier {
		return false
	}
	switch {
	case earlier.action == destroy && later.action == destroy:
		return earlier.stage() > later.stage()
	case earlier.action == destroy:
		return earlier.address == later.address || earlier.stage() != later.stage()
	default:
		return later.action != destroy && earlier.stage() < later.stage()
	}
}

func (p *process) applyChange(c change) bool {
	s, prior := schemas()[c.kind], p.state[c.address]
	null := s.encode(nil)
	request := &tfprotov6.ApplyResourceChangeRequest{TypeName: c.kind, PriorState: null, PlannedState: null, Config: null}
	var private []byte
	if prior != nil {
		request.PriorState, request.PlannedPrivate, private = prior.encoded, prior.private, prior.private
	}

	var final *resourcePlan
	if c.action != destroy {
		// The resource is planned again, with what was unknown now known. The first plan's private state is lost.
		final = p.planResource(c, prior, private, p.config.arguments(c.row, c.kind, p.state.value(c.host), p.state.value(c.token)))
		switch {
		case final == nil:
			return false
		case !keepsPromise(c.planned, final.value) || prior != nil && len(final.RequiresReplace) > 0:
			p.w.log(1, "%s: Provider produced inconsistent final plan", c.address)
			p.w.seen[inconsistentPlans]++
			return false
		case prior != nil && same(final.value, prior.value):
			return true
		}
		request.PlannedState, request.PlannedPrivate, request.Config = final.PlannedState, final.PlannedPrivate, final.arguments
	}

	op := p.newOperation(applying, c, prior)
	reply, alive := call(op, p.server.ApplyResourceChange, request)
	if !alive {
		return false
	}
	succeeded := op.hear(reply.Diagnostics)
	op.result = s.decode(reply.NewState)
	if id, known := op.result["id"].(int64); known && c.kind == hostType && prior == nil {
		op.record = p.config.foreman.record(id)
	}
	switch {
	case op.result == nil && succeeded:
		delete(p.state, c.address)
	case op.result == nil:
	case succeeded:
		p.w.require(keepsPromise(final.value, op.result), "Terraform: the provider produced an inconsistent result after apply", "%s", c.address)
		p.state[c.address] = &instance{op.result, reply.NewState, reply.Private, false, op.writtenFor()}
	case prior == nil:
		p.state[c.address] = &instance{op.result, reply.NewState, reply.Private, true, op.writtenFor()}
	default:
		p.state[c.address] = &instance{op.result, reply.NewState, reply.Private, prior.tainted, prior.record}
	}
	p.w.judgeOutcome(op, succeeded)
	return succeeded
}
