package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// vmStart is what a host's compute_attributes told Foreman about starting a new VM.
type vmStart int

const (
	startUnset vmStart = iota
	leavesVMOff
	startsVM
	startUnknown
)

// startSetting is one place at which compute_attributes say whether a VM starts.
type startSetting struct {
	span
	// inText is true inside JSON text, where the span includes a comma. Otherwise it is a member of an object.
	inText bool
	start  vmStart
}

// startInJSON matches the setting with the comma before it and the one after it. start_after_create is Proxmox's name.
var startInJSON = regexp.MustCompile(`(,\s*)?\\?"(start|start_after_create)\\?"\s*:\s*(\\?"\w*\\?"|\w+)(\s*,\s*)?`)

// meaningOfStart takes the value as JSON. Foreman itself accepts only the string "1".
func meaningOfStart(key, value string) vmStart {
	if value == `"1"` || key != "start" && slices.Contains([]string{"1", "true"}, strings.Trim(value, `"`)) {
		return startsVM
	}
	return leavesVMOff
}

// startSettings finds the settings in the JSON that an expression gives. Complete is false if that may have others.
func (e *editor) startSettings(expr hclsyntax.Expression) (found []startSetting, complete bool) {
	var parts []hclsyntax.Expression
	switch expr := unwrap(expr).(type) {
	case *hclsyntax.LiteralValueExpr:
		return nil, true
	case *hclsyntax.ObjectConsExpr:
		return e.startInObject(expr)
	case *hclsyntax.TemplateExpr:
		return e.startInText(expr)
	case *hclsyntax.ConditionalExpr:
		parts = []hclsyntax.Expression{expr.TrueResult, expr.FalseResult}
	case *hclsyntax.FunctionCallExpr:
		if isCall(expr, "jsonencode", "merge", "trimspace", "chomp") {
			parts = expr.Args
		} else if isCall(expr, "format") {
			parts = expr.Args[:min(1, len(expr.Args))]
		}
	}
	complete = len(parts) > 0
	for _, part := range parts {
		settings, partComplete := e.startSettings(part)
		found, complete = append(found, settings...), complete && partComplete
	}
	return found, complete
}

func (e *editor) startInObject(object *hclsyntax.ObjectConsExpr) (found []startSetting, complete bool) {
	complete = true
	for _, item := range object.Items {
		key, known := constant(item.KeyExpr)
		complete = complete && known
		if key != "start" && key != "start_after_create" {
			continue
		}
		start := startUnknown
		if _, isConstant := constant(item.ValueExpr); isConstant {
			start = meaningOfStart(key, e.code(item.ValueExpr))
		}
		found = append(found, startSetting{span: span{item.KeyExpr.Range().Start.Byte, item.ValueExpr.Range().End.Byte}, start: start})
	}
	return found, complete
}

func (e *editor) startInText(template *hclsyntax.TemplateExpr) (found []startSetting, complete bool) {
	whole := spanOf(template.Range())
	text := e.file.source[whole.start:whole.end]
	// JSON inside quotes has its line breaks as escapes.
	if strings.HasPrefix(text, `"`) {
		text = strings.NewReplacer(`\\`, `\\`, `\n`, "  ", `\r`, "  ", `\t`, "  ").Replace(text)
	}
	for _, match := range startInJSON.FindAllStringSubmatchIndex(text, -1) {
		before := text[:match[0]]
		if strings.Count(before, "{")-strings.Count(before, "}") != 1 {
			continue
		}
		cut := span{whole.start + match[0], whole.start + match[1]}
		if match[2] >= 0 && match[8] >= 0 {
			cut.start = whole.start + match[3]
		}
		value := strings.ReplaceAll(text[match[6]:match[7]], `\`, "")
		found = append(found, startSetting{cut, true, meaningOfStart(text[match[4]:match[5]], value)})
	}
	return found, len(found) == strings.Count(text, `"start`)
}

// vm removes what the provider would refuse for the next new VM, and returns what it said about starting one.
func (e *editor) vm(host *resource, arguments hclsyntax.Attributes) vmStart {
	start, clone, attributes := startUnset, isClone(arguments), arguments["compute_attributes"]
	if attributes != nil {
		start = e.removeStart(attributes, clone)
	}
	image, power := arguments["image_id"], arguments["manage_power_operations"]
	switch {
	case clone && image == nil:
		e.note(host.DefRange(), "Add image_id, the id in Foreman of the image to clone. A new host is no longer cloned without it.")
	case clone && start != startsVM && (is(power, "false") || isNonConstant(power)):
		e.note(power.SrcRange, "A new clone is now always started. To stop it again, add a foreman_power_state.")
	case !clone && image != nil:
		e.note(image.SrcRange, "A host with image_id is now cloned from it, and takes no build token. "+
			`Unless that is meant, remove image_id. If it is, remove the token and any provision_method = "build".`)
	case !clone && start == startsVM && !wasBuiltByOldProvider(arguments):
		e.note(attributes.SrcRange, "start was removed, since a new VM is now created stopped. To start it, add a foreman_power_state.")
	}
	if clone {
		// A clone uses neither, and Foreman keeps those of an existing one.
		e.remove(arguments["medium_id"])
		e.remove(arguments["ptable_id"])
	}
	e.listMACsOfVM(host, arguments)
	return start
}

// removeStart leaves a clone's settings alone, since Foreman must start that.
func (e *editor) removeStart(attributes *hclsyntax.Attribute, clone bool) vmStart {
	settings, complete := e.startSettings(attributes.Expr)
	start := startUnset
	for _, setting := range settings {
		if start == startUnset {
			start = setting.start
		} else if start != setting.start {
			start = startUnknown
		}
		if !clone && setting.inText {
			e.replace(setting.span, "")
		} else if !clone {
			e.cutItem(setting.span)
		}
	}
	if !complete && !clone {
		e.note(attributes.SrcRange, "If these attributes have start or start_after_create, remove it. A new VM is now created stopped, "+
			"and its build token starts it.")
	}
	if !complete && start == startUnset {
		return startUnknown
	}
	return start
}

// mayBeVM allows for a host group that has a compute resource. Bare metal needs a MAC.
func mayBeVM(host *resource) bool {
	arguments := host.Body.Attributes
	hasMAC := slices.ContainsFunc(interfacesOf(host), func(nic *hclsyntax.Block) bool { return nic.Body.Attributes["mac"] != nil })
	return arguments["compute_resource_id"] != nil || arguments["compute_profile_id"] != nil || arguments["hostgroup_id"] != nil && !hasMAC
}

func (e *editor) listMACsOfVM(host *resource, arguments hclsyntax.Attributes) {
	described := arguments["compute_attributes"] != nil || arguments["compute_profile_id"] != nil
	if arguments["image_id"] == nil && (!described || arguments["compute_resource_id"] == nil) {
		return
	}
	for _, nic := range interfacesOf(host) {
		settings := nic.Body.Attributes
		isPhysical := settings["attached_to"] == nil && !is(settings["type"], "bond", "bridge", "bmc")
		if mac := settings["mac"]; mac != nil && !is(mac, "") && isPhysical {
			e.note(mac.SrcRange, "The hypervisor chooses the MAC of a new VM, and a plan refuses one that is given. "+
				"Remove mac: an existing VM keeps its own.")
		}
	}
}
