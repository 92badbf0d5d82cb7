package foreman

import (
	"context"
	"net/http"
	"net/url"
	"slices"
)

// BuildChange is a host that has been armed or disarmed.
type BuildChange struct {
	Host *Host
	// Doubt is the failure of a request that made the change all the same.
	Doubt error
}

// SetBuild arms or disarms a host. Two arms in flight damage a host, so the request
// is sent again only when it surely did not happen. An error that leaves this open
// wraps ErrOutcomeUnknown.
func (c *Client) SetBuild(ctx context.Context, id ID, build bool) (change BuildChange, err error) {
	req := request{method: http.MethodPut, path: route("hosts", id.String()), body: map[string]map[string]bool{"host": {"build": build}}}
	err = c.write(ctx, checkedWrite{
		send: func() error {
			change.Host, change.Doubt = c.hostCall(ctx, id, req)
			return change.Doubt
		},
		tookEffect: func() (done bool, err error) {
			change.Host, err = c.Host(ctx, id)
			return err == nil && change.Host.Build == build, err
		},
	})
	if err != nil {
		return BuildChange{}, err
	}
	if change.Host.Build != build {
		return BuildChange{}, &Error{Method: req.method, Path: req.path, Status: http.StatusOK, Cause: ErrIgnored, Message: "build mode is unchanged"}
	}
	return change, nil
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
