package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// interfaceTypes has the types of interface on which Foreman keeps an argument. The old provider sent it for any.
var interfaceTypes = map[string][]string{
	"username": {"bmc"}, "password": {"bmc"}, "bmc_provider": {"bmc"},
	"attached_devices": {"bond", "bridge"}, "attached_to": {"interface"}, "virtual": {"interface"},
}

// interfacesOf returns the blocks that have the arguments of a host's interfaces.
func interfacesOf(host *resource) (contents []*hclsyntax.Block) {
	for _, block := range nested(host.Body, oldInterfaces) {
		if content := contentOf(block); content != nil {
			contents = append(contents, content)
		}
	}
	return contents
}

// interfaceRoles deals with a host none of whose interfaces is primary, or provisions. Foreman then chose one, whatever it was told.
func (e *editor) interfaceRoles(host *resource) {
	nics := interfacesOf(host)
	hasRole := false
	for _, role := range []string{"primary", "provision"} {
		if slices.ContainsFunc(nics, func(nic *hclsyntax.Block) bool { return mayBeTrue(nic.Body.Attributes[role]) }) {
			hasRole = true
			continue
		}
		for _, nic := range nics {
			e.remove(nic.Body.Attributes[role])
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(nics), func(nic *hclsyntax.Block) bool { return is(nic.Body.Attributes["type"], "bmc") })
	if !hasRole && len(candidates) > 1 {
		e.note(host.DefRange(), "A new host with several interfaces now needs primary = true on one. Set it on the one that Foreman shows as primary.")
	}
	for _, nic := range nics {
		for _, name := range []string{"subnet_id", "domain_id"} {
			own, shared := nic.Body.Attributes[name], host.Body.Attributes[name]
			if own != nil && shared != nil && is(nic.Body.Attributes["primary"], "true") && e.code(unwrap(own.Expr)) != e.code(unwrap(shared.Expr)) {
				e.note(own.SrcRange, "The primary interface's %s is the host's, and a plan refuses two that differ. Set it in one place.", name)
			}
		}
	}
}

// interfaceLinks lists a bond's member or a VLAN's parent that the host surely does not declare.
func (e *editor) interfaceLinks(host *resource) {
	var declared []string
	for _, nic := range interfacesOf(host) {
		identifier := nic.Body.Attributes["identifier"]
		if identifier == nil || isNonConstant(identifier) {
			return
		}
		text, _ := constant(identifier.Expr)
		declared = append(declared, text)
	}
	for _, nic := range interfacesOf(host) {
		for _, name := range []string{"attached_devices", "attached_to"} {
			link, kind := nic.Body.Attributes[name], nic.Body.Attributes["type"]
			isBond := is(kind, "bond") || is(kind, "bridge")
			if link == nil || isNull(link.Expr) || isBond != (name == "attached_devices") || is(kind, "bmc") {
				continue
			}
			text, _ := constant(link.Expr)
			for target := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
				if !slices.Contains(declared, target) {
					e.note(link.SrcRange, "A new host is now refused unless it has the interface %s. Declare that too.", target)
				}
			}
		}
	}
}

func (e *editor) interfaceArguments(block *hclsyntax.Block) {
	arguments := e.dropUnset(block.Body, "ip", "name", "mac", "type", "attached_to", "attached_devices", "username", "password", "bmc_provider")
	e.dropForOtherTypes(arguments)
	e.remove(arguments[commentArgument]) // JSON has comments only in blocks
	if parent := arguments["attached_to"]; parent != nil && !mayBeTrue(arguments["virtual"]) {
		e.note(parent.SrcRange, "An interface with attached_to is now always virtual. Remove attached_to from a physical one, or else set virtual = true.")
	}
	e.writeOnly(arguments["password"])
	if name := arguments["name"]; is(arguments["primary"], "true") {
		e.remove(name) // the primary interface has the host's
	} else if name != nil && isNonConstant(arguments["primary"]) {
		e.set(name, "name", e.operand(arguments["primary"].Expr)+" == true ? null : "+e.operand(name.Expr))
	}
	if devices := arguments["attached_devices"]; devices != nil {
		e.set(devices, devices.Name, e.deviceList(devices.Expr))
	}
	// The old provider's default was false, and Foreman's is true.
	if arguments["managed"] == nil {
		closing := "managed = false\n}"
		if block.OpenBraceRange.Start.Line == block.CloseBraceRange.Start.Line {
			closing = "managed = false }"
		}
		e.replace(spanOf(block.CloseBraceRange), closing)
	}
}

// dropForOtherTypes removes what Foreman ignored for an interface's type, since the provider refuses it.
func (e *editor) dropForOtherTypes(arguments hclsyntax.Attributes) {
	kind, known := "", true
	if given := arguments["type"]; given != nil {
		kind, known = constant(given.Expr)
	}
	for name, types := range interfaceTypes {
		switch argument := arguments[name]; {
		case argument == nil:
		case known && !slices.Contains(types, cmp.Or(kind, "interface")):
			e.remove(argument)
			delete(arguments, name)
		case !known && !isNonConstant(argument) && !isNull(argument.Expr):
			e.note(argument.SrcRange, "Make %s null unless the interface's type is %s.", name, strings.Join(types, " or "))
		}
	}
}

// deviceList is a list for names that are joined with commas.
func (e *editor) deviceList(expr hclsyntax.Expression) string {
	if text, ok := constant(expr); ok && !isNull(expr) {
		names := strings.Fields(strings.ReplaceAll(text, ",", " "))
		for i, name := range names {
			names[i] = quoted(name)
		}
		return "[" + strings.Join(names, ", ") + "]"
	}
	// No names must give null, since only a bond or a bridge takes a list.
	return `try(coalescelist(regexall("[^, ]+", ` + e.code(expr) + `)), null)`
}
