package katello

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// promotion is one version of a view in one environment.
type promotion struct {
	view, environment, version foreman.ID
	force                      bool
}

// apply does nothing if the version is there already.
func (p promotion) apply(ctx context.Context, client *foreman.Client) error {
	version, err := client.ContentViewVersion(ctx, p.version)
	switch {
	case err != nil:
		return err
	case version.ViewID != p.view:
		return shared.WithNextStep(fmt.Errorf("version_id %d is %q, a version of another content view", p.version, version.Name),
			"Take version_id from a publication of this view.")
	case hasFailed(publishTaskOf(version)):
		return shared.WithNextStep(fmt.Errorf("the publication of %q failed, so it may lack content", version.Name), "Publish the view again.")
	}
	isThere := false
	earlier := func() ([]foreman.Task, error) {
		view, err := client.ContentView(ctx, p.view)
		isThere = view.VersionIn(p.environment) == p.version
		if err != nil || !isThere {
			return nil, err
		}
		task, err := promoteTaskOf(ctx, client, view, p.environment)
		return []foreman.Task{task}, err
	}
	// Repeating a promotion that failed skips no environment.
	start := func() (foreman.Task, error) {
		return client.StartPromotion(ctx, version, p.environment, p.force || isThere)
	}
	if _, err := runOnce(ctx, client, earlier, start, nil); err != nil {
		return explainSequence(err)
	}
	tasks, err := earlier()
	if err == nil && (len(tasks) == 0 || !hasSucceeded(tasks[0])) {
		return fmt.Errorf("%w: the environment does not have %q", foreman.ErrIgnored, version.Name)
	}
	return err
}

// promoteTaskOf says how the version that an environment holds got there. Katello shows it there from the task's start, even if that fails.
func promoteTaskOf(ctx context.Context, client *foreman.Client, view foreman.ContentView, environment foreman.ID) (foreman.Task, error) {
	task, err := client.LastPromotion(ctx, view, environment)
	if task == nil {
		return foreman.Task{State: foreman.TaskStopped, Result: foreman.TaskSucceeded}, err
	}
	return *task, nil
}

func explainSequence(err error) error {
	if strings.Contains(err.Error(), "out of sequence") {
		return shared.WithNextStep(err, "The prior environment does not have this version. Take version_id from that environment's promotion, "+
			"so that it goes first. To skip it, as for a rollback, set force = true.")
	}
	return explainTask(err)
}
