package migrate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/pmezard/go-difflib/difflib"
	"github.com/zclconf/go-cty/cty"
)

// steps pairs the lines of a change. White space does not count.
func (c change) steps() []difflib.OpCode {
	words := func(text string) []string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = strings.Join(strings.Fields(line), " ")
		}
		return lines
	}
	return difflib.NewMatcherWithJunk(words(c.before), words(c.after), false, nil).GetOpCodes()
}

func (c change) addedLines() int { return strings.Count(c.after, "\n") - strings.Count(c.before, "\n") }

// diff shows only the lines that change, since the ones around them could hold a secret under any name.
func (f *file) diff() string {
	var text strings.Builder
	fmt.Fprintf(&text, "--- %s\n+++ %[1]s\n", f.path)
	shift := 0
	for _, c := range f.changes {
		first, before, after := c.block.TypeRange.Start.Line, redactedLines(c.before), redactedLines(c.after)
		for _, step := range c.steps() {
			if step.Tag == 'e' {
				continue
			}
			address := strings.TrimSuffix(addressOf(c.block), ".")
			lines := fmt.Sprintf("-%d,%d +%d,%d", first+step.I1, step.I2-step.I1, first+shift+step.J1, step.J2-step.J1)
			if f.json != nil {
				lines = "JSON, shown in native syntax"
			}
			fmt.Fprintf(&text, "@@ %s @@ %s\n", lines, address)
			for _, line := range before[step.I1:step.I2] {
				text.WriteString("-" + line + "\n")
			}
			for _, line := range after[step.J1:step.J2] {
				text.WriteString("+" + line + "\n")
			}
		}
		shift += c.addedLines()
	}
	return text.String()
}

// placeOf names a line of the source for the user, who may by now have the rewritten file.
func (f *file) placeOf(line int, written bool) string {
	if f.json != nil {
		address, start := f.blockAt(line, written)
		return fmt.Sprintf("%s:%d: in %s", f.path, start, address)
	}
	if written {
		line = f.lineAfter(line)
	}
	return fmt.Sprintf("%s:%d", f.path, line)
}

// lineAfter is where a line is in the rewritten file, or where it was.
func (f *file) lineAfter(line int) int {
	shift := 0
	for _, c := range f.changes {
		within := line - c.block.TypeRange.Start.Line
		if within < 0 {
			break
		}
		if line <= c.block.CloseBraceRange.End.Line {
			for _, step := range c.steps() {
				if within < step.I2 {
					return line + shift - within + min(step.J1+within-step.I1, max(step.J1, step.J2-1))
				}
			}
		}
		shift += c.addedLines()
	}
	return line + shift
}

const hidden = "(hidden)"

var (
	secretName    = regexp.MustCompile(`(?i)pass|pwd?($|_)|secret|token|credential|(^|[-_]|api)keys?$`)
	secretComment = regexp.MustCompile(`(?i)pass|secret`)
	urlPassword   = regexp.MustCompile(`([^/\s:@"]+:)[^/\s@"]+@`)
)

// redactedLines are the lines of a change with what may be a secret hidden: the
// constants in a value with such a name, and the comments on or about one.
func redactedLines(source string) []string {
	var values, secrets []span
	blocks, _ := parse("", source) // both sides of a change have been parsed before
	for _, block := range blocks {
		_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node := node.(type) {
			case *hclsyntax.Attribute:
				if secretName.MatchString(node.Name) {
					values = append(values, spanOf(node.Expr.Range()))
					secrets = append(secrets, constantsIn(node.Expr, !strings.HasSuffix(node.Name, "_version"))...)
				}
			case *hclsyntax.ObjectConsExpr:
				for _, item := range node.Items {
					if name, _ := constant(item.KeyExpr); secretName.MatchString(name) {
						values = append(values, spanOf(item.ValueExpr.Range()))
						secrets = append(secrets, constantsIn(item.ValueExpr, !strings.HasSuffix(name, "_version"))...)
					}
				}
			}
			return nil
		})
	}
	for _, token := range tokensOf(source) {
		comment := spanOf(token.Range)
		besideSecret := func(value span) bool {
			return value.start <= comment.start && !strings.Contains(source[min(value.end, comment.start):comment.start], "\n")
		}
		if token.Type == hclsyntax.TokenComment && (secretComment.Match(token.Bytes) || slices.ContainsFunc(values, besideSecret)) {
			secrets = append(secrets, span{comment.start + 1, comment.end})
		}
	}

	var text strings.Builder
	hiding := false
	for offset, char := range source {
		isSecret := char != '\n' && slices.ContainsFunc(secrets, func(s span) bool { return s.holds(span{offset, offset + 1}) })
		switch {
		case char == '\r':
		case !isSecret:
			text.WriteRune(char)
		case !hiding:
			text.WriteString(hidden)
		}
		hiding = isSecret
	}
	return strings.Split(urlPassword.ReplaceAllString(text.String(), "${1}"+hidden+"@"), "\n")
}

func constantsIn(expr hclsyntax.Expression, numbersToo bool) (found []span) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok && (literal.Val.Type() == cty.String || numbersToo && literal.Val.Type() == cty.Number) {
			found = append(found, spanOf(literal.SrcRange))
		}
		return nil
	})
	return found
}
