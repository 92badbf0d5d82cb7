package acctest

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Result is what a finished command printed.
type Result struct {
	t              testing.TB
	name           string
	ExitCode       int // -1 after a kill
	Stdout, Stderr string
}

// Text is both streams with each run of white space as one space, which undoes
// the CLI's wrapping of diagnostics and its alignment of plans.
func (r Result) Text() string { return unwrap(r.Stdout + "\n" + r.Stderr) }

func unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }

// Contains reports whether the command printed the text, however it was wrapped.
func (r Result) Contains(text string) bool { return strings.Contains(r.Text(), unwrap(text)) }

// Expect fails the test unless the command printed each text.
func (r Result) Expect(texts ...string) Result {
	r.t.Helper()
	if missing := slices.DeleteFunc(slices.Clone(texts), r.Contains); len(missing) > 0 {
		r.t.Fatalf("%s did not print %q:\n%s", r.name, missing, r)
	}
	return r
}

// ExpectHidden fails the test if the command printed any of these secrets, which the test planted or read from the lab.
// It is not for messages: use ExpectWarnings or ExpectNoMessage, which notice when one is reworded.
func (r Result) ExpectHidden(secrets ...string) Result {
	r.t.Helper()
	return r.expectAbsent(secrets)
}

func (r Result) expectAbsent(texts []string) Result {
	r.t.Helper()
	if index := slices.IndexFunc(texts, r.Contains); index >= 0 {
		r.t.Fatalf("%s printed %q:\n%s", r.name, texts[index], r)
	}
	return r
}

var warningSummary = regexp.MustCompile(`(?m)^Warning: (.*)`)

// ExpectWarnings fails the test unless the summary of every warning contains one of the texts, and every text is in a summary.
func (r Result) ExpectWarnings(texts ...string) Result {
	r.t.Helper()
	missing := slices.Clone(texts)
	for _, match := range warningSummary.FindAllStringSubmatch(r.Stdout+"\n"+r.Stderr, -1) {
		summary := match[1]
		isInSummary := func(text string) bool { return strings.Contains(summary, text) }
		if !slices.ContainsFunc(texts, isInSummary) {
			r.t.Fatalf("%s gave the unexpected warning %q:\n%s", r.name, summary, r)
		}
		missing = slices.DeleteFunc(missing, isInSummary)
	}
	if len(missing) > 0 {
		r.t.Fatalf("%s gave no warning with %q in its summary:\n%s", r.name, missing, r)
	}
	return r
}

// ExpectNoWarnings fails the test if the command gave any warning.
func (r Result) ExpectNoWarnings() Result {
	r.t.Helper()
	return r.ExpectWarnings()
}

// lostProviderSummaries are the CLI's words for a call that got no answer. For a
// provider that died, they depend on whether the CLI first notices the closed
// connection or the exit.
var lostProviderSummaries = []string{"Plugin did not respond", "Request cancelled", "Plugin error"}

// LostProvider reports whether the CLI says that a call to the provider got no answer.
func (r Result) LostProvider() bool { return slices.ContainsFunc(lostProviderSummaries, r.Contains) }

// ExpectNoCrash fails the test if the provider died, or if the CLI blames it for an error.
func (r Result) ExpectNoCrash() Result {
	r.t.Helper()
	return r.expectAbsent(append([]string{"panic:", "This is a bug in the provider"}, lostProviderSummaries...))
}

// Succeeded fails the test unless the command exited with 0.
func (r Result) Succeeded() Result {
	r.t.Helper()
	if r.ExitCode != 0 {
		r.t.Fatalf("%s exited with %d:\n%s", r.name, r.ExitCode, r)
	}
	return r
}

// Failed fails the test unless the command ended in an error that holds each
// text. A crash, or an error that blames the provider itself, does not count.
func (r Result) Failed(texts ...string) Result {
	r.t.Helper()
	if r.ExitCode != 1 {
		r.t.Fatalf("%s exited with %d, want an error with %q:\n%s", r.name, r.ExitCode, texts, r)
	}
	// Standard output is left out because the plan there repeats the configuration.
	failure := r
	failure.Stdout = ""
	failure.ExpectNoCrash().Expect(texts...)
	return r
}

func (r Result) String() string { return r.Stdout + r.Stderr }
