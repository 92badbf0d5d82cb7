package migrate

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// subject is what an expression refers to: one instance of a resource, or all of them.
type subject struct {
	*resource
	many bool
}

// referenceWalker finds the references to resources in a block, through indexes, splats, loops, each and self.
type referenceWalker struct {
	*editor
	// scopes has the variables that stand for an instance, innermost last.
	scopes []map[string]subject
	splats map[*hclsyntax.AnonSymbolExpr]subject
	each   subject
	// around has the nodes that hold the current one, innermost last.
	around []hclsyntax.Node
}

func (e *editor) references() {
	f := &referenceWalker{editor: e, scopes: []map[string]subject{{}}, splats: map[*hclsyntax.AnonSymbolExpr]subject{}}
	if e.isMigrated(e.block) {
		f.scopes[0]["self"] = subject{resource: e.resources[addressOf(e.block)]}
	}
	if each := e.block.Body.Attributes["for_each"]; each != nil {
		f.each = f.elementOf(each.Expr)
	}
	_ = hclsyntax.Walk(e.block.Body, f) // it returns only what Enter and Exit do
}

func (f *referenceWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch node := node.(type) {
	case *hclsyntax.ForExpr:
		scope := maps.Clone(f.scopes[len(f.scopes)-1])
		scope[node.KeyVar], scope[node.ValVar] = subject{}, f.elementOf(node.CollExpr)
		f.scopes = append(f.scopes, scope)
	case *hclsyntax.SplatExpr:
		if source, rest := f.follow(node.Source); len(rest) == 0 {
			f.splats[node.Item] = subject{resource: source.resource}
		}
	}
	f.around = append(f.around, node)
	return nil
}

// Exit does the editing, so that inner expressions come first.
func (f *referenceWalker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	f.around = f.around[:len(f.around)-1]
	if expr, ok := node.(hclsyntax.Expression); ok {
		f.warnOfDependents(expr)
	}
	switch node := node.(type) {
	case *hclsyntax.ForExpr:
		f.scopes = f.scopes[:len(f.scopes)-1]
	case *hclsyntax.ScopeTraversalExpr:
		f.reference(node, node.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		f.reference(node, node.Traversal)
	}
	return nil
}

func (f *referenceWalker) elementOf(collection hclsyntax.Expression) subject {
	if all, rest := f.follow(collection); all.many && len(rest) == 0 {
		return subject{resource: all.resource}
	}
	return subject{}
}

// follow returns the resource that an expression starts from, and the steps into its attributes.
func (f *referenceWalker) follow(expr hclsyntax.Expression) (found subject, rest hcl.Traversal) {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		found, rest = f.root(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		if source, before := f.follow(expr.Source); len(before) == 0 {
			found, rest = source, expr.Traversal
		}
	case *hclsyntax.IndexExpr:
		found = f.elementOf(expr.Collection)
	case *hclsyntax.AnonSymbolExpr:
		found = f.splats[expr]
	case *hclsyntax.ParenthesesExpr:
		if inner, steps := f.follow(expr.Expression); len(steps) == 0 {
			found = inner
		}
	case *hclsyntax.FunctionCallExpr:
		if len(expr.Args) > 0 && slices.Contains([]string{"values", "element", "one", "lookup"}, expr.Name) {
			found = f.elementOf(expr.Args[0])
			found.many = expr.Name == "values"
		}
	}
	switch {
	case found.resource == nil:
		return subject{}, nil
	case found.many && len(rest) > 0:
		return subject{resource: found.resource}, rest[1:]
	}
	return found, rest
}

func (f *referenceWalker) root(path hcl.Traversal) (subject, hcl.Traversal) {
	if bound, isBound := f.scopes[len(f.scopes)-1][path.RootName()]; isBound {
		return bound, path[1:]
	}
	address := path.RootName()
	for i := 1; i < min(len(path), 3); i++ {
		address += "." + nameOf(path[i])
		if address == "each.value" {
			return f.each, path[2:]
		}
		if r := f.resources[address]; r != nil {
			return subject{r, r.hasInstances()}, path[i+1:]
		}
	}
	return subject{}, nil
}

// nameOf is the attribute that a step names, or "".
func nameOf(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String && !step.Key.IsNull() {
			return step.Key.AsString()
		}
	}
	return ""
}

const (
	passwordIsWriteOnly = "The password is write-only now. Refer to where it comes from."
	byIdentifier        = `If this is an attribute of a host, write it as interfaces["IDENTIFIER"], or use the host's own ip or mac for the primary interface.`
)

// removedAttributes says what to do about a reference to an attribute that no longer exists.
var removedAttributes = map[string]string{
	"foreman_host.token":                              "The token is now an attribute of foreman_build_token, set once the host is in build mode.",
	"foreman_host.domain_name":                        "Take the domain's name from foreman_domain, or from the host's fqdn.",
	"foreman_host.root_password":                      passwordIsWriteOnly,
	"foreman_hostgroup.root_password":                 passwordIsWriteOnly,
	"foreman_user.password":                           passwordIsWriteOnly,
	"foreman_computeresource.password":                passwordIsWriteOnly,
	"foreman_provisioningtemplate." + oldCombinations: "Use hostgroup_ids.",
	"foreman_partitiontable.host_ids":                 "A partition table no longer lists its hosts. Search for them with foreman_hosts.",
	"foreman_partitiontable.hostgroup_ids":            "A partition table no longer lists its host groups.",
	"foreman_setting.id":                              "A setting has no id. Use its name.",
}

func (f *referenceWalker) reference(expr hclsyntax.Expression, own hcl.Traversal) {
	found, rest := f.follow(expr)
	if len(rest) == 0 {
		f.untraced(own)
		return
	}
	name, at := nameOf(rest[0]), rest[0].SourceRange()
	switch advice := removedAttributes[found.kind()+"."+name]; {
	case advice != "":
		f.note(at, "%s", advice)
	case name == "id" && found.changesIDType():
		f.keepAsString(expr)
	case !found.isHost():
	case slices.Contains(droppedFromHost, name):
		f.note(at, "A host has no %s. foreman_build_token has the status of its build.", name)
	case name == "method":
		f.replace(spanOf(at), ".provision_method")
	case name == "name" && found.old:
		f.replace(spanOf(at), ".fqdn") // name was Foreman's full one, and is now as it is written
	case name == "compute_attributes" && found.old, name == "parameters" && found.old && found.Body.Attributes[name] == nil:
		f.note(at, "A host's %s will have only what its configuration declares. Check that this reference needs nothing else.", name)
	case name == oldInterfaces:
		f.interfaceReference(expr, found.resource, rest)
	}
}

// untraced notes what may be a host that came through a local value or a module.
func (f *referenceWalker) untraced(path hcl.Traversal) {
	isInput := nameOf(path[0]) == "var" || f.isMigrated(f.block)
	for _, step := range path {
		if attribute, ok := step.(hcl.TraverseAttr); ok && attribute.Name == oldInterfaces && f.old && !isInput {
			f.note(attribute.SrcRange, byIdentifier)
		}
	}
}

func (f *referenceWalker) interfaceReference(expr hclsyntax.Expression, host *resource, rest hcl.Traversal) {
	at, blocks := rest[0].SourceRange(), nested(host.Body, oldInterfaces)
	key, known := "", false
	if len(rest) > 1 {
		key, known = keyAt(host, rest[1])
	}
	switch _, why := whyNotConvertible(blocks); {
	case known:
		f.replace(spanOf(rest[:2].SourceRange()), ".interfaces["+quoted(key)+"]")
	case len(blocks) > 0 && why == "" && !startsInSplat(expr):
		// Foreman lists interfaces in the order of their identifiers, as values does.
		object := span{expr.Range().Start.Byte, at.Start.Byte}
		f.replace(span{object.start, at.End.Byte}, "values("+f.text(object)+".interfaces)")
	default:
		f.note(at, byIdentifier)
		return
	}
	if splat, ok := f.outer(0).(*hclsyntax.SplatExpr); ok && len(rest) == 1 {
		if each, ok := splat.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			rest = slices.Concat(rest, hcl.Traversal{hcl.TraverseSplat{}}, each.Traversal)
		}
	}
	if len(rest) < 3 {
		if !isCall(f.outer(0), "length") {
			f.note(at, "Check what reads these interfaces: name is fqdn now, identifier is the key in the map, and attached_devices is a list.")
		}
		return
	}
	switch at := rest[2].SourceRange(); nameOf(rest[2]) {
	case "name":
		f.replace(spanOf(at), ".fqdn")
	case "identifier":
		f.note(at, "The identifier is the interface's key in the map now.")
	case "attached_devices":
		f.note(at, "attached_devices is a list now. For the old string, join it with commas.")
	case "password":
		f.note(at, passwordIsWriteOnly)
	}
}

func startsInSplat(expr hclsyntax.Expression) bool {
	relative, ok := expr.(*hclsyntax.RelativeTraversalExpr)
	if ok {
		_, ok = relative.Source.(*hclsyntax.AnonSymbolExpr)
	}
	return ok
}
