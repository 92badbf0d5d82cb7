package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

// startRunningHosts starts a lab whose machines are on, and in Foreman, and unknown to Terraform.
func startRunningHosts(t *testing.T, options testlab.Options) *acctest.Lab {
	t.Helper()
	l := acctest.StartLab(t, options)
	for _, node := range l.Nodes {
		l.Admin.Post("/api/hosts", fmt.Sprintf(`{"host": {"name": %q, "hostgroup_id": %d, "build": false, "comment": "in use",
			"host_parameters_attributes": [{"name": "role", "value": "db"}],
			"interfaces_attributes": [{"identifier": "eno1", "mac": %q, "primary": true, "provision": true}]}}`, node.Name, l.Seed().HostgroupID, node.MAC))
		node.PowerOn()
	}
	return l
}

func TestAccRunningHostsAreAdoptedUntouched(t *testing.T) {
	t.Parallel()
	l := startRunningHosts(t, testlab.Options{Machines: 3})
	l.Node("node03").PowerOff()
	events := len(l.Log.Events())
	const imports = `
import {
  to = foreman_host.node01
  id = "node01"
}
import {
  to = foreman_host.node02
  id = "node02.lab.example.test"
}
import {
  to = foreman_host.node03
  id = "node03"
}`
	w := l.Workspace(imports)
	l.ExpectNoWrites(func() {
		plan := w.Try("plan", "-generate-config-out=hosts.tf")
		// Terraform 1.5 writes the file, and then trips over its own copy of the schema.
		if !w.CLI.AtLeast("1.6") {
			plan.Failed("incorrect map element type")
			plan = w.Try("plan")
		}
		plan.Succeeded().Expect("3 to import, 0 to add, 0 to change, 0 to destroy")
	})

	w.Write(imports + `
resource "foreman_build_token" "node" {
  for_each  = { node01 = foreman_host.node01.id, node02 = foreman_host.node02.id }
  host_id   = each.value
  bmc       = { address = var.machines[each.key].bmc_address }
  triggers  = { release = "1" }
  if_in_use = "adopt"
}
resource "foreman_build_token" "switched_off" {
  host_id     = foreman_host.node03.id
  bmc         = { address = var.machines.node03.bmc_address }
  triggers    = { release = "1" }
  record_only = true
}`)
	w.Apply().Expect("Records the triggers. Installs nothing.", "3 imported, 3 added, 0 changed, 0 destroyed")
	writes := l.Tap.Writes()
	if len(writes) != 3 || slices.ContainsFunc(writes, func(write fault.Request) bool { return !strings.Contains(write.Body, `"name":"terraform_build"`) }) {
		t.Errorf("want one marker for each host, got %+v", writes)
	}
	w.Resource(`foreman_build_token.node["node02"]`).Get("status").Expect("adopted")
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan().ExpectNoWarnings() })
	if since := l.Log.Events()[events:]; len(since) > 0 {
		t.Errorf("the machines were touched: %v", since)
	}
}

func TestAccImportedHostIsDestroyedWithNoApplyBetween(t *testing.T) {
	t.Parallel()
	l := startRunningHosts(t, testlab.Options{Machines: 1})
	w := l.Workspace(`resource "foreman_host" "node" { name = "node01" }`)
	l.ExpectNoWrites(func() { w.Import("foreman_host.node", "node01") })
	w.Destroy().Expect("1 destroyed")
	if l.Admin.HasHost("node01") || !l.Node("node01").IsOn() {
		t.Error("want the record gone, and the machine still running")
	}
}

func TestAccHostImport(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	for i, name := range []string{"generated", "written"} {
		l.add("hosts", "host", `"name": %q, "hostgroup_id": GROUP, "comment": "in use", "installed_at": "2026-01-01 00:00:00 UTC",
			"host_parameters_attributes": [
				{"name": "role", "value": "db"}, {"name": "on", "value": "true", "parameter_type": "boolean"},
				{"name": "key", "value": "hush", "hidden_value": true}, {"name": "terraform_build", "value": "{}"}],
			"interfaces_attributes": [
				{"type": "bond", "identifier": "bond0", "mac": "02:00:00:00:0%[2]d:01", "primary": true, "provision": true, "attached_devices": ["eno1"]},
				{"identifier": "eno1", "mac": "02:00:00:00:0%[2]d:01"},
				{"identifier": "vlan7", "virtual": true, "tag": "7", "attached_to": "bond0", "name": "%[1]s-7", "domain_id": DOMAIN},
				{"type": "bmc", "identifier": "bmc", "managed": false, "provider": "Redfish", "ip": "192.0.2.1%[2]d", "username": "root"}]`, name, i)
	}
	l.add("hosts", "host", `"name": "unnamed", "hostgroup_id": GROUP, "mac": "02:00:00:00:09:01"`)
	imports := fmt.Sprintf(`
import {
  to = foreman_host.generated
  id = "%d"
}`, l.Admin.Host("generated").Get("id").Int())
	w := l.Workspace(imports)
	if acctest.CurrentCLI(t).AtLeast("1.11.0") {
		l.ExpectNoWrites(func() { w.Plan("-generate-config-out=generated.tf") })
		text := w.ReadFile("generated.tf")
		if strings.Contains(text, "terraform_build") || strings.Contains(text, "*****") || !strings.Contains(text, "vlan7") {
			t.Errorf("the generated configuration is wrong:\n%s", text)
		}
		l.ExpectNoWrites(func() { w.Apply().Expect("1 imported, 0 added, 0 changed, 0 destroyed") })
	} else {
		// Terraform 1.5 cannot generate a map whose objects have read-only attributes.
		w.Write("")
		w.WriteFile("generated.tf", l.hosts(map[string]string{"generated": `comment = "in use"`}))
		w.Import("foreman_host.generated", "generated")
		w.Apply()
	}

	w.Write(l.hcl(`
import {
  to = foreman_host.written
  id = "Written.lab.example.test"
}
resource "foreman_host" "written" {
  name             = "written"
  comment          = "in use"
  hostgroup_id     = GROUP
  provision_method = "image"
  image_id         = 7
  parameters       = { role = "db" }
  interfaces       = { eno1 = { mac = "02:00:00:00:01:01" } }
}
import {
  to = foreman_host.unnamed
  id = "unnamed"
}
resource "foreman_host" "unnamed" {
  name         = "unnamed"
  hostgroup_id = GROUP
  interfaces   = { eno1 = { mac = "02:00:00:00:09:01", primary = true, provision = true } }
}`))
	before := l.Admin.Host("written").String()
	w.Apply().Expect("2 imported, 0 added, 2 changed, 0 destroyed", "leaves them in Foreman: interface bmc, interface bond0, interface vlan7, parameter on.")
	w.ExpectEmptyPlan()
	l.Admin.Host("written").Expect(before)
	expectHostKeys(t, "interfaces", l.nics("unnamed"), "eno1")

	w.Destroy()
	if l.Admin.HasHost("generated") {
		t.Error("the imported host was not deleted")
	}
}
