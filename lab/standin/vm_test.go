package standin

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/machine"
)

func newVMLab(t *testing.T, options Options) (lab, VMSeed) {
	t.Helper()
	l := newLab(t, options)
	seed, err := l.SeedVMs()
	if err != nil {
		t.Fatal(err)
	}
	return l, seed
}

func (l lab) power(path, action string) {
	l.t.Helper()
	l.expect(http.StatusOK, http.MethodPut, path+"/power", object{"power_action": action})
}

func (l lab) vm(name string) VM {
	l.t.Helper()
	vm, found := l.VM(name + "." + LabDomain)
	if !found {
		l.t.Fatalf("there is no VM %s", name)
	}
	return vm
}

func TestVMInstallsOverTheNetwork(t *testing.T) {
	t.Parallel()
	log := &machine.Log{}
	l, seed := newVMLab(t, Options{Log: log, InstallTime: -1})
	path := l.addHost(1, object{"compute_resource_id": seed.LibvirtID, "compute_profile_id": seed.ProfileID, "build": true})
	l.power(path, "on")
	vm := l.vm("node1")
	vm.Machine.FinishInstall()
	if h := l.get(path); h["installed_at"] == nil || h["mac"] != vm.NICs[0].MAC || log.Count(vm.Name, machine.InstallFinished) != 1 {
		t.Errorf("the VM did %v and its host reads %v", log.Of(vm.Name), h)
	}
}

func TestCloneIsFinished(t *testing.T) {
	t.Parallel()
	const cloud, ssh = "/default-pool/lab-cloud.qcow2", "/default-pool/lab-ssh.qcow2"
	for name, test := range map[string]struct {
		image, start    string
		build           bool
		finish          FinishResult
		status          int
		kept, installed bool
	}{
		"user data phones home":     {image: cloud, start: "1", build: true, status: 201, kept: true, installed: true},
		"not while it is off":       {image: cloud, start: "0", build: true, status: 201, kept: true},
		"not without a token":       {image: cloud, start: "1", status: 201, kept: true},
		"a script ends with built":  {image: ssh, start: "1", status: 201, kept: true, installed: true},
		"no login to a stopped VM":  {image: ssh, start: "0", status: 422, kept: true},
		"a failed login keeps it":   {image: ssh, start: "1", finish: FinishLoginFails, status: 422, kept: true},
		"a failed script undoes it": {image: ssh, start: "1", finish: FinishScriptFails, status: 422},
	} {
		t.Run(name, func(t *testing.T) {
			l, seed := newVMLab(t, Options{})
			l.SetFinishResult(test.finish)
			l.expect(test.status, http.MethodPost, "/api/hosts", l.hostBody(1, object{
				"compute_resource_id": seed.LibvirtID, "compute_profile_id": seed.ProfileID, "provision_method": "image",
				"build": test.build, "compute_attributes": object{"image_id": test.image, "start": test.start},
			}))
			status, h := l.send(http.MethodGet, "/api/hosts/node1."+LabDomain, nil)
			if kept, installed := status == http.StatusOK, h["installed_at"] != nil; kept != test.kept || installed != test.installed {
				t.Errorf("kept = %v and installed = %v, want %v and %v", kept, installed, test.kept, test.installed)
			}
		})
	}
}

func TestUserDataSeesOnlyStoredParameters(t *testing.T) {
	t.Parallel()
	l, seed := newVMLab(t, Options{})
	l.expect(http.StatusOK, http.MethodPut, "/api/provisioning_templates/"+asText(seed.UserDataTemplateID),
		object{"template": "role=<%= host_param('role', 'none') %>"})
	clone := object{"image_id": "/default-pool/lab-cloud.qcow2"}
	h := object{
		"compute_resource_id": seed.LibvirtID, "provision_method": "image",
		"host_parameters_attributes": []object{{"name": "role", "value": "web"}},
		"interfaces_attributes":      []object{{"compute_attributes": object{"type": "network", "network": "default"}}},
	}
	l.edit(l.addHost(1, h), object{"compute_attributes": clone})
	l.addHost(2, h.with(object{"compute_attributes": clone}))
	if later, atOnce := l.vm("node1").UserData, l.vm("node2").UserData; later != "role=web" || atOnce != "role=none" {
		t.Errorf("a clone after the create saw %q, and one within it %q", later, atOnce)
	}
}

func TestVMStartsOnlyOnNetworksThatExist(t *testing.T) {
	t.Parallel()
	l, seed := newVMLab(t, Options{})
	l.SetNetworks("other")
	vm := object{"compute_resource_id": seed.LibvirtID, "compute_profile_id": seed.ProfileID}
	l.expect(http.StatusCreated, http.MethodPost, "/api/hosts", l.hostBody(1, vm))
	vm["compute_attributes"] = object{"start": "1"}
	refusal := l.expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/hosts", l.hostBody(2, vm))
	if !strings.Contains(asText(refusal), "Network not found") || len(l.VMs()) != 1 {
		t.Errorf("the reply is %v, and %d VMs are left", refusal, len(l.VMs()))
	}
}

func TestVMwareResizesOnlyAStoppedVM(t *testing.T) {
	t.Parallel()
	l, seed := newVMLab(t, Options{})
	path := l.addHost(1, object{"compute_resource_id": seed.VMwareID, "compute_profile_id": seed.ProfileID})
	l.edit(path, object{"compute_attributes": object{"cpus": "4", "memory_mb": 4096}})
	l.power(path, "on")
	l.expect(http.StatusUnprocessableEntity, http.MethodPut, path, object{"host": object{"compute_attributes": object{"cpus": "8", "memory_mb": 4096}}})
	if read := l.get(path + "/vm_compute_attributes"); asInt(read["cpus"]) != 4 || asInt(read["memory_mb"]) != 4096 {
		t.Errorf("the VM reads %v", read)
	}
}

func TestBMCProxyReachesTheMachine(t *testing.T) {
	t.Parallel()
	node := machine.New(machine.Config{})
	l := newLab(t, Options{BMC: func(ip string) *machine.Machine { return map[string]*machine.Machine{"198.18.0.5": node}[ip] }})
	proxy := l.expect(http.StatusCreated, http.MethodPost, "/api/smart_proxies", object{"name": "proxy", "url": "https://proxy.example.test"})
	l.expect(http.StatusOK, http.MethodPut, "/api/subnets/lab", object{"bmc_id": proxy["id"]})
	path := l.addHost(1, object{"interfaces_attributes": []object{{}, {
		"type": "bmc", "provider": "IPMI", "ip": "198.18.0.5", "mac": macOf(2), "subnet_id": l.SubnetID, "username": "root", "password": "secret",
	}}})
	before := l.get(path + "/power")["state"]
	l.expect(http.StatusOK, http.MethodPut, path+"/boot", object{"device": "pxe"})
	l.power(path, "on")
	if after := l.get(path + "/power")["state"]; before != "off" || after != "on" || node.LastBoot().Device != machine.Network {
		t.Errorf("the power went from %v to %v, and the machine booted from %q", before, after, node.LastBoot().Device)
	}
}

func TestOnlyOlderVersionsMergeTheProfileOnUpdate(t *testing.T) {
	t.Parallel()
	for version, wantCPUs := range map[string]int{"3.12.0": 2, "3.13.0-develop": 4} {
		l, seed := newVMLab(t, Options{Version: version})
		path := l.addHost(1, object{"compute_resource_id": seed.VMwareID, "compute_profile_id": seed.ProfileID, "compute_attributes": object{"cpus": 4}})
		l.edit(path, object{"compute_attributes": object{"memory_mb": 4096}})
		if got := l.vm("node1").CPUs; got != wantCPUs {
			t.Errorf("on %s an edit of the memory leaves %d CPUs, want %d", version, got, wantCPUs)
		}
	}
}

func TestDisassociatedVMOutlivesItsHost(t *testing.T) {
	t.Parallel()
	l, seed := newVMLab(t, Options{})
	l.expect(http.StatusOK, http.MethodPut, "/api/settings/destroy_vm_on_host_delete", object{"value": true})
	vm := l.AddVM(seed.LibvirtID, "elsewhere")
	path := l.addHost(1, object{"compute_resource_id": seed.LibvirtID, "uuid": vm.UUID})
	unlinked := l.expect(http.StatusOK, http.MethodPut, path+"/disassociate", nil)
	l.expect(http.StatusOK, http.MethodDelete, path, nil)
	if _, kept := l.VM(vm.UUID); !kept || unlinked["uuid"] != nil || unlinked["mac"] != vm.NICs[0].MAC {
		t.Errorf("the VM is kept: %v, and its host read %v", kept, unlinked)
	}
}

func TestDestroyingAVMWithDataIsRecorded(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	seed, err := l.SeedVMs()
	if err != nil {
		t.Fatal(err)
	}
	l.AddVM(seed.LibvirtID, "blank")
	l.addHost(1, object{
		"mac": nil, "compute_resource_id": seed.LibvirtID, "compute_profile_id": seed.ProfileID, "provision_method": "image",
		"compute_attributes": object{"image_id": "/default-pool/lab-cloud.qcow2"},
	})
	for _, vm := range l.VMs() {
		l.send(http.MethodDelete, "/api/compute_resources/"+asText(seed.LibvirtID)+"/available_virtual_machines/"+vm.UUID, nil)
	}
	if lost := l.DestroyedWithData(); len(l.VMs()) != 0 || len(lost) != 1 || lost[0].Image == "" {
		t.Errorf("%d VMs are left, and those destroyed with data are %+v", len(l.VMs()), lost)
	}
}
