package acceptance

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

func (l hostLab) countEvents(kind machine.Kind) (count int) {
	for _, event := range l.Log.Events() {
		if event.Kind == kind {
			count++
		}
	}
	return count
}

func TestAccExampleVMNetwork(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	w := l.Example("examples/vm-network")
	w.Apply("-target=foreman_host.vm")
	vm := l.vm("vm01")
	if events := l.Log.Events(); len(events) > 0 || vm.CPUs != 2 || len(vm.NICs) != 2 || vm.NICs[1].Network != "storage" {
		t.Fatalf("want a stopped VM with 2 CPUs and 2 NICs, got %+v and the events %+v", vm, events)
	}
	l.expectNoBuildOrPower()

	w.Apply()
	w.ExpectEmptyPlan()
	l.ExpectInstalls(map[string]int{vm.Name: 1})
	w.Output("macs").Get("eth1").Expect(vm.NICs[1].MAC)

	w.Set("release", "2026.2")
	w.PlanFails("allow_reinstall")
	w.Set("reinstall", true)
	w.Apply()
	starts := l.countEvents(machine.PowerOn)
	w.Set("kernel", "second")
	w.Apply()
	if restarts := l.countEvents(machine.PowerOn) - starts; restarts != 1 {
		t.Errorf("the reboot started the VM %d times", restarts)
	}
	w.Set("power", "off")
	w.Apply()
	l.Admin.Get(l.Admin.HostPath("vm01") + "/power").Get("state").Expect("off")
	l.ExpectInstalls(map[string]int{vm.Name: 2})
	l.expectCleanDestroy(w)
}

func TestAccExampleVMImage(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	w := l.Example("examples/vm-image")
	w.Apply()
	w.ExpectEmptyPlan()
	vm, host := l.vm("web01"), l.Admin.Host("web01")
	// The stand-in runs no Ruby, and notes what the template would have seen. A real Foreman renders it.
	sawProperties := vm.Parameters["guest_workers"] == "8" && vm.Parameters["guest_motd"] == "Welcome" && vm.Image == "/default-pool/lab-cloud.qcow2"
	if acctest.OnRealForeman() {
		sawProperties = strings.Contains(vm.UserData, `"guest_workers": "8"`) && strings.Contains(vm.UserData, `"guest_motd": "Welcome"`)
	}
	if !sawProperties || !strings.Contains(vm.UserData, "token=") {
		t.Errorf("the clone is %+v", vm)
	}
	// libvirt's test driver takes a raw clone, which its other drivers refuse.
	l.Admin.Get(l.Admin.HostPath("web01")+"/vm_compute_attributes").Get("volumes_attributes", "0", "format_type").Expect("qcow2")
	host.Get("build").Expect(false)
	host.Get("managed").Expect(true)
	w.Output("address").Expect("198.18.0.10")

	l.Admin.Put(l.Admin.HostPath("web01")+"/parameters/guest_workers", `{"parameter": {"value": "1"}}`)
	w.Plan().Expect(`"1" -> "8"`)
	w.Set("guest_properties", map[string]string{"guest_wokers": "8"})
	w.PlanFails("The valid keys are: guest_motd, guest_workers.")
	w.Set("guest_properties", map[string]string{})
	w.Apply().Expect("does not see its new guest_properties")
	l.Admin.Host("web01").Get("all_parameters").By("name")["guest_workers"].Get("value").Expect(2)
	if l.vm("web01").UUID != vm.UUID {
		t.Error("the VM was cloned again")
	}
	l.expectCleanDestroy(w)
}

func TestAccExampleUnmanaged(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	w := l.Example("examples/unmanaged")
	w.Apply()
	w.ExpectEmptyPlan()
	l.Admin.Host("printer01").Get("managed").Expect(false)
	l.Admin.Host("db01").Get("ip").Expect("192.0.2.21")
	l.expectCleanDestroy(w)
	l.expectNoBuildOrPower()
}

func TestAccExamplePuppetClassifier(t *testing.T) {
	l := startHostLab(t, testlab.Options{VMs: true})
	w := l.Example("examples/puppet-classifier")
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "proxy", "url": "http://proxy.example.test"`)
	if acctest.OnRealForeman() {
		withoutPuppetClasses(w)
		l.Admin.Put(l.hcl("/api/hostgroups/GROUP"), hclBody{"hostgroup": hclBody{"puppet_ca_proxy_id": proxy}})
	} else {
		w.Set("puppet_proxy_id", proxy)
	}
	expectClasses := func(names ...string) {
		t.Helper()
		if !acctest.OnRealForeman() {
			l.Admin.Host("app01").Get("environment_name").Expect("production")
			expectHostKeys(t, "classes", l.Admin.Host("app01").Get("puppetclasses").By("name"), names...)
		}
	}
	w.Apply()
	w.ExpectEmptyPlan()
	expectClasses("motd", "ntp")
	l.expectNoBuildOrPower()

	w.Set("puppet_class_ids", nil)
	w.Set("sign_certificate", true)
	w.Apply()
	w.ExpectEmptyPlan()
	l.Admin.Host("app01").Get("build").Expect(true)
	expectClasses()

	before := len(l.SmartProxy.ProxyCalls())
	l.expectCleanDestroy(w)
	if calls := l.SmartProxy.ProxyCalls()[before:]; !slices.ContainsFunc(calls, func(call standin.ProxyCall) bool {
		return call.Method == http.MethodDelete && call.Path == "/puppet/ca/app01.lab.example.test"
	}) {
		t.Errorf("the certificate was not removed: %+v", calls)
	}
	if slices.ContainsFunc(l.hostRequests(), func(request string) bool { return strings.Contains(request, "/power") }) {
		t.Error("Foreman was asked about power")
	}
}
