package ipmi_test

import (
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestPowerAndBoot(t *testing.T) {
	onEveryBMC(t, func(t *testing.T, r *rig) {
		controller, ctx := r.open(), t.Context()
		wantState(t, controller, power.Off)
		expect.NoError(t, controller.SetNextBoot(ctx, pxe))
		expect.NoError(t, controller.PowerOn(ctx))
		wantState(t, controller, power.On)
		expect.NoError(t, controller.Shutdown(ctx))
		wantState(t, controller, power.Off)
		expect.NoError(t, controller.PowerOn(ctx))
		r.machine.IgnoreShutdown(true)
		expect.NoError(t, controller.Shutdown(ctx))
		wantState(t, controller, power.On)
		expect.NoError(t, controller.ForceOff(ctx))
		r.wantEvents(machine.PowerOn, machine.BootNetwork, machine.BootDisk, machine.PowerOff, machine.PowerOn, machine.BootDisk, machine.PowerOff)
	})
}

func TestIdentity(t *testing.T) {
	onBothBMCs(t, func(t *testing.T, r *rig) {
		identity, err := r.open().Identity(t.Context())
		expect.NoError(t, err)
		firmware := "9.08"
		if r.bmc != nil {
			firmware = "1.05"
		}
		expect.Equal(t, "identity", identity, power.Identity{Manufacturer: "Lab", Model: "Simulated server", Serial: serial, UUID: uuid, BMCFirmware: firmware})
	})
}

func TestLongPollingSurvivesRunningOutOfRequestNumbers(t *testing.T) {
	onEveryBMC(t, func(t *testing.T, r *rig) {
		controller := r.open()
		for range 130 {
			wantState(t, controller, power.Off)
		}
		if r.bmc != nil && r.count("rakp-3") < 3 {
			t.Fatal("a session was kept while its request numbers came round again")
		}
	})
}

func TestIdentityOfAwkwardBMCs(t *testing.T) {
	t.Parallel()
	type awkward struct {
		quirks       ipmibmc.Quirks
		serial, uuid string
	}
	each(t, map[string]awkward{
		"none":        {quirks: ipmibmc.Quirks{NoIdentity: true}},
		"short reads": {ipmibmc.Quirks{MaxFRURead: 8}, serial, uuid},
		"busy":        {ipmibmc.Quirks{Busy: []uint8{0x81}}, serial, uuid},
	}, func(t *testing.T, test awkward) {
		identity, err := embedded(t, test.quirks).open().Identity(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, "serial and UUID", []string{identity.Serial, identity.UUID}, []string{test.serial, test.uuid})
	})
}

func TestAFailedReadIsNotAnEmptyIdentity(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{"inventory": "read-fru-data", "GUID": "get-system-guid"}, func(t *testing.T, path string) {
		r := plain(t)
		r.breakFirst(1000, path, fault.ServerError)
		_, err := r.open().Identity(t.Context())
		expect.Error(t, err, "0xff")
	})
}
