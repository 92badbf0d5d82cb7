package acceptance

import (
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

func TestAccKatelloExample(t *testing.T) {
	releases := []string{"5.0.0"}
	if acctest.Soaking() {
		releases = append(releases, "4.14.0", "4.21.0")
	}
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			l := startKatelloLab(t, testlab.Options{Katello: release, Machines: 2})
			w := l.Example("examples/katello")
			w.Apply()
			l.ExpectOneInstallEach()
			l.expectVersion("Base", "Production", "1.0")
			promoted := l.get("repositories?environment_id=%s", l.rows("environments")["Production"].Get("id")).Get("results").By("name")
			for _, name := range []string{"node01", "node02"} {
				l.expectBuilt(name)
				host := l.Admin.Host(name)
				host.Get("content_facet_attributes", "kickstart_repository_id").Expect(promoted["BaseOS"].Get("id"))
				host.Get("content_facet_attributes", "lifecycle_environment", "name").Expect("Production")
				expectNames(t, host.Get("subscription_facet_attributes", "activation_keys"), "production")
			}
			w.ExpectEmptyPlan()

			w.Set("month", "2027-01")
			l.ExpectNoMachineEvents(func() { w.Apply().Expect("0 added, 4 changed, 0 destroyed") })
			l.expectVersion("Base", "Production", "2.0")
			l.expectTasks(4, 2, 2)

			l.expectDestroyDeletes(w, "node01", "node02")
			expectNames(t, l.get("content_views").Get("results"), "Default Organization View")
		})
	}
}
