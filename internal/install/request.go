package install

import (
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/command"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// IfInUse is what a token with no state does about a machine in use.
type IfInUse string

// Adopt writes the marker and leaves the machine alone.
const (
	Refuse IfInUse = "refuse"
	Adopt  IfInUse = "adopt"
	Erase  IfInUse = "erase"
)

// Boot is how an armed machine is started.
type Boot string

// BootDefault restarts with no override, and BootNone sends no power command.
const (
	BootNetwork Boot = "network"
	BootISO     Boot = "iso"
	BootDefault Boot = "default"
	BootNone    Boot = "none"
)

// Request is a build token's configuration and its prior state.
type Request struct {
	Host foreman.ID
	// NewHost is the tag of a host_id that is known only after apply, if it has one.
	NewHost        idtag.Tag
	Triggers       marker.Digest
	IfInUse        IfInUse
	AllowReinstall bool
	RecordOnly     bool

	Boot     Boot
	Firmware power.Firmware
	ISOURL   string
	Shutdown power.Shutdown
	Limits   power.Limits
	BMC      machine.Settings
	// Console asks for the serial console to be captured from before the power-on.
	Console bool

	Rollout       Rollout
	Health        Health
	BeforeInstall command.Command
	AfterInstall  command.Command
	// Timeout bounds checking, arming and booting. InstallTimeout bounds each command, and the wait until the host is healthy.
	Timeout        time.Duration
	InstallTimeout time.Duration

	// Prior is nil for a token with no state.
	Prior *PriorState
	// Edited is false if the token's configuration is as it was at the last apply.
	Edited bool
	// NoInstall is true if the plan said that nothing would be installed.
	NoInstall bool

	// upAgain is true if an unfinished turn has installed the machine, and it is healthy. It may be back in service.
	upAgain bool
	// wantsInstall is false if the marker, the state or the plan already rules an install out.
	wantsInstall bool
	// takesDown is true if the apply may erase a machine that works, in a rollout.
	takesDown bool
}

func (r Request) consents(needed marker.Consent) bool {
	switch needed {
	case marker.ConsentErase:
		return r.IfInUse == Erase
	case marker.ConsentReinstall:
		return r.AllowReinstall
	default:
		return needed == marker.NoConsent
	}
}

// unchanged reports whether the state already holds this host and these triggers.
func (r Request) unchanged() bool {
	return r.Prior != nil && r.Prior.Host == r.Host && r.Prior.Triggers == r.Triggers
}

// PriorState is what a token's state holds.
type PriorState struct {
	Host     foreman.ID
	Triggers marker.Digest
	BuildID  string
	// Group is that of the token's rollout.
	Group string
	PrivateState
}

// PrivateState is the part of the state that users do not see. Its JSON is a stored format.
type PrivateState struct {
	// Marker is a copy, for when the one in Foreman is lost.
	Marker *marker.Marker `json:"marker,omitempty"`
	// Record is the host record that the build was for, and MACs and VM are its machine's.
	Record *hosts.RecordKey `json:"record,omitempty"`
	MACs   []string         `json:"macs,omitempty"`
	VM     string           `json:"vm,omitempty"`
	// Remade is true if Record is one that this state made since, and that happened to get the same id.
	Remade bool `json:"remade,omitempty"`
	// Installed stays true once the build has been seen to succeed.
	Installed bool `json:"installed,omitempty"`
	// Planned is the host's install time as of the last refresh, and so as the plan knew it.
	Planned *time.Time `json:"planned,omitempty"`
	// Content is nil until a refresh has looked for the host in the configuration.
	Content *PlannedContent `json:"content,omitempty"`
}

// Build is a token's state after an apply or a refresh.
type Build struct {
	ID string
	// Token is empty unless the host is armed for this build.
	Token      string
	Status     marker.Status
	ISOMounted bool
	// Started is true if this apply armed the host.
	Started bool
	Turn    TurnStatus
	Private PrivateState
}

// Setting names the part of a configuration that a Refusal is about.
type Setting string

// The settings that can answer a Refusal.
const (
	SettingHost           Setting = "host_id"
	SettingTriggers       Setting = "triggers"
	SettingIfInUse        Setting = Setting(marker.ConsentErase)
	SettingAllowReinstall Setting = Setting(marker.ConsentReinstall)
	SettingBoot           Setting = "boot"
	SettingBMC            Setting = "bmc"
	SettingRollout        Setting = "rollout"
	SettingWhileArmed     Setting = "allow_while_armed"
	SettingInterfaces     Setting = "interfaces"
	SettingName           Setting = "name"
)

// Refusal is a safety rule saying no. Nothing has been changed.
type Refusal struct {
	Setting         Setting
	Summary, Detail string
}

func (r *Refusal) Error() string { return r.Summary + ": " + r.Detail }

// Failure is an operation on a host that went wrong.
type Failure struct {
	// Summary names the host and what could not be done.
	Summary string
	Err     error
	// Consequence says how the host and the machine were left.
	Consequence string
}

func (f *Failure) Error() string { return f.Summary + ": " + f.Err.Error() + " " + f.Consequence }
func (f *Failure) Unwrap() error { return f.Err }
