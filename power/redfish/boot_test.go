package redfish_test

import (
	"errors"
	"strings"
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
	for _, variant := range []quirks{{}, {RestsAtOnce: true}, {RestsAtPxe: true}, {NoBootOverride: true}, {Virtual: true}} {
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
		{quirks{Manufacturer: "Dell Inc.", Firmware: "5.10.50.00"}, iso, "boots the physical CD drive"},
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

func TestABMCThatKeepsEveryOverrideGetsItsUsualOneBack(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		usual  machine.Device
		device power.Device
		after  machine.Device
	}{
		{machine.Disk, power.Network, machine.Disk},
		{machine.Network, power.Network, machine.Network},
		{machine.Network, power.ISO, machine.Network},
		{machine.ISO, power.Network, machine.ISO},
		{machine.ISO, power.ISO, machine.Disk},
	} {
		r := startWith(t, quirks{Virtual: true})
		r.machine.SetOverride(machine.Override{Device: test.usual, UEFI: true, Persistent: true})
		d := r.open()
		r.wantState(d, power.Off)
		usual := d.UsualBoot()
		expect.NoError(t, d.SetNextBoot(t.Context(), power.Boot{Device: test.device}))
		expect.NoError(t, d.PowerOn(t.Context()))
		expect.Equal(t, "the boot", string(r.machine.LastBoot().Device), string(test.device))
		_, err := r.open().RestoreBoot(t.Context(), test.device, usual)
		expect.NoError(t, err)
		expect.Equal(t, "the override", r.machine.Override(), machine.Override{Device: test.after, UEFI: true, Persistent: true})
	}
}

func TestAOneTimeOverrideIsLeftForTheFirmware(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	expect.NoError(t, r.open().SetNextBoot(t.Context(), networkBoot))
	_, err := r.open().RestoreBoot(t.Context(), power.Network, "Hdd")
	expect.NoError(t, err)
	expect.Equal(t, "the override", r.machine.Override(), machine.Override{Device: machine.Network, UEFI: true})
}

func TestAFailedReadThatIsNotNeededBlocksNothing(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		quirks quirks
		broken string
	}{
		{quirks{ActionInfo: true}, "/ResetActionInfo"},
		{quirks{Settings: redfishbmc.EmptySettings}, "/Settings"},
		{quirks{Media: redfishbmc.MediaUnderSystem}, "/Managers/1"},
		{quirks{}, "/VirtualMedia/0"},
	} {
		t.Run(test.broken, func(t *testing.T) {
			t.Parallel()
			r := startWith(t, test.quirks)
			r.tap.Inject(func(request fault.Request) fault.Fault {
				if strings.HasSuffix(request.Path, test.broken) {
					return fault.ServerError
				}
				return fault.None
			})
			d, ctx, iso := r.open(), t.Context(), power.Boot{Device: power.ISO}
			_, err := d.Identity(ctx)
			expect.NoError(t, errors.Join(err, d.CheckBoot(ctx, iso), d.InsertMedia(ctx, image), d.SetNextBoot(ctx, iso), d.PowerOn(ctx)))
			expect.Equal(t, "boots from the image", r.machine.Log.Count("node", machine.BootISO), 1)
			expect.NoError(t, d.EjectMedia(ctx, image))
		})
	}
}
