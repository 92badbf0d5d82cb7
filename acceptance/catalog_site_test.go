package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccStatusAndHostSearch(t *testing.T) {
	t.Parallel()
	const others = 260 // more than a page holds
	l := acctest.StartLab(t, testlab.Options{OtherHosts: others})
	l.Admin.Post("/api/hosts", map[string]any{"host": map[string]any{"name": "web", "mac": "02:00:00:00:00:01", "hostgroup_id": l.Seed().HostgroupID}})
	w := l.Workspace(`
data "foreman_status" "it" {}
data "foreman_hosts" "all" {}
data "foreman_hosts" "web" { search = "name ~ web" }
data "foreman_hosts" "none" { search = "name = absent" }`)
	l.ExpectNoWrites(func() { w.Apply() })
	w.Resource("data.foreman_status.it").Get("version").Expect(l.Admin.Get("/api/status").Get("version"))
	plugins := map[string]string{}
	for name, plugin := range l.Admin.Get("/api/plugins").Get("results").By("name") {
		plugins[name] = plugin.Get("version").String()
	}
	w.Resource("data.foreman_status.it").Get("plugins").Expect(jsonText(plugins))
	w.Resource("data.foreman_hosts.none").Get("hosts").Expect("[]")
	if got := len(w.Resource("data.foreman_hosts.all").Get("hosts").By("id")); got != others+1 {
		t.Errorf("%d hosts are listed, want %d", got, others+1)
	}
	web := w.Resource("data.foreman_hosts.web").Get("hosts").List()[0]
	for _, key := range []string{"id", "name", "ip", "mac", "hostgroup_id", "build"} {
		web.Get(key).Expect(l.Admin.Host("web").Get(key))
	}
	web.Get("ip6").Expect(nil)

	w.Write(`data "foreman_hosts" "bad" { search = "colour = red" }`)
	w.PlanFails("Cannot search for hosts", "colour")
}

func TestAccSiteExample(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0") // for its write-only root password
	l := acctest.StartLab(t, testlab.Options{Empty: true, Machines: 2})
	inventory := func() (totals []string) {
		for _, route := range strings.Fields("hosts hostgroups domains subnets operatingsystems media ptables provisioning_templates architectures") {
			totals = append(totals, route+"="+l.Admin.Get("/api/"+route).Get("total").String())
		}
		return totals
	}
	before := strings.Join(inventory(), " ")
	w := l.Example("examples/site")
	w.Set("root_password", "example-password")
	w.Apply().ExpectWarnings("installs")
	l.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	host := l.Admin.Host("node01")
	host.Get("name").Expect("node01.rack7.example.net")
	host.Get("hostgroup_title").Expect("metal/storage")
	host.Get("build").Expect(false)
	w.Output("addresses").Get("node01").Expect(host.Get("ip"))
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })

	w.Destroy()
	if after := strings.Join(inventory(), " "); after != before {
		t.Errorf("Foreman holds %s, and held %s at the start", after, before)
	}
}
