package acceptance

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

func TestAccAnotherAPIVersionIsRefused(t *testing.T) {
	var inHeader atomic.Bool
	l := startHostLab(t, testlab.Options{WrapForeman: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			if inHeader.Load() {
				w.Header().Set("Foreman_api_version", "3")
			}
			w.WriteHeader(reply.Code)
			_, _ = strings.NewReplacer(`"api_version":2`, `"api_version":3`).WriteString(w, reply.Body.String())
		})
	}})
	w := l.Workspace(`data "foreman_status" "server" {}`)
	w.PlanFails("not one of Foreman's API, version 2", "speaks version 3")

	inHeader.Store(true)
	w.Write(`
		resource "foreman_registration_command" "web" {}
		resource "foreman_domain" "site" { name = "site.example.test" }
		resource "foreman_host" "printer" {
			name    = "printer.example.test"
			managed = false
		}`)
	l.ExpectNoWrites(func() {
		w.ApplyFails("Cannot generate the registration command", "Cannot create host printer",
			"not one of Foreman's API, version 2", `the server speaks version "3"`)
	})
}

func TestAccVersionAndPluginsAreAskedOnceAndOnlyWhenNeeded(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	expectAsked := func(times int) {
		t.Helper()
		for _, route := range []string{"/api/status", "/api/plugins"} {
			if got := l.countRequests(http.MethodGet, route); got != times {
				t.Errorf("%s was asked %d times, want %d", route, got, times)
			}
		}
		l.Tap.Reset()
	}
	const ordinary = `
		data "foreman_hostgroup" "lab" { title = var.hostgroup }
		resource "foreman_registration_command" "curl" { download_utility = "curl" }
		resource "foreman_registered_host" "web" { name = "web.example.test" }
		resource "foreman_host" "node" {
			name         = "node"
			hostgroup_id = data.foreman_hostgroup.lab.id
		}`
	w := l.Workspace(ordinary)
	w.Plan().Expect("3 to add")
	expectAsked(0)

	w.Write(ordinary + `
		data "foreman_status" "server" { count = 3 }
		resource "foreman_registration_command" "wget" {
			count            = 3
			download_utility = "wget"
		}
		resource "foreman_registration_command" "katello" {
			count           = 3
			activation_keys = ["secret-key"]
		}`)
	w.PlanFails("download_utility needs Foreman 3.13 or later to be wget, and this one is 3.12.0", "activation_keys needs the katello plugin")
	expectAsked(1)
}
