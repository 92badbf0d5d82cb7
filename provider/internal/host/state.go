package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

// Values are the attributes of a host, or of one of its interfaces, in a
// configuration, a plan or a state. They are nil where there is no such object.
type Values map[string]attr.Value

func ValuesOf(ctx context.Context, raw tftypes.Value, diags *diag.Diagnostics) Values {
	if raw.IsNull() {
		return nil
	}
	value, err := types.ObjectType{AttrTypes: hostTypes()}.ValueFromTerraform(ctx, raw)
	if err != nil {
		diags.AddError("Cannot read the attributes of a foreman_host", shared.Sentence(err.Error()))
	}
	return ValueAs[types.Object](value).Attributes()
}

// raw is the host for a plan or a state. An attribute that is absent is null.
func (v Values) raw(ctx context.Context, diags *diag.Diagnostics) tftypes.Value {
	raw, err := v.Object(hostTypes()).ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("Cannot store the attributes of a foreman_host", shared.Sentence(err.Error()))
	}
	return raw
}

func (v Values) Object(kinds map[string]attr.Type) types.Object {
	attributes := make(map[string]attr.Value, len(kinds))
	for name, kind := range kinds {
		if attributes[name] = v[name]; v[name] == nil || strings.HasSuffix(name, "_wo") {
			attributes[name] = nullOf(kind)
		}
	}
	return types.ObjectValueMust(kinds, attributes)
}

// declares is also true of a value that is not known yet.
func (v Values) declares(name string) bool { return v[name] != nil && !v[name].IsNull() }
func (v Values) Unknown(name string) bool  { return v[name] != nil && v[name].IsUnknown() }
func (v Values) Text(name string) string   { return ValueAs[types.String](v[name]).ValueString() }
func (v Values) Flag(name string) bool     { return ValueAs[types.Bool](v[name]).ValueBool() }

func (v Values) hasUnknown() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v)), attr.Value.IsUnknown)
}

func (v Values) ID(name string) foreman.ID {
	return foreman.ID(ValueAs[types.Int64](v[name]).ValueInt64())
}

// Changes reports whether an attribute is not exactly what it was.
func (v Values) Changes(prior Values, name string) bool {
	return (v.declares(name) || prior.declares(name)) && (v[name] == nil || !v[name].Equal(prior[name]))
}

// texts returns a map of strings. A value that is unknown reads as empty.
func (v Values) texts(name string) map[string]string {
	texts := map[string]string{}
	for key, value := range ValueAs[types.Map](v[name]).Elements() {
		texts[key] = ValueAs[types.String](value).ValueString()
	}
	return texts
}

// setTexts keeps a null map null while it has no entries.
func (v Values) setTexts(name string, texts map[string]string) {
	if len(texts) == 0 && !v.declares(name) {
		return
	}
	elements := map[string]attr.Value{}
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	v[name] = types.MapValueMust(types.StringType, elements)
}

// password is the one to send: nil unless its version has changed.
func (v Values) password(prior Values, name string) *string {
	if !v.Changes(prior, name+"_wo_version") {
		return nil
	}
	return new(v.Text(name + "_wo"))
}

// PrivateState is what the resource keeps in its private state. An imported host
// starts with none, so nothing of it is cleared or deleted until an apply has declared it.
type PrivateState struct {
	// Stamp is set if this resource created the record, and VM if it created that VM too.
	Stamp string `json:"stamp,omitempty"`
	VM    string `json:"vm,omitempty"`
	// Record tells the record from another with its id. State of release 0.1.0 gets it at its first refresh.
	Record *hosts.RecordKey `json:"record,omitempty"`
	// AwaitsVM is set if Foreman may yet finish a clone whose reply never came.
	AwaitsVM bool `json:"awaits_vm,omitempty"`
	// Relinked are the declared ties to a VM that have been changed outside Terraform since the last apply.
	Relinked []string `json:"relinked,omitempty"`
	// Declared is what the configuration set at the last apply: see declaredIn.
	Declared []string `json:"declared,omitempty"`
	// Foreman and hypervisors show values in forms of their own. These are
	// digests of the forms last seen, so that only a real change is drift.
	ParameterForms map[string]string `json:"parameter_forms,omitempty"`
	VMForms        map[string]string `json:"vm_forms,omitempty"`
	// Moved is set if the state came from terraform-coop/foreman.
	Moved bool `json:"moved,omitempty"`
}

const PrivateKey shared.PrivateKey[PrivateState] = "host"

func (m *PrivateState) WasDeclared(item string) bool { return slices.Contains(m.Declared, item) }

func (m *PrivateState) declaredOn(identifier string) func(name string) bool {
	return func(name string) bool { return m.WasDeclared(interfaceItem(identifier) + " " + name) }
}

func interfaceItem(identifier string) string { return "interface " + identifier }
func parameterItem(name string) string       { return "parameter " + name }

// DeclaredIn lists the attributes, interfaces and parameters that a configuration sets.
func DeclaredIn(config Values) []string {
	var items []string
	for name := range config {
		if config.declares(name) {
			items = append(items, name)
		}
	}
	for identifier, nic := range config.interfaces() {
		items = append(items, interfaceItem(identifier))
		for name := range nic {
			if nic.declares(name) {
				items = append(items, interfaceItem(identifier)+" "+name)
			}
		}
	}
	for name := range config.parameters() {
		items = append(items, parameterItem(name))
	}
	slices.Sort(items)
	return items
}

// importedHost is the state of a host of which nothing is known but its record:
// all that a configuration could declare, under the given name or else its usual one.
func importedHost(host *foreman.Host, name string) Values {
	if name == "" {
		name = strings.TrimSuffix(host.Name, "."+strings.ToLower(host.DomainName))
	}
	values := Values{"name": types.StringValue(name)}
	interfaces := map[string]Values{}
	for _, nic := range host.Interfaces {
		if nic.Identifier != "" {
			interfaces[nic.Identifier] = Values{}
		}
	}
	values.setInterfaces(interfaces)
	values.ImportParameters(host)
	return values.refreshed(host, &PrivateState{})
}

// refreshed returns a state that shows the host as Foreman has it.
func (v Values) refreshed(host *foreman.Host, memory *PrivateState) Values {
	values := maps.Clone(v)
	Table.Refresh(values, host)
	for _, name := range installTimeFields {
		if memory.WasDeclared(name) && v.declares(name) {
			values[name] = v[name]
		}
	}
	for _, name := range fixedFields {
		if memory.WasDeclared(name) && values.Changes(v, name) && !slices.Contains(memory.Relinked, name) {
			memory.Relinked = append(memory.Relinked, name)
		}
	}
	values.refreshInterfaces(host)
	values.RefreshParameters(host, memory)
	// A VM that was linked to the record since is not known to be this resource's.
	if !values.declares("keep_vm_on_destroy") || host.UUID != v.Text("uuid") && !memory.WasDeclared("keep_vm_on_destroy") {
		values["keep_vm_on_destroy"] = memory.keepsVM(host)
	}
	return values
}

// Edit is one create or update of a host, from its plan to its apply.
type Edit struct {
	Config, State, Plan Values
	Memory              *PrivateState
	Diags               *diag.Diagnostics
}

func (e *Edit) Name() string {
	if e.Config.Unknown("name") {
		return e.State.Text("name")
	}
	return e.Config.Text("name")
}

func (e *Edit) summary(verb string) string {
	return strings.TrimSpace(fmt.Sprintf("Cannot %s host %s", verb, e.Name()))
}
