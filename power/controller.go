// Package power switches machines on and off and chooses what they boot next.
// Drivers send single commands; this package confirms what they achieved.
package power

import "context"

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
}

// Identity is what a BMC says about its machine. Whatever it does not report,
// or reports as a factory placeholder, is empty.
type Identity struct {
	Manufacturer string
	Model        string
	Serial       string
	UUID         string   // lower case, with dashes
	MACs         []string // lower case, with colons, sorted
	BMCFirmware  string
	Firmware     Firmware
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

// SerialReader is a Controller that can read the serial number and UUID more cheaply than the whole Identity.
type SerialReader interface {
	Serial(ctx context.Context) (Identity, error)
}
