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

// nextSteps says what to do about each cause that is not particular to a resource.
var nextSteps = []struct {
	cause error
	step  string
}{
	{foreman.ErrLogin, "Correct the provider's username and password, or its other way to sign in, then apply again. The login was tried only once, because repeated failures make Foreman lock out this address."},
	{foreman.ErrForbidden, "Give the account a role with that permission, then apply again."},
	{foreman.ErrHandshake, "If it wants a client certificate, set the provider's client_certificate and client_key to a pair that it accepts."},
	{foreman.ErrTimeout, "Check the provider's url and proxy, and that Foreman is running. If it is only slow, raise request_timeout."},
	{foreman.ErrUnreachable, "Check the provider's url and proxy, and that Foreman is running, then apply again."},
	{foreman.ErrUntrusted, "Give the certificate of Foreman's CA in the provider's ca_certificate."},
	{foreman.ErrNotForeman, "Check that the provider's url is Foreman's own, with its path if it is served under one."},
	{foreman.ErrServer, "Foreman's production.log has the details. Apply again once the fault is cleared."},
	{power.ErrLogin, "Correct the provider's bmc credentials (or the set that bmc.credentials names), then apply again."},
	{power.ErrUnreachable, "Check the BMC's address, and that its network can be reached from here, then apply again."},
	{context.DeadlineExceeded, "The time in this resource's timeouts ran out. Raise it, or apply again."},
	{context.Canceled, "The run was interrupted. Apply again to carry on."},
}

// attributeOf finds the attribute behind one of Foreman's validation keys, such as "interfaces.ip".
type attributeOf func(field string) (path.Path, bool)

// AddError is the one translator from errors to diagnostics. The summary names
// the action and its object, as in "Cannot create host node01". Each field that
// Foreman rejected becomes an error on its attribute, if locate is given and knows it.
func AddError(diags *diag.Diagnostics, summary string, err error, locate attributeOf) {
	failure, ok := errors.AsType[*foreman.Error](err)
	if !ok || locate == nil || len(failure.Fields) == 0 {
		diags.AddError(summary, Explain(err))
		return
	}
	for _, field := range slices.Sorted(maps.Keys(failure.Fields)) {
		reasons := strings.Join(failure.Fields[field], ", and ")
		if attribute, known := locate(field); known {
			diags.AddAttributeError(attribute, summary, Sentence("Foreman says that "+attribute.String()+" "+reasons)+" Correct it and apply again.")
		} else {
			diags.AddError(summary, Sentence("Foreman says: "+strings.TrimPrefix(field+" ", "base ")+reasons))
		}
	}
}

// Explain gives an error's cause and, where one is known, the next step.
func Explain(err error) string {
	for _, next := range nextSteps {
		if errors.Is(err, next.cause) {
			return Sentence(WithBMCAdvice(err)) + "\n\n" + next.step
		}
	}
	return Sentence(WithBMCAdvice(err))
}

// Sentence gives the text of a Go error a capital and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	// A name such as node01 or bmc.serial keeps its spelling.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "0123456789._:") {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
