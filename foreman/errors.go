package foreman

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The causes of an Error, to be told apart with errors.Is.
var (
	// ErrNotFound is Foreman's own word that it has no such record. After a
	// write it may be about any record that the write names.
	ErrNotFound = errors.New("Foreman has no such record")
	// ErrInvalid means that Foreman refused what was sent.
	ErrInvalid = errors.New("Foreman refused the request")
	// ErrAfterSave means that Foreman stored a write and then failed at a later step.
	ErrAfterSave = errors.New("Foreman saved the change, but a step after that failed")
	// ErrLogin means that the credentials were refused. The client never offers them again.
	ErrLogin = errors.New("Foreman refused the login")
	// ErrForbidden means that the account lacks a permission.
	ErrForbidden = errors.New("the Foreman account lacks a permission")
	// ErrUnreachable means that no reply came.
	ErrUnreachable = errors.New("Foreman cannot be reached")
	// ErrHandshake is an ErrUnreachable in which the server ended the TLS handshake.
	ErrHandshake = fmt.Errorf("%w, because its web server refused the TLS connection", ErrUnreachable)
	// ErrUntrusted means that the server's certificate could not be verified.
	ErrUntrusted = errors.New("Foreman's certificate is not trusted")
	// ErrServer means that Foreman, or a proxy before it, failed.
	ErrServer = errors.New("Foreman failed")
	// ErrNotForeman means that what answered does not speak Foreman's API there.
	ErrNotForeman = errors.New("the reply is not one of Foreman's API, version 2")
	// ErrIgnored means that Foreman accepted a write that reading back does not show.
	ErrIgnored = errors.New("Foreman accepted the change but did not make it")
)

// Error is a request that failed. It holds no secret.
type Error struct {
	Method, Path string
	// Status is zero if no reply came.
	Status  int
	Cause   error
	Message string
	// Fields has the validation messages under Foreman's keys, such as "interfaces.ip" or "base".
	Fields             map[string][]string
	MissingPermissions []string

	outcomeUnknown bool // a write may have been carried out
	unanswered     bool // and may even be running still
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
// out all the same. Such a write is to be checked, not repeated.
func OutcomeUnknown(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.outcomeUnknown && failure.Method != http.MethodGet
}

// MayStillRun reports whether Foreman may yet finish a write that failed with
// err, so that not seeing its effect proves nothing.
func MayStillRun(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && OutcomeUnknown(err) &&
		(failure.unanswered || failure.Status == http.StatusBadGateway || failure.Status == http.StatusGatewayTimeout)
}

// errorBody covers the several shapes of Foreman's errors.
type errorBody struct {
	Error   json.RawMessage     `json:"error"` // an errorDetail, or text
	Message string              `json:"message"`
	Errors  map[string][]string `json:"errors"`
}

type errorDetail struct {
	Message            string              `json:"message"`
	Errors             map[string][]string `json:"errors"`
	FullMessages       []string            `json:"full_messages"`
	MissingPermissions []string            `json:"missing_permissions"`
}

var ownNotFound = regexp.MustCompile(`^Resource \S+ not found by id '`)

// foreignVersion is the API version that a reply names, unless that is the one which this client speaks.
func (a answer) foreignVersion() string {
	if version := a.header.Get("Foreman_api_version"); version != "2" {
		return version
	}
	return ""
}

// errorIn returns the error that a reply carries, whatever its status, or nil.
func (c *Client) errorIn(req request, reply answer) error {
	// Parts of another shape, and bodies that are not JSON, leave these empty.
	var body errorBody
	var detail errorDetail
	var text string
	_ = json.Unmarshal(reply.body, &body)
	_ = json.Unmarshal(body.Error, &detail)
	_ = json.Unmarshal(body.Error, &text)

	failure := &Error{Method: req.method, Path: req.path, Status: reply.status, Fields: detail.Errors, MissingPermissions: detail.MissingPermissions}
	failure.Message = cmp.Or(strings.Join(detail.FullMessages, "; "), detail.Message, body.Message, text)
	switch status, version := reply.status, reply.foreignVersion(); {
	case version != "":
		failure.Cause, failure.Message, failure.outcomeUnknown = ErrNotForeman, fmt.Sprintf("the server speaks version %q", version), true
	case status < http.StatusMultipleChoices && detail.Message == "":
		return nil
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		target, _, _ := strings.Cut(reply.header.Get("Location"), "?")
		failure.Cause, failure.Message = ErrNotForeman, "the server redirects to "+target
	case status == http.StatusUnauthorized:
		failure.Cause = ErrLogin
	case status == http.StatusProxyAuthRequired:
		failure.Cause, failure.Message = ErrUnreachable, "the proxy wants a user name and a password in its URL, or refuses those"
	case status == http.StatusForbidden:
		failure.Cause = ErrForbidden
		failure.Message = cmp.Or(strings.Join(detail.MissingPermissions, " or "), failure.Message)
	case status == http.StatusNotFound && ownNotFound.MatchString(detail.Message):
		failure.Cause = ErrNotFound
	case status == http.StatusNotFound && detail.Message == "" && body.Message == "":
		failure.Cause, failure.Message = ErrNotForeman, "there is no such route under "+c.config.URL.String()
	case status == http.StatusUnprocessableEntity && body.Error == nil && body.Errors != nil:
		failure.Cause, failure.outcomeUnknown = ErrAfterSave, true
		failure.Message = strings.Join(slices.Concat(slices.Collect(maps.Values(body.Errors))...), "; ")
	case status >= http.StatusInternalServerError:
		failure.Cause, failure.outcomeUnknown = ErrServer, true
		failure.Message = cmp.Or(failure.Message, http.StatusText(status))
	default:
		failure.Cause = ErrInvalid
	}
	failure.redact(append(secretsIn(req.body), c.config.Password))
	return failure
}

// IsTransient reports whether an error is one that ends by itself, as during a restart of Foreman.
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

// unexpectedReply is a successful status with a body that cannot be used.
func unexpectedReply(req request, status int, message string) *Error {
	return &Error{Method: req.method, Path: req.path, Status: status, Cause: ErrNotForeman, Message: message, outcomeUnknown: true}
}
