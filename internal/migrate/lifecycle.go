package migrate

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// itemsOf returns the members of an argument that is written as a list. The argument may be absent.
func itemsOf(attribute *hclsyntax.Attribute) []hclsyntax.Expression {
	if attribute == nil {
		return nil
	}
	items, _ := attribute.Expr.(*hclsyntax.TupleConsExpr)
	return cmp.Or(items, &hclsyntax.TupleConsExpr{}).Exprs
}

// pathOf reads a member of ignore_changes or depends_on, which Terraform still accepts in quotes.
func pathOf(item hclsyntax.Expression) hcl.Traversal {
	if _, isQuoted := item.(*hclsyntax.TemplateExpr); isQuoted {
		text, _ := constant(item)
		item, _ = hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos) // Terraform reports what is wrong
	}
	path, _ := hcl.AbsTraversalForExpr(item)
	return path
}

// ignoredChanges brings lifecycle.ignore_changes in line with the arguments.
func (e *editor) ignoredChanges(r *resource, renamed map[string]string, dropped []string) {
	for _, lifecycle := range nested(r.Body, "lifecycle") {
		for _, item := range itemsOf(lifecycle.Body.Attributes["ignore_changes"]) {
			switch path := pathOf(item); {
			case len(path) == 0:
			case slices.Contains(dropped, nameOf(path[0])):
				e.cutItem(spanOf(item.Range()))
			case nameOf(path[0]) == oldInterfaces && len(path) > 1:
				e.ignoredInterface(r, item, path)
			case renamed[nameOf(path[0])] != "":
				e.replace(spanOf(item.Range()), renamed[nameOf(path[0])])
			}
		}
	}
}

func (e *editor) ignoredInterface(host *resource, item hclsyntax.Expression, path hcl.Traversal) {
	key, known := keyAt(host, path[1])
	if !known {
		e.note(item.Range(), `Write this as interfaces["IDENTIFIER"].`)
		return
	}
	code := "interfaces[" + quoted(key) + "]"
	for i, step := range path[2:] {
		switch name := nameOf(step); {
		case i > 0:
			code += "[" + quoted(name) + "]"
		case name == "identifier":
			e.cutItem(spanOf(item.Range()))
			return
		case name == "password":
			code += ".password_wo_version"
		default:
			code += "." + name
		}
	}
	e.replace(spanOf(item.Range()), code)
}

// waitForTokens keeps a resource that depends on a host from starting before the machine, which the token now starts.
// A data source or a module is left alone: it would be read only during the apply, and could replace what uses it.
func (e *editor) waitForTokens() {
	if e.block.Type != "resource" || len(e.block.Labels) != 2 || e.block.Labels[0] == "foreman_build_token" {
		return
	}
	var added []*resource
	for _, item := range itemsOf(e.block.Body.Attributes["depends_on"]) {
		host, _ := e.resourceAt(pathOf(item))
		if host != nil && e.getsToken(host) && !slices.Contains(added, host) {
			added = append(added, host)
			e.replace(spanOf(item.Range()), e.code(item)+", foreman_build_token."+e.tokenName(host))
		}
	}
}
