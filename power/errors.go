package power

import (
	"errors"
	"fmt"
)

// The causes that callers tell apart, with errors.Is. A driver's error may wrap
// ErrNotCarriedOut as well as any of the others.
var (
	// ErrNotCarriedOut means that a command certainly had no effect.
	ErrNotCarriedOut = errors.New("the command was not carried out")
	// ErrUnreachable means that the BMC gave no answer.
	ErrUnreachable = errors.New("the BMC does not answer")
	// ErrBusy means that the BMC refused for a temporary reason. A
	// command may still have had its effect, unless the error also wraps ErrNotCarriedOut.
	ErrBusy = errors.New("the BMC is busy")
	// ErrLogin means that the BMC refused the user name or the password.
	ErrLogin = errors.New("the BMC refused the login")
	// ErrUntrusted means that the BMC's certificate could not be verified.
	ErrUntrusted = errors.New("the BMC's certificate is not trusted")
	// ErrUnsupported means that the BMC lacks a feature, or a licence for it.
	ErrUnsupported = errors.New("the BMC does not support this")
	// ErrNotConfirmed means that the machine was not seen to reach a state in time.
	ErrNotConfirmed = errors.New("the change of power was not confirmed")
)

// The causes that a change to the Endpoint or the Boot can fix. A caller that
// knows where those come from can tell its user which setting to change.
var (
	// ErrSystemPath means that Address.SystemPath is needed, or does not name a system that can be powered.
	ErrSystemPath = errors.New("the address does not name one system")
	// ErrOtherOrigin means that the BMC linked or redirected to another scheme, host or port.
	ErrOtherOrigin = errors.New("the password goes only to the configured address")
	// ErrFingerprintMismatch means that the BMC's certificate does not have Endpoint.Fingerprint.
	ErrFingerprintMismatch = errors.New("the certificate is not the pinned one")
	// ErrMayNeedLegacyTLS means that the TLS handshake failed without Endpoint.LegacyTLS.
	ErrMayNeedLegacyTLS = errors.New("the TLS handshake failed")
	// ErrMayNeedSession means that Basic authentication was refused by a BMC that does not say whether it supports it.
	ErrMayNeedSession = errors.New("the BMC may have Basic authentication turned off")
	// ErrProxy means that a request failed at Endpoint.Proxy or behind it.
	ErrProxy = errors.New("the request failed at the proxy")
	// ErrKeyRequired means that the BMC has a key (Kg) and Endpoint.Key is empty.
	ErrKeyRequired = errors.New("the BMC also requires its own key (Kg)")
	// ErrWrongKey means that Endpoint.Key is not the BMC's key.
	ErrWrongKey = errors.New("the BMC has another key (Kg) or none")
	// ErrCipherSuite means that the BMC refuses Endpoint.CipherSuite.
	ErrCipherSuite = errors.New("the BMC refuses the chosen cipher suite")
	// ErrPrivilegeTooLow means that a command needs a higher level than the IPMI session has.
	ErrPrivilegeTooLow = errors.New("the session's privilege level is too low")
	// ErrPrivilegeRefused means that the account may not open an IPMI session at the level that was asked for.
	ErrPrivilegeRefused = errors.New("the account may not use this privilege level")
	// ErrNoBootOverride means that the BMC can only boot the machine in its own boot order.
	ErrNoBootOverride = errors.New("it has no boot override")
	// ErrBootMode means that the BMC cannot apply Boot.Firmware.
	ErrBootMode = errors.New("the BMC cannot set the boot mode")
)

// UnknownCertificateError means that no trusted authority has signed the BMC's certificate for its address. It wraps ErrUntrusted.
type UnknownCertificateError struct {
	// Fingerprint is the certificate's SHA-256, in upper case with colons.
	Fingerprint string
	Reason      string
}

func (e *UnknownCertificateError) Error() string {
	return fmt.Sprintf("%s (%s)", ErrUntrusted, e.Reason)
}
func (e *UnknownCertificateError) Unwrap() error { return ErrUntrusted }

// WithCause returns an error with the text of err that also wraps cause.
func WithCause(err, cause error) error { return withCause{err, cause} }

type withCause struct {
	error
	cause error
}

func (e withCause) Unwrap() []error { return []error{e.error, e.cause} }

// failedRead is the error of a read that follows a command. It has each of its error's causes
// but ErrNotCarriedOut, which is true of the read and says nothing about the command.
type failedRead struct{ error }

func (e failedRead) Is(target error) bool {
	return target != ErrNotCarriedOut && errors.Is(e.error, target)
}
