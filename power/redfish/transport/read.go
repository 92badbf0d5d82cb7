package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
)

const (
	// MaxMembers limits both the members and the pages of a collection.
	MaxMembers = 256
	maxTries   = 3
)

type collection struct {
	Resource
	Members common.Links
	Next    string `json:"Members@odata.nextLink"`
}

// Get reads a resource.
func (c *Client) Get(ctx context.Context, link string, into Decodable) error {
	reply, err := c.read(ctx, link)
	if err != nil {
		return err
	}
	if err := decode(reply.body, into); err != nil {
		return fmt.Errorf("the reply for %s is not a JSON object. Check that the address is that of a BMC with Redfish", c.Quote(link))
	}
	into.setSource(link, reply.header.Get("ETag"))
	return nil
}

// read retries after a transient failure, which is safe because a GET changes nothing.
func (c *Client) read(ctx context.Context, link string) (Reply, error) {
	pace := NewBackoff(c.endpoint.TimeoutOrDefault())
	for try := 1; ; try++ {
		reply, err := c.do(ctx, request{method: http.MethodGet, link: link})
		refusal := RefusalIn(err)
		transient := errors.Is(err, errConnectionLost) || refusal.Status >= http.StatusInternalServerError && !refusal.hadNoEffect()
		retry := refusal.NotReady() || transient && try < maxTries
		if !retry || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil {
			return reply, WithContextError(ctx, err)
		}
	}
}

// Members lists the links of a collection, page by page.
func (c *Client) Members(ctx context.Context, link string) ([]string, error) {
	var links []string
	for pages := 0; link != ""; pages++ {
		var page collection
		if err := c.Get(ctx, link, &page); err != nil {
			return nil, err
		}
		links = append(links, page.Members.ToStrings()...)
		if pages == MaxMembers || len(links) > MaxMembers {
			return nil, fmt.Errorf("the BMC lists more than %d members in %s", MaxMembers, c.Quote(link))
		}
		link = page.Next
	}
	return slices.DeleteFunc(links, func(link string) bool { return link == "" }), nil
}

// GetAll reads the members of a collection, and skips those that are listed but not found.
// With the error of one that cannot be read, it returns the others.
func GetAll[T any, P interface {
	*T
	Decodable
}](ctx context.Context, c *Client, link common.Link) ([]T, error) {
	links, err := c.Members(ctx, link.String())
	if err != nil {
		return nil, err
	}
	var (
		all    []T
		failed error
	)
	for _, link := range links {
		var member T
		switch err := c.Get(ctx, link, P(&member)); {
		case err == nil:
			all = append(all, member)
		case ctx.Err() != nil, errors.Is(err, power.ErrUnreachable):
			return all, err
		case !RefusalIn(err).HasStatus(http.StatusNotFound):
			failed = cmp.Or(failed, err)
		}
	}
	return all, failed
}
