package serve

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

const (
	// maxHeldCalls leaves most of Terraform's ten slots to the calls that are being waited for.
	maxHeldCalls = 4
	// maxIdleWaits stops the waiting in a run that makes one call at a time.
	maxIdleWaits = 3
)

// warningMerger gives one warning for each cause. Terraform takes warnings only in the reply to a call, and does
// not say which call is the last. So the first call with a cause is held, and collects the other calls' warnings
// until the plan falls quiet. If the plan then goes on, later hosts get another warning: none is ever lost.
type warningMerger struct {
	// quiet is how long no call must be running before a held one returns. Zero merges nothing.
	quiet time.Duration

	mu sync.Mutex
	// running counts the calls that are not held, and begun all calls.
	running, begun int
	lastActive     time.Time
	idleWaits      int
	// held are the held calls, oldest first.
	held []*heldCall
	// deferred are warnings that Terraform would have dropped, which the next call takes.
	deferred []*tfprotov6.Diagnostic
}

type heldCall struct {
	causes   []cause
	warnings map[cause][]hostWarning
	// begun is the merger's count when the call was held.
	begun int
}

// track counts a call as running until its result is called.
func (m *warningMerger) track() (end func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running++
	m.begun++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.running--
		m.lastActive = time.Now()
	}
}

// deferWarnings takes the warnings out of a reply of which Terraform shows only the errors.
func (m *warningMerger) deferWarnings(diagnostics []*tfprotov6.Diagnostic) (errors []*tfprotov6.Diagnostic) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == tfprotov6.DiagnosticSeverityError {
			errors = append(errors, diagnostic)
		} else if why, warning, isAboutAHost := parseWarning(diagnostic); isAboutAHost && !m.join(why, warning) {
			diagnostic.Attribute = nil
			m.deferred = append(m.deferred, diagnostic)
		}
	}
	return errors
}

// merge returns the diagnostics that a call is to answer with. It may first wait.
func (m *warningMerger) merge(ctx context.Context, diagnostics []*tfprotov6.Diagnostic) []*tfprotov6.Diagnostic {
	kept, call := m.sort(diagnostics)
	if call == nil {
		return kept
	}
	for wait := m.quiet; wait > 0; wait = m.release(call, ctx.Err() != nil) {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	for _, why := range call.causes {
		kept = append(kept, why.merge(call.warnings[why]))
	}
	return kept
}

// sort hands each warning to the held call that has its cause. If some cause is new, it holds this call too.
func (m *warningMerger) sort(diagnostics []*tfprotov6.Diagnostic) (kept []*tfprotov6.Diagnostic, call *heldCall) {
	m.mu.Lock()
	defer m.mu.Unlock()
	diagnostics, m.deferred = append(diagnostics, m.deferred...), nil
	mayHold := m.quiet > 0 && len(m.held) < maxHeldCalls && m.idleWaits < maxIdleWaits
	for _, diagnostic := range diagnostics {
		why, warning, isAboutAHost := parseWarning(diagnostic)
		switch {
		case isAboutAHost && m.join(why, warning):
			continue
		case !isAboutAHost || !mayHold:
			kept = append(kept, diagnostic)
			continue
		case call == nil:
			call = &heldCall{warnings: map[cause][]hostWarning{}, begun: m.begun - m.running}
			m.held = append(m.held, call)
		}
		call.causes = append(call.causes, why)
		call.warnings[why] = []hostWarning{warning}
	}
	return kept, call
}

// join reports whether a held call has taken the warning. The caller has the lock.
func (m *warningMerger) join(why cause, warning hostWarning) bool {
	for _, call := range m.held {
		if call.warnings[why] != nil {
			call.warnings[why] = append(call.warnings[why], warning)
			return true
		}
	}
	return false
}

// release lets a held call go and returns zero, or returns how much longer it is to wait. The oldest
// goes first and starts the wait again, since the resources that depend on it may have the others' causes.
func (m *warningMerger) release(call *heldCall, now bool) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	left := m.quiet - time.Since(m.lastActive)
	switch {
	case now:
	case m.running > 0 || m.held[0] != call:
		return m.quiet
	case left > 0:
		return left
	}
	if call.begun == m.begun {
		m.idleWaits++
	}
	m.held = slices.DeleteFunc(m.held, func(other *heldCall) bool { return other == call })
	m.lastActive = time.Now()
	return 0
}
