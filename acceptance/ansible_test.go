package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// startAnsibleRack has the roles site.base, site.ntp and site.web. A real Foreman must have imported them.
func startAnsibleRack(t *testing.T, options testlab.Options) *rack {
	t.Helper()
	options.AnsibleRoles = []string{"site.base", "site.ntp", "site.web"}
	r := startRackWithSerials(t, options)
	if _, reply := r.Admin.Try("GET", "/ansible/api/ansible_roles?search=name~site.", nil); !reply.Has("results") || len(reply.Get("results").List()) < 3 {
		if !acctest.OnRealForeman() {
			t.Fatalf("the stand-in lists %s", reply)
		}
		t.Skip("this Foreman lacks the Ansible plugin, or the roles")
	}
	return r
}

func (r *rack) expectRoles(path, want string) {
	r.t.Helper()
	var names []string
	for _, role := range r.Admin.Get(path + "/ansible_roles").List() {
		names = append(names, strings.TrimPrefix(role.Get("name").String(), "site."))
	}
	if got := strings.Join(names, " "); got != want {
		r.t.Errorf("%s has the roles %q, want %q", path, got, want)
	}
}

func roleList(names string) string {
	var ids []string
	for name := range strings.FieldsSeq(names) {
		ids = append(ids, fmt.Sprintf("data.foreman_ansible_role.site[%q].id", name))
	}
	return "ansible_role_ids = [" + strings.Join(ids, ", ") + "]"
}

func (r *rack) declareRoles(ofGroup, ofHost string) {
	example, err := os.ReadFile(acctest.RepoPath(r.t, "examples/data-sources/foreman_ansible_role/data-source.tf"))
	check(r.t, err)
	r.Extra = r.hcl("%s\nresource \"foreman_hostgroup\" \"roles\" {\nname = \"roles\"\nparent_id = GROUP\n%s\n}\n", example, ofGroup)
	r.HostArguments = "hostgroup_id = foreman_hostgroup.roles.id"
	r.Host("node01").Arguments = ofHost
	r.write()
}

func TestAccAnsibleRolesKeepTheirOrder(t *testing.T) {
	r := startAnsibleRack(t, testlab.Options{Machines: 1})
	r.declareRoles(roleList("ntp base"), roleList("web ntp"))
	r.Apply()
	group, host := "/api/hostgroups/"+r.Resource("foreman_hostgroup.roles").Get("id").String(), r.Admin.HostPath("node01")
	r.expectRoles(group, "ntp base")
	r.expectRoles(host, "web ntp base")

	r.declareRoles(roleList("base web ntp"), roleList("ntp web"))
	r.Apply()
	r.expectRoles(group, "base web ntp")
	r.expectRoles(host, "ntp web base")

	r.declareRoles(roleList("base web ntp"), "ansible_role_ids = [999999, data.foreman_ansible_role.site[\"web\"].id]")
	r.ApplyFails("ansible_role_ids", "999999")
	r.expectRoles(host, "ntp web base")

	r.declareRoles(roleList("base web ntp"), roleList("ntp web"))
	r.Admin.UpdateHost("node01", `{"ansible_role_ids": []}`)
	r.Plan().Expect("1 to change")

	r.declareRoles("", roleList("base"))
	r.Apply()
	r.expectRoles(group, "")
	r.expectRoles(host, "base")
}

func TestAccDisarmingSaysThatAnsibleRolesWillRun(t *testing.T) {
	r := startAnsibleRack(t, testlab.Options{Machines: 2})
	r.declareRoles("", roleList("web"))
	r.setTokens("1", `boot = "none"`)
	r.Apply().ExpectNoMessage("Foreman will run the Ansible roles")

	r.edit(func(host *acctest.Host) { host.Token.Remove() })
	r.Diagnostics("plan").ExpectWarning("Disarming host node01", "destroying its token", "site.web")
	applied := r.Diagnostics("apply").ExpectWarning("Foreman will run the Ansible roles of host node01", "site.web")
	if strings.Contains(applied.String(), "roles of host node02") {
		t.Errorf("a host without roles is named:\n%s", applied)
	}
	r.expectArmed(false, "node01", "node02")
}

func TestAccPluginsAttributesAreRefusedWithoutThePlugin(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{})
	l.Workspace(`
		resource "foreman_hostgroup" "group" {
			name              = "group"
			content_source_id = 1
			ansible_role_ids  = [1]
		}
		resource "foreman_host" "node" {
			name                    = "node"
			kickstart_repository_id = 1
			ansible_role_ids        = [1]
		}`).Diagnostics("plan").ExpectErrorCount(4).
		ExpectError("content_source_id needs the katello plugin").
		ExpectError("node needs the katello plugin", "kickstart_repository_id").
		ExpectError("ansible_role_ids needs the foreman_ansible plugin")
}
