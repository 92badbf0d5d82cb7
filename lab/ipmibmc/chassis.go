package ipmibmc

import (
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/lab/machine"
)

const (
	flagValid      = 0x80
	flagPersistent = 0x40
	flagEFI        = 0x20
	keepOnTimeout  = 0x08

	codeWrongState = types.CodeNotSupported
)

var bootDevices = map[types.BootDeviceSelector]machine.Device{
	types.BootDeviceSelectorForcePXE:       machine.Network,
	types.BootDeviceSelectorForceHardDrive: machine.Disk,
	types.BootDeviceSelectorForceCDROM:     machine.ISO,
}

// bootOptions is what the BMC remembers besides the machine's own override.
type bootOptions struct {
	// flags are as last written. A boot clears only their valid bit, as on real BMCs.
	flags    [5]byte
	override machine.Override // the override that they set on the machine
	keep     byte
}

func (b *BMC) chassisStatus([]byte) ([]byte, types.CompletionCode) {
	if b.machine.Load().IsOn() {
		return []byte{1, 0, 0}, types.CodeOK
	}
	return []byte{0, 0, 0}, types.CodeOK
}

func (b *BMC) chassisControl(data []byte) ([]byte, types.CompletionCode) {
	var request chassis.ChassisControlRequest
	if request.Unpack(data) != nil {
		return nil, types.CodeRequestDataLengthInvalid
	}
	m := b.machine.Load()
	switch control := request.ChassisControl; {
	case control == chassis.ChassisControlPowerUp:
		m.PowerOn()
	case control == chassis.ChassisControlHardReset:
		m.Reset()
	case !m.IsOn() && (control == chassis.ChassisControlPowerCycle || b.config.Quirks.RefusesOffWhileOff):
		return nil, codeWrongState
	case control == chassis.ChassisControlPowerDown:
		m.PowerOff()
	case control == chassis.ChassisControlSoftShutdown:
		m.Shutdown()
	case control == chassis.ChassisControlPowerCycle:
		m.PowerOff()
		m.PowerOn()
	default:
		return nil, types.CodeRequestDataFieldInvalid
	}
	return nil, types.CodeOK
}

func (b *BMC) getBootOption(request []byte) ([]byte, types.CompletionCode) {
	const version = 1
	if len(request) == 0 {
		return nil, types.CodeRequestDataLengthInvalid
	}
	override := b.machine.Load().Override()
	b.mu.Lock()
	defer b.mu.Unlock()
	switch types.BootOptionParamSelector(request[0]) {
	case types.BootOptionParamSelector_BMCBootFlagValidBitClear:
		return []byte{version, request[0], b.boot.keep}, types.CodeOK
	case types.BootOptionParamSelector_BootFlags:
		flags := b.boot.flags
		if override == (machine.Override{}) && override != b.boot.override {
			flags[0] &^= flagValid
		} else if override != b.boot.override {
			flags = flagsOf(override) // set on the machine itself
		}
		return append([]byte{version, request[0]}, flags[:]...), types.CodeOK
	default:
		return nil, types.CodeParameterNotSupported
	}
}

func flagsOf(override machine.Override) [5]byte {
	flags := [5]byte{flagValid}
	if override.Persistent {
		flags[0] |= flagPersistent
	}
	if override.UEFI {
		flags[0] |= flagEFI
	}
	for selector, device := range bootDevices {
		if device == override.Device {
			flags[1] = uint8(selector) << 2
		}
	}
	return flags
}

func (b *BMC) setBootOption(request []byte) ([]byte, types.CompletionCode) {
	if len(request) < 2 {
		return nil, types.CodeRequestDataLengthInvalid
	}
	switch data := request[1:]; types.BootOptionParamSelector(request[0]) {
	case types.BootOptionParamSelector_BMCBootFlagValidBitClear:
		if b.config.Quirks.RefusesToKeepBootFlags {
			return nil, types.CodeParameterNotSupported
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.boot.keep = data[0]
		return nil, types.CodeOK
	case types.BootOptionParamSelector_BootFlags:
		if len(data) != len(b.boot.flags) {
			return nil, types.CodeRequestDataLengthInvalid
		}
		return nil, b.setBootFlags([5]byte(data))
	case types.BootOptionParamSelector_BootInfoAcknowledge:
		return nil, types.CodeOK
	default:
		return nil, types.CodeParameterNotSupported
	}
}

func (b *BMC) setBootFlags(flags [5]byte) types.CompletionCode {
	quirks := b.config.Quirks
	switch {
	case quirks.IgnoresBootFlags:
		return types.CodeOK
	case quirks.RefusesPersistence && flags[0]&flagPersistent != 0:
		return types.CodeRequestDataFieldInvalid
	case quirks.ForcesPersistence:
		flags[0] |= flagPersistent
	case quirks.DropsEFIBit:
		flags[0] &^= flagEFI
	}
	override := machine.Override{
		Device: bootDevices[types.BootDeviceSelector(flags[1]>>2&0x0f)],
		UEFI:   flags[0]&flagEFI != 0, Persistent: flags[0]&flagPersistent != 0,
	}
	if flags[0]&flagValid == 0 || quirks.NeedsEFIBit && !override.UEFI {
		override = machine.Override{}
	}
	b.machine.Load().SetOverride(override)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boot.flags, b.boot.override = flags, override
	if quirks.BootFlagsTimeOut {
		return types.CodeProcessTimeout
	}
	return types.CodeOK
}

func (b *BMC) expireBootFlags() {
	b.mu.Lock()
	kept := b.boot.keep&keepOnTimeout != 0
	b.mu.Unlock()
	if !kept {
		b.machine.Load().SetOverride(machine.Override{})
	}
}
