package model

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider"
)

// process is one start of the provider: a plan, an apply or an import.
type process struct {
	w         *world
	server    tfprotov6.ProviderServer
	workspace *workspace
	config    config
	random    *rand.Rand
	ctx       context.Context
	interrupt context.CancelFunc
	// barrier makes a resource wait for all the instances of those before it, and not only for its own row's.
	barrier bool

	planned *plan
	// state is that of an apply, so far.
	state       state
	current     *operation
	overlapping *overlapping

	troubles
	startedAt time.Time
	// firstTurnAt is when one of its tokens first wrote. It has read the turns of earlier runs by then.
	firstTurnAt time.Time
	// ended is closed when the process has finished or is killed.
	ended chan struct{}
	dead  bool
	// warnings and errors hold the summary and detail of each.
	warnings, errors []string
	logins           int
	// identified and read say which machines' identity and power a BMC has given.
	identified, read map[*node]bool
}

func (w *world) startProcess(ws *workspace, c config, origin string, seed uint64, t trouble) *process {
	p := &process{
		w: w, workspace: ws, config: c, random: rand.New(rand.NewPCG(seed, 1)), troubles: troubles{trouble: t}, ended: make(chan struct{}),
		barrier: w.barrier, identified: map[*node]bool{}, read: map[*node]bool{}, startedAt: time.Now(),
	}
	p.ctx, p.interrupt = context.WithCancel(context.Background())
	hooks := provider.Hooks{Transport: p, Dial: p.dial, RunCommand: p.runCommand, Origin: origin}
	p.server = providerserver.NewProtocol6(provider.NewWithHooks("model", hooks)())()
	if t.after > 0 {
		w.after(t.after, p.stopOnTime)
	}
	op := p.newOperation(configuring, change{}, nil)
	reply, _ := call(op, p.server.ConfigureProvider, &tfprotov6.ConfigureProviderRequest{Config: schemas()[providerBlock].encode(object{
		"url": c.foreman.url, "username": adminName, "password": adminPassword, "bmc": object{"username": "operator", "password": "secret"},
	})})
	w.require(op.hear(reply.Diagnostics), "the provider block is refused", "%s", op.said)
	return p
}

// start runs the process's work beside the caller. A process that is killed runs on, but reaches nothing and is not heard.
func (p *process) start(work func()) {
	go p.w.locked(func() {
		work()
		if !p.dead {
			p.w.require(p.logins == 0, "a BMC login is left open", "")
			p.kill()
		}
	})
}

func (p *process) wait() { p.w.unlocked(func() { <-p.ended }) }

func (p *process) kill() {
	if !p.dead {
		p.dead = true
		p.interrupt()
		close(p.ended)
	}
}

// said is all that the user has seen of this process and its plan.
func (p *process) said() string {
	return strings.Join(p.planned.warnings, "\n") + strings.Join(p.warnings, "\n") + strings.Join(p.errors, "\n")
}

type phase string

const (
	configuring phase = "configure"
	importing   phase = "import"
	refreshing  phase = "refresh"
	planning    phase = "plan"
	applying    phase = "apply"
)

// operation is one call of the provider.
type operation struct {
	change
	p     *process
	phase phase
	prior *instance
	// record is the one that the resource's id names, in the Foreman of this process.
	record *record
	result object
	said   string

	// doubtful holds the writes that failed, though they were or may still be carried out.
	doubtful    []fault.Request
	failedWrite bool
	firstWrite  time.Time
	lastPower   power.State
	// foundOn is true if the row's machine was on at a request before this operation started it.
	foundOn bool
	// began is true from the first request that is part of an install or a restart.
	began                                        bool
	sentArm, mayHaveStarted, wroteMarker, cycled bool
	// started is the machine that this operation has powered on.
	started *node
	// startedFor is the BIOS setting that was staged when this operation powered the machine on.
	startedFor string
}

func (p *process) newOperation(phase phase, c change, prior *instance) *operation {
	op := &operation{change: c, p: p, phase: phase, prior: prior}
	var id any
	switch {
	case c.kind != hostType && phase == applying && c.action != destroy:
		id = p.state.value(c.host)["id"]
	case prior != nil && c.kind == hostType:
		id = prior.value["id"]
	case prior != nil:
		id = prior.value["host_id"]
	}
	if id, known := id.(int64); known {
		op.record = p.config.foreman.record(id)
	}
	return op
}

// writtenFor is the record that the operation's result stands for.
func (op *operation) writtenFor() *record {
	switch {
	case op.kind != hostType:
		return op.p.state[op.host].record
	case op.prior != nil:
		return op.prior.record
	default:
		return op.record
	}
}

// applies reports whether this is the create or update of a resource of that type.
func (op *operation) applies(kind string) bool {
	return op != nil && op.phase == applying && op.kind == kind && op.action != destroy
}

func (op *operation) String() string {
	if op.phase == applying {
		return string(op.action) + " " + op.address.String()
	}
	return string(op.phase) + " " + op.address.String()
}

type operationKey struct{}

// operationOf finds the call on whose behalf the provider sends a request.
func (p *process) operationOf(ctx context.Context) *operation {
	if op, found := ctx.Value(operationKey{}).(*operation); found {
		return op
	}
	return p.current
}

// call reports false if the process was interrupted before the call, or killed during it.
func call[Request, Reply any](op *operation, method func(context.Context, *Request) (*Reply, error), request *Request) (reply *Reply, ok bool) {
	p := op.p
	if p.ctx.Err() != nil {
		return nil, false
	}
	p.current = op
	switch op.phase {
	case applying:
		p.w.log(1, "%s", op)
	case configuring:
	default:
		p.w.log(2, "%s", op)
	}
	p.w.unlocked(func() { reply = must(method(context.WithValue(p.ctx, operationKey{}, op), request)) })
	return reply, !p.dead
}

// hear shows diagnostics to the user, and reports whether they are free of errors.
func (op *operation) hear(diagnostics []*tfprotov6.Diagnostic) bool {
	p, ok := op.p, true
	for _, d := range diagnostics {
		text := d.Summary + ". " + d.Detail
		op.said += text + "\n"
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			ok, p.errors = false, append(p.errors, text)
			p.w.log(1, "  Error in %s: %s", op, p.w.shorten(d))
		} else {
			p.warnings = append(p.warnings, text)
			p.w.log(1, "  Warning: %s", p.w.shorten(d))
		}
	}
	return ok
}
