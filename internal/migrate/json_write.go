package migrate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// applyChanges translates a file's changed blocks back into its tree.
func (j *jsonSource) applyChanges(f *file) {
	for _, c := range f.changes {
		place, writer := j.places[slices.Index(f.blocks, c.block)], jsonWriter{j, c.after}
		blocks, _ := parse(f.path, c.after) // the editor has checked it
		place.body.children = writer.body(blocks[0].Body).children
		for _, added := range blocks[1:] {
			body := place.section.object(added.Labels[0]).object(added.Labels[1])
			comment := c.after[blocks[0].Range().End.Byte:added.Range().Start.Byte]
			body.add("//", jsonString(strings.Join(strings.Fields(strings.ReplaceAll(comment, "#", "")), " ")))
			body.children = append(body.children, writer.body(added.Body).children...)
		}
	}
}

// jsonWriter translates native code.
type jsonWriter struct {
	*jsonSource
	native string
}

func (w jsonWriter) body(body *hclsyntax.Body) *jsonNode {
	object := &jsonNode{open: '{'}
	offsets := map[string]int{}
	for name, attribute := range body.Attributes {
		if name == commentArgument {
			name = "//"
		}
		offsets[name] = attribute.SrcRange.Start.Byte
		object.add(name, w.value(attribute.Expr, slices.Contains(bareArguments, name)))
	}
	lists := map[string]*jsonNode{}
	for _, block := range body.Blocks {
		if lists[block.Type] == nil {
			lists[block.Type], offsets[block.Type] = object.add(block.Type, &jsonNode{open: '['}), block.TypeRange.Start.Byte
		}
		inner := lists[block.Type].add("", &jsonNode{open: '{'})
		for _, label := range block.Labels {
			inner = inner.object(label)
		}
		inner.children = w.body(block.Body).children
	}
	for _, list := range lists {
		if len(list.children) == 1 {
			list.open, list.children = '{', list.children[0].children
		}
	}
	slices.SortFunc(object.children, func(a, b *jsonNode) int { return cmp.Compare(offsets[a.key], offsets[b.key]) })
	return object
}

func (w jsonWriter) value(expr hclsyntax.Expression, bare bool) *jsonNode {
	code := w.native[expr.Range().Start.Byte:expr.Range().End.Byte]
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		list := &jsonNode{open: '['}
		for _, item := range expr.Exprs {
			list.add("", w.value(item, bare))
		}
		return list
	case *hclsyntax.ObjectConsExpr:
		object := &jsonNode{open: '{'}
		for _, item := range expr.Items {
			key := w.native[item.KeyExpr.Range().Start.Byte:item.KeyExpr.Range().End.Byte]
			if wrapper, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); ok && !hclsyntax.ValidIdentifier(key) {
				key, _ = w.value(wrapper.Wrapped, false).asString()
			}
			object.add(key, w.value(item.ValueExpr, false))
		}
		return object
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		return cmp.Or(w.strings[tokenKey(code)], jsonString(unquoted(code)))
	}
	switch {
	case json.Valid([]byte(code)):
		return &jsonNode{raw: code}
	case bare:
		return jsonString(code)
	default:
		return jsonString("${" + code + "}")
	}
}

// unquoted is the reverse of nativeTemplate.
func unquoted(code string) string {
	text := mapLiterals(code, tokensOf(code), func(literal string) string {
		plain, err := strconv.Unquote(`"` + literal + `"`)
		if err != nil {
			return literal
		}
		return plain
	})
	return text[1 : len(text)-1]
}

// blockAt returns the address of the block that has a line of a file's translation, and the line at which that starts in the JSON.
func (f *file) blockAt(line int, written bool) (address string, start int) {
	index := slices.IndexFunc(f.blocks, func(block *hclsyntax.Block) bool { return line <= block.CloseBraceRange.End.Line })
	address, start = strings.TrimSuffix(addressOf(f.blocks[index]), "."), f.json.places[index].body.line
	if !written || len(f.changes) == 0 {
		return address, start
	}
	same := func(block *hclsyntax.Block) bool { return addressOf(block) == addressOf(f.blocks[index]) }
	earlier := len(slices.DeleteFunc(slices.Clone(f.blocks[:index]), func(block *hclsyntax.Block) bool { return !same(block) }))
	after, _ := newFile(f.path, f.rewritten()) // it was made from valid JSON
	var starts []int
	for i, block := range after.blocks {
		if same(block) {
			starts = append(starts, after.json.places[i].body.line)
		}
	}
	return address, starts[earlier]
}
