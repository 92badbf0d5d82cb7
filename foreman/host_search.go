package foreman

import (
	"context"
	"net/url"
)

// SearchHosts returns the id and name of every host that a search in Foreman's own syntax matches, oldest first.
func (c *Client) SearchHosts(ctx context.Context, search string) ([]Ref, error) {
	// In this order a host that is created meanwhile does not shift the pages.
	return list[Ref](ctx, c, route("hosts"), url.Values{"search": {search}, "order": {"id"}, "thin": {"true"}})
}
