package qemu

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/power"
)

const configuration = `
variable "mac" {}
variable "bmc_address" {}
variable "power" { default = "on" }

data "foreman_hostgroup" "lab" { title = var.hostgroup }

resource "foreman_host" "guest" {
  name         = "guest"
  hostgroup_id = data.foreman_hostgroup.lab.id
  interfaces   = { eth0 = { mac = var.mac, primary = true, provision = true } }
}

resource "foreman_build_token" "guest" {
  host_id  = foreman_host.guest.id
  bmc      = { address = var.bmc_address }
  triggers = { release = "1" }
}

resource "foreman_host_ready" "guest" {
  host_id  = foreman_build_token.guest.host_id
  build_id = foreman_build_token.guest.id
  timeouts = { create = "4m" }
}

resource "foreman_power_state" "guest" {
  host_id  = foreman_host_ready.guest.host_id
  bmc      = { address = var.bmc_address }
  state    = var.power
  shutdown = "force"
}
`

// installer is Foreman's iPXE template. It has nothing to install, and reports back at once.
const installer = "#!ipxe\nimgfetch <%= foreman_url('built') %>\nexit 1\n"

// These are not named TestAcc, because one CLI is enough for them.
func TestQEMUBootsFromTheNetworkOnceUnderBIOS(t *testing.T) { bootFromTheNetworkOnce(t, power.Legacy) }

func TestQEMUBootsFromTheNetworkOnceUnderUEFI(t *testing.T) {
	if !acctest.Soaking() {
		t.Skip("slow: set FOREMAN_SOAK=1")
	}
	bootFromTheNetworkOnce(t, power.UEFI)
}

func bootFromTheNetworkOnce(t *testing.T, firmware power.Firmware) {
	acctest.NeedsStandIn(t)
	acctest.NeedsIPMISim(t)
	l := acctest.StartLab(t, testlab.Options{})
	addInstaller(l)
	port, callsFromGuest := openToGuest(t, l)
	guest := newGuest(t, firmware, port)
	bmc, err := ipmisim.Start(ipmisim.Config{
		Machine: machine.New(machine.Config{Name: "guest", Serial: "QEMU-1"}), Chassis: guest,
		Username: testlab.BMCUsername, Password: testlab.BMCPassword, Dir: t.TempDir(),
	})
	check(t, err)
	t.Cleanup(bmc.Close)

	w := l.Workspace(configuration)
	w.Set("mac", guestMAC)
	w.Set("bmc_address", bmc.Address())
	w.Apply()
	want := []string{
		"/unattended/iPXE?mac=" + url.QueryEscape(guestMAC),
		"/unattended/built?token=" + w.Resource("foreman_build_token.guest").Get("token").String(),
	}
	if got := callsFromGuest(); !slices.Equal(got, want) {
		t.Fatalf("the firmware asked Foreman for %q, want %q", got, want)
	}

	for _, state := range []string{"off", "on"} {
		w.Set("power", state)
		w.Apply()
	}
	// A network boot would have come before the disk.
	acctest.Eventually(t, "the guest boots from its disk", guest.bootedFromDisk)
	if got := callsFromGuest(); !slices.Equal(got, want) || guest.bootCount() != 2 {
		t.Fatalf("after %d boots the firmware has asked Foreman for %q, want 2 boots and %q", guest.bootCount(), got, want)
	}
}

func addInstaller(l *acctest.Lab) {
	type fields = map[string]any
	system := l.Seed().OperatingSystemID
	kind := l.Admin.Get("/api/template_kinds?per_page=all").Get("results").By("name")["iPXE"].Get("id").Int()
	template := l.Admin.Post("/api/provisioning_templates", fields{"provisioning_template": fields{
		"name": "Guest installer", "template": installer, "template_kind_id": kind, "operatingsystem_ids": []int{system},
	}})
	l.Admin.Post(fmt.Sprintf("/api/operatingsystems/%d/os_default_templates", system), fields{"os_default_template": fields{
		"template_kind_id": kind, "provisioning_template_id": template.Get("id").Int(),
	}})
	l.Admin.Put("/api/settings/unattended_url", fields{"setting": fields{"value": "http://" + foremanInGuest}})
}

// openToGuest gives Foreman a port that only the guest uses, and records what arrives there.
func openToGuest(t *testing.T, l *acctest.Lab) (port string, calls func() []string) {
	var (
		mu   sync.Mutex
		seen []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.URL.RequestURI())
		mu.Unlock()
		l.Direct.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	check(t, err)
	return address.Port(), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}
