package foreman

import (
	"errors"
	"fmt"
	"net/http"
)

// The causes of an Error, to be told apart with errors.Is.
var (
	// ErrNotFound means that Foreman itself, not a proxy, reports no such record. After a
	// write it may be about any record that the write names.
	ErrNotFound = errors.New("Foreman has no such record")
	// ErrInvalid means that Foreman refused what was sent.
	ErrInvalid = errors.New("Foreman refused the request")
	// ErrAfterSave means that Foreman stored a write and then failed at a later step.
	ErrAfterSave = errors.New("Foreman saved the change, but a step after that failed")
	// ErrLogin means that the credentials were refused. The client never sends them again.
	ErrLogin = errors.New("Foreman refused the login")
	// ErrForbidden means that the account lacks a permission.
	ErrForbidden = errors.New("the Foreman account lacks a permission")
	// ErrUnreachable means that no reply came.
	ErrUnreachable = errors.New("Foreman cannot be reached")
	// ErrHandshake is an ErrUnreachable in which the server ended the TLS handshake.
	ErrHandshake = fmt.Errorf("%w, because its web server refused the TLS connection", ErrUnreachable)
	// ErrTimeout is an ErrUnreachable in which Config.Timeout ran out.
	ErrTimeout = fmt.Errorf("%w", ErrUnreachable)
	// ErrUntrusted means that the server's certificate could not be verified.
	ErrUntrusted = errors.New("Foreman's certificate is not trusted")
	// ErrServer means that Foreman, or a proxy in front of it, failed.
	ErrServer = errors.New("Foreman failed")
	// ErrNoPowerState is an ErrServer in which a hypervisor or a BMC proxy gave Foreman no answer.
	ErrNoPowerState = fmt.Errorf("%w", ErrServer)
	// ErrNotForeman means that what answered does not speak Foreman's API there.
	ErrNotForeman = errors.New("the reply is not one of Foreman's API, version 2")
	// ErrStillRunning means that Foreman has started a Task, and has not finished it.
	ErrStillRunning = errors.New("Foreman is still working on the request")
	// ErrIgnored means that Foreman accepted a write that reading back does not show.
	ErrIgnored = errors.New("Foreman accepted the change but did not make it")
)

// Error is a request that failed or, without a Method, a value that was refused before sending. It holds no secret.
type Error struct {
	Method, Path string
	// Status is zero if no reply came.
	Status  int
	Cause   error
	Message string
	// Fields has the validation messages under Foreman's keys, such as "interfaces.ip" or "base".
	Fields             map[string][]string
	MissingPermissions []string
	// Task is set for ErrStillRunning.
	Task *Task

	outcomeUnknown bool // a write may have been carried out
	mayStillRun    bool // and may even be running still
}

func (e *Error) Error() string {
	text := e.Cause.Error()
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.Method == "" {
		return text
	}
	if e.Status == 0 {
		return fmt.Sprintf("%s (%s %s)", text, e.Method, e.Path)
	}
	return fmt.Sprintf("%s (%s %s, status %d)", text, e.Method, e.Path, e.Status)
}

func (e *Error) Unwrap() error { return e.Cause }

// OutcomeUnknown reports whether a write that failed with err may have been carried
// out anyway. Check such a write before repeating it.
func OutcomeUnknown(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.outcomeUnknown && failure.Method != http.MethodGet
}

// MayStillRun reports whether Foreman may yet finish a write that failed with
// err, so that not seeing its effect proves nothing.
func MayStillRun(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && OutcomeUnknown(err) &&
		(failure.mayStillRun || failure.Status == http.StatusBadGateway || failure.Status == http.StatusGatewayTimeout)
}

// IsTransient reports whether an error is likely to end by itself, as during a restart of Foreman.
func IsTransient(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || errors.Is(err, ErrHandshake) {
		return false
	}
	return errors.Is(err, ErrUnreachable) || failure.Status == http.StatusTooManyRequests || failure.Status > http.StatusNotImplemented
}

// FieldErrors returns what Foreman said about the fields of a write that it refused.
func FieldErrors(err error, fields ...string) []string {
	var messages []string
	if failure, ok := errors.AsType[*Error](err); ok {
		for _, field := range fields {
			messages = append(messages, failure.Fields[field]...)
		}
	}
	return messages
}
