package foreman

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// Katello's collections that have more routes than a record's.
var (
	ContentViews        = Collection{Root: KatelloAPI, Route: "content_views", Wrapper: "content_view", Model: "Katello::ContentView"}
	ContentViewVersions = Collection{Root: KatelloAPI, Route: "content_view_versions", Wrapper: "content_view_version"}
)

// The labels of a content view's tasks.
const (
	publishTask = "Actions::Katello::ContentView::Publish"
	promoteTask = "Actions::Katello::ContentView::Promote"
)

// ContentView is the part of a view that says what it has published, and where.
type ContentView struct {
	ID        ID     `json:"id"`
	Name      string `json:"name"`
	CreatedAt Time   `json:"created_at"`
	// NextVersion is a number such as "4.0".
	NextVersion  json.Number `json:"next_version"`
	Environments []struct {
		Ref
		Label string `json:"label"`
	} `json:"environments"`
	Versions []struct {
		ID           ID     `json:"id"`
		Version      string `json:"version"`
		Environments []ID   `json:"environment_ids"`
	} `json:"versions"`
	Components []Component `json:"content_view_components"`
	// Composites are the views that have this one as a component.
	Composites []Ref `json:"related_composite_cvs"`
}

// VersionIn returns the version that an environment holds, or zero.
func (v ContentView) VersionIn(environment ID) ID {
	for _, version := range v.Versions {
		if slices.Contains(version.Environments, environment) {
			return version.ID
		}
	}
	return 0
}

// Component is a view inside a composite one: its latest version, or a fixed one.
type Component struct {
	ID      ID   `json:"id"`
	Latest  bool `json:"latest"`
	View    Ref  `json:"content_view"`
	Version Ref  `json:"content_view_version"`
}

// ContentViewVersion is one publication of a view.
type ContentViewVersion struct {
	ID          ID     `json:"id"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	ViewID      ID     `json:"content_view_id"`
	// PublishedIn are the composite views that have a version with this one in it.
	PublishedIn []Ref `json:"published_in_composite_content_views"`
	LastEvent   struct {
		// Action is publish, promotion or removal, and Status is successful, failed or "in progress".
		Action, Status string
		// Task is nil once Foreman has cleaned it up.
		Task *Task
	} `json:"last_event"`
}

// ContentView reads one view.
func (c *Client) ContentView(ctx context.Context, id ID) (ContentView, error) {
	return get[ContentView](ctx, c, ContentViews.route(id.String()), nil)
}

// ContentViewsIn lists the views in an environment.
func (c *Client) ContentViewsIn(ctx context.Context, environment ID) ([]Ref, error) {
	return list[Ref](ctx, c, ContentViews.route(), url.Values{"environment_id": {environment.String()}})
}

// ContentViewVersion reads one version.
func (c *Client) ContentViewVersion(ctx context.Context, id ID) (ContentViewVersion, error) {
	return get[ContentViewVersion](ctx, c, ContentViewVersions.route(id.String()), nil)
}

// VersionsOf lists the versions of a view.
func (c *Client) VersionsOf(ctx context.Context, view ID) ([]ContentViewVersion, error) {
	return list[ContentViewVersion](ctx, c, ContentViewVersions.Under(ContentViews, view).route(), nil)
}

// ErrNoViewEnvironments means that Katello is older than 4.15, which was the first to list content view environments.
var ErrNoViewEnvironments = errors.New("content view environments need Katello 4.15 or later")

// ViewEnvironmentID returns the id of a view in an environment. It is zero if the view is not there.
func (c *Client) ViewEnvironmentID(ctx context.Context, view, environment ID) (ID, error) {
	query := url.Values{"content_view_id": {view.String()}, "lifecycle_environment_id": {environment.String()}}
	rows, err := list[Ref](ctx, c, KatelloAPI.route("content_view_environments"), query)
	if failure, failed := errors.AsType[*Error](err); failed && failure.Status == http.StatusNotFound && errors.Is(err, ErrNotForeman) {
		return 0, ErrNoViewEnvironments
	}
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	return rows[0].ID, nil
}

// StartPublish makes the version that was next when the view was read. If another has taken that number since, the error is ErrBusy.
func (c *Client) StartPublish(ctx context.Context, view ContentView, description string) (Task, error) {
	body := Record{"description": toJSON(description)}
	if next, err := strconv.ParseFloat(view.NextVersion.String(), 64); err == nil {
		body["major"], body["minor"] = toJSON(int(next)), toJSON(0)
	}
	return c.StartTask(ctx, TaskRequest{
		Method: http.MethodPost, In: ContentViews, ID: view.ID, Action: []string{"publish"}, Body: body,
		Search: TaskSearch{Label: publishTask, Model: ContentViews.Model, ID: view.ID},
	})
}

// StartPromotion puts a version in an environment. Only force lets it skip the prior one.
func (c *Client) StartPromotion(ctx context.Context, version ContentViewVersion, environment ID, force bool) (Task, error) {
	return c.StartTask(ctx, TaskRequest{
		Method: http.MethodPost, In: ContentViewVersions, ID: version.ID, Action: []string{"promote"},
		Body:   Record{"environment_ids": toJSON([]ID{environment}), "force": toJSON(force)},
		Search: TaskSearch{Label: promoteTask, Model: ContentViews.Model, ID: version.ViewID},
	})
}

// LastPromotion returns the newest task that has promoted a view to an environment. It is nil if there is no recent one.
func (c *Client) LastPromotion(ctx context.Context, view ContentView, environment ID) (*Task, error) {
	tasks, err := c.RecentTasks(ctx, TaskSearch{Label: promoteTask, Model: ContentViews.Model, ID: view.ID})
	for _, task := range tasks {
		for _, held := range view.Environments {
			if held.ID == environment && slices.Contains(Member[[]string](task.Input, "environments"), held.Name) {
				return &task, nil
			}
		}
	}
	return nil, err
}

// WithdrawView takes a view out of an environment, and reads that back. Katello refuses while hosts, keys or groups use it there.
func (c *Client) WithdrawView(ctx context.Context, view, environment ID) error {
	req := request{method: http.MethodDelete, path: ContentViews.route(view.String(), "environments", environment.String())}
	err := c.write(ctx, ContentViews, view, req)
	if err != nil && !OutcomeUnknown(err) {
		return err
	}
	switch after, readErr := c.ContentView(ctx, view); {
	case readErr != nil:
		return errors.Join(err, readErr)
	case after.VersionIn(environment) == 0:
		return nil
	case err != nil:
		return err
	default:
		return req.fail(http.StatusAccepted, ErrIgnored, "the view is still in the environment")
	}
}

// SetComponent gives a composite view a fixed version of another or, for version zero, its latest.
// It takes the place of the component that the composite has for that view.
func (c *Client) SetComponent(ctx context.Context, composite ContentView, view, version ID) error {
	body := Record{"latest": toJSON(version == 0)}
	if version != 0 {
		body["content_view_version_id"] = toJSON(version)
	}
	for _, component := range composite.Components {
		if component.View.ID == view {
			return c.putAction(ctx, ContentViews, composite.ID, body, "content_view_components", component.ID.String())
		}
	}
	body["content_view_id"] = toJSON(view)
	return c.putAction(ctx, ContentViews, composite.ID, Record{"components": toJSON([]Record{body})}, "content_view_components", "add")
}

// RemoveComponent takes a component out of a composite view.
func (c *Client) RemoveComponent(ctx context.Context, composite, component ID) error {
	return c.putAction(ctx, ContentViews, composite, Record{"component_ids": toJSON([]ID{component})}, "content_view_components", "remove")
}

// putAction sends a body to a route under a record.
func (c *Client) putAction(ctx context.Context, in Collection, id ID, body Record, action ...string) error {
	return c.write(ctx, in, id, request{method: http.MethodPut, path: in.route(append([]string{id.String()}, action...)...), body: body})
}

// toJSON encodes a value of a type that cannot fail to encode.
func toJSON[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}
