package migrate

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// shape says where a value holds resources that move to this provider. It is nil for a value
// that holds none, and for one in which they cannot be told from other things.
type shape struct {
	// from has the resources, all of one type, that the value may be an instance of. It is empty for a collection.
	from []*resource
	// isInterface makes it one of that host's interfaces.
	isInterface bool

	// members are those of an object or a tuple, as far as they have a shape.
	members map[string]*shape
	// element is the shape that all members of a collection have, if they have one.
	element *shape
	isList  bool
}

func (s *shape) isRecord() bool { return s != nil && len(s.from) > 0 }

func (s *shape) anyElement() *shape {
	if s == nil {
		return nil
	}
	return s.element
}

// records lists the records in a shape, at any depth.
func (s *shape) records() (found []*shape) {
	switch {
	case s == nil:
		return nil
	case s.isRecord():
		return []*shape{s}
	}
	for _, name := range slices.Sorted(maps.Keys(s.members)) {
		found = append(found, s.members[name].records()...)
	}
	return append(found, s.element.records()...)
}

func collectionOf(element *shape, isList bool) *shape {
	if element == nil {
		return nil
	}
	return &shape{element: element, isList: isList}
}

// objectOf takes every member, with nil for those that have no shape.
func objectOf(members map[string]*shape) *shape {
	var all []*shape
	for _, name := range slices.Sorted(maps.Keys(members)) {
		all = append(all, members[name])
	}
	maps.DeleteFunc(members, func(_ string, member *shape) bool { return member == nil })
	if len(members) == 0 {
		return nil
	}
	return &shape{members: members, element: either(all...)}
}

// repeated is the shape of a resource or a module, given that of one instance.
func repeated(block *hclsyntax.Block, instance *shape) *shape {
	if count, each := block.Body.Attributes["count"], block.Body.Attributes["for_each"]; count != nil || each != nil {
		return collectionOf(instance, count != nil)
	}
	return instance
}

// either is the shape of a value that is one of several, or nil if they would need different rewriting.
func either(shapes ...*shape) *shape {
	if len(shapes) == 0 || slices.Contains(shapes, nil) {
		return nil
	}
	first := shapes[0]
	joined := &shape{isInterface: first.isInterface, isList: first.isList}
	var elements []*shape
	for _, s := range shapes {
		if s.isRecord() != first.isRecord() || s.isInterface != first.isInterface || s.isRecord() && !s.from[0].isLike(first.from[0]) {
			return nil
		}
		joined.from, elements = append(joined.from, s.from...), append(elements, s.element)
	}
	if joined.isRecord() {
		return joined
	}
	joined.element = either(elements...)
	if joined.element != nil {
		return joined
	}
	joined.members = map[string]*shape{}
	for _, s := range shapes {
		for name := range s.members {
			var members []*shape
			for _, other := range shapes {
				members = append(members, other.member(name))
			}
			joined.members[name] = either(members...)
			if joined.members[name] == nil {
				return nil
			}
		}
	}
	if len(joined.members) == 0 {
		return nil
	}
	return joined
}

func (s *shape) member(name string) *shape {
	switch {
	case s == nil:
		return nil
	case s.isRecord() && !s.isInterface && s.from[0].isHost() && name == oldInterfaces:
		return collectionOf(&shape{from: s.from, isInterface: true}, true)
	case s.members[name] != nil:
		return s.members[name]
	default:
		return s.element
	}
}

func (s *shape) after(steps hcl.Traversal) *shape {
	for _, step := range steps {
		s = s.member(nameOf(step))
	}
	return s
}

// scope is a place in a module, with the names that loops, each and self give a meaning there.
type scope struct {
	*module
	names map[string]*shape
	items map[*hclsyntax.AnonSymbolExpr]*shape
}

func (m *module) topScope() scope {
	return scope{m, map[string]*shape{}, map[*hclsyntax.AnonSymbolExpr]*shape{}}
}

func (s scope) with(name string, value *shape) scope {
	s.names = maps.Clone(s.names)
	s.names[name] = value
	return s
}

// withIterator binds each, or the iterator of a dynamic block.
func (s scope) withIterator(name string, forEach hclsyntax.Expression) scope {
	return s.with(name, objectOf(map[string]*shape{"key": nil, "value": s.shapeOf(forEach).anyElement()}))
}

func (s scope) insideLoop(loop *hclsyntax.ForExpr) scope {
	return s.with(loop.KeyVar, nil).with(loop.ValVar, s.shapeOf(loop.CollExpr).anyElement())
}

// bindItem follows Terraform, which takes anything but a list as the only item of a splat.
func (s scope) bindItem(splat *hclsyntax.SplatExpr) {
	item := s.shapeOf(splat.Source)
	if item != nil && item.isList {
		item = item.element
	}
	s.items[splat.Item] = item
}

// root returns what a reference starts from, and the steps that follow.
func (s scope) root(path hcl.Traversal) (*shape, hcl.Traversal) {
	if bound, isBound := s.names[path.RootName()]; isBound {
		return bound, path[1:]
	}
	if r, rest := s.resourceAt(path); r != nil {
		return repeated(r.Block, &shape{from: []*resource{r}}), rest
	}
	if len(path) > 1 && path.RootName() == "local" {
		return s.shapeOfValue(s.locals[nameOf(path[1])]), path[2:]
	}
	if len(path) > 1 && path.RootName() == "module" {
		return s.shapeOfCall(nameOf(path[1])), path[2:]
	}
	return nil, path
}

// resourceAt returns the resource that a reference names, and the steps that follow.
func (m *module) resourceAt(path hcl.Traversal) (*resource, hcl.Traversal) {
	if len(path) > 0 && nameOf(path[0]) == "resource" {
		path = path[1:]
	}
	var address string
	for i := range min(len(path), 3) {
		address += "." + nameOf(path[i])
		if r := m.resources[address[1:]]; r != nil {
			return r, path[i+1:]
		}
	}
	return nil, nil
}

// shapeOfValue is that of a local value or an output, which may be absent.
func (m *module) shapeOfValue(value *hclsyntax.Attribute) *shape {
	if _, seen := m.shapes[value]; !seen && value != nil {
		m.shapes[value] = nil // it may refer to itself
		m.shapes[value] = m.topScope().shapeOf(value.Expr)
	}
	return m.shapes[value]
}

func (m *module) shapeOfCall(name string) *shape {
	call, isRead := m.calls[name]
	if !isRead {
		return nil
	}
	outputs := map[string]*shape{}
	for name, value := range call.module.outputs {
		outputs[name] = call.module.shapeOfValue(value)
	}
	return repeated(call.block, objectOf(outputs))
}

func (s scope) shapeOf(expr hclsyntax.Expression) *shape {
	switch expr := unwrap(expr).(type) {
	case *hclsyntax.ScopeTraversalExpr:
		start, steps := s.root(expr.Traversal)
		return start.after(steps)
	case *hclsyntax.RelativeTraversalExpr:
		return s.shapeOf(expr.Source).after(expr.Traversal)
	case *hclsyntax.IndexExpr:
		return s.shapeOf(expr.Collection).anyElement()
	case *hclsyntax.AnonSymbolExpr:
		return s.items[expr]
	case *hclsyntax.SplatExpr:
		s.bindItem(expr)
		return collectionOf(s.shapeOf(expr.Each), true)
	case *hclsyntax.ForExpr:
		value := s.insideLoop(expr).shapeOf(expr.ValExpr)
		if expr.Group {
			value = collectionOf(value, true)
		}
		return collectionOf(value, expr.KeyExpr == nil)
	case *hclsyntax.ConditionalExpr:
		return s.shapeOfAny(expr.TrueResult, expr.FalseResult)
	case *hclsyntax.TupleConsExpr:
		return s.shapeOfTuple(expr)
	case *hclsyntax.ObjectConsExpr:
		return s.shapeOfObject(expr)
	case *hclsyntax.FunctionCallExpr:
		return s.shapeOfFunction(expr)
	}
	return nil
}

// shapeOfAny leaves out null, [] and {}, from which nothing can be read.
func (s scope) shapeOfAny(choices ...hclsyntax.Expression) *shape {
	var shapes []*shape
	for _, choice := range choices {
		value, problems := choice.Value(nil)
		isEmpty := !problems.HasErrors() && value.IsKnown() && (value.IsNull() || value.CanIterateElements() && value.LengthInt() == 0)
		if !isEmpty {
			shapes = append(shapes, s.shapeOf(choice))
		}
	}
	if len(shapes) == 1 {
		return shapes[0]
	}
	return either(shapes...)
}

func (s scope) shapeOfTuple(tuple *hclsyntax.TupleConsExpr) *shape {
	members := map[string]*shape{}
	for index, item := range tuple.Exprs {
		members[strconv.Itoa(index)] = s.shapeOf(item)
	}
	found := objectOf(members)
	if found != nil {
		found.isList = true
	}
	return found
}

func (s scope) shapeOfObject(object *hclsyntax.ObjectConsExpr) *shape {
	members := map[string]*shape{}
	var values []hclsyntax.Expression
	keysKnown := true
	for _, item := range object.Items {
		name, known := constant(item.KeyExpr)
		members[name], values, keysKnown = s.shapeOf(item.ValueExpr), append(values, item.ValueExpr), keysKnown && known
	}
	if !keysKnown {
		return collectionOf(s.shapeOfAny(values...), false)
	}
	return objectOf(members)
}

func (s scope) shapeOfFunction(call *hclsyntax.FunctionCallExpr) *shape {
	if len(call.Args) == 0 {
		return nil
	}
	first, all := s.shapeOf(call.Args[0]), s.shapeOfAny(call.Args...)
	if call.ExpandFinal {
		first, all = nil, all.anyElement()
	}
	switch call.Name {
	case "try", "coalesce", "coalescelist", "sensitive", "nonsensitive":
		return all
	case "concat", "setunion", "merge":
		return collectionOf(all.anyElement(), call.Name != "merge")
	case "values", "tolist", "toset", "distinct", "reverse", "slice", "tomap":
		return collectionOf(first.anyElement(), call.Name != "tomap")
	case "element", "one":
		return first.anyElement()
	case "zipmap":
		return collectionOf(s.shapeOf(call.Args[len(call.Args)-1]).anyElement(), false)
	case "flatten":
		for first != nil && first.isList {
			first = first.element
		}
		return collectionOf(first, true)
	case "lookup":
		if len(call.Args) == 3 && !isNull(call.Args[2]) {
			return either(first.anyElement(), s.shapeOf(call.Args[2]))
		}
		return first.anyElement()
	}
	return nil
}
