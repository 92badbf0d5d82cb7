package foreman

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
)

// SetBuild arms or disarms a host with one request. Two arms in flight damage a
// host, so after an error that is InDoubt the caller reads, and does not repeat.
func (c *Client) SetBuild(ctx context.Context, id ID, build bool) (*Host, error) {
	req := request{method: http.MethodPut, path: route("hosts", id.String()), body: map[string]map[string]bool{"host": {"build": build}}}
	host, err := c.hostCall(ctx, id, req)
	if err == nil && host.Build != build {
		return nil, &Error{Method: req.method, Path: req.path, Status: http.StatusOK, Cause: ErrIgnored, Message: "build mode is unchanged"}
	}
	return host, err
}

// ArmedAmong returns those of the hosts that exist and are in build mode. It
// asks thin searches, which cost Foreman a hundredth of full ones.
func (c *Client) ArmedAmong(ctx context.Context, ids []ID) ([]ID, error) {
	var armed []ID
	for batch := range slices.Chunk(ids, pageSize) {
		rows, err := list[Ref](ctx, c, route("hosts"), url.Values{"search": {among(batch) + " and build = true"}, "thin": {"true"}})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			armed = append(armed, row.ID)
		}
	}
	return armed, nil
}

// BuiltURL is what an installer calls, with no login, to end its build.
func (c *Client) BuiltURL(token string) string {
	built := c.config.URL.JoinPath("unattended", "built")
	if token != "" {
		built.RawQuery = url.Values{"token": {token}}.Encode()
	}
	return built.String()
}

// ArmedHosts lists every host that is in build mode, with its parameters but
// without its interfaces.
func (c *Client) ArmedHosts(ctx context.Context) ([]*Host, error) {
	return list[*Host](ctx, c, route("hosts"), url.Values{"search": {"build = true"}, "include[]": {"parameters"}})
}

// HasFacts reports whether a machine has uploaded facts for the host. The record
// itself shows that only if the facts carried a time.
func (c *Client) HasFacts(ctx context.Context, id ID) (bool, error) {
	reply, err := get[struct {
		Results map[string]json.RawMessage `json:"results"`
	}](ctx, c, route("hosts", id.String(), "facts"), url.Values{"per_page": {"1"}})
	return len(reply.Results) > 0, err
}
