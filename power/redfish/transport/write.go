package transport

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Post sends the payload as JSON, and waits for its task if it starts one. It is resent
// only while the BMC answers "not ready". It has no If-Match unless the BMC demands one: iDRAC refuses it on an action.
func (c *Client) Post(ctx context.Context, link string, payload any) error {
	return c.write(ctx, request{method: http.MethodPost, link: link}, payload)
}

// PostOnce is Post for a caller that must check something between tries. That caller retries, and calls AwaitTask.
func (c *Client) PostOnce(ctx context.Context, link string, payload any) (Reply, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return Reply{}, NoEffect(err)
	}
	return c.doWrite(ctx, request{method: http.MethodPost, link: link, body: body})
}

// doWrite gives If-Match: * to a BMC that demands the header where there is no ETag to send.
func (c *Client) doWrite(ctx context.Context, r request) (Reply, error) {
	reply, err := c.do(ctx, r)
	if r.method == http.MethodPatch || !HadNoEffect(err) || !RefusalIn(err).demandsIfMatch() {
		return reply, err
	}
	r.ifMatch = "*"
	return c.do(ctx, r)
}

// Slowly gives each request that write makes NotReadyTimeout for its reply.
func (c *Client) Slowly(write func() error) error {
	usual := c.replyTimeout
	defer func() { c.replyTimeout = usual }()
	c.replyTimeout = c.NotReadyTimeout()
	return write()
}

// Patch changes a resource that Get has read, and retries and waits as Post does. It finds the
// If-Match that the BMC accepts: the ETag as it was read, a fresh one, that one without W/, none, or *.
func (c *Client) Patch(ctx context.Context, target Resource, payload any) error {
	return c.patch(ctx, target, request{}, payload)
}

// PatchNoWait is Patch for a change whose task runs only when the machine next starts.
func (c *Client) PatchNoWait(ctx context.Context, target Resource, payload any) error {
	return c.patch(ctx, target, request{noWait: true}, payload)
}

// Delete removes a resource, and retries and waits as Post does.
func (c *Client) Delete(ctx context.Context, link string) error {
	return c.sendWrite(ctx, request{method: http.MethodDelete, link: link})
}

func (c *Client) patch(ctx context.Context, target Resource, r request, payload any) error {
	try := func(etag string) error {
		r.method, r.link, r.ifMatch = http.MethodPatch, target.link, etag
		return c.write(ctx, r, payload)
	}
	mismatch := func(err error) bool {
		return RefusalIn(err).HasStatus(http.StatusPreconditionFailed) || RefusalIn(err).demandsIfMatch()
	}
	err := try(target.ETag)
	if !mismatch(err) {
		return err
	}
	var fresh Resource
	_ = c.Get(ctx, target.link, &fresh) // the last two forms need no ETag
	for _, etag := range slices.Compact([]string{target.ETag, fresh.ETag, strings.TrimPrefix(fresh.ETag, "W/"), "", "*"})[1:] {
		err = try(etag)
		if !mismatch(err) {
			break
		}
	}
	return err
}

func (c *Client) write(ctx context.Context, r request, payload any) error {
	body, err := json.Marshal(payload)
	if err != nil {
		return NoEffect(err)
	}
	r.body = body
	return c.sendWrite(ctx, r)
}

func (c *Client) sendWrite(ctx context.Context, r request) error {
	pace := NewBackoff(c.NotReadyTimeout())
	for {
		reply, err := c.doWrite(ctx, r)
		if err == nil && r.noWait {
			return nil
		} else if err == nil {
			return c.AwaitTask(ctx, reply, c.NotReadyTimeout())
		}
		if !RefusalIn(err).NotReady() || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil {
			return WithContextError(ctx, err)
		}
	}
}
