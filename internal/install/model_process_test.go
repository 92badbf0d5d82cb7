package install_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/lab/fault"
	"terraform-provider-foreman/internal/lab/machine"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// The faults that the tap does not have.
const (
	// dropped is a write that is acknowledged and ignored.
	dropped fault.Fault = "dropped"
	// misleading is a 404 that is not about the host, or a power state that is neither on nor off.
	misleading fault.Fault = "misleading"
)

type requestClass string

const (
	anyRequest  requestClass = "requests"
	writes      requestClass = "writes"
	bmcRequests requestClass = "BMC requests"
	fromTheArm  requestClass = "requests from the arm on"
	// lastWrites start with the power-on, after which a mistake means a second install.
	lastWrites requestClass = "last writes"
)

type mishap string

const (
	nothing     mishap = "nothing"
	kill        mishap = "kill"
	interrupt   mishap = "Ctrl-C"
	installEnds mishap = "the install finishes"
)

// trouble is what goes wrong in one process. The zero value is nothing.
type trouble struct {
	At    int
	Among requestClass
	Fault fault.Fault
	Then  mishap
	// Lasts gives the fault to all later requests to the same server too.
	Lasts  bool
	InPlan bool
}

// process is one start of the provider: a plan, or an apply.
type process struct {
	*install.Installer
	w         *world
	ctx       context.Context
	interrupt context.CancelFunc
	tap       fault.Tap

	trouble trouble
	counted int
	// troubled is the server that the trouble has struck.
	troubled string
	dead     bool
	// said is every warning and error so far.
	said         string
	op           *operation
	tokenApplied bool
}

var errDead = errors.New("the process has been killed")

func (w *world) startProcess(trouble trouble) *process {
	p := &process{w: w, trouble: trouble}
	p.ctx, p.interrupt = context.WithCancel(context.Background())
	base, _ := url.Parse(modelURL)
	client := foreman.New(foreman.Config{URL: base, Username: "admin", Password: "changeme", Transport: roundTripper(p.askForeman)})
	p.Installer = &install.Installer{Foreman: client, Machines: &reach.Machines{
		Foreman: client, Defaults: power.Endpoint{Username: "operator", Password: "secret"}, Dial: p.dial,
	}}
	return p
}

// send shows a request to the rules, and decides what goes wrong with it.
func (p *process) send(request fault.Request) (chosen fault.Fault) {
	p.w.judgeRequest(p, request)
	t, mishap := p.trouble, nothing
	inClass := t.Among == anyRequest || t.Among == writes && request.Write || t.Among == bmcRequests && request.Server != "foreman" ||
		t.Among == fromTheArm && p.op.sentArm || t.Among == lastWrites && request.Write && p.op.mayHaveStarted
	switch {
	case p.troubled == "" && inClass && p.counted == t.At:
		p.troubled, chosen, mishap = request.Server, t.Fault, t.Then
	case p.troubled == request.Server && t.Lasts:
		chosen = t.Fault
	case inClass:
		p.counted++
	}
	p.w.trace = append(p.w.trace, fmt.Sprintf("\t\t%s %s %s %s %s", request.Server, request.Method, request.Path, strings.TrimSpace(request.Body), strings.ToUpper(string(chosen))))
	if request.Write && chosen != fault.None {
		p.op.failedWrites = append(p.op.failedWrites, request)
	}

	switch mishap {
	case kill:
		p.dead = true
		p.w.seen[killed]++
		fallthrough
	case interrupt:
		p.interrupt()
	case installEnds:
		p.w.endInstall(finishes)
	case nothing:
	}
	if chosen == fault.Late {
		// Just after the provider has stopped waiting for it.
		delay := foreman.New(foreman.Config{}).Timeout() + 10*time.Second + time.Microsecond
		if p.ctx.Err() != nil {
			delay = 20*time.Second + time.Microsecond
		}
		p.w.late = append(p.w.late, lateRequest{request, time.Now().Add(delay)})
		time.AfterFunc(delay, p.tap.ReleaseLate)
	}
	return chosen
}

type lateRequest struct {
	fault.Request
	due time.Time
}

func (w *world) awaitLateRequests() {
	for _, request := range w.late {
		time.Sleep(time.Until(request.due) + time.Millisecond)
	}
	w.late = nil
}

func (w *world) armInFlight() bool {
	return slices.ContainsFunc(w.late, func(late lateRequest) bool { return isArm(late.Request) && time.Now().Before(late.due) })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (p *process) askForeman(request *http.Request) (response *http.Response, err error) {
	if p.dead {
		return nil, errDead
	}
	var sent fault.Request
	var chosen fault.Fault
	op := p.op
	p.tap.Inject(func(seen fault.Request) fault.Fault {
		if sent, chosen = seen, p.send(seen); chosen == dropped || chosen == misleading {
			return fault.None
		}
		return chosen
	})
	behindTap := http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		switch {
		case chosen == misleading:
			http.Error(reply, `{"message": "Organization with id 9 not found"}`, http.StatusNotFound)
		case chosen == dropped && request.Method == http.MethodPut:
			request.Body = io.NopCloser(strings.NewReader(`{"host": {"unknown": 1}, "parameter": {"unknown": 1}}`))
			p.w.serve(reply, request)
		case sent.Write:
			before := p.w.beforeWrite()
			p.w.serve(reply, request)
			p.w.noteWrite(op, before)
		default:
			p.w.serve(reply, request)
		}
	})
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			response, err = nil, io.ErrUnexpectedEOF
		default:
			panic(cause)
		}
	}()
	reply := httptest.NewRecorder()
	p.tap.Handler("foreman", behindTap).ServeHTTP(reply, request)
	switch {
	case p.dead:
		return nil, errDead
	case request.Context().Err() != nil:
		return nil, request.Context().Err()
	}
	return reply.Result(), nil
}

// The requests of the model's BMC.
const (
	readState    = "state"
	readIdentity = "identity"
	powerOn      = "on"
	forceOff     = "off"
	softOff      = "soft"
	setBoot      = "boot"
)

// bmc keeps the contract of power.Controller and adds nothing to it.
type bmc struct {
	p       *process
	machine *machine.Machine
}

func (p *process) dial(_ context.Context, endpoint power.Endpoint) (power.Controller, error) {
	controller := &bmc{p, p.w.machine}
	if endpoint.Address.Port == neighbourPort {
		controller.machine = p.w.neighbour
		p.w.seen[wrongMachineMet]++
	}
	p.op.logins++
	return controller, nil
}

func (b *bmc) Close() error {
	b.p.op.logins--
	return nil
}

func (b *bmc) ask(ctx context.Context, request fault.Request, work func()) (fault.Fault, error) {
	if ctx.Err() != nil || b.p.dead {
		return fault.None, fmt.Errorf("%w: %w", power.ErrNotCarriedOut, context.Canceled)
	}
	request.Server, request.Method = b.machine.Name, "BMC"
	b.p.tap.Inject(b.p.send)
	chosen := b.p.tap.See(request)
	switch chosen {
	case fault.Late:
		b.p.tap.Defer(work)
	case fault.Refused, fault.ServerError:
	case dropped:
		if !request.Write {
			work()
		}
	default:
		work()
	}
	switch chosen {
	case fault.ServerError:
		return chosen, fmt.Errorf("%w: the BMC is busy", power.ErrNotCarriedOut)
	case fault.DoneButError:
		return chosen, errors.New("the BMC reports an unspecified error")
	case fault.Refused, fault.ReplyLost, fault.Late:
		select {
		case <-time.After(power.DefaultTimeout):
			return chosen, power.ErrUnreachable
		case <-ctx.Done():
		}
	}
	return chosen, context.Cause(ctx)
}

func (b *bmc) State(ctx context.Context) (power.State, error) {
	chosen, err := b.ask(ctx, fault.Request{Path: readState}, func() {})
	state := power.Unknown
	if err == nil && chosen != misleading {
		state = map[bool]power.State{true: power.On, false: power.Off}[b.machine.IsOn()]
		b.p.op.powerKnown = true
	}
	b.p.op.lastPower = state
	return state, err
}

func (b *bmc) Identity(ctx context.Context) (power.Identity, error) {
	if _, err := b.ask(ctx, fault.Request{Path: readIdentity}, func() {}); err != nil {
		return power.Identity{}, err
	}
	b.p.op.identified = b.machine == b.p.w.machine
	identity := power.Identity{Serial: b.machine.Serial}
	if b.p.w.ListsMACs {
		identity.MACs = []string{b.machine.MAC}
	}
	return identity, nil
}

func (b *bmc) command(ctx context.Context, name string, work func()) error {
	chosen, err := b.ask(ctx, fault.Request{Path: name, Write: true}, work)
	if name == powerOn && chosen == fault.ServerError {
		b.p.op.mayHaveStarted = false
	}
	return err
}

func (b *bmc) PowerOn(ctx context.Context) error { return b.command(ctx, powerOn, b.machine.PowerOn) }
func (b *bmc) ForceOff(ctx context.Context) error {
	return b.command(ctx, forceOff, b.machine.PowerOff)
}
func (b *bmc) Shutdown(ctx context.Context) error { return b.command(ctx, softOff, b.machine.Shutdown) }

func (b *bmc) SetNextBoot(ctx context.Context, boot power.Boot) error {
	var override machine.Override
	if boot.Device == power.Network {
		override.Device = machine.Network
	}
	_, err := b.ask(ctx, fault.Request{Path: setBoot, Body: string(boot.Device), Write: true}, func() { b.machine.SetOverride(override) })
	if err == nil && b.machine.Override() != override {
		return errors.New("the BMC did not keep the override")
	}
	return err
}
