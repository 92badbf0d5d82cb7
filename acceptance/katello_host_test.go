package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

// syncedRack is a rack on Katello. Its view, which is in Library and in Live, has an installer of the systems "nine" and "ten".
type syncedRack struct {
	*contentRack
	katello                     katelloLab
	eleven                      system
	source, view, library, live int64
	// installers has the ids in Library, by release.
	installers map[string]int64
}

func startSyncedRack(t *testing.T, release string, machines int) *syncedRack {
	t.Helper()
	r := &syncedRack{contentRack: startContentRackWith(t, testlab.Options{Machines: machines, Katello: release}), installers: map[string]int64{}}
	k := katelloLab{r.hostLab}
	r.katello = k
	r.eleven = r.addSystem("11")
	r.source = r.add("smart_proxies", "smart_proxy", `"name": "content", "url": "https://content.example.test"`)
	r.library = k.get("organizations/1").Get("library_id").Int()
	r.live = k.create("environments", `"name": "Live", "prior_id": %d`, r.library)
	product := k.create("products", `"name": "OS"`)
	for _, major := range []string{"9", "10"} {
		r.installers[major] = k.create("repositories",
			`"product_id": %d, "name": "BaseOS %s", "content_type": "yum", "url": "https://mirror.example.test/%[2]s.1/BaseOS/x86_64/os/"`, product, major)
		k.runTask(fmt.Sprintf("repositories/%d/sync", r.installers[major]), "{}")
	}
	r.view = k.create("content_views", `"name": "Base", "repository_ids": [%d, %d]`, r.installers["9"], r.installers["10"])
	version := k.runTask(fmt.Sprintf("content_views/%d/publish", r.view), "{}").Get("input", "content_view_version_id")
	k.runTask(fmt.Sprintf("content_view_versions/%s/promote", version), fmt.Sprintf(`{"environment_ids": [%d]}`, r.live))
	return r
}

func (r *syncedRack) viewIn(environment int64) string {
	return fmt.Sprintf("content_view_id = %d\nlifecycle_environment_id = %d\n", r.view, environment)
}

func (r *syncedRack) viewEnvironment(environment int64) string {
	placed := r.katello.get("content_view_environments?content_view_id=%d&lifecycle_environment_id=%d", r.view, environment)
	return fmt.Sprintf("content_view_environment_id = %s\n", placed.Get("results").List()[0].Get("id"))
}

func (r *syncedRack) installer(major string) string {
	return fmt.Sprintf("kickstart_repository_id = %d\n", r.installers[major])
}

func (r *syncedRack) copyOf(major string, environment int64) acctest.JSON {
	return r.katello.get("repositories?content_view_id=%d&environment_id=%d", r.view, environment).Get("results").By("name")["BaseOS "+major].Get("id")
}

// declareGroup makes the hosts' group a resource, below the rack's own.
func (r *syncedRack) declareGroup(arguments string) {
	r.Extra = fmt.Sprintf("resource \"foreman_hostgroup\" \"synced\" {\nname = \"synced\"\nparent_id = %d\ncontent_source_id = %d\n%s\n}\n",
		r.group, r.source, arguments)
	r.HostArguments = "hostgroup_id = foreman_hostgroup.synced.id"
	r.write()
}

func (r *syncedRack) expectContent(name, major string, environment int64) {
	r.t.Helper()
	host := r.Admin.Host(name)
	facet := host.Get("content_facet_attributes")
	facet.Get("content_source_id").Expect(r.source)
	facet.Get("lifecycle_environment", "id").Expect(environment)
	if major == "" {
		facet.Get("kickstart_repository_id").Expect(nil)
		host.Get("medium_id").Expect(r.nine.medium)
		return
	}
	facet.Get("kickstart_repository_id").Expect(r.copyOf(major, environment).Int())
	host.Get("medium_id").Expect(nil)
}

func TestAccHostsKeepTheirContentThroughEditsOnEachKatello(t *testing.T) {
	t.Parallel()
	releases := []string{"4.14.0", "5.0.0"}
	if acctest.Soaking() {
		releases = append(releases, "4.15.0", "4.21.0")
	}
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			r := startSyncedRack(t, release, 4)
			r.edit(func(host *acctest.Host) { host.Token.Remove() })
			r.Host("node02").Arguments = r.viewIn(r.library) + r.installer("9")
			r.Host("node03").Arguments = fmt.Sprint("medium_id = ", r.nine.medium)
			r.declareGroup(r.viewIn(r.live) + r.installer("9"))
			r.Apply()
			r.expectContent("node01", "9", r.live)
			r.expectContent("node02", "9", r.library)
			r.expectContent("node03", "", r.live)
			r.Resource("foreman_host.node01").Get("content_view_id").Expect(nil)
			r.Admin.UpdateHost("node04", `{"content_facet_attributes": {"content_view_environments": ["Library", "Live/Base"]}}`)

			// Katello copies the new group's content over each host's.
			r.Extra += "resource \"foreman_hostgroup\" \"child\" {\nname = \"child\"\nparent_id = foreman_hostgroup.synced.id\n}\n"
			r.HostArguments = "hostgroup_id = foreman_hostgroup.child.id"
			r.write()
			r.Apply()
			r.expectContent("node01", "9", r.live)
			r.expectContent("node02", "9", r.library)
			r.expectContent("node03", "", r.live)
			if views := r.Admin.Host("node04").Get("content_facet_attributes", "content_view_environments").List(); len(views) != 2 {
				t.Errorf("node04 has the views %v", views)
			}

			r.Host("node01").Arguments = fmt.Sprint("medium_id = ", r.nine.medium)
			r.Host("node02").Arguments = ""
			r.Host("node03").Arguments = r.installer("9")
			r.Host("node04").Arguments = r.viewIn(r.live)
			r.write()
			r.Apply()
			r.expectContent("node01", "", r.live)
			for _, name := range []string{"node02", "node03", "node04"} {
				r.expectContent(name, "9", r.live)
			}
			r.ExpectEmptyPlan()
		})
	}
}

func TestAccReinstallFromSyncedContentGetsItsReleasesRepository(t *testing.T) {
	r := startSyncedRack(t, "5.0.0", 3)
	r.declareGroup(r.viewEnvironment(r.live) + r.installer("9"))
	r.Host("node02").Arguments = r.viewEnvironment(r.library)
	r.install()
	r.expectContent("node01", "9", r.live)
	r.expectContent("node02", "9", r.library)

	system := func(s system) string { return fmt.Sprintf("operatingsystem_id = %d\nptable_id = %d\n", s.id, s.table) }
	r.Host("node01").Arguments = system(r.ten)
	r.Host("node02").Arguments = system(r.ten) + r.installer("9")
	r.Host("node03").Arguments = system(r.eleven)
	r.setTokens("2", consent)
	r.Diagnostics("plan").ExpectErrorCount(2).
		ExpectWarning("ERASES and reinstalls host node01", "kickstart repository: BaseOS 9 -> BaseOS 10").
		ExpectError("node02", "does not install its operating system", fmt.Sprintf("to %d (BaseOS 10)", r.installers["10"])).
		ExpectError("node03", r.eleven.title, "has no repository for it")

	// The same apply moves the group to another environment.
	r.Host("node02").Arguments = r.viewEnvironment(r.live) + r.nine.arguments()
	r.Host("node03").Arguments = ""
	r.declareGroup(r.viewIn(r.library) + r.installer("9"))
	r.install()
	r.expectContent("node01", "10", r.library)
	r.expectContent("node02", "", r.live)
	r.expectContent("node03", "9", r.library)
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 2, "node03": 2})
	r.ExpectEmptyPlan()

	r.declareGroup(r.viewIn(r.library) + r.installer("9") + system(r.ten))
	r.ExpectNoWrites(func() {
		r.ApplyFails("kickstart_repository_id", "names no bootable repository for release 10 on x86_64")
	})
}

func TestAccWipeGivesBackTheKickstartRepository(t *testing.T) {
	r := startSyncedRack(t, "4.14.0", 1)
	r.Host("node01").Token.Remove()
	r.Host("node01").Arguments = r.installer("9")
	r.declareGroup(r.viewIn(r.live))
	r.addWipeModule()
	r.setWipe("node01", "R-1", byScript)
	r.Apply()
	r.expectWipes(1, false, "node01")
	r.expectContent("node01", "9", r.live)
}

func TestAccOldProvidersHostgroupKeepsItsContent(t *testing.T) {
	r := startSyncedRack(t, "5.0.0", 0)
	r.declareGroup(r.viewIn(r.live) + r.installer("9"))
	r.Apply()
	id := r.Resource("foreman_hostgroup.synced").Get("id").String()

	// It has no kickstart_repository_id.
	r.declareGroup(r.viewIn(r.live))
	r.RestoreState(jsonText(hclBody{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "moved", "resources": []hclBody{{
		"mode": "managed", "type": "foreman_hostgroup", "name": "synced", "provider": `provider["` + acctest.Source + `"]`,
		"instances": []hclBody{{"schema_version": 0, "attributes": hclBody{
			"id": id, "name": "synced", "parent_id": r.group,
			"content_source_id": r.source, "content_view_id": r.view, "lifecycle_environment_id": r.live,
		}}},
	}}}))
	r.ExpectEmptyPlan()
	r.declareGroup(r.viewIn(r.library))
	r.Apply()
	group := r.Admin.Get("/api/hostgroups/" + id)
	group.Get("lifecycle_environment_id").Expect(r.library)
	group.Get("kickstart_repository_id").Expect(r.copyOf("9", r.library).Int())
}

func TestAccKatelloDeletesOnlyWhatItIsAskedTo(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "5.0.0"})
	proxy := l.add("smart_proxies", "smart_proxy", `"name": "dhcp", "url": "https://dhcp.example.test"`)
	subnet := l.addSubnet("proxied", "192.0.2.0", fmt.Sprint(`, "dhcp_id": `, proxy))
	w := l.Workspace(l.hcl(`
		resource "foreman_organization" "site" { name = "Site" }
		resource "foreman_host" "node" {
			name            = "node"
			organization_id = 1
			hostgroup_id    = GROUP
			subnet_id       = %d
			interfaces      = { eno1 = { mac = "02:00:00:00:18:01" } }
		}`, subnet))
	w.Apply()
	site := w.Resource("foreman_organization.site").Get("id").Int()
	if l.get("organizations/%d", site).Get("library_id").IsNull() {
		t.Error("the organization has no Library")
	}

	l.add("hosts", "host", `"name": "theirs", "managed": false, "organization_id": %d`, site)
	l.SmartProxy.FailProxy(standin.DHCP, true)
	w.Diagnostics("destroy").ExpectErrorCount(2).
		ExpectError("Cannot delete host node", "the record is still there").
		ExpectError("Site", "still has hosts, such as theirs")
	if len(w.Addresses()) != 2 || !l.Admin.HasHost("theirs") {
		t.Fatalf("the state has %v", w.Addresses())
	}

	l.SmartProxy.FailProxy(standin.DHCP, false)
	l.Admin.Delete(l.Admin.HostPath("theirs"))
	w.Destroy()
	if left := l.Admin.Get("/api/organizations").Get("results").By("name"); len(left) != 1 || l.Admin.HasHost("node") {
		t.Errorf("the organizations are %v", left)
	}
}
