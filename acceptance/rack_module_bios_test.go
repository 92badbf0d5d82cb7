package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
)

func TestAccRackModuleSetsABIOSBaselineBeforeTheInstalls(t *testing.T) {
	l := startBIOSLab(t, redfishbmc.Quirks{BIOS: redfishbmc.BIOSJobs}, redfishbmc.Quirks{}, redfishbmc.Quirks{}, redfishbmc.Quirks{})
	baseline, own, exempt, adopted := l.Nodes[0], l.Nodes[1], l.Nodes[2], l.Nodes[3]
	factory := exempt.BIOS().Current
	adopted.PowerOn()
	w := rackModuleOn(l.Lab)
	write := func(entry, ownBIOS string) {
		w.WriteFile("zz.auto.tfvars", fmt.Sprintf(`
bios  = { attributes = { LogicalProc = "Disabled", BootDelay = 0 }, secure_boot = true, boot_first = [%s] }
adopt = ["node04"]
machines = {
  node01 = { mac = %q, bmc_address = %q }
  node02 = { mac = %q, bmc_address = %q, bios = %s }
  node03 = { mac = %q, bmc_address = %q, bios = { enabled = false } }
  node04 = { mac = %q, bmc_address = %q, interface = "eno1" }
}`, entry, baseline.MAC, baseline.BMC.Address(), own.MAC, own.BMC.Address(), ownBIOS, exempt.MAC, exempt.BMC.Address(), adopted.MAC, adopted.BMC.Address()))
	}
	write(`{ mac = "{mac}", title = "HTTP" }`, `{ secureboot = false }`)
	w.PlanFails(`boot_first of the rack: there is no key "title"`, `bios of node02: there is no key "secureboot"`)

	write(`{ mac = "{mac}" }`, `{ attributes = { BootDelay = null, PowerProfile = "Performance" }, secure_boot = false, boot_first = [] }`)
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1})
	with := func(profile, delay string) map[string]string {
		return map[string]string{"LogicalProc": "Disabled", "PowerProfile": profile, "BootDelay": delay, "SriovEnabled": "false"}
	}
	for index, want := range []machine.BIOS{
		{Attributes: with("Balanced", "0"), SecureBoot: true, NetworkFirst: true}, {Attributes: with("Performance", "5")}, factory, factory,
	} {
		if got := l.Nodes[index].BIOS(); !got.Current.Equal(want) || !got.Next.Equal(want) {
			t.Errorf("%s has %+v, want %+v", l.Nodes[index].Name, got, want)
		}
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
}
