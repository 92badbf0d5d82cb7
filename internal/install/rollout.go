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
	"terraform-provider-foreman/internal/keyed"
	"terraform-provider-foreman/internal/marker"
)

// Rollout limits how many hosts of a group install at once. The zero value does not.
type Rollout struct {
	Group       string
	MaxParallel int
	// InstallTimeout is how long one install may hold its turn before it counts as failed.
	InstallTimeout time.Duration
}

type turnStatus string

const (
	turnFinished   turnStatus = "Finished"
	turnFailed     turnStatus = "Failed"
	turnInstalling turnStatus = "Still installing"
	turnNotStarted turnStatus = "Left untouched so far"
)

type member struct {
	id     foreman.ID
	name   string
	status turnStatus
}

// rollout is one group. A turn is given back by a goroutine that watches the
// install: Terraform starts no wait until every token is done, so if the waits
// gave turns back, the run would deadlock.
type rollout struct {
	loading keyed.Locks[struct{}]
	loaded  bool

	mu      sync.Mutex
	limit   int
	members map[foreman.ID]*member
	cause   error         // the first failure
	changed chan struct{} // closed, and replaced, when a turn ends
}

func (in *Installer) rolloutOf(settings Rollout) *rollout {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.rollouts == nil {
		in.rollouts = map[string]*rollout{}
	}
	if in.rollouts[settings.Group] == nil {
		in.rollouts[settings.Group] = &rollout{limit: settings.MaxParallel, members: map[foreman.ID]*member{}, changed: make(chan struct{})}
	}
	return in.rollouts[settings.Group]
}

func (in *Installer) applyInRollout(ctx context.Context, request Request) (Build, []Note, error) {
	group := in.rolloutOf(request.Rollout)
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if err == nil {
		err = in.loadRunningInstalls(ctx, group, request.Rollout)
	}
	if err != nil {
		return Build{}, nil, failed(err, "Cannot install host "+request.Host.String(), "Nothing was changed.")
	}
	in.progress(ctx, "Host %s: waiting for a turn in rollout %q", host.Name, request.Rollout.Group)
	turn, err := group.takeTurn(ctx, host, request.Rollout)
	if err != nil {
		return Build{}, nil, err
	}

	build, notes, err := in.apply(ctx, request)
	switch {
	case err != nil:
		group.endTurn(turn, err)
		if failure, ok := errors.AsType[*Failure](err); ok {
			failure.Consequence += "\n\n" + group.report(request.Rollout.Group)
		}
	case build.Status == marker.StatusPending:
		in.watchTurn(ctx, group, host, build.ID, request.Rollout)
	case build.Status == marker.StatusInstalled || build.Status == marker.StatusAdopted:
		group.endTurn(turn, nil)
	default:
		// A failure from an earlier run does not stop this one.
		group.releaseSlot(turn, turnFailed, nil)
	}
	return build, notes, err
}

// withRolloutReport adds how its rollout stands to the error of a wait, which is
// the only one to be shown when the last hosts of a group fail.
func (in *Installer) withRolloutReport(err error, buildID string) error {
	build, _ := in.recall(buildID)
	failure, isFailure := errors.AsType[*Failure](err)
	if settings := build.request.Rollout; isFailure && settings.Group != "" {
		group := in.rolloutOf(settings)
		group.mu.Lock()
		turn := group.members[build.request.Host]
		group.mu.Unlock()
		if turn != nil {
			group.endTurn(turn, err)
			failure.Consequence += "\n\n" + group.report(settings.Group)
		}
	}
	return err
}

// loadRunningInstalls gives turns to the group's installs that an earlier run left under way.
func (in *Installer) loadRunningInstalls(ctx context.Context, group *rollout, settings Rollout) error {
	unlock, err := group.loading.Lock(ctx, struct{}{})
	if err != nil {
		return err
	}
	defer unlock()
	if group.loaded {
		return nil
	}
	armed, err := in.Foreman.ArmedHosts(ctx)
	if err != nil {
		return err
	}
	for _, host := range armed {
		if last, _ := marker.On(host); last != nil && last.Group == settings.Group && last.Phase == marker.Booted && last.Status(host) == marker.StatusPending {
			in.watchTurn(ctx, group, host, last.BuildID, settings)
		}
	}
	group.loaded = true
	return nil
}

func (in *Installer) watchTurn(ctx context.Context, group *rollout, host *foreman.Host, buildID string, settings Rollout) {
	group.mu.Lock()
	defer group.mu.Unlock()
	watching := &member{id: host.ID, name: host.Name, status: turnInstalling}
	group.members[host.ID] = watching
	in.background.start(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, settings.InstallTimeout)
		defer cancel()
		_, err := in.Wait(ctx, host.ID, buildID)
		group.endTurn(watching, err)
	})
}

// takeTurn waits for a free turn. A host that is installing already takes over its own.
func (r *rollout) takeTurn(ctx context.Context, host *foreman.Host, settings Rollout) (*member, error) {
	r.mu.Lock()
	r.limit = min(r.limit, settings.MaxParallel)
	for {
		current := r.members[host.ID]
		hasTurn := current != nil && current.status == turnInstalling
		if hasTurn || r.cause == nil && r.count(turnInstalling) < r.limit {
			turn := &member{id: host.ID, name: host.Name, status: turnInstalling}
			r.members[host.ID] = turn
			r.mu.Unlock()
			return turn, nil
		}
		if current == nil {
			r.members[host.ID] = &member{id: host.ID, name: host.Name, status: turnNotStarted}
		}
		changed, cause := r.changed, r.cause
		r.mu.Unlock()
		if cause != nil {
			return nil, &Refusal{SettingRollout, "Host " + host.Name + " was left untouched, because its rollout has stopped", r.report(settings.Group)}
		}
		select {
		case <-changed:
			r.mu.Lock()
		case <-ctx.Done():
			return nil, &Failure{"Host " + host.Name + " was left untouched", context.Cause(ctx), "It was still waiting for its turn in the rollout."}
		}
	}
}

func (r *rollout) count(wanted turnStatus) (count int) {
	for _, m := range r.members {
		if m.status == wanted {
			count++
		}
	}
	return count
}

func (r *rollout) endTurn(turn *member, err error) {
	if err != nil {
		r.releaseSlot(turn, turnFailed, err)
		return
	}
	r.releaseSlot(turn, turnFinished, nil)
}

// releaseSlot ends a turn, unless the host's token has since taken it over.
func (r *rollout) releaseSlot(turn *member, status turnStatus, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[turn.id] != turn {
		return
	}
	turn.status = status
	if r.cause == nil && cause != nil {
		r.cause = errors.New(summaryOf(cause))
	}
	close(r.changed)
	r.changed = make(chan struct{})
}

func summaryOf(err error) string {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Summary + ": " + failure.Err.Error()
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Summary
	}
	return err.Error()
}

func (r *rollout) report(group string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	fmt.Fprintf(&text, "Rollout %q starts no more installs. %s.\n\n", group, r.cause)
	for _, status := range []turnStatus{turnFinished, turnFailed, turnInstalling, turnNotStarted} {
		var names []string
		for _, m := range r.members {
			if m.status == status {
				names = append(names, m.name)
			}
		}
		slices.Sort(names)
		fmt.Fprintf(&text, "%s: %s\n", status, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return text.String() + "\nThe next apply resumes with the hosts that were left untouched. An install that failed is repeated only when its triggers change."
}
