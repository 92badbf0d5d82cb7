package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"os"
	"sync"

	"terraform-provider-foreman/power"
)

// oldCryptoSettings allow a certificate with a negative serial number, and a handshake that is signed with SHA-1.
const oldCryptoSettings = "x509negativeserial=1,tlssha1=1"

// oldCrypto turns those settings on. Go has them only for the whole process, in GODEBUG, so they
// are on no longer than the handshakes with a BMC that has failed without them.
var oldCrypto cryptoSwitch

type cryptoSwitch struct {
	mu         sync.Mutex
	handshakes int
	usual      string
}

func (s *cryptoSwitch) duringHandshakes() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		TLSHandshakeStart: func() { s.count(1) },
		TLSHandshakeDone:  func(tls.ConnectionState, error) { s.count(-1) },
	}
}

// count leaves a failure to set the variable to the handshake, which then fails as before.
func (s *cryptoSwitch) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handshakes == 0 {
		s.usual = os.Getenv("GODEBUG")
		_ = os.Setenv("GODEBUG", s.usual+","+oldCryptoSettings)
	}
	s.handshakes += change
	if s.handshakes == 0 {
		_ = os.Setenv("GODEBUG", s.usual)
	}
}

// isHandshakeRefusal is false for a handshake that timed out, or whose certificate was read and not trusted.
func isHandshakeRefusal(err error) bool {
	timeout, _ := errors.AsType[net.Error](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !unverified && !errors.Is(err, power.ErrUntrusted) && !errors.Is(err, context.Canceled) && (timeout == nil || !timeout.Timeout())
}
