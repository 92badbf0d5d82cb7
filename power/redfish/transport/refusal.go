package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
)

type noEffectError struct{ error }

func (e noEffectError) Unwrap() error { return e.error }

// NoEffect marks the error of a request that certainly changed nothing. The
// caller decides whether that also holds for a command of several requests.
func NoEffect(err error) error { return noEffectError{err} }

// HadNoEffect reports whether err is marked NoEffect.
func HadNoEffect(err error) bool {
	_, marked := errors.AsType[noEffectError](err)
	return marked
}

// Refusal is an HTTP reply other than success.
type Refusal struct {
	Status int
	body   string // only for matching: it can hold secrets
	err    error
}

func (r *Refusal) Error() string { return r.err.Error() }
func (r *Refusal) Unwrap() error { return r.err }

// Is matches power.ErrBusy for a refusal that is temporary.
func (r *Refusal) Is(target error) bool {
	return target == power.ErrBusy && (r.Status == http.StatusServiceUnavailable || r.NotReady())
}

// RefusalIn returns the Refusal that err wraps. If there is none, it returns one whose Status is 0.
func RefusalIn(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return &Refusal{err: errors.New("no refusal")}
}

func (c *Client) newRefusal(reply Reply) *Refusal {
	var envelope struct{ Error common.Error }
	_ = decode(reply.body, &envelope) // an HTML page has nothing worth quoting
	summary := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", reply.status, http.StatusText(reply.status)))
	if detail := cmp.Or(describe(envelope.Error.ExtendedInfos), envelope.Error.Message); detail != "" {
		summary += ": " + c.Quote(detail)
	}
	r := &Refusal{Status: reply.status, body: string(reply.body)}
	switch {
	case r.Mentions("LicenseNotPassed", "LicenseKeyRequired", "LicenseRequired", "LIC501"),
		r.Status == http.StatusForbidden && r.Mentions("licens"):
		r.err = fmt.Errorf("%w without a licence (%s). Install the licence on the BMC", power.ErrUnsupported, summary)
	case r.Mentions("PasswordChangeRequired"):
		r.err = fmt.Errorf("%w until the account's password is changed (%s). Change it on the BMC", power.ErrLogin, summary)
	case r.Status == http.StatusUnauthorized:
		r.err = fmt.Errorf("%w (%s). Check the user name and the password, and that the account is not locked", power.ErrLogin, summary)
	case r.Status == http.StatusForbidden:
		r.err = fmt.Errorf("the BMC forbids this to the account (%s). Give it the Operator or Administrator role", summary)
	case r.Mentions("RAC0218", "SessionLimitExceeded"):
		r.err = fmt.Errorf("the BMC has no free session (%s). Close some, or wait until they expire", summary)
	case r.NotReady():
		r.err = fmt.Errorf("the BMC is not ready (%s). Try again later", summary)
	case c.endpoint.Proxy != nil && r.HasStatus(http.StatusProxyAuthRequired, http.StatusBadGateway, http.StatusGatewayTimeout):
		r.err = c.proxyError(summary)
	default:
		r.err = fmt.Errorf("the BMC answered %s", summary)
	}
	return r
}

// QuoteMessages is Quote for a list of Redfish messages.
func (c *Client) QuoteMessages(messages []common.ErrExtendedInfo) string {
	return c.Quote(describe(messages))
}

func describe(messages []common.ErrExtendedInfo) string {
	var parts []string
	for _, message := range messages {
		parts = append(parts, message.MessageID, strings.TrimSuffix(message.Message, "."))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// HasStatus reports whether the status is one of those given.
func (r *Refusal) HasStatus(statuses ...int) bool { return slices.Contains(statuses, r.Status) }

// Mentions searches the whole reply, because vendors put message ids and
// parameter names in different fields.
func (r *Refusal) Mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(r.body, word) })
}

// NotReady reports whether the BMC did nothing and asks for a retry. A bare 503
// does not count: it can come from a web server whose back end did the work.
func (r *Refusal) NotReady() bool {
	return r.Status == http.StatusTooManyRequests ||
		r.Status == http.StatusConflict && r.Mentions("ActionParameterValueConflict") ||
		r.Mentions("SYS518", "InvalidOperationForSystemState", "UnableToModifyDuringSystemPOST", "RAC0218", "SessionLimitExceeded")
}

func (r *Refusal) demandsIfMatch() bool {
	return r.Status == http.StatusPreconditionRequired || r.Status == http.StatusBadRequest && r.Mentions("If-Match", "PreconditionRequired")
}

func (r *Refusal) hadNoEffect() bool {
	return r.NotReady() || r.Status == http.StatusNotImplemented ||
		r.Status >= http.StatusBadRequest && r.Status < http.StatusInternalServerError && r.Status != http.StatusRequestTimeout
}

// IsUnavailable reports whether the BMC lacks the resource or the method, or withholds it from this account.
func IsUnavailable(err error) bool {
	refusal := RefusalIn(err)
	return refusal.hadNoEffect() && !refusal.NotReady() && !errors.Is(err, power.ErrLogin) && !errors.Is(err, power.ErrUnreachable)
}
