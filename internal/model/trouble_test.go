package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/lab/fault"
)

// The faults that the lab does not have.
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
	fromTheArm  requestClass = "requests after the arm"
	// fromTheClaim start with the arm.
	fromTheClaim requestClass = "writes after the claim"
	// fromTheStart is where a mistake means a second install or restart.
	fromTheStart requestClass = "requests after a power-on"
)

type mishap string

const (
	kill        mishap = "the provider is killed"
	interrupt   mishap = "Ctrl-C"
	installsEnd mishap = "installs finish"
)

const (
	shortOutage = 4 * time.Second
	longOutage  = 24 * time.Hour
	// requestTimeout is the provider's default.
	requestTimeout = time.Minute
)

// trouble is what goes wrong in one process. The zero value is nothing.
type trouble struct {
	at    int
	among requestClass
	fault fault.Fault
	then  mishap
	// lasts gives the fault to later requests to the same server too.
	lasts time.Duration
	// after, if set, is the time from the start of the process to the mishap, which then needs no request.
	after time.Duration
}

func (t trouble) String() string {
	if t.after > 0 {
		return fmt.Sprintf("after %s: %s", t.after, t.then)
	}
	what := slices.DeleteFunc([]string{string(t.fault), string(t.then)}, func(part string) bool { return part == "" })
	text := fmt.Sprintf("at number %d of the %s: %s", t.at+1, t.among, strings.Join(what, ", and "))
	if t.lasts > 0 {
		text += fmt.Sprintf(", for %s", t.lasts)
	}
	return text
}

// troubles is how far a process's trouble has come.
type troubles struct {
	trouble trouble
	counted int
	// struck is the server that the trouble has met.
	struck   string
	struckAt time.Time
}

// send shows a request to the rules, and decides what goes wrong with it.
func (p *process) send(op *operation, request fault.Request) (chosen fault.Fault) {
	t := p.trouble
	inClass := t.among == anyRequest || t.among == writes && request.Write || t.among == bmcRequests && request.Server != foremanServer ||
		t.among == fromTheArm && op.sentArm || t.among == fromTheStart && op.mayHaveStarted ||
		t.among == fromTheClaim && op.wroteMarker && request.Write
	var then mishap
	switch {
	case p.struck == "" && inClass && p.counted == t.at:
		p.struck, p.struckAt, chosen, then = request.Server, time.Now(), t.fault, t.then
	case p.struck == request.Server && time.Since(p.struckAt) < t.lasts:
		chosen = t.fault
	case inClass:
		p.counted++
	}
	if p.w.showRequests || then != "" || chosen != fault.None && time.Since(p.struckAt) == 0 {
		body := strings.TrimSpace(request.Body)
		if !p.w.showRequests {
			body = body[:min(len(body), 60)]
		}
		p.w.log(1, "    %s %s %s %s %s %s", request.Server, request.Method, request.Path, body, strings.ToUpper(string(chosen)), strings.ToUpper(string(then)))
	}
	p.w.judgeRequest(op, request)
	if request.Write && chosen != fault.None {
		op.failedWrite = true
		if chosen == fault.DoneButError || chosen == fault.ReplyLost || chosen == fault.Late {
			op.doubtful = append(op.doubtful, request)
		}
	}
	p.suffer(then)
	return chosen
}

func (p *process) stopOnTime() {
	if !p.dead {
		p.w.log(1, "    %s", strings.ToUpper(string(p.trouble.then)))
		p.suffer(p.trouble.then)
	}
}

func (p *process) suffer(what mishap) {
	switch what {
	case kill:
		p.w.seen[kills]++
		p.w.lastKill = time.Now()
		p.kill()
	case interrupt:
		p.interrupt()
	case installsEnd:
		for _, n := range p.w.nodes {
			p.w.endInstall(n, finishes)
		}
	}
}

// lateRequest is one that a server has taken, and is yet to carry out.
type lateRequest struct {
	fault.Request
	record *record
	due    time.Time
}

// later carries a request out just after the provider has stopped waiting for it.
func (p *process) later(op *operation, request fault.Request, work func()) {
	delay := requestTimeout + 10*time.Second + time.Microsecond
	if p.ctx.Err() != nil {
		delay = 20*time.Second + time.Microsecond
	}
	p.w.late = append(p.w.late, lateRequest{request, op.record, time.Now().Add(delay)})
	p.w.after(delay, func() {
		if request.Write {
			p.w.log(1, "    the late %s %s is carried out", request.Method, request.Path)
			work()
		}
	})
}

func (w *world) awaitLateRequests() {
	for _, request := range w.late {
		w.sleep(time.Until(request.due) + time.Millisecond)
	}
	w.late = nil
}

func (w *world) armInFlight(r *record) bool {
	return slices.ContainsFunc(w.late, func(late lateRequest) bool {
		return late.record == r && isArm(late.Request) && time.Now().Before(late.due)
	})
}

// recentKill reports whether a dead run's lock may still stand.
func (w *world) recentKill() bool { return time.Since(w.lastKill) < 2*time.Minute }

// travel is the time before a request arrives. It decides the order of the requests of two runs, or of two resources.
func (p *process) travel(op *operation) {
	p.giveWay(op)
	if p.w.racing {
		longest := pick(p.random, 20*time.Millisecond, 20*time.Millisecond, 20*time.Millisecond, 200*time.Millisecond, 2*time.Second)
		p.w.sleep(time.Duration(p.random.Int64N(int64(longest))))
	} else if p.w.isCluster() {
		p.w.sleep(time.Duration(p.random.Int64N(int64(20 * time.Millisecond))))
	}
}
