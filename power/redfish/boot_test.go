package redfish_test

import (
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestTheModeChangesWhenAsked(t *testing.T) {
	t.Parallel()
	for _, variant := range []quirks{
		{}, {NeedsAllBootFields: true}, {ResetsOmittedBootFields: true, Manufacturer: "Supermicro"},
		{Settings: redfishbmc.OverrideInSettings}, {Settings: redfishbmc.ModeInSettings, ETags: redfishbmc.ETagRequired},
	} {
		r := startWith(t, variant)
		d := r.open()
		for _, firmware := range []power.Firmware{power.Legacy, power.UEFI} {
			expect.NoError(t, d.SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: firmware}))
			expect.Equal(t, "override", r.machine.Override(), machine.Override{Device: machine.Network, UEFI: firmware == power.UEFI})
		}
	}
}

func TestAModeThatCannotBeWrittenMayStillBeAskedForUnchanged(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{RejectsMode: true})
	d := r.open()
	expect.Error(t, d.SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: power.Legacy}), "BootSourceOverrideMode is read-only")
	expect.Equal(t, "override", r.machine.Override(), machine.Override{})
	expect.NoError(t, d.SetNextBoot(t.Context(), power.Boot{Device: power.Network, Firmware: power.UEFI}))
	expect.Equal(t, "override", r.machine.Override(), machine.Override{Device: machine.Network, UEFI: true})
}

func TestSupermicroKeepsItsModeThroughout(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{ResetsOmittedBootFields: true, Manufacturer: "Supermicro"})
	expect.NoError(t, r.open().SetNextBoot(t.Context(), networkBoot))
	expect.Equal(t, "writes", len(r.tap.Writes()), 1)
	expect.Equal(t, "override", r.machine.Override(), machine.Override{Device: machine.Network, UEFI: true})
}

func TestAnOverrideIsCleared(t *testing.T) {
	t.Parallel()
	for _, variant := range []quirks{{}, {NeedsAllBootFields: true}, {RejectsMode: true}, {Settings: redfishbmc.OverrideInSettings}} {
		r := startWith(t, variant)
		r.machine.SetOverride(machine.Override{Device: machine.Network, Persistent: true})
		expect.NoError(t, r.open().SetNextBoot(t.Context(), power.Boot{Device: power.NoOverride}))
		expect.Equal(t, "override", r.machine.Override(), machine.Override{})
	}
}

func TestNoOverrideIsNotWrittenOverNone(t *testing.T) {
	t.Parallel()
	for _, variant := range []quirks{{}, {RestsAtOnce: true}, {RestsAtPxe: true}, {NoBootOverride: true}} {
		r := startWith(t, variant)
		expect.NoError(t, r.open().SetNextBoot(t.Context(), power.Boot{Device: power.NoOverride}))
		expect.Equal(t, "writes", len(r.tap.Writes()), 0)
	}
}

func TestAMissingFeatureIsNamedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	iso := power.Boot{Device: power.ISO}
	for _, test := range []struct {
		quirks quirks
		boot   power.Boot
		text   string
	}{
		{quirks{NoBootOverride: true}, networkBoot, "no boot override"},
		{quirks{BootTargets: []string{"None", "Hdd"}}, networkBoot, "no boot target Pxe, only Hdd, None"},
		{quirks{BootTargets: []string{"None", "Pxe"}, OldTargetList: true}, iso, "no boot target Cd, only None, Pxe"},
		{quirks{Media: redfishbmc.NoMedia}, iso, "no virtual CD"},
		{quirks{Unlicensed: []string{"VirtualMedia"}}, iso, "without a licence"},
	} {
		r := startWith(t, test.quirks)
		expect.Error(t, r.open().CheckBoot(t.Context(), test.boot), test.text, power.ErrUnsupported)
		expect.Equal(t, "writes", len(r.tap.Writes()), 0)
	}
}

func TestADroppedOverrideIsAnError(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{DropsBootWrites: true, RestsAtPxe: true})
	expect.Error(t, r.open().SetNextBoot(t.Context(), networkBoot), "(Pxe, Once, UEFI) but shows (Pxe, Disabled, UEFI)")
}

func TestAFailedOverrideIsCheckedAndNotRepeated(t *testing.T) {
	t.Parallel()
	for with, done := range map[fault.Fault]bool{fault.ReplyLost: true, fault.DoneButError: true, fault.ServerError: false} {
		r := startWith(t, quirks{})
		r.breakWrites(with)
		err := r.open().SetNextBoot(t.Context(), networkBoot)
		expect.Equal(t, "success after "+string(with), err == nil, done)
		expect.Equal(t, "writes", len(r.tap.Writes()), 1)
	}
}
