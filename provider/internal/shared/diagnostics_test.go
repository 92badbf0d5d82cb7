package shared

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
)

// describeDiagnostics gives a line of "attribute | summary | detail" for each diagnostic.
func describeDiagnostics(diags diag.Diagnostics) string {
	var lines []string
	for _, d := range diags {
		attribute := "-"
		if located, is := d.(diag.DiagnosticWithPath); is {
			attribute = located.Path().String()
		}
		lines = append(lines, attribute+" | "+d.Summary()+" | "+d.Detail())
	}
	return strings.Join(lines, "\n")
}

func TestAddErrorPutsEachRejectedFieldOnItsAttribute(t *testing.T) {
	t.Parallel()
	rejected := &foreman.Error{Cause: foreman.ErrInvalid, Fields: map[string][]string{"base": {"it is locked"}, "name": {"is taken", "is too long"}}}
	find := func(field string) (path.Path, bool) { return path.Root("title"), field == "name" }
	var diags diag.Diagnostics
	AddError(&diags, "Cannot create it", WithNextStep(rejected, "Import it."), find)
	const want = "- | Cannot create it | Foreman says: it is locked.\n" +
		"title | Cannot create it | Foreman says that title is taken, and is too long. Correct it and run apply again.\n\nImport it."
	if got := describeDiagnostics(diags); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	diags = nil
	AddError(&diags, "Cannot create it", rejected, nil)
	if got := describeDiagnostics(diags); got != "- | Cannot create it | "+Explain(rejected) {
		t.Errorf("with no finder, got:\n%s", got)
	}
}

func TestExplainGivesTheStepOfTheMostSpecificCause(t *testing.T) {
	t.Parallel()
	for _, next := range nextSteps {
		if got := Explain(fmt.Errorf("host node01: %w", next.cause)); !strings.HasPrefix(got, "Host node01: ") || !strings.HasSuffix(got, "\n\n"+next.step) {
			t.Errorf("%v: got %q", next.cause, got)
		}
	}
}

func TestExplainAddsTheAttachedStepsLast(t *testing.T) {
	t.Parallel()
	err := WithNextStep(fmt.Errorf("reading: %w", WithNextStep(context.Canceled, "Inner.")), "Outer.")
	const want = "reading: the run was interrupted.\n\nRun apply again to continue.\n\nOuter.\n\nInner."
	if got := Explain(err); got != want || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q", got)
	}
}

func TestSentence(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"it failed": "It failed.", "It failed.": "It failed.", "node01 is off": "node01 is off.", "bmc.serial differs": "bmc.serial differs.", "": "",
	} {
		if got := Sentence(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRequireClientSaysWhyThereIsNone(t *testing.T) {
	t.Parallel()
	for data, want := range map[*ProviderData]string{nil: "not known yet", {Unknown: true}: "not known yet", {}: EnvURL} {
		var diags diag.Diagnostics
		if data.RequireClient(&diags) != nil || !strings.Contains(describeDiagnostics(diags), want) {
			t.Errorf("got %v, want an error with %q", diags, want)
		}
	}
}
