package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

const anotherRecord = "is not the record that this state was written for"

// createEveryKindInOrder creates a record of every kind. Two labs that are set up like this give their records the same ids and names.
func createEveryKindInOrder(t *testing.T, l *acctest.Lab) *catalogRun {
	t.Helper()
	r := newCatalogRun(t, l)
	// Some kinds share a sequence of ids, so each is created after the one before.
	var inOrder, previous string
	for _, k := range r.kinds {
		header := fmt.Sprintf(`resource "foreman_%s" "it"`, k.resource)
		inOrder += strings.TrimSuffix(k.declared.block(header), "}\n") + "depends_on = [" + previous + "]\n}\n"
		previous = k.address()
	}
	r.w.Write(inOrder)
	r.w.Apply()
	r.apply()
	return r
}

// rebuildableLab returns a lab, and a function after which its url leads to another lab.
func rebuildableLab(t *testing.T) (*acctest.Lab, func(*acctest.Lab)) {
	t.Helper()
	var successor atomic.Pointer[httputil.ReverseProxy]
	l := acctest.StartLab(t, testlab.Options{Empty: true, WrapForeman: func(api http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if proxy := successor.Load(); proxy != nil {
				proxy.ServeHTTP(w, r)
			} else {
				api.ServeHTTP(w, r)
			}
		})
	}})
	return l, func(next *acctest.Lab) {
		target, err := url.Parse(next.URL)
		if err != nil {
			t.Fatal(err)
		}
		successor.Store(httputil.NewSingleHostReverseProxy(target))
	}
}

func TestAccCatalogLeavesARebuiltForemansRecordsAlone(t *testing.T) {
	t.Parallel()
	acctest.NeedsStandIn(t)
	first, rebuild := rebuildableLab(t)
	second := emptyLab(t)
	second.Foreman().Advance(time.Hour)
	r := createEveryKindInOrder(t, first)
	createEveryKindInOrder(t, second)
	second.Admin.Put("/api/http_proxies/one", `{"http_proxy": {"name": "theirs", "url": "http://theirs.test"}}`)

	r.declareOneChange()
	r.w.Write(r.configuration())
	r.w.SavePlan("update")
	rebuild(second)

	refusal := regexp.MustCompile(anotherRecord + `(?s).*The state has .*Foreman has .*state rm`)
	expectRefusals := func(want int, command string, args ...string) {
		t.Helper()
		got := r.w.Diagnostics(command, args...).All
		if len(got) != want || slices.ContainsFunc(got, func(d acctest.Diagnostic) bool { return !refusal.MatchString(d.Detail) }) {
			t.Errorf("%s %s: want %d refusals, got %d diagnostics: %+v", command, args, want, len(got), got)
		}
	}
	second.ExpectNoWrites(func() {
		expectRefusals(len(r.kinds), "apply", "update")
		expectRefusals(len(r.kinds), "apply", "-refresh=false")
		expectRefusals(len(r.kinds), "destroy", "-refresh=false")
		// A default template and a template input are identified by their owners, which a refresh with no drift does not read.
		expectRefusals(len(r.kinds)-2, "plan")
		r.w.Try("apply", "-refresh=false", "-replace=foreman_domain.it", "-target=foreman_domain.it").Failed("Cannot delete domain", anotherRecord)
		r.w.Try("destroy").Failed(anotherRecord)
	})
	if got := len(r.w.Addresses()); got != len(r.kinds) {
		t.Errorf("the state holds %d resources, want %d", got, len(r.kinds))
	}

	// The next step that the error gives.
	r.w.Write(`resource "foreman_model" "it" { name = "two" }`)
	r.w.Run("state", "rm", "foreman_model.it")
	r.w.Import("foreman_model.it", "one")
	r.w.Apply("-target=foreman_model.it")
	second.Admin.Get("/api/models/two")
}

func TestAccCatalogRefusesASecondWorkspace(t *testing.T) {
	t.Parallel()
	l := emptyLab(t)
	r := newCatalogRun(t, l)
	r.applyFirstValues()
	other := l.Workspace(r.configuration())
	want := map[string]string{}
	for _, k := range r.kinds {
		want[k.address()] = "already"
	}
	expectErrorsByAddress(t, other, "apply", want)
	l.ExpectNoWrites(func() { other.Destroy() })
	r.w.ExpectEmptyPlan()
}

func TestAccCatalogTellsARenameFromAnotherForeman(t *testing.T) {
	t.Parallel()
	first := emptyLab(t)
	w := first.Workspace(`resource "foreman_domain" "it" { name = "ours.test" }`)
	w.Apply()
	id := w.Resource("foreman_domain.it").Get("id")
	// The other server gives its domain the same id, in the same second.
	created, err := time.Parse("2006-01-02 15:04:05 MST", first.Admin.Get("/api/domains/ours.test").Get("created_at").String())
	check(t, err)
	second := acctest.StartOtherForeman(t, testlab.Options{Empty: true, StandIn: func(o *standin.Options) { o.Now = func() time.Time { return created } }})
	second.Foreman().SetNextID("domains", int(id.Int()))
	second.Admin.Post("/api/domains", `{"domain": {"name": "theirs.test"}}`).Get("id").Expect(id)
	expectRefused := func() {
		t.Helper()
		second.Connect(w)
		second.ExpectNoWrites(func() {
			w.ApplyFails(anotherRecord, `name "ours.test"`, `name "theirs.test"`, "Check the provider's url")
			w.Try("destroy", "-refresh=false").Failed(anotherRecord)
		})
		first.Connect(w)
	}
	expectRefused()

	// A state from before identities were stored is recognized by its name, and gains one at its first apply.
	w.RestoreState(regexp.MustCompile(`"private":\s*"[^"]*"`).ReplaceAllString(w.RawState(), `"private":"bnVsbA=="`))
	expectRefused()
	first.ExpectNoWrites(func() {
		w.ExpectEmptyPlan()
		w.Apply()
	})
	first.Admin.Put("/api/users/admin", `{"user": {"timezone": "Tokyo"}}`)
	first.Admin.Put(fmt.Sprint("/api/domains/", id), `{"domain": {"name": "renamed.test"}}`)
	w.Apply().Expect("0 added, 1 changed, 0 destroyed")
	first.Admin.Get("/api/domains/ours.test").Get("id").Expect(id)
}

func TestAccCatalogEmptyPlanReadsNoOwner(t *testing.T) {
	t.Parallel()
	l := emptyLab(t)
	r := newCatalogRun(t, l)
	r.applyFirstValues()
	l.Tap.Reset()
	r.w.ExpectEmptyPlan("-target=foreman_defaulttemplate.it", "-target=foreman_templateinput.it")
	for _, request := range l.Tap.Requests() {
		if regexp.MustCompile(`^/api/(operatingsystems|provisioning_templates)/\d+$`).MatchString(request.Path) {
			t.Errorf("the plan read %s", request.Path)
		}
	}
}
