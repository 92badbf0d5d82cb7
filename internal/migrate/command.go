// Package migrate rewrites configurations of terraform-coop/foreman for this provider.
//
// It edits the text at the places that the parser reports, and formats only
// the blocks that it changed, so everything else stays byte for byte.
package migrate

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Source is this provider's address in configurations.
const Source = "terraform.local/metal/foreman"

// The exit codes of Run, other than 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitManualSteps = 3
)

const usage = `Usage: terraform-provider-foreman migrate [-write] DIR

Rewrites the configurations in and below DIR from terraform-coop/foreman to this
provider, and prints the changes. It touches neither the state nor Foreman.

  -write   change the files; without it, only print

It exits with 3 if it lists something to be done by hand.
`

const nextSteps = `
Next, keep a copy of the state and run:
  terraform state replace-provider terraform-coop/foreman ` + Source + `
  terraform init
  terraform plan
With OpenTofu or a fork, give the old provider's address in full, as the state has it.
The plan must destroy and replace nothing. If it does, do not apply it: see the migration guide.
`

// Run is the migrate command. It returns the exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("migrate", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() { _, _ = io.WriteString(stderr, usage) }
	write := flags.Bool("write", false, "")
	err := flags.Parse(args)
	dir := flags.Arg(0)
	if err == nil && dir != "" {
		err = flags.Parse(flags.Args()[1:])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return exitUsage
	case dir == "" || flags.NArg() > 0:
		flags.Usage()
		return exitUsage
	}

	files, err := rewriteTree(dir)
	if err == nil && *write {
		err = save(dir, files)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "Cannot migrate:", err)
		return exitFailed
	}
	_, _ = io.WriteString(stdout, report(files, *write))
	if slices.ContainsFunc(files, func(f *file) bool { return len(f.notes) > 0 }) {
		return exitManualSteps
	}
	return 0
}

func report(files []*file, written bool) string {
	var text, notes strings.Builder
	changed := 0
	for _, f := range files {
		if len(f.changes) > 0 {
			changed++
			text.WriteString(f.diff())
		}
		for _, n := range f.notes {
			fmt.Fprintf(&notes, "  %s: %s\n", f.placeOf(n.line, written), n.text)
		}
	}
	switch {
	case changed == 0:
		text.WriteString("There is nothing to rewrite.\n")
	case written:
		fmt.Fprintf(&text, "\nFiles rewritten: %d.\n", changed)
	default:
		fmt.Fprintf(&text, "\nFiles to rewrite: %d. Nothing was written: run again with -write.\n", changed)
	}
	if notes.Len() > 0 {
		text.WriteString("\nTo do by hand:\n" + notes.String() + "Keep this list: once the files are rewritten, some of it cannot be found again.\n")
	}
	switch {
	case notes.Len() > 0:
		text.WriteString("\nMake these changes and run this again. Then move the state as the migration guide says.\n")
	case written && changed > 0:
		text.WriteString(nextSteps)
	}
	return text.String()
}
