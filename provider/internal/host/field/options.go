package field

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"

	"terraform-provider-foreman/foreman"
)

// Flags say how Foreman treats a field. Code selects fields by flag with Table.With, and keeps no list of its own.
type Flags uint32

const (
	// RefilledFromGroup fields are filled in from the host group whenever they are blank.
	RefilledFromGroup Flags = 1 << iota
	// CopiedFromGroup fields are copied from the host group only at the moment when the group is set.
	CopiedFromGroup
	// DefaultFromGroup fields may get a new group's value if the host has none, and otherwise stay.
	DefaultFromGroup
	// ShownFromGroup fields show the group's value while the host has none, so the state cannot tell whose it is.
	ShownFromGroup
	// BlankOnCreate fields are blank on a new host unless they are configured.
	BlankOnCreate
	// OnlyIfConfigured fields are null in the state unless they are configured, whatever the record has.
	OnlyIfConfigured

	// ForcesReplacement fields cannot be changed in place.
	ForcesReplacement
	// InstallTime fields say how a host was first created. Foreman may not show them later,
	// so an imported host takes them from its configuration.
	InstallTime
	// ReadByInstall fields decide which machine an install reaches, or what it installs.
	ReadByInstall
	// SelfContained fields can be updated without reading the host first.
	SelfContained

	// IdentifiesVM fields are compared to recognise the same VM under another name.
	IdentifiesVM
	// ConfiguresVM fields describe a VM's hardware, so a change is checked against what the hypervisor can do in place.
	ConfiguresVM
	// UnusedByClone fields have no effect on a host that is cloned from an image.
	UnusedByClone

	// SharedWithPrimary fields can be set on the host or on its primary interface. Field.SharedWithPrimary sets this flag.
	SharedWithPrimary
	// ReadFromPrimary fields show a value of the primary interface. Field.ReadFromPrimary sets this flag.
	ReadFromPrimary
	// DecidesPhysical fields decide whether an interface is a physical NIC.
	DecidesPhysical
	// UniqueInHost fields cannot have the same non-zero value on two interfaces of a host.
	UniqueInHost

	// PlainParameters fields are maps of host parameters whose values can be read back.
	PlainParameters
	// InSearchResults fields are part of each result of the foreman_hosts data source.
	InSearchResults
)

// Plugin is a Foreman plugin that some fields need.
type Plugin struct {
	Name          foreman.PluginName
	OldestForeman string
}

// With adds flags.
func (f *Field[Record]) With(flags Flags) *Field[Record] {
	f.Flags |= flags
	return f
}

// NeedsPlugin makes it a plan error to set the field on a Foreman without the plugin.
func (f *Field[Record]) NeedsPlugin(plugin Plugin) *Field[Record] {
	f.Plugin = &plugin
	return f.OnMismatch("Check that Foreman has the " + string(plugin.Name) + " plugin.")
}

// SharedWithPrimary ties a host's field to the primary interface's, which is the same value in Foreman.
func (f *Field[Record]) SharedWithPrimary(onInterface *Field[foreman.Interface]) *Field[Record] {
	f.OnPrimary = onInterface
	return f.With(SharedWithPrimary)
}

// ReadFromPrimary names the primary interface's field that a read-only host field shows.
func (f *Field[Record]) ReadFromPrimary(onInterface *Field[foreman.Interface]) *Field[Record] {
	f.OnPrimary = onInterface
	return f.With(ReadFromPrimary)
}

// Allocates names the address that this subnet field allocates.
func (f *Field[Record]) Allocates(address *Field[Record]) *Field[Record] {
	f.Address = address
	return f
}

// VersionedBy names the attribute whose change sends this write-only value.
func (f *Field[Record]) VersionedBy(version *Field[Record]) *Field[Record] {
	f.Version = version
	return f
}

// OnlyOn lists the types of interface on which Foreman stores the field.
func (f *Field[Record]) OnlyOn(interfaceTypes ...foreman.InterfaceType) *Field[Record] {
	f.InterfaceTypes = interfaceTypes
	return f
}

// InErrorsAs gives the field's key in Foreman's validation errors.
func (f *Field[Record]) InErrorsAs(key string) *Field[Record] {
	f.ErrorKey = key
	return f
}

// Formerly gives the field's name in a state of terraform-coop/foreman.
func (f *Field[Record]) Formerly(name string) *Field[Record] {
	f.LegacyName = name
	return f
}

// Default is the value of a ComputedResetOnRemove field whose default is the provider's choice, not Foreman's.
func (f *Field[Record]) Default(value attr.Value) *Field[Record] {
	f.defaultValue = value
	return f
}

// InDomain marks a DNS name, to which Foreman appends the record's domain.
func (f *Field[Record]) InDomain(domain func(*Record) string) *Field[Record] {
	f.domain = domain
	return f
}

// ReadWith replaces the way in which the field is read from a record.
func (f *Field[Record]) ReadWith(get func(*Record) attr.Value) *Field[Record] {
	f.get = get
	return f
}

// OnMismatch gives the next step for when Foreman accepts a value and reads back another.
func (f *Field[Record]) OnMismatch(advice string) *Field[Record] {
	f.mismatchAdvice = advice
	return f
}
