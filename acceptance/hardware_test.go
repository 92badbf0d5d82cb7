package acceptance

import (
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const hardwareDataSources = `
variable "reads" { type = any }

data "foreman_hardware" "node" {
  for_each = var.reads
  bmc      = try(each.value.bmc, null)
  host_id  = try(each.value.host_id, null)
  sections = try(each.value.sections, null)

  lifecycle {
    postcondition {
      condition     = self.bios_version == try(each.value.bios_version, self.bios_version)
      error_message = "The BIOS is not at the baseline."
    }
  }
}`

func TestAccHardwareIsReadOverRedfishAndIPMI(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 4})
	ipmi, redfish, other := l.Node("node01"), l.Node("node02"), l.Node("node04")
	ipmi.AddToSEL(machine.MemoryError)
	redfish.AddToSEL(machine.PowerButton, machine.MemoryError)
	host := l.add("hosts", "host", `"name": "node02", "hostgroup_id": GROUP, "organization_id": 1, "location_id": 2, "mac": %q`, redfish.MAC)
	at := func(node *testlab.Node) bmcValue { return bmcValue{"address": node.BMC.Address()} }
	w := l.Workspace(hardwareDataSources)
	w.Set("reads", map[string]bmcValue{
		"ipmi":    {"bmc": at(ipmi)},
		"redfish": {"bmc": at(redfish), "host_id": host, "bios_version": "2.4.1"},
		"chosen":  {"bmc": at(other), "sections": []string{"drives", "events"}},
	})
	l.ExpectNoWrites(func() { w.Apply() })

	for key, want := range map[string]bmcValue{
		"ipmi":    {"serial": ipmi.Serial, "health": nil, "processors": nil, "drives": nil, "memory_gib": nil},
		"redfish": {"serial": redfish.Serial, "health": "ok", "bmc_version": "1.0.0", "processor_count": 1, "memory_gib": 64},
		"chosen":  {"bios_version": "2.4.1", "processors": nil, "firmware": nil, "events": "[]"},
	} {
		for attribute, value := range want {
			w.Resource(`data.foreman_hardware.node["` + key + `"]`).Get(attribute).Expect(value)
		}
	}
	read := w.Resource(`data.foreman_hardware.node["redfish"]`)
	read.Get("processors").By("id")["CPU1"].Get("cores").Expect(16)
	read.Get("memory").By("slot")["DIMM A1"].Get("capacity_mib").Expect(65536)
	read.Get("drives").By("serial")["D-1"].Get("capacity_bytes").Expect(960197124096)
	read.Get("volumes").By("raid_type")["RAID1"].Get("drive_ids").Expect(`["0","1"]`)
	read.Get("nics").By("id")["1"].Get("mac").Expect(redfish.MAC)
	read.Get("firmware").By("name")["BIOS"].Get("version").Expect("2.4.1")
	read.Get("events").By("id")["1"].Get("fault").Expect(false)
	read.Get("events").By("id")["2"].Get("fault").Expect(true)
	w.Resource(`data.foreman_hardware.node["ipmi"]`).Get("events").By("id")["1"].Get("fault").Expect(true)
	expectNoOpenOrFailedLogins(t, l.Lab)

	w.Set("reads", map[string]bmcValue{
		"old BIOS":        {"bmc": at(redfish), "bios_version": "2.5.0"},
		"another machine": {"bmc": at(other), "host_id": host},
		"through Foreman": {"bmc": bmcValue{"address": "foreman://"}, "host_id": host},
		"no machine":      {},
		"misspelt":        {"bmc": at(ipmi), "sections": []string{"disks"}},
	})
	w.Diagnostics("plan").ExpectErrorCount(5).ExpectError("not at the baseline").ExpectError("the host record has "+redfish.MAC).
		ExpectError("controls only the power").ExpectError("No machine is named").ExpectError(`"drives"`, `"disks"`)
}
