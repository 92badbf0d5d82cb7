package qemu

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/power"
)

const (
	// mediumVariable names the folder that scripts/guest has built.
	mediumVariable = "FOREMAN_TEST_GUEST"
	mediumInGuest  = "http://" + foremanInGuest + "/medium"
	kernelOptions  = "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check"
)

// bootLinux is an iPXE template that has the guest's Linux run the provisioning template.
const bootLinux = `#!ipxe
kernel ` + mediumInGuest + `/images/pxeboot/vmlinuz ` + kernelOptions + ` netscript=<%= foreman_url('provision') %>
initrd ` + mediumInGuest + `/images/pxeboot/initrd.img
boot
`

// startLinuxRig returns a rig whose installer writes a system to the first virtio disk.
func startLinuxRig(t *testing.T) rig {
	if os.Getenv(mediumVariable) == "" {
		t.Skip(`slow: run "make test-boot"`)
	}
	r := startRig(t, power.Legacy, bootLinux)
	script, err := os.ReadFile("testdata/install.sh.erb")
	check(t, err)
	defaults := r.lab.Admin.Get(fmt.Sprintf("/api/operatingsystems/%d/os_default_templates", r.lab.Seed().OperatingSystemID))
	id := defaults.Get("results").By("template_kind_name")["provision"].Get("provisioning_template_id").Int()
	r.lab.Admin.Put(fmt.Sprint("/api/provisioning_templates/", id), fields{"provisioning_template": fields{"template": string(script)}})
	r.guest.disks = nil
	return r
}

// addDisk gives the guest a writable disk, and returns its file. device is QEMU's, with its options.
func (g *guest) addDisk(name, device string, content []byte) string {
	path := filepath.Join(g.dir, name+".img")
	check(g.t, os.WriteFile(path, content, 0o600))
	g.disks = append(g.disks, "-drive", "if=none,format=raw,id="+name+",file="+name+".img", "-device", device+",drive="+name+",serial="+name)
	return path
}

// expectStartFromDisk waits for the system that the installer writes, which knows its host's name.
func (r rig) expectStartFromDisk(t *testing.T) {
	t.Helper()
	greeting := "This is " + r.lab.Admin.Host("guest").Get("name").String() + ", started from its disk"
	acctest.Eventually(t, "the guest starts from its disk", func() bool { return r.guest.hasPrinted(greeting) })
}

func TestLinuxInstallsOnABlankDiskAndRestartsFromIt(t *testing.T) {
	r := startLinuxRig(t)
	r.guest.addDisk("system", "virtio-blk-pci,bootindex=1", make([]byte, 1<<20))

	r.workspace.Apply()
	r.expectStartFromDisk(t)

	token := r.workspace.Resource("foreman_build_token.guest").Get("token").String()
	want := []string{"/unattended/iPXE?mac=" + url.QueryEscape(guestMAC), "/unattended/provision?token=" + token, "/unattended/built?token=" + token}
	if got := r.callsFromGuest(); !slices.Equal(got, want) || r.guest.bootCount() != 2 {
		t.Fatalf("after %d boots the guest has asked Foreman for %q, want 2 boots and %q", r.guest.bootCount(), got, want)
	}
	if host := r.lab.Admin.Host("guest"); host.Get("build").Bool() || host.Get("installed_at").String() == "" {
		t.Fatal("Foreman does not show the host as installed")
	}
	r.workspace.ExpectEmptyPlan()
}
