package acceptance

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

const (
	syncTask    = "Actions::Katello::Repository::Sync"
	publishTask = "Actions::Katello::ContentView::Publish"
	promoteTask = "Actions::Katello::ContentView::Promote"
)

// katelloLab is always on the stand-in, whose tasks the tests hold and fail.
type katelloLab struct{ hostLab }

func startKatelloLab(t *testing.T, options testlab.Options) katelloLab {
	t.Helper()
	if acctest.OnRealForeman() {
		t.Skip("Katello is tested on the stand-in only")
	}
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	t.Parallel()
	return katelloLab{hostLab{acctest.StartOtherForeman(t, options), t}}
}

func (l katelloLab) get(path string, args ...any) acctest.JSON {
	l.t.Helper()
	return l.Admin.Get("/katello/api/" + fmt.Sprintf(path, args...))
}

// rows lists a collection of the first organization, by name.
func (l katelloLab) rows(route string) map[string]acctest.JSON {
	l.t.Helper()
	return l.get("%s?organization_id=1", route).Get("results").By("name")
}

// create returns the id of a new record of the first organization.
func (l katelloLab) create(route, members string, args ...any) int64 {
	l.t.Helper()
	return l.Admin.Post("/katello/api/"+route, `{"organization_id": 1, `+fmt.Sprintf(members, args...)+`}`).Get("id").Int()
}

// runTask starts a task as another client would, and lets it succeed.
func (l katelloLab) runTask(path, body string) acctest.JSON {
	l.t.Helper()
	defer l.Foreman().EndTasks(standin.TaskSuccess)
	return l.Admin.Post("/katello/api/"+path, body)
}

func (l katelloLab) expectTasks(syncs, publishes, promotions int) {
	l.t.Helper()
	var got []int
	for _, label := range []string{syncTask, publishTask, promoteTask} {
		got = append(got, len(l.Foreman().Tasks(label)))
	}
	if want := []int{syncs, publishes, promotions}; !slices.Equal(got, want) {
		l.t.Errorf("Katello has synced, published and promoted %v times, want %v", got, want)
	}
}

// versionIn is the number of a view's version in an environment, or "".
func (l katelloLab) versionIn(view, environment string) string {
	l.t.Helper()
	viewID, environmentID := l.rows("content_views")[view].Get("id"), l.rows("environments")[environment].Get("id")
	found := l.get("content_views/%s/content_view_versions?environment_id=%s", viewID, environmentID)
	for _, version := range found.Get("results").List() {
		return version.Get("version").String()
	}
	return ""
}

func (l katelloLab) expectVersion(view, environment, want string) {
	l.t.Helper()
	if got := l.versionIn(view, environment); got != want {
		l.t.Errorf("%s has version %q of %s, want %q", environment, got, view, want)
	}
}

// examples joins the reference pages' examples in a folder such as "resources".
func (l katelloLab) examples(folder string) string {
	l.t.Helper()
	files, err := filepath.Glob(acctest.RepoPath(l.t, "examples/"+folder+"/foreman_katello_*/*.tf"))
	check(l.t, err)
	return l.joinExamples(files)
}

// replaced fails the test if the text lacks one of the old parts.
func (l katelloLab) replaced(text string, oldAndNew ...string) string {
	l.t.Helper()
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			l.t.Fatalf("the configuration lacks %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}
