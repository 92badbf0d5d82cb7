package common

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

const defaultParameterType foreman.ParameterType = "string"

// Parameter is a host parameter in a configuration or a state. In a state, a secret one has no value.
type Parameter struct {
	foreman.ParameterInput
	// Attribute is the map that it is in.
	Attribute *hostattr.Field
}

func (p Parameter) path() path.Path { return p.Attribute.Path().AtMapKey(p.Name) }

func plainParameterMaps() field.Table[foreman.Host] {
	return hostattr.Table.With(field.PlainParameters)
}

func parameterTypesOf(v hostattr.Values) map[string]foreman.ParameterType {
	parameterTypes := map[string]foreman.ParameterType{}
	for name, text := range v.StringMap(hostattr.ParameterTypes) {
		parameterTypes[name] = foreman.ParameterType(strings.ToLower(text))
	}
	return parameterTypes
}

// ParametersOf collects the parameters from all the attributes that hold some, by name.
func ParametersOf(v hostattr.Values) map[string]Parameter {
	parameters, parameterTypes := map[string]Parameter{}, parameterTypesOf(v)
	add := func(attribute *hostattr.Field, name, value string) {
		input := foreman.ParameterInput{Name: name, Value: value, Type: parameterTypes[name], Hidden: attribute == hostattr.SecretParameters}
		parameters[name] = Parameter{input, attribute}
	}
	for _, name := range secretNamesOf(v) {
		add(hostattr.SecretParameters, name, "")
	}
	for _, attribute := range slices.Insert(plainParameterMaps(), 0, hostattr.SecretParameters) {
		for name, value := range v.StringMap(attribute) {
			add(attribute, name, value)
		}
	}
	return parameters
}

func secretNamesOf(v hostattr.Values) []string {
	return shared.Strings(shared.ValueAs[types.Set](v[hostattr.SecretParameterNames]).Elements())
}

func setSecretNames(v hostattr.Values, names []string) {
	if len(names) == 0 {
		v[hostattr.SecretParameterNames] = types.SetNull(types.StringType)
		return
	}
	var elements []attr.Value
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		elements = append(elements, types.StringValue(name))
	}
	v[hostattr.SecretParameterNames] = types.SetValueMust(types.StringType, elements)
}

// PlanParameters plans secret_parameter_names, through which a plan shows that a secret is added or removed.
func (c *Change) PlanParameters() {
	if c.Config.IsUnknown(hostattr.SecretParameters) {
		c.Plan[hostattr.SecretParameterNames] = types.SetUnknown(types.StringType)
		return
	}
	setSecretNames(c.Plan, slices.Collect(maps.Keys(c.Config.StringMap(hostattr.SecretParameters))))
}

// ImportParameters takes all of a host's parameters that are neither hidden nor reserved.
func ImportParameters(v hostattr.Values, host *foreman.Host) {
	values, parameterTypes := map[string]string{}, map[string]string{}
	for _, stored := range host.Parameters {
		if stored.Hidden || marker.IsReserved(stored.Name) {
			continue
		}
		values[stored.Name] = stored.Text()
		if stored.Type != defaultParameterType && stored.Type != "" {
			parameterTypes[stored.Name] = string(stored.Type)
		}
	}
	v.SetStringMap(hostattr.Parameters, values)
	v.SetStringMap(hostattr.ParameterTypes, parameterTypes)
}

// RefreshParameters updates the parameters that a state has, and adds no others.
func RefreshParameters(state hostattr.Values, host *foreman.Host, private *PrivateState) {
	for _, attribute := range plainParameterMaps() {
		values := state.StringMap(attribute)
		for name, text := range values {
			switch stored, found := host.Parameter(name); {
			case !found:
				delete(values, name)
			case !stored.Hidden && !stored.Holds(text) && private.ParameterDigests[name] != digestOf(stored.Value):
				values[name] = stored.Text()
			}
		}
		state.SetStringMap(attribute, values)
	}

	parameterTypes := state.StringMap(hostattr.ParameterTypes)
	for name, written := range parameterTypes {
		stored, found := host.Parameter(name)
		if actual := string(cmp.Or(stored.Type, defaultParameterType)); !found {
			delete(parameterTypes, name)
		} else if !strings.EqualFold(actual, written) {
			parameterTypes[name] = actual
		}
	}
	state.SetStringMap(hostattr.ParameterTypes, parameterTypes)

	var secrets []string
	for name, parameter := range ParametersOf(state) {
		if stored, _ := host.Parameter(name); parameter.Hidden && stored.Hidden {
			secrets = append(secrets, name)
		}
	}
	setSecretNames(state, secrets)
	private.recordParameterDigests(state, host)
}
