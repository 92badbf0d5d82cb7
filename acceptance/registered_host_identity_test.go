package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

const registeredWeb = `resource "foreman_registered_host" "web" {
	name       = "web01.cloud.test"
	comment    = %q
	machine_id = %q
	timeouts   = { create = "20s", update = "20s" }
}`

func TestAccRegisteredHostInAnotherForeman(t *testing.T) {
	const name, refusal = "web01.cloud.test", "not the record that the state was written for"
	first := startHostLab(t, testlab.Options{})
	second := hostLab{acctest.StartOtherForeman(t, testlab.Options{}), t}
	second.Foreman().Advance(time.Hour)
	first.register(name)
	second.Foreman().SetNextID("hosts", int(first.Admin.Host(name).Get("id").Int()))
	second.register(name)

	// One url, which leads first to one Foreman and then to the other.
	var behind atomic.Pointer[hostLab]
	behind.Store(&first)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(behind.Load().URL)
		r.SetURL(target)
	}})
	t.Cleanup(front.Close)
	w := first.Workspace(fmt.Sprintf(registeredWeb, "one", "a"))
	w.Set("foreman_url", front.URL)
	w.Apply()
	second.Admin.Host(name).Get("id").Expect(w.Resource("foreman_registered_host.web").Get("id"))

	state := w.RawState()
	w.SavePlan("destroy", "-destroy")
	w.Writef(registeredWeb, "one", "b")
	w.SavePlan("machine")
	w.Writef(registeredWeb, "two", "a")
	w.SavePlan("update")
	behind.Store(&second)
	second.ExpectNoWrites(func() {
		for _, plan := range []string{"destroy", "machine", "update"} {
			w.Try("apply", plan).Failed(refusal, "The state has "+name, "Foreman has "+name, "terraform state rm")
			w.RestoreState(state)
		}
		w.ApplyFails(refusal)
		w.Try("apply", "-refresh=false").Failed(refusal)
		w.Try("destroy", "-refresh=false").Failed(refusal)
	})

	// At another url, a host with the same name and a new id is not a record that the machine has brought back.
	second.Admin.Delete(second.Admin.HostPath(name))
	second.register(name)
	w.Set("foreman_url", second.URL)
	second.ExpectNoWrites(func() {
		w.ApplyFails(refusal)
		w.Try("destroy", "-refresh=false").Failed(refusal)
		w.Writef(registeredWeb, "two", "b")
		w.Try("apply", "-refresh=false").Failed(refusal)
	})

	// The first Foreman at a new address, with the host renamed, is still ours.
	first.Admin.UpdateHost(name, `{"name": "renamed.cloud.test"}`)
	w.Set("foreman_url", first.URL)
	w.Destroy()
	first.expectHosts(map[string]bool{"renamed.cloud.test": false})
}

func TestAccRegisteredHostFromAnEarlierRelease(t *testing.T) {
	first := startHostLab(t, testlab.Options{})
	second := hostLab{acctest.StartOtherForeman(t, testlab.Options{}), t}
	first.register("web01.cloud.test")
	second.Foreman().SetNextID("hosts", int(first.Admin.Host("web01").Get("id").Int()))
	second.register("theirs.cloud.test")
	w := first.Workspace(fmt.Sprintf(registeredWeb, "one", "a"))
	w.Apply()

	encoded := regexp.MustCompile(`"private":"([^"]*)"`).FindStringSubmatch(w.RawState())[1]
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	var private map[string]any
	acctest.ParseJSON(t, "the private state", decoded).Decode(&private)
	delete(private, "registered_identity")
	decoded, _ = json.Marshal(private)
	w.RestoreState(strings.NewReplacer(encoded, base64.StdEncoding.EncodeToString(decoded), `"allow_takeover":null,`, "").Replace(w.RawState()))

	second.Connect(w)
	second.ExpectNoWrites(func() {
		w.PlanFails("The state has web01.cloud.test", "Foreman has theirs.cloud.test")
		w.Try("destroy", "-refresh=false").Failed("Foreman has theirs.cloud.test")
	})
	first.Connect(w)
	first.ExpectNoWrites(func() {
		w.ExpectEmptyPlan().ExpectNoWarnings()
		w.Apply()
	})
}

func TestAccRegisteredHostRefusesASecondWorkspace(t *testing.T) {
	const name, taken = "web01.cloud.test", "name is already taken by web01.cloud.test"
	l := startHostLab(t, testlab.Options{})
	l.register(name)
	w := l.Workspace(fmt.Sprintf(registeredWeb, "first", "a"))

	// A create that fails after its claim does not keep the next apply out.
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Method == http.MethodPut && strings.Contains(request.Body, "first") {
			return fault.ServerError
		}
		return fault.None
	})
	w.ApplyFails("Cannot update host " + name)
	l.Tap.Inject(nil)
	w.Apply()

	other := l.Workspace(fmt.Sprintf(registeredWeb, "second", "a"))
	l.ExpectNoWrites(func() {
		other.Plan().Expect(taken)
		other.ApplyFails(taken, "allow_takeover")
		// Nor does a machine of its own, which registers under the same name, give it the record.
		l.register(name)
		other.Writef(registeredWeb, "second", "b")
		other.ApplyFails(taken)
		other.Destroy()
		w.ExpectEmptyPlan()
	})

	// After a take-over that was allowed, the first workspace neither edits nor deletes the record.
	const withTakeover = `resource "foreman_registered_host" "web" {
		name           = "web01.cloud.test"
		comment        = %q
		allow_takeover = true
	}`
	other.Writef(withTakeover, "second")
	other.Apply()
	w.Writef(withTakeover, "first")
	l.ExpectNoWrites(func() {
		w.ApplyFails(taken)
		w.Destroy().Expect("has taken the record over")
	})
	l.Admin.Host(name).Get("comment").Expect("second")
}
