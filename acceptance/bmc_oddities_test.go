package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccBMCsWithAPartialIdentityInstallAndReinstall(t *testing.T) {
	const onAdapter, dell, broken = "node01", "node02", "node03"
	quirks := map[string]redfishbmc.Quirks{onAdapter: {NICOnAdapter: true}, dell: {Manufacturer: "Dell Inc.", SKU: "7XK4Q93"}}
	r := startRack(t, testlab.Options{Machines: 3, BMC: testlab.Redfish, EachRedfish: func(config *redfishbmc.Config) {
		config.Quirks = quirks[config.Machine.Name]
	}})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == broken && (strings.Contains(request.Path, "/Managers") || strings.Contains(request.Path, "/EthernetInterfaces")) {
			return fault.ServerError
		}
		return fault.None
	})
	r.Host(dell).BMCArguments = `serial = "7xk4q93"`
	r.Host(broken).BMCArguments = r.serial(broken)
	r.setTokens("1")
	r.install()
	r.setTokens("2", consent)
	r.install()
	r.expectErasures(1, 1, 1)
}

func TestAccAVirtualBMCGetsItsBootDeviceBack(t *testing.T) {
	r := startRack(t, testlab.Options{Machines: 1, BMC: testlab.Redfish, InstallTime: -1, EachRedfish: func(config *redfishbmc.Config) {
		config.Quirks.Virtual = true
	}})
	node := r.Node("node01")
	expectDiskFirst := func(installs int) {
		t.Helper()
		r.expectCount(node.Name, machine.InstallStarted, installs)
		if got := node.Override().Device; got != machine.Disk {
			t.Fatalf("its boot device is %q", got)
		}
	}
	r.setTokens("1")
	r.Apply()
	expectDiskFirst(1)
	r.awaitInstalls()

	// The provider dies between the power-on and the write that puts the disk back.
	r.setTokens("2", consent)
	r.applyWith(func(request fault.Request) bool { return strings.Contains(request.Body, `"Hdd"`) }, killProvider)
	r.Apply()
	expectDiskFirst(2)
}
