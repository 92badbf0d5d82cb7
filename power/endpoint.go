package power

import (
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
	"time"
)

// Privilege is the level that an IPMI session asks for.
type Privilege string

// AnyPrivilege lets the driver choose the level.
const (
	AnyPrivilege  Privilege = ""
	Operator      Privilege = "operator"
	Administrator Privilege = "administrator"
)

// Key is an IPMI BMC's own key (Kg). One that is all zeros is no key.
type Key [20]byte

// ParseKey reads a key as text, or as hexadecimal digits after 0x. Its error does not quote it.
func ParseKey(text string) (key Key, err error) {
	raw := []byte(text)
	if digits, isHex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x"); isHex {
		raw, err = hex.DecodeString(digits)
	}
	if err != nil || len(raw) > len(key) {
		return key, errors.New("write the BMC's key as text of at most 20 bytes, or as 0x and at most 20 pairs of hexadecimal digits")
	}
	copy(key[:], raw)
	return key, nil
}

// DefaultTimeout is how long a driver waits for a BMC that does not answer.
const DefaultTimeout = 20 * time.Second

// Endpoint is all that a driver needs to reach one BMC.
type Endpoint struct {
	Address  Address
	Username string
	Password string
	// Timeout bounds one login, read or command against a BMC that does not
	// answer, resends included. Zero means DefaultTimeout.
	Timeout time.Duration

	// IPMI only.
	CipherSuite int // 3 or 17; zero tries 17, then 3
	Privilege   Privilege
	Key         Key
	// OnNoFreeSession, if set, is called when the BMC has no session left for a login, which is then tried again.
	OnNoFreeSession func()

	// Redfish only.
	RootCAs     *x509.CertPool // nil means the system's
	Fingerprint []byte         // SHA-256 of the certificate; replaces every other check
	Insecure    bool
	Session     bool     // log in with a session from the start, never with Basic authentication
	LegacyTLS   bool     // also allow TLS 1.0 and 1.1, RSA key exchange, SHA-1 handshakes and negative serial numbers
	Proxy       *url.URL // http, https or socks5; the environment's is never used
}

// TimeoutOrDefault is Timeout, or DefaultTimeout if that is zero.
func (e Endpoint) TimeoutOrDefault() time.Duration {
	if e.Timeout == 0 {
		return DefaultTimeout
	}
	return e.Timeout
}
