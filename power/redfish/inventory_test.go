package redfish_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func (r *rig) inventory(sections ...power.Section) (power.Inventory, error) {
	r.Helper()
	reader, ok := r.open().(power.InventoryReader)
	if !ok {
		r.Fatal("the driver reads no inventory")
	}
	return reader.Inventory(r.Context(), sections)
}

func TestInventoryIsTheSameHoweverCollectionsAreServed(t *testing.T) {
	t.Parallel()
	const ok, capacity = power.HealthOK, 960197124096
	drive := func(bay string) power.Drive {
		return power.Drive{
			ID: bay, Controller: "RAID1", Name: strings.Trim(bay, "0"), Model: "Lab SSD", Serial: "D-" + bay, MediaType: "SSD", Protocol: "SAS",
			Firmware: "1.2", CapacityBytes: capacity, Health: ok,
		}
	}
	want := power.Inventory{
		BIOSVersion: "2.4.1", Health: ok, ProcessorCount: 1, ProcessorModel: "Lab CPU 16", MemoryGiB: 64,
		Processors: []power.Processor{{ID: "CPU1", Type: "CPU", Model: "Lab CPU 16", Cores: 16, Threads: 32, MaxSpeedMHz: 3500, Health: ok}},
		Memory: []power.MemoryModule{
			{ID: "A1", Slot: "DIMM A1", Type: "DDR5", Manufacturer: "Lab", PartNumber: "M64", Serial: "M-1", CapacityMiB: 65536, SpeedMHz: 4800, Health: ok},
		},
		Drives: []power.Drive{drive("0"), drive("1")},
		Volumes: []power.Volume{
			{ID: "1", Controller: "RAID1", Name: "1", RAIDType: "RAID1", CapacityBytes: capacity, DriveIDs: []string{"0", "1"}, Health: ok},
		},
		NICs:     []power.NIC{{ID: "1", Name: "1", MAC: mac}},
		Firmware: []power.FirmwareVersion{{ID: "BIOS", Name: "BIOS", Version: "2.4.1"}, {ID: "BMC", Name: "BMC", Version: "1.0.0"}},
	}
	for _, q := range []quirks{{}, {IgnoresExpand: true}, {RefusesExpand: 400}, {PagedMembers: true}, {TrailingSlash: true}} {
		got, err := startWith(t, q).inventory(power.Sections()...)
		expect.NoError(t, err)
		want.Identity = got.Identity
		expect.Equal(t, "the inventory", got, want)
	}
}

func TestInventoryReadsOnlyTheChosenSections(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	got, err := r.inventory(power.SectionMemory)
	expect.NoError(t, err)
	expect.Equal(t, "the sections", sizesOf(got), "- 1 - - - -")
	unwanted := regexp.MustCompile(`Storage|Processors|UpdateService|Memory/`)
	for _, request := range r.tap.Requests() {
		if unwanted.MatchString(request.Path) {
			t.Errorf("it read %s", request.Path)
		}
	}
}

func TestSectionThatIsWithheldIsNilAndOneThatFailsIsAnError(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{Unlicensed: []string{"Storage", "UpdateService"}})
	got, err := r.inventory(power.Sections()...)
	expect.NoError(t, err)
	expect.Equal(t, "the sections", sizesOf(got), "1 1 - - 1 -")

	r = startWith(t, quirks{})
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if strings.HasSuffix(request.Path, "/Drives/1") {
			return fault.ServerError
		}
		return fault.None
	})
	_, err = r.inventory(power.SectionDrives)
	expect.Error(t, err, "reading the drives", power.ErrBusy)
}

// sizesOf counts the processors, memory modules, drives, volumes, NICs and firmware. A dash is a section that is nil.
func sizesOf(i power.Inventory) string {
	return strings.Join([]string{sizeOf(i.Processors), sizeOf(i.Memory), sizeOf(i.Drives), sizeOf(i.Volumes), sizeOf(i.NICs), sizeOf(i.Firmware)}, " ")
}

func sizeOf[T any](section []T) string {
	if section == nil {
		return "-"
	}
	return fmt.Sprint(len(section))
}

// eachTree runs a test against a BMC that serves each captured tree.
func eachTree(t *testing.T, test func(r *rig, name string)) {
	t.Parallel()
	data := os.Getenv("FOREMAN_TEST_DATA")
	if data == "" {
		t.Skip("set FOREMAN_TEST_DATA to a folder whose redfish/ holds trees in DMTF's mockup form")
	}
	for name, tree := range trees {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, redfishbmc.Config{Tree: os.DirFS(filepath.Join(data, "redfish", name))})
			if tree.system != "" {
				r.endpoint = endpointAt(t, r.bmc.Address()+"/redfish/v1/Systems/"+tree.system)
			}
			test(r, name)
		})
	}
}

// No capture has the members of Processors or Memory.
var inventories = map[string]string{
	"dell-m640-idrac9-3.34":   "- - - - 0 - |  | ok | 0 CPUs, 0 GiB",
	"dell-r750-idrac9-7.10":   "- - 2 0 4 17 | 1.13.2 | critical | 2 CPUs, 128 GiB",
	"dell-r820-idrac7-2.65":   "- - - - - - | 2.7.0 | warning | 4 CPUs, 476.837376 GiB",
	"gigabyte-h262-ami-12.84": "- - 1 - 3 3 | C27 | ok | 2 CPUs, 244 GiB",
	"hpe-bl460c-ilo5-1.45":    "- - - - 2 - | I41 v2.10 (05/21/2019) | ok | 2 CPUs, 128 GiB",
	"hpe-cray-ex425":          "- - - - 2 8 | ex425.bios-1.6.3 | ok | 2 CPUs, 256 GiB",
	"hpe-dl360g12-ilo7-1.14":  "- - 2 0 2 16 | U68 v1.40 (05/22/2025) | ok | 2 CPUs, 256 GiB",
	"hpe-dl380a-ilo6-1.66":    "- - 7 1 2 33 | U58 v2.44 (01/17/2025) | ok | 2 CPUs, 512 GiB",
	"hpe-dl385-ilo5-2.72":     "- - 18 1 7 47 | A42 v2.60 (08/11/2022) | critical | 2 CPUs, 1024 GiB",
	"intel-s2600bp-1.93":      "- - - - 0 - | SE5C620.86B.02.01.0008.C0001.031920191559 | ok | 2 CPUs, 48 GiB",
	"lenovo-sr670v2-xcc-2.83": "- - 4 0 4 40 | U8E122J | ok | 2 CPUs, 1024 GiB",
	"nvidia-dgx-h100":         "- - 10 - 5 66 | 1.1.3 | ok | 2 CPUs, 2048 GiB",
	"nvidia-gb200":            "- - 9 - - 30 |  | ok | 2 CPUs, 960 GiB",
	"openbmc-2.15":            "- - 0 - - 1 |  | ok | 0 CPUs, 0 GiB",
	"supermicro-sys510t":      "- - - - - - | 2.0 | critical | 1 CPUs, 64 GiB",
	"supermicro-sys821ge":     "- - 8 - 11 99 | 1.4 | ok | 2 CPUs, 2048 GiB",
	"supermicro-x10sdv":       "- - - - 4 - | 1.2 | ok | 1 CPUs, 64 GiB",
}

func TestInventoriesOfRealBMCs(t *testing.T) {
	eachTree(t, func(r *rig, name string) {
		got, err := r.inventory(power.Sections()...)
		expect.NoError(r, err)
		summary := fmt.Sprintf("%s | %s | %s | %d CPUs, %g GiB", sizesOf(got), got.BIOSVersion, got.Health, got.ProcessorCount, got.MemoryGiB)
		expect.Equal(r, "the inventory", summary, inventories[name])
		for _, drive := range got.Drives {
			expect.Equal(r, "drive "+drive.ID+" is described", drive.Model != "" && drive.CapacityBytes > 1e11, true)
		}
	})
}
