package redfish

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
)

// unsent marks the error of a request that surely had no effect. Whether that
// says the same of a whole command is for the command to judge.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func notDone(err error) error { return unsent{err} }

func wasNotDone(err error) bool {
	_, marked := errors.AsType[unsent](err)
	return marked
}

// refusal is an answer other than success.
type refusal struct {
	status int
	body   string // only for matching: it can hold secrets
	error
}

func (r *refusal) Unwrap() error { return r.error }

func (r *refusal) Is(target error) bool {
	return target == power.ErrBusy && (r.status == http.StatusServiceUnavailable || r.notReady())
}

// refusalIn returns the BMC's answer behind err. Without one, the status is 0.
func refusalIn(err error) *refusal {
	if answer, ok := errors.AsType[*refusal](err); ok {
		return answer
	}
	return &refusal{}
}

func (c *client) refusal(answer reply) *refusal {
	var envelope struct{ Error common.Error }
	_ = decode(answer.body, &envelope) // an HTML page has nothing worth quoting
	said := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", answer.status, http.StatusText(answer.status)))
	if detail := cmp.Or(describe(envelope.Error.ExtendedInfos), envelope.Error.Message); detail != "" {
		said += ": " + c.quote(detail)
	}
	r := &refusal{status: answer.status, body: string(answer.body)}
	switch {
	case r.mentions("LicenseNotPassed", "LicenseKeyRequired", "LicenseRequired", "LIC501"),
		r.status == http.StatusForbidden && r.mentions("licens"):
		r.error = fmt.Errorf("%w without a licence (%s). Install the licence on the BMC", power.ErrUnsupported, said)
	case r.mentions("PasswordChangeRequired"):
		r.error = fmt.Errorf("%w until the account's password is changed (%s). Change it on the BMC", power.ErrLogin, said)
	case r.status == http.StatusUnauthorized:
		r.error = fmt.Errorf("%w (%s). Check the user name and the password, and that the account is not locked", power.ErrLogin, said)
	case r.status == http.StatusForbidden:
		r.error = fmt.Errorf("the BMC forbids this to the account (%s). Give it the Operator or Administrator role", said)
	case r.mentions("RAC0218", "SessionLimitExceeded"):
		r.error = fmt.Errorf("the BMC has no free session (%s). Close some, or wait until they expire", said)
	case r.notReady():
		r.error = fmt.Errorf("the BMC is not ready (%s). Try again later", said)
	case c.endpoint.Proxy != nil && r.is(http.StatusProxyAuthRequired, http.StatusBadGateway, http.StatusGatewayTimeout):
		r.error = fmt.Errorf("%w through the proxy at %s (%s). Check the address and bmc.proxy", power.ErrUnreachable, c.endpoint.Proxy.Host, said)
	default:
		r.error = fmt.Errorf("the BMC answered %s", said)
	}
	return r
}

func describe(messages []common.ErrExtendedInfo) string {
	var parts []string
	for _, message := range messages {
		parts = append(parts, message.MessageID, strings.TrimSuffix(message.Message, "."))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func (r *refusal) is(statuses ...int) bool { return slices.Contains(statuses, r.status) }

// mentions searches the whole reply, because vendors put message ids and
// parameter names in different fields.
func (r *refusal) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(r.body, word) })
}

// notReady is an answer that says both "not done" and "ask again". A bare 503
// says neither: it can come from a web server whose back end did the work.
func (r *refusal) notReady() bool {
	return r.status == http.StatusTooManyRequests ||
		r.status == http.StatusConflict && r.mentions("ActionParameterValueConflict") ||
		r.mentions("SYS518", "InvalidOperationForSystemState", "UnableToModifyDuringSystemPOST", "RAC0218", "SessionLimitExceeded")
}

// final reports whether the request surely had no effect.
func (r *refusal) final() bool {
	return r.notReady() || r.status == http.StatusNotImplemented ||
		r.status >= http.StatusBadRequest && r.status < http.StatusInternalServerError && r.status != http.StatusRequestTimeout
}

// absent reports whether the BMC has no such resource to show to this account.
func absent(err error) bool {
	answer := refusalIn(err)
	return answer.final() && !answer.notReady() && !errors.Is(err, power.ErrLogin) && !errors.Is(err, power.ErrUnreachable)
}

const maxQuote = 300

var anyURL = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://\S+`)

// quote makes a text from the network fit for an error. BMCs repeat the values
// that they refuse, and an image's URL can hold a password or a signature.
func (c *client) quote(text string) string {
	text = anyURL.ReplaceAllString(text, "(URL)")
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "(hidden)")
	}
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	if len(runes) > maxQuote {
		return string(runes[:maxQuote]) + "..."
	}
	return string(runes)
}

// hide keeps secrets out of every later error, the longest first so that no
// remainder of one that holds another is left.
func (c *client) hide(secrets ...string) {
	c.secrets = slices.DeleteFunc(append(c.secrets, secrets...), func(secret string) bool { return secret == "" })
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
}
