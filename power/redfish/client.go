package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
)

const (
	readTries = 3
	// A BMC that says "not ready" is waited for so many times Endpoint.Patience:
	// by default two minutes, which a power-on self-test can take.
	notReadyFactor = 6
	maxPages       = 256
)

// client reads and writes the resources of one BMC.
type client struct {
	endpoint  power.Endpoint
	base      *url.URL
	transport http.RoundTripper
	secrets   []string

	needsSession bool
	session      *gofish.Session
	loginRefused error
}

func newClient(endpoint power.Endpoint) *client {
	base := &url.URL{Scheme: "https", Host: endpoint.Address.HostPort()}
	if endpoint.Address.Protocol == power.RedfishHTTP {
		base.Scheme = "http"
	}
	base.Host = strings.TrimSuffix(base.Host, ":"+defaultPorts[base.Scheme])
	c := &client{endpoint: endpoint, base: base, transport: newTransport(endpoint), needsSession: endpoint.Session}
	c.hide(endpoint.Password)
	return c
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func (c *client) owns(target *url.URL) bool {
	return target.Scheme == c.base.Scheme && strings.EqualFold(target.Hostname(), c.base.Hostname()) &&
		cmp.Or(target.Port(), defaultPorts[target.Scheme]) == strconv.Itoa(int(c.endpoint.Address.Port))
}

func (c *client) origin(target *url.URL) string {
	return c.quote(target.Scheme) + "://" + c.quote(target.Host)
}

// resolve turns a link into a path on this BMC. gofish appends it to the host
// as it is, so it must start with a slash.
func (c *client) resolve(link string) (string, error) {
	target, err := c.base.Parse(link)
	if err != nil || link == "" || !strings.HasPrefix(target.RequestURI(), "/") {
		return "", errors.New("the BMC gave a link that is not a valid address")
	}
	if !c.owns(target) {
		return "", fmt.Errorf("the BMC links to %s, and the password goes only to the configured address. If that is the machine's BMC, put it in bmc.address", c.origin(target))
	}
	return target.RequestURI(), nil
}

// location is the path of what a reply has created. Its host is ignored: a BMC
// behind a forwarded port names an address that is of no use here.
func location(created reply) string {
	var body resource
	_ = decode(created.body, &body)
	target, err := url.Parse(cmp.Or(created.header.Get("Location"), body.Self))
	if err != nil || target.Path == "" {
		return ""
	}
	return target.RequestURI()
}

// read asks again after a passing failure, since a read changes nothing.
func (c *client) read(ctx context.Context, r request) (reply, error) {
	wait := newWait(c.endpoint.Patience())
	for try := 1; ; try++ {
		answer, err := c.do(ctx, r)
		refused := refusalIn(err)
		passing := errors.Is(err, errDropped) || refused.status >= http.StatusInternalServerError && !refused.final()
		if again := refused.notReady() || passing && try < readTries; !again || !wait.pause(ctx, answer) {
			return answer, interrupted(ctx, err)
		}
	}
}

// get decodes a resource into a struct that embeds resource.
func (c *client) get(ctx context.Context, link string, into interface{ located(link, etag string) }) error {
	answer, err := c.read(ctx, request{method: http.MethodGet, link: link})
	if err != nil {
		return err
	}
	if err := decode(answer.body, into); err != nil {
		return fmt.Errorf("the reply for %s is not a JSON object. Check that the address is that of a BMC with Redfish", c.quote(link))
	}
	into.located(link, answer.header.Get("ETag"))
	return nil
}

// members lists a collection, page by page.
func (c *client) members(ctx context.Context, link string) ([]string, error) {
	var links []string
	for pages := 0; link != ""; pages++ {
		var page collection
		if err := c.get(ctx, link, &page); err != nil {
			return nil, err
		}
		links, link = append(links, page.Members.ToStrings()...), page.Next
		if pages == maxPages || len(links) > maxPages {
			return nil, fmt.Errorf("the BMC lists more than %d members in %s", maxPages, c.quote(page.link))
		}
	}
	return slices.DeleteFunc(links, func(link string) bool { return link == "" }), nil
}

// getAll reads the members of a collection, leaving out those that are listed and not there.
func getAll[T any, P interface {
	*T
	located(link, etag string)
}](ctx context.Context, c *client, link common.Link) ([]T, error) {
	links, err := c.members(ctx, link.String())
	if err != nil {
		return nil, err
	}
	var all []T
	for _, link := range links {
		var member T
		if err := c.get(ctx, link, P(&member)); err == nil {
			all = append(all, member)
		} else if !refusalIn(err).is(http.StatusNotFound) {
			return nil, err
		}
	}
	return all, nil
}

// write sends a change, again only when the BMC says that it was not ready for
// it, and waits for its task.
func (c *client) write(ctx context.Context, r request, payload any) (err error) {
	if r.body, err = json.Marshal(payload); err != nil {
		return err
	}
	patience := notReadyFactor * c.endpoint.Patience()
	for wait := newWait(patience); ; {
		answer, err := c.do(ctx, r)
		if err == nil {
			return c.follow(ctx, answer, patience)
		}
		if !refusalIn(err).notReady() || !wait.pause(ctx, answer) {
			return interrupted(ctx, err)
		}
	}
}

// post never sends If-Match, which iDRAC refuses on an action.
func (c *client) post(ctx context.Context, link string, payload any) error {
	return c.write(ctx, request{method: http.MethodPost, link: link}, payload)
}

// patch finds the form of If-Match that the BMC takes: the ETag as it was read,
// a fresh one, that one without W/, or none.
func (c *client) patch(ctx context.Context, target resource, payload any) error {
	try := func(etag string) error {
		return c.write(ctx, request{method: http.MethodPatch, link: target.link, ifMatch: etag}, payload)
	}
	mismatch := func(err error) bool {
		return refusalIn(err).is(http.StatusPreconditionFailed, http.StatusPreconditionRequired)
	}
	err := try(target.ETag)
	if !mismatch(err) {
		return err
	}
	var fresh resource
	if err := c.get(ctx, target.link, &fresh); err != nil {
		return err
	}
	for _, etag := range slices.Compact([]string{target.ETag, fresh.ETag, strings.TrimPrefix(fresh.ETag, "W/"), ""})[1:] {
		if err = try(etag); !mismatch(err) {
			break
		}
	}
	return err
}

// wait spaces out the tries of something, for a limited time.
type wait struct {
	next     time.Duration
	deadline time.Time
}

func newWait(limit time.Duration) *wait {
	return &wait{next: 100 * time.Millisecond, deadline: time.Now().Add(limit)}
}

// pause sleeps before the next try, for longer if the last reply asks for it.
// It is false when there is no time for another.
func (w *wait) pause(ctx context.Context, last reply) bool {
	seconds, _ := strconv.ParseUint(last.header.Get("Retry-After"), 10, 16)
	delay := min(max(w.next, time.Duration(seconds)*time.Second), time.Until(w.deadline))
	w.next = min(2*w.next, 10*time.Second)
	if delay <= 0 {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

// interrupted adds the end of the context to the last error of a wait that it cut short.
func interrupted(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w; before that, %w", ctx.Err(), err)
}
