package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A file in JSON syntax is translated to the native syntax, rewritten like any other, and
// the blocks that changed are translated back.

// commentArgument stands for the key "//", which is a comment in a block.
const commentArgument = "json-comment"

var (
	// topBlocks has the number of labels of each type of block that can need a change, or say where a reference leads.
	topBlocks = map[string]int{
		"terraform": 0, "locals": 0, "import": 0, "provider": 1, "variable": 1, "output": 1, "module": 1, "check": 1,
		"resource": 2, "data": 2, "ephemeral": 2, "action": 2,
	}
	// innerBlocks are those whose contents matter here. Any other reads the same as an argument.
	innerBlocks = map[string]int{
		"required_providers": 0, "lifecycle": 0, "content": 0, oldInterfaces: 0, oldCombinations: 0, "provisioner": 1, "dynamic": 1,
	}
	// bareArguments have strings that are code, and not templates.
	bareArguments = []string{"depends_on", "ignore_changes", "replace_triggered_by", "provider", "iterator", "when"}
)

// jsonSource is a file in JSON syntax.
type jsonSource struct {
	text string
	root *jsonNode
	// places has an entry for each block of the translation.
	places []jsonPlace
	// strings has the original of each string by the tokens of its translation, so that it can come back as it was.
	strings map[string]*jsonNode
}

// jsonPlace is the body of a block, and the object that has the block's first label.
type jsonPlace struct{ body, section *jsonNode }

// readJSON returns a file, and its translation.
func readJSON(path, text string) (*jsonSource, string, error) {
	root, err := parseJSON(path, text)
	if err != nil {
		return nil, "", err
	}
	j := &jsonSource{text: text, root: root, strings: map[string]*jsonNode{}}
	var native strings.Builder
	for _, top := range root.objects() {
		for _, member := range top.children {
			labels, matters := topBlocks[member.key]
			if !matters {
				continue
			}
			for _, section := range member.objects() {
				eachBlock(section, member.key, labels, func(header string, body *jsonNode) {
					j.places = append(j.places, jsonPlace{body, section})
					native.WriteString(j.nativeBlock(header, body))
				})
			}
		}
	}
	return j, native.String(), nil
}

func eachBlock(node *jsonNode, header string, labels int, visit func(header string, body *jsonNode)) {
	for _, object := range node.objects() {
		if labels == 0 {
			visit(header, object)
			continue
		}
		for _, child := range object.children {
			eachBlock(child, header+" "+quoted(child.key), labels-1, visit)
		}
	}
}

func (j *jsonSource) nativeBlock(header string, body *jsonNode) string {
	native := header + " {\n"
	for _, member := range body.children {
		labels, isBlock := innerBlocks[member.key]
		isBlock = isBlock && (member.key != "content" || strings.HasPrefix(header, "dynamic ")) ||
			member.key == "compute_attributes" && strings.HasPrefix(header, `resource "foreman_computeprofile"`)
		onlyValues := header == "locals" || strings.HasPrefix(header, "module ")
		switch {
		case member.key == "//":
			native += commentArgument + " = " + j.nativeValue(member, false) + "\n"
		case isBlock && !onlyValues && len(member.objects()) > 0:
			eachBlock(member, member.key, labels, func(header string, body *jsonNode) { native += j.nativeBlock(header, body) })
		default:
			native += member.key + " = " + j.nativeValue(member, !onlyValues && slices.Contains(bareArguments, member.key)) + "\n"
		}
	}
	return native + "}\n"
}

func (j *jsonSource) nativeValue(node *jsonNode, bare bool) string {
	var parts []string
	for _, child := range node.children {
		part := j.nativeValue(child, bare && node.open == '[')
		if node.open == '{' {
			part = j.nativeValue(jsonString(child.key), false) + " = " + part
		}
		parts = append(parts, part)
	}
	text, isString := node.asString()
	switch {
	case node.open == '[':
		return "[" + strings.Join(parts, ", ") + "]"
	case node.open == '{':
		return "{\n" + strings.Join(append(parts, "}"), "\n")
	case !isString:
		return node.raw
	}
	code := nativeTemplate(text)
	if bare && isExpression(text) {
		code = text
	}
	j.strings[tokenKey(code)] = node
	return code
}

func isExpression(code string) bool {
	_, problems := hclsyntax.ParseExpression([]byte(code), "", hcl.InitialPos)
	return !problems.HasErrors()
}

// nativeTemplate puts a template in quotes. Some strings are not templates, such as the default of a variable.
func nativeTemplate(text string) string {
	tokens, _ := hclsyntax.LexTemplate([]byte(text), "", hcl.InitialPos) // the result is checked
	code := `"` + mapLiterals(text, tokens, func(literal string) string {
		// quoted would double the signs that the template has already doubled.
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(literal)
	}) + `"`
	if !isExpression(code) {
		return quoted(text)
	}
	return code
}

// mapLiterals changes the parts of a template that are outside its sequences.
func mapLiterals(text string, tokens hclsyntax.Tokens, change func(string) string) string {
	var changed strings.Builder
	depth, done := 0, 0
	for _, token := range tokens {
		isLiteral := token.Type == hclsyntax.TokenStringLit || token.Type == hclsyntax.TokenQuotedLit
		switch {
		case token.Type == hclsyntax.TokenTemplateInterp, token.Type == hclsyntax.TokenTemplateControl:
			depth++
		case token.Type == hclsyntax.TokenTemplateSeqEnd:
			depth--
		case isLiteral && depth == 0:
			changed.WriteString(text[done:token.Range.Start.Byte] + change(string(token.Bytes)))
			done = token.Range.End.Byte
		}
	}
	return changed.String() + text[done:]
}

// tokenKey is the same for code that differs only in its formatting.
func tokenKey(code string) string {
	var key strings.Builder
	for _, token := range tokensOf(code) {
		key.WriteString(string(token.Bytes) + "\x00")
	}
	return key.String()
}
