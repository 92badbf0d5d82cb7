package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func isClone(arguments hclsyntax.Attributes) bool {
	return is(arguments["provision_method"], "image") || is(arguments["method"], "image")
}

// wasBuiltByOldProvider follows the old provider, which armed each new managed host that it did not clone.
func wasBuiltByOldProvider(arguments hclsyntax.Attributes) bool {
	switch {
	case isClone(arguments):
		return false
	case is(arguments["set_build_flag"], "true"), isNonConstant(arguments["set_build_flag"]):
		return true
	}
	return !is(arguments["managed"], "false") && !is(arguments["build"], "false") && !is(arguments["manage_build"], "false")
}

// getsToken reports whether this run adds a build token for a resource.
func (m *module) getsToken(host *resource) bool {
	if _, why := whyNotConvertible(nested(host.Body, oldInterfaces)); why != "" || !host.isHost() || !host.old {
		return false
	}
	for _, other := range m.resources {
		if other.kind() == "foreman_build_token" && m.refersTo(other.Body, host) {
			return false
		}
	}
	return wasBuiltByOldProvider(host.Body.Attributes)
}

func (m *module) refersTo(body *hclsyntax.Body, target *resource) bool {
	return slices.ContainsFunc(inOrder(body), func(argument *hclsyntax.Attribute) bool {
		return slices.ContainsFunc(argument.Expr.Variables(), func(path hcl.Traversal) bool {
			named, _ := m.resourceAt(path)
			return named != nil && named.Block == target.Block
		})
	})
}

func (m *module) tokenName(host *resource) string {
	name := host.Labels[1]
	for m.resources["foreman_build_token."+name] != nil {
		name += "_host"
	}
	return name
}

// addToken uses record_only. if_in_use = "adopt" would install a machine that is off and has never reported to Foreman.
func (e *editor) addToken(host *resource, start vmStart) {
	address, arguments := addressOf(host.Block), host.Body.Attributes
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("# With record_only, this takes machines as they are and never installs one.")
	add("# Remove that after the first apply, so that new hosts are installed.")
	add(`resource "foreman_build_token" %s {`, quoted(e.tokenName(host)))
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
	power := arguments["manage_power_operations"]
	leavesOff := start != startsVM && (is(power, "false") || isNonConstant(power))
	// The old provider reached every machine through Foreman, and had no BMC credentials of its own.
	if bmc := arguments["enable_bmc"]; is(bmc, "true") || isNonConstant(bmc) || !is(power, "false") && mayHaveBMC(host) {
		add(`bmc = { address = "foreman://" }`)
	}
	switch {
	case !leavesOff:
	case isNonConstant(power):
		e.note(power.SrcRange, `The host's new token has boot = "none", so it sends no power command. `+
			`Make that "network" where manage_power_operations was true.`)
	case start == startUnknown || start == startUnset && mayBeVM(host):
		e.note(power.SrcRange, `The host's new token has boot = "none", and a new VM is now created stopped. `+
			"If its attributes or its compute profile had start, remove boot from the token, or the VM stays off.")
	}
	if leavesOff {
		add(`boot = "none"`)
	}
	e.addition = strings.Join(lines, "\n") + "\n}"
	e.listWhatTheTokenChanges(host)
}

func mayHaveBMC(host *resource) bool {
	return slices.ContainsFunc(interfacesOf(host), func(nic *hclsyntax.Block) bool {
		return is(nic.Body.Attributes["type"], "bmc") || isNonConstant(nic.Body.Attributes["type"])
	})
}

func (e *editor) listWhatTheTokenChanges(host *resource) {
	const byTriggers = "This no longer reinstalls the host. To reinstall it, change the triggers of its new build token."
	arguments := host.Body.Attributes
	for _, name := range []string{"managed", "build", "manage_build", "provision_method", "method"} {
		if isNonConstant(arguments[name]) {
			e.note(arguments[name].SrcRange, "The host gets a build token regardless of its %s. "+
				"Limit the token's count or for_each to the hosts that are to be installed from the network.", name)
		}
	}
	if flag := arguments["set_build_flag"]; isNonConstant(flag) {
		e.note(flag.SrcRange, byTriggers)
	}
	for _, lifecycle := range nested(host.Body, "lifecycle") {
		if triggers := lifecycle.Body.Attributes["replace_triggered_by"]; triggers != nil {
			e.note(triggers.SrcRange, byTriggers)
		}
	}
	for _, provisioner := range nested(host.Body, "provisioner") {
		if when := provisioner.Body.Attributes["when"]; when == nil || !strings.Contains(e.code(when.Expr), "destroy") {
			e.note(provisioner.DefRange(), "For a new host, this now runs before the machine is started. "+
				"If it needs the machine, move it to a foreman_host_ready for this host, after the first apply.")
		}
	}
}
