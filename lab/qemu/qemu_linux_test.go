package qemu

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/ipmisim"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/power"
)

const configuration = `
variable "mac" {}
variable "bmc_address" {}
variable "console" { default = false }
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
  console  = var.console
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

// rig is a guest behind ipmi_sim, and a workspace that installs it.
type rig struct {
	lab            *acctest.Lab
	guest          *guest
	workspace      *acctest.Workspace
	callsFromGuest func() []string
	// routes is all that the guest can reach.
	routes *http.ServeMux
}

func startRig(t *testing.T, firmware power.Firmware, template string) rig {
	acctest.NeedsStandIn(t)
	acctest.NeedsIPMISim(t)
	l := acctest.StartLab(t, testlab.Options{})
	addTemplate(l, "iPXE", template)
	l.Admin.Put("/api/settings/unattended_url", fields{"setting": fields{"value": "http://" + foremanInGuest}})
	routes := http.NewServeMux()
	port, callsFromGuest := openToGuest(t, l, routes)
	guest := newGuest(t, firmware, port)
	bmc, err := ipmisim.Start(ipmisim.Config{
		Machine: guest.machine, Chassis: guest, Username: testlab.BMCUsername, Password: testlab.BMCPassword, Dir: t.TempDir(),
	})
	check(t, err)
	t.Cleanup(bmc.Close)

	w := l.Workspace(configuration)
	w.Set("mac", guestMAC)
	w.Set("bmc_address", bmc.Address())
	return rig{l, guest, w, callsFromGuest, routes}
}

// askingInstaller stops at a menu, which it draws by moving the cursor, with the build token in its title.
const askingInstaller = `#!ipxe
menu <%= foreman_url('built') %>
item first Install on the first disk
item second Install on the second disk
choose disk
`

func TestQEMUsLastScreenIsInTheError(t *testing.T) {
	r := startRig(t, power.Legacy, askingInstaller)
	r.workspace.Set("console", true)
	apply := r.workspace.Start("apply")
	apply.Until("the guest shows its menu", func() bool { return r.guest.hasPrinted("second disk") })
	token := r.lab.Admin.Host("guest").Get("token").String()
	report := httptest.NewRequest(http.MethodPost, "/unattended/failed?token="+token, strings.NewReader("no answer"))
	r.lab.Direct.ServeHTTP(httptest.NewRecorder(), report)

	apply.Wait().Failed("The last screen of the serial console", "/unattended/built?token=", "Install on the first disk", "Install on the second disk").
		ExpectHidden(token[:8], token[len(token)-8:], "Booting from ROM")
}

func bootFromTheNetworkOnce(t *testing.T, firmware power.Firmware) {
	r := startRig(t, firmware, installer)
	w, guest, callsFromGuest := r.workspace, r.guest, r.callsFromGuest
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
	acctest.Eventually(t, "the guest boots from its disk", func() bool { return guest.hasPrinted(diskGreeting) })
	if got := callsFromGuest(); !slices.Equal(got, want) || guest.bootCount() != 2 {
		t.Fatalf("after %d boots the firmware has asked Foreman for %q, want 2 boots and %q", guest.bootCount(), got, want)
	}
}

type fields = map[string]any

// addTemplate gives the lab's operating system a default template of a kind that it has none of.
func addTemplate(l *acctest.Lab, kindName, script string) {
	system := l.Seed().OperatingSystemID
	kind := l.Admin.Get("/api/template_kinds?per_page=100").Get("results").By("name")[kindName].Get("id").Int()
	template := l.Admin.Post("/api/provisioning_templates", fields{"provisioning_template": fields{
		"name": "Guest " + kindName, "template": script, "template_kind_id": kind, "operatingsystem_ids": []int{system},
	}})
	l.Admin.Post(fmt.Sprintf("/api/operatingsystems/%d/os_default_templates", system), fields{"os_default_template": fields{
		"template_kind_id": kind, "provisioning_template_id": template.Get("id").Int(),
	}})
}

// openToGuest gives Foreman a port that only the guest uses, and records what arrives there.
// The port also serves the guest's Linux, as a mirror would.
func openToGuest(t *testing.T, l *acctest.Lab, routes *http.ServeMux) (port string, calls func() []string) {
	var (
		mu   sync.Mutex
		seen []string
	)
	if medium := os.Getenv(mediumVariable); medium != "" {
		routes.Handle("/medium/", http.StripPrefix("/medium", http.FileServer(http.Dir(medium))))
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.URL.RequestURI())
		mu.Unlock()
		l.Direct.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	check(t, err)
	return address.Port(), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}
