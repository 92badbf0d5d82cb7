package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// constant returns an expression that needs no variable as text: false gives "false", and null "".
func constant(expr hclsyntax.Expression) (text string, ok bool) {
	value, problems := expr.Value(nil)
	if problems.HasErrors() || !value.IsKnown() {
		return "", false
	}
	return asText(value)
}

func asText(value cty.Value) (text string, ok bool) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() {
		return "", err == nil
	}
	return value.AsString(), true
}

// is reports whether an attribute is present, and constantly one of the texts.
func is(attribute *hclsyntax.Attribute, texts ...string) bool {
	if attribute == nil {
		return false
	}
	text, ok := constant(attribute.Expr)
	return ok && slices.Contains(texts, text)
}

// isNonConstant reports whether an attribute is present, and its value cannot be told from the file.
func isNonConstant(attribute *hclsyntax.Attribute) bool {
	if attribute == nil {
		return false
	}
	_, ok := constant(attribute.Expr)
	return !ok
}

func mayBeTrue(attribute *hclsyntax.Attribute) bool {
	return is(attribute, "true") || isNonConstant(attribute)
}

// unwrap looks through parentheses, and through a string that is one interpolation.
func unwrap(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return unwrap(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return unwrap(expr.Wrapped)
	}
	return expr
}

func isNull(expr hclsyntax.Expression) bool {
	value, _ := expr.Value(nil) // what has a problem is unknown
	return value.IsNull()
}

// defaultOf is the default of the input variable that an expression names, or nil.
func (m *module) defaultOf(expr *hclsyntax.ScopeTraversalExpr) *hclsyntax.Attribute {
	if path := expr.Traversal; len(path) == 2 && path.RootName() == "var" && m.variables[nameOf(path[1])] != nil {
		return m.variables[nameOf(path[1])].Body.Attributes["default"]
	}
	return nil
}

func quoted(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// operand is an expression's code in a form that an operator can follow.
func (e *editor) operand(expr hclsyntax.Expression) string {
	// Inside "${}" or parentheses, an expression may have line breaks anywhere.
	if inner := unwrap(expr); inner.Range().Start.Line == inner.Range().End.Line {
		expr = inner
	}
	switch expr.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr:
		return "(" + e.code(expr) + ")"
	}
	return e.code(expr)
}

// inString is an expression's code as a part of a quoted string.
func (e *editor) inString(expr hclsyntax.Expression) string {
	code := e.code(expr)
	switch expr.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		if strings.HasPrefix(code, `"`) {
			return code[1 : len(code)-1]
		}
	}
	return "${" + code + "}"
}

func inOrder(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

// nested returns the blocks of a type, dynamic ones included.
func nested(body *hclsyntax.Body, kind string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(body.Blocks), func(block *hclsyntax.Block) bool {
		return block.Type != kind && (block.Type != "dynamic" || !slices.Equal(block.Labels, []string{kind}))
	})
}

// dropUnset turns the old provider's ways of saying "not set", 0 for an id and
// "" for the named texts, into this one's. It returns the attributes that remain.
func (e *editor) dropUnset(body *hclsyntax.Body, texts ...string) hclsyntax.Attributes {
	remaining := maps.Clone(body.Attributes)
	for name, attribute := range body.Attributes {
		unset := "0"
		if slices.Contains(texts, name) {
			unset = ""
		} else if !strings.HasSuffix(name, "_id") && (name != "vlanid" || !e.old) {
			continue
		}
		var fallbacks []hclsyntax.Expression
		switch expr := unwrap(attribute.Expr).(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if fallback := e.defaultOf(expr); is(fallback, unset) && !isNull(fallback.Expr) {
				e.replace(spanOf(expr.Range()), e.code(expr)+" == "+cmp.Or(unset, `""`)+" ? null : "+e.code(expr))
			}
		case *hclsyntax.ConditionalExpr:
			fallbacks = []hclsyntax.Expression{expr.TrueResult, expr.FalseResult}
		case *hclsyntax.FunctionCallExpr:
			if expr.Name == "lookup" && len(expr.Args) == 3 || expr.Name == "try" && len(expr.Args) > 1 {
				fallbacks = expr.Args[len(expr.Args)-1:]
			}
		}
		for _, fallback := range fallbacks {
			if text, ok := constant(fallback); ok && text == unset {
				e.replace(spanOf(fallback.Range()), "null")
			}
		}
		if is(attribute, unset) && !isNull(attribute.Expr) {
			e.remove(attribute)
			delete(remaining, name)
		}
	}
	return remaining
}
