package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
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
	if arguments["image_id"] != nil && is(arguments["provision_method"], "build") {
		e.note(arguments["image_id"].SrcRange, `A host with image_id is cloned from it. Remove image_id, or provision_method = "build".`)
	}
	e.writeOnly(arguments["root_password"])
	if listed := arguments[oldInterfaces]; listed != nil {
		e.note(listed.SrcRange, "Write this as interfaces, a map that is keyed by identifier.")
	}
	e.interfaces(interfaces)
	e.ignoredChanges(host, renamedOnHost, slices.Concat(droppedFromHost, []string{"token", "domain_name"}))
	if wasBuiltByOldProvider(arguments) && !e.file.overrides() {
		e.addToken(host)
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
	switch expr := expr.(type) {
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

// ignoredChanges brings lifecycle.ignore_changes in line with the arguments.
func (e *editor) ignoredChanges(r *resource, renamed map[string]string, dropped []string) {
	for _, lifecycle := range nested(r.Body, "lifecycle") {
		ignored := lifecycle.Body.Attributes["ignore_changes"]
		if ignored == nil {
			continue
		}
		list, _ := ignored.Expr.(*hclsyntax.TupleConsExpr)
		for _, item := range cmp.Or(list, &hclsyntax.TupleConsExpr{}).Exprs {
			path, _ := hcl.RelTraversalForExpr(item)
			name, _ := constant(item) // the legacy quoted form
			if len(path) > 0 {
				name = nameOf(path[0])
			}
			switch {
			case slices.Contains(dropped, name):
				e.cutItem(spanOf(item.Range()))
			case name == oldInterfaces && len(path) > 1:
				e.ignoredInterface(r, path)
			case renamed[name] != "":
				e.replace(spanOf(item.Range()), renamed[name])
			}
		}
	}
}

// wasBuiltByOldProvider follows the old provider, which armed each new managed host that it did not clone.
func wasBuiltByOldProvider(arguments hclsyntax.Attributes) bool {
	switch {
	case is(arguments["provision_method"], "image"), is(arguments["method"], "image"):
		return false
	case is(arguments["set_build_flag"], "true"), isNonConstant(arguments["set_build_flag"]):
		return true
	}
	return !is(arguments["managed"], "false") && !is(arguments["build"], "false") && !is(arguments["manage_build"], "false")
}

// addToken uses record_only. if_in_use = "adopt" would install a machine that is off and has never reported to Foreman.
func (e *editor) addToken(host *resource) {
	address, name, arguments := addressOf(host.Block), host.Labels[1], host.Body.Attributes
	for _, other := range e.resources {
		if other.kind() == "foreman_build_token" && refersTo(other.Body, address) {
			return
		}
	}
	for e.resources["foreman_build_token."+name] != nil {
		name += "_host"
	}
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("# With record_only, this takes machines as they are and never installs one.")
	add("# Remove that after the first apply, so that new hosts are installed.")
	add(`resource "foreman_build_token" %s {`, quoted(name))
	if provider := arguments["provider"]; provider != nil {
		add("provider = %s", e.code(provider.Expr))
	}
	switch {
	case arguments["for_each"] != nil:
		add("for_each = %s\nhost_id = each.value.id", address)
	case arguments["count"] != nil:
		add("count = length(%s)\nhost_id = %[1]s[count.index].id", address)
	default:
		add("host_id = %s.id", address)
	}
	add(`triggers = { install = "1" }`)
	add("record_only = true")
	// The old provider reached every machine through Foreman.
	if bmc := arguments["enable_bmc"]; is(bmc, "true") || isNonConstant(bmc) {
		add(`bmc = { address = "foreman://" }`)
	}
	power := arguments["manage_power_operations"]
	if is(power, "false") || isNonConstant(power) {
		add(`boot = "none"`)
	}
	if isNonConstant(power) {
		e.note(power.SrcRange, `The host's new token has boot = "none", so it sends no power command. `+
			`Make that "network" where manage_power_operations was true.`)
	}
	for _, name := range []string{"managed", "build", "manage_build", "provision_method", "method"} {
		if isNonConstant(arguments[name]) {
			e.note(arguments[name].SrcRange, "The host gets a build token regardless of its %s. "+
				"Limit the token's count or for_each to the hosts that are to be installed from the network.", name)
		}
	}
	e.addition = strings.Join(lines, "\n") + "\n}"
}

func refersTo(body *hclsyntax.Body, address string) bool {
	return slices.ContainsFunc(inOrder(body), func(argument *hclsyntax.Attribute) bool {
		return slices.ContainsFunc(argument.Expr.Variables(), func(path hcl.Traversal) bool {
			return len(path) > 1 && path.RootName()+"."+nameOf(path[1]) == address
		})
	})
}
