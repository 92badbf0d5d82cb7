package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// referenceWalker rewrites what a block reads from the resources that move.
type referenceWalker struct {
	*editor
	// around has the nodes that hold the current one, innermost last, and scopes has the scope inside each.
	around []hclsyntax.Node
	scopes []scope
	// loops has the variable of each splat that is to become a for expression.
	loops map[*hclsyntax.SplatExpr]string
}

func (e *editor) references() {
	top := e.topScope()
	if self := e.resources[addressOf(e.block)]; self != nil {
		top = top.with("self", &shape{from: []*resource{self}})
	}
	if each := e.block.Body.Attributes["for_each"]; each != nil {
		top = top.withIterator("each", each.Expr)
	}
	f := &referenceWalker{editor: e, scopes: []scope{top}, loops: map[*hclsyntax.SplatExpr]string{}}
	_ = hclsyntax.Walk(e.block.Body, f) // it returns only what Enter and Exit do
}

func (f *referenceWalker) scope() scope { return f.scopes[len(f.scopes)-1] }

// outer is a node that holds the current one: 0 is its parent.
func (f *referenceWalker) outer(steps int) hclsyntax.Node { return f.around[len(f.around)-1-steps] }

func (f *referenceWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	inside := f.scope()
	switch node := node.(type) {
	case hclsyntax.ChildScope:
		if loop, ok := f.outer(0).(*hclsyntax.ForExpr); ok {
			inside = inside.insideLoop(loop)
		}
	case *hclsyntax.SplatExpr:
		inside.bindItem(node)
	case *hclsyntax.Block:
		if f.followsIterator(node) {
			inside = inside.withIterator(iteratorOf(node), node.Body.Attributes["for_each"].Expr)
		}
	}
	f.around, f.scopes = append(f.around, node), append(f.scopes, inside)
	return nil
}

// followsIterator is true of a dynamic block, unless it is itself to be rewritten.
func (f *referenceWalker) followsIterator(block *hclsyntax.Block) bool {
	return block.Type == "dynamic" && len(block.Labels) == 1 && block.Labels[0] != oldInterfaces && block.Body.Attributes["for_each"] != nil
}

func iteratorOf(dynamic *hclsyntax.Block) string {
	if given := dynamic.Body.Attributes["iterator"]; given != nil {
		return hcl.ExprAsKeyword(given.Expr)
	}
	return dynamic.Labels[0]
}

// Exit does the editing, so that inner expressions come first.
func (f *referenceWalker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	f.around, f.scopes = f.around[:len(f.around)-1], f.scopes[:len(f.scopes)-1]
	switch node := node.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		start, steps := f.scope().root(node.Traversal)
		f.traverse(node, start, steps)
	case *hclsyntax.RelativeTraversalExpr:
		f.traverse(node, f.scope().shapeOf(node.Source), node.Traversal)
	case *hclsyntax.FunctionCallExpr:
		f.lookup(node)
	case *hclsyntax.SplatExpr:
		f.finishLoop(node)
	}
	if expr, ok := node.(hclsyntax.Expression); ok {
		f.warnOfDependents(expr)
	}
	return nil
}

// nameOf is the attribute, key or position that a step names, or "".
func nameOf(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		name, _ := asText(step.Key)
		return name
	}
	return ""
}

func (f *referenceWalker) traverse(expr hclsyntax.Expression, current *shape, steps hcl.Traversal) {
	for i, step := range steps {
		name, at := nameOf(step), step.SourceRange()
		next := current.member(name)
		switch {
		case current == nil:
			f.untraced(expr, step)
		case !current.isRecord():
		case next != nil:
			f.interfaceReference(expr, current.from, steps[i:])
		case current.isID(name):
			f.keepAsString(expr)
		default:
			if renamed := f.attributeName(current, name, at); renamed != name {
				f.replace(spanOf(at), "."+renamed)
			}
		}
		current = next
	}
}

// lookedUp returns the record and the attribute that a call such as lookup(host, "name") reads.
func (f *referenceWalker) lookedUp(call *hclsyntax.FunctionCallExpr) (record *shape, name string) {
	if call.Name != "lookup" || len(call.Args) < 2 {
		return nil, ""
	}
	record = f.scope().shapeOf(call.Args[0])
	name, known := constant(call.Args[1])
	if !known || !record.isRecord() || name == oldInterfaces {
		return nil, ""
	}
	return record, name
}

func (f *referenceWalker) lookup(call *hclsyntax.FunctionCallExpr) {
	switch record, name := f.lookedUp(call); {
	case record == nil:
	case record.isID(name):
		f.keepAsString(call)
	default:
		if renamed := f.attributeName(record, name, call.Args[1].Range()); renamed != name {
			f.replace(spanOf(call.Args[1].Range()), quoted(renamed))
		}
	}
}

// untraced notes what may be a host that came from code which was not read.
func (f *referenceWalker) untraced(expr hclsyntax.Expression, step hcl.Traverser) {
	_, isRoot := step.(hcl.TraverseRoot)
	isInput := f.isMigrated(f.block) || slices.ContainsFunc(expr.Variables(), func(path hcl.Traversal) bool { return path.RootName() == "var" })
	if nameOf(step) == oldInterfaces && !isRoot && f.old && !isInput {
		f.note(step.SourceRange(), byIdentifier)
	}
}

// interfaceReference rewrites steps that start with a host's list of interfaces.
func (f *referenceWalker) interfaceReference(expr hclsyntax.Expression, hosts []*resource, steps hcl.Traversal) {
	at := steps[0].SourceRange()
	var keys []string
	for _, host := range hosts {
		blocks := nested(host.Body, oldInterfaces)
		if _, why := whyNotConvertible(blocks); why != "" || len(blocks) == 0 {
			f.note(at, byIdentifier)
			return
		}
		key := ""
		if len(steps) > 1 {
			key, _ = keyAt(host, steps[1])
		}
		keys = append(keys, key)
	}
	switch keys = slices.Compact(keys); {
	case len(keys) == 1 && keys[0] != "":
		// After the old form of a splat, a key in brackets would apply to the whole list.
		if splat := f.splatOf(expr); splat != nil && f.file.source[splat.MarkerRange.Start.Byte] == '.' {
			f.startOf(expr)
		}
		f.replace(spanOf(steps[:2].SourceRange()), ".interfaces["+quoted(keys[0])+"]")
	case f.takesAddresses():
		f.note(at, byIdentifier)
	default:
		// Foreman lists interfaces in the order of their identifiers, as values does.
		start := f.startOf(expr)
		f.replace(span{start, at.End.Byte}, "values("+f.text(span{start, at.Start.Byte})+".interfaces)")
	}
}

// splatOf returns the splat to each of whose items an expression applies, if it starts with one.
func (f *referenceWalker) splatOf(expr hclsyntax.Expression) *hclsyntax.SplatExpr {
	switch expr := expr.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return f.splatOf(expr.Source)
	case *hclsyntax.IndexExpr:
		return f.splatOf(expr.Collection)
	case *hclsyntax.SplatExpr:
		return f.splatOf(expr.Source)
	}
	for _, node := range f.around {
		if splat, ok := node.(*hclsyntax.SplatExpr); ok && hclsyntax.Expression(splat.Item) == expr {
			return splat
		}
	}
	return nil
}

// startOf is where a function call around an expression would start. A splat can call none, so it becomes a loop.
func (f *referenceWalker) startOf(expr hclsyntax.Expression) int {
	splat := f.splatOf(expr)
	if splat == nil {
		return expr.Range().Start.Byte
	}
	if f.loops[splat] == "" {
		name := "item"
		for f.isTaken(name) {
			name += "_"
		}
		f.loops[splat] = name
		f.replace(spanOf(splat.MarkerRange), name)
	}
	return splat.MarkerRange.Start.Byte
}

// isTaken reports whether a new loop's variable would hide one that a splat around the current node uses.
func (f *referenceWalker) isTaken(name string) bool {
	return slices.ContainsFunc(f.around, func(node hclsyntax.Node) bool {
		splat, ok := node.(*hclsyntax.SplatExpr)
		return ok && (f.loops[splat] == name || strings.Contains(f.file.source[splat.MarkerRange.End.Byte:splat.Range().End.Byte], name))
	})
}

func (f *referenceWalker) finishLoop(splat *hclsyntax.SplatExpr) {
	name := f.loops[splat]
	if name == "" {
		return
	}
	start, marker, end := f.startOf(splat.Source), splat.MarkerRange.Start.Byte, splat.Range().End.Byte
	list := strings.TrimSpace(f.text(span{start, marker}))
	if source := f.scope().shapeOf(splat.Source); source == nil || !source.isList {
		list += "[*]"
	}
	f.replace(span{start, end}, "[for "+name+" in "+list+" : "+f.text(span{marker, end})+"]")
}
