package acctest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// Diagnostic is an error or a warning, with the resource instance that it is about.
type Diagnostic struct {
	tfjson.Diagnostic
	Address string `json:"address"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s %s: %s: %s", d.Severity, d.Address, d.Summary, d.Detail)
}

func (d Diagnostic) containsAll(texts []string) bool {
	whole := d.Address + " " + d.Summary + " " + d.Detail
	if d.Snippet != nil {
		whole += " " + d.Snippet.Code
	}
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, text) })
}

// Diagnostics holds every error and warning of one command.
type Diagnostics struct {
	All []Diagnostic

	t testing.TB
}

// Diagnostics runs validate, plan, apply or destroy with -json. Unlike the text output, this merges no warnings that look alike.
func (w *Workspace) Diagnostics(command string, args ...string) Diagnostics {
	w.t.Helper()
	return w.Try(append([]string{command, "-json"}, args...)...).Diagnostics()
}

// Diagnostics reads the output of a command that ran with -json.
func (r Result) Diagnostics() Diagnostics {
	r.t.Helper()
	found := Diagnostics{t: r.t}
	stream := json.NewDecoder(strings.NewReader(r.Stdout))
	for stream.More() {
		var message struct {
			Diagnostic  *Diagnostic
			Diagnostics []Diagnostic
		}
		if err := stream.Decode(&message); err != nil {
			r.t.Fatalf("%v:\n%s", err, r)
		}
		found.All = append(found.All, message.Diagnostics...)
		if message.Diagnostic != nil {
			found.All = append(found.All, *message.Diagnostic)
		}
	}
	r.ExpectNoCrash()
	if len(found.matching(tfjson.DiagnosticSeverityError, nil)) == 0 {
		r.Succeeded()
	}
	found.All = slices.DeleteFunc(found.All, func(d Diagnostic) bool { return d.Summary == "Provider development overrides are in effect" })
	return found
}

func (d Diagnostics) String() string {
	var text strings.Builder
	for _, diagnostic := range d.All {
		fmt.Fprintf(&text, "\n%s", diagnostic)
	}
	return text.String()
}

func (d Diagnostics) matching(severity tfjson.DiagnosticSeverity, texts []string) (matches []Diagnostic) {
	for _, diagnostic := range d.All {
		if diagnostic.Severity == severity && diagnostic.containsAll(texts) {
			matches = append(matches, diagnostic)
		}
	}
	return matches
}

func (d Diagnostics) expect(severity tfjson.DiagnosticSeverity, texts []string) Diagnostics {
	d.t.Helper()
	if len(d.matching(severity, texts)) == 0 {
		d.t.Errorf("no %s contains %q:%s", severity, texts, d)
	}
	return d
}

// ExpectError fails the test unless one error has all the texts in its address, summary, detail or source line.
func (d Diagnostics) ExpectError(texts ...string) Diagnostics {
	d.t.Helper()
	return d.expect(tfjson.DiagnosticSeverityError, texts)
}

// ExpectWarning is ExpectError for a warning.
func (d Diagnostics) ExpectWarning(texts ...string) Diagnostics {
	d.t.Helper()
	return d.expect(tfjson.DiagnosticSeverityWarning, texts)
}

// ExpectErrorCount fails the test unless there are exactly so many errors.
func (d Diagnostics) ExpectErrorCount(want int) Diagnostics {
	d.t.Helper()
	if got := len(d.matching(tfjson.DiagnosticSeverityError, nil)); got != want {
		d.t.Fatalf("got %d errors, want %d:%s", got, want, d)
	}
	return d
}
