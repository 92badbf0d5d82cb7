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

// runningFleet is a lab whose machines are on, and in Foreman, and unknown to Terraform.
func runningFleet(t *testing.T, options testlab.Options) *acctest.Lab {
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

func TestAccRunningFleetIsAdoptedUntouched(t *testing.T) {
	t.Parallel()
	l := runningFleet(t, testlab.Options{Machines: 3})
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
	l := runningFleet(t, testlab.Options{Machines: 1})
	w := l.Workspace(`resource "foreman_host" "node" { name = "node01" }`)
	l.ExpectNoWrites(func() { w.Import("foreman_host.node", "node01") })
	w.Destroy().Expect("1 destroyed")
	if l.Admin.HasHost("node01") || !l.Node("node01").IsOn() {
		t.Error("want the record gone, and the machine still running")
	}
}

func TestQueryImportsAWholeSearch(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.14", "")
	l := peerLab(t, "v0.7.0", "installed")
	w := l.Workspace("")
	w.WriteFile("hosts.tfquery.hcl", `
list "foreman_host" "site" {
  provider = foreman
  config { search = "domain = example.net" }
}`)
	l.ExpectNoWrites(func() {
		w.Run("query", "-generate-config-out=hosts.tf").Expect("metal01.example.net", "img01.example.net", "vm01.example.net").ExpectNoWarnings()
		w.Apply().Expect("3 imported, 0 added, 0 changed, 0 destroyed")
		w.ExpectEmptyPlan()
	})
	if generated := w.ReadFile("hosts.tf"); !strings.Contains(generated, "identity = {") || !strings.Contains(generated, "198.51.100.10") {
		t.Errorf("want imports by identity, and hosts with their interfaces:\n%s", generated)
	}
}

func TestQueryPagesThroughOneSearchAndSaysWhatItLeftOut(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.14", "")
	l := acctest.StartLab(t, testlab.Options{OtherHosts: 260})
	w := l.Workspace("")
	query := func(settings string) acctest.Result {
		w.WriteFile("hosts.tfquery.hcl", "list \"foreman_host\" \"all\" {\n provider = foreman\n"+settings+"\n}")
		return w.Try("query")
	}
	if listed := strings.Count(query("limit = 1000").Succeeded().ExpectNoWarnings().Text(), ".elsewhere.test"); listed != 260 {
		t.Errorf("%d hosts were listed, want 260", listed)
	}
	if requests := l.Tap.Requests(); len(requests) != 2 {
		t.Errorf("want two pages and nothing else, got %+v", requests)
	}
	query("").Succeeded().Expect("Only 100 of 260 matching hosts are listed")
	query(`config { search = "no_such_field = 1" }`).Failed("Cannot search for hosts", "no_such_field")
}
