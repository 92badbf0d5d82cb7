package foreman

import (
	"context"
	"net/url"
	"slices"
)

// ArmedAmong returns those of the hosts that exist and are in build mode. It
// uses thin searches, which cost Foreman a hundredth of full ones.
func (c *Client) ArmedAmong(ctx context.Context, ids []ID) ([]ID, error) {
	var armed []ID
	for batch := range slices.Chunk(ids, pageSize) {
		rows, err := list[Ref](ctx, c, route("hosts"), url.Values{"search": {idIn(batch) + " and build = true"}, "thin": {"true"}})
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
