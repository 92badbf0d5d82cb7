package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccCatalogLookups(t *testing.T) {
	t.Parallel()
	l := emptyLab(t)
	const awkward = `a" or name ~ "\`
	l.Admin.Post("/api/models", hclBody{"model": hclBody{"name": "a"}})
	upper := l.Admin.Post("/api/models", hclBody{"model": hclBody{"name": "A"}})
	l.Admin.Post("/api/hostgroups", hclBody{"hostgroup": hclBody{"name": "rack10"}})
	model := l.Admin.Post("/api/models", hclBody{"model": hclBody{"name": awkward}})
	var webs []any
	for _, parent := range createTwo(l, "hostgroups", "hostgroup", `"name": "rack%[1]d"`) {
		webs = append(webs, l.Admin.Post("/api/hostgroups", hclBody{"hostgroup": hclBody{"name": "web", "parent_id": parent}}).Get("id"))
	}
	w := l.Workspace(fmt.Sprintf(`
data "foreman_model" "it" { name = %q }
data "foreman_model" "exact" { name = "A" }
data "foreman_hostgroup" "respelled" { title = "RACK1/" }
data "foreman_templatekind" "it" { name = "pxelinux" }`, awkward))
	l.Tap.Reset()
	w.Apply()
	w.Resource("data.foreman_model.it").Get("id").Expect(model.Get("id"))
	w.Resource("data.foreman_model.exact").Get("id").Expect(upper.Get("id"))
	w.Resource("data.foreman_hostgroup.respelled").Get("name").Expect("rack1")
	w.Resource("data.foreman_templatekind.it").Get("id").Expect(2)
	for _, request := range l.Tap.Requests() {
		if strings.Contains(request.Path, "page=") && !strings.Contains(request.Path, "search=") {
			t.Errorf("%s is not filtered on the server", request.Path)
		}
	}

	w.Write(`
data "foreman_hostgroup" "several" { name = "web" }
data "foreman_hostgroup" "none" { title = "rack3/web" }
data "foreman_domain" "by_id" { id = 999999 }`)
	expectErrorsByAddress(t, w, "plan", map[string]string{
		"data.foreman_hostgroup.several": fmt.Sprintf(`2 records match name = "web": "rack1/web" (id %s), "rack2/web" (id %s)`, webs...),
		"data.foreman_hostgroup.none":    `No host group matches title = "rack3/web"`,
		"data.foreman_domain.by_id":      "not found by id '999999'",
	})
}

func TestAccCatalogRefusesBadInputBeforeApply(t *testing.T) {
	t.Parallel()
	subnet := func(more hclBody) hclBody {
		body := hclBody{"name": "a", "network": "192.0.2.0", "cidr": 24}
		maps.Copy(body, more)
		return body
	}
	twice := hclBlocks{{"compute_resource_id": 1}, {"compute_resource_id": 1}}
	var configuration string
	want := map[string]string{}
	for i, bad := range []struct {
		resource string
		body     hclBody
		want     string
	}{
		{"foreman_subnet", subnet(hclBody{"cidr": nil}), "Set mask or cidr"},
		{"foreman_subnet", subnet(hclBody{"mask": "255.255.0.0"}), "prefix length of 16"},
		{"foreman_subnet", subnet(hclBody{"mask": "255.0.255.0"}), "Invalid mask"},
		{"foreman_subnet", subnet(hclBody{"network": "192.0.2.0/24"}), "no prefix length"},
		{"foreman_subnet", subnet(hclBody{"from": "192.0.2.1"}), "both from and to"},
		{"foreman_subnet", subnet(hclBody{"cidr": 64}), "at most 32"},
		{"foreman_subnet", subnet(hclBody{"from": "192.0.2.1", "to": "192.0.3.1"}), "in 192.0.2.0/24"},
		{"foreman_subnet", subnet(hclBody{"from": "192.0.2.9", "to": "192.0.2.1"}), "Swap from and to"},
		{"foreman_subnet", subnet(hclBody{"gateway": "2001:db8::1"}), "so gateway must be too"},
		{"foreman_subnet", subnet(hclBody{"network_type": "ipv6"}), "so network_type must be too"},
		{"foreman_operatingsystem", hclBody{"name": "a", "major": "1", "family": ""}, "must not be empty"},
		{"foreman_httpproxy", hclBody{"name": "a", "url": "http://u:p#w@proxy.test"}, "password_wo"},
		{"foreman_parameter", hclBody{"name": hosts.RegistrationStamp, "host_id": 1}, "reserved"},
		{"foreman_subnet", subnet(hclBody{"ipam": "DB"}), "Internal DB"},
		{"foreman_subnet", subnet(hclBody{"domain_ids": []int{0}}), "at least 1"},
		{"foreman_subnet", subnet(hclBody{"cidr": 32}), "from 1 to 31"},
		{"foreman_subnet", subnet(hclBody{"ipam": "eui-64"}), "is for IPv6"},
		{"foreman_subnet", subnet(hclBody{"mtu": 65537}), "at most 65536"},
		{"foreman_subnet", subnet(hclBody{"network": "2001:db8::", "ipam": "DHCP"}), "only for IPv4"},
		{"foreman_subnet", subnet(hclBody{"network": "2001:db8::", "cidr": 80, "ipam": "EUI-64"}), "at most 64"},
		{"foreman_subnet", subnet(hclBody{"network": "2001:db8::", "mtu": 1000}), "at least 1280"},
		{"foreman_model", hclBody{"name": strings.Repeat("a", 256)}, "at most 255"},
		{"foreman_operatingsystem", hclBody{"name": "a", "major": "nine"}, "as a number"},
		{"foreman_operatingsystem", hclBody{"name": "a", "major": "9", "minor": "SP4"}, "dots between them"},
		{"foreman_user", hclBody{"login": "a b"}, "in a login"},
		{"foreman_user", hclBody{"login": "a", "lastname": "R&D"}, "in a name"},
		{"foreman_user", hclBody{"login": "a", "mail": "ops"}, "an address alone"},
		{"foreman_user", hclBody{"login": "a", "locale": "german"}, "such as de"},
		{"foreman_computeresource", hclBody{"name": "a", "hypervisor": "VMware", "displaytype": "spice"}, "only vnc and vmrc"},
		{"foreman_domain", hclBody{"name": " "}, "must not be empty"},
		{"foreman_domain", hclBody{"name": "a", "parameters": map[string]string{"a ": "1"}}, "no white space"},
		{"foreman_httpproxy", hclBody{"name": "a", "url": "http://u:p@proxy.test"}, "password_wo"},
		{"foreman_media", hclBody{"name": "a", "path": "mirror.test"}, "one of http://"},
		{"foreman_operatingsystem", hclBody{"name": "a", "major": "12", "family": "debian"}, "code name"},
		{"foreman_provisioningtemplate", hclBody{"name": "a", "template": "x"}, "snippet = true"},
		{"foreman_provisioningtemplate", hclBody{"name": "a", "template": "x", "snippet": true, "operatingsystem_ids": []int{1}},
			"A snippet has no operatingsystem_ids"},
		{"foreman_parameter", hclBody{"name": "a"}, "exactly one of host_id"},
		{"foreman_parameter", hclBody{"name": "a", "host_id": 1, "domain_id": 1}, "exactly one of host_id"},
		{"foreman_parameter", hclBody{"name": "terraform_build", "host_id": 1}, "reserved"},
		{"foreman_global_parameter", hclBody{"name": "a", "value": "ten", "parameter_type": "Integer"}, "cannot read it as integer"},
		{"foreman_computeprofile", hclBody{"name": "a", "compute_attributes": twice}, "Two blocks"},
		{"foreman_user", hclBody{"login": "a", "password_wo_version": 1}, "password_wo"},
		{"data.foreman_hostgroup", hclBody{}, "Set title, name or id"},
		{"data.foreman_domain", hclBody{"id": 1, "name": "a"}, "either the id"},
	} {
		block, resource := "resource", bad.resource
		if name, isData := strings.CutPrefix(resource, "data."); isData {
			block, resource = "data", name
		}
		configuration += bad.body.block(fmt.Sprintf(`%s %q "bad%d"`, block, resource, i))
		want[fmt.Sprintf("%s.bad%d", bad.resource, i)] = bad.want
	}
	w := acctest.NewWorkspace(t)
	w.Write(configuration)
	expectErrorsByAddress(t, w, "validate", want)
}

func TestAccCatalogRefusesWhatForemanWouldRefuseOrIgnore(t *testing.T) {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{})
	w := l.Workspace(`
resource "foreman_user" "it" { login = "deploy" }
resource "foreman_computeresource" "it" {
  name       = "it"
  hypervisor = "Vmware"
  url        = "vcenter.example.test"
  user       = "root"
}
resource "foreman_templateinput" "it" {
  template_id = 1
  name        = "it"
  input_type  = "fact"
}`)
	expectErrorsByAddress(t, w, "plan", map[string]string{
		"foreman_user.it": "password_wo is not set", "foreman_computeresource.it": "datacenter is not set", "foreman_templateinput.it": "fact_name is not set",
	})

	w.Write(`
locals { large = format("%0999999d", 0) }
resource "foreman_global_parameter" "it" {
  name  = "it"
  value = join("", [for i in range(5) : local.large])
}
resource "foreman_domain" "it" {
  name       = "it.test"
  parameters = { for i in range(5) : "p${i}" => local.large }
}`)
	expectErrorsByAddress(t, w, "plan", map[string]string{"foreman_global_parameter.it": "the limit is 4 MiB", "foreman_domain.it": "together"})

	w.Writef(`
data "foreman_templatekind" "finish" { name = "finish" }
resource "foreman_provisioningtemplate" "unlinked" {
  name             = "unlinked"
  template         = "true"
  template_kind_id = data.foreman_templatekind.finish.id
}
resource "foreman_defaulttemplate" "it" {
  operatingsystem_id      = %d
  templatekind_id         = data.foreman_templatekind.finish.id
  provisioningtemplate_id = foreman_provisioningtemplate.unlinked.id
}`, l.Seed().OperatingSystemID)
	w.ApplyFails("would never use it")
	for _, write := range l.Tap.Writes() {
		if strings.Contains(write.Path, "os_default_templates") {
			t.Errorf("a default that Foreman ignores was written: %+v", write)
		}
	}
}

func TestAccCatalogReplacesOnlyWhatForemanCannotChange(t *testing.T) {
	t.Parallel()
	const configuration = `
resource "foreman_computeresource" "it" {
  name       = "it"
  hypervisor = %q
  url        = "test:///default"
}
resource "foreman_parameter" "it" {
  %s
  name  = "it"
  value = "1"
}
`
	l := acctest.StartLab(t, testlab.Options{})
	host := l.Admin.Post("/api/hosts", hclBody{"host": hclBody{"name": "web", "mac": "02:00:00:00:00:01", "hostgroup_id": l.Seed().HostgroupID}})
	l.Admin.Post(l.Admin.HostPath("web")+"/parameters", `{"parameter": {"name": "it", "value": "1"}}`)
	onHost := "host_id = " + host.Get("id").String()
	w := l.Workspace(importInto("foreman_parameter.it", "host/"+strings.ToUpper(host.Get("name").String())+"/it") +
		fmt.Sprintf(configuration, "libvirt", onHost))
	w.Apply().Expect("1 imported, 1 added, 0 changed")

	w.Writef(configuration, "Proxmox", fmt.Sprint("domain_id = ", l.Seed().DomainID))
	w.Plan().Expect("2 to add, 0 to change, 2 to destroy")

	l.Admin.Delete(l.Admin.HostPath("web"))
	w.Writef(configuration, "LIBVIRT", onHost)
	w.Plan().Expect("foreman_parameter.it will be created", "1 to add, 0 to change, 0 to destroy")
}
