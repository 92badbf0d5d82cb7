package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const oldInterfaces = "interfaces_attributes"

// contentOf is the block with an interface's arguments, or nil for a dynamic block that is incomplete.
func contentOf(block *hclsyntax.Block) *hclsyntax.Block {
	if block.Type != "dynamic" {
		return block
	}
	if content := nested(block.Body, "content"); len(content) == 1 && block.Body.Attributes["for_each"] != nil {
		return content[0]
	}
	return nil
}

// whyNotConvertible says why a host's interface blocks cannot become a map, and where.
func whyNotConvertible(blocks []*hclsyntax.Block) (at hcl.Range, why string) {
	var seen []string
	for _, block := range blocks {
		content := contentOf(block)
		if content == nil || len(content.Body.Blocks) > 0 {
			return block.DefRange(), "Write this host's interface blocks as interfaces, a map that is keyed by identifier."
		}
		identifier := content.Body.Attributes["identifier"]
		if identifier == nil || is(identifier, "") {
			return block.DefRange(), "Interfaces are keyed by identifier, and this one has none. Add the one that Foreman shows, and run again. " +
				"If Foreman shows none, first enter the NIC's device name in Foreman."
		}
		if text, ok := constant(identifier.Expr); ok && slices.Contains(seen, text) {
			return identifier.SrcRange, "Interfaces are keyed by identifier, and two have this one. Give each its own, and run again."
		} else if ok {
			seen = append(seen, text)
		}
	}
	return hcl.Range{}, ""
}

// interfaces gathers a host's interface blocks into one map, at the place of the first.
func (e *editor) interfaces(blocks []*hclsyntax.Block) {
	var maps, entries []string
	closeMap := func() {
		if len(entries) > 0 {
			maps, entries = append(maps, "{\n"+strings.Join(entries, "\n")+"\n}"), nil
		}
	}
	var place span
	for index, block := range blocks {
		whole := e.withComments(e.block.Body, block)
		if block.Type == "dynamic" {
			closeMap()
			e.forExpression(block)
			// A comma has to be able to follow, so a comment after the block goes before it.
			own := spanOf(block.Range())
			comments := strings.TrimSpace(e.text(span{whole.start, own.start})) + "\n" + strings.TrimSpace(e.text(span{own.end, whole.end})) + "\n"
			maps = append(maps, strings.TrimLeft(strings.TrimSpace(comments)+"\n", "\n")+e.text(own))
		} else {
			e.interfaceArguments(block)
			e.replace(span{block.TypeRange.Start.Byte, block.OpenBraceRange.Start.Byte}, e.key(block)+" = ")
			entries = append(entries, e.text(whole))
		}
		e.cut(whole)
		if index == 0 {
			place = e.edits[len(e.edits)-1].span
		}
	}
	closeMap()
	switch {
	case len(maps) == 1:
		comments, code := "", maps[0]
		for !strings.HasPrefix(code, "{") {
			line, rest, _ := strings.Cut(code, "\n")
			comments, code = comments+line+"\n", rest
		}
		e.replace(place, comments+"interfaces = "+code+"\n")
	case len(maps) > 1:
		e.replace(place, "interfaces = merge(\n"+strings.Join(maps, ",\n")+",\n)\n")
	}
}

// withComments is a block with the comments between it and the line of the item before, and the one after it.
func (e *editor) withComments(body *hclsyntax.Body, block *hclsyntax.Block) span {
	own := spanOf(block.Range())
	previous := body.SrcRange.Start.Byte + 1
	for _, argument := range body.Attributes {
		if end := argument.SrcRange.End.Byte; end <= own.start {
			previous = max(previous, end)
		}
	}
	for _, other := range body.Blocks {
		if end := other.Range().End.Byte; end <= own.start {
			previous = max(previous, end)
		}
	}
	between := e.file.source[min(e.lineEnd(previous), own.start):own.start]
	own.start -= len(strings.TrimLeft(between, " \t\r\n"))
	return e.throughComment(own)
}

// key is an interface's identifier as the key of an object.
func (e *editor) key(block *hclsyntax.Block) string {
	identifier := block.Body.Attributes["identifier"].Expr
	code := e.code(identifier)
	text, ok := constant(identifier)
	e.remove(block.Body.Attributes["identifier"])
	switch {
	case !ok && strings.HasPrefix(code, `"`):
		return code
	case !ok:
		return "(" + code + ")"
	// In a for expression, a bare key would be a variable.
	case block.Type == oldInterfaces && hclsyntax.ValidIdentifier(text) && !slices.Contains([]string{"for", "null", "true", "false"}, text):
		return text
	}
	return quoted(text)
}

// forExpression turns a dynamic block into an expression for a map.
func (e *editor) forExpression(block *hclsyntax.Block) {
	content, each := contentOf(block), block.Body.Attributes["for_each"]
	header := "{\nfor " + e.replaceIterator(block, content) + " in " + e.code(each.Expr) + " :"
	e.interfaceArguments(content)
	e.remove(each)
	e.remove(block.Body.Attributes[commentArgument])
	e.remove(block.Body.Attributes["iterator"])
	e.replace(span{block.TypeRange.Start.Byte, block.OpenBraceRange.End.Byte}, header)
	e.replace(span{content.TypeRange.Start.Byte, content.OpenBraceRange.Start.Byte}, e.key(content)+" => ")
}

// replaceIterator puts the variables of a for expression in place of a dynamic block's iterator, and returns them.
func (e *editor) replaceIterator(block, content *hclsyntax.Block) string {
	iterator := iteratorOf(block)
	var uses []hcl.Traversal
	var others []string
	for _, argument := range content.Body.Attributes {
		for _, path := range argument.Expr.Variables() {
			if path.RootName() == iterator {
				uses = append(uses, path)
			} else {
				others = append(others, path.RootName())
			}
		}
	}
	value := "nic"
	for slices.Contains(others, value) || slices.Contains(others, value+"_key") {
		value += "_"
	}
	key, variables := value+"_key", value
	for _, path := range uses {
		switch {
		case len(path) > 1 && nameOf(path[1]) == "value":
			e.replace(spanOf(path[:2].SourceRange()), value)
			continue
		case len(path) > 1 && nameOf(path[1]) == "key":
			e.replace(spanOf(path[:2].SourceRange()), key)
		default:
			e.replace(spanOf(path[0].SourceRange()), "{ key = "+key+", value = "+value+" }")
		}
		variables = key + ", " + value
	}
	return variables
}

// keyAt is the key of the interface at a position, if the file shows it.
func keyAt(host *resource, position hcl.Traverser) (key string, known bool) {
	blocks := nested(host.Body, oldInterfaces)
	number, err := strconv.Atoi(nameOf(position))
	if _, why := whyNotConvertible(blocks); why != "" || err != nil || number < 0 || number >= len(blocks) ||
		slices.ContainsFunc(blocks[:number+1], func(block *hclsyntax.Block) bool { return block.Type == "dynamic" }) {
		return "", false
	}
	return constant(blocks[number].Body.Attributes["identifier"].Expr)
}
