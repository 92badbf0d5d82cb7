package katello

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
)

var publication = &oneShot{
	name: "katello_publication", verb: "publish", noun: "content view", target: viewID, described: true, timeout: 2 * time.Hour,
	does:        "Publishes a new version of a content view to Library",
	memory:      "The version's description ends in a digest of them",
	permissions: "`view_content_views`, `publish_content_views`",
	position:    "version",
	outputs: map[string]schema.Attribute{
		"id":         schema.Int64Attribute{Computed: true, MarkdownDescription: "The same as `version_id`."},
		"version_id": schema.Int64Attribute{Computed: true, MarkdownDescription: "The version's id, for a promotion or a composite view."},
		"version":    schema.StringAttribute{Computed: true, MarkdownDescription: "The version's number, such as `3.0`."},
	},
	run: func(ctx context.Context, client *foreman.Client, order order) (outputs, error) {
		version, err := publish(ctx, client, order)
		id := types.Int64Value(int64(version.ID))
		return outputs{"id": id, "version_id": id, "version": types.StringValue(version.Version)}, err
	},
}

func publish(ctx context.Context, client *foreman.Client, order order) (foreman.ContentViewVersion, error) {
	mark := "[" + order.stamp + "]"
	var view foreman.ContentView
	// stamped has the newest first.
	stamped := func() ([]foreman.ContentViewVersion, error) {
		after := majorOf(order.after)
		if after >= majorOf(view.NextVersion.String()) { // the view's numbers have started again, as in a rebuilt Foreman
			after = 0
		}
		versions, err := client.VersionsOf(ctx, order.target)
		slices.SortFunc(versions, func(a, b foreman.ContentViewVersion) int { return cmp.Compare(b.ID, a.ID) })
		return slices.DeleteFunc(versions, func(version foreman.ContentViewVersion) bool {
			return majorOf(version.Version) <= after || !strings.Contains(version.Description, mark)
		}), err
	}
	earlier := func() (tasks []foreman.Task, err error) {
		// The view is read first. If a version slips in after that, it takes the number that start asks for.
		view, err = client.ContentView(ctx, order.target)
		if err != nil {
			return nil, err
		}
		versions, err := stamped()
		for _, version := range versions {
			tasks = append(tasks, publishTaskOf(version))
		}
		return tasks, err
	}
	start := func() (foreman.Task, error) {
		return client.StartPublish(ctx, view, strings.TrimSpace(order.description+" "+mark))
	}
	if _, err := runOnce(ctx, client, earlier, start, order.progress); err != nil {
		return foreman.ContentViewVersion{}, err
	}
	versions, err := stamped()
	if err != nil {
		return foreman.ContentViewVersion{}, err
	}
	for _, version := range versions {
		if hasSucceeded(publishTaskOf(version)) {
			return version, nil
		}
	}
	return foreman.ContentViewVersion{}, fmt.Errorf("%w: no finished version has %s in its description", foreman.ErrIgnored, mark)
}

// majorOf is 3 for "3.0", and zero for anything that is no version's number.
func majorOf(version string) int {
	number, _ := strconv.ParseFloat(version, 64)
	return int(number)
}

// publishTaskOf stands in for a task that Foreman no longer has. A version that has been promoted since counts as published.
func publishTaskOf(version foreman.ContentViewVersion) foreman.Task {
	switch event := version.LastEvent; {
	case event.Action == "publish" && event.Task != nil:
		return *event.Task
	case event.Action == "publish" && event.Status != "successful":
		return foreman.Task{State: foreman.TaskStopped}
	}
	return foreman.Task{State: foreman.TaskStopped, Result: foreman.TaskSucceeded}
}
