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
	return r.old && r.kind() != "foreman_setting"
}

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
	case "depends_on", "replace_triggered_by", "expect_failures":
		return f.block.Type != "locals"
	case "from", "to":
		return slices.Contains([]string{"moved", "removed", "import"}, f.block.Type)
	case "target":
		return f.file.isTest()
	}
	return false
}

func isCall(node hclsyntax.Node, names ...string) bool {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	return ok && slices.Contains(names, call.Name)
}

// keepAsString converts an id back to a string, wherever its type could matter.
func (f *referenceWalker) keepAsString(id hclsyntax.Expression) {
	_, inText := f.outer(0).(*hclsyntax.TemplateExpr)
	if inText || isCall(f.outer(0), "tostring", "tonumber") || f.takesAddresses() || f.isForemanArgument() {
		return
	}
	whole := span{f.startOf(id), id.Range().End.Byte}
	f.replace(whole, "tostring("+f.text(whole)+")")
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
	if f.takesAddresses() {
		f.warnOfReplacement(expr)
		return
	}
	records := f.scope().shapeOf(expr).records()
	if len(records) == 0 || f.isFollowed(expr) {
		return
	}
	for _, record := range records {
		switch r := record.from[0]; {
		case !r.changesIDType():
		case record.isInterface:
			f.note(expr.Range(), "Check what reads these interfaces: name is fqdn now, identifier is the key in the map, and attached_devices is a list.")
		case r.isHost():
			f.note(expr.Range(), "This passes the whole of %s as a value. "+
				"Where it is read, write fqdn for name and put id in tostring(), or what depends on them may be replaced.", addressOf(r.Block))
		default:
			f.note(expr.Range(), "This passes the whole of %s as a value. "+
				"Where it is read, put id in tostring(), or what depends on it may be replaced.", addressOf(r.Block))
		}
	}
}

func (f *referenceWalker) warnOfReplacement(expr hclsyntax.Expression) {
	_, isItem := f.outer(0).(*hclsyntax.TupleConsExpr)
	paths := expr.Variables()
	if !isItem || f.argument() != "replace_triggered_by" || len(paths) == 0 {
		return
	}
	code := f.code(expr)
	if r, _ := f.resourceAt(paths[0]); r != nil && r.changesIDType() && !strings.HasSuffix(code, ".id") && !strings.HasSuffix(code, `["id"]`) {
		f.note(expr.Range(), "The move can plan an update of %s, which would REPLACE this resource. "+
			"Refer to its id here, or remove this until after the first apply.", addressOf(r.Block))
	}
}

// isFollowed reports whether all that is read from an expression is seen further out.
func (f *referenceWalker) isFollowed(expr hclsyntax.Expression) bool {
	hasElements := f.scope().shapeOf(expr).anyElement() != nil
	switch parent := f.outer(0).(type) {
	case *hclsyntax.Attribute:
		return f.block.Type == "locals" || f.block.Type == "output" && f.isCalled || hasElements && f.isForEach(parent)
	case hclsyntax.ChildScope, *hclsyntax.RelativeTraversalExpr:
		return true
	case *hclsyntax.ForExpr:
		return hasElements
	case *hclsyntax.SplatExpr:
		return parent.Source != expr || f.scope().items[parent.Item] != nil
	case *hclsyntax.BinaryOpExpr:
		return isNull(parent.LHS) || isNull(parent.RHS)
	case *hclsyntax.FunctionCallExpr:
		record, _ := f.lookedUp(parent)
		return record != nil || isCall(parent, "length", "keys", "can") || f.scope().shapeOf(parent) != nil
	case hclsyntax.Expression:
		return f.scope().shapeOf(parent) != nil
	}
	return false
}

func (f *referenceWalker) isForEach(attribute *hclsyntax.Attribute) bool {
	return attribute == f.block.Body.Attributes["for_each"] || slices.ContainsFunc(f.around, func(node hclsyntax.Node) bool {
		block, ok := node.(*hclsyntax.Block)
		return ok && f.followsIterator(block) && attribute == block.Body.Attributes["for_each"]
	})
}
