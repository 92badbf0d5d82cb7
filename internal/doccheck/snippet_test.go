package doccheck

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-foreman/internal/acctest"
)

// snippet is a fenced block of a page, or a file of an example folder.
type snippet struct {
	origin string // file:line
	text   string
	blocks hclsyntax.Blocks
}

func parseSnippet(file string, line int, text string) (snippet, error) {
	parsed, diagnostics := hclsyntax.ParseConfig([]byte(text), file, hcl.Pos{Line: line, Column: 1})
	if diagnostics.HasErrors() {
		return snippet{}, diagnostics
	}
	body, _ := parsed.Body.(*hclsyntax.Body)
	return snippet{origin: fmt.Sprintf("%s:%d", file, line), text: text, blocks: body.Blocks}, nil
}

var fence = regexp.MustCompile("(?ms)(<!-- syntax only[^\n]*-->\\s*)?^ *```(?:hcl|terraform|tf)\\b[^\n]*\n(.*?)^ *```")

func parsePage(file, markdown string) (page []snippet, err error) {
	for _, match := range fence.FindAllStringSubmatchIndex(markdown, -1) {
		found, err := parseSnippet(file, 1+strings.Count(markdown[:match[4]], "\n"), markdown[match[4]:match[5]])
		if err != nil {
			return nil, err
		}
		if syntaxOnly := match[2] >= 0; !syntaxOnly {
			page = append(page, found)
		}
	}
	return page, nil
}

// module is a snippet made whole.
type module struct {
	origin     string
	text       string
	query      string   // list blocks, which live in a file of their own
	inputs     []string // variables without a default
	mustBeRoot bool
	needsV114  bool
}

// complete adds to one snippet the blocks of its page that it refers to. What the
// page does not declare, and what other providers do, becomes an unknown value.
func complete(page []snippet, index int) module {
	// The nearest earlier declaration of a name counts, and else the next one.
	scope := slices.Clone(page[:index+1])
	slices.Reverse(scope)
	c := completion{scope: append(scope, page[index+1:]...), added: map[*hclsyntax.Block]bool{}}
	c.origin, c.inputs = page[index].origin, []string{"unknown"}
	c.text = fmt.Sprintf("terraform {\n  required_providers {\n    foreman = { source = %q }\n  }\n}\nvariable \"unknown\" {}\n", acctest.Source)
	for _, block := range page[index].blocks {
		c.add(page[index], block)
	}
	return c.module
}

type completion struct {
	module
	scope []snippet
	added map[*hclsyntax.Block]bool
}

type edit struct {
	hcl.Range
	text string
}

var ownModule = regexp.MustCompile(`modules/[\w-]+`)

func (c *completion) add(from snippet, block *hclsyntax.Block) {
	if c.added[block] || !isCheckable(from, block) {
		return
	}
	c.added[block] = true
	var edits []edit
	switch block.Type {
	case "import":
		// Without its resource, an import block is valid only with -generate-config-out.
		if to := block.Body.Attributes["to"]; to != nil && slices.ContainsFunc(to.Expr.Variables(), c.isUndeclared) {
			return
		}
		c.mustBeRoot = true
	case "provider":
		// The CLI passes over a provider block that nothing uses.
		name := "foreman"
		if alias := block.Body.Attributes["alias"]; alias != nil {
			name += "." + strings.Trim(from.slice(alias.Expr.Range()), `"`)
		}
		c.text += fmt.Sprintf("data \"foreman_hostgroup\" \"user%d\" {\nprovider = %s\ntitle = \"any\"\n}\n", len(c.added), name)
	case "action":
		c.needsV114 = true
	case "variable":
		if block.Body.Attributes["default"] == nil {
			c.inputs = append(c.inputs, block.Labels[0])
		}
	case "module":
		source := block.Body.Attributes["source"].Expr.Range()
		edits = append(edits, edit{source, `"../` + ownModule.FindString(from.slice(source)) + `"`})
	}
	if block.Type != "moved" && block.Type != "removed" {
		edits = append(edits, c.resolve(block.Body)...)
	}
	text := from.edited(block.Range(), edits) + "\n"
	c.needsV114 = c.needsV114 || block.Type == "list" || block.Type == "import" && block.Body.Attributes["identity"] != nil
	if block.Type == "list" {
		c.query, c.mustBeRoot = c.query+text, true
	} else {
		c.text += text
	}
}

func isCheckable(from snippet, block *hclsyntax.Block) bool {
	switch block.Type {
	case "terraform":
		return false
	case "module":
		source := block.Body.Attributes["source"]
		return source != nil && ownModule.MatchString(from.slice(source.Expr.Range()))
	case "provider", "resource", "data", "ephemeral", "action", "list":
		return len(block.Labels) == 0 || strings.HasPrefix(block.Labels[0], "foreman") || block.Labels[0] == "terraform_data"
	case "variable":
		return len(block.Labels) == 1
	default:
		// Anything else is the inside of a block, shown by itself.
		return slices.Contains([]string{"locals", "output", "import", "moved", "removed", "check"}, block.Type)
	}
}

func (c *completion) resolve(body *hclsyntax.Body) (edits []edit) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if strings.Contains(node.Name, "file") {
				edits = append(edits, edit{node.Range(), "var.unknown"})
			}
		case *hclsyntax.Attribute:
			for _, traversal := range node.Expr.Variables() {
				if from, block := c.declaration(traversal); block != nil {
					c.add(from, block)
				} else if c.isUndeclared(traversal) {
					edits = append(edits, edit{traversal.SourceRange(), "var.unknown"})
				}
			}
		}
		return nil
	})
	return edits
}

func (c *completion) isUndeclared(traversal hcl.Traversal) bool {
	_, block := c.declaration(traversal)
	return block == nil && header(traversal) != nil
}

func (c *completion) declaration(traversal hcl.Traversal) (snippet, *hclsyntax.Block) {
	want := header(traversal)
	if want == nil {
		return snippet{}, nil
	}
	for _, candidate := range c.scope {
		for _, block := range candidate.blocks {
			declaresLocal := want[0] == "locals" && block.Type == "locals" && block.Body.Attributes[want[1]] != nil
			if (declaresLocal || slices.Equal(want, append([]string{block.Type}, block.Labels...))) && isCheckable(candidate, block) {
				return candidate, block
			}
		}
	}
	return snippet{}, nil
}

// header returns the type and labels of the block that a reference is to, or nil for the likes of each.key.
func header(traversal hcl.Traversal) []string {
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	shortForms := map[string]string{"var": "variable", "local": "locals", "module": "module"}
	switch root := names[0]; {
	case len(names) < 2:
		return nil
	case shortForms[root] != "":
		return []string{shortForms[root], names[1]}
	case len(names) > 2 && slices.Contains([]string{"data", "ephemeral", "action"}, root):
		return names[:3]
	case strings.Contains(root, "_"):
		return []string{"resource", root, names[1]}
	default:
		return nil
	}
}

func (s snippet) slice(span hcl.Range) string { return s.text[span.Start.Byte:span.End.Byte] }

func (s snippet) edited(span hcl.Range, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.Start.Byte, b.Start.Byte) })
	var text strings.Builder
	position := span.Start.Byte
	for _, edit := range edits {
		if edit.Start.Byte >= position { // else it lies inside the previous one
			text.WriteString(s.text[position:edit.Start.Byte] + edit.text)
			position = edit.End.Byte
		}
	}
	return text.String() + s.text[position:span.End.Byte]
}
