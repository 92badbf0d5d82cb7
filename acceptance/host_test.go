package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
	"terraform-provider-foreman/provider"
)

func TestAccHostLifeCycleAndImport(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	const address = "foreman_host.node"
	config := func(comment string) string {
		return l.hcl(`resource "foreman_host" "node" {
  name         = "node01"
  comment      = %q
  hostgroup_id = GROUP
  parameters   = { role = "storage" }
  interfaces   = { eno1 = { mac = "02:00:00:00:00:01", primary = true, provision = true } }
}`, comment)
	}
	known := func(path tfjsonpath.Path) plancheck.PlanCheck {
		return plancheck.ExpectKnownValue(address, path, knownvalue.NotNull())
	}
	stored := func(comment string) resource.TestCheckFunc {
		return func(*terraform.State) error {
			host := l.Admin.Host("node01")
			host.Get("comment").Expect(comment)
			host.Get("build").Expect(false)
			l.parameters("node01")["role"].Get("value").Expect("storage")
			return nil
		}
	}
	steps := []resource.TestStep{
		{Config: config("rack 7"), Check: resource.ComposeTestCheckFunc(
			stored("rack 7"),
			resource.TestCheckResourceAttr(address, "name", "node01"),
			resource.TestCheckResourceAttr(address, "fqdn", "node01.lab.example.test"),
			resource.TestCheckResourceAttr(address, "parameters.%", "1"),
			resource.TestCheckResourceAttrPair(address, "ip", address, "interfaces.eno1.ip"),
		)},
		{Config: config("rack 8"), Check: stored("rack 8"), ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectResourceAction(address, plancheck.ResourceActionUpdate),
			known(tfjsonpath.New("id")), known(tfjsonpath.New("fqdn")), known(tfjsonpath.New("ip")), known(tfjsonpath.New("mac")),
			known(tfjsonpath.New("interfaces").AtMapKey("eno1").AtMapKey("ip")),
		}}},
		// By id, by short name and by full name. The library compares the imported state with the applied one.
		{ResourceName: address, ImportState: true, ImportStateVerify: true},
		{ResourceName: address, ImportState: true, ImportStateVerify: true, ImportStateId: "node01"},
		{
			ResourceName: address, ImportState: true, ImportStateVerify: true, ImportStateId: "node01.lab.example.test",
			ImportStateVerifyIgnore: []string{"name"}, // it keeps the spelling of the import
		},
		// With an import block, it requires a plan that changes nothing.
		{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithID},
	}
	if cli := acctest.CurrentCLI(t); !cli.OpenTofu && cli.AtLeast("1.12") {
		steps = append(steps, resource.TestStep{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithResourceIdentity})
	}
	l.RunSteps(t, provider.New("test"), steps...)
	if l.Admin.HasHost("node01") {
		t.Error("the host outlived its resource")
	}
	l.expectNoBuildOrPower()
}

func TestAccHostSendsOnlyWhatChanged(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	config := l.hcl(`
variable "comment" { default = "old" }
variable "owner" { default = null }
variable "name" { default = "Node01" }
variable "mac" { default = "02-AA-00-00-00-01" }
resource "foreman_host" "node" {
  name         = var.name
  comment      = var.comment
  owner_id     = var.owner
  owner_type   = var.owner == null ? null : "Usergroup"
  hostgroup_id = GROUP
  interfaces   = { eno1 = { mac = var.mac } }
}`)
	w := l.Workspace(config)
	w.Apply()
	w.Resource("foreman_host.node").Get("name").Expect("Node01")
	path := l.Admin.HostPath("node01")
	l.Admin.Post(path+"/parameters", `{"parameter": {"name": "terraform_build", "value": "{}"}}`)
	l.Admin.Post(path+"/interfaces", `{"interface": {"type": "interface", "identifier": "docker0", "mac": "02:42:00:00:00:01"}}`)
	l.Admin.UpdateHost("node01", `{"installed_at": "2026-01-01 00:00:00 UTC"}`)

	w.Set("mac", "02aa00000001")
	l.Tap.Reset()
	w.ExpectEmptyPlan()
	if got := l.hostRequests(); !slices.Equal(got, []string{"GET " + path}) {
		t.Errorf("a refresh sent %q", got)
	}

	team := l.add("usergroups", "usergroup", `"name": "storage"`)
	w.Set("comment", nil)
	w.Set("owner", team)
	l.Tap.Reset()
	w.SavePlan("edit")
	if unknown := fmt.Sprint(w.ShowPlan("edit").ResourceChanges[0].Change.AfterUnknown); strings.Contains(unknown, "true") {
		t.Errorf("the edit's plan has unknown values: %s", unknown)
	}
	w.Apply("edit")
	want := []string{"GET " + path, fmt.Sprintf(`PUT %s {"host":{"comment":"","owner_id":%d,"owner_type":"Usergroup"}}`, path, team)}
	// One search, shared by all the hosts of an apply, shows that the record is still this state's.
	isStampSearch := func(request string) bool { return strings.Contains(request, "params.terraform_created") }
	if got := slices.DeleteFunc(l.hostRequests(), isStampSearch); !slices.Equal(got, want) {
		t.Errorf("the edit sent %q, want %q", got, want)
	}

	domain := l.add("domains", "domain", `"name": "other.example.test"`)
	w.Set("owner", nil)
	w.Set("name", "node02.other.example.test")
	w.Apply()
	w.ExpectEmptyPlan()
	host := l.Admin.Get(path)
	host.Get("name").Expect("node02.other.example.test")
	host.Get("domain_id").Expect(domain)
	if host.Get("owner_type").String() == "Usergroup" {
		t.Error("the owner that is no longer declared was kept")
	}
	expectHostKeys(t, "interfaces", l.nics("node02"), "docker0", "eno1")
	expectHostKeys(t, "parameters", l.parameters("node02"), "terraform_build", "terraform_created", "terraform_inherited")

	l.Admin.UpdateHost("node02", `{"build": true}`)
	w.Destroy().Expect("will be deleted while it is in build mode")
	l.expectNoBuildOrPower()
}

func TestAccHostParameters(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	w := l.Workspace(`resource "foreman_host" "node" {
  name            = "node01"
  managed         = false
  parameters      = { role = "storage", rack = "7", on = "yes", count = "010", list = jsonencode(["a", 1]), layout = "a: 1", "a/b.c" = " x " }
  parameter_types = { on = "Boolean", count = "integer", list = "array", layout = "YAML" }
  pxe_loader      = "grub2 uefi"
}`)
	w.Apply()
	w.ExpectEmptyPlan()
	stored, path := l.parameters("node01"), l.Admin.HostPath("node01")
	for name, want := range map[string]string{"on": "true", "count": "8", "list": `["a",1]`, "layout": `{"a":1}`, "a/b.c": " x "} {
		stored[name].Get("value").Expect(want)
	}
	l.Admin.Host("node01").Get("pxe_loader").Expect("Grub2 UEFI")

	l.Admin.Put(path+"/parameters/role", `{"parameter": {"value": "web"}}`)
	l.Admin.Put(path+"/parameters/on", `{"parameter": {"value": "false"}}`)
	l.Admin.Post(path+"/parameters", `{"parameter": {"name": "theirs", "value": "1"}}`)
	l.Admin.Post(path+"/parameters", `{"parameter": {"name": "flag", "value": "true", "parameter_type": "boolean"}}`)
	w.Write(`resource "foreman_host" "node" {
  name            = "node01"
  managed         = false
  parameters      = { role = "storage", on = "yes", count = "010", flag = "false" }
  parameter_types = { on = "boolean" }

  provision_method = "Build"
}`)
	w.Apply().Expect("0 destroyed", `"web" -> "storage"`, `"false" -> "yes"`)
	w.ExpectEmptyPlan()
	stored = l.parameters("node01")
	expectHostKeys(t, "parameters", stored, "count", "flag", "on", "role", "terraform_created", "theirs")
	stored["role"].Get("value").Expect("storage")
	stored["on"].Get("value").Expect(true)
	stored["count"].Get("value").Expect("010")
	stored["flag"].Get("parameter_type").Expect("boolean")
	l.expectNoBuildOrPower()
}

func TestAccHostSecrets(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	if !acctest.CurrentCLI(t).AtLeast("1.11.0") {
		t.Skip("write-only attributes need version 1.11")
	}
	config := func(version int, suffix, more string) string {
		return l.hcl(`resource "foreman_host" "node" {
  name                         = "node01"
  hostgroup_id                 = GROUP
  root_password_wo             = "root-secret-%[2]s"
  root_password_wo_version     = %[1]d
  secret_parameters_wo         = { key = "key-secret-%[2]s" %[3]s }
  secret_parameters_wo_version = %[1]d
  interfaces = {
    eno1 = { mac = "02:00:00:00:00:01" }
    bmc  = { type = "bmc", managed = false, ip = "192.0.2.1", username = "root", password_wo = "bmc-secret-%[2]s", password_wo_version = %[1]d }
  }
}
output "host" { value = foreman_host.node }`, version, suffix, more)
	}
	expectSent := func(times int, secrets ...string) {
		t.Helper()
		for _, secret := range secrets {
			if got := strings.Count(strings.Join(l.hostRequests(), "\n"), secret); got != times {
				t.Errorf("%s was sent %d times, want %d", secret, got, times)
			}
		}
	}
	w := l.Workspace(config(1, "a", `, old = "old-secret"`))
	w.Apply()
	w.Write(config(1, "b", `, new = "new-secret"`))
	w.Apply()
	expectSent(0, "secret-b")
	w.Write(config(2, "b", `, new = "new-secret"`))
	w.Apply()
	w.ExpectEmptyPlan()
	expectSent(1, "root-secret-a", "bmc-secret-a", "key-secret-a", "root-secret-b", "bmc-secret-b", "key-secret-b")
	expectSent(0, "*****")
	stored := l.parameters("node01")
	expectHostKeys(t, "parameters", stored, "key", "new", "terraform_created", "terraform_inherited")
	stored["key"].Get("value").Expect("key-secret-b")
	stored["key"].Get("hidden_value?").Expect(true)
	if strings.Contains(w.RawState(), "-secret") {
		t.Errorf("the state holds a secret:\n%s", w.RawState())
	}
}

func TestAccHostInheritance(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	seed := l.Seed()
	system := l.add("operatingsystems", "operatingsystem",
		`"name": "LabOS", "major": "10", "family": "Redhat", "architecture_ids": [%d], "medium_ids": [%d], "ptable_ids": [%d]`,
		seed.ArchitectureID, seed.MediumID, seed.PtableID)
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "proxy", "url": "http://proxy.example.test"`)
	next := l.add("hostgroups", "hostgroup", `"name": "next", "parent_id": GROUP, "operatingsystem_id": %d, "puppet_ca_proxy_id": %d`, system, proxy)
	model := l.add("models", "model", `"name": "R640"`)
	site := l.Admin.Post("/api/locations", `{"location": {"name": "Rack8"}}`).Get("id").Int()
	config := func(moves, own string) string {
		return l.hcl(`
provider "foreman" {
  url             = var.foreman_url
  username        = var.foreman_username
  password        = var.foreman_password
  organization_id = 1
  location_id     = 2
}
resource "foreman_host" "moves" {
  name       = "moves"
  interfaces = { eno1 = { mac = "02:00:00:00:00:01" } }
  %s
}
resource "foreman_host" "own" {
  name         = "own"
  hostgroup_id = GROUP
  interfaces   = { eno1 = { mac = "02:00:00:00:00:02" } }
  %s
}
resource "foreman_host" "groupless" {
  name               = "groupless"
  architecture_id    = %d
  operatingsystem_id = %d
  ptable_id          = %d
  domain_id          = DOMAIN
  subnet_id          = SUBNET
  interfaces         = { eno1 = { mac = "02:00:00:00:00:03" } }
}
resource "foreman_host" "elsewhere" {
  name        = "elsewhere"
  managed     = false
  location_id = %d
}`, moves, own, seed.ArchitectureID, seed.OperatingSystemID, seed.PtableID, site)
	}
	w := l.Workspace(config("hostgroup_id = GROUP",
		fmt.Sprintf("operatingsystem_id = %d\nmodel_id = %d\npuppet_ca_proxy_id = %d\nenabled = false\ndisk = \"part /\\r\\n\"", system, model, proxy)))
	w.Apply()
	w.ExpectEmptyPlan()
	l.Admin.Host("own").Get("operatingsystem_id").Expect(system)
	l.Admin.Host("groupless").Get("location_id").Expect(2)
	l.Admin.Host("elsewhere").Get("location_id").Expect(site)
	address := l.Admin.Host("moves").Get("ip").String()

	w.Write(config(fmt.Sprint("hostgroup_id = ", next), ""))
	w.Apply()
	w.ExpectEmptyPlan()
	moved, own := l.Admin.Host("moves"), l.Admin.Host("own")
	moved.Get("operatingsystem_id").Expect(system)
	moved.Get("puppet_ca_proxy_id").Expect(proxy)
	moved.Get("ip").Expect(address)
	own.Get("operatingsystem_id").Expect(seed.OperatingSystemID)
	own.Get("enabled").Expect(true)
	for _, cleared := range []string{"model_id", "puppet_ca_proxy_id", "disk"} {
		own.Get(cleared).Expect(nil)
	}

	l.Workspace(l.hostsWithInterfaces(map[string]string{"nowhere": `eno1 = { mac = "02:00:00:00:00:04" }`})).ApplyFails("Set location_id on the host")
}
