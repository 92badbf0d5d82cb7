package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/standin"
)

func TestAccCatalogSpellingsMakeNoDifference(t *testing.T) {
	t.Parallel()
	const configuration = `
resource "foreman_provisioningtemplate" "it" {
  name     = %[1]q
  template = %[2]q
  snippet  = true
}
resource "foreman_partitiontable" "it" {
  name      = "it"
  layout    = %[2]q
  os_family = %[3]q
}
resource "foreman_domain" "it" { name = %[4]q }
resource "foreman_smartproxy" "it" {
  name = "it"
  url  = %[5]q
}
resource "foreman_subnet" "six" {
  name    = "six"
  network = %[6]q
  cidr    = 64
  ipam    = %[7]q
}
resource "foreman_global_parameter" "typed" {
  for_each       = { boolean = "t", json = "\"a\"", integer = "010", array = "[a, b]", hash = "{ \"a\": 1 }", yaml = "a: [1, 2]\n" }
  name           = each.key
  parameter_type = each.key
  value          = each.value
}`
	l := emptyLab(t)
	w := l.Workspace(fmt.Sprintf(configuration, " it ", "a\r\nb\r\n", "REDHAT", "example.test.", "http://proxy.test/", "2001:DB8:0::", "eui-64"))
	w.Apply()
	l.Admin.Get("/api/provisioning_templates/it").Get("template").Expect("a\nb\n")
	l.Admin.Get("/api/ptables/it").Get("os_family").Expect("Redhat")
	l.Admin.Get("/api/common_parameters/array").Get("value").Expect(`["a","b"]`)
	if !slices.ContainsFunc(l.Tap.Writes(), func(write fault.Request) bool { return strings.Contains(write.Body, `"type":"Subnet::Ipv6"`) }) {
		t.Error("the IPv6 subnet was created without its type, which a create at the same time can take from it")
	}
	w.Resource("foreman_subnet.six").Get("network_type").Expect("IPv6")
	w.Resource("foreman_subnet.six").Get("network_address").Expect("2001:db8::/64")
	w.ExpectEmptyPlan()

	w.Writef(configuration, "it", "a\nb", "Redhat", "example.test", "http://proxy.test", "2001:db8::", "EUI-64")
	w.ExpectEmptyPlan()
}

func TestAccCatalogLeavesAloneWhatOthersDeclare(t *testing.T) {
	t.Parallel()
	const configuration = `
provider "foreman" {
  url             = var.foreman_url
  username        = var.foreman_username
  password        = var.foreman_password
  organization_id = %d
}
resource "foreman_provisioningtemplate" "listed" {
  name             = "listed"
  template         = "x"
  template_kind_id = 6
}
resource "foreman_operatingsystem" "it" {
  name                   = "it"
  major                  = "1"
  provisioning_templates = %s
}
resource "foreman_provisioningtemplate" "linking" {
  count               = 4
  name                = "linking${count.index}"
  template            = "x"
  template_kind_id    = 6
  operatingsystem_ids = [foreman_operatingsystem.it.id]
  organization_ids    = [1]
}
resource "foreman_hostgroup" "parent" {
  name       = %q
  pxe_loader = "Grub2 UEFI"
}
resource "foreman_hostgroup" "it" {
  name       = "it"
  parent_id  = foreman_hostgroup.parent.id
  parameters = %s
}
resource "foreman_parameter" "it" {
  hostgroup_id = foreman_hostgroup.it.id
  name         = "apart"
  value        = "1"
}`
	l := emptyLab(t)
	organization := l.Admin.Post("/api/organizations", `{"organization": {"name": "default"}}`).Get("id").Int()
	w := l.Workspace(fmt.Sprintf(configuration, organization, "[foreman_provisioningtemplate.listed.id]", "old", `{ own = "1" }`))
	w.Apply()
	expectNames(t, l.Admin.Get("/api/provisioning_templates/listed").Get("organizations"), "default")
	expectNames(t, l.Admin.Get("/api/provisioning_templates/linking0").Get("organizations"), l.Admin.Get("/api/organizations/1").Get("name").String())

	group := "/api/hostgroups/" + w.Resource("foreman_hostgroup.it").Get("id").String()
	l.Admin.Put(group, `{"hostgroup": {"description": "theirs"}}`)
	l.Admin.Post(group+"/parameters", `{"parameter": {"name": "theirs", "value": "1"}}`)
	w.ExpectEmptyPlan()

	w.Writef(configuration, organization, "null", "new", "null")
	w.Apply().Expect("0 added, 3 changed, 0 destroyed")
	expectNames(t, l.Admin.Get("/api/operatingsystems/it%201").Get("provisioning_templates"),
		"Linux host_init_config default", "linking0", "linking1", "linking2", "linking3")
	expectNames(t, l.Admin.Get(group).Get("parameters"), "apart", "theirs")
	l.Admin.Get(group).Get("description").Expect("theirs")
	l.Admin.Get(group).Get("title").Expect("new/it")

	// An import does not make the parameters ours, nor the inherited loader the group's.
	// Nor does it take a profile's blocks, or a lock that is set later.
	hypervisor := l.Admin.Post("/api/compute_resources", `{"compute_resource": {"name": "kvm", "provider": "Libvirt", "url": "test:///default"}}`).Get("id")
	profile := l.Admin.Post("/api/compute_profiles", `{"compute_profile": {"name": "small"}}`).Get("id")
	l.Admin.Post(fmt.Sprintf("/api/compute_profiles/%s/compute_resources/%s/compute_attributes", profile, hypervisor),
		`{"compute_attribute": {"vm_attrs": {"cpus": "2"}}}`)
	l.Admin.Post("/api/ptables", `{"ptable": {"name": "stock", "layout": "x"}}`)
	imports := importInto("foreman_hostgroup.it", "new/it") + importInto("foreman_computeprofile.it", "small") +
		importInto("foreman_partitiontable.it", "stock")
	imported := l.Workspace(imports + fmt.Sprintf(`
resource "foreman_hostgroup" "it" {
  name        = "it"
  description = "theirs"
  parent_id   = %s
  parameters  = { apart = "1" }
}
resource "foreman_computeprofile" "it" { name = "small" }
resource "foreman_partitiontable" "it" {
  name   = "stock"
  layout = "x"
}`, w.Resource("foreman_hostgroup.parent").Get("id")))
	l.ExpectNoWrites(func() { imported.Apply().Expect("stay in Foreman", "someone else: theirs.") })
	l.Admin.Put("/api/ptables/stock", `{"ptable": {"locked": true}}`)
	imported.ExpectEmptyPlan()
	imported.Try("destroy", "-target=foreman_partitiontable.it").Failed("locked and may not be removed")
}

func TestAccCatalogLocksAndLinksDoNotBlockTheirOwner(t *testing.T) {
	t.Parallel()
	const kept = `
resource "foreman_provisioningtemplate" "ours" {
  name          = "ours"
  template      = %[1]q
  snippet       = true
  locked        = true
  audit_comment = "by Terraform"
}
resource "foreman_partitiontable" "theirs" {
  name   = "theirs"
  layout = %[1]q
}
resource "foreman_subnet" "it" {
  name       = "it"
  network    = "192.0.2.0"
  cidr       = 24
  domain_ids = [%[2]s]
}
resource "foreman_domain" "kept" { name = "kept.test" }
resource "foreman_organization" "parent" { name = "parent" }
`
	l := emptyLab(t)
	w := l.Workspace(fmt.Sprintf(kept, "one", "foreman_domain.kept.id, foreman_domain.dropped.id") +
		`resource "foreman_domain" "dropped" { name = "dropped.test" }`)
	w.Apply()
	l.Admin.Put("/api/ptables/theirs", `{"ptable": {"locked": true}}`)

	w.Writef(kept, "two", "foreman_domain.kept.id")
	expectErrorsByAddress(t, w, "apply", map[string]string{"foreman_partitiontable.theirs": "This template is locked"})
	ours := l.Admin.Get("/api/provisioning_templates/ours")
	ours.Get("template").Expect("two")
	ours.Get("locked").Expect(true)
	expectNames(t, l.Admin.Get("/api/domains").Get("results"), "kept.test")

	l.Admin.Post("/api/hostgroups", hclBody{"hostgroup": hclBody{"name": "user", "subnet_id": w.Resource("foreman_subnet.it").Get("id").Int()}})
	parent := w.Resource("foreman_organization.parent").Get("id").Int()
	l.Admin.Post("/api/organizations", hclBody{"organization": hclBody{"name": "child", "parent_id": parent}})
	// Foreman gives the last of these refusals in a 200.
	w.Try("destroy").Failed("locked and may not be removed", "it is used by user", "because it has nested organization")
	expectNames(t, l.Admin.Get("/api/subnets/it").Get("domains"), "kept.test")
	if status, _ := l.Admin.Try(http.MethodGet, "/api/provisioning_templates/ours", nil); status != http.StatusNotFound {
		t.Errorf("the template that was declared locked is still there (status %d)", status)
	}
}

func TestAccCatalogChecksWritesWithUnknownOutcome(t *testing.T) {
	t.Parallel()
	const configuration = `
resource "foreman_domain" "it" {
  count      = %d
  name       = "it.test"
  fullname   = %[2]q
  parameters = { a = %[2]q }
}
resource "foreman_model" "it" {
  count = %[1]d
  name  = "it"
  info  = %[2]q
}
resource "foreman_smartproxy" "it" {
  count = %[1]d
  name  = %[2]q
  url   = "http://proxy.test"
}
`
	l := emptyLab(t)
	var mu sync.Mutex
	sent := map[string]bool{}
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		// The group "ignored" does not keep what was sent.
		if !request.Write && strings.HasPrefix(request.Path, "/api/hostgroups/") && l.Admin.Get(request.Path).Get("name").String() == "ignored" {
			l.Admin.Put(request.Path, hclBody{"hostgroup": hclBody{"description": "another"}})
		}
		if !request.Write {
			return fault.None
		}
		mu.Lock()
		defer mu.Unlock()
		if key := request.Method + request.Path + request.Body; sent[key] {
			t.Errorf("sent twice: %s", key)
		} else {
			sent[key] = true
		}
		switch {
		case strings.Contains(request.Body, "duplicate"):
			// Meanwhile someone else makes a group of that name under a parent.
			parent := l.Admin.Post("/api/hostgroups", hclBody{"hostgroup": hclBody{"name": "rack7"}})
			l.Admin.Post("/api/hostgroups", hclBody{"hostgroup": hclBody{"name": "duplicate", "parent_id": parent.Get("id").Int()}})
			return fault.ServerError
		case strings.Contains(request.Body, "unsent"):
			return fault.ServerError
		case strings.HasPrefix(request.Path, "/api/domains"), strings.Contains(request.Body, "taken"):
			return fault.ReplyLost
		case strings.HasPrefix(request.Path, "/api/models"):
			return fault.DoneButError
		}
		return fault.None
	})
	w := l.Workspace("")
	for _, value := range []string{"one", "two"} {
		w.Writef(configuration, 1, value)
		// Foreman refuses a new smart proxy that does not answer, and saves an edit to one.
		isEdit := value == "two"
		l.SmartProxy.FailProxy(standin.FeatureList, isEdit)
		if result := w.Apply(); isEdit {
			result.Expect("Foreman saved the smart proxy, but reported an error", "Unable to communicate with the proxy")
		}
		l.Admin.Get("/api/domains/it.test").Get("parameters").By("name")["a"].Get("value").Expect(value)
		w.Resource("foreman_model.it[0]").Get("id").Expect(l.Admin.Get("/api/models/it").Get("id"))
	}

	l.Admin.Post("/api/architectures", `{"architecture": {"name": "taken"}}`)
	w.Write(fmt.Sprintf(configuration, 0, "two") + `
resource "foreman_architecture" "lost_refusal" { name = "taken" }
resource "foreman_architecture" "refused" { name = "x86_64" }
resource "foreman_architecture" "unsent" { name = "unsent" }
resource "foreman_hostgroup" "unsent" { name = "duplicate" }
resource "foreman_hostgroup" "dangling" {
  name      = "dangling"
  domain_id = 999999
}
resource "foreman_hostgroup" "ignored" {
  name        = "ignored"
  description = "sent"
}`)
	expectErrorsByAddress(t, w, "apply", map[string]string{
		"foreman_architecture.lost_refusal": "The request was not repeated",
		"foreman_architecture.refused":      "(id 1), import it",
		"foreman_architecture.unsent":       "Service Unavailable",
		"foreman_hostgroup.unsent":          "Service Unavailable",
		"foreman_hostgroup.dangling":        "no record with the id 999999 for domain_id",
		"foreman_hostgroup.ignored":         "another value for description",
	})
	if got := w.Addresses(); !slices.Equal(got, []string{"foreman_hostgroup.ignored"}) || !w.Tainted(got[0]) {
		t.Errorf("the state holds %q, want only the tainted group", got)
	}
	expectNames(t, l.Admin.Get("/api/domains").Get("results"))
}

func TestAccCatalogSecretsAreWriteOnly(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	const configuration = `
variable "secret" { default = %s }
variable "revision" { default = %s }
resource "foreman_hostgroup" "it" {
  name                     = "it"
  root_password_wo         = var.secret
  root_password_wo_version = var.revision
}
resource "foreman_httpproxy" "it" {
  name                = "it"
  url                 = "http://proxy.test"
  password_wo         = var.secret
  password_wo_version = var.revision
}
resource "foreman_user" "it" {
  login               = "it"
  password_wo         = var.secret
  password_wo_version = var.revision
}
resource "foreman_global_parameter" "it" {
  name             = "it"
  hidden_value     = var.secret == null ? null : true
  value_wo         = var.secret
  value_wo_version = var.revision
}
data "foreman_global_parameter" "it" { id = foreman_global_parameter.it.id }
`
	l := emptyLab(t)
	w := l.Workspace("")
	apply := func(secret, revision string, wantWrites int) {
		t.Helper()
		w.Writef(configuration, secret, revision)
		l.Tap.Reset()
		w.Apply().ExpectHidden("hunter")
		withSecret := slices.DeleteFunc(l.Tap.Writes(), func(write fault.Request) bool { return !strings.Contains(write.Body, secret) })
		if len(withSecret) != wantWrites || len(l.Tap.Writes()) != wantWrites {
			t.Errorf("want %d writes, each with %s, got %+v", wantWrites, secret, l.Tap.Writes())
		}
		if strings.Contains(w.RawState(), "hunter") {
			t.Errorf("a secret is in the state:\n%s", w.RawState())
		}
	}
	apply(`"hunter-one"`, "1", 4)
	apply(`"hunter-two"`, "1", 0)
	apply(`"hunter-two"`, "2", 4)
	l.Admin.Get("/api/common_parameters/it?show_hidden=true").Get("value").Expect("hunter-two")

	// A user keeps its password. The parameter must lose its value as it loses its mask.
	apply("null", "null", 3)
	l.Admin.Get("/api/common_parameters/it").Get("value").Expect(nil)
}

func TestAccCatalogMasksPasswordsInForemansURLs(t *testing.T) {
	t.Parallel()
	l := emptyLab(t)
	const mirror = "http://reader:hunter@two@mirror.test:8080/$arch/a@b"
	medium := l.Admin.Post("/api/media", hclBody{"medium": hclBody{"name": "it", "path": mirror}})
	l.Admin.Post("/api/http_proxies", hclBody{"http_proxy": hclBody{"name": "it", "url": "http://reader:hunter@proxy.test"}})
	w := l.Workspace(importInto("foreman_media.it", "it") + `data "foreman_httpproxy" "it" { name = "it" }`)
	l.ExpectNoWrites(func() {
		w.Plan("-generate-config-out=generated.tf").ExpectHidden("hunter")
		w.Apply().Expect("1 imported, 0 added, 0 changed")
		w.ExpectEmptyPlan()
	})
	w.Resource("foreman_media.it").Get("path").Expect("http://reader:xxxxx@mirror.test:8080/$arch/a@b")
	w.Resource("data.foreman_httpproxy.it").Get("url").Expect("http://reader:xxxxx@proxy.test")
	l.Admin.Get("/api/media/" + medium.Get("id").String()).Get("path").Expect(mirror)
}
