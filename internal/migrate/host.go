package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var (
	// droppedFromHost are the old arguments for builds and power, which belong to other resources here.
	droppedFromHost = []string{"build", "set_build_flag", "manage_build", "enable_bmc", "bmc_success", "manage_power_operations", "retry_count"}
	// renamedOnHost maps an old argument to the one that replaces it in a plan.
	renamedOnHost = map[string]string{
		"shortname": "name", "method": "provision_method", "root_password": "root_password_wo_version", oldInterfaces: "interfaces",
	}
)

func hasOldHostArguments(body *hclsyntax.Body) bool {
	return len(nested(body, oldInterfaces)) > 0 || slices.ContainsFunc(inOrder(body), func(argument *hclsyntax.Attribute) bool {
		return renamedOnHost[argument.Name] != "" || slices.Contains(droppedFromHost, argument.Name)
	})
}

func (e *editor) host(host *resource) {
	if !host.old {
		return
	}
	// The flags stay until a later run can convert the whole host, since they say whether it gets a token.
	interfaces := nested(host.Body, oldInterfaces)
	if at, why := whyNotConvertible(interfaces); why != "" {
		e.note(at, "%s", why)
		return
	}
	arguments := e.dropUnset(host.Body, "root_password", "owner_type", "compute_attributes", "name", "shortname")
	if settings := arguments["compute_attributes"]; is(settings, "null") {
		e.remove(settings)
		delete(arguments, settings.Name)
	}
	for _, name := range droppedFromHost {
		e.remove(arguments[name])
	}
	switch name, short := arguments["name"], arguments["shortname"]; {
	case name == nil:
		e.rename(short, "name")
	case short != nil && isNonConstant(name) && e.mayBeNull(name.Expr):
		e.set(name, "name", "coalesce("+e.code(name.Expr)+", "+e.code(short.Expr)+")")
		fallthrough
	default:
		e.remove(short)
	}
	// The releases that had method never sent it, so Foreman's record may say otherwise. It follows from image_id.
	e.remove(arguments["method"])
	if arguments["owner_id"] == nil {
		e.remove(arguments["owner_type"]) // it names no owner by itself
	}
	for _, name := range []string{"ip", "mac"} {
		if given := arguments[name]; given != nil {
			e.note(given.SrcRange, "Move %s to the host's primary interface.", name)
		}
	}
	start := e.vm(host, arguments)
	e.writeOnly(arguments["root_password"])
	if listed := arguments[oldInterfaces]; listed != nil {
		e.note(listed.SrcRange, "Write this as interfaces, a map that is keyed by identifier.")
	}
	if !e.file.overrides() {
		e.interfaceRoles(host)
		e.interfaceLinks(host)
	}
	e.interfaces(interfaces)
	e.ignoredChanges(host, renamedOnHost, slices.Concat(droppedFromHost, []string{"token", "domain_name"}))
	if e.getsToken(host) && !e.file.overrides() {
		e.addToken(host, start)
	}
}

// writeOnly gives a password the version that the upgrade of the state gives it, so that it is not sent again.
func (e *editor) writeOnly(password *hclsyntax.Attribute) {
	if password == nil {
		return
	}
	version := "1"
	if e.mayBeNull(password.Expr) {
		version = e.operand(password.Expr) + " == null ? null : 1"
	}
	e.rename(password, password.Name+"_wo")
	e.addLineAfter(password, password.Name+"_wo_version = "+version)
}

func (e *editor) mayBeNull(expr hclsyntax.Expression) bool {
	switch expr := unwrap(expr).(type) {
	case *hclsyntax.TemplateExpr:
		return false
	case *hclsyntax.LiteralValueExpr:
		return expr.Val.IsNull()
	case *hclsyntax.ScopeTraversalExpr:
		if root := expr.Traversal.RootName(); root != "var" || len(expr.Traversal) != 2 {
			// Only a resource's or a data source's own attribute is taken to be set.
			return root != "data" && !strings.Contains(root, "_") || len(expr.Traversal) < 3 || nameOf(expr.Traversal[1]) == "value"
		}
		variable := e.variables[nameOf(expr.Traversal[1])]
		return variable == nil || is(variable.Body.Attributes["default"], "")
	}
	return true
}
