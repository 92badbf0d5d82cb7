// Package transport reads and writes the resources of a Redfish service. It
// handles TLS, login, redirects, ETags, tasks, collections and retries, and
// keeps secrets out of its errors. It knows nothing of what the resources mean.
package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"terraform-provider-foreman/power"
)

// RootPath is the path of the service root.
const RootPath = "/redfish/v1/"

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Client is a connection to one BMC. It is not safe for concurrent use.
type Client struct {
	// RoundTripper sends the HTTP requests. Tests may replace it.
	RoundTripper http.RoundTripper

	endpoint power.Endpoint
	base     *url.URL
	secrets  []string

	replyTimeout time.Duration
	// needsOldCrypto is set once a handshake has failed in spite of Endpoint.LegacyTLS.
	needsOldCrypto bool

	needsSession bool
	session      *session
	loginRefused error
}

// New sends nothing: the first request logs in, if it has to. Call Close to log out.
func New(endpoint power.Endpoint) *Client {
	base := &url.URL{Scheme: "https", Host: endpoint.Address.HostPort()}
	if endpoint.Address.Protocol == power.RedfishHTTP {
		base.Scheme = "http"
	}
	base.Host = strings.TrimSuffix(base.Host, ":"+defaultPorts[base.Scheme])
	c := &Client{RoundTripper: newRoundTripper(endpoint), endpoint: endpoint, base: base, needsSession: endpoint.Session}
	c.replyTimeout = endpoint.TimeoutOrDefault()
	c.Redact(endpoint.Password)
	return c
}

func (c *Client) isSameOrigin(target *url.URL) bool {
	return target.Scheme == c.base.Scheme && strings.EqualFold(target.Hostname(), c.base.Hostname()) &&
		cmp.Or(target.Port(), defaultPorts[target.Scheme]) == strconv.Itoa(int(c.endpoint.Address.Port))
}

func (c *Client) origin(target *url.URL) string {
	return c.Quote(target.Scheme) + "://" + c.Quote(target.Host)
}

// resolve turns a link into a URL on this BMC. Only the link's path and query are used.
func (c *Client) resolve(link string) (string, error) {
	target, err := c.base.Parse(link)
	if err != nil || link == "" || !strings.HasPrefix(target.RequestURI(), "/") {
		return "", errors.New("the BMC gave a link that is not a valid address")
	}
	if !c.isSameOrigin(target) {
		return "", fmt.Errorf("the BMC links to %s, and %w", c.origin(target), power.ErrOtherOrigin)
	}
	return c.base.String() + target.RequestURI(), nil
}
