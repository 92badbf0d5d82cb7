// Package power switches machines on and off and chooses what they boot next.
// Drivers send single commands; this package confirms what they achieved.
package power

import (
	"context"
	"time"
)

// State is what a machine's power is known to be.
type State string

// Unknown covers every answer that is neither on nor off, such
// as "powering on". It is never treated as off.
const (
	Unknown State = "unknown"
	On      State = "on"
	Off     State = "off"
)

// Device is what a machine boots from once.
type Device string

// NoOverride clears an override, leaving the machine's own boot order.
const (
	NoOverride Device = "default"
	Network    Device = "network"
	ISO        Device = "iso"
)

// Firmware is the boot mode.
type Firmware string

// AnyFirmware asks for no change of mode where the protocol can leave it alone.
const (
	AnyFirmware Firmware = ""
	UEFI        Firmware = "uefi"
	Legacy      Firmware = "legacy"
)

// Boot is a one-time boot override.
type Boot struct {
	Device   Device
	Firmware Firmware
	// LikelyUEFI guides a protocol that cannot leave the mode out. Unlike Firmware, a BMC may ignore it.
	LikelyUEFI bool
}

// Identity is what a BMC says about its machine. Whatever it does not report,
// or reports as a factory placeholder, is empty.
type Identity struct {
	Manufacturer string
	Model        string
	Serial       string
	// ServiceTag is a second serial number, which Dell prints on the machine and shows to its operating system.
	ServiceTag  string
	UUID        string   // lower case, with dashes
	MACs        []string // lower case, with colons, sorted
	BMCFirmware string
	Firmware    Firmware
}

// Controller is a connection to one machine's power control. It is not safe for
// concurrent use.
//
// PowerOn, ForceOff and Shutdown have their command carried out at most once
// and do not wait for its effect. Their error wraps ErrNotCarriedOut only when
// it is certain that the machine did not act. After any other error, it may have.
type Controller interface {
	// State reads the power state from the BMC.
	State(ctx context.Context) (State, error)
	// PowerOn starts a machine that is off.
	PowerOn(ctx context.Context) error
	// ForceOff cuts the power without telling the operating system.
	ForceOff(ctx context.Context) error
	// Shutdown asks the operating system of a running machine to power off.
	Shutdown(ctx context.Context) error
	// SetNextBoot sets a one-time override and reads it back.
	SetNextBoot(ctx context.Context, boot Boot) error
	// Identity reads the machine's serial number, UUID and other identifiers.
	Identity(ctx context.Context) (Identity, error)
	// Close logs out, with a short timeout of its own, so that it also
	// works after an interrupt. Calling it again does nothing.
	Close() error
}

// BootChecker is a Controller that can tell, without changing anything, that
// its machine cannot boot in a given way.
type BootChecker interface {
	// CheckBoot returns an error that wraps ErrUnsupported and names what is missing.
	CheckBoot(ctx context.Context, boot Boot) error
}

// MediaController is a Controller with a virtual optical drive.
type MediaController interface {
	// InsertMedia mounts the image at url, in place of any other, and reads it back.
	InsertMedia(ctx context.Context, url string) error
	// EjectMedia unmounts the image at url if it is mounted, and reads that back.
	EjectMedia(ctx context.Context, url string) error
}

// Locator is a Controller that had to discover where its machine is.
type Locator interface {
	// SystemPath is the value of Address.SystemPath that skips the discovery.
	SystemPath() string
}

// BootEntryReader is a Controller that can read the firmware's boot entries.
type BootEntryReader interface {
	// InstalledSystem returns the name of a boot entry that an installed operating system made, or "" if there is none.
	InstalledSystem(ctx context.Context) (string, error)
}

// Unread holds the error for each part of an identity that a BMC may have, but that could not be read.
type Unread struct{ Serial, UUID, MACs error }

// SerialReader is a Controller that can read the serial numbers and the UUID alone, and each although the other fails.
type SerialReader interface {
	Serial(ctx context.Context) (Identity, Unread)
}

// MACReader is a Controller that can list the machine's MACs. Neither list need be complete.
type MACReader interface {
	// MACs are those of Identity. After an error, they are those that could be read.
	MACs(ctx context.Context) ([]string, error)
	// AdapterMACs are those of the ports of its network adapters, as far as they can be read. That can take many requests.
	AdapterMACs(ctx context.Context) []string
}

// BootRestorer is a Controller whose BMC may keep a one-time override for every boot, as those of virtual machines do.
type BootRestorer interface {
	// UsualBoot is the BMC's name for the device that it showed for every boot when it was last read, or "".
	UsualBoot() string
	// RestoreBoot replaces a lasting override for device with usual, or with the disk if that is "".
	// It reports whether the BMC had any lasting override.
	RestoreBoot(ctx context.Context, device Device, usual string) (lasting bool, err error)
}

// BootStage is how far a machine has come since it was powered on.
type BootStage string

// StageUnknown is also the stage of a machine whose BMC reports none, or a step that says little.
const (
	StageUnknown  BootStage = ""
	StageFirmware BootStage = "firmware"      // the firmware is testing and initializing the hardware
	StageSetup    BootStage = "setup"         // the firmware shows its setup menu
	StageSystem   BootStage = "system booted" // the firmware has handed over to a boot loader, an installer or an installed system
)

// BootProgress is the last step of a boot that the BMC has seen.
type BootProgress struct {
	Stage BootStage
	// Name is the BMC's own word for the step, or "" if it reports none.
	Name string
}

// BootProgressReader is a Controller that can tell how far its machine has booted.
type BootProgressReader interface {
	BootProgress(ctx context.Context) (BootProgress, error)
}

// EventKind is what an entry of the event log means for an install.
type EventKind string

// EventOther is any entry that says nothing about an install.
const (
	EventOther       EventKind = ""
	EventBootFailed  EventKind = "boot failed"  // the firmware found nothing to boot
	EventDiskBoot    EventKind = "disk boot"    // the machine booted from its disk
	EventNetworkBoot EventKind = "network boot" // the machine booted from the network
	EventFault       EventKind = "fault"        // the hardware or the firmware has a critical fault
)

// Event is one entry of a BMC's event log. Two reads of one entry are equal.
type Event struct {
	ID string
	// Time is by the BMC's clock, which may be years out. It is zero if the entry has no valid time.
	Time    time.Time
	Kind    EventKind
	Message string
}

// EventLogReader is a Controller that can read the BMC's event log (SEL).
type EventLogReader interface {
	// RecentEvents returns the newest entries, at most limit of them, oldest first.
	// Its error wraps ErrUnsupported if the BMC has no event log.
	RecentEvents(ctx context.Context, limit int) ([]Event, error)
}
