package redfish_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func (r *rig) openBIOS() power.BIOSController {
	r.Helper()
	controller, ok := r.open().(power.BIOSController)
	if !ok {
		r.Fatal("the driver has no BIOS settings")
	}
	return controller
}

func (r *rig) readBIOS() power.BIOS {
	r.Helper()
	bios, err := r.openBIOS().BIOS(r.Context())
	expect.NoError(r, err)
	return bios
}

// stage returns the values that the settings stand for.
func (r *rig) stage(settings power.BIOSSettings) (power.BIOSValues, error) {
	r.Helper()
	d := r.openBIOS()
	entries, err := d.BootEntries(r.Context())
	expect.NoError(r, err)
	want, problems := settings.Resolve(r.readBIOS(), entries)
	expect.Equal(r, "the problems", problems, nil)
	return want, d.StageBIOS(r.Context(), want)
}

func eachBIOSDialect(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for name, q := range map[string]quirks{
		"standard":           {ETags: redfishbmc.ETagRequired, TrailingSlash: true},
		"jobs":               {BIOS: redfishbmc.BIOSJobs, Settings: redfishbmc.ModeInSettings},
		"refuses apply time": {BIOS: redfishbmc.BIOSRefusesApplyTime},
		"written in place":   {BIOS: redfishbmc.BIOSWrittenInPlace, IgnoresExpand: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(startWith(t, q))
		})
	}
}

func TestStagedSettingsWaitForTheNextStart(t *testing.T) {
	eachBIOSDialect(t, func(r *rig) {
		r.machine.PowerOn()
		before := r.machine.BIOS().Current
		settings := power.BIOSSettings{
			Attributes: map[string]string{"LogicalProc": "Disabled", "BootDelay": "10", "SriovEnabled": "true", "PowerProfile": "Balanced"},
			SecureBoot: new(true), BootFirst: []power.BootChoice{{MAC: mac}},
		}
		want, err := r.stage(settings)
		expect.NoError(r, err)
		r.wantEvents(machine.PowerOn, machine.BootDisk)
		expect.Equal(r, "the settings in effect", r.machine.BIOS().Current, before)
		expect.Equal(r, "not staged", want.MissingFrom(r.readBIOS().Next).Names(), nil)
		pending := []string{"BootDelay", "LogicalProc", "SriovEnabled", "secure_boot", "boot_first"}
		expect.Equal(r, "not in effect", want.MissingFrom(r.readBIOS().Current).Names(), pending)

		r.tap.Reset()
		_, err = r.stage(settings)
		expect.NoError(r, err)
		expect.Equal(r, "the writes for what is staged already", len(r.tap.Writes()), 0)

		r.machine.Reset()
		expect.Equal(r, "the settings", r.machine.BIOS().Current, machine.BIOS{Attributes: settings.Attributes, SecureBoot: true, NetworkFirst: true})
		expect.Equal(r, "not in effect", want.MissingFrom(r.readBIOS().Current).Names(), nil)
	})
}

func TestSecondChangeKeepsWhatIsStagedAndCanTakeItBack(t *testing.T) {
	eachBIOSDialect(t, func(r *rig) {
		factory := r.machine.BIOS().Current
		r.machine.StageBIOS(func(next *machine.BIOS) {
			next.Attributes["BootDelay"], next.SecureBoot, next.NetworkFirst = "9", true, true
		})
		_, err := r.stage(power.BIOSSettings{Attributes: map[string]string{"LogicalProc": "Disabled"}})
		expect.NoError(r, err)
		next := r.machine.BIOS().Next
		expect.Equal(r, "the staged attributes", next.Attributes["BootDelay"]+" "+next.Attributes["LogicalProc"], "9 Disabled")
		expect.Equal(r, "the other settings are still staged", next.SecureBoot && next.NetworkFirst, true)

		_, err = r.stage(power.BIOSSettings{Attributes: factory.Attributes, SecureBoot: new(false), BootFirst: []power.BootChoice{{Name: "disk"}}})
		expect.NoError(r, err)
		expect.Equal(r, "staged", r.machine.BIOS().Next, factory)
		expect.Equal(r, "a job is left", r.readBIOS().HasJob(power.JobScheduled), false)
	})
}

func TestRunningJobIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{BIOS: redfishbmc.BIOSJobs})
	r.machine.StageBIOS(func(next *machine.BIOS) { next.SecureBoot = true })
	r.machine.SetBIOSTime(-1)
	r.machine.PowerOn()
	_, err := r.stage(power.BIOSSettings{Attributes: map[string]string{"LogicalProc": "Disabled"}})
	expect.Error(t, err, "it is running BIOS job JID_1", power.ErrBusy)
	expect.Equal(t, "the writes", len(r.tap.Writes()), 0)
}

// Each has the number of attributes, Secure Boot, the length of the boot order, the entries that have a MAC, and the attributes that have choices.
var biosOfTrees = map[string]string{
	"dell-m640-idrac9-3.34":   "0, none, 0, 0, 0",
	"dell-r750-idrac9-7.10":   "454, false, 2, 1, 257",
	"dell-r820-idrac7-2.65":   "0, none, 3, 0, 0",
	"gigabyte-h262-ami-12.84": "550, no key, 7, 6, 404",
	"hpe-bl460c-ilo5-1.45":    "0, none, 0, 0, 0",
	"hpe-cray-ex425":          "18, none, 2, 2, 0",
	"hpe-dl360g12-ilo7-1.14":  "256, false, 5, 4, 200",
	"hpe-dl380a-ilo6-1.66":    "300, false, 8, 4, 254",
	"hpe-dl385-ilo5-2.72":     "277, false, 30, 12, 224",
	"intel-s2600bp-1.93":      "864, none, 0, 0, 0",
	"lenovo-sr670v2-xcc-2.83": "348, false, 2, 0, 258",
	"nvidia-dgx-h100":         "223, false, 21, 20, 143",
	"nvidia-gb200":            "403, no key, 16, 12, 82",
	"openbmc-2.15":            "0, none, 0, 0, 0",
	"supermicro-sys510t":      "0, none, 10, 0, 0",
	"supermicro-sys821ge":     "379, no key, 12, 9, 336",
	"supermicro-x10sdv":       "0, none, 0, 0, 0",
}

func TestBIOSOfRealBMCs(t *testing.T) {
	eachTree(t, func(r *rig, name string) {
		d, bios := r.openBIOS(), r.readBIOS()
		entries, err := d.BootEntries(r.Context())
		expect.NoError(r, err)
		secureBoot := "none"
		if bios.Current.SecureBoot != nil {
			secureBoot = fmt.Sprint(*bios.Current.SecureBoot)
		}
		if bios.NoPlatformKey {
			secureBoot = "no key"
		}
		var ports []string
		for _, entry := range entries {
			if entry.MAC != "" {
				ports = append(ports, entry.MAC)
			}
		}
		allowed := d.AllowedValues(r.Context())
		summary := fmt.Sprintf("%d, %s, %d, %d, %d", len(bios.Current.Attributes), secureBoot, len(bios.Current.BootOrder), len(ports), len(allowed))
		expect.Equal(r, "the BIOS", summary, biosOfTrees[name])

		// Nothing is staged on any of them. GB200 shows a boot order as pending that differs from its third entry on.
		bios.Next.BootOrder = bios.Next.BootOrder[:min(2, len(bios.Next.BootOrder))]
		expect.Equal(r, "staged", bios.Next.MissingFrom(bios.Current).Names(), nil)
		expect.Equal(r, "a job is open", bios.HasJob(power.JobScheduled, power.JobRunning), false)

		for _, port := range ports {
			want, problems := power.BIOSSettings{BootFirst: []power.BootChoice{{MAC: port}}}.Resolve(bios, entries)
			expect.Equal(r, "the problems", problems, nil)
			picked := entries[slices.IndexFunc(entries, func(entry power.BootEntry) bool { return entry.Reference == want.BootOrder[0] })].Name
			isPXE := strings.Contains(picked, "PXE") && !strings.Contains(picked, "v6") && !strings.Contains(picked, "IP6")
			// Dell's capture has only an HTTP entry.
			expect.Equal(r, picked+" is PXE over IPv4", isPXE, !strings.HasPrefix(name, "dell"))
		}

		inventory, err := r.inventory(power.SectionBIOSAttributes)
		expect.NoError(r, err)
		for attribute := range inventory.BIOSAttributes {
			expect.Equal(r, attribute+" is a password", strings.Contains(attribute, "Password"), false)
		}
	})
}
