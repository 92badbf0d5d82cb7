package common

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

// parameterWrite creates a parameter if id is zero, and otherwise updates it.
type parameterWrite struct {
	Parameter
	id foreman.ID
}

// WriteParameters writes one parameter per request, because Foreman's nested list would delete all the others.
func (c *Change) WriteParameters(ctx context.Context, client *hosts.Client, host *foreman.Host) error {
	for _, write := range c.parametersToWrite(host) {
		if _, err := client.SetHostParameter(ctx, host.ID, write.id, write.ParameterInput); err != nil {
			return &AttributeError{Path: write.path(), Err: fmt.Errorf("parameter %s: %w", write.Name, err)}
		}
	}
	for _, parameter := range c.parametersToDelete(host) {
		stored, _ := host.Parameter(parameter.Name)
		if err := client.DeleteHostParameter(ctx, host.ID, stored); err != nil {
			return fmt.Errorf("parameter %s: %w", parameter.Name, err)
		}
	}
	return nil
}

func (c *Change) parametersToWrite(host *foreman.Host) (writes []parameterWrite) {
	wanted, prior := ParametersOf(c.Config), ParametersOf(c.State)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		stored, found := host.Parameter(name)
		old, wasInState := prior[name]
		if want.Type == "" && old.Type != "" && c.Private.WasConfigured(hostattr.ParameterTypes) {
			want.Type = defaultParameterType
		}
		var sameValue bool
		if want.Hidden {
			sameValue = !c.Config.Changed(c.State, hostattr.SecretParametersVersion)
		} else {
			sameValue = wasInState && old.Value == want.Value || !stored.Hidden && stored.Holds(want.Value)
		}
		if found && sameValue && want.Hidden == old.Hidden && (want.Type == "" || want.Type == stored.Type) {
			continue
		}
		// A parameter that someone else has hidden stays hidden.
		want.Hidden = want.Hidden || stored.Hidden && !old.Hidden
		writes = append(writes, parameterWrite{want, stored.ID})
	}
	return writes
}

// parametersToDelete are those that the host still has, that an apply configured, and that are no longer configured.
func (c *Change) parametersToDelete(host *foreman.Host) (removed []Parameter) {
	wanted, prior := ParametersOf(c.Config), ParametersOf(c.State)
	for _, name := range slices.Sorted(maps.Keys(prior)) {
		_, exists := host.Parameter(name)
		if _, isWanted := wanted[name]; exists && !isWanted && c.Private.OwnsParameter(name) {
			removed = append(removed, prior[name])
		}
	}
	return removed
}

// ParameterMismatches are the changes to parameters that the host does not show.
func (c *Change) ParameterMismatches(host *foreman.Host) (mismatches []field.Mismatch) {
	add := func(parameter Parameter, actual string) {
		mismatches = append(mismatches, field.Mismatch{Path: parameter.path(), Actual: actual})
	}
	prior := ParametersOf(c.State)
	for name, parameter := range ParametersOf(c.Config) {
		stored, found := host.Parameter(name)
		isNewText := stored.Type == defaultParameterType && !stored.Hidden && prior[name].Value != parameter.Value
		switch {
		case !found:
			add(parameter, "no such parameter. This also happens if the account lacks view_params")
		case parameter.Hidden && !stored.Hidden:
			add(parameter, "a parameter that is not hidden")
		case parameter.Type != "" && parameter.Type != stored.Type:
			add(parameter, "the type "+string(stored.Type))
		case isNewText && !slices.Equal(strings.Fields(stored.Text()), strings.Fields(parameter.Value)):
			add(parameter, "another value") // not quoted, because it may be sensitive
		}
	}
	for _, parameter := range c.parametersToDelete(host) {
		add(parameter, "the parameter that was to be removed")
	}
	return mismatches
}

// KeepAddedParameters puts into state the parameters that a failed apply created, so that a later one can delete them.
func (c *Change) KeepAddedParameters(state hostattr.Values, before, after *foreman.Host) {
	for name, parameter := range ParametersOf(c.Config) {
		_, existed := before.Parameter(name)
		stored, exists := after.Parameter(name)
		if existed || !exists {
			continue
		}
		if parameter.Hidden {
			setSecretNames(state, append(secretNamesOf(state), name))
		} else {
			values := state.StringMap(parameter.Attribute)
			values[name] = stored.Text()
			state.SetStringMap(parameter.Attribute, values)
		}
		c.Private.AddParameter(name)
	}
}
