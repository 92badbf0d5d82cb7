package live

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/seed"
	"terraform-provider-foreman/lab/standin"
)

// Hypervisor gives each of a tenant's VMs a simulated machine, since no guest boots under libvirt's test driver.
// It learns of VMs and of their power from Foreman, after each write that can change them.
type Hypervisor struct {
	tenant                             *Tenant
	resourceID, profileID, hostgroupID int

	mu             sync.Mutex
	all, destroyed []standin.VM
}

// vmHost is what Foreman says of a VM's host.
type vmHost struct {
	ID                     int
	Name, UUID, MAC, Token string
	Method                 string `json:"provision_method"`
}

// vmDetails is what libvirt says of a VM.
type vmDetails struct {
	CPUs   int
	Memory int `json:"memory_size"`
	Active bool
	NICs   []struct{ MAC, Type, Network, Bridge, Model string }
}

func (h *Hypervisor) path(uuid string) string {
	return strings.TrimSuffix(fmt.Sprintf("/api/compute_resources/%d/available_virtual_machines/%s", h.resourceID, uuid), "/")
}

func (h *Hypervisor) get(path string, into any) error {
	return h.tenant.API.Call(http.MethodGet, path, nil, into)
}

// follow is told of each write to the API, before its client is.
func (h *Hypervisor) follow(method string, segments []string, request []byte, reply string) {
	var err error
	switch {
	case method == http.MethodDelete && (segments[0] == hosts && len(segments) == 2 || slices.Contains(segments, "available_virtual_machines")):
		err = h.noteDestroyed()
	case segments[0] == hosts && len(segments) <= 2:
		var host vmHost
		if isHost := json.Unmarshal([]byte(reply), &host) == nil; isHost && host.UUID != "" {
			err = h.define(host)
		}
	case segments[0] == hosts && segments[2] == "power":
		err = h.followPower(segments[1], string(request))
	}
	if err != nil {
		log.Printf("lab: following the VMs of the real Foreman: %v", err)
	}
}

func (h *Hypervisor) define(host vmHost) error {
	if _, known := h.VM(host.UUID); known {
		return nil
	}
	var details vmDetails
	if err := h.get(h.path(host.UUID), &details); err != nil {
		return err
	}
	vm := standin.VM{Name: host.Name, UUID: host.UUID, ComputeResourceID: h.resourceID, CPUs: details.CPUs, MemoryBytes: details.Memory << 10}
	for _, nic := range details.NICs {
		vm.NICs = append(vm.NICs, standin.VMNIC{MAC: nic.MAC, Type: nic.Type, Network: cmp.Or(nic.Network, nic.Bridge), Model: nic.Model})
	}
	isClone := host.Method == "image"
	if isClone && host.Token != "" {
		vm.UserData = h.tenant.API.Send(http.MethodGet, "/unattended/user_data?token="+host.Token, nil).Body.String()
	}
	options := h.tenant.options
	vm.Machine = machine.New(machine.Config{
		Name: host.Name, MAC: host.MAC, UUID: host.UUID, NetworkFirst: !isClone, Data: isClone, InstallTime: options.InstallTime, Log: options.Log,
		Foreman: machine.Foreman{URL: "http://foreman.example.test" + options.BasePath, Client: &http.Client{Transport: inProcess{h.tenant}}},
	})
	h.mu.Lock()
	h.all = append(h.all, vm)
	h.mu.Unlock()
	if !details.Active {
		return nil
	}
	vm.Machine.PowerOn()
	// As cloud-init would.
	if link := builtLink.FindString(vm.UserData); link != "" {
		return h.tenant.API.Call(http.MethodPost, link, nil, nil)
	}
	return nil
}

var (
	builtLink = regexp.MustCompile(`/unattended/built\?token=[0-9a-f-]+`)
	restarts  = regexp.MustCompile(`"(reboot|reset|soft|cycle)"`)
)

func (h *Hypervisor) followPower(hostID, request string) error {
	var host vmHost
	if err := h.get("/api/hosts/"+hostID, &host); err != nil || host.UUID == "" {
		return err
	}
	var details vmDetails
	vm, known := h.VM(host.UUID)
	err := h.get(h.path(host.UUID), &details)
	switch {
	case err != nil || !known:
	case !details.Active:
		vm.Machine.PowerOff()
	case restarts.MatchString(request):
		vm.Machine.Reset()
	default:
		vm.Machine.PowerOn()
	}
	return err
}

func (h *Hypervisor) noteDestroyed() error {
	// Read first, or a VM that is made meanwhile would count as gone.
	known := h.VMs()
	var existing []struct{ ID string }
	if err := h.get(h.path(""), &existing); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, vm := range known {
		index := slices.IndexFunc(h.all, func(other standin.VM) bool { return other.UUID == vm.UUID })
		if index >= 0 && !slices.Contains(existing, struct{ ID string }{vm.UUID}) {
			h.all = slices.Delete(h.all, index, index+1)
			h.destroyed = append(h.destroyed, vm)
			vm.Machine.PowerOff()
			vm.Machine.Close()
		}
	}
	return nil
}

// VMs returns each VM that exists, oldest first. Foreman does not show a VM's Attributes, Image or Parameters, so they are empty.
func (h *Hypervisor) VMs() []standin.VM {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.all)
}

// VM finds a VM by its name or its uuid.
func (h *Hypervisor) VM(nameOrUUID string) (standin.VM, bool) {
	for _, vm := range h.VMs() {
		if vm.Name == nameOrUUID || vm.UUID == nameOrUUID {
			return vm, true
		}
	}
	return standin.VM{}, false
}

// DestroyedWithData returns each VM that was destroyed while its disk held data, oldest first.
func (h *Hypervisor) DestroyedWithData() []standin.VM {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.destroyed), func(vm standin.VM) bool { return !vm.Machine.HasData() })
}

// AddVM makes a stopped VM that no host has: it creates a host, takes the VM from it and deletes it. The zero value means failure.
func (h *Hypervisor) AddVM(computeResourceID int, name string) standin.VM {
	api := h.tenant.API
	var host vmHost
	err := api.Call(http.MethodPost, "/api/hosts", seed.Fields{"host": seed.Fields{
		"name": name, "hostgroup_id": h.hostgroupID, "compute_resource_id": computeResourceID, "compute_profile_id": h.profileID,
	}}, &host)
	if err == nil {
		err = api.Call(http.MethodPut, fmt.Sprintf("/api/hosts/%d/disassociate", host.ID), seed.Fields{}, nil)
	}
	if err == nil {
		err = api.Call(http.MethodDelete, fmt.Sprint("/api/hosts/", host.ID), nil, nil)
	}
	if err != nil {
		log.Printf("lab: adding the VM %s: %v", name, err)
		return standin.VM{}
	}
	vm, _ := h.VM(host.UUID)
	return vm
}

func (h *Hypervisor) close() {
	for _, vm := range h.VMs() {
		vm.Machine.Close()
	}
}

// inProcess carries a VM's requests straight to the relay.
type inProcess struct{ relay http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if request.Body == nil {
		request.Body = http.NoBody
	}
	t.relay.ServeHTTP(reply, request)
	return reply.Result(), nil
}
