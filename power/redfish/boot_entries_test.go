package redfish_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

const optionsPath = systemPath + "/BootOptions"

// treeWithOption has one boot entry, which is disabled. Without option, it is listed and missing.
func treeWithOption(t *testing.T, option map[string]any) fstest.MapFS {
	t.Helper()
	type object = map[string]any
	link := func(path string) object { return object{"@odata.id": path} }
	resources := map[string]object{
		"/redfish/v1":         {},
		"/redfish/v1/Systems": {"Members": []object{link(systemPath)}},
		systemPath:            {"Boot": object{"BootOptions": link(optionsPath)}},
		optionsPath:           {"Members": []object{link(optionsPath + "/1")}},
	}
	if option != nil {
		option["BootOptionEnabled"] = false
		resources[optionsPath+"/1"] = option
	}
	tree := fstest.MapFS{}
	for path, resource := range resources {
		text, err := json.Marshal(resource)
		expect.NoError(t, err)
		tree[path[1:]+"/index.json"] = &fstest.MapFile{Data: text}
	}
	return tree
}

func TestWhichBootEntriesAreInstalledSystems(t *testing.T) {
	t.Parallel()
	const (
		gpt  = "HD(1,GPT,00000000-0000-4000-8000-000000000001,0x800,0x100000)"
		pci  = "PciRoot(0x0)/Pci(0x14,0x0)/"
		disk = pci + "Sata(0x0,0xFFFF,0x0)"
		usb  = pci + "USB(0x1,0x0)/"
	)
	for _, entry := range []struct {
		name, path string
		installed  bool
	}{
		{"Anything", gpt + `/\EFI\redhat\shimx64.efi`, true},
		{"UEFI OS", gpt + `/\EFI\BOOT\BOOTX64.EFI`, true},
		{"Partition", disk + "/HD(1,MBR,0x1234,0x800,0x1000)", true},
		{"On an SD card", usb + gpt + `/\EFI\VMware\safeboot64.efi`, true},
		{"Hidden", "VenHw(99E275E7-75A0-4B37-A2E6-C5385E6C00CB)", true},
		{"Windows Boot Manager", "", true},
		{"ubuntu", "", true},
		{"AlmaLinux", "VenHw_00000000", true},
		{"Red Hat VirtIO disk", disk, false},
		{"Virtual disk", usb + gpt + `/\EFI\BOOT\BOOTX64.EFI`, false},
		{"Virtual CD", usb + `CDROM(0x1,0x10,0x20)/\EFI\redhat\grubx64.efi`, false},
		{"HTTP", pci + "MAC(020000000001,0x1)/IPv4(0.0.0.0)/Uri(http://boot.example.test/EFI/redhat/shimx64.efi)", false},
		{"Diagnostics", gpt + `/\EFI\Dell\diags.efi`, false},
		{"UEFI PXE IPv4 Red Hat adapter", "", false},
		{"UEFI: Built-in EFI Shell", "", false},
		{"HardDisk", "VenHw_00000000", false},
	} {
		r := start(t, redfishbmc.Config{Tree: treeWithOption(t, map[string]any{"DisplayName": entry.name, "UefiDevicePath": entry.path})})
		name, err := r.open().InstalledSystem(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, entry.name+" is an installed system", name == entry.name, entry.installed)
	}
}

func TestInstalledSystemFollowsTheMachine(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		quirks   quirks
		want     string
		requests int
	}{
		"expands":        {quirks{}, "ubuntu", 1},
		"ignores expand": {quirks{IgnoresExpand: true}, "ubuntu", 4},
		"refuses expand": {quirks{RefusesExpand: http.StatusNotImplemented}, "ubuntu", 5},
		"pages":          {quirks{PagedMembers: true}, "ubuntu", 5},
		"trailing slash": {quirks{TrailingSlash: true}, "ubuntu", 1},
		"no collection":  {quirks{NoBootOptions: true}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startWith(t, test.quirks)
			d := r.open()
			found, err := d.InstalledSystem(t.Context())
			expect.NoError(t, err)
			expect.Equal(t, "the system on a new machine", found, "")

			r.machine.SetBootEntry("ubuntu")
			before := len(r.tap.Requests())
			found, err = d.InstalledSystem(t.Context())
			expect.NoError(t, err)
			expect.Equal(t, "the installed system", found, test.want)
			expect.Equal(t, "requests", len(r.tap.Requests())-before, test.requests)
		})
	}
}

func TestUnreadBootEntriesAreAnError(t *testing.T) {
	t.Parallel()
	_, err := startWith(t, quirks{Unlicensed: []string{"BootOptions"}}).open().InstalledSystem(t.Context())
	expect.Error(t, err, "reading the boot entries", power.ErrUnsupported)

	_, err = start(t, redfishbmc.Config{Tree: treeWithOption(t, nil)}).open().InstalledSystem(t.Context())
	expect.Error(t, err, "404")

	r := startWith(t, quirks{})
	r.tap.Inject(func(request fault.Request) fault.Fault {
		if strings.Contains(request.Path, "BootOptions") {
			return fault.ServerError
		}
		return fault.None
	})
	_, err = r.open().InstalledSystem(t.Context())
	expect.Error(t, err, "503", power.ErrBusy)
}

func TestSerialAfterStateCostsNoRequest(t *testing.T) {
	t.Parallel()
	r := startWith(t, quirks{})
	d := r.open()
	r.wantState(d, power.Off)
	before := len(r.tap.Requests())
	identity, unread := d.Serial(t.Context())
	expect.Equal(t, "what was not read", unread, power.Unread{})
	expect.Equal(t, "the serial number and UUID", identity.Serial+" "+identity.UUID, "SN-node "+strings.ToLower(r.machine.UUID))
	expect.Equal(t, "requests", len(r.tap.Requests()), before)
}
