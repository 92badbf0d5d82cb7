package foreman

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// Repositories are Katello's, both custom ones and Red Hat's.
var Repositories = Collection{Root: KatelloAPI, Route: "repositories", Wrapper: "repository", Model: "Katello::Repository"}

func syncsOf(repository ID) TaskSearch {
	return TaskSearch{Label: "Actions::Katello::Repository::Sync", Model: Repositories.Model, ID: repository}
}

// StartSync syncs a repository. SyncsWith finds the task by requestID, which may have letters, digits and hyphens.
func (c *Client) StartSync(ctx context.Context, repository ID, requestID string) (Task, error) {
	return c.StartTask(ctx, TaskRequest{
		Method: http.MethodPost, In: Repositories, ID: repository, Action: []string{"sync"}, Body: Record{},
		Search: syncsOf(repository), RequestID: requestID,
	})
}

// SyncsWith returns those of a repository's syncs that were started with a request id, newest first.
// If the task named by after is still there, only newer ones count.
func (c *Client) SyncsWith(ctx context.Context, repository ID, requestID, after string) ([]Task, error) {
	tasks, err := c.RecentTasks(ctx, syncsOf(repository))
	isAfter := func(task Task) bool { return task.ID == after }
	if len(tasks) == recentTasks && !slices.ContainsFunc(tasks, isAfter) { // a sync plan has pushed the rest off that page
		tasks, err = list[Task](ctx, c, TasksAPI.route("tasks"), syncsOf(repository).newestFirst())
	}
	if end := slices.IndexFunc(tasks, isAfter); end >= 0 {
		tasks = tasks[:end]
	}
	return slices.DeleteFunc(tasks, func(task Task) bool { return Member[string](task.Input, "current_request_id") != requestID }), err
}

// RepositorySet is content that a Red Hat subscription offers, for several releases and architectures.
type RepositorySet struct {
	// ID is Candlepin's, which is text.
	ID      string `json:"id"`
	Product Ref    `json:"product"`
	// Enabled are the repositories that have been made from it.
	Enabled []struct {
		ID         ID     `json:"id"`
		Arch       string `json:"arch"`
		Releasever string `json:"releasever"`
	} `json:"repositories"`
}

// EnabledAs returns the repository with those substitutions, or zero.
func (s RepositorySet) EnabledAs(substitutions Record) ID {
	for _, each := range s.Enabled {
		arch := Member[string](substitutions, "basearch")
		if each.Releasever == Member[string](substitutions, "releasever") && (arch == "" || each.Arch == arch) {
			return each.ID
		}
	}
	return 0
}

// RepositorySets lists an organization's sets with a content label: one for each product that has it.
func (c *Client) RepositorySets(ctx context.Context, organization ID, label string) ([]RepositorySet, error) {
	query := url.Values{"organization_id": {organization.String()}, "search": {equals("label", label)}}
	return list[RepositorySet](ctx, c, KatelloAPI.route("repository_sets"), query)
}

// EnableRepository makes a repository from a set. Substitutions has the basearch and releasever that its path needs.
func (c *Client) EnableRepository(ctx context.Context, set RepositorySet, substitutions Record) (ID, error) {
	req := request{
		method: http.MethodPut, body: substitutions,
		path: KatelloAPI.route("products", set.Product.ID.String(), "repository_sets", set.ID, "enable"),
	}
	_, task, err := submit[Record](ctx, c, req)
	if err != nil {
		return 0, err
	}
	if task == nil {
		return 0, unexpectedReply(req, http.StatusOK, "it names no task")
	}
	done, err := c.AwaitTask(ctx, *task, nil)
	return Member[Ref](done.Input, "repository").ID, err
}

// OverrideContent enables or disables repositories on the hosts that register with an activation key, by content label.
// Nil removes the override.
func (c *Client) OverrideContent(ctx context.Context, key ID, enabled map[string]*bool) error {
	type override struct {
		Label  string `json:"content_label"`
		Value  *bool  `json:"value,omitempty"`
		Remove bool   `json:"remove,omitempty"`
	}
	var overrides []override
	for _, label := range slices.Sorted(maps.Keys(enabled)) {
		overrides = append(overrides, override{Label: label, Value: enabled[label], Remove: enabled[label] == nil})
	}
	keys := Collection{Root: KatelloAPI, Route: "activation_keys"}
	return c.putAction(ctx, keys, key, Record{"content_overrides": toJSON(overrides)}, "content_override")
}
