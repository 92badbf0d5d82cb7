package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	SecretParameters     = "secret_parameters_wo"
	secretParameterNames = "secret_parameter_names"
)

// plainParameterMaps are the attributes whose entries are host parameters that can be read back.
var plainParameterMaps = []string{"parameters", "guest_properties"}

func HostParameterAttributes() map[string]schema.Attribute {
	named := []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(parseHostParameterName)...)}
	return map[string]schema.Attribute{
		"parameters": schema.MapAttribute{
			Optional: true, ElementType: types.StringType, Validators: named,
			MarkdownDescription: "The host's own parameters. Write lists and objects with `jsonencode`. Others that the host has are left alone.",
		},
		"parameter_types": schema.MapAttribute{
			Optional: true, ElementType: types.StringType,
			Validators: []validator.Map{
				mapvalidator.NoNullValues(),
				mapvalidator.ValueStringsAre(shared.OneOf("string", "boolean", "integer", "real", "array", "hash", "yaml", "json")...),
			},
			MarkdownDescription: "The type to which Foreman casts a parameter: `string`, `boolean`, `integer`, `real`, `array`, `hash`, `yaml` or `json`. " +
				"A new parameter is a string by default, and one that exists keeps its type.",
		},
		"guest_properties": schema.MapAttribute{
			Optional: true, ElementType: types.StringType, Validators: named,
			MarkdownDescription: "Settings for a cloned guest: host parameters that are in place before the clone, and reach it through its user data. " +
				"Each key must be a parameter of the host's operating system or host group, whose value is the default.",
		},
		SecretParameters: schema.MapAttribute{
			Optional: true, WriteOnly: true, ElementType: types.StringType, Validators: named,
			MarkdownDescription: "Parameters whose values Foreman hides. They are never stored in state, and need Terraform or OpenTofu 1.11.",
		},
		SecretParameters + "_version": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "Required with `" + SecretParameters + "`. Its values are sent once each time this changes, and a new key's at once.",
		},
		secretParameterNames: schema.SetAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The keys of `" + SecretParameters + "` that are in Foreman as hidden parameters.",
		},
	}
}

func parseHostParameterName(name string) (string, error) {
	switch {
	case marker.IsReserved(name):
		return "", fmt.Errorf("the parameter %s is reserved: the provider keeps its own records there. Choose another name", name)
	case name == "" || len(name) > 255 || len(strings.Fields("x"+name+"x")) > 1:
		return "", fmt.Errorf("%q is not a parameter name: it needs 1 to 255 characters, and no white space", name)
	}
	return name, nil
}

// hostParameter is a declared parameter. In a state, a secret one has no value.
type hostParameter struct {
	foreman.ParameterInput
	attribute string
}

func (p hostParameter) path() path.Path { return path.Root(p.attribute).AtMapKey(p.Name) }

func (v Values) parameterTypes() map[string]foreman.ParameterType {
	kinds := map[string]foreman.ParameterType{}
	for name, kind := range v.texts("parameter_types") {
		kinds[name] = foreman.ParameterType(strings.ToLower(kind))
	}
	return kinds
}

func (v Values) parameters() map[string]hostParameter {
	parameters, kinds := map[string]hostParameter{}, v.parameterTypes()
	add := func(attribute, name, value string) {
		input := foreman.ParameterInput{Name: name, Value: value, Type: kinds[name], Hidden: attribute == SecretParameters}
		parameters[name] = hostParameter{input, attribute}
	}
	for _, name := range ValueAs[types.Set](v[secretParameterNames]).Elements() {
		add(SecretParameters, ValueAs[types.String](name).ValueString(), "")
	}
	for _, attribute := range append([]string{SecretParameters}, plainParameterMaps...) {
		for name, value := range v.texts(attribute) {
			add(attribute, name, value)
		}
	}
	return parameters
}

func (v Values) setSecretNames(names []string) {
	v[secretParameterNames] = types.SetNull(types.StringType)
	if len(names) > 0 {
		elements := make([]attr.Value, len(names))
		for i, name := range slices.Sorted(slices.Values(names)) {
			elements[i] = types.StringValue(name)
		}
		v[secretParameterNames] = types.SetValueMust(types.StringType, elements)
	}
}

func (v Values) ImportParameters(host *foreman.Host) {
	values, kinds := map[string]string{}, map[string]string{}
	for _, stored := range host.Parameters {
		if !stored.Hidden && !marker.IsReserved(stored.Name) {
			if values[stored.Name] = stored.Text(); stored.Type != "string" && stored.Type != "" {
				kinds[stored.Name] = string(stored.Type)
			}
		}
	}
	v.setTexts("parameters", values)
	v.setTexts("parameter_types", kinds)
}

func (v Values) RefreshParameters(host *foreman.Host, memory *PrivateState) {
	for _, attribute := range plainParameterMaps {
		values := v.texts(attribute)
		for name, text := range values {
			switch stored, found := host.Parameter(name); {
			case !found:
				delete(values, name)
			case !stored.Hidden && !stored.Holds(text) && memory.ParameterForms[name] != formOf(stored.Value):
				values[name] = stored.Text()
			}
		}
		v.setTexts(attribute, values)
	}
	kinds := v.texts("parameter_types")
	for name, written := range kinds {
		stored, found := host.Parameter(name)
		if kind := string(cmp.Or(stored.Type, "string")); !found {
			delete(kinds, name)
		} else if !strings.EqualFold(kind, written) {
			kinds[name] = kind
		}
	}
	v.setTexts("parameter_types", kinds)

	var secrets []string
	for name, parameter := range v.parameters() {
		if stored, _ := host.Parameter(name); parameter.Hidden && stored.Hidden {
			secrets = append(secrets, name)
		}
	}
	v.setSecretNames(secrets)
	memory.NoteParameterForms(v, host)
}

// NoteParameterForms remembers how Foreman shows the values that it has cast otherwise than Holds expects.
func (m *PrivateState) NoteParameterForms(values Values, host *foreman.Host) {
	m.ParameterForms = map[string]string{}
	for name, parameter := range values.parameters() {
		if stored, found := host.Parameter(name); found && !stored.Hidden && !stored.Holds(parameter.Value) {
			m.ParameterForms[name] = formOf(stored.Value)
		}
	}
}

func formOf(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	digest := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", digest[:8])
}

// WriteParameters uses the route for one parameter: Foreman's nested list would delete all the others.
func (e *Edit) WriteParameters(ctx context.Context, client *hosts.Client, host *foreman.Host) error {
	wanted, prior := e.Config.parameters(), e.State.parameters()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		input := wanted[name].ParameterInput
		stored, found := host.Parameter(name)
		old, wasInState := prior[name]
		if input.Type == "" && old.Type != "" && e.Memory.WasDeclared("parameter_types") {
			input.Type = "string"
		}
		sameType := input.Type == "" || input.Type == stored.Type
		var err error
		switch {
		case !found:
			_, err = client.SetHostParameter(ctx, host.ID, 0, input)
		case input.Hidden && old.Hidden && sameType && !e.Config.Changes(e.State, SecretParameters+"_version"):
		case !input.Hidden && !old.Hidden && sameType && (wasInState && old.Value == input.Value || !stored.Hidden && stored.Holds(input.Value)):
		default:
			// What somebody else has hidden stays hidden.
			input.Hidden = input.Hidden || stored.Hidden && !old.Hidden
			_, err = client.SetHostParameter(ctx, host.ID, stored.ID, input)
		}
		if err != nil {
			return &AttributeError{wanted[name].path(), fmt.Errorf("parameter %s: %w", name, err)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(prior)) {
		stored, found := host.Parameter(name)
		if _, stays := wanted[name]; stays || !found || !e.Memory.WasDeclared(parameterItem(name)) {
			continue
		}
		if err := client.DeleteHostParameter(ctx, host.ID, stored); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	return nil
}

// MissedParameters are the changes that the host does not show.
func (e *Edit) MissedParameters(host *foreman.Host) (missed []Miss) {
	wanted, prior := e.Config.parameters(), e.State.parameters()
	for name, parameter := range wanted {
		stored, found := host.Parameter(name)
		isText := stored.Type == "string" && !stored.Hidden && prior[name].Value != parameter.Value
		switch {
		case !found:
			missed = append(missed, Miss{parameter.path(), "no such parameter, as it also does for an account without view_params"})
		case parameter.Hidden && !stored.Hidden:
			missed = append(missed, Miss{parameter.path(), "a parameter that is not hidden"})
		case parameter.Type != "" && parameter.Type != stored.Type:
			missed = append(missed, Miss{parameter.path(), "the type " + string(stored.Type)})
		case isText && !slices.Equal(strings.Fields(stored.Text()), strings.Fields(parameter.Value)):
			// The value may be a sensitive one.
			missed = append(missed, Miss{parameter.path(), "another value"})
		}
	}
	for name, parameter := range prior {
		_, stays := wanted[name]
		if _, found := host.Parameter(name); found && !stays && e.Memory.WasDeclared(parameterItem(name)) {
			missed = append(missed, Miss{parameter.path(), "the parameter that was to be removed"})
		}
	}
	return missed
}

// checkGuestProperties refuses the keys that nothing declares, which no template would read.
func (e *Edit) checkGuestProperties(ctx context.Context, client *hosts.Client) {
	keys, prior := slices.Sorted(maps.Keys(e.Config.texts("guest_properties"))), e.State.texts("guest_properties")
	if !Table.differs(e.Plan, e.State, "hostgroup_id", "operatingsystem_id") {
		keys = slices.DeleteFunc(keys, func(key string) bool { _, checked := prior[key]; return checked })
	}
	if len(keys) == 0 || slices.ContainsFunc([]string{"hostgroup_id", "operatingsystem_id", "image_id", "compute_resource_id"}, e.Config.Unknown) {
		return
	}
	host := &foreman.Host{HostgroupID: e.Plan.ID("hostgroup_id"), OperatingSystemID: e.Plan.ID("operatingsystem_id"), ImageID: e.Config.ID("image_id")}
	var err error
	if host.OperatingSystemID == 0 && host.ImageID != 0 {
		err = client.PrepareClone(ctx, host)
	}
	var valid []string
	if err == nil {
		valid, err = client.InheritedParameterNames(ctx, host)
	}
	if err != nil {
		e.fail("check the guest_properties of", err)
		return
	}
	for _, key := range keys {
		if !slices.Contains(valid, key) {
			e.Diags.AddAttributeError(path.Root("guest_properties").AtMapKey(key), "Unknown guest property on host "+e.Name(),
				fmt.Sprintf("Neither the host's operating system nor its host group has a parameter %q. The valid keys are: %s.\n\n"+
					"Correct the key, or first add that parameter there, with its default value.", key, cmp.Or(strings.Join(valid, ", "), "(none)")))
		}
	}
}
