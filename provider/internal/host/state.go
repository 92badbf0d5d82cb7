package host

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// importedState has all of a record that a configuration could set. An empty name means the name without the host's domain.
func importedState(host *foreman.Host, name string) hostattr.Values {
	if name == "" {
		name = strings.TrimSuffix(host.Name, "."+strings.ToLower(host.DomainName))
	}
	state := hostattr.Values{hostattr.Name: types.StringValue(name)}
	interfaces := map[string]nicattr.Values{}
	for _, nic := range host.Interfaces {
		if nic.Identifier != "" {
			interfaces[nic.Identifier] = nicattr.Values{}
		}
	}
	hostattr.SetInterfaces(state, interfaces)
	common.ImportParameters(state, host)
	return refreshedState(state, host, &common.PrivateState{})
}

// refreshedState returns a copy of prior that shows the host as Foreman has it.
func refreshedState(prior hostattr.Values, host *foreman.Host, private *common.PrivateState) hostattr.Values {
	state := maps.Clone(prior)
	hostattr.Table.Refresh(state, host)
	for _, f := range hostattr.Table.With(field.OnlyIfConfigured) {
		if !prior.Has(f) && !private.WasConfigured(f) {
			state[f] = shared.NullOf(f.Type)
		}
	}
	for _, f := range hostattr.Table.With(field.InstallTime) {
		if private.WasConfigured(f) && prior.Has(f) {
			state[f] = prior[f]
		}
	}
	for _, f := range hostattr.Table.With(field.ForcesReplacement) {
		if private.WasConfigured(f) && state.Changed(prior, f) && !slices.Contains(private.ChangedOutside, f.Name) {
			private.ChangedOutside = append(private.ChangedOutside, f.Name)
		}
	}
	refreshInterfaces(state, host)
	common.RefreshParameters(state, host, private)
	// A VM that was associated with the record outside Terraform may not be this resource's to destroy.
	hasOtherVM := host.UUID != prior.Text(hostattr.UUID)
	if !state.Has(hostattr.KeepVMOnDestroy) || hasOtherVM && !private.WasConfigured(hostattr.KeepVMOnDestroy) {
		state[hostattr.KeepVMOnDestroy] = defaultKeepVM(private, host)
	}
	return state
}

func refreshInterfaces(state hostattr.Values, host *foreman.Host) {
	interfaces := hostattr.InterfacesOf(state)
	for identifier, values := range interfaces {
		if nic := findInterface(host, identifier, values); nic != nil {
			nicattr.Table.Refresh(values, nic)
		} else {
			delete(interfaces, identifier)
		}
	}
	hostattr.SetInterfaces(state, interfaces)
}

// recordKey distinguishes the state's record from another with the same id.
func recordKey(state hostattr.Values, private *common.PrivateState) hosts.RecordKey {
	if private.Record != nil {
		return *private.Record
	}
	return hosts.RecordKey{
		ID:    state.ID(hostattr.ID),
		Stamp: private.Stamp,
		Name:  cmp.Or(state.Text(hostattr.FQDN), state.Text(hostattr.Name)),
		MAC:   state.Text(hostattr.MAC),
	}
}
