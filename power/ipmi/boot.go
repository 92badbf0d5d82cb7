package ipmi

import (
	"context"
	"errors"
	"fmt"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// bootFlags is the part of boot parameter 5 that this package uses.
type bootFlags struct {
	valid, persistent, efi bool
	device                 types.BootDeviceSelector
}

const (
	flagValid      = 0x80
	flagPersistent = 0x40
	flagEFI        = 0x20
	// keepFlags, in boot parameter 3, stops the flags from expiring after 60 s.
	keepFlags = 0x08
)

var errOverrideIgnored = errors.New("the BMC accepted the boot device, but does not show it when asked: restart the BMC, or use Redfish")

// pack never asks for persistence, which not every BMC has.
func (f bootFlags) pack() []byte {
	data := []byte{0, uint8(f.device) << 2, 0, 0, 0}
	if f.valid {
		data[0] |= flagValid
	}
	if f.efi {
		data[0] |= flagEFI
	}
	return data
}

func unpackBootFlags(response chassis.GetSystemBootOptionsParamResponse) (bootFlags, error) {
	data := response.ParamData
	if response.ParamSelector != types.BootOptionParamSelector_BootFlags || len(data) < 2 {
		return bootFlags{}, errors.New("the BMC's boot flags are malformed: update its firmware, or use Redfish")
	}
	return bootFlags{
		valid: data[0]&flagValid != 0, persistent: data[0]&flagPersistent != 0, efi: data[0]&flagEFI != 0,
		device: types.BootDeviceSelector(data[1] >> 2 & 0x0f),
	}, nil
}

func (c *controller) CheckBoot(ctx context.Context, boot power.Boot) error {
	_, _, err := c.planBoot(ctx, boot)
	return err
}

// planBoot returns the flags as they are and as they should be. IPMI cannot leave
// the boot mode out, so power.AnyFirmware repeats the mode in the present flags.
// That is the mode last asked for, which need not be the one that the firmware is
// set to, and is legacy on a BMC that clears its flags.
func (c *controller) planBoot(ctx context.Context, boot power.Boot) (present, wanted bootFlags, err error) {
	switch boot.Device {
	case power.Network:
		wanted = bootFlags{valid: true, device: types.BootDeviceSelectorForcePXE}
	case power.NoOverride:
	case power.ISO:
		return present, wanted, fmt.Errorf("%w: IPMI cannot mount an ISO image; give the BMC's Redfish address, or boot from the network", power.ErrUnsupported)
	default:
		return present, wanted, fmt.Errorf("%w: %q is not a boot device", power.ErrUnsupported, boot.Device)
	}
	present, err = c.readBootFlags(ctx)
	if isUnsupported(err) {
		// An override that cannot be read back cannot be known to be for one boot only.
		err = power.WithCause(err, power.ErrNoBootOverride)
	}
	wanted.efi = boot.Firmware == power.UEFI || boot.Firmware == power.AnyFirmware && (present.efi || boot.LikelyUEFI)
	return present, wanted, err
}

func (c *controller) SetNextBoot(ctx context.Context, boot power.Boot) error {
	c.expiringBoot = nil
	before, wanted, err := c.planBoot(ctx, boot)
	if err != nil {
		return err
	}
	kept := true
	if wanted.valid {
		kept, err = c.disableFlagExpiry(ctx)
		if err != nil {
			return err
		}
	}
	after, err := c.writeBootFlags(ctx, wanted)
	if err == nil && wanted.valid && !after.valid && before.device == wanted.device {
		// Some BMCs never show the valid bit, and others keep the device of an override
		// that is used up. Only a change of device tells a stored write from a dropped one.
		_, err = c.writeBootFlags(ctx, bootFlags{efi: wanted.efi})
		if err == nil {
			after, err = c.writeBootFlags(ctx, wanted)
		}
	}
	switch {
	case err != nil || !wanted.valid:
		return err
	case after.valid && after.persistent:
		err = fmt.Errorf("%w: it makes a one-time network boot permanent; update its firmware, or use Redfish", power.ErrUnsupported)
	case after.valid && boot.Firmware != power.AnyFirmware && after.efi != wanted.efi:
		err = power.WithCause(fmt.Errorf("%w: it does not keep the boot mode %s", power.ErrUnsupported, boot.Firmware), power.ErrBootMode)
	default:
		if !kept {
			c.expiringBoot = &boot
		}
		return nil
	}
	_, clearErr := c.writeBootFlags(ctx, bootFlags{efi: before.efi})
	return errors.Join(err, clearErr)
}

// disableFlagExpiry reports whether the BMC agreed. Many do not.
func (c *controller) disableFlagExpiry(ctx context.Context) (bool, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	if err := c.ensureSession(ctx); err != nil {
		return false, err
	}
	return c.setBootParameter(ctx, types.BootOptionParamSelector_BMCBootFlagValidBitClear, []byte{keepFlags}) == nil, nil
}

// renewExpiredOverride sets again an override that the BMC has forgotten since SetNextBoot.
func (c *controller) renewExpiredOverride(ctx context.Context) error {
	if c.expiringBoot == nil {
		return nil
	}
	present, wanted, err := c.planBoot(ctx, *c.expiringBoot)
	if err == nil && (!present.valid || present.device != wanted.device) {
		_, err = c.writeBootFlags(ctx, wanted)
	}
	return err
}

// writeBootFlags returns the flags as read back. They count for more than the reply, because some BMCs
// store the flags and then time out.
func (c *controller) writeBootFlags(ctx context.Context, wanted bootFlags) (after bootFlags, err error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	unspecified := 0
	err = retry(ctx, func() (bool, error) {
		if err := c.ensureSession(ctx); err != nil {
			return false, err
		}
		err := c.setBootParameter(ctx, types.BootOptionParamSelector_BootFlags, wanted.pack())
		c.logoutAfterWrite()
		if hasCode(err, types.CodeUnspecifiedError) {
			unspecified++
		} else if err != nil && !isTransient(err) && !errors.Is(err, errNoReply) {
			return c.raisePrivilege(ctx, err), err
		}
		var readErr error
		after, readErr = c.readBootFlags(ctx)
		switch {
		case readErr != nil:
			return false, readErr
		case err == nil && after.device != wanted.device:
			return false, errOverrideIgnored
		// Without an acknowledgement, the flags must show that this write arrived, and not an earlier one.
		case err == nil, after.device == wanted.device && (!wanted.valid || after.valid && after.efi == wanted.efi && !after.persistent):
			return false, nil
		default:
			return unspecified < triesOnUnspecifiedError, err
		}
	})
	return after, err
}

func (c *controller) setBootParameter(ctx context.Context, parameter types.BootOptionParamSelector, data []byte) error {
	_, err := c.session.send(ctx, &chassis.SetSystemBootOptionsParamRequest{ParamSelector: parameter, ParamData: data}, triesBeforeNewSession)
	return err
}

func (c *controller) readBootFlags(ctx context.Context) (bootFlags, error) {
	var response chassis.GetSystemBootOptionsParamResponse
	if err := c.read(ctx, &chassis.GetSystemBootOptionsParamRequest{ParamSelector: types.BootOptionParamSelector_BootFlags}, &response); err != nil {
		return bootFlags{}, err
	}
	return unpackBootFlags(response)
}
