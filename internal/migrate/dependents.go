package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A value that changes, if only from "7" to 7, replaces whatever has it as a trigger,
// and so perhaps a host. This file keeps such values as they were, or lists them.

// changesIDType reports whether a resource is leaving the old provider, whose ids are strings.
func (r *resource) changesIDType() bool {
	return r.old && isSupported(r.kind()) && r.kind() != "foreman_setting"
}

// outer is a node that holds the current one: 0 is its parent.
func (f *referenceWalker) outer(steps int) hclsyntax.Node { return f.around[len(f.around)-1-steps] }

// argument is the name of the argument that holds the current node.
func (f *referenceWalker) argument() string {
	for _, node := range f.around {
		if attribute, ok := node.(*hclsyntax.Attribute); ok {
			return attribute.Name
		}
	}
	return ""
}

// takesAddresses reports whether the current argument names resources, where no function may be called.
func (f *referenceWalker) takesAddresses() bool {
	switch f.argument() {
	case "depends_on", "replace_triggered_by":
		return true
	case "from", "to":
		return slices.Contains([]string{"moved", "removed", "import"}, f.block.Type)
	}
	return false
}

func isCall(node hclsyntax.Node, names ...string) bool {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	return ok && slices.Contains(names, call.Name)
}

// keepAsString converts an id back to a string, wherever its type could matter.
func (f *referenceWalker) keepAsString(id hclsyntax.Expression) {
	if f.takesAddresses() || f.isForemanArgument() {
		return
	}
	if splat, ok := f.outer(0).(*hclsyntax.SplatExpr); ok && splat.Each == id {
		if loop, ok := f.outer(1).(*hclsyntax.ForExpr); !ok || !isCall(loop.ValExpr, "tostring") {
			f.replace(spanOf(splat.Range()), "[for id in "+f.code(splat)+" : tostring(id)]")
		}
		return
	}
	if _, inText := f.outer(0).(*hclsyntax.TemplateExpr); !inText && !isCall(f.outer(0), "tostring", "tonumber") {
		f.replace(spanOf(id.Range()), "tostring("+f.code(id)+")")
	}
}

// isForemanArgument reports whether the current value is passed unchanged to an argument of a Foreman resource, which has a fixed type.
func (f *referenceWalker) isForemanArgument() bool {
	if len(f.block.Labels) != 2 || !strings.HasPrefix(f.block.Labels[0], "foreman_") || f.argument() == "for_each" {
		return false
	}
	return !slices.ContainsFunc(f.around, func(node hclsyntax.Node) bool {
		switch node.(type) {
		case *hclsyntax.FunctionCallExpr:
			return !isCall(node, "concat", "flatten", "try", "coalesce", "element")
		case *hclsyntax.BinaryOpExpr:
			return true
		}
		return false
	})
}

// warnOfDependents lists the uses of a resource whose effect cannot be seen from here.
func (f *referenceWalker) warnOfDependents(expr hclsyntax.Expression) {
	found, rest := f.follow(expr)
	switch {
	case found.resource == nil || !found.changesIDType() || f.isFollowed(expr):
	case f.argument() == "replace_triggered_by":
		if len(rest) == 0 || nameOf(rest[0]) != "id" {
			f.note(expr.Range(), "The move can plan an update of %s, which would REPLACE this resource. "+
				"Refer to its id here, or remove this until after the first apply.", addressOf(found.Block))
		}
	case len(rest) > 0 || f.takesAddresses():
	case found.isHost():
		f.note(expr.Range(), "This passes the whole of %s as a value. "+
			"Where it is read, write fqdn for name and put id in tostring(), or what depends on them may be replaced.", addressOf(found.Block))
	default:
		f.note(expr.Range(), "This passes the whole of %s as a value. "+
			"Where it is read, put id in tostring(), or what depends on it may be replaced.", addressOf(found.Block))
	}
}

// isFollowed reports whether all that is read from an expression is seen further out.
func (f *referenceWalker) isFollowed(expr hclsyntax.Expression) bool {
	switch parent := f.outer(0).(type) {
	case *hclsyntax.Attribute:
		return parent == f.block.Body.Attributes["for_each"]
	case *hclsyntax.ForExpr:
		return parent.CollExpr == expr
	case *hclsyntax.SplatExpr:
		return parent.Source == expr
	case hclsyntax.Expression:
		found, _ := f.follow(parent)
		return found.resource != nil || isCall(parent, "length", "keys")
	}
	return false
}
