package provider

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
)

// hostValues are the attributes of a host, or of one of its interfaces, in a
// configuration, a plan or a state. They are nil where there is no such object.
type hostValues map[string]attr.Value

func hostValuesOf(ctx context.Context, raw tftypes.Value, diags *diag.Diagnostics) hostValues {
	if raw.IsNull() {
		return nil
	}
	value, err := types.ObjectType{AttrTypes: hostTypes()}.ValueFromTerraform(ctx, raw)
	if err != nil {
		diags.AddError("Cannot read the attributes of a foreman_host", sentence(err.Error()))
	}
	return valueAs[types.Object](value).Attributes()
}

// raw is the host for a plan or a state. An attribute that is absent is null.
func (v hostValues) raw(ctx context.Context, diags *diag.Diagnostics) tftypes.Value {
	raw, err := v.object(hostTypes()).ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("Cannot store the attributes of a foreman_host", sentence(err.Error()))
	}
	return raw
}

func (v hostValues) object(kinds map[string]attr.Type) types.Object {
	attributes := make(map[string]attr.Value, len(kinds))
	for name, kind := range kinds {
		if attributes[name] = v[name]; v[name] == nil || strings.HasSuffix(name, "_wo") {
			attributes[name] = nullOf(kind)
		}
	}
	return types.ObjectValueMust(kinds, attributes)
}

// declares is also true of a value that is not known yet.
func (v hostValues) declares(name string) bool { return v[name] != nil && !v[name].IsNull() }
func (v hostValues) unknown(name string) bool  { return v[name] != nil && v[name].IsUnknown() }
func (v hostValues) text(name string) string   { return valueAs[types.String](v[name]).ValueString() }
func (v hostValues) flag(name string) bool     { return valueAs[types.Bool](v[name]).ValueBool() }

func (v hostValues) hasUnknown() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v)), attr.Value.IsUnknown)
}

func (v hostValues) id(name string) foreman.ID {
	return foreman.ID(valueAs[types.Int64](v[name]).ValueInt64())
}

// changes reports whether an attribute is not exactly what it was.
func (v hostValues) changes(prior hostValues, name string) bool {
	return (v.declares(name) || prior.declares(name)) && (v[name] == nil || !v[name].Equal(prior[name]))
}

// texts returns a map of strings. A value that is unknown reads as empty.
func (v hostValues) texts(name string) map[string]string {
	texts := map[string]string{}
	for key, value := range valueAs[types.Map](v[name]).Elements() {
		texts[key] = valueAs[types.String](value).ValueString()
	}
	return texts
}

// setTexts keeps a null map null while it has no entries.
func (v hostValues) setTexts(name string, texts map[string]string) {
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
func (v hostValues) password(prior hostValues, name string) *string {
	if !v.changes(prior, name+"_wo_version") {
		return nil
	}
	return new(v.text(name + "_wo"))
}

// hostMemory is what the resource keeps in its private state. An imported host
// starts with none, so nothing of it is cleared or deleted until an apply has declared it.
type hostMemory struct {
	// Stamp is set if this resource created the record, and VM if it created that VM too.
	Stamp string `json:"stamp,omitempty"`
	VM    string `json:"vm,omitempty"`
	// Record tells the record from another with its id. State of release 0.1.0 gets it at its first refresh.
	Record *foreman.RecordKey `json:"record,omitempty"`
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

const hostMemoryKey privateKey[hostMemory] = "host"

func (m *hostMemory) declared(item string) bool { return slices.Contains(m.Declared, item) }

func (m *hostMemory) declaredOn(identifier string) func(name string) bool {
	return func(name string) bool { return m.declared(interfaceItem(identifier) + " " + name) }
}

func interfaceItem(identifier string) string { return "interface " + identifier }
func parameterItem(name string) string       { return "parameter " + name }

// declaredIn lists the attributes, interfaces and parameters that a configuration sets.
func declaredIn(config hostValues) []string {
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
func importedHost(host *foreman.Host, name string) hostValues {
	if name == "" {
		name = strings.TrimSuffix(host.Name, "."+strings.ToLower(host.DomainName))
	}
	values := hostValues{"name": types.StringValue(name)}
	interfaces := map[string]hostValues{}
	for _, nic := range host.Interfaces {
		if nic.Identifier != "" {
			interfaces[nic.Identifier] = hostValues{}
		}
	}
	values.setInterfaces(interfaces)
	values.importParameters(host)
	return values.refreshed(host, &hostMemory{})
}

// refreshed returns a state that shows the host as Foreman has it.
func (v hostValues) refreshed(host *foreman.Host, memory *hostMemory) hostValues {
	values := maps.Clone(v)
	hostTable.refresh(values, host)
	for _, name := range installTimeFields {
		if memory.declared(name) && v.declares(name) {
			values[name] = v[name]
		}
	}
	for _, name := range fixedFields {
		if memory.declared(name) && values.changes(v, name) && !slices.Contains(memory.Relinked, name) {
			memory.Relinked = append(memory.Relinked, name)
		}
	}
	values.refreshInterfaces(host)
	values.refreshParameters(host, memory)
	// A VM that was linked to the record since is not known to be this resource's.
	if !values.declares("keep_vm_on_destroy") || host.UUID != v.text("uuid") && !memory.declared("keep_vm_on_destroy") {
		values["keep_vm_on_destroy"] = memory.keepsVM(host)
	}
	return values
}

// hostEdit is one create or update of a host, from its plan to its apply.
type hostEdit struct {
	config, state, plan hostValues
	memory              *hostMemory
	diags               *diag.Diagnostics
}

func (e *hostEdit) name() string {
	if e.config.unknown("name") {
		return e.state.text("name")
	}
	return e.config.text("name")
}

func (e *hostEdit) summary(verb string) string {
	return strings.TrimSpace(fmt.Sprintf("Cannot %s host %s", verb, e.name()))
}
