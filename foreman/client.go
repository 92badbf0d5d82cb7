// Package foreman is a client for Foreman's API, version 2: the session, typed errors, paging, and a
// method for each endpoint. It sends a write once, and leaves it to the caller to check one that failed.
package foreman

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"

	"terraform-provider-foreman/internal/keyed"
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
	// Observe is called after every request. It never sees a header or a body.
	Observe func(ctx context.Context, method, path string, status int, took time.Duration)
	// Transport replaces the network, and with it the TLS and proxy settings.
	Transport http.RoundTripper
}

// Client talks to one Foreman. It is safe for concurrent use.
type Client struct {
	config  Config
	sender  *sender
	session *session
	status  lazy[Status]
	plugins lazy[[]Plugin]
	// pluginsByName holds nil for a plugin that is not installed.
	pluginsByName map[PluginName]*lazy[*Plugin]
	// firstCommand is known once a registration command has been made.
	firstCommand lazy[struct{}]
	// settingWrite is held during a write of a setting, and for settingWriteGap after it.
	settingWrite keyed.Mutex
}

// New returns a client. It sends nothing until it is used.
func New(config Config) *Client {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.MaxConcurrent = cmp.Or(config.MaxConcurrent, defaultMaxConcurrent)
	if config.Transport == nil {
		config.Transport = newTransport(config)
	}
	client := &Client{config: config, sender: newSender(config), pluginsByName: map[PluginName]*lazy[*Plugin]{}}
	for name := range pluginRoutes {
		client.pluginsByName[name] = &lazy[*Plugin]{}
	}
	client.session = &session{client: client}
	return client
}

func newTransport(config Config) *http.Transport {
	transport := cleanhttp.DefaultPooledTransport()
	transport.MaxIdleConnsPerHost = config.MaxConcurrent
	// Shorter than Apache's usual keep-alive, so that a write, which is never
	// resent, does not use a connection that the server is closing.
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
		return nil, errors.New("the URL must not hold a user name or password: give them separately")
	case parsed.RawQuery != "" || parsed.Fragment != "":
		return nil, errors.New("the URL takes no ? or # part")
	}
	path := strings.TrimRight(parsed.Path, "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/api/v2"), "/api")
	return &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: path}, nil
}

// Timeout is how long the client waits for the reply to one request.
func (c *Client) Timeout() time.Duration { return c.config.Timeout }

// Secrets are the passwords that the client holds, for a caller that has to keep them out of a text.
func (c *Client) Secrets() []string {
	secrets := []string{c.config.Password}
	if c.config.Proxy != nil {
		password, _ := c.config.Proxy.User.Password()
		secrets = append(secrets, password)
	}
	return secrets
}

// BaseAddress is the URL of the Foreman that the client asks. It holds no secret.
func (c *Client) BaseAddress() string { return c.config.URL.String() }
