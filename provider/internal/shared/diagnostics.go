package shared

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

// nextSteps says what to do about each cause that does not depend on the resource.
var nextSteps = []struct {
	cause error
	step  string
}{
	{foreman.ErrLogin, "Correct the provider's username and password, or its other sign-in settings, and run apply again. " +
		"The login was tried only once, because repeated failures make Foreman lock out this address."},
	{foreman.ErrForbidden, "Give the account a role with that permission, then run apply again."},
	{foreman.ErrHandshake, "If it requires a client certificate, set the provider's client_certificate and client_key to a pair that it accepts."},
	{foreman.ErrTimeout, "Check the provider's url and proxy, and that Foreman is running. If it is only slow, raise request_timeout."},
	{foreman.ErrUnreachable, "Check the provider's url and proxy, and that Foreman is running, then run apply again."},
	{foreman.ErrUntrusted, "Set the provider's ca_certificate to the certificate of Foreman's CA."},
	{foreman.ErrNotForeman, "Check that the provider's url is Foreman's own, with its path if it is served under one."},
	{foreman.ErrServer, "Foreman's production.log has the details. Fix the error and run apply again."},
	{power.ErrLogin, "Correct the provider's bmc credentials (or the set that bmc.credentials names), then run apply again."},
	{power.ErrUnreachable, "Check the BMC's address, and that its network can be reached from here, then run apply again."},
	{context.DeadlineExceeded, "The operation timed out. Raise this resource's timeouts, or run apply again."},
	{context.Canceled, "Run apply again to continue."},
}

// stepError is an error with a next step that only its caller knows.
type stepError struct {
	error
	step string
}

func (s stepError) Unwrap() error { return s.error }

// WithNextStep attaches a paragraph that AddError and Explain show after the cause. It is not part of the error's text.
func WithNextStep(err error, step string) error { return stepError{err, step} }

// attachedSteps returns the paragraphs from WithNextStep, the latest first.
func attachedSteps(err error) string {
	attached, found := errors.AsType[stepError](err)
	if !found {
		return ""
	}
	return "\n\n" + attached.step + attachedSteps(attached.error)
}

// AttributeFinder finds the attribute behind one of Foreman's validation keys, such as "interfaces.ip".
type AttributeFinder func(field string) (path.Path, bool)

// AddError turns an error into diagnostics. The summary names the action and its object,
// as in "Cannot create host node01". With find, each field that Foreman rejected becomes
// an error of its own, on its attribute if find knows that.
func AddError(diags *diag.Diagnostics, summary string, err error, find AttributeFinder) {
	failure, ok := errors.AsType[*foreman.Error](err)
	if !ok || find == nil || len(failure.Fields) == 0 {
		diags.AddError(summary, Explain(err))
		return
	}
	fields := slices.Sorted(maps.Keys(failure.Fields))
	for i, field := range fields {
		reasons, steps := strings.Join(failure.Fields[field], ", and "), ""
		if i == len(fields)-1 {
			steps = proxyStep(err) + attachedSteps(err)
		}
		if attribute, known := find(field); known {
			cause := Sentence("Foreman says that " + attribute.String() + " " + reasons)
			diags.AddAttributeError(attribute, summary, cause+" Correct it and run apply again."+steps)
		} else {
			diags.AddError(summary, Sentence("Foreman says: "+strings.TrimPrefix(field+" ", "base ")+reasons)+steps)
		}
	}
}

// Explain returns an error's cause, followed by the next steps that are known for it.
func Explain(err error) string {
	text := WithBMCAdvice(err)
	if errors.Is(err, context.Canceled) {
		text = strings.ReplaceAll(text, context.Canceled.Error(), "the run was interrupted")
	}
	text = Sentence(text)
	if step := proxyStep(err); step != "" {
		return text + step + attachedSteps(err)
	}
	for _, next := range nextSteps {
		if errors.Is(err, next.cause) {
			text += "\n\n" + next.step
			break
		}
	}
	return text + attachedSteps(err)
}

// ProxyAdvice is the next step after a smart proxy has failed. It is empty for any other error.
func ProxyAdvice(err error) string {
	switch failure, failed := foreman.ProxyFailureOf(err); {
	case !failed:
		return ""
	case failure.Conflict:
		return "The smart proxy at " + failure.URL + " has another record with that address, MAC or name, which was not overwritten. " +
			"Choose another, or remove that record if it is stale."
	default:
		return "Check that the smart proxy at " + failure.URL + " and the service behind it are running. Its proxy.log has the cause. Then run apply again."
	}
}

func proxyStep(err error) string {
	if advice := ProxyAdvice(err); advice != "" {
		return "\n\n" + advice
	}
	return ""
}

// Sentence capitalizes the text of a Go error and ends it with a period, unless it ends in indented lines, which are a quotation.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	// A name such as node01 or bmc.serial keeps its spelling.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "0123456789._:") {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if strings.HasPrefix(text[strings.LastIndex(text, "\n")+1:], "  ") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}
