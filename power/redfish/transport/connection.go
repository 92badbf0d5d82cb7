package transport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"terraform-provider-foreman/power"
)

// newRoundTripper opens a connection for each request. Some BMCs mishandle a
// second one, and Go sends a request again when a reused connection fails.
func newRoundTripper(endpoint power.Endpoint) *http.Transport {
	transport := &http.Transport{
		Proxy:                  http.ProxyURL(endpoint.Proxy),
		DialContext:            (&net.Dialer{Timeout: endpoint.TimeoutOrDefault()}).DialContext,
		TLSClientConfig:        tlsConfig(endpoint),
		TLSHandshakeTimeout:    endpoint.TimeoutOrDefault(),
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxReply,
	}
	if endpoint.Proxy != nil && endpoint.Proxy.Scheme == "https" {
		// By default, Go would check the proxy's certificate against the BMC's fingerprint.
		transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, endpoint.TimeoutOrDefault())
			defer cancel()
			conn, err := (&tls.Dialer{}).DialContext(ctx, network, address)
			if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted && endpoint.RootCAs != nil {
				return (&tls.Dialer{Config: &tls.Config{RootCAs: endpoint.RootCAs}}).DialContext(ctx, network, address)
			}
			return conn, err
		}
	}
	return transport
}

func tlsConfig(endpoint power.Endpoint) *tls.Config {
	config := &tls.Config{RootCAs: endpoint.RootCAs, InsecureSkipVerify: endpoint.Insecure}
	if len(endpoint.Fingerprint) > 0 {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			shown := state.PeerCertificates[0]
			if sum := sha256.Sum256(shown.Raw); !bytes.Equal(sum[:], endpoint.Fingerprint) {
				err := fmt.Errorf("%w: its SHA-256 fingerprint is %s, which is not the pinned one", power.ErrUntrusted, fingerprint(shown))
				return power.WithCause(err, power.ErrFingerprintMismatch)
			}
			return nil
		}
	}
	if endpoint.LegacyTLS {
		config.MinVersion = tls.VersionTLS10
		for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
			if !strings.Contains(suite.Name, "RC4") {
				config.CipherSuites = append(config.CipherSuites, suite.ID)
			}
		}
	}
	return config
}

func fingerprint(certificate *x509.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":")
}

// errConnectionLost marks a connection that was made and then lost. A read can be retried.
var errConnectionLost = errors.New("the connection was lost")

// explain turns the failure of an exchange into an error that names its cause.
func (x *exchange) explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	endpoint := x.client.endpoint
	network, _ := errors.AsType[*net.OpError](err)
	unverified, _ := errors.AsType[*tls.CertificateVerificationError](err)
	timeout, _ := errors.AsType[net.Error](err)
	cause := x.client.Quote(err.Error())
	switch {
	case errors.Is(err, power.ErrUntrusted), errors.Is(err, errTooLarge), errors.Is(err, errRedirect):
		return err
	case network != nil && network.Op == "proxyconnect":
		return power.WithCause(fmt.Errorf("%w: the proxy at %s cannot be used (%s)", power.ErrUnreachable, endpoint.Proxy.Host, cause), power.ErrProxy)
	case unverified != nil:
		return &power.UnknownCertificateError{
			Fingerprint: fingerprint(unverified.UnverifiedCertificates[0]),
			Reason:      x.client.Quote(unverified.Err.Error()),
		}
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the BMC speaks plain HTTP on this port. Use its HTTPS port, or write the address as redfish+http://")
	case timeout != nil && timeout.Timeout():
		return fmt.Errorf("%w within %s. Check the address, the network, and that Redfish is enabled on the BMC",
			power.ErrUnreachable, x.client.replyTimeout)
	case x.handshakeFailed.Load() && !endpoint.LegacyTLS:
		return fmt.Errorf("%w (%s)", power.ErrMayNeedLegacyTLS, cause)
	case x.handshakeFailed.Load():
		return fmt.Errorf("the TLS handshake failed even with the older methods (%s). Update the BMC's firmware or its certificate, or use ipmi://", cause)
	case x.connected.Load():
		return fmt.Errorf("%w: %w (%s). Check the network, and whether the BMC is restarting", power.ErrUnreachable, errConnectionLost, cause)
	case endpoint.Proxy != nil:
		return x.client.proxyError(cause)
	default:
		return fmt.Errorf("%w (%s). Check the address and the port, and that Redfish is enabled on the BMC", power.ErrUnreachable, cause)
	}
}

func (c *Client) proxyError(cause string) error {
	return power.WithCause(fmt.Errorf("%w through the proxy at %s (%s)", power.ErrUnreachable, c.endpoint.Proxy.Host, cause), power.ErrProxy)
}
