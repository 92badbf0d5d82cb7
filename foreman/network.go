package foreman

import (
	"context"
	"net/url"
)

// DomainsNamed lists the domains with that name.
func (c *Client) DomainsNamed(ctx context.Context, name string) ([]Ref, error) {
	return list[Ref](ctx, c, route("domains"), url.Values{"search": {equals("name", name)}})
}

// FreeIP returns an unused address of a subnet, or nil if none is left.
func (c *Client) FreeIP(ctx context.Context, subnet ID) (*string, error) {
	offer, err := get[struct {
		Address *string `json:"freeip"`
	}](ctx, c, route("subnets", subnet.String(), "freeip"), nil)
	return offer.Address, err
}
