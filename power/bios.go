package power

import (
	"context"
	"maps"
	"slices"
)

// ValueKind is the JSON type of a BIOS attribute.
type ValueKind string

// An Opaque value, such as a password, cannot be compared, and has no text.
const (
	Opaque  ValueKind = ""
	Text    ValueKind = "text"
	Number  ValueKind = "number"
	Boolean ValueKind = "boolean"
)

// Value is that of a BIOS attribute. Two that mean the same are equal.
type Value struct {
	Kind ValueKind
	Text string
}

// BIOSValues are some or all of a firmware's settings. A zero field says nothing.
type BIOSValues struct {
	Attributes map[string]Value
	SecureBoot *bool
	// BootOrder holds references of boot entries: the whole order, or how it begins.
	BootOrder []string
}

// The names of the settings that are not attributes.
const (
	SecureBootSetting = "secure_boot"
	BootOrderSetting  = "boot_first"
)

// MissingFrom returns those of the values that other does not have.
func (v BIOSValues) MissingFrom(other BIOSValues) BIOSValues {
	missing := BIOSValues{Attributes: maps.Clone(v.Attributes)}
	maps.DeleteFunc(missing.Attributes, func(name string, value Value) bool { return other.Attributes[name] == value })
	if v.SecureBoot != nil && (other.SecureBoot == nil || *other.SecureBoot != *v.SecureBoot) {
		missing.SecureBoot = v.SecureBoot
	}
	if len(v.BootOrder) > len(other.BootOrder) || !slices.Equal(v.BootOrder, other.BootOrder[:len(v.BootOrder)]) {
		missing.BootOrder = v.BootOrder
	}
	return missing
}

// Names lists the settings that have a value, in a fixed order.
func (v BIOSValues) Names() []string {
	names := slices.Sorted(maps.Keys(v.Attributes))
	if v.SecureBoot != nil {
		names = append(names, SecureBootSetting)
	}
	if len(v.BootOrder) > 0 {
		names = append(names, BootOrderSetting)
	}
	return names
}

// IsEmpty reports whether no setting has a value.
func (v BIOSValues) IsEmpty() bool { return len(v.Names()) == 0 }

// JobState is how far a BIOSJob has come.
type JobState string

// A job that has ended may have failed: only the settings tell.
const (
	JobScheduled JobState = "scheduled"
	JobRunning   JobState = "running"
	JobEnded     JobState = "ended"
)

// BIOSJob is how some BMCs apply settings at the next start.
type BIOSJob struct {
	ID      string
	State   JobState
	Message string
}

// BIOS is what a BMC shows of its machine's firmware settings. It is zero if the BMC shows none.
type BIOS struct {
	// Current are the values in effect, and Next those that the next start is to leave.
	Current, Next BIOSValues
	// NoPlatformKey means that Secure Boot cannot be turned on.
	NoPlatformKey bool
	// Jobs are those that apply BIOS settings, past ones included.
	Jobs []BIOSJob
	// AppliedAt changes when the firmware has applied settings, and Outcome is what it said then. Few BMCs report them.
	AppliedAt, Outcome string
}

// HasJob reports whether a job is in one of the states.
func (b BIOS) HasJob(states ...JobState) bool {
	return slices.ContainsFunc(b.Jobs, func(job BIOSJob) bool { return slices.Contains(states, job.State) })
}

// BootEntry is something that the firmware can boot.
type BootEntry struct {
	Reference, Name string
	// MAC is set for a network boot, if the BMC shows through which port.
	MAC        string
	HTTP, IPv6 bool
}

// BIOSController is a Controller that can read and stage firmware settings. None of its methods restarts the machine.
type BIOSController interface {
	// BIOS reads the settings. The boot order is that of the last call of State.
	BIOS(ctx context.Context) (BIOS, error)
	BootEntries(ctx context.Context) ([]BootEntry, error)
	// AllowedValues lists the choices of the attributes that have some, as far as the BMC tells. It is only a hint.
	AllowedValues(ctx context.Context) map[string][]string
	// StageBIOS has the next start leave these values, and keeps what else is staged. Each attribute must
	// have the kind of its current value. The caller reads the result back, also after an error.
	StageBIOS(ctx context.Context, want BIOSValues) error
}
