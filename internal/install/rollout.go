package install

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

// Rollout limits how many hosts of a group have their turn at once. The zero value does not.
type Rollout struct {
	Group       string
	MaxParallel int
	// Skip names the hosts whose failures do not stop the group, in full or without their domain.
	Skip []string
}

func (r Rollout) digest() marker.Digest {
	if r.Group == "" {
		return ""
	}
	return marker.DigestOf(r.Group)
}

func (r Rollout) skips(host *foreman.Host) bool {
	return slices.ContainsFunc(r.Skip, func(name string) bool {
		name = strings.TrimSuffix(strings.TrimSpace(name), ".")
		return strings.EqualFold(name, host.Name) || strings.EqualFold(name, shortName(host))
	})
}

func (in *Installer) queueOf(group string) *queue {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.queues == nil {
		in.queues = map[string]*queue{}
	}
	if in.queues[group] == nil {
		in.queues[group] = newQueue(group)
	}
	return in.queues[group]
}

func (in *Installer) applyInRollout(ctx context.Context, request Request, host *foreman.Host) (Build, []Note, error) {
	group := in.queueOf(request.Rollout.Group)
	for _, name := range request.groupNames(host) {
		if err := in.loadEarlierTurns(ctx, group, name, request, host); err != nil {
			return Build{}, nil, failed(err, "Cannot install host "+host.Name, "Nothing was changed.")
		}
	}
	if request.wantsInstall && group.takeOver(host.ID) {
		now, err := in.Foreman.Host(ctx, host.ID)
		if err != nil {
			group.abandon(host.ID)
			return Build{}, nil, failed(err, "Cannot install host "+host.Name, "Nothing was changed.")
		}
		host = now
	}
	request.upAgain = in.isUpAgain(ctx, request, host)
	in.progress(ctx, "Host %s: waiting for its turn in rollout %q", host.Name, request.Rollout.Group)
	request.takesDown = request.mayTakeDown(host)
	turn, err := group.enter(ctx, host, request.Rollout, request.takesDown)
	if err != nil {
		return Build{}, nil, group.withSummary(ctx, err)
	}
	build, notes, err := in.applyInTurn(ctx, request, host)
	group.leave(turn, err)
	if err != nil && !request.Rollout.skips(host) {
		err = group.withSummary(ctx, err)
	}
	return build, notes, err
}

// groupNames has the names that a host's group has and had, so that renaming it does not forget a failure.
func (r Request) groupNames(host *foreman.Host) []string {
	names := []string{r.Rollout.Group}
	if r.Prior != nil {
		names = append(names, r.Prior.Group)
	}
	if last, _ := marker.On(host); last != nil {
		names = append(names, last.Group)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// loadEarlierTurns finds, once in a run, what earlier runs have left unfinished under one name of a group.
func (in *Installer) loadEarlierTurns(ctx context.Context, group *queue, name string, request Request, own *foreman.Host) error {
	unlock, err := group.loading.Lock(ctx, struct{}{})
	if err != nil {
		return err
	}
	defer unlock()
	if group.loaded[name] {
		return nil
	}
	unfinished, err := in.Records.InTurn(ctx, name)
	if err != nil {
		return err
	}
	var armed []*foreman.Host
	if name == group.name {
		armed, err = in.Foreman.ArmedHosts(ctx)
		if err != nil {
			return err
		}
	}
	for _, host := range unfinished {
		// A former name may still be that of another group, whose turns are its own affair.
		if group.has(host.ID) || name != group.name && !marker.TurnOn(host).HasFailed(host) {
			continue
		}
		finishing, canFinish := request.toFinish(own, host)
		turn := group.inherit(host, canFinish)
		if canFinish {
			in.watchTurn(ctx, group, turn, func(ctx context.Context) error {
				_, err := in.finishTurn(ctx, finishing, host.Name)
				return err
			})
		}
	}
	// Release 0.1.0 wrote no turn, and the token of such an install has nothing left to apply.
	for _, host := range armed {
		last, _ := marker.On(host)
		if last == nil || last.Group != group.name || last.Phase != marker.Booted || marker.TurnOn(host) != nil || group.has(host.ID) {
			continue
		}
		in.watchTurn(ctx, group, group.inherit(host, true), func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, request.InstallTimeout)
			defer cancel()
			_, err := in.Wait(ctx, WaitRequest{Host: host.ID, BuildID: last.BuildID})
			return err
		})
	}
	group.loaded[name] = true
	return nil
}

// checkRolloutHasHealth refuses a rollout that could erase a whole group for a release that does not boot.
func (op *operation) checkRolloutHasHealth(d decision) error {
	if op.Rollout.Group == "" || op.Health.IsSet() || d.inUse == "" {
		return nil
	}
	return op.refuse(SettingRollout, "Reinstalling host %s in a rollout needs healthy",
		"An installer reports before the new system has booted, so without a check a release that does not boot would erase the whole group. "+
			"Nothing was changed.\n\nSay when a host is up, such as with healthy = { tcp_port = 22 }. "+
			"To go by the installer's report alone, write healthy = { installer_report = true }.")
}
