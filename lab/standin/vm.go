package standin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync/atomic"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/seed"
)

// VM is a virtual machine as its hypervisor has it.
type VM struct {
	Name, UUID        string
	ComputeResourceID int
	Machine           *machine.Machine
	CPUs, MemoryBytes int
	NICs              []VMNIC
	// Attributes are the compute_attributes that it was created with, the profile's included.
	Attributes map[string]any
	// Image is the uuid of the image that it was cloned from, if any.
	Image string
	// UserData is the template as rendered for the clone, and Parameters are
	// the host's parameters as that template saw them.
	UserData   string
	Parameters map[string]string

	// changed holds the attributes that later updates have replaced.
	changed object
	phoned  bool
	// toolsStopped is shared by the copies of a VM.
	toolsStopped *atomic.Bool
}

// StopTools stops VMware Tools in the guest, or starts them again.
func (vm *VM) StopTools(stopped bool) { vm.toolsStopped.Store(stopped) }

func (vm *VM) toolsRun(on bool) bool { return on && !vm.toolsStopped.Load() }

// VMNIC is a network card of a VM.
type VMNIC struct{ MAC, Type, Network, Model string }

type hypervisors struct {
	all []*VM
	// destroyed are those that no longer exist, oldest first.
	destroyed []*VM
	// networks are those that exist. If nil, defaultNetworks do.
	networks     []string
	finishResult FinishResult
}

var defaultNetworks = []string{"default", "storage", "br0", "VM Network"}

// FinishResult is how the finish script of a clone without user data ends.
type FinishResult int

// A failed login leaves the host and its VM. A failed script deletes the host.
const (
	FinishSucceeds FinishResult = iota
	FinishLoginFails
	FinishScriptFails
)

// SetFinishResult decides how later finish scripts end. Nothing is dialled.
func (s *Server) SetFinishResult(result FinishResult) {
	s.locked(func() { s.vms.finishResult = result })
}

// SetNetworks says which networks and bridges the hypervisors have. At first
// they are "default", "storage", "br0" and "VM Network".
func (s *Server) SetNetworks(names ...string) {
	s.locked(func() { s.vms.networks = append([]string{}, names...) })
}

func (h *hypervisors) networkNames() []string {
	if h.networks == nil {
		return defaultNetworks
	}
	return h.networks
}

// VMs returns a copy of each VM that exists, oldest first.
func (s *Server) VMs() (vms []VM) {
	s.locked(func() { vms = mapped(s.vms.all, func(vm *VM) VM { return *vm }) })
	return vms
}

// DestroyedWithData returns each VM that was destroyed while its disk held data, oldest first.
func (s *Server) DestroyedWithData() []VM {
	var destroyed []VM
	s.locked(func() { destroyed = mapped(s.vms.destroyed, func(vm *VM) VM { return *vm }) })
	return filtered(destroyed, func(vm VM) bool { return vm.Machine.HasData() })
}

// VM finds a VM by its name or its uuid.
func (s *Server) VM(nameOrUUID string) (vm VM, found bool) {
	vm = first(s.VMs(), func(vm VM) bool { return vm.Name == nameOrUUID || vm.UUID == nameOrUUID })
	return vm, vm.Machine != nil
}

// AddVM makes a stopped VM with one NIC without Foreman's knowledge, for a host to adopt. Its disk is blank.
func (s *Server) AddVM(computeResourceID int, name string) (added VM) {
	s.runAsAdmin(func(c *call) {
		vm := &VM{Name: name, ComputeResourceID: computeResourceID, CPUs: 1, MemoryBytes: 2 * gibibyte}
		vm.NICs = []VMNIC{{MAC: c.randomMAC(c.backendOfVM(vm)), Type: "network", Network: "default", Model: "virtio"}}
		c.defineVM(vm, vm.NICs[0].MAC)
		added = *vm
	})
	return added
}

func (c *call) randomMAC(b *backend) string {
	n := c.random.Uint32()
	return fmt.Sprintf("%s:%02x:%02x:%02x", b.macPrefix, byte(n>>16), byte(n>>8), byte(n))
}

func (c *call) backendOfVM(vm *VM) *backend {
	return backendOf(c.find("compute_resources", vm.ComputeResourceID))
}

func (c *call) defineVM(vm *VM, bootMAC string) {
	vm.UUID, vm.toolsStopped = c.randomUUID(), &atomic.Bool{}
	vm.Machine = machine.New(machine.Config{
		Name: vm.Name, MAC: bootMAC, UUID: vm.UUID, NetworkFirst: vm.Image == "", Data: vm.Image != "",
		InstallTime: c.options.InstallTime, Log: c.options.Log,
		Foreman: machine.Foreman{URL: "http://foreman.example.test" + c.options.BasePath, Client: &http.Client{Transport: inProcess{c.Server}}},
	})
	c.vms.all = append(c.vms.all, vm)
}

func (c *call) findVM(resourceID int, uuid string) *VM {
	return first(c.vms.all, func(vm *VM) bool { return vm.ComputeResourceID == resourceID && vm.UUID == uuid })
}

func (c *call) vmOf(h *host) *VM { return c.findVM(h.number("compute_resource_id"), h.text("uuid")) }

func (c *call) destroyVM(vm *VM) {
	if vm != nil {
		c.vms.all = withoutItem(c.vms.all, vm)
		c.vms.destroyed = append(c.vms.destroyed, vm)
		c.afterUnlock = append(c.afterUnlock, vm.Machine.PowerOff, vm.Machine.Close)
	}
}

// running asks the machine, and so lets other requests in.
func (c *call) running(vm *VM) (on bool) {
	c.unlocked(func() { on = vm.Machine.IsOn() })
	return on
}

// attributes are those given at creation, with later changes.
func (vm *VM) attributes() object { return object{}.with(vm.Attributes).with(vm.changed) }

var phoneHomeLink = regexp.MustCompile(`https?://[^\s'"]+/unattended/built[^\s'"]*`)

// start powers a VM on, without the server's lock. At its first boot a clone
// calls the built link in its user data, as cloud-init would.
func (s *Server) start(vm *VM) {
	vm.Machine.PowerOn()
	var link string
	s.locked(func() {
		if !vm.phoned && slices.Contains(s.vms.all, vm) {
			vm.phoned, link = true, phoneHomeLink.FindString(vm.UserData)
		}
	})
	if request, err := http.NewRequest(http.MethodPost, link, nil); link != "" && err == nil {
		s.ServeHTTP(httptest.NewRecorder(), request)
	}
}

// inProcess carries a VM's requests straight to the server.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// VMSeed holds the ids of what SeedVMs made.
type VMSeed = seed.VMIDs

// SeedVMs writes seed.Libvirt and seed.VMware. SeedLab comes first.
func (s *Server) SeedVMs() (ids VMSeed, err error) {
	err = s.seed(func(s *seeder) {
		lab := Seed{ArchitectureID: architectureID, OperatingSystemID: s.findBy("hostgroups", "title", LabHostgroup).number("operatingsystem_id")}
		ids = seed.VMware(s, lab, seed.Libvirt(s, lab))
	})
	return ids, err
}
