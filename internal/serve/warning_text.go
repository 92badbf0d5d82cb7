package serve

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// subjectPattern finds where a summary names its host, as in "Host node01 is armed", or its machine's BMC.
var subjectPattern = regexp.MustCompile(`\b(?:[Hh]ost (?:at )?|the machine at )(\S*[^\s,:])`)

// cause is a summary without its host.
type cause struct{ before, after string }

// hostWarning is a warning about one host.
type hostWarning struct {
	host string
	*tfprotov6.Diagnostic
}

func parseWarning(diagnostic *tfprotov6.Diagnostic) (why cause, warning hostWarning, isAboutAHost bool) {
	summary := diagnostic.Summary
	match := subjectPattern.FindStringSubmatchIndex(summary)
	if diagnostic.Severity != tfprotov6.DiagnosticSeverityWarning || match == nil {
		return cause{}, hostWarning{}, false
	}
	return cause{summary[:match[0]], summary[match[1]:]}, hostWarning{summary[match[2]:match[3]], diagnostic}, true
}

// merge makes one warning of several with the same cause. It says once what they all say, and the rest beside each host.
func (c cause) merge(warnings []hostWarning) *tfprotov6.Diagnostic {
	if len(warnings) == 1 {
		return warnings[0].Diagnostic
	}
	common := sentencesOf(warnings[0].Detail)
	for _, warning := range warnings {
		own := sentencesOf(warning.Detail)
		common = slices.DeleteFunc(common, func(s sentence) bool { return !s.isIn(own) })
	}
	var hosts []string
	hostsByRest := map[string][]string{}
	for _, warning := range warnings {
		rest := joinSentences(slices.DeleteFunc(sentencesOf(warning.Detail), func(s sentence) bool { return s.isIn(common) }))
		hostsByRest[rest] = append(hostsByRest[rest], warning.host)
		hosts = append(hosts, warning.host)
	}
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))

	var lines []string
	for _, rest := range slices.Sorted(maps.Keys(hostsByRest)) {
		line := strings.Join(slices.Compact(slices.Sorted(slices.Values(hostsByRest[rest]))), ", ")
		if rest != "" {
			line += ": " + rest
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return &tfprotov6.Diagnostic{
		Severity: tfprotov6.DiagnosticSeverityWarning,
		Summary:  c.summary(warnings[0], hosts),
		Detail:   strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + joinSentences(common)),
	}
}

// summary names a host, because Terraform shows only one of several warnings that have the same summary.
func (c cause) summary(first hostWarning, hosts []string) string {
	if len(hosts) == 1 {
		return first.Summary
	}
	each := "each"
	if c.before == "" {
		each = "Each"
	}
	return fmt.Sprintf("%s%s of %d hosts%s (%s and %d more)", c.before, each, len(hosts), c.after, hosts[0], len(hosts)-1)
}

// sentence is a sentence or a block of lines, with the white space that follows it.
type sentence struct{ text, gap string }

// A list or an import block stays with the sentence that leads to it.
var sentenceEnd = regexp.MustCompile(`\.( +|\n+)|[^:.\n](\n\n)`)

func sentencesOf(detail string) (sentences []sentence) {
	start := 0
	for _, match := range sentenceEnd.FindAllStringSubmatchIndex(detail, -1) {
		gap := max(match[2], match[4])
		sentences = append(sentences, sentence{detail[start:gap], detail[gap:match[1]]})
		start = match[1]
	}
	return append(sentences, sentence{text: detail[start:]})
}

func (s sentence) isIn(others []sentence) bool {
	return slices.ContainsFunc(others, func(other sentence) bool { return other.text == s.text })
}

func joinSentences(sentences []sentence) string {
	var text strings.Builder
	for i, s := range sentences {
		// A block of lines starts a paragraph, whatever was left out before it.
		if i > 0 && strings.Contains(s.text, "\n") && !strings.HasSuffix(text.String(), "\n") {
			text.WriteString("\n\n")
		}
		text.WriteString(s.text + s.gap)
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), " \n", "\n")
}
