package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/keyed"
	"terraform-provider-foreman/internal/marker"
)

const (
	// ownerWithin is how long hosts wait for the token of an earlier run's turn to be applied. They cannot
	// wait for ever: it may not be in this apply, or may need one of the places in -parallelism that they hold.
	ownerWithin = 10 * time.Second
	// arrivalsWithin is how long the summary waits for more hosts that are left alone.
	arrivalsWithin = time.Second
)

const ownerComesLater = "If this apply sees to that host, Terraform has reached it too late for this one: apply again."

// standing is where a host is in a rollout. The values head the lines of the summary.
type standing string

const (
	finished      standing = "Finished"
	hasFailed     standing = "Failed"
	gaveWay       standing = "Stopped for another run"
	inTurn        standing = "Still in its turn"
	failedEarlier standing = "Failed in an earlier run"
	unfinished    standing = "Unfinished since an earlier run"
	leftAlone     standing = "Left alone"
)

type member struct {
	host     *foreman.Host
	standing standing
	// inherited is true for a turn that an earlier run began. No new turn starts until it has ended well.
	inherited bool
	// unclaimed is true while no token of this run has taken up an inherited turn.
	unclaimed bool
	// stopWatching, if set, ends the goroutine that finishes an inherited turn, and waits for it.
	stopWatching func()
}

// queue gives the hosts of one rollout their turns.
type queue struct {
	name    string
	loading keyed.Locks[struct{}]
	loaded  map[string]bool

	mu      sync.Mutex
	limit   int
	members map[foreman.ID]*member
	// inheritedAt has the builds of the inherited turns, as this run found them.
	inheritedAt map[foreman.ID]buildStep
	ownersDueAt time.Time
	lastArrival time.Time
	// stoppedAt is the host that the rollout has stopped at. It stays so for the run, which keeps the summary true.
	stoppedAt  *member
	summarised bool
	changed    chan struct{} // closed, and replaced, when a turn begins or ends
}

func newQueue(name string) *queue {
	return &queue{
		name: name, loaded: map[string]bool{}, members: map[foreman.ID]*member{},
		inheritedAt: map[foreman.ID]buildStep{}, changed: make(chan struct{}),
	}
}

// inherit adds a turn of an earlier run. With watched true, the caller ends it.
func (q *queue) inherit(host *foreman.Host, watched bool) *member {
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := &member{host: host, standing: unfinished, inherited: true, unclaimed: !watched}
	switch {
	case watched:
		turn.standing = inTurn
	case marker.TurnOn(host).HasFailed(host):
		turn.standing = failedEarlier
	}
	q.members[host.ID] = turn
	q.inheritedAt[host.ID] = buildStepOf(host)
	q.ownersDueAt = time.Now().Add(ownerWithin)
	return turn
}

func (q *queue) has(id foreman.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.members[id] != nil
}

func (q *queue) isInherited(id foreman.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.members[id] != nil && q.members[id].inherited
}

// isAsInherited reports whether a host's turn is inherited, and no run has moved its build on since. The queue has then allowed for it.
func (q *queue) isAsInherited(host *foreman.Host) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	step, found := q.inheritedAt[host.ID]
	return found && step == buildStepOf(host)
}

func (q *queue) hasFailed(id foreman.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.members[id] != nil && q.members[id].standing == hasFailed
}

// started reports whether this run has given a host its turn.
func (q *queue) started(id foreman.ID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := q.members[id]
	return turn != nil && !turn.unclaimed && turn.standing != leftAlone
}

// enter waits for a host's turn. A host whose turn an earlier run began goes first. It goes at once, so that
// a repair is always possible, unless takesDown says that a machine which still works may be erased.
func (q *queue) enter(ctx context.Context, host *foreman.Host, settings Rollout, takesDown bool) (*member, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limit = min(cmp.Or(q.limit, settings.MaxParallel), settings.MaxParallel)
	q.lastArrival = time.Now()
	earlier := q.members[host.ID]
	turn := &member{host: host, standing: leftAlone, inherited: earlier != nil && earlier.inherited}
	q.members[host.ID] = turn
	for !turn.inherited || takesDown {
		stopper, mustWait := q.obstacle(settings, turn.inherited)
		if stopper != nil {
			q.stoppedAt = stopper
			return nil, stopper.stops(host, settings)
		}
		if !mustWait {
			break
		}
		if err := q.awaitChange(ctx); err != nil {
			return nil, &Failure{"Host " + host.Name + " was left alone", err, "It was still waiting for its turn in the rollout."}
		}
	}
	turn.standing = inTurn
	q.announceChange()
	return turn, nil
}

// obstacle returns the host that has stopped the rollout, or else whether a new turn has to wait.
func (q *queue) obstacle(settings Rollout, inherited bool) (stopper *member, mustWait bool) {
	// The rollout may have stopped only because the token of this very turn had not come yet.
	if q.stoppedAt != nil && !inherited {
		return q.stoppedAt, false
	}
	running := 0
	for _, other := range q.members {
		if other.standing == inTurn {
			running++
		}
		switch {
		case settings.skips(other.host):
		// Two turns that have erased nothing must not wait for each other.
		case inherited && other.standing == unfinished && !hasErased(other.host):
		case !inherited && other.inherited && other.standing == leftAlone:
			mustWait = true
		case other.unclaimed && time.Now().Before(q.ownersDueAt), other.inherited && other.standing == inTurn:
			mustWait = true
		case other.standing == hasFailed, other.standing == gaveWay, other.standing == failedEarlier, other.standing == unfinished:
			return other, false
		}
	}
	return nil, mustWait || running >= q.limit
}

func (m *member) stops(host *foreman.Host, settings Rollout) error {
	var detail string
	switch {
	case !m.unclaimed:
		detail = fmt.Sprintf("Rollout %q has stopped at host %s.", settings.Group, m.host.Name)
	case m.standing == failedEarlier:
		detail = fmt.Sprintf("Host %s failed in an earlier run of rollout %q. %s %s", m.host.Name, settings.Group, howToGoOn(m.host.Name), ownerComesLater)
	default:
		detail = fmt.Sprintf("Host %s has an unfinished turn in rollout %q, which only its own token can finish. "+
			"If that is no longer in the configuration, name the host in rollout.skip. %s", m.host.Name, settings.Group, ownerComesLater)
	}
	if len(settings.Skip) > 0 && !settings.skips(m.host) {
		detail += fmt.Sprintf(" rollout.skip has %q, and none of those names is that of host %s.", settings.Skip, m.host.Name)
	}
	return &Refusal{SettingRollout, "Host " + host.Name + " was left alone", detail}
}

// awaitChange lets go of q.mu until a turn begins or ends, or for a second.
func (q *queue) awaitChange(ctx context.Context) error {
	changed := q.changed
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-changed:
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (q *queue) announceChange() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// leave ends a turn.
func (q *queue) leave(turn *member, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case err == nil:
		turn.standing = finished
	case errors.Is(err, errOtherRun):
		turn.standing = gaveWay
	default:
		turn.standing = hasFailed
	}
	q.announceChange()
}

// withSummary adds how the rollout ended to the first of its errors, once the turns that are under way have ended.
func (q *queue) withSummary(ctx context.Context, err error) error {
	refusal, isRefusal := errors.AsType[*Refusal](err)
	failure, isFailure := errors.AsType[*Failure](err)
	if isRefusal && refusal.Setting == SettingRollout {
		// A failed host's own error is the better place.
		_ = backoff.Sleep(ctx, arrivalsWithin/4)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.summarised {
		return err
	}
	q.summarised = true
	for ctx.Err() == nil && (len(q.names(inTurn)) > 0 || time.Since(q.lastArrival) < arrivalsWithin) {
		_ = q.awaitChange(ctx) // an interrupt gets the summary as it stands
	}
	switch {
	case isRefusal:
		refusal.Detail += "\n\n" + q.summary()
	case isFailure:
		failure.Consequence += "\n\n" + q.summary()
	}
	return err
}

func (q *queue) names(wanted standing) (names []string) {
	for _, m := range q.members {
		if m.standing == wanted {
			names = append(names, m.host.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (q *queue) summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Rollout %q has stopped.\n\n", q.name)
	for _, wanted := range []standing{finished, hasFailed, gaveWay, failedEarlier, inTurn, unfinished, leftAlone} {
		names := q.names(wanted)
		if len(names) > 0 || wanted == finished {
			fmt.Fprintf(&text, "  %s: %s\n", wanted, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	return text.String() + "\nAny other host that was waiting for a turn is left alone too."
}
