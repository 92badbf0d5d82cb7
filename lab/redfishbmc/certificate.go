package redfishbmc

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"time"
)

// Authority signs the certificates of any number of BMCs.
type Authority struct{ root *tls.Certificate }

// NewAuthority makes a certificate authority that nobody trusts yet.
func NewAuthority() (*Authority, error) {
	root, err := signCertificate(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Lab BMC authority"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, quickKey)
	if err != nil {
		return nil, err
	}
	return &Authority{root: root}, nil
}

// PEM is what goes into bmc.ca_certificate.
func (a *Authority) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw}))
}

// Issue makes a certificate for 127.0.0.1, for Config.Certificate.
func (a *Authority) Issue() (*tls.Certificate, error) {
	return signCertificate(loopback(), a.root, quickKey)
}

func loopback() *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Lab BMC"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
}

func quickKey() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }
func rsaKey() (crypto.Signer, error)   { return rsa.GenerateKey(rand.Reader, 2048) }

// signCertificate gives the template a new key and has it signed by issuer, or by itself.
func signCertificate(template *x509.Certificate, issuer *tls.Certificate, newKey func() (crypto.Signer, error)) (*tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func (q Quirks) ownCertificate(newKey func() (crypto.Signer, error)) (*tls.Certificate, error) {
	template := loopback()
	serial := []byte("\x7fserial")
	if q.NegativeSerial {
		template.SerialNumber = new(big.Int).SetBytes(serial)
	}
	certificate, err := signCertificate(template, nil, newKey)
	if err != nil {
		return nil, err
	}
	if q.NegativeSerial {
		// Go signs no such certificate. The edit spoils its signature, which nothing checks in a self-signed one.
		certificate.Certificate[0] = bytes.Replace(certificate.Certificate[0], serial, []byte("\xf7serial"), 1)
	}
	if q.SHA1Only {
		certificate.SupportedSignatureAlgorithms = []tls.SignatureScheme{tls.ECDSAWithSHA1}
	}
	return certificate, nil
}

// serverTLS is nil for a BMC that speaks plain HTTP.
func (c Config) serverTLS() (_ *tls.Config, err error) {
	if !c.TLS && c.Certificate == nil {
		return nil, nil
	}
	config, newKey := &tls.Config{}, quickKey
	if c.Quirks.RSAKeyExchangeOnly {
		config.MaxVersion, config.CipherSuites, newKey = tls.VersionTLS12, []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}, rsaKey
	}
	if c.Quirks.SHA1Only {
		config.MinVersion, config.MaxVersion = tls.VersionTLS12, tls.VersionTLS12
	}
	if c.Quirks.TLS10Only {
		config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS10
	}
	if c.Certificate == nil {
		c.Certificate, err = c.Quirks.ownCertificate(newKey)
		if err != nil {
			return nil, err
		}
	}
	config.Certificates = []tls.Certificate{*c.Certificate}
	return config, nil
}
