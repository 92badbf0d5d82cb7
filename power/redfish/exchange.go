package redfish

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
)

const (
	maxReply     = 1 << 20 // the largest system seen takes 31 KB
	maxRedirects = 5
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
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// exchange is one request and its redirects. It sits under gofish as the
// transport, to keep what gofish drops: the headers of a refusal, and whether
// anything was sent.
type exchange struct {
	client *client
	live   bool
	reply  reply

	// A dial can outlive its request, and report from another goroutine.
	connected, handshakeFailed atomic.Bool
	// doubt is set by a redirect that can also mean "done, now look there".
	doubt bool
}

// send makes one exchange. Its error is marked notDone when the BMC surely did not act.
func (c *client) send(ctx context.Context, r request) (reply, error) {
	path, err := c.resolve(r.link)
	if err != nil {
		return reply{}, notDone(err)
	}
	x := &exchange{client: c}
	err = x.run(ctx, r, path)
	_, refused := errors.AsType[*common.Error](err)
	switch {
	case err == nil:
		return x.reply, nil
	case refused:
		answer := c.refusal(x.reply)
		if answer.final() && !x.doubt {
			return x.reply, notDone(answer)
		}
		return x.reply, answer
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = x.explain(err)
	}
	if !x.connected.Load() && !x.doubt {
		err = notDone(err)
	}
	return reply{}, err
}

func (x *exchange) run(ctx context.Context, r request, path string) error {
	ctx, cancel := context.WithTimeout(ctx, x.client.endpoint.Patience())
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:          func(httptrace.GotConnInfo) { x.connected.Store(true) },
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { x.handshakeFailed.Store(err != nil) },
	})
	config := gofish.ClientConfig{
		Endpoint:   x.client.base.String(),
		HTTPClient: &http.Client{Transport: x, CheckRedirect: x.redirect},
	}
	if !r.anonymous {
		config.Session, config.BasicAuth = x.client.session, true
		config.Username, config.Password = x.client.endpoint.Username, x.client.endpoint.Password
	}
	// A gofish client keeps the context that it was made with, so each exchange has its own.
	api, err := gofish.ConnectContext(ctx, config)
	if err != nil {
		return err
	}
	x.live = true

	headers := map[string]string{"OData-Version": "4.0", "Accept-Encoding": "identity"} // compression spoils ETags
	if r.ifMatch != "" {
		headers["If-Match"] = r.ifMatch
	}
	var body io.ReadSeeker
	if r.body != nil {
		body, headers["Content-Type"] = bytes.NewReader(r.body), "application/json"
	}
	response, err := api.RunRawRequestWithHeaders(r.method, path, body, "", headers)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	if !x.live {
		// gofish reads the service root as it connects. That would double the
		// cost of every request, and nothing of it is used.
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
	}
	response, err := x.client.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	if len(body) > maxReply {
		return nil, errTooLarge
	}
	x.reply = reply{status: response.StatusCode, header: response.Header, body: body}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// redirect keeps a request on its BMC, and a write a write: by Go's own rule a
// 301 turns it into a GET, which succeeds and does nothing.
func (x *exchange) redirect(next *http.Request, via []*http.Request) (err error) {
	previous, status := via[len(via)-1], next.Response.StatusCode
	x.doubt = x.doubt || status == http.StatusFound || status == http.StatusSeeOther
	x.connected.Store(false)
	switch {
	case !x.client.owns(next.URL):
		return fmt.Errorf("%w: it leads to %s, and the password goes only to the configured address. If that is this BMC, put it in bmc.address",
			errRedirect, x.client.origin(next.URL))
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
