package foreman

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Root is where one of the server's APIs is mounted. The zero value is Foreman's own.
type Root string

// The roots of Foreman and of its plugins. Each has its routes under /api.
const (
	CoreAPI    Root = ""
	AnsibleAPI Root = "/ansible"
	KatelloAPI Root = "/katello"
	PuppetAPI  Root = "/foreman_puppet"
	TasksAPI   Root = "/foreman_tasks"
	// DiscoveryAPI is Foreman's own with the version spelled out, without which the plugin has no routes.
	DiscoveryAPI Root = "v2"
)

// apiPath is an escaped path that starts at the server's base URL.
type apiPath string

// route joins parts under the root. It escapes each, so that users' text stays one part.
func (r Root) route(parts ...string) apiPath {
	path := string(r) + "/api"
	if r == DiscoveryAPI {
		path = "/api/" + string(r)
	}
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return apiPath(path)
}

// route is a path of Foreman's own API.
func route(parts ...string) apiPath { return CoreAPI.route(parts...) }

// request is one call of the API.
type request struct {
	method string
	path   apiPath
	query  url.Values
	// body is sent as JSON unless it is nil.
	body any
	// id, if set, replaces the one that Foreman would make up for its logs and tasks.
	id string
	// timeout replaces Config.Timeout, for the few calls that are slow.
	timeout time.Duration
}

// fail returns an error about the request. The status is zero if no reply came.
func (r request) fail(status int, cause error, message string) *Error {
	return &Error{Method: r.method, Path: string(r.path), Status: status, Cause: cause, Message: message}
}

// submit sends a request, and returns either its decoded reply or the task that it started.
// Only a GET is ever sent twice.
func submit[Reply any](ctx context.Context, c *Client, req request) (Reply, *Task, error) {
	var decoded Reply
	reply, err := c.session.send(ctx, req)
	if err == nil {
		err = c.errorIn(req, reply)
	}
	switch {
	case err != nil || reply.status == http.StatusNoContent:
		return decoded, nil, err
	case reply.status == http.StatusAccepted:
		var task Task
		_ = json.Unmarshal(reply.body, &task) // the work has started, whatever the body holds
		return decoded, &task, nil
	}
	if err := json.Unmarshal(reply.body, &decoded); err != nil {
		return decoded, nil, unexpectedReply(req, reply.status, "the reply cannot be read: "+describeJSONError(err))
	}
	return decoded, nil, nil
}

// call is submit for an endpoint that is expected to finish before it replies. If it
// starts a task instead, the error is ErrStillRunning.
func call[Reply any](ctx context.Context, c *Client, req request) (Reply, error) {
	decoded, task, err := submit[Reply](ctx, c, req)
	if task == nil {
		return decoded, err
	}
	failure := req.fail(http.StatusAccepted, ErrStillRunning, strings.TrimSpace(task.Label+" "+task.ID))
	failure.Task = task
	failure.outcomeUnknown = true
	failure.mayStillRun = true
	return decoded, failure
}

func get[Reply any](ctx context.Context, c *Client, path apiPath, query url.Values) (Reply, error) {
	return call[Reply](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

// describeJSONError leaves out the offending value, which could be a secret.
func describeJSONError(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("%q has an unexpected type", mismatch.Field)
	}
	return "it is not the JSON that was expected"
}

func (c *Client) newHTTPRequest(ctx context.Context, req request) (*http.Request, error) {
	var body bytes.Buffer
	if req.body != nil {
		if err := json.NewEncoder(&body).Encode(req.body); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, req.method, c.config.URL.String()+string(req.path), &body)
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = req.query.Encode()
	built.Header.Set("Accept", "application/json")
	built.Header.Set("User-Agent", c.config.UserAgent)
	if req.body != nil {
		built.Header.Set("Content-Type", "application/json")
	}
	return built, nil
}
