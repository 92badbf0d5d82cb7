package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/power"
)

// scriptedHost is a running host behind Foreman's power API.
type scriptedHost struct {
	// effects says what each action does: "ask" or "cut". Any other action fails, as a method that the VM lacks does.
	effects map[string]string
	// stopping is the number of readings for which the VM is on its way down.
	stopping int
	vm, boot string
	seen     []string
}

func (s *scriptedHost) serve(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Action string `json:"power_action"`
	}
	if r.Body != nil {
		_ = json.NewDecoder(r.Body).Decode(&body) // only a command has one
	}
	reply := func(text string) { foremantest.Reply(w, http.StatusOK, text) }
	switch {
	case strings.HasSuffix(r.URL.Path, "/boot"):
		reply(`{"boot":` + s.boot + `}`)
	case strings.HasSuffix(r.URL.Path, "/vm_compute_attributes") && s.vm != "":
		reply(s.vm)
	case strings.HasSuffix(r.URL.Path, "/vm_compute_attributes"):
		foremantest.Reply(w, http.StatusForbidden, `{"error":{"message":"Access denied"}}`)
	case r.Method == http.MethodGet && len(s.seen) == 0:
		reply(`{"state":"on"}`)
	case r.Method == http.MethodGet:
		reply(`{"state":"off"}`)
	case body.Action == "status" && s.stopping > 0:
		s.stopping--
		reply(`{"power":"powering_down"}`)
	case body.Action == "status":
		reply(`{"power":"stopped"}`)
	case s.effects[body.Action] != "":
		s.seen = append(s.seen, s.effects[body.Action])
		reply(`{"power":{}}`)
	default:
		foremantest.Reply(w, http.StatusInternalServerError, `{"error":{"message":"undefined method"}}`)
	}
}

func (s *scriptedHost) open(t *testing.T, hypervisor foreman.Hypervisor) *Machine {
	t.Helper()
	machines := &Machines{Foreman: hosts.New(foreman.New(foreman.Config{
		URL: &url.URL{Scheme: "https", Host: "foreman.test"}, Username: "admin", Password: foremantest.Password,
		Transport: foremantest.Transport(foremantest.AfterLogin(s.serve)),
	}))}
	host := &foreman.Host{ID: 1}
	if hypervisor != "" {
		host.ComputeResourceID, host.UUID, host.Hypervisor = 1, "vm", hypervisor
	}
	route, err := machines.Route(host, Settings{Address: address(t, "foreman://")})
	if err != nil {
		t.Fatal(err)
	}
	opened, err := machines.Open(t.Context(), route, ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func TestEachHypervisorGetsACommandThatItHas(t *testing.T) {
	const refused = ""
	for _, test := range []struct {
		hypervisor                  foreman.Hypervisor
		vm, off, poweroff           string
		graceful, thenForce, forced string
	}{
		{"libvirt", "", "ask", "cut", "ask", "ask", "cut"},
		{"vmware", `{"tools_state":"toolsOld"}`, "ask", "cut", "ask", "ask", "cut"},
		{"vmware", `{"tools_state":"toolsNotRunning"}`, "cut", "cut", refused, "cut", "cut"},
		{"vmware", "", "cut", "cut", refused, "cut", "cut"},
		{"ovirt", "", "cut", "ask", "ask", "ask", "cut"},
		{"proxmox", "", "cut", "", refused, refused, "cut"},
		{"EC2", "", "ask, then cut", "cut", refused, "ask, then cut", "cut"},
		{"openstack", "", "ask, then cut", "", refused, "ask, then cut", "ask, then cut"},
		{"azurerm", "", "ask, then cut", "", refused, "ask, then cut", "ask, then cut"},
		{"gce", "", "ask, then cut", "", refused, "ask, then cut", "ask, then cut"},
		{"kubevirt", "", "ask, then cut", "ask, then cut", refused, "ask, then cut", "ask, then cut"},
		{"xenserver", "", "ask, then cut", "", refused, "ask, then cut", "ask, then cut"},
		{"newplugin", "", "cut", "", refused, refused, "cut"},
	} {
		for how, want := range map[power.Shutdown]string{power.Graceful: test.graceful, power.GracefulThenForce: test.thenForce, power.Force: test.forced} {
			synctest.Test(t, func(t *testing.T) {
				host := &scriptedHost{vm: test.vm, effects: map[string]string{"off": test.off, "poweroff": test.poweroff}}
				opened := host.open(t, test.hypervisor)
				err := opened.CheckShutdown(t.Context(), how)
				if err == nil {
					err = opened.TurnOff(t.Context(), how, power.Limits{})
				}
				if got := strings.Join(host.seen, " + "); got != want || (err != nil) != (want == refused) {
					t.Errorf("%s %s, %s: the VM saw %q, want %q. The error: %v", test.hypervisor, test.vm, how, got, want, err)
				}
			})
		}
	}
}

func TestToolsThatStopAfterTheCheckCostNoPower(t *testing.T) {
	host := &scriptedHost{vm: `{"tools_state":"toolsOk"}`, effects: map[string]string{"off": "cut"}}
	opened := host.open(t, foreman.VMware)
	checked := opened.CheckShutdown(t.Context(), power.Graceful)
	host.vm = `{"tools_state":"toolsNotRunning"}`
	if err := opened.TurnOff(t.Context(), power.Graceful, power.Limits{}); checked != nil || !errors.Is(err, ErrVMShutdown) || len(host.seen) > 0 {
		t.Errorf("the check gave %v and the shutdown %v, and the VM saw %v", checked, err, host.seen)
	}
}

func TestVMThatIsStoppingIsNotYetOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &scriptedHost{stopping: 3, effects: map[string]string{"poweroff": "ask"}}
		if err := host.open(t, foreman.OVirt).TurnOff(t.Context(), power.Graceful, power.Limits{}); err != nil || host.stopping > 0 {
			t.Errorf("it returned %v with %d readings to go", err, host.stopping)
		}
	})
}

func TestBootOrderOfAnInstalledVM(t *testing.T) {
	for want, vms := range map[string][]string{
		"boots": {
			`{"boot_order":["network","disk"],"firmware":"efi"}`, `{"boot_order":["cdrom","hd"]}`, `{"boot_order":[],"firmware":"bios"}`, "",
			`{"config_attributes":{"boot":"order=net0;scsi0","bios":"ovmf"}}`, `{"config_attributes":{"boot":"ncd"}}`,
		},
		"refused": {
			`{"boot_order":["hd"]}`, `{"boot_order":["disk","network"],"firmware":"efi"}`,
			`{"config_attributes":{"boot":"order=scsi0;net0"}}`, `{"config_attributes":{"boot":"cdn"}}`,
		},
		"doubtful": {`{"boot_order":[],"firmware":"efi"}`, `{"config_attributes":{"bios":"ovmf"}}`},
	} {
		for _, vm := range vms {
			doubtful, err := (&scriptedHost{vm: vm}).open(t, foreman.VMware).CheckBootOrder(t.Context(), false)
			if doubtful != (want == "doubtful") || errors.Is(err, ErrVMBoot) != (want == "refused") {
				t.Errorf("%s: doubtful is %t and the error %v, want %s", vm, doubtful, err, want)
			}
		}
	}
	if doubtful, err := (&scriptedHost{}).open(t, foreman.OVirt).CheckBootOrder(t.Context(), true); !doubtful || err != nil {
		t.Errorf("with a UEFI loader and no order, doubtful is %t and the error %v", doubtful, err)
	}
	if err := (&scriptedHost{}).open(t, foreman.OpenStack).CheckBoot(t.Context(), power.Boot{Device: power.Network}); !errors.Is(err, ErrVMBoot) {
		t.Errorf("a network boot on OpenStack gave %v", err)
	}
}

func TestOnlyFalseOrAnErrorFailsABootThroughTheProxy(t *testing.T) {
	result := func(value string) string { return fmt.Sprintf(`{"action":"pxe","result":%s}`, value) }
	good := []string{result("true"), result("null"), result(`{"device":"pxe","reboot":null,"persistent":null}`), "true"}
	for _, reply := range slices.Concat(good, []string{result("false"), "false", "null", `{"error":"pxe is not a valid boot device"}`}) {
		err := (&scriptedHost{boot: reply}).open(t, "").SetNextBoot(t.Context(), power.Boot{Device: power.Network}, power.Limits{})
		if (err == nil) != slices.Contains(good, reply) {
			t.Errorf("%s gave %v", reply, err)
		}
	}
}
