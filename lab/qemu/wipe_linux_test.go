package qemu

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"os"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

const wipeConfiguration = `
variable "mac" {}
variable "bmc_address" {}
variable "kernel_options" {}
variable "script_option" { default = "netscript" }
variable "ticket" { default = 1 }
variable "install" { default = false }

data "foreman_hostgroup" "lab" { title = var.hostgroup }

module "wipe" {
  source         = "./wipe"
  medium_url     = "` + mediumInGuest + `"
  kernel_options = var.kernel_options
  script_option  = var.script_option
}

resource "foreman_host" "guest" {
  name         = "guest"
  hostgroup_id = data.foreman_hostgroup.lab.id
  interfaces   = { eth0 = { mac = var.mac, primary = true, provision = true } }
}

resource "foreman_disk_wipe" "guest" {
  count              = var.install ? 0 : 1
  host_id            = foreman_host.guest.id
  bmc                = { address = var.bmc_address }
  operatingsystem_id = module.wipe.operatingsystem_id
  allow_erase        = "` + guestSerial + `"
  triggers           = { ticket = var.ticket }
  timeouts           = { create = "5m", update = "5m" }
}

resource "foreman_build_token" "guest" {
  count   = var.install ? 1 : 0
  host_id = foreman_host.guest.id
  bmc     = { address = var.bmc_address }
}
`

// secret fills the disks. Their size is no multiple of the script's blocks.
var secret = bytes.Repeat([]byte("CUSTOMER RECORD\n"), (3<<20+512)/16)

// startWipeRig returns a rig whose workspace wipes the guest with the shipped module.
func startWipeRig(t *testing.T) rig {
	r := startLinuxRig(t)
	r.workspace.CopyModule("modules/wipe", "wipe")
	r.workspace.Write(wipeConfiguration)
	r.workspace.Set("kernel_options", kernelOptions)
	r.workspace.Run("get")
	return r
}

func holdsSecret(t *testing.T, disk string) bool {
	t.Helper()
	content, err := os.ReadFile(disk)
	check(t, err)
	return bytes.Contains(content, []byte("CUSTOMER"))
}

func (r rig) expectWiped(t *testing.T, want map[string]string, disks ...string) {
	t.Helper()
	got := map[string]string{}
	for serial, disk := range r.workspace.Resource("foreman_disk_wipe.guest[0]").Get("disks").By("serial") {
		got[serial] = fmt.Sprint(disk.Get("method").String(), " of ", disk.Get("size_bytes").Int())
	}
	for serial, method := range want {
		want[serial] = fmt.Sprint(method, " of ", len(secret))
	}
	if !maps.Equal(got, want) {
		t.Errorf("the wipe reports the disks %v, want %v", got, want)
	}
	for _, disk := range disks {
		if holdsSecret(t, disk) {
			t.Errorf("%s still holds its data", disk)
		}
	}
	if r.guest.IsOn() {
		t.Error("the guest is still on")
	}
}

func TestLinuxWipesTwoDisksAndIsThenInstalledWithNoConsent(t *testing.T) {
	r := startWipeRig(t)
	system, data := r.guest.addDisk("system", "virtio-blk-pci,bootindex=1", secret), r.guest.addDisk("data", "nvme", secret)
	r.guest.PowerOn()

	r.workspace.Apply()
	r.expectWiped(t, map[string]string{"system": "overwrite", "data": "nvme-format"}, system, data)
	r.workspace.ExpectEmptyPlan()

	r.workspace.Set("install", true)
	r.workspace.Apply()
	r.expectStartFromDisk(t)
}

// lyingDrives runs the wipe script with an hdparm whose drives say that they erase themselves, and do not.
const lyingDrives = `
cat >/bin/hdparm <<'END'
#!/bin/sh
echo 'BLOCK_ERASE_EXT command. Last Sanitize Operation Completed Without Error'
END
wget -q -O /tmp/wipe "$next" && sh /tmp/wipe
`

func TestLinuxWipeBelievesOnlyWhatItReadsBack(t *testing.T) {
	r := startWipeRig(t)
	r.routes.HandleFunc("/lying-drives", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, lyingDrives) })
	r.workspace.Set("kernel_options", kernelOptions+" netscript=http://"+foremanInGuest+"/lying-drives")
	r.workspace.Set("script_option", "next")
	liar, readOnly := r.guest.addDisk("liar", "ide-hd", secret), r.guest.addDisk("locked", "virtio-blk-pci", secret)
	r.guest.disks[len(r.guest.disks)-3] += ",readonly=on"

	r.workspace.ApplyFails("did not succeed", "vda could not be erased", "Erased: sda")
	if holdsSecret(t, liar) || !holdsSecret(t, readOnly) || !r.guest.hasPrinted("|overwrite|liar") {
		t.Error("want the drive that lied overwritten, and the read-only one as it was")
	}
	r.workspace.Set("install", true)
	r.workspace.PlanFails("is in use", "no wipe of it has been seen to succeed")
}

// A MAC that is mistyped brings the script to another machine.
func TestLinuxWipeLeavesAnotherMachineAlone(t *testing.T) {
	r := startWipeRig(t)
	r.guest.serial = "OTHER-9"
	disk := r.guest.addDisk("system", "virtio-blk-pci,bootindex=1", append([]byte(bootSector()), secret...))

	r.workspace.ApplyFails("did not succeed", "another serial number: OTHER-9")
	acctest.Eventually(t, "the guest is back in its own system", func() bool { return r.guest.hasPrinted(diskGreeting) })
	if !holdsSecret(t, disk) {
		t.Error("the disk has lost its data")
	}
}
