package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// editor collects the edits to one top-level block. Inner parts are edited
// first: an edit of a larger span reads them through text, and replaces them.
type editor struct {
	*module
	file  *file
	block *hclsyntax.Block
	edits []edit
	// addition is a new block to follow this one.
	addition string
}

// span is a range of bytes in the file.
type span struct{ start, end int }

func spanOf(r hcl.Range) span { return span{r.Start.Byte, r.End.Byte} }

func (s span) holds(inner span) bool { return s.start <= inner.start && inner.end <= s.end }

type edit struct {
	span
	text string
}

// text returns a span as it has been edited so far.
func (e *editor) text(s span) string {
	slices.SortFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var text strings.Builder
	done := s.start
	for _, one := range e.edits {
		if s.holds(one.span) {
			text.WriteString(e.file.source[done:one.start] + one.text)
			done = one.end
		}
	}
	return text.String() + e.file.source[done:s.end]
}

func (e *editor) code(expr hclsyntax.Expression) string { return e.text(spanOf(expr.Range())) }

func (e *editor) replace(s span, text string) {
	e.edits = slices.DeleteFunc(e.edits, func(inner edit) bool { return s.holds(inner.span) })
	e.edits = append(e.edits, edit{s, strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", e.file.newline())})
}

// cut removes a span, and its line if nothing else is on that.
func (e *editor) cut(s span) {
	source := e.file.source
	line := span{strings.LastIndexByte(source[:s.start], '\n') + 1, min(e.lineEnd(s.end)+1, len(source))}
	if strings.TrimSpace(source[line.start:s.start]+source[s.end:line.end]) == "" {
		s = line
	}
	e.replace(s, "")
}

func (e *editor) isEdited(offset int) bool {
	return slices.ContainsFunc(e.edits, func(one edit) bool { return one.holds(span{offset, offset + 1}) })
}

// cutItem removes a member of a list or an object, with the comma after it or else before it.
func (e *editor) cutItem(s span) {
	rest := e.file.source[s.end:]
	if after, found := strings.CutPrefix(strings.TrimLeft(rest, " \t"), ","); found {
		s.end += len(rest) - len(after)
	} else if before := strings.TrimRight(e.file.source[:s.start], " \t"); strings.HasSuffix(before, ",") && !e.isEdited(len(before)-1) {
		s.start = len(before) - 1
	}
	e.cut(s)
}

// lineEnd is the offset of the next line feed, or of the end of the file.
func (e *editor) lineEnd(from int) int {
	line, _, _ := strings.Cut(e.file.source[from:], "\n")
	return from + len(line)
}

// throughComment extends a span over a comment that ends its line.
func (e *editor) throughComment(s span) span {
	rest := strings.TrimRight(e.file.source[s.end:e.lineEnd(s.end)], "\r")
	if comment := strings.TrimSpace(rest); strings.HasPrefix(comment, "#") || strings.HasPrefix(comment, "//") {
		s.end += len(rest)
	}
	return s
}

// The methods that take an attribute do nothing for one that is absent.

func (e *editor) remove(attribute *hclsyntax.Attribute) {
	if attribute != nil {
		e.cut(spanOf(attribute.SrcRange))
	}
}

func (e *editor) rename(attribute *hclsyntax.Attribute, name string) {
	if attribute != nil {
		e.replace(spanOf(attribute.NameRange), name)
	}
}

func (e *editor) set(attribute *hclsyntax.Attribute, name, code string) {
	if attribute != nil {
		e.replace(spanOf(attribute.SrcRange), name+" = "+code)
	}
}

func (e *editor) addLineAfter(attribute *hclsyntax.Attribute, line string) {
	s := e.throughComment(spanOf(attribute.SrcRange))
	e.replace(s, e.text(s)+"\n"+line)
}

func (e *editor) note(at hcl.Range, format string, args ...any) {
	e.file.notes = append(e.file.notes, note{line: at.Start.Line, text: fmt.Sprintf(format, args...)})
}

// finish records the block's new text, if it has any.
func (e *editor) finish() {
	// A block on one line can have only one argument.
	opening, closing := e.block.OpenBraceRange, e.block.CloseBraceRange
	if body := (span{opening.End.Byte, closing.Start.Byte}); opening.Start.Line == closing.Start.Line && strings.Contains(e.text(body), "\n") {
		e.replace(body, "\n"+strings.TrimSpace(e.text(body))+"\n")
	}
	whole := e.throughComment(spanOf(e.block.Range()))
	before, after := e.file.source[whole.start:whole.end], e.text(whole)
	if e.addition != "" {
		after += strings.ReplaceAll("\n\n"+e.addition, "\n", e.file.newline())
	}
	if after == before {
		return
	}
	after = string(hclwrite.Format([]byte(withoutExtraBlankLines(after))))
	if _, err := parse(e.file.path, after); err != nil {
		e.note(e.block.DefRange(), "This block is formatted in a way that cannot be rewritten. "+
			"Put each argument on a line of its own, with no heredoc, and run again.")
		return
	}
	e.file.changes = append(e.file.changes, change{e.block, before, after})
}

func tokensOf(source string) hclsyntax.Tokens {
	tokens, _ := hclsyntax.LexConfig([]byte(source), "", hcl.InitialPos) // the parser reports what is wrong
	return tokens
}

// withoutExtraBlankLines drops the blank lines that removals leave doubled, or next to a brace.
func withoutExtraBlankLines(source string) string {
	tokens := tokensOf(source)
	var text strings.Builder
	done := 0
	for i := 2; i+1 < len(tokens); i++ {
		blank := tokens[i].Type == hclsyntax.TokenNewline && strings.HasSuffix(string(tokens[i-1].Bytes), "\n")
		next := tokens[i+1].Type
		afterBrace := tokens[i-2].Type == hclsyntax.TokenOBrace && tokens[i-1].Type == hclsyntax.TokenNewline
		if blank && (next == hclsyntax.TokenNewline || next == hclsyntax.TokenCBrace || afterBrace) {
			text.WriteString(source[done:tokens[i-1].Range.End.Byte])
			done = tokens[i].Range.End.Byte
		}
	}
	return text.String() + source[done:]
}
