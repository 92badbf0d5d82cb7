package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

const madeUpKey = "-----BEGIN PRIVATE KEY-----\nhunter-key\n-----END PRIVATE KEY-----\n"

func (l katelloLab) exampleWorkspace(config string) *acctest.Workspace {
	w := l.Workspace(config)
	w.WriteFile("RPM-GPG-KEY-Rocky-9", "-----BEGIN PGP PUBLIC KEY BLOCK-----\nmade up\n")
	w.Setenv("TF_VAR_mirror_key", madeUpKey)
	w.Setenv("TF_VAR_mirror_password", "hunter-mirror")
	return w
}

func (l katelloLab) importManifest() {
	l.Foreman().ImportManifest(standin.RepositorySet{
		Product: "RHEL", Name: "RHEL 9 BaseOS (RPMs)", Label: "rhel-9-for-x86_64-baseos-rpms", Path: "/content/dist/rhel9/$releasever/x86_64/baseos/os",
	})
}

func (l katelloLab) expectNoSecrets(w *acctest.Workspace) {
	l.t.Helper()
	if strings.Contains(w.RawState(), "hunter") {
		l.t.Errorf("the state holds a secret:\n%s", w.RawState())
	}
}

func TestAccKatelloExamplesAreAppliedEditedAndDestroyed(t *testing.T) {
	for _, release := range []string{"4.14.0", "5.0.0"} {
		t.Run(release, func(t *testing.T) {
			l := startKatelloLab(t, testlab.Options{Katello: release, Empty: true})
			l.importManifest()
			config := l.examples("resources")
			w := l.exampleWorkspace(config)
			w.Apply()
			l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })
			l.expectNoSecrets(w)
			l.expectTasks(1, 1, 2)
			l.expectVersion("Base", "Production", "1.0")
			l.rows("content_credentials")["Mirror client key"].Get("content").Expect(madeUpKey)
			l.rows("repositories")["BaseOS"].Get("upstream_password_exists").Expect(true)
			l.rows("repositories")["RHEL 9 BaseOS RPMs 9"].Get("download_policy").Expect("immediate")
			l.rows("activation_keys")["web"].Get("content_overrides").By("content_label")["Example_Rocky_BaseOS"].Get("value").Expect(1)
			w.Resource("foreman_katello_activation_key.web").Get("lifecycle_environment_id").Expect(l.rows("environments")["Production"].Get("id"))

			edited := l.replaced(config,
				`"2026-12" }`, `"2027-01" }`,
				`"kernel-debug*"`, `"kernel-rt*"`,
				`"Errata after the freeze"`, `"Frozen"`,
				`"daily"`, "\"custom cron\"\ncron_expression = \"30 2 * * 0\"",
				`enabled   = true`, `enabled = false`,
				`max_hosts = 40`, ``,
				`content_label) = true }`, `content_label) = false }`,
				`= foreman_katello_promotion.production.lifecycle_environment_id`, `= foreman_katello_promotion.test.lifecycle_environment_id`,
				`latest_component_ids = [foreman_katello_content_view.base.id]`, `component_ids = [foreman_katello_publication.base.version_id]`,
				`content = file("RPM-GPG-KEY-Rocky-9")`, "content_wo = \"another\"\ncontent_wo_version = 1",
			)
			w.Write(edited)
			w.Apply().Expect("0 added", "0 destroyed")
			w.ExpectEmptyPlan()
			l.expectTasks(2, 2, 4)
			l.expectVersion("Base", "Production", "2.0")
			filters := l.get("content_views/%s/filters", l.rows("content_views")["Base"].Get("id")).Get("results")
			expectNames(t, filters, "Frozen", "No debug kernels")
			expectNames(t, filters.By("name")["No debug kernels"].Get("rules"), "kernel-rt*")
			l.rows("sync_plans")["Nightly"].Get("enabled").Expect(false)
			l.rows("host_collections")["Web"].Get("unlimited_hosts").Expect(true)
			l.rows("content_credentials")["Rocky 9"].Get("content").Expect("another")
			l.rows("content_views")["All"].Get("content_view_components").List()[0].Get("latest").Expect(false)
			w.Resource("foreman_katello_activation_key.web").Get("lifecycle_environment_id").Expect(l.rows("environments")["Test"].Get("id"))

			w.Write(l.replaced(edited, `"2027-01" }`, `"2026-12" }`))
			w.Apply()
			l.expectTasks(3, 3, 6)
			l.expectVersion("Base", "Production", "3.0")

			w.Destroy()
			for route, want := range map[string]string{
				"activation_keys": "", "content_credentials": "", "content_views": "Default Organization View", "environments": "Library",
				"host_collections": "", "products": "RHEL", "repositories": "", "sync_plans": "",
			} {
				if got := strings.Join(slices.Sorted(maps.Keys(l.rows(route))), ", "); got != want {
					t.Errorf("%s still has %q, want %q", route, got, want)
				}
			}
		})
	}
}

func TestAccKatelloIsImportedAndLookedUp(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "4.16.0", Empty: true})
	l.importManifest()
	config := l.examples("resources")
	w := l.exampleWorkspace(config)
	// Each create has its reply lost.
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == http.MethodPost && !strings.Contains(request.Path, "filter") || strings.HasSuffix(request.Path, "/enable") {
			return fault.ReplyLost
		}
		return fault.None
	})
	w.Apply()
	l.Tap.Inject(nil)
	l.rows("repositories")["RHEL 9 BaseOS RPMs 9"].Get("download_policy").Expect("immediate")
	view := l.rows("content_views")["Base"].Get("id")
	filter := func() acctest.JSON {
		return l.get("content_views/%s/filters", view).Get("results").By("name")["No debug kernels"]
	}

	imports := map[string]string{
		"content_credential.rocky": "Rocky 9", "content_credential.mirror_key": "Mirror client key", "sync_plan.nightly": "Nightly", "product.rocky": "rocky",
		"repository.baseos": "BaseOS", "redhat_repository.baseos": "rhel-9-for-x86_64-baseos-rpms", "content_view.base": "Base", "content_view.all": "All",
		"lifecycle_environment.test": "Test", "lifecycle_environment.production": "Production", "host_collection.web": "Web", "activation_key.web": "web",
	}
	for _, address := range []string{"promotion.test", "promotion.production"} {
		imports[address] = w.Resource("foreman_katello_" + address).Get("id").String()
	}
	for address, id := range imports {
		config += fmt.Sprintf("import {\nto = foreman_katello_%s\nid = %q\n}\n", address, id)
	}
	lookups := l.replaced(l.examples("data-sources"), `"library"`, `"first"`) +
		`data "foreman_katello_content_credential" "private" { name = "Mirror client key" }`
	w.RestoreState("")
	w.Write(config + lookups + "\n" + l.actionExamples())
	l.Tap.Reset()
	w.Apply().Expect("14 imported", "0 destroyed")
	if writes := l.Tap.Writes(); len(writes) != 1 || !strings.Contains(writes[0].Body, "hunter-key") {
		t.Errorf("want one write, of the secret that has a version, got %v", writes)
	}
	l.expectTasks(1, 1, 2)
	l.expectNoSecrets(w)
	w.Resource("data.foreman_katello_content_view.base").Get("filter").List()[0].Get("name").Expect(
		l.get("content_view_filters").Get("results").List()[0].Get("name"))
	w.Resource("data.foreman_katello_activation_key.web").Get("content_view_environment_ids").
		Expect(fmt.Sprintf("[%s]", w.Resource("foreman_katello_promotion.production").Get("content_view_environment_id")))

	// A rule that someone adds to a declared filter is drift. Their own filter is not.
	l.create(fmt.Sprintf("content_view_filters/%s/rules", filter().Get("id")), `"name": "theirs"`)
	l.create(fmt.Sprintf("content_views/%s/filters", view), `"name": "Theirs", "type": "rpm"`)
	w.Apply().Expect("0 added, 1 changed")
	expectNames(t, filter().Get("rules"), "kernel-debug*")
	expectNames(t, l.get("content_views/%s/filters", view).Get("results"), "Errata after the freeze", "No debug kernels", "Theirs")

	if l.actionExamples() != "" {
		w.Apply("-invoke=action.foreman_katello_sync.baseos").Expect("Synchronize repository 'BaseOS'", "100%")
		w.Apply("-invoke=action.foreman_katello_publication.base").Expect("Publish content view 'Base'", "100%")
		l.expectTasks(2, 2, 2)
	}
}

func (l katelloLab) actionExamples() string {
	if cli := acctest.CurrentCLI(l.t); cli.OpenTofu || !cli.AtLeast("1.14") {
		return ""
	}
	return l.examples("actions")
}

const katelloPipeline = `
resource "foreman_katello_product" "os" { name = "OS" }
resource "foreman_katello_repository" "os" {
  name         = "OS"
  product_id   = foreman_katello_product.os.id
  content_type = "yum"
  url          = "https://mirror.example.test/os"
}
resource "foreman_katello_lifecycle_environment" "test" {
  name     = "Test"
  prior_id = 1
}
resource "foreman_katello_content_view" "os" {
  name           = "OS"
  repository_ids = [foreman_katello_repository.os.id]
}
resource "foreman_katello_sync" "os" {
  repository_id = foreman_katello_repository.os.id
  triggers      = { month = "1" }
}
resource "foreman_katello_publication" "os" {
  content_view_id = foreman_katello_content_view.os.id
  triggers        = { sync = foreman_katello_sync.os.id }
}
resource "foreman_katello_promotion" "test" {
  content_view_id          = foreman_katello_content_view.os.id
  lifecycle_environment_id = foreman_katello_lifecycle_environment.test.id
  version_id               = foreman_katello_publication.os.version_id
}
`

func TestAccKatelloActsOnceAcrossATimeOutAKillAndAFailure(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "4.21.0", Empty: true})
	w := l.Workspace(katelloPipeline)
	w.Apply()
	oldState := w.RawState()

	next := l.replaced(katelloPipeline, `{ month = "1" }`, `{ month = "2" }`)
	l.Foreman().NextTask(syncTask, standin.TaskHeld)
	w.Write(l.replaced(next, `{ month = "2" }`, "{ month = \"2\" }\ntimeouts = { update = \"1s\" }"))
	w.ApplyFails("Cannot sync repository", "timed out")
	l.Foreman().EndTasks(standin.TaskSuccess)

	w.Write(next)
	l.Foreman().NextTask(publishTask, standin.TaskHeld)
	job := w.Start("apply")
	job.Until("the view is being published", func() bool { return len(l.Foreman().Tasks(publishTask)) == 2 })
	job.KillProvider()
	job.Wait()
	l.Foreman().EndTasks(standin.TaskSuccess)

	l.Foreman().NextTask(promoteTask, standin.TaskWarning)
	w.ApplyFails("Cannot promote", "result warning")
	w.Apply().Expect("0 added, 1 changed")
	l.expectTasks(2, 2, 3)

	w.RestoreState(oldState)
	l.ExpectNoWrites(func() { w.Apply("-replace=foreman_katello_publication.os") })
	l.expectVersion("OS", "Test", "2.0")
}

func TestAccKatelloWithdrawsAPromotionThatOutlastedItsTimeOut(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "5.0.0", Empty: true})
	w := l.Workspace(katelloPipeline)
	w.Apply()
	l.Foreman().NextTask(promoteTask, standin.TaskHeld)
	w.Write(l.replaced(katelloPipeline, `{ month = "1" }`, `{ month = "2" }`, "os.version_id", "os.version_id\ntimeouts = { update = \"1s\" }"))
	w.ApplyFails("Cannot promote", "timed out")
	l.Foreman().EndTasks(standin.TaskSuccess)
	w.Destroy()
	expectNames(t, l.get("environments").Get("results"), "Library")
}

func TestAccKatelloDestroyLeavesOthersContentAlone(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "5.0.0", Empty: true})
	w := l.Workspace(katelloPipeline + `
		resource "foreman_katello_product" "shared" { name = "Shared" }
		resource "foreman_katello_repository" "shared" {
		  name         = "Shared"
		  product_id   = foreman_katello_product.os.id
		  content_type = "file"
		}
		resource "foreman_katello_content_view" "part" { name = "Part" }
		resource "foreman_katello_publication" "part" { content_view_id = foreman_katello_content_view.part.id }`)
	w.Apply()
	id := func(address string) acctest.JSON { return w.Resource("foreman_katello_" + address).Get("id") }
	publish := func(view any) acctest.JSON {
		return l.runTask(fmt.Sprintf("content_views/%v/publish", view), `{}`).Get("input", "content_view_version_id")
	}
	l.create("repositories", `"name": "Theirs", "content_type": "file", "product_id": %s`, id("product.shared"))
	publish(l.create("content_views", `"name": "Theirs", "repository_ids": [%s]`, id("repository.shared")))
	l.create("content_views", `"name": "Whole", "composite": true, "component_ids": [%s]`, id("publication.part"))
	theirs := publish(id("content_view.os"))
	l.runTask(fmt.Sprintf("content_view_versions/%s/promote", theirs), fmt.Sprintf(`{"environment_ids": [%s]}`, id("lifecycle_environment.test")))

	l.ExpectNoWrites(func() {
		w.Diagnostics("destroy").ExpectErrorCount(5).
			ExpectWarning(`Content view "OS" stays`).
			ExpectError(`delete content view "OS"`, "promoted to Test").
			ExpectError(`delete content view "Part"`, "composite view Whole").
			ExpectError(`environment "Test"`, "would also withdraw", "OS").
			ExpectError(`product "Shared"`, "its repositories: Theirs").
			ExpectError(`repository "Shared"`, "Theirs 1.0")
	})
}

func TestAccKatelloRefusesBadInputAtPlanTime(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Empty: true})
	const repository = `name = "a"; product_id = 1; `
	cases := []struct{ kind, arguments, message string }{
		{"product", `name = "a"; label = "a b"`, "ASCII letters"},
		{"repository", repository + `content_type = "yum"; url = "https://me:hunter@mirror.test"`, "login out of the URL"},
		{"repository", repository + `content_type = "yum"; include_tags = ["9"]`, "only for docker"},
		{"repository", repository + `content_type = "yum"; checksum_type = "sha256"; download_policy = "on_demand"`, "checksum_type"},
		{"repository", repository + `content_type = "deb"; url = "https://mirror.test"`, "deb_releases"},
		{"content_credential", `name = "a"; content = "-----BEGIN EC PRIVATE KEY-----"`, "Give it as content_wo"},
		{"content_credential", `name = "a"`, "exactly one content"},
		{"sync_plan", `name = "a"; enabled = true; interval = "daily"; sync_date = "tomorrow"`, "time with its zone"},
		{"sync_plan", `name = "a"; enabled = true; interval = "custom cron"; sync_date = "2026-01-01T00:00:00Z"`, "does not match interval"},
		{"content_view", `name = "a"; composite = true; repository_ids = [1]`, "has no repository_ids"},
		{"content_view", `name = "a"; auto_publish = true`, "only for a composite"},
		{"content_view", `name = "a"; filter {; name = "f"; type = "erratum"; rule {; errata_id = "A"; version = "1"; }; }`, "has no version"},
		{"content_view", `name = "a"; filter {; name = "f"; type = "rpm"; rule {}; }`, "matches nothing"},
		{"content_view", `name = "a"; filter {; name = "f"; type = "rpm"; }; filter {; name = "f"; type = "rpm"; }`, "Two blocks"},
		{"activation_key", `name = "a,b"`, "the comma"},
		{"activation_key", `name = "a"; content_view_id = 1`, "go together"},
	}
	var config strings.Builder
	for i, each := range cases {
		fmt.Fprintf(&config, "resource \"foreman_katello_%s\" \"case%02d\" {\n%s\n}\n", each.kind, i, strings.ReplaceAll(each.arguments, "; ", "\n"))
	}
	w := l.Workspace(config.String())
	found := w.Diagnostics("validate").ExpectErrorCount(len(cases))
	for i, each := range cases {
		found.ExpectError(fmt.Sprintf("case%02d", i), each.message)
	}

	w.Write(`
		resource "foreman_katello_product" "a" { name = "a" }
		resource "foreman_katello_sync" "a" { repository_id = 1 }`)
	w.Diagnostics("plan").ExpectErrorCount(2).
		ExpectError("foreman_katello_product needs the katello plugin").ExpectError("foreman_katello_sync needs the katello plugin")
}

func TestAccKatelloPathsAndKeysChangeInPlace(t *testing.T) {
	l := startKatelloLab(t, testlab.Options{Katello: "4.21.0", Empty: true})
	const live = `
		resource "foreman_katello_lifecycle_environment" "live" {
		  name     = "Live"
		  prior_id = foreman_katello_lifecycle_environment.%s.id
		}
		resource "foreman_katello_activation_key" "key" {
		  name = "key"
		  %s
		}
		%s`
	const staging = `
		resource "foreman_katello_lifecycle_environment" "staging" {
		  name     = "Staging"
		  prior_id = foreman_katello_lifecycle_environment.test.id
		}`
	views := func() acctest.JSON { return l.rows("activation_keys")["key"].Get("content_view_environments") }
	w := l.Workspace(katelloPipeline + fmt.Sprintf(live, "test", "content_view_id = 1\nlifecycle_environment_id = 1", ""))
	w.Apply()
	id := l.rows("environments")["Live"].Get("id")

	const both = "content_view_environment_ids = [foreman_katello_promotion.test.content_view_environment_id, 1]"
	w.Write(katelloPipeline + fmt.Sprintf(live, "staging", both, staging))
	w.Apply()
	l.get("environments/%s", id).Get("prior", "name").Expect("Staging")
	views().List()[0].Get("label").Expect("Test/OS")
	views().List()[1].Get("label").Expect("Library")

	w.Write(katelloPipeline + fmt.Sprintf(live, "test", "content_view_environment_ids = []", ""))
	w.Apply()
	l.get("environments/%s", id).Get("prior", "name").Expect("Test")
	views().Expect("[]")

	w.Write(l.replaced(katelloPipeline+fmt.Sprintf(live, "test", "content_view_id = 1\nlifecycle_environment_id = 2", ""),
		"prior_id = foreman_katello_lifecycle_environment.test.id", "prior_id = 1"))
	l.ExpectNoWrites(func() { w.ApplyFails("cannot move an environment", "view 1 is not in lifecycle environment 2") })

	old := acctest.StartOtherForeman(t, testlab.Options{Katello: "4.14.0", Empty: true})
	old.Workspace("resource \"foreman_katello_activation_key\" \"key\" {\nname = \"key\"\ncontent_view_environment_ids = [1]\n}").
		PlanFails("needs Katello 4.15")
}
