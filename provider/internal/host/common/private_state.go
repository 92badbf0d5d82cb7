package common

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// PrivateState is what a host resource keeps in Terraform's private state. An imported host starts
// with nothing in Configured, so nothing is cleared or deleted until an apply has configured it.
type PrivateState struct {
	// Stamp is set if this resource created or claimed the record.
	Stamp string `json:"stamp,omitempty"`
	// CreatedVM is the uuid of the VM that this resource created.
	CreatedVM string `json:"vm,omitempty"`
	// Record distinguishes the record from another with the same id. A state of release 0.1.0 gets it at its first refresh.
	Record *hosts.RecordKey `json:"record,omitempty"`
	// ClonePending is set if Foreman may still finish a clone whose reply never came.
	ClonePending bool `json:"awaits_vm,omitempty"`
	// ChangedOutside names the configured ForcesReplacement fields that have drifted since the last apply.
	ChangedOutside []string `json:"relinked,omitempty"`
	// Configured is what the configuration set at the last apply: see RecordConfig.
	Configured []string `json:"declared,omitempty"`
	// Foreman and hypervisors normalise values in their own ways. These are digests
	// of the values as they were last read, so that only a real change counts as drift.
	ParameterDigests map[string]string `json:"parameter_forms,omitempty"`
	VMDigests        map[string]string `json:"vm_forms,omitempty"`
	// Migrated is set if the state came from terraform-coop/foreman.
	Migrated bool `json:"moved,omitempty"`
}

// PrivateKey is where PrivateState is stored.
const PrivateKey shared.PrivateKey[PrivateState] = "host"

// The entries of Configured are stored, so their form must not change.
func interfaceEntry(identifier string) string { return "interface " + identifier }
func parameterEntry(name string) string       { return "parameter " + name }

func interfaceFieldEntry(identifier string, f *nicattr.Field) string {
	return interfaceEntry(identifier) + " " + f.Name
}

// WasConfigured reports whether the last apply's configuration set an attribute.
func (p *PrivateState) WasConfigured(f *hostattr.Field) bool {
	return slices.Contains(p.Configured, f.Name)
}

// WasConfiguredOn is WasConfigured for the attributes of one interface.
func (p *PrivateState) WasConfiguredOn(identifier string) field.WasConfigured[foreman.Interface] {
	return func(f *nicattr.Field) bool { return slices.Contains(p.Configured, interfaceFieldEntry(identifier, f)) }
}

// OwnsInterface reports whether an apply configured the interface, so that removing it from the configuration deletes it.
func (p *PrivateState) OwnsInterface(identifier string) bool {
	return slices.Contains(p.Configured, interfaceEntry(identifier))
}

// OwnsParameter is OwnsInterface for a parameter.
func (p *PrivateState) OwnsParameter(name string) bool {
	return slices.Contains(p.Configured, parameterEntry(name))
}

// AddInterface records that this resource added an interface.
func (p *PrivateState) AddInterface(identifier string) {
	p.Configured = append(p.Configured, interfaceEntry(identifier))
}

// AddParameter records that this resource added a parameter.
func (p *PrivateState) AddParameter(name string) {
	p.Configured = append(p.Configured, parameterEntry(name))
}

// RecordConfig records the attributes, interfaces and parameters of a configuration that was applied to the host.
func (p *PrivateState) RecordConfig(config hostattr.Values, host *foreman.Host) {
	p.Configured, p.ChangedOutside = nil, nil
	for f := range config {
		if config.Has(f) {
			p.Configured = append(p.Configured, f.Name)
		}
	}
	for identifier, nic := range hostattr.InterfacesOf(config) {
		p.AddInterface(identifier)
		for _, f := range nicattr.Table.Where(nic.Has) {
			p.Configured = append(p.Configured, interfaceFieldEntry(identifier, f))
		}
	}
	for name := range ParametersOf(config) {
		p.AddParameter(name)
	}
	slices.Sort(p.Configured)
	p.recordParameterDigests(config, host)
}

// recordParameterDigests covers the values that Foreman has cast in a way that Parameter.Holds does not expect.
func (p *PrivateState) recordParameterDigests(values hostattr.Values, host *foreman.Host) {
	p.ParameterDigests = map[string]string{}
	for name, parameter := range ParametersOf(values) {
		if stored, found := host.Parameter(name); found && !stored.Hidden && !stored.Holds(parameter.Value) {
			p.ParameterDigests[name] = digestOf(stored.Value)
		}
	}
}

// RecordVMDigests records how the hypervisor reports the configured settings. It returns the keys that it reported differently before.
func (p *PrivateState) RecordVMDigests(configured, reported map[string]any) (changed []string) {
	before := p.VMDigests
	p.VMDigests = map[string]string{}
	for key := range configured {
		value, isReported := reported[key]
		if !isReported {
			continue
		}
		p.VMDigests[key] = digestOf(value)
		if before[key] != "" && before[key] != p.VMDigests[key] {
			changed = append(changed, key)
		}
	}
	return changed
}

func digestOf(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	digest := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", digest[:8])
}
