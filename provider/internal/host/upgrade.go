package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/shared"
)

var _ resource.ResourceWithUpgradeState = (*hostResource)(nil)

// UpgradeState takes over the state of terraform-coop/foreman. Each of its schema
// versions covers several shapes, so both are read by the attributes that are present.
func (r *hostResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgrader := resource.StateUpgrader{StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		var old peerState
		_ = json.Unmarshal(req.RawState.JSON, &old) // a state that cannot be read has no id
		values := old.host()
		if values.ID("id") <= 0 || !values.declares("name") {
			resp.Diagnostics.AddError(strings.TrimSpace("Cannot upgrade the state of host "+values.Text("name")),
				"The old state lacks the host's id or name. Remove it with `terraform state rm`, which leaves Foreman alone, and import the host.")
			return
		}
		resp.State.Raw = values.raw(ctx, &resp.Diagnostics)
	}}
	return map[int64]resource.StateUpgrader{0: upgrader, 1: upgrader}
}

// peerState is a host, or one of its interfaces, in a state of terraform-coop/foreman.
type peerState map[string]json.RawMessage

// peerValue is zero for an attribute that is absent or of another type.
func peerValue[Value any](old peerState, name string) (value Value) {
	_ = json.Unmarshal(old[name], &value)
	return value
}

// peerFields reads the single values that have kept their names. Unset ones were stored as 0 or "".
func peerFields[Record any](old peerState, fields Fields[Record]) Values {
	values := Values{}
	for _, f := range fields {
		number, _ := peerValue[json.Number](old, f.Name).Int64()
		switch {
		case f.kind.Equal(types.Int64Type) && number > 0:
			values[f.Name] = types.Int64Value(number)
		case f.kind.Equal(types.BoolType):
			values[f.Name] = types.BoolPointerValue(peerValue[*bool](old, f.Name))
		case f.kind.Equal(types.StringType):
			values[f.Name] = textOrNull(peerValue[string](old, f.Name))
		}
	}
	return values
}

func (old peerState) host() Values {
	values := peerFields(old, Table)
	values["fqdn"] = textOrNull(cmp.Or(values.Text("fqdn"), values.Text("name")))
	values["shortname"] = textOrNull((&foreman.Host{Name: values.Text("name")}).ShortName())
	values["provision_method"] = textOrNull(cmp.Or(values.Text("provision_method"), peerValue[string](old, "method")))
	values["puppet_class_ids"] = Table.Named("puppet_class_ids").Get(&foreman.Host{PuppetClassIDs: peerValue[[]foreman.ID](old, "puppet_class_ids")})
	values["config_group_ids"] = Table.Named("config_group_ids").Get(&foreman.Host{ConfigGroupIDs: peerValue[[]foreman.ID](old, "config_group_ids")})
	parameters := peerValue[map[string]string](old, "parameters")
	maps.DeleteFunc(parameters, func(name, _ string) bool { return marker.IsReserved(name) })
	values.setTexts("parameters", parameters)
	if peerValue[string](old, "root_password") != "" {
		values["root_password_wo_version"] = firstPasswordVersion
	}
	if reported := peerValue[string](old, "compute_attributes"); reported != "" {
		values["compute_attributes"] = withoutPasswords(reported)
	}

	interfaces := map[string]Values{}
	for _, oldNIC := range peerValue[[]peerState](old, "interfaces_attributes") {
		if identifier := peerValue[string](oldNIC, "identifier"); identifier != "" {
			interfaces[identifier] = oldNIC.nic(values)
		}
	}
	values.setInterfaces(interfaces)
	return values
}

func (old peerState) nic(host Values) Values {
	values := peerFields(old, interfaceTable)
	devices := strings.Fields(strings.ReplaceAll(peerValue[string](old, "attached_devices"), ",", " "))
	values["attached_devices"] = interfaceTable.Named("attached_devices").Get(&foreman.Interface{AttachedDevices: devices})
	if values["fqdn"] = values["name"]; values.Flag("primary") {
		delete(values, "name")
		values["domain_id"] = host["domain_id"] // most releases have it only there
	}
	values.setTexts("compute_attributes", peerValue[map[string]string](old, "compute_attributes"))
	values.assumeBMCPassword()
	return values
}

// assumeBMCPassword goes by the user name, since neither the old state nor Foreman shows the password.
func (v Values) assumeBMCPassword() {
	if v.declares("username") {
		v["password_wo_version"] = firstPasswordVersion
	}
}

// firstPasswordVersion is the one that the migrate command writes, so that the move sends no password.
var firstPasswordVersion = types.Int64Value(1)

// withoutPasswords drops console passwords and the like from all that a hypervisor reported.
func withoutPasswords(reported string) attr.Value {
	settings, err := Values{"compute_attributes": jsontypes.NewNormalizedValue(reported)}.vmAttributes()
	if err != nil {
		return nil
	}
	var strip func(node any)
	strip = func(node any) {
		items, _ := node.([]any)
		object, _ := node.(map[string]any)
		maps.DeleteFunc(object, func(key string, _ any) bool { return strings.Contains(strings.ToLower(key), "passw") })
		for _, child := range slices.AppendSeq(slices.Clone(items), maps.Values(object)) {
			strip(child)
		}
	}
	strip(map[string]any(settings))
	encoded, _ := json.Marshal(settings) // it was decoded from JSON
	return jsontypes.NewNormalizedValue(string(encoded))
}

// justUpgraded is true until the first refresh. An upgrade cannot write private
// state, so it is known by an attribute that every other state has.
func (v Values) justUpgraded() bool { return v != nil && !v.declares("enabled") }

// finishUpgrade is the first refresh's part of an upgrade. The oldest releases stored no
// interfaces or parameters until a refresh of their own, and an interface may have been
// given its identifier just for the move.
func (v Values) finishUpgrade(host *foreman.Host, memory *PrivateState) {
	if !v.justUpgraded() || len(memory.Declared) > 0 {
		return
	}
	memory.Moved = true
	record := importedHost(host, "")
	if !v.declares("interfaces") && !v.declares("parameters") {
		v.setTexts("parameters", record.texts("parameters"))
	}
	interfaces := record.interfaces()
	for _, nic := range interfaces {
		nic.assumeBMCPassword()
	}
	maps.Copy(interfaces, v.interfaces())
	v.setInterfaces(interfaces)
}

// keepMovedState plans nothing for a moved host that differs from its configuration only
// in how the old provider stored it: under its full name, with all that its hypervisor
// reported, and with a BMC password that is only assumed. The first real edit tidies those up.
func (e *Edit) keepMovedState() {
	if !e.Memory.Moved && !e.State.justUpgraded() || len(e.Memory.Declared) > 0 {
		return
	}
	e.refuseToClear()
	kept := maps.Clone(e.Plan)
	if name := shared.Validated(ValueAs[types.String](e.Config["name"]), foreman.ParseHostName); name == e.State.Text("fqdn") || name == e.State.Text("shortname") {
		kept["name"] = e.State["name"]
	}
	if e.Config.Settles("compute_attributes") && e.State.declares("compute_attributes") && agreeWhereBothSay(e.Config.vmSettings(), e.State.vmSettings()) {
		kept["compute_attributes"] = e.State["compute_attributes"]
	}
	interfaces, state := kept.interfaces(), e.State.interfaces()
	for identifier, nic := range interfaces {
		prior := state[identifier]
		if !prior.declares("compute_attributes") || !nic.declares("compute_attributes") {
			nic["compute_attributes"] = prior["compute_attributes"]
		}
		if !nic.declares("password_wo_version") {
			nic["password_wo_version"] = prior["password_wo_version"]
		}
	}
	kept.setInterfaces(interfaces)
	if kept.Object(hostTypes()).Equal(e.State.Object(hostTypes())) {
		e.Plan = kept
	}
}

// refuseToClear stops a move from clearing what the old provider left to Foreman. Without
// its own disk layout, a host's next install would partition the disks that it spared.
func (e *Edit) refuseToClear() {
	for _, f := range Table {
		if f.Unset == isEmpty && e.State.declares(f.Name) && !e.Config.declares(f.Name) {
			e.Diags.AddError("This plan would clear the "+f.Name+" of host "+e.Name(),
				fmt.Sprintf("Foreman has one, and the configuration has none. The old provider left it alone then, and this one would not.\n\n"+
					"To keep it, set %s as Foreman has it, or add lifecycle { ignore_changes = [%[1]s] }. To be rid of it, clear it in Foreman.", f.Name))
		}
	}
}

func agreeWhereBothSay(declared, reported map[string]any) bool {
	for key, value := range declared {
		if shown, isShown := reported[key]; isShown && !sameVMValue(value, shown) {
			return false
		}
	}
	return true
}

// spareMovedPasswords keeps an update from clearing a password whose version only the upgrade put in the state.
func (e *Edit) spareMovedPasswords() {
	const root, bmc = "root_password_wo_version", "password_wo_version"
	if !e.Config.declares(root) && !e.Memory.WasDeclared(root) {
		e.State[root] = types.Int64Null()
	}
	config, state := e.Config.interfaces(), e.State.interfaces()
	for identifier, nic := range state {
		if !config[identifier].declares(bmc) && !e.Memory.declaredOn(identifier)(bmc) {
			nic[bmc] = types.Int64Null()
		}
	}
	e.State.setInterfaces(state)
}
