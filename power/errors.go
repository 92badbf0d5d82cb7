package power

import "errors"

// The causes that callers tell apart, with errors.Is. A driver's error may wrap
// ErrNotCarriedOut beside any of the others.
var (
	// ErrNotCarriedOut means that a command surely had no effect.
	ErrNotCarriedOut = errors.New("the command was not carried out")
	// ErrUnreachable means that the BMC gave no answer.
	ErrUnreachable = errors.New("the BMC does not answer")
	// ErrBusy means that the BMC refused for a reason that passes by itself. A
	// command may still have had its effect, unless ErrNotCarriedOut is beside it.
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
