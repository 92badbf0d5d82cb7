package ipmi_test

import (
	"testing"

	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestBootMode(t *testing.T) {
	t.Parallel()
	type mode struct {
		asked            power.Firmware
		wasUEFI, getUEFI bool
	}
	each(t, map[string]mode{
		"UEFI":         {power.UEFI, false, true},
		"legacy":       {power.Legacy, true, false},
		"stays UEFI":   {power.AnyFirmware, true, true},
		"stays legacy": {power.AnyFirmware, false, false},
	}, func(t *testing.T, test mode) {
		r := plain(t)
		r.machine.SetOverride(machine.Override{Device: machine.Disk, UEFI: test.wasUEFI, Persistent: true})
		r.bootFromNetwork(power.Boot{Device: power.Network, Firmware: test.asked})
		expect.Equal(t, "boot", r.machine.LastBoot(), machine.Override{Device: machine.Network, UEFI: test.getUEFI})
	})
}

func TestAMachineThatNeedsTheEFIBit(t *testing.T) {
	t.Parallel()
	embedded(t, ipmibmc.Quirks{NeedsEFIBit: true}).bootFromNetwork(power.Boot{Device: power.Network, Firmware: power.UEFI})
}

func TestAnOverrideCanBeSetTwiceAndCleared(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		controller := r.open()
		for range 2 {
			expect.NoError(t, controller.SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: power.UEFI}))
			expect.Equal(t, "device", r.machine.Override().Device, machine.Network)
		}
		expect.NoError(t, controller.SetNextBoot(t.Context(), power.Boot{Device: power.NoOverride}))
		expect.Equal(t, "override", r.machine.Override(), machine.Override{})
	})
}

func TestAnOverrideDoesNotExpireAfterAMinute(t *testing.T) {
	t.Parallel()
	each(t, map[string]bool{"kept by the BMC": false, "set again": true}, func(t *testing.T, lapses bool) {
		r := embedded(t, ipmibmc.Quirks{RefusesToKeepBootFlags: lapses})
		controller := r.open()
		expect.NoError(t, controller.SetNextBoot(t.Context(), pxe))
		r.bmc.SkipMinute()
		expect.Equal(t, "expired", r.machine.Override() == machine.Override{}, lapses)
		expect.NoError(t, controller.PowerOn(t.Context()))
		expect.NoError(t, controller.ForceOff(t.Context()))
		expect.NoError(t, controller.PowerOn(t.Context()))
		r.wantEvents(machine.PowerOn, machine.BootNetwork, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootDisk)
	})
}

func TestAnOverrideThatIsNotStoredAsAskedIsAnError(t *testing.T) {
	t.Parallel()
	type testCase struct {
		quirks ipmibmc.Quirks
		words  string
		causes []error
	}
	each(t, map[string]testCase{
		"dropped":        {ipmibmc.Quirks{IgnoresBootFlags: true}, "does not show it", nil},
		"made permanent": {ipmibmc.Quirks{ForcesPersistence: true}, "permanent", []error{power.ErrUnsupported}},
		"made legacy":    {ipmibmc.Quirks{DropsEFIBit: true}, "boot mode uefi", []error{power.ErrUnsupported, power.ErrBootMode}},
	}, func(t *testing.T, test testCase) {
		r := embedded(t, test.quirks)
		expect.Error(t, r.open().SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: power.UEFI}), test.words, test.causes...)
		expect.Equal(t, "override", r.machine.Override(), machine.Override{})
	})
}

func TestAUsedOverrideIsNotMistakenForANewOne(t *testing.T) {
	t.Parallel()
	r := embedded(t, ipmibmc.Quirks{IgnoresBootFlags: true, ShowsUsedUpNetworkBoot: true})
	expect.Error(t, r.open().SetNextBoot(t.Context(), pxe), "does not show it")
}

func TestISOIsRefusedWithNothingWritten(t *testing.T) {
	t.Parallel()
	r := plain(t)
	controller := r.open()
	checker, ok := controller.(power.BootChecker)
	expect.Equal(t, "is a BootChecker", ok, true)
	expect.NoError(t, checker.CheckBoot(t.Context(), pxe))
	expect.Error(t, checker.CheckBoot(t.Context(), power.Boot{Device: power.ISO}), "Redfish", power.ErrUnsupported)
	expect.Error(t, controller.SetNextBoot(t.Context(), power.Boot{Device: power.ISO}), "Redfish", power.ErrUnsupported)
	expect.Equal(t, "writes", len(r.tap.Writes()), 0)
}
