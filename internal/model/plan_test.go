package model

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// This file imitates "terraform plan".

// instance is a resource in a state. It is never changed in place, so a copy of the state's map is a backup.
type instance struct {
	value   object
	encoded *tfprotov6.DynamicValue
	private []byte
	tainted bool
	// record is the one that the instance was written for. Terraform does not know it.
	record *record
}

type state map[address]*instance

func (s state) addresses() []address { return slices.SortedFunc(maps.Keys(s), address.compare) }

func (s state) value(at address) object {
	if s[at] == nil {
		return nil
	}
	return s[at].value
}

type action string

const (
	noChange action = "keep"
	create   action = "create"
	update   action = "update"
	replace  action = "replace"
	destroy  action = "destroy"
)

// change is what a plan has for one resource.
type change struct {
	address
	action action
	// row is zero for a destroy. The host and the token are the row's.
	row         row
	host, token address
	planned     object
}

type planOptions struct {
	noRefresh bool
	// replace is the name of the row whose host gets -replace, and target that of the only row to plan.
	replace, target string
}

type plan struct {
	planOptions
	workspace *workspace
	config    config
	// prior is the state after the refresh.
	prior   state
	changes []change
	// warnings holds the summary and detail of each.
	warnings []string
	// reports says how many installs each record had heard of when the plan was made.
	reports map[*record]int
}

// plan returns nil if Terraform would show an error.
func (p *process) plan(options planOptions) *plan {
	made := &plan{planOptions: options, workspace: p.workspace, config: p.config, prior: maps.Clone(p.workspace.state), reports: map[*record]int{}}
	p.planned = made
	for _, r := range p.config.foreman.records {
		made.reports[r] = len(r.reports)
	}
	// Terraform goes on after an error with what does not depend on it, which makes no difference to a plan that has failed.
	for _, next := range p.inSomeOrder(made.wanted(), func(earlier, later change) bool {
		return earlier.action != destroy && earlier.host == later.host && earlier.stage() < later.stage()
	}) {
		if !options.noRefresh && !p.refresh(next.address, made.prior) {
			return nil
		}
		if next.action == destroy && made.prior[next.address] == nil {
			continue
		}
		if !p.planChange(&next, made) {
			return nil
		}
		made.changes = append(made.changes, next)
	}
	made.warnings = p.warnings
	p.w.judgePlan(p, made)
	return made
}

// wanted lists the resources of the configuration, and a destroy for each other one in the state.
func (p *plan) wanted() (changes []change) {
	configured := map[address]bool{}
	for index, r := range p.config.rows {
		addresses := p.config.addresses(index)
		for _, at := range addresses {
			configured[at] = true
			if p.target == "" || p.target == r.name {
				changes = append(changes, change{address: at, row: r, host: addresses[0], token: addresses[min(1, len(addresses)-1)]})
			}
		}
	}
	for _, at := range p.prior.addresses() {
		if !configured[at] && p.target == "" {
			changes = append(changes, change{address: at, action: destroy})
		}
	}
	return changes
}

// inSomeOrder draws one of the orders that Terraform's graph allows.
func (p *process) inSomeOrder(changes []change, precedes func(earlier, later change) bool) (ordered []change) {
	left := slices.Clone(changes)
	p.random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
	for len(left) > 0 {
		index := slices.IndexFunc(left, func(later change) bool {
			return !slices.ContainsFunc(left, func(earlier change) bool { return precedes(earlier, later) })
		})
		ordered = append(ordered, left[index])
		left = slices.Delete(left, index, index+1)
	}
	return ordered
}

func (p *plan) plannedValue(at address) object {
	for _, c := range p.changes {
		if c.address == at {
			return c.planned
		}
	}
	return nil
}

func (p *process) refresh(at address, in state) bool {
	prior := in[at]
	if prior == nil {
		return true
	}
	op := p.newOperation(refreshing, change{address: at}, prior)
	reply, ok := call(op, p.server.ReadResource, &tfprotov6.ReadResourceRequest{TypeName: at.kind, CurrentState: prior.encoded, Private: prior.private})
	if !ok || !op.hear(reply.Diagnostics) {
		return false
	}
	value := schemas()[at.kind].decode(reply.NewState)
	p.w.judgeRefresh(op, value == nil)
	if value == nil {
		delete(in, at)
	} else {
		in[at] = &instance{value, reply.NewState, reply.Private, prior.tainted, prior.record}
	}
	return true
}

func (p *process) planChange(c *change, made *plan) bool {
	prior := made.prior[c.address]
	if c.action == destroy {
		return p.planResource(*c, prior, prior.private, nil) != nil
	}
	arguments := p.config.arguments(c.row, c.kind, made.plannedValue(c.host), made.plannedValue(c.token))
	var private []byte
	switch {
	case prior == nil:
		c.action = create
	case prior.tainted:
		c.action = replace
	default:
		first := p.planResource(*c, prior, prior.private, arguments)
		if first == nil {
			return false
		}
		c.action, c.planned, private = update, first.value, first.PlannedPrivate
		if len(first.RequiresReplace) == 0 && (c.kind != hostType || c.row.name != made.replace) {
			if same(c.planned, prior.value) {
				c.action = noChange
			}
			return true
		}
		// The warnings of a replacement's second call are not shown.
		c.action = replace
		defer func(shown int) { p.warnings = p.warnings[:shown] }(len(p.warnings))
	}
	fresh := p.planResource(*c, nil, private, arguments)
	if fresh != nil {
		c.planned = fresh.value
	}
	return fresh != nil
}

type resourcePlan struct {
	*tfprotov6.PlanResourceChangeResponse
	value     object
	arguments *tfprotov6.DynamicValue
}

// planResource is one call of PlanResourceChange. Nil arguments plan a destroy. It returns nil after an error.
func (p *process) planResource(c change, prior *instance, private []byte, arguments object) *resourcePlan {
	s := schemas()[c.kind]
	null := s.encode(nil)
	request := &tfprotov6.PlanResourceChangeRequest{
		TypeName: c.kind, PriorState: null, ProposedNewState: null, Config: s.encode(arguments), PriorPrivate: private,
	}
	var priorValue object
	if prior != nil {
		request.PriorState, priorValue = prior.encoded, prior.value
	}
	if arguments != nil {
		request.ProposedNewState = s.encode(propose(s.attributes, priorValue, arguments))
	}
	op := p.newOperation(planning, c, prior)
	reply, ok := call(op, p.server.PlanResourceChange, request)
	if !ok || !op.hear(reply.Diagnostics) {
		return nil
	}
	return &resourcePlan{reply, s.decode(reply.PlannedState), request.Config}
}

// importHost is "terraform import".
func (p *process) importHost(at address, target *record) bool {
	op := p.newOperation(importing, change{address: at}, nil)
	reply, ok := call(op, p.server.ImportResourceState, &tfprotov6.ImportResourceStateRequest{TypeName: hostType, ID: target.name})
	if !ok || !op.hear(reply.Diagnostics) {
		return false
	}
	found := reply.ImportedResources[0]
	imported := maps.Clone(p.workspace.state)
	imported[at] = &instance{value: schemas()[hostType].decode(found.State), encoded: found.State, private: found.Private, record: target}
	if !p.refresh(at, imported) {
		return false
	}
	target.owners[p.workspace] = true
	p.workspace.store(imported)
	return true
}
