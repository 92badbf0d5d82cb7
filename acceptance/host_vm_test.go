package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/seed"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccHostVMChangesThatWouldBeIgnored(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	vm := func(cpus int, nics, more string) string {
		return fmt.Sprintf(`LIBVIRT
compute_attributes = jsonencode({ cpus = %d, memory = "1073741824", volumes_attributes = { 0 = { capacity = "5G" } } })
interfaces = { eth0 = { primary = true, compute_attributes = { type = "network", network = "default" } }, %s }
%s`, cpus, nics, more)
	}
	storage := "eth1 = " + onNetwork("storage")
	original := l.hosts(map[string]string{
		"cpus": vm(1, "", ""), "added": vm(1, "", ""), "removed": vm(1, storage, ""), "moved": vm(1, storage, ""), "profile": vm(1, "", ""),
	})
	w := l.Workspace(original)
	w.Apply().ExpectNoWarnings()

	w.Write(l.hosts(map[string]string{
		"cpus": vm(2, "", ""), "added": vm(1, "eth1 = "+onNetwork("nowhere"), ""), "removed": vm(1, "", ""),
		"moved": vm(1, "eth1 = "+onNetwork("default"), ""), "profile": vm(1, "", "PROFILE"),
	}))
	l.ExpectNoWrites(func() {
		w.ApplyFails("the new cpus and ignore it", "add this NIC", "remove this NIC", "reconnect this NIC",
			"A profile is applied only when a VM is created", "replace_vm_on_change = true")
	})
	w.Write(original)
	w.ExpectEmptyPlan()
	expectHostKeys(t, "interfaces", l.nics("added"), "eth0")

	l.Hypervisor.AddVM(l.VMSeed.LibvirtID, "bad."+standin.LabDomain)
	replaced, renamed := l.vm("cpus").UUID, l.vm("moved")
	w.Write(l.hosts(map[string]string{
		"cpus": vm(2, "", "replace_vm_on_change = true"), "added": vm(1, storage, "replace_vm_on_change = true"),
		"moved": vm(1, "ens4 = "+onNetwork("storage"), ""), "bad": vm(1, "", ""),
	}))
	w.ApplyFails("Cannot create host bad", "already exists").Expect("Host cpus will be replaced", "Its VM is destroyed")
	if now := l.vm("cpus"); now.UUID == replaced || now.CPUs != 2 || len(l.vm("added").NICs) != 2 || len(l.Hypervisor.VMs()) != 4 || l.Admin.HasHost("bad") {
		t.Errorf("the VMs are %+v", l.Hypervisor.VMs())
	}
	l.nics("moved")["ens4"].Get("mac").Expect(renamed.NICs[1].MAC)
}

func TestAccHostVMChangesInPlace(t *testing.T) {
	acctest.NeedsStandIn(t)
	l := startHostLab(t, testlab.Options{VMs: true})
	other := l.add("hostgroups", "hostgroup", `"name": "other", "parent_id": GROUP`)
	config := func(settings, profile string, group int64) string {
		return l.hosts(map[string]string{
			"grown":     "VMWARE\nPROFILE\ncompute_attributes = jsonencode({" + settings + "})",
			"cleared":   "LIBVIRT\n" + profile,
			"regrouped": fmt.Sprint("LIBVIRT\nPROFILE\nhostgroup_id = ", group),
		})
	}
	w := l.Workspace(config("cpus = 1, memory_mb = 512", "PROFILE", int64(l.Seed().HostgroupID)))
	w.Apply()
	w.Write(config("cpus = 4, volumes_attributes = { 0 = { size_gb = 30 } }", "", other))
	w.Apply().Expect("may need a restart", "0 added, 3 changed, 0 destroyed")
	w.ExpectEmptyPlan()
	path := l.Admin.HostPath("grown")
	reported := l.Admin.Get(path + "/vm_compute_attributes")
	reported.Get("cpus").Expect(4)
	reported.Get("memory_mb").Expect(512)
	reported.Get("volumes_attributes", "0", "size_gb").Expect(30)
	l.Admin.Host("cleared").Get("compute_profile_id").Expect(nil)
	l.Admin.Host("regrouped").Get("compute_resource_id").Expect(l.VMSeed.LibvirtID)

	l.Admin.UpdateHost("grown", `{"compute_attributes": {"cpus": 3, "memory_mb": 1024}}`)
	l.Admin.Put(path+"/power", `{"power_action": "on"}`)
	w.ApplyFails("CPU hot plug is not supported").Expect("cpus = 3 -> 4")
	// The state tracks only the keys that are declared.
	if got := w.Resource("foreman_host.grown").Get("compute_attributes").String(); !strings.Contains(got, `"cpus":3`) || strings.Contains(got, "memory_mb") {
		t.Errorf("after a refused change, the state has %s", got)
	}

	l.Admin.Delete(fmt.Sprintf("/api/compute_resources/%d/available_virtual_machines/%s", l.VMSeed.VMwareID, l.vm("grown").UUID))
	w.Plan("-refresh-only").Expect("The VM of host grown is gone")
	w.Destroy()
	if vms := l.Hypervisor.VMs(); len(vms) > 0 {
		t.Errorf("VMs were left behind: %+v", vms)
	}
}

func TestAccHostKeepsVMsThatAreNotItsOwn(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true, ChangesSettings: true})
	otherID := l.add("compute_resources", "compute_resource", `"name": "other", "provider": "Libvirt", "url": %q`, seed.LibvirtURL)
	other := fmt.Sprint("compute_resource_id = ", otherID)
	l.Admin.Put("/api/settings/destroy_vm_on_host_delete", `{"setting": {"value": true}}`)
	adopt := func(name string) string {
		return fmt.Sprintf("LIBVIRT\nuuid = %q\n", l.Hypervisor.AddVM(l.VMSeed.LibvirtID, name+"."+standin.LabDomain).UUID)
	}
	l.add("hosts", "host", `"name": "imported", "hostgroup_id": GROUP, "compute_resource_id": %d, "compute_profile_id": %d`,
		l.VMSeed.LibvirtID, l.VMSeed.ProfileID)
	const imports = "import {\n to = foreman_host.imported\n id = \"imported\"\n}\n"
	w := l.Workspace(imports + l.hosts(map[string]string{"imported": other}))
	w.PlanFails("The host was imported with compute_resource_id")
	hosts := map[string]string{
		"vmless": "managed = false", "relinked": "managed = false\nLIBVIRT",
		"own": "LIBVIRT\nPROFILE", "kept": "LIBVIRT\nPROFILE\nkeep_vm_on_destroy = true",
		"adopted": adopt("adopted"), "handed": adopt("handed") + "keep_vm_on_destroy = false",
		"imported": "LIBVIRT\ncompute_attributes = jsonencode({ cpus = 2, firmware = \"efi\" })\ninterfaces = { eth0 = " + onNetwork("default") + " }",
	}
	w.Write(imports + l.hosts(hosts))
	w.Apply().Expect("1 imported, 6 added, 1 changed, 0 destroyed")
	w.ExpectEmptyPlan()

	// Each of these would cost a VM, or make one, that nobody asked for.
	l.Admin.UpdateHost("vmless", fmt.Sprintf(`{"compute_resource_id": %d}`, otherID))
	l.Admin.UpdateHost("relinked", fmt.Sprintf(`{"compute_resource_id": %d}`, otherID))
	edited := maps.Clone(hosts)
	edited["own"], edited["vmless"] = other+"\nPROFILE\nkeep_vm_on_destroy = true", "managed = false\nPROFILE"
	w.Write(l.hosts(edited))
	w.PlanFails("Cannot keep the VM of host own", "It was changed outside Terraform", "has a compute resource and no VM")
	hosts["relinked"] = "managed = false\n" + other
	w.Write(l.hosts(hosts))

	w.Destroy().Expect("The VM of host own will be destroyed", "The VM of host handed will be destroyed", "The VM of host adopted will be kept")
	for _, name := range []string{"kept", "adopted", "imported"} {
		l.vm(name)
	}
	if vms := l.Hypervisor.VMs(); len(vms) != 3 {
		t.Errorf("the VMs are %+v", vms)
	}

	w.Write(l.hosts(map[string]string{"kept": "LIBVIRT\nPROFILE"}))
	w.ApplyFails("it was kept when its record was deleted")
}

func TestAccHostVMsAreCreatedStopped(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	eager := l.add("compute_profiles", "compute_profile", `"name": "eager"`)
	l.Admin.Post(fmt.Sprintf("/api/compute_profiles/%d/compute_resources/%d/compute_attributes", eager, l.VMSeed.LibvirtID),
		`{"compute_attribute": {"vm_attrs": {"start": "1", "cpus": "3", "nics_attributes": {"0": {"type": "network", "network": "default"}}}}}`)
	parent := l.add("hostgroups", "hostgroup", `"name": "eager", "parent_id": GROUP, "compute_resource_id": %d, "compute_profile_id": %d`,
		l.VMSeed.LibvirtID, eager)
	child := l.add("hostgroups", "hostgroup", `"name": "child", "parent_id": %d`, parent)
	w := l.Workspace(l.hosts(map[string]string{
		"own":       fmt.Sprint("LIBVIRT\ncompute_profile_id = ", eager),
		"record":    "managed = false",
		"inherited": fmt.Sprint("hostgroup_id = ", child),
	}))
	w.Apply()
	for _, name := range []string{"own", "inherited"} {
		l.Admin.Get(l.Admin.HostPath(name) + "/power").Get("state").Expect("off")
		if l.vm(name).CPUs != 3 {
			t.Errorf("the VM of %s is %+v", name, l.vm(name))
		}
	}
	l.Admin.Host("record").Get("uuid").Expect(nil)
}

func TestAccHostClones(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true, StandIn: func(options *standin.Options) { options.Version = "3.13.0" }})
	images := l.VMSeed
	clone := func(image int, more string) string { return fmt.Sprintf("image_id = %d\nPROFILE\n%s", image, more) }
	const withParameter = "parameters = { role = \"web\" }\n"
	l.Foreman().SetFinishResult(standin.FinishLoginFails)
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == http.MethodPut && strings.Contains(request.Body, `"comment":"lost"`) {
			return fault.ReplyLost
		}
		return fault.None
	})
	good := map[string]string{
		"plain": clone(images.UserDataImageID, ""), "ssh": clone(images.SSHImageID, withParameter),
		"vmware": clone(images.VMwareImageID, withParameter+`interfaces = { eth0 = { ip = "198.18.9.9" } }`),
		"lost":   clone(images.UserDataImageID, withParameter+`comment = "lost"`),
	}
	w := l.Workspace(l.hosts(good) + l.hosts(map[string]string{
		"half":      clone(images.UserDataImageID, withParameter+"interfaces = { eth0 = "+onNetwork("nowhere")+" }"),
		"elsewhere": clone(images.UserDataImageID, "VMWARE"),
	}))
	w.ApplyFails("no network with matching name 'nowhere'", "names no image of compute resource").
		Expect("Host ssh was created in spite of an error", "Host lost was created in spite of an error")
	if vms := l.Hypervisor.VMs(); len(vms) != len(good) || l.Admin.HasHost("half") {
		t.Errorf("a failed clone left something behind: %+v", vms)
	}
	if vm := l.vm("vmware"); vm.Image != "Templates/lab-template" || vm.Parameters["role"] != "web" || vm.CPUs != 2 || vm.NICs[0].Network != "VM Network" {
		t.Errorf("the clone is %+v", vm)
	}
	l.Admin.Host("vmware").Get("ip").Expect("198.18.9.9")
	w.Write(l.hosts(good))
	w.ExpectEmptyPlan()

	good["plain"] = clone(images.SSHImageID, "")
	w.Write(l.hosts(good))
	w.Plan().Expect("Host plain will be replaced", "1 to add, 0 to change, 1 to destroy")
	good["plain"] = "PROFILE\nimage_id = terraform_data.image.output"
	good["ssh"] += "replace_vm_on_change = true\ncompute_attributes = jsonencode({ cpus = terraform_data.image.output })"
	w.Write(l.hosts(good) + fmt.Sprintf(`resource "terraform_data" "image" { input = %d }`, images.UserDataImageID))
	w.PlanFails("cannot tell whether the host must be replaced", "cannot tell whether host ssh must be replaced")
	w.Write("")
	l.expectCleanDestroy(w)
}
