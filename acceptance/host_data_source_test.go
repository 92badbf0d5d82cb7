package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

func TestAccHostDataSource(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	for i, fields := range []string{
		`"name": "fresh"`, `"name": "armed", "build": true`, `"name": "failed", "build": true`,
		`"name": "done", "installed_at": "2026-01-02 03:04:05 UTC", "host_parameters_attributes": [
			{"name": "n", "value": "5", "parameter_type": "integer"}, {"name": "key", "value": "hush", "hidden_value": true}]`,
	} {
		l.add("hosts", "host", `%s, "hostgroup_id": GROUP, "mac": "02:00:00:00:00:0%d"`, fields, i)
	}
	l.Admin.Post("/unattended/failed?token="+l.Admin.Host("failed").Get("token").String(), `{"error": "no disk"}`)
	done := l.Admin.Host("done")
	w := l.Workspace(fmt.Sprintf(`
data "foreman_host" "named" {
  for_each = toset(["fresh", "armed.lab.example.test", "FAILED"])
  name     = each.key
}
data "foreman_host" "done" { id = %d }
output "status" { value = { for host in data.foreman_host.named : host.shortname => host.build_status } }`, done.Get("id").Int()))
	l.ExpectNoWrites(func() { w.Apply() })
	w.Output("status").Expect(`{"armed":"pending","failed":"failed","fresh":"never_built"}`)
	read := w.Resource("data.foreman_host.done")
	read.Get("build_status").Expect("installed")
	read.Get("installed_at").Expect("2026-01-02T03:04:05Z")
	read.Get("ip").Expect(done.Get("ip"))
	read.Get("parameters").Expect(`{"n":"5"}`)
	if token := l.Admin.Host("armed").Get("token").String(); strings.Contains(w.RawState(), token) {
		t.Error("the state holds the build token")
	}
	l.ExpectNoWrites(func() { w.Destroy() })

	l.add("hosts", "host", `"name": "done.elsewhere.test", "managed": false`)
	w.Write(`data "foreman_host" "twice" { name = "done" }
data "foreman_host" "absent" { name = "one" }`)
	w.PlanFails("give the full name", `is named "one"`)
}
