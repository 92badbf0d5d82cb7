package model

import (
	"slices"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// This file judges a rollout, by what its machines saw.

// noticeWithin is how long a run that meets no trouble may take to learn of a failure.
const noticeWithin = 15 * time.Second

// progress is where a member is in its turn.
type progress struct {
	// drainedBy is the run whose before_install succeeded. It is nil again once after_install has.
	drainedBy *process
	// release is that of the token's install that has started since then, or zero.
	release int
	// startedBy is the last token to send the machine a power-on.
	startedBy *operation

	// down is true from the start of a token's install until a system is up. Since is when the latest one started or ended.
	down  bool
	since time.Time
	// takenDownAt is the last power-on that a token sent while the member was not down.
	takenDownAt time.Time
	// failedAt is when its installer reported failure, or its token gave up. Only another install clears it.
	failedAt time.Time
}

func (p *progress) noteUp() { p.down = false }

// failure returns the time at which the member's install failed, or at which it had been down for too long.
func (p *progress) failure() (at time.Time, failed bool) {
	if !p.failedAt.IsZero() {
		return p.failedAt, true
	}
	at = p.since.Add(turnTimeout)
	return at, p.down && time.Now().After(at)
}

// judgeTurn sees a member's disk being erased.
func (w *world) judgeTurn(n *node, install *arming) {
	m := n.member
	op := m.startedBy
	m.startedBy = nil
	if install.wish == nil {
		return
	}
	_, failed := m.failure()
	switch {
	case op == nil:
		// Someone else has booted an armed host.
	case m.down || failed:
		// A repair is always allowed.
		w.seen[repairs]++
	default:
		w.require(m.drainedBy != nil, "rollout: a machine is erased, and before_install has not drained it", "%s, by %s", n.Name, op)
		w.judgeOthers(op, n)
	}
	m.down, m.release, m.since = true, install.wish.release, time.Now()
}

func (w *world) judgeOthers(op *operation, n *node) {
	p, down := op.p, 1
	for _, other := range w.nodes {
		failedAt, failed := other.member.failure()
		skipped := other.Name == p.config.skip
		switch {
		case other == n:
		// skip covers a failure, and an install that was under way when the run began its rollout.
		case skipped && (failed || other.member.takenDownAt.Before(p.firstTurnAt)):
			if failed {
				w.seen[skippedFailures]++
			}
		case failed && failedAt.Before(p.startedAt):
			w.require(false, "rollout: a machine is erased after another has failed in an earlier run", "%s after %s, by %s", n.Name, other.Name, op)
		case failed:
			// A turn that had begun goes on.
			unaware := p.struck != "" || op.firstWrite.Before(failedAt.Add(noticeWithin))
			w.require(unaware, "rollout: a turn begins after another has failed", "%s after %s, by %s", n.Name, other.Name, op)
			down++
		case other.member.down:
			down++
		}
	}
	w.require(down <= p.config.maxParallel, "rollout: more machines are down than max_parallel allows", "%d with %s, by %s", down, n.Name, op)
	if down > 1 {
		w.seen[parallelTurns]++
	}
}

// noteEnd follows the report of a member's installer.
func (m *member) noteEnd(how fate) {
	m.since, m.failedAt = time.Now(), time.Time{}
	if how == fails && m.down {
		m.failedAt = m.since
	}
}

// noteGivenUp follows a token that has failed. If it waited in vain, a system that comes up later does not undo that.
func (w *world) noteGivenUp(op *operation) {
	m, p := op.row.about.member, op.p
	at, failed := m.failure()
	if failed && op.began && p.ctx.Err() == nil && p.struck == "" && !w.racing {
		m.failedAt = at
		w.seen[failedTurns]++
	}
}

func (w *world) judgeProgram(op *operation, n *node, program string) {
	w.require(op.applies(tokenType), "rule 2: a command runs outside the apply of a token", "%s, by %s", program, op)
	w.require(program != uncordon || !n.member.down, "rollout: after_install runs before the installed system is up", "%s, by %s", n.Name, op)
}

func (w *world) noteProgram(p *process, n *node, program string, succeeded bool) {
	m := n.member
	switch {
	case program == drain && succeeded:
		m.drainedBy, m.release = p, 0
	case program == drain:
		m.drainedBy = nil
		w.seen[failedDrains]++
	case succeeded:
		if m.drainedBy != nil && m.drainedBy != p {
			w.seen[resumedTurns]++
		}
		m.drainedBy = nil
	}
}

// openTurns are the members that lack only after_install.
func (w *world) openTurns(c config) (open []*node) {
	if !w.isCluster() {
		return nil
	}
	for _, r := range c.rows {
		n, m := r.about, r.about.member
		if m.drainedBy == nil || n.Name == c.skip {
			continue
		}
		if _, failed := m.failure(); !failed && m.release == r.release && m.phase == machine.Up && m.brokenCommand == "" {
			open = append(open, n)
		}
	}
	return open
}

// judgeRollout sees the end of an apply that was planned just before, and met no trouble. Open is from before its plan.
func (w *world) judgeRollout(made *plan, open []*node, succeeded bool) {
	for _, n := range w.openTurns(made.config) {
		w.require(!slices.Contains(open, n), "rollout: the next apply does not run after_install for an open turn", "%s", n.Name)
	}
	for _, n := range w.nodes {
		if succeeded && n.member != nil && n.Name != made.config.skip {
			w.require(n.member.drainedBy == nil, "rollout: an apply succeeds, and leaves a machine drained", "%s", n.Name)
			w.require(!n.member.down, "rollout: an apply succeeds, and leaves a machine down", "%s", n.Name)
		}
	}
}
