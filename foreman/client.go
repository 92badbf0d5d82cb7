// Package foreman is a client for Foreman's API, version 2: the session, typed errors, paging, and a
// method for each endpoint. It sends a write once, and leaves it to the caller to check one that failed.
package foreman

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"
)

// The defaults of Config.
const (
	defaultTimeout       = 60 * time.Second
	defaultMaxConcurrent = 8
)

// ID is Foreman's number for a record. Zero means none.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Config says how to reach a Foreman.
type Config struct {
	// URL may have a path, for a Foreman that is served under one.
	URL      *url.URL
	Username string
	Password string
	// SignIn, if set, opens the session in place of Username and Password.
	SignIn SignIn

	RootCAs           *x509.CertPool // nil means the system's
	ClientCertificate *tls.Certificate
	Insecure          bool
	Proxy             *url.URL // nil means the environment's

	// Timeout bounds one request, from when it is sent.
	Timeout       time.Duration
	MaxConcurrent int
	UserAgent     string
	// Observe is told of every request. It never sees a header or a body.
	Observe func(ctx context.Context, method, path string, status int, took time.Duration)
	// Transport replaces the network, and with it the TLS and proxy settings.
	Transport http.RoundTripper
}

// Client talks to one Foreman. It is safe for concurrent use.
type Client struct {
	config  Config
	wire    *wire
	session *session
	status  remembered[Status]
	plugins remembered[[]Plugin]
}

// New returns a client. It sends nothing until it is used.
func New(config Config) *Client {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.MaxConcurrent = cmp.Or(config.MaxConcurrent, defaultMaxConcurrent)
	if config.Transport == nil {
		config.Transport = newTransport(config)
	}
	client := &Client{config: config, wire: newWire(config)}
	client.session = newSession(client)
	return client
}

func newTransport(config Config) *http.Transport {
	transport := cleanhttp.DefaultPooledTransport()
	transport.MaxIdleConnsPerHost = config.MaxConcurrent
	// Shorter than Apache's usual keep-alive, so that a write, which is never
	// resent, does not meet a connection that the server is closing.
	transport.IdleConnTimeout = 4 * time.Second
	transport.TLSClientConfig = &tls.Config{RootCAs: config.RootCAs, InsecureSkipVerify: config.Insecure}
	if config.ClientCertificate != nil {
		transport.TLSClientConfig.Certificates = []tls.Certificate{*config.ClientCertificate}
	}
	if config.Proxy != nil {
		transport.Proxy = http.ProxyURL(config.Proxy)
	}
	return transport
}

// ParseURL reads the address of a Foreman. Its errors never quote the text,
// which may hold a password.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil, parsed.Scheme != "https" && parsed.Scheme != "http", parsed.Hostname() == "":
		return nil, errors.New("write the URL as https://foreman.example.net, with a port or a path if it has one")
	case parsed.User != nil:
		return nil, errors.New("the URL must not hold a user name or password: give them as username and password")
	case parsed.RawQuery != "" || parsed.Fragment != "":
		return nil, errors.New("the URL takes no ? or # part")
	}
	path := strings.TrimRight(parsed.Path, "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/api/v2"), "/api")
	return &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: path}, nil
}

// Timeout is how long the client waits for the reply to one request.
func (c *Client) Timeout() time.Duration { return c.config.Timeout }

// request is one call of the API.
type request struct {
	method string
	// path starts at Foreman's root, and its parts are escaped: see route.
	path  string
	query url.Values
	// body is sent as JSON unless it is nil.
	body any
	// timeout replaces Config.Timeout, for the few calls that Foreman is slow over.
	timeout time.Duration
}

// route joins escaped parts under /api, so that users' text stays one part.
func route(parts ...string) string {
	path := "/api"
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// call sends a request and decodes its reply. Only a GET is ever sent twice.
func call[Reply any](ctx context.Context, c *Client, req request) (Reply, error) {
	var decoded Reply
	answer, err := c.session.send(ctx, req)
	if err != nil {
		return decoded, err
	}
	if err := c.errorIn(req, answer); err != nil {
		return decoded, err
	}
	if answer.status == http.StatusNoContent {
		return decoded, nil
	}
	if err := json.Unmarshal(answer.body, &decoded); err != nil {
		return decoded, &Error{
			Method: req.method, Path: req.path, Status: answer.status, Cause: ErrNotForeman, outcomeUnknown: true,
			Message: "the reply cannot be read: " + describeJSONError(err),
		}
	}
	return decoded, nil
}

// describeJSONError leaves out the offending value, which could be a secret.
func describeJSONError(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("%q has an unexpected type", mismatch.Field)
	}
	return "it is not the JSON that was expected"
}

func get[Reply any](ctx context.Context, c *Client, path string, query url.Values) (Reply, error) {
	return call[Reply](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

func (c *Client) newHTTPRequest(ctx context.Context, req request) (*http.Request, error) {
	var body bytes.Buffer
	if req.body != nil {
		if err := json.NewEncoder(&body).Encode(req.body); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, req.method, c.config.URL.String()+req.path, &body)
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = req.query.Encode()
	built.Header.Set("Accept", "application/json")
	built.Header.Set("User-Agent", c.config.UserAgent)
	if req.body != nil {
		built.Header.Set("Content-Type", "application/json")
	}
	return built, nil
}
