package redfish_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

// serve stands in for a BMC that does what no Quirks switch does.
func serve(t *testing.T, handler http.HandlerFunc) power.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return endpointAt(t, "redfish+"+server.URL)
}

func replyWith(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func issue(t *testing.T) (*tls.Certificate, *x509.CertPool) {
	authority, err := redfishbmc.NewAuthority()
	expect.NoError(t, err)
	certificate, err := authority.Issue()
	expect.NoError(t, err)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(authority.PEM()))
	return certificate, pool
}

func TestTrust(t *testing.T) {
	t.Parallel()
	certificate, signer := issue(t)
	_, otherAuthority := issue(t)
	r := start(t, redfishbmc.Config{Certificate: certificate})
	right, wrong := r.endpoint.Fingerprint, make([]byte, 32)
	for name, test := range map[string]struct {
		trust power.Endpoint
		cause error
	}{
		"nothing set":                    {power.Endpoint{}, power.ErrUntrusted},
		"another authority":              {power.Endpoint{RootCAs: otherAuthority}, power.ErrUntrusted},
		"old TLS allowed":                {power.Endpoint{LegacyTLS: true}, power.ErrUntrusted},
		"its authority":                  {power.Endpoint{RootCAs: signer}, nil},
		"insecure":                       {power.Endpoint{Insecure: true}, nil},
		"its fingerprint":                {power.Endpoint{Fingerprint: right, RootCAs: otherAuthority}, nil},
		"a wrong pin overrides all else": {power.Endpoint{Fingerprint: wrong, RootCAs: signer, Insecure: true}, power.ErrFingerprintMismatch},
	} {
		r.tap.Reset()
		test.trust.Address, test.trust.Username, test.trust.Password = r.endpoint.Address, "admin", password
		_, err := status(t, test.trust)
		if unknown, ok := errors.AsType[*power.UnknownCertificateError](err); ok {
			expect.Error(t, err, "not trusted", test.cause)
			expect.Equal(t, name+": fingerprint", unknown.Fingerprint, r.bmc.Fingerprint())
		} else if test.cause != nil {
			expect.Error(t, err, r.bmc.Fingerprint(), power.ErrUntrusted, test.cause)
		}
		expect.Equal(t, name+": success", err == nil, test.cause == nil)
		expect.Equal(t, name+": the password was sent", len(r.tap.Requests()) > 0, test.cause == nil)
	}
}

func TestOldTLSOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	for _, old := range []quirks{{TLS10Only: true}, {RSAKeyExchangeOnly: true}} {
		r := start(t, redfishbmc.Config{TLS: true, Quirks: old})
		r.endpoint.Insecure = true
		_, err := status(t, r.endpoint)
		expect.Error(t, err, "TLS handshake failed", power.ErrMayNeedLegacyTLS)
		r.endpoint.LegacyTLS = true
		r.wantState(r.open(), power.Off)
	}
}

// It is not parallel, because Go has these settings only for the whole process.
func TestOldCryptographyOnlyWhenAllowed(t *testing.T) {
	for _, old := range []quirks{{SHA1Only: true}, {NegativeSerial: true}} {
		r := start(t, redfishbmc.Config{TLS: true, Quirks: old})
		_, err := status(t, r.endpoint)
		expect.Error(t, err, "TLS handshake failed", power.ErrMayNeedLegacyTLS)
		r.endpoint.LegacyTLS = true
		r.wantState(r.open(), power.Off)
		r.endpoint.Fingerprint = nil
		_, err = status(t, r.endpoint)
		expect.Error(t, err, "not trusted", power.ErrUntrusted)
	}
}

func TestAFailedHandshakeIsNotSilence(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_RC4_128_SHA}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	endpoint := endpointAt(t, "redfish://"+server.Listener.Addr().String())
	endpoint.LegacyTLS = true
	_, err := status(t, endpoint)
	expect.Error(t, err, "handshake failed even with the older methods")
}

func TestHTTPSToAPlainPortIsNamed(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	r.endpoint.Address.Protocol = power.Redfish
	_, err := status(t, r.endpoint)
	expect.Error(t, err, "redfish+http://")
}

func TestNoReplyIsUnreachable(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	r.bmc.SetSilent(true)
	mute, err := net.Listen("tcp", "127.0.0.1:0") // never gets as far as TLS
	expect.NoError(t, err)
	defer func() { _ = mute.Close() }()
	for _, endpoint := range []power.Endpoint{r.endpoint, endpointAt(t, "redfish://"+mute.Addr().String())} {
		endpoint.Timeout = brief
		_, err := status(t, endpoint)
		expect.Error(t, err, "within 300ms", power.ErrUnreachable)
	}
}

func TestCredentialsStayWithTheConfiguredAddress(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { visits.Add(1) }).Address.HostPort()
	for _, link := range []string{"http://" + other + systemPath, "//" + other + systemPath} {
		for _, handler := range []http.HandlerFunc{
			http.RedirectHandler(link, http.StatusTemporaryRedirect).ServeHTTP,
			replyWith(`{"Members":[{"@odata.id":"` + link + `"}]}`),
		} {
			_, err := status(t, serve(t, handler))
			expect.Error(t, err, "http://"+other+", and the password goes only to the configured address", power.ErrOtherOrigin)
		}
	}
	// Appended to the BMC's address as it is, this would make that address a user name.
	_, err := status(t, serve(t, replyWith(`{"Members":[{"@odata.id":"@`+other+`/"}]}`)))
	expect.Error(t, err, "not a valid address")

	var sessions atomic.Int32
	_, err = status(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			sessions.Add(1)
			w.Header().Set("X-Auth-Token", "token")
			w.Header().Set("Location", "http://"+other+"/session")
		case r.Method == http.MethodDelete:
			sessions.Add(-1)
		case r.Header.Get("X-Auth-Token") == "":
			w.Header().Set("WWW-Authenticate", "Session")
			w.WriteHeader(http.StatusUnauthorized)
		default:
			replyWith(`{"Members":[{"@odata.id":"/system"}]}`)(w, r)
		}
	}))
	expect.NoError(t, err)
	expect.Equal(t, "sessions left on a BMC that names another address for them", sessions.Load(), 0)
	expect.Equal(t, "visits to the other server", visits.Load(), 0)
}

func TestARedirectNeverLeavesHTTPS(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+r.URL.Path, http.StatusMovedPermanently)
	}))
	defer server.Close()
	endpoint := endpointAt(t, "redfish://"+server.Listener.Addr().String())
	endpoint.Insecure = true
	_, err := status(t, endpoint)
	expect.Error(t, err, "redirect was not followed: it leads to http://")
}

func TestARedirectThatMayMeanDoneDoesNotRepeatAReset(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusFound, http.StatusSeeOther} {
		var resets atomic.Int32
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				resets.Add(1)
				http.Redirect(w, r, r.URL.Path, status)
				return
			}
			replyWith(`{"Members":[{"@odata.id":"/x"}],"Actions":{"#ComputerSystem.Reset":{"target":"/x"}}}`)(w, r)
		})
		err := open(t, endpoint).PowerOn(t.Context())
		if status == http.StatusFound {
			expect.Error(t, err, "same command again")
		} else {
			expect.NoError(t, err)
		}
		expect.Equal(t, "resets", resets.Load(), 1)
	}
}

// tunnel connects a proxy's client to the BMC, and to nothing else.
func (r *rig) tunnel(client net.Conn, target, granted string, uses *atomic.Int32) {
	defer func() { _ = client.Close() }()
	if target != r.endpoint.Address.HostPort() {
		return
	}
	bmc, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = bmc.Close() }()
	uses.Add(1)
	_, _ = io.WriteString(client, granted)
	go func() { _, _ = io.Copy(bmc, client) }()
	_, _ = io.Copy(client, bmc)
}

func (r *rig) httpProxy(certificate *tls.Certificate, uses *atomic.Int32) *url.URL {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.Header.Get("Proxy-Authorization") != "Basic anVtcDpqdW1wLXNlY3JldA==":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case request.Method != http.MethodConnect:
			uses.Add(1)
			httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.endpoint.Address.HostPort()}).ServeHTTP(w, request)
		default:
			if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
				r.tunnel(client, request.Host, "HTTP/1.1 200 OK\r\n\r\n", uses)
			}
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if certificate != nil {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		server.StartTLS()
	} else {
		server.Start()
	}
	r.Cleanup(server.Close)
	proxy, err := url.Parse(server.URL)
	expect.NoError(r, err)
	proxy.User = url.UserPassword("jump", "jump-secret")
	return proxy
}

// socksProxy speaks as much of RFC 1928 as a client without a login needs to reach an IPv4 address.
func (r *rig) socksProxy(uses *atomic.Int32) *url.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(r, err)
	r.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			var message [10]byte
			_, _ = io.ReadFull(client, message[:3])
			_, _ = client.Write([]byte{5, 0})
			_, _ = io.ReadFull(client, message[:])
			target := fmt.Sprintf("%s:%d", net.IP(message[4:8]), binary.BigEndian.Uint16(message[8:]))
			go r.tunnel(client, target, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00", uses)
		}
	}()
	return &url.URL{Scheme: "socks5", Host: listener.Addr().String()}
}

func TestEveryRequestGoesThroughTheProxy(t *testing.T) {
	t.Parallel()
	certificate, signer := issue(t)
	for _, secure := range []bool{false, true} {
		for _, kind := range []string{"http", "https", "socks5"} {
			r := start(t, redfishbmc.Config{TLS: secure})
			var uses atomic.Int32
			proxies := map[string]*url.URL{"http": r.httpProxy(nil, &uses), "https": r.httpProxy(certificate, &uses), "socks5": r.socksProxy(&uses)}
			endpoint := r.endpoint
			endpoint.Proxy, endpoint.RootCAs = proxies[kind], signer
			r.installCycle(open(t, endpoint))
			expect.Equal(t, "requests through "+kind, int(uses.Load()), len(r.tap.Requests()))
		}
	}
}

func TestAProxyThatFailsIsNamed(t *testing.T) {
	t.Parallel()
	certificate, _ := issue(t)
	for _, secure := range []bool{false, true} {
		r := start(t, redfishbmc.Config{TLS: secure})
		var uses atomic.Int32
		refusing := r.httpProxy(nil, &uses)
		refusing.User = url.UserPassword("jump", "wrong-secret")
		for _, proxy := range []*url.URL{refusing, r.httpProxy(certificate, &uses)} {
			endpoint := r.endpoint
			endpoint.Proxy = proxy
			_, err := status(t, endpoint)
			expect.Error(t, err, "proxy at "+proxy.Host, power.ErrUnreachable, power.ErrProxy)
			expect.Equal(t, "a secret is in "+err.Error(), strings.Contains(err.Error(), "-secret"), false)
		}
		expect.Equal(t, "requests that reached the BMC", len(r.tap.Requests()), 0)
	}
}
