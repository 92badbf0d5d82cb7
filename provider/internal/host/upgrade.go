package host

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

var _ resource.ResourceWithUpgradeState = (*hostResource)(nil)

// UpgradeState converts the state of terraform-coop/foreman. Each of its schema versions
// covers several layouts, so both are read by the attributes that are present.
func (r *hostResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgrader := resource.StateUpgrader{StateUpgrader: upgradeState}
	return map[int64]resource.StateUpgrader{0: upgrader, 1: upgrader}
}

func upgradeState(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
	var old legacyState
	_ = json.Unmarshal(req.RawState.JSON, &old) // a state that cannot be parsed has no id
	state := upgradeHost(old)
	if !state.Has(hostattr.ID) || !state.Has(hostattr.Name) {
		resp.Diagnostics.AddError(strings.TrimSpace("Cannot upgrade the state of host "+state.Text(hostattr.Name)),
			"The old state lacks the host's id or name. Remove it with `terraform state rm`, which does not change Foreman, and import the host.")
		return
	}
	resp.State.Raw = hostattr.Table.Encode(ctx, state, &resp.Diagnostics)
}

// legacyState is a host, or one of its interfaces, in a state of terraform-coop/foreman.
type legacyState map[string]json.RawMessage

// legacyIdentifier is the attribute that became the key of the interfaces map.
const legacyIdentifier = "identifier"

// legacyValue is zero for an attribute that is absent or of another type.
func legacyValue[Value any](old legacyState, name string) (value Value) {
	_ = json.Unmarshal(old[name], &value)
	return value
}

// upgradeFields reads the mapped fields. The old provider stored an unset one as 0 or "", and a list of words as one string.
func upgradeFields[Record any](old legacyState, table field.Table[Record]) field.Values[Record] {
	values := field.Values[Record]{}
	for _, f := range table.Mapped() {
		text := cmp.Or(legacyValue[string](old, f.Name), legacyValue[string](old, f.LegacyName))
		switch f.Type.(type) {
		case basetypes.Int64Type:
			if number, _ := legacyValue[json.Number](old, f.Name).Int64(); number > 0 {
				values[f] = types.Int64Value(number)
			}
		case basetypes.BoolType:
			values[f] = types.BoolPointerValue(legacyValue[*bool](old, f.Name))
		case basetypes.StringType:
			values[f] = shared.StringOrNull(text)
		case basetypes.SetType:
			values[f] = field.IDSetValue(legacyValue[[]foreman.ID](old, f.Name))
		case basetypes.ListType:
			values[f] = field.WordListValue(strings.Fields(strings.ReplaceAll(text, ",", " ")))
		}
	}
	return values
}

func upgradeHost(old legacyState) hostattr.Values {
	state := upgradeFields(old, hostattr.Table)
	name := state.Text(hostattr.Name)
	state[hostattr.FQDN] = shared.StringOrNull(cmp.Or(state.Text(hostattr.FQDN), name))
	state[hostattr.ShortName] = hostattr.ShortName.Get(&foreman.Host{Name: name})

	parameters := legacyValue[map[string]string](old, hostattr.Parameters.Name)
	maps.DeleteFunc(parameters, func(name, _ string) bool { return marker.IsReserved(name) })
	state.SetStringMap(hostattr.Parameters, parameters)
	if legacyValue[string](old, hostattr.RootPassword.LegacyName) != "" {
		state[hostattr.RootPasswordVersion] = firstPasswordVersion
	}
	if reported, err := parseVMAttributes(legacyValue[string](old, hostattr.ComputeAttributes.Name)); err == nil {
		deletePasswords(map[string]any(reported))
		state[hostattr.ComputeAttributes] = vmAttributesValue(reported)
	}

	interfaces := interfaceMap{}
	for _, nic := range legacyValue[[]legacyState](old, hostattr.Interfaces.LegacyName) {
		if identifier := legacyValue[string](nic, legacyIdentifier); identifier != "" {
			interfaces[identifier] = upgradeInterface(nic, state)
		}
	}
	hostattr.SetInterfaces(state, interfaces)
	return state
}

func upgradeInterface(old legacyState, host hostattr.Values) nicattr.Values {
	nic := upgradeFields(old, nicattr.Table)
	nic[nicattr.FQDN] = nic[nicattr.Name]
	if nic.Bool(nicattr.Primary) {
		delete(nic, nicattr.Name)
		nic[nicattr.DomainID] = host[hostattr.DomainID] // most releases have it only on the host
	}
	nic.SetStringMap(nicattr.ComputeAttributes, legacyValue[map[string]string](old, nicattr.ComputeAttributes.Name))
	assumeBMCPassword(nic)
	return nic
}

// assumeBMCPassword goes by the user name, because neither the old state nor Foreman shows the password.
func assumeBMCPassword(nic nicattr.Values) {
	if nic.Has(nicattr.Username) {
		nic[nicattr.PasswordVersion] = firstPasswordVersion
	}
}

// firstPasswordVersion is the version that the migrate command writes, so that a migration sends no password.
var firstPasswordVersion = types.Int64Value(1)

// deletePasswords removes console passwords and the like, at any depth, from the JSON that a hypervisor reported.
func deletePasswords(node any) {
	items, _ := node.([]any)
	object, _ := node.(map[string]any)
	maps.DeleteFunc(object, func(key string, _ any) bool { return strings.Contains(strings.ToLower(key), "passw") })
	for _, child := range slices.AppendSeq(slices.Clone(items), maps.Values(object)) {
		deletePasswords(child)
	}
}
