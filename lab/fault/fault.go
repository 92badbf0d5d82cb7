// Package fault lets a test record, and inject faults into, the requests that the lab's
// servers receive.
package fault

import (
	"slices"
	"sync"
)

// Request is one request as a server saw it.
type Request struct {
	// Server is "foreman", or the name of the machine whose BMC was asked.
	Server string
	// Method and Path are those of HTTP; Path includes the query. For IPMI,
	// Method is "IPMI" and Path names the command, such as "chassis-control on".
	Method, Path string
	Body         string
	// Write is true for a request that can change something, except a login.
	Write bool
}

// Fault is what goes wrong with a request.
type Fault string

// The ways in which a request goes wrong.
const (
	None         Fault = ""
	Refused      Fault = "refused"        // not carried out; the connection is dropped, or the datagram ignored
	ServerError  Fault = "server-error"   // not carried out; answered 503, or "unspecified error"
	DoneButError Fault = "done-but-error" // carried out; answered 500, or "unspecified error"
	ReplyLost    Fault = "reply-lost"     // carried out; the connection is dropped, or no datagram is sent
	Late         Fault = "late"           // never answered, and carried out only at Tap.ReleaseLate
)

// Tap records the requests of any number of servers and decides their faults.
// The zero value injects no fault, and a nil one also records nothing.
type Tap struct {
	mu       sync.Mutex
	requests []Request
	decide   func(Request) Fault
	late     []func()
}

// Inject sets the function that is asked about each request, before the server
// acts on it. It may block, and is called concurrently. Nil ends the faults.
func (t *Tap) Inject(decide func(Request) Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.decide = decide
}

// See records a request and returns the fault that the server must simulate.
func (t *Tap) See(request Request) Fault {
	if t == nil {
		return None
	}
	t.mu.Lock()
	t.requests = append(t.requests, request)
	decide := t.decide
	t.mu.Unlock()
	if decide == nil {
		return None
	}
	return decide(request)
}

// Defer keeps the work of a Late request for ReleaseLate.
func (t *Tap) Defer(work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.late = append(t.late, work)
}

// ReleaseLate carries out the requests that were held back.
func (t *Tap) ReleaseLate() {
	t.mu.Lock()
	late := t.late
	t.late = nil
	t.mu.Unlock()
	for _, work := range late {
		work()
	}
}

// Requests returns the requests seen since the last Reset, in order.
func (t *Tap) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}

// Writes returns those of Requests that can change something.
func (t *Tap) Writes() []Request {
	return slices.DeleteFunc(t.Requests(), func(request Request) bool { return !request.Write })
}

// Reset forgets the requests seen so far.
func (t *Tap) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = nil
}
