package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccRackFromCSV(t *testing.T) {
	t.Parallel()
	// More machines than the CLI has slots, so that a second wave would show.
	l := acctest.StartLab(t, testlab.Options{Machines: 12, InstallTime: testlab.HoldInstalls})
	w := l.Example("examples/rack-from-csv")
	l.SetLoginVariables(w)

	inventory := func(node02Release string) (typed, clean string) {
		typed, clean = " Host name ,Notes,PXE MAC,iDRAC IP,RELEASE,Serial Num\r\n,,,,,\r\n", "name,mac,bmc,release,serial\n"
		for index, node := range l.Nodes {
			release := map[string]string{"node02": node02Release}[node.Name]
			mac := strings.ToUpper(strings.ReplaceAll(node.MAC, ":", []string{"-", "", ":"}[index%3]))
			bmc := strings.NewReplacer("ipmi://", "", "redfish+http://", "HTTP://").Replace(node.BMC.Address())
			typed += fmt.Sprintf("%s ,\"U%d, Z\xfcrich\", %s,%s ,%s,%s\r\n", strings.ToUpper(node.Name), index, mac, bmc, release, node.Serial)
			clean += fmt.Sprintf("%s,%s,%s,%s,%s\n", node.Name, node.MAC, node.BMC.Address(), release, node.Serial)
		}
		return typed + "\r\n", clean
	}

	typed, _ := inventory("")
	w.WriteFile("inventory.csv", typed)
	applyInOneWave(t, l, w, len(l.Nodes))
	installs := oneInstallEach(l)
	l.ExpectInstalls(installs)
	for _, node := range l.Nodes {
		w.Resource(`module.rack.module.build["`+node.Name+`"].foreman_build_token.node`).Get("bmc", "serial").Expect(node.Serial)
		w.Output("machines").Get(node.Name, "ip").Expect(l.Admin.Host(node.Name).Get("ip"))
	}

	typed, clean := inventory("2026.2")
	w.WriteFile("inventory.csv", typed)
	l.ExpectNoWrites(func() { w.PlanFails("node02", "allow_reinstall") })
	w.Set("reinstall", []string{"node02"})
	applyInOneWave(t, l, w, 1)
	installs["node02"] = 2
	l.ExpectInstalls(installs)

	// Neither the cleaned-up inventory nor the consent that is still set causes a change.
	w.WriteFile("inventory.csv", clean)
	w.ExpectEmptyPlan()
}

// rackModule returns a workspace whose root is the module itself.
func rackModule(t *testing.T) (*acctest.Lab, *acctest.Workspace) {
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	return l, rackModuleOn(l)
}

func rackModuleOn(l *acctest.Lab) *acctest.Workspace {
	w := l.Example("modules/rack")
	w.WriteFile("provider.tf", fmt.Sprintf("provider \"foreman\" {\nurl = %q\nusername = %q\npassword = %q\nbmc = { username = %q, password = %q }\n}",
		l.URL, l.Variables().ForemanUsername, l.Variables().ForemanPassword, testlab.BMCUsername, testlab.BMCPassword))
	w.Set("release", "2026.1")
	return w
}

type rackMachine struct {
	MAC string `json:"mac"`
	BMC string `json:"bmc_address"`
}

// A wait that could start early would hold a slot that a later machine needs for its boot.
func TestAccRackModuleStartsNoWaitUntilEveryBoot(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Server == "node02" && request.Write && strings.Contains(request.Body, "BootSourceOverride") {
			return fault.ServerError
		}
		return fault.None
	})
	w.ApplyFails("node02")
	acctest.Eventually(t, "node01 installs", func() bool { return l.Installs()["node01"] == 1 })
	if addresses := strings.Join(w.Addresses(), " "); strings.Contains(addresses, "foreman_host_ready") {
		t.Errorf("a wait ran before node02 was booted: %s", addresses)
	}
}

func TestAccRackModuleGainsAndLosesMachines(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	holdOnly := func(node *testlab.Node) {
		w.Set("machines", map[string]rackMachine{node.Name: {node.MAC, node.BMC.Address()}})
	}
	holdOnly(l.Node("node01"))
	w.Apply()

	// These evaluate the module while its state and its inventory disagree.
	holdOnly(l.Node("node02"))
	w.Plan("-refresh-only")
	w.Import(`module.build["node02"].foreman_host.node`, l.Admin.Post("/api/hosts", map[string]any{"host": map[string]any{
		"name": "node02", "hostgroup_id": l.Admin.Host("node01").Get("hostgroup_id").Int(), "managed": true,
		"interfaces_attributes": []any{map[string]any{"identifier": "eno1", "mac": l.Node("node02").MAC, "primary": true, "provision": true}},
	}}).Get("name").String())

	w.Apply().Expect("3 added", "4 destroyed")
	w.Output("machines").Get("node02", "ip").Expect(l.Admin.Host("node02").Get("ip"))

	w.Set("machines", map[string]rackMachine{"db02": {l.Node("node02").MAC, l.Node("node02").BMC.Address()}})
	w.PlanFails("This plan forgets that host node02", "anew as db02")
	for _, part := range []string{"build", "ready"} {
		w.WriteFile(part+"-moved.tf", fmt.Sprintf("moved {\nfrom = module.%s[\"node02\"]\nto = module.%[1]s[\"db02\"]\n}", part))
	}
	w.Apply().Expect("0 added, 1 changed, 0 destroyed")

	w.Destroy()
	if l.Admin.HasHost("node01") || l.Admin.HasHost("node02") || l.Admin.HasHost("db02") {
		t.Error("a host is left in Foreman")
	}
	l.ExpectOneInstallEach()
}

func TestRackModuleRefusesMistakesInTheInventory(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	first, second := l.Nodes[0], l.Nodes[1]
	l.ExpectNoWrites(func() {
		w.Set("machines", map[string]rackMachine{
			"node01": {first.MAC, first.BMC.Address()},
			"node02": {strings.ToUpper(strings.ReplaceAll(first.MAC, ":", "-")), second.BMC.Address()},
			"node03": {"02:00:5e:00:53:99", strings.TrimPrefix(first.BMC.Address(), "ipmi://")},
		})
		w.Try("apply", `-var=adopt=["node02"]`, `-var=erase=["node02"]`).
			Failed("node01 and node02 have the same MAC", "node01 and node03 have the same BMC", "node02 is to be both adopted and erased")

		w.Set("machines", map[string]rackMachine{"node01": {"2.10003E+11", "ipmi://root:secret@" + strings.TrimPrefix(first.BMC.Address(), "ipmi://")}})
		w.ApplyFails("Invalid MAC address of node01", `"2.10003E+11" is not a MAC`, "Invalid BMC address of node01").ExpectHidden("secret")
	})
}

func TestRackModuleRefusesEveryMisspelling(t *testing.T) {
	t.Parallel()
	l, w := rackModule(t)
	w.WriteFile("zz.auto.tfvars", fmt.Sprintf(`
machines = {
  node01 = {
    mac = %q, bmc_address = %q, serail = "S1"
    bmc = { replace = "S0" }, host = { ptable = 1 }, interfaces = { bond0 = { modes = "802.3ad" } }
  }
}
rollout   = { group = "a", max_parallel = 1, skipp = [] }
healthy   = { tcp_port = 22, http_uri = "x" }
timeouts  = { wait = "1h" }
adopt     = ["node1"]
erase     = ["node2"]
reinstall = ["node3"]`, l.Nodes[0].MAC, l.Nodes[0].BMC.Address()))
	l.ExpectNoWrites(func() {
		w.Try("apply", `-target=module.build["node01"].foreman_build_token.node`).Failed(
			`node01: there is no key "serail"`, `bmc of node01: there is no key "replace"`, `host of node01: there is no key "ptable"`,
			`interface bond0 of node01: there is no key "modes"`, `rollout of the rack: there is no key "skipp"`,
			`healthy of the rack: there is no key "http_uri"`, `timeouts of the rack: there is no key "wait"`,
			"adopt names node1, but the rack has no such machine", "erase names node2", "reinstall names node3",
		)
	})
}

func TestRackModuleKeepsAnUnknownOrSensitiveValueToItself(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := l.Example("examples/rack-from-csv")
	l.SetLoginVariables(w)
	w.WriteFile("main.tf", fmt.Sprintf(`
terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}
resource "terraform_data" "later" {}
module "rack" {
  source    = "../../modules/rack"
  hostgroup = %q
  release   = "1"
  machines = {
    node01 = { mac = %q, bmc_address = %q, parameters = { role = "plain", key = sensitive("hidden-value") } }
    node02 = { mac = terraform_data.later.id, bmc_address = terraform_data.later.id, ip = terraform_data.later.id }
  }
}`, l.Variables().Hostgroup, l.Nodes[0].MAC, l.Nodes[0].BMC.Address()))
	w.WriteFile("lab.auto.tfvars.json", "{}")
	plan := w.Plan().Expect(l.Nodes[0].MAC, l.Nodes[0].BMC.Address(), `"role" = "plain"`).ExpectHidden("hidden-value")
	if plan.Contains("refers to sensitive values") {
		t.Errorf("a check of the module depends on the sensitive value:\n%s", plan)
	}
}
