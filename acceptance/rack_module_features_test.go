package acceptance

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/provider"
)

func TestRackModulePassesOnEveryArgument(t *testing.T) {
	t.Parallel()
	// A write-only argument needs an ephemeral variable, which Terraform 1.5 cannot read. The others are for VMs, or have another spelling.
	leftOut := []string{
		"root_password_wo", "root_password_wo_version", "secret_parameters_wo", "secret_parameters_wo_version",
		"compute_attributes", "compute_profile_id", "compute_resource_id", "guest_properties", "image_id", "keep_vm_on_destroy",
		"replace_vm_on_change", "uuid", "tcp_address", "tcp_port",
	}
	schemas, err := providerserver.NewProtocol6(provider.New("test")())().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	check(t, err)
	resources := 0
	for _, part := range []string{"build", "ready", "wait"} {
		text, err := os.ReadFile(acctest.RepoPath(t, "modules/rack/"+part+"/main.tf"))
		check(t, err)
		file, problems := hclsyntax.ParseConfig(text, part, hcl.InitialPos)
		body, ok := file.Body.(*hclsyntax.Body)
		if problems.HasErrors() || !ok {
			t.Fatal(problems)
		}
		for _, block := range body.Blocks {
			if block.Type != "resource" {
				continue
			}
			resources++
			for _, argument := range schemas.ResourceSchemas[block.Labels[0]].Block.Attributes {
				if (argument.Optional || argument.Required) && block.Body.Attributes[argument.Name] == nil && !slices.Contains(leftOut, argument.Name) {
					t.Errorf("modules/rack/%s cannot set %s of %s", part, argument.Name, block.Labels[0])
				}
			}
		}
	}
	if resources < 5 {
		t.Errorf("found only %d resources", resources)
	}
}

func TestAccRackModuleBuildsBondsPinsAndRolls(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 2, RedfishTLS: true, Startup: &machine.Startup{}})
	w, bonded, pinned := rackModuleOn(l.Lab), l.Node("node01"), l.Node("node02")
	bonded.SetData(true)
	bonded.PowerOn()
	settings := fmt.Sprintf(`
comment   = "rack 7"
boot_mode = "uefi"
shutdown  = "graceful"
host      = { disk = "autopart", enabled = false }
healthy   = { tcp_port = 22, tcp_address = "127.0.0.1" }
timeouts  = { host = "5m", build = "5m", ready = "5m", power = "5m" }
machines = {
  node01 = {
    mac = %q, bmc_address = %q, serial = %q, health_address = "127.0.0.1", health_port = %d
    host = { disk = "part / --grow" }
    interfaces = {
      eno2      = { mac = "02:00:5e:00:53:02" }
      bond0     = { type = "bond", mode = "802.3ad", attached_devices = ["eno1", "eno2"], primary = true }
      "bond0.7" = { attached_to = "bond0", tag = 7, subnet_id = %d }
    }
  }
  node02 = {
    mac = %q, bmc_address = %q, bmc = { fingerprint = %q }, healthy = { http_url = "%s?{name}" }
    comment = "spare", boot = "iso", iso_url = "http://images.example.test/boot.iso", power_on_destroy = "off"
  }
}
`, bonded.MAC, bonded.BMC.Address(), bonded.Serial, bonded.HealthPort(), l.addSubnet("storage", "198.51.100.0", ""),
		pinned.MAC, pinned.BMC.Address(), pinned.Redfish().Fingerprint(), pinned.HealthURL())
	w.WriteFile("zz.auto.tfvars", settings)

	// Consent for one machine is none for its neighbour.
	l.ExpectNoWrites(func() { w.Try("apply", `-var=erase=["node02"]`).Failed("node01", "is in use") })
	l.ExpectNoWrites(func() { w.Plan("-var=if_in_use=erase").Expect("Name the machines in erase instead") })
	w.Apply(`-var=erase=["node01"]`)
	l.ExpectOneInstallEach()
	nics := l.nics("node01")
	expectHostKeys(t, "interfaces", nics, "bond0", "bond0.7", "eno1", "eno2")
	nics["bond0"].Get("mac").Expect(bonded.MAC)
	nics["bond0"].Get("provision").Expect(true)
	nics["bond0.7"].Get("tag").Expect("7")
	w.Output("machines").Get("node01", "ip").Expect(nics["bond0"].Get("ip"))
	for name, want := range map[string][2]string{"node01": {"rack 7", "part / --grow"}, "node02": {"spare", "autopart"}} {
		l.Admin.Host(name).Get("comment").Expect(want[0])
		l.Admin.Host(name).Get("disk").Expect(want[1])
		l.Admin.Host(name).Get("enabled").Expect(false)
		if events := l.Log.Of(name); !slices.Contains(events, machine.SystemUp) {
			t.Errorf("the apply ended when %s had done only %v", name, events)
		}
	}
	w.Resource(`module.build["node01"].foreman_build_token.node`).Get("boot_mode").Expect("uefi")
	if events := l.Log.Of("node02"); !slices.Contains(events, machine.BootISO) {
		t.Errorf("node02 booted no ISO: %v", events)
	}

	w.WriteFile("zz.auto.tfvars", settings+`
release        = "2026.2"
reinstall      = ["node01", "node02"]
rollout        = { group = "rack7", max_parallel = 1 }
before_install = ["sh", "-c", "echo drain $FOREMAN_HOST_SHORTNAME >>turns"]
after_install  = ["sh", "-c", "echo uncordon $FOREMAN_HOST_SHORTNAME >>turns"]`)
	w.Apply()
	l.ExpectInstalls(map[string]int{"node01": 2, "node02": 2})
	const first, second = "drain node01\nuncordon node01\n", "drain node02\nuncordon node02\n"
	if turns := w.ReadFile("turns"); turns != first+second && turns != second+first {
		t.Errorf("the turns overlap:\n%s", turns)
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
	if destroyed := w.Destroy().Expect("This apply TURNS OFF host node02"); destroyed.Contains("TURNS OFF host node01") {
		t.Errorf("the plan names a machine that it leaves running:\n%s", destroyed)
	}
	if !bonded.IsOn() || pinned.IsOn() {
		t.Errorf("after the destroy node01 is on: %t, and node02: %t", bonded.IsOn(), pinned.IsOn())
	}
}

// recordRunningHost makes a record as a person would have, for a machine that holds data.
func (l hostLab) recordRunningHost(node *testlab.Node) {
	node.SetData(true)
	l.Admin.Post("/api/hosts", fmt.Sprintf(`{"host": {"name": %q, "hostgroup_id": %d, "managed": true, "comment": "do not touch", "disk": "autopart",
		"host_parameters_attributes": [{"name": "role", "value": "db"}],
		"interfaces_attributes": [{"identifier": "ens1f0", "mac": %q, "primary": true, "provision": true},
			{"identifier": "ens1f1", "mac": %q, "managed": false}]}}`, node.Name, l.HostgroupID(), node.MAC, "06"+node.MAC[2:]))
}

// expectUntouched wants the record of recordRunningHost.
func (l hostLab) expectUntouched(name string) {
	l.t.Helper()
	host := l.Admin.Host(name)
	host.Get("comment").Expect("do not touch")
	host.Get("disk").Expect("autopart")
	host.Get("hostgroup_id").Expect(l.HostgroupID())
	expectHostKeys(l.t, "interfaces", l.nics(name), "ens1f0", "ens1f1")
	l.parameters(name)["role"].Get("value").Expect("db")
}

func TestAccRackModuleAdoptsWithoutChangingAnything(t *testing.T) {
	l := startHostLab(t, testlab.Options{Machines: 2})
	w := rackModuleOn(l.Lab)
	w.Set("hostgroup", nil)
	w.Set("adopt", []string{"node01", "node02"})
	w.Set("healthy", map[string]any{"command": []string{"false"}})
	const block = "import {\nto = module.build[%q].foreman_host.node\nid = %q\n}\n"
	for _, node := range l.Nodes {
		l.recordRunningHost(node)
	}
	// node02 is off, and nothing shows that it is in use.
	l.Node("node01").PowerOn()

	// node01 gets the wrong record, and node02 none.
	w.WriteFile("imports.tf", fmt.Sprintf(block, "node01", "node02"))
	l.ExpectNoWrites(func() {
		w.PlanFails("node01 is adopted, and the primary interface of its record does not have the machine's mac", "node02 is adopted, and")
	})

	w.WriteFile("imports.tf", fmt.Sprintf(block+block, "node01", "node01", "node02", "node02"))
	l.ExpectNoMachineEvents(func() { w.Apply() })
	for _, write := range l.Tap.Writes() {
		if !strings.Contains(write.Path, "/parameters") {
			t.Errorf("adopting wrote %+v", write)
		}
	}
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })

	// A machine that stays listed is reinstalled like any other.
	w.Set("healthy", nil)
	w.Set("release", "2026.2")
	w.Set("reinstall", []string{"node02"})
	w.PlanFails("Host node01", "needs allow_reinstall")
	w.Apply(`-target=module.build["node02"]`)
	acctest.Eventually(t, "node02 installs", func() bool { return l.Installs()["node02"] == 1 })
	l.ExpectInstalls(map[string]int{"node02": 1})

	// Outside the list it would get the default interface and power, also after that install.
	w.Set("release", "2026.1")
	w.Set("hostgroup", l.Variables().Hostgroup)
	w.Set("adopt", nil)
	l.ExpectNoWrites(func() { w.ApplyFails("node01 was adopted", "node02 was adopted") })
	w.Set("interface", "ens1f0")
	w.Set("power", "on")
	w.Apply(`-target=module.build["node01"]`)
	l.expectUntouched("node01")
	l.expectUntouched("node02")
}
