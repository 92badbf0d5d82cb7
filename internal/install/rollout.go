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
	"terraform-provider-foreman/internal/marker"
)

// Rollout limits how many hosts of a group install at once. The zero value does not.
type Rollout struct {
	Group       string
	MaxParallel int
	// InstallTimeout is how long one install may hold its turn before it counts as failed.
	InstallTimeout time.Duration
}

type standing string

const (
	finished   standing = "Finished"
	broken     standing = "Failed"
	installing standing = "Still installing"
	untouched  standing = "Left untouched so far"
)

type member struct {
	id       foreman.ID
	name     string
	standing standing
}

// rollout is one group. A turn is given back by a goroutine that watches the
// install: Terraform starts no wait until every token is done, so if the waits
// gave turns back, the run would deadlock.
type rollout struct {
	surveying sync.Mutex
	surveyed  bool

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
		err = in.survey(ctx, group, request.Rollout)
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
			failure.Aftermath += "\n\n" + group.report(request.Rollout.Group)
		}
	case build.Status == marker.StatusPending:
		in.watchTurn(ctx, group, host, build.ID, request.Rollout)
	case build.Status == marker.StatusInstalled || build.Status == marker.StatusAdopted:
		group.endTurn(turn, nil)
	default:
		// A failure from an earlier run does not stop this one.
		group.settle(turn, broken, nil)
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
			failure.Aftermath += "\n\n" + group.report(settings.Group)
		}
	}
	return err
}

// survey gives turns to the group's installs that an earlier run left under way.
func (in *Installer) survey(ctx context.Context, group *rollout, settings Rollout) error {
	group.surveying.Lock()
	defer group.surveying.Unlock()
	if group.surveyed {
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
	group.surveyed = true
	return nil
}

func (in *Installer) watchTurn(ctx context.Context, group *rollout, host *foreman.Host, buildID string, settings Rollout) {
	group.mu.Lock()
	defer group.mu.Unlock()
	watching := &member{id: host.ID, name: host.Name, standing: installing}
	group.members[host.ID] = watching
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settings.InstallTimeout)
		defer cancel()
		_, err := in.Wait(ctx, host.ID, buildID)
		group.endTurn(watching, err)
	}()
}

// takeTurn waits for a free turn. A host that is installing already takes over its own.
func (r *rollout) takeTurn(ctx context.Context, host *foreman.Host, settings Rollout) (*member, error) {
	r.mu.Lock()
	r.limit = min(r.limit, settings.MaxParallel)
	for {
		current := r.members[host.ID]
		hasTurn := current != nil && current.standing == installing
		if hasTurn || r.cause == nil && r.count(installing) < r.limit {
			turn := &member{id: host.ID, name: host.Name, standing: installing}
			r.members[host.ID] = turn
			r.mu.Unlock()
			return turn, nil
		}
		if current == nil {
			r.members[host.ID] = &member{id: host.ID, name: host.Name, standing: untouched}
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

func (r *rollout) count(wanted standing) (count int) {
	for _, m := range r.members {
		if m.standing == wanted {
			count++
		}
	}
	return count
}

func (r *rollout) endTurn(turn *member, err error) {
	if err != nil {
		r.settle(turn, broken, err)
		return
	}
	r.settle(turn, finished, nil)
}

// settle ends a turn, unless the host's token has since taken it over.
func (r *rollout) settle(turn *member, standing standing, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[turn.id] != turn {
		return
	}
	turn.standing = standing
	if r.cause == nil && cause != nil {
		r.cause = errors.New(headline(cause))
	}
	close(r.changed)
	r.changed = make(chan struct{})
}

func headline(err error) string {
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
	for _, standing := range []standing{finished, broken, installing, untouched} {
		var names []string
		for _, m := range r.members {
			if m.standing == standing {
				names = append(names, m.name)
			}
		}
		slices.Sort(names)
		fmt.Fprintf(&text, "%s: %s\n", standing, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return text.String() + "\nThe next apply resumes with the hosts that were left untouched. An install that failed is repeated only when its triggers change."
}
