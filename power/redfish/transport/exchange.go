package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"terraform-provider-foreman/power"
)

const (
	maxReply     = 1 << 20 // the largest system seen takes 31 KB
	maxRedirects = 5
	// userAgent is that of the gofish library, which BMCs are known to accept.
	userAgent = "gofish/1.0"
)

var (
	errTooLarge = errors.New("the reply is larger than the limit of 1 MiB. Check that the address is that of a BMC")
	errRedirect = errors.New("the BMC's redirect was not followed")
)

type request struct {
	method, link string
	body         []byte
	ifMatch      string
	anonymous    bool
	// noWait leaves alone the task that the request starts.
	noWait bool
}

// Reply is an HTTP response that has been read in full.
type Reply struct {
	status int
	header http.Header
	body   []byte
}

func (r Reply) isSuccess() bool {
	return r.status == http.StatusOK || r.status == http.StatusCreated || r.status == http.StatusAccepted || r.status == http.StatusNoContent
}

// exchange is one request and its redirects. It records how far the request got,
// which tells whether a failed one may have had an effect.
type exchange struct {
	client *Client

	// A dial can outlive its request, and report from another goroutine.
	connected, handshakeFailed atomic.Bool
	// mayHaveActed is set by a 302 or 303, which can also mean "done, see the result there".
	mayHaveActed bool
}

// send makes one exchange. Its error is marked NoEffect when the BMC certainly did not act.
func (c *Client) send(ctx context.Context, r request) (Reply, error) {
	target, err := c.resolve(r.link)
	if err != nil {
		return Reply{}, NoEffect(err)
	}
	x := &exchange{client: c}
	reply, err := x.run(ctx, r, target)
	if c.endpoint.LegacyTLS && !c.needsOldCrypto && x.handshakeFailed.Load() && !x.mayHaveActed && isHandshakeRefusal(err) {
		c.needsOldCrypto = true
		return c.send(ctx, r)
	}
	switch {
	case err == nil && reply.isSuccess():
		return reply, nil
	case err == nil:
		refusal := c.newRefusal(reply)
		if refusal.hadNoEffect() && !x.mayHaveActed {
			return reply, NoEffect(refusal)
		}
		return reply, refusal
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = x.explain(err)
	}
	if !x.connected.Load() && !x.mayHaveActed {
		err = NoEffect(err)
	}
	return Reply{}, err
}

func (x *exchange) run(ctx context.Context, r request, target string) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, x.client.replyTimeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:          func(httptrace.GotConnInfo) { x.connected.Store(true) },
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { x.handshakeFailed.Store(err != nil) },
	})
	if x.client.needsOldCrypto {
		ctx = httptrace.WithClientTrace(ctx, oldCrypto.duringHandshakes())
	}
	httpRequest, err := x.client.newHTTPRequest(ctx, r, target)
	if err != nil {
		return Reply{}, err
	}
	httpClient := &http.Client{Transport: x.client.RoundTripper, CheckRedirect: x.redirect}
	response, err := httpClient.Do(httpRequest)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if err != nil {
		return Reply{}, err
	}
	if len(body) > maxReply {
		return Reply{}, errTooLarge
	}
	return Reply{status: response.StatusCode, header: response.Header, body: body}, nil
}

func (c *Client) newHTTPRequest(ctx context.Context, r request, target string) (*http.Request, error) {
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	httpRequest.Close = true
	header := httpRequest.Header
	header.Set("User-Agent", userAgent)
	header.Set("Accept", "application/json")
	header.Set("Accept-Encoding", "identity") // compression makes ETags weak
	header.Set("OData-Version", "4.0")
	if r.ifMatch != "" {
		header.Set("If-Match", r.ifMatch)
	}
	if r.body != nil {
		header.Set("Content-Type", "application/json")
	}
	switch {
	case r.anonymous:
	case c.session != nil:
		header.Set("X-Auth-Token", c.session.token)
	case c.endpoint.Username != "" && c.endpoint.Password != "":
		httpRequest.SetBasicAuth(c.endpoint.Username, c.endpoint.Password)
	}
	return httpRequest, nil
}

// redirect keeps a request on its BMC, and keeps its method and body. By Go's own
// rule a 301 turns a write into a GET, which succeeds and does nothing.
func (x *exchange) redirect(next *http.Request, via []*http.Request) (err error) {
	previous, status := via[len(via)-1], next.Response.StatusCode
	x.mayHaveActed = x.mayHaveActed || status == http.StatusFound || status == http.StatusSeeOther
	x.connected.Store(false)
	switch {
	case !x.client.isSameOrigin(next.URL):
		return fmt.Errorf("%w: it leads to %s, and %w", errRedirect, x.client.origin(next.URL), power.ErrOtherOrigin)
	case len(via) > maxRedirects:
		return fmt.Errorf("%w: there were more than %d in a row", errRedirect, maxRedirects)
	case status == http.StatusSeeOther:
		return nil
	case status == http.StatusFound && previous.Method == http.MethodPost && next.URL.String() == previous.URL.String():
		return fmt.Errorf("%w: it asks for the same command again", errRedirect)
	}
	next.Method, next.Header = previous.Method, previous.Header.Clone()
	if previous.GetBody != nil {
		next.GetBody, next.ContentLength = previous.GetBody, previous.ContentLength
		next.Body, err = previous.GetBody()
	}
	return err
}
