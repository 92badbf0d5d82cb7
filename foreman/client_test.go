package foreman

import (
	"context"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

func scriptedClient(config Config, serve http.HandlerFunc) *Client {
	config.URL, config.Transport = &url.URL{Scheme: "https", Host: "foreman.test"}, foremantest.Transport(serve)
	config.Username, config.Password = "admin", foremantest.Password
	return New(config)
}

func TestRepliesBecomeTypedErrors(t *testing.T) {
	tests := []struct {
		name                     string
		status                   int
		body                     string
		cause                    error
		text                     string
		outcomeUnknown, stillRun bool
	}{
		{"own not found", 404, `{"error":{"message":"Resource host not found by id '5'"}}`, ErrNotFound, "host not found", false, false},
		{"unknown scope", 404, `{"message":"Organization with id 9 not found"}`, ErrInvalid, "Organization with id 9", false, false},
		{"unknown route", 404, `{"status":404,"error":"Not Found"}`, ErrNotForeman, "no such route", false, false},
		{"wrong base path", 404, `<html>Not Found</html>`, ErrNotForeman, "no such route", false, false},
		{
			"validation", 422, `{"error":{"id":5,"errors":{"medium_id":["can't be blank"]},"full_messages":["Medium can't be blank"]}}`,
			ErrInvalid, "Medium can't be blank", false, false,
		},
		{"failure after the commit", 422, `{"errors":{"base":["Puppet CA is down"]}}`, ErrAfterSave, "Puppet CA is down", true, false},
		{"plain text", 422, `{"error":"Unknown power action"}`, ErrInvalid, "Unknown power action", false, false},
		{"permission", 403, `{"error":{"message":"Access denied","missing_permissions":["edit_hosts"]}}`, ErrForbidden, "edit_hosts", false, false},
		{"error in a 200", 200, `{"error":{"message":"it has children"}}`, ErrInvalid, "it has children", false, false},
		{"exception", 500, `{"error":{"message":"boom"}}`, ErrServer, "boom", true, false},
		{"gateway timeout", 504, `<html></html>`, ErrServer, "Gateway Timeout", true, true},
		{"Katello 4 does not find it", 404, `{"displayMessage":"Couldn't find organization '9'","errors":["x"]}`, ErrInvalid, "'9'", false, false},
		{"Katello 4 refuses", 422, `{"displayMessage":"Name is taken","errors":{"name":["is taken"]}}`, ErrInvalid, "Name is taken", false, false},
		{"Katello 5 refuses", 422, `{"message":"Name is taken","errors":{"name":["is taken"]}}`, ErrInvalid, "Name is taken", false, false},
		{"Katello finds no host", 404, `{"message":"Couldn't find Host::Managed with 'id'=5","errors":["x"]}`, ErrNotFound, "'id'=5", false, false},
		{"Katello finds no host at all", 404, `{"message":"ActiveRecord::RecordNotFound","errors":["x"]}`, ErrNotFound, "NotFound", false, false},
		{"Katello finds no group", 404, `{"message":"Couldn't find Hostgroup with 'id'=5","errors":["x"]}`, ErrInvalid, "Hostgroup", false, false},
		{"Katello cannot search", 500, `{"message":"Field 'x' not recognized for searching!","errors":["x"]}`, ErrInvalid, "'x'", false, false},
		{"Katello fails", 500, `{"displayMessage":"It is in use","errors":["It is in use"]}`, ErrServer, "It is in use", true, false},
		{"Katello's task goes on", 500, `{"message":"exceeded the 'foreman_tasks_sync_task_timeout'","errors":[]}`, ErrServer, "exceeded", true, true},
		{"redirect", 302, ``, ErrNotForeman, "redirects", false, false},
		{"a login page", 200, `<html>Sign in</html>`, ErrNotForeman, "cannot be read", true, false},
		{"oversized reply", 200, strings.Repeat(" ", maxReplySize+1), ErrNotForeman, "limit of 64 MiB", true, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			sent := 0
			client := scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) {
				sent++
				foremantest.Reply(w, test.status, test.body)
			}))
			_, err := client.SetHostParameter(t.Context(), 5, 0, ParameterInput{Name: "role"})
			if !errors.Is(err, test.cause) || !strings.Contains(err.Error(), test.text) {
				t.Errorf("got %v, want %v with %q", err, test.cause, test.text)
			}
			if OutcomeUnknown(err) != test.outcomeUnknown || MayStillRun(err) != test.stillRun || sent != 1 {
				t.Errorf("outcome unknown %t, may still run %t, sent %d times", OutcomeUnknown(err), MayStillRun(err), sent)
			}
		})
	}
}

func TestOnlyTransientFailuresOfReadsAreRetried(t *testing.T) {
	for status, wantTries := range map[int]int{429: 3, 502: 3, 503: 3, 504: 3, 500: 1, 404: 1, 422: 1} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			client := scriptedClient(Config{}, func(w http.ResponseWriter, _ *http.Request) {
				tries++
				if tries < 3 {
					foremantest.Reply(w, status, "")
					return
				}
				foremantest.Reply(w, http.StatusOK, `{"id":5}`)
			})
			if _, err := client.Host(t.Context(), 5); tries != wantTries || (err == nil) != (wantTries == 3) {
				t.Errorf("status %d: %d tries, error %v", status, tries, err)
			}
		})
	}
}

func TestConcurrentRequestsAreCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		now, most := 0, 0
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			now += change
			most = max(most, now)
		}
		// Waiting for a slot is not part of the timeout.
		client := scriptedClient(Config{MaxConcurrent: 3, Timeout: 2 * time.Second}, func(w http.ResponseWriter, _ *http.Request) {
			count(1)
			time.Sleep(time.Second)
			count(-1)
			foremantest.Reply(w, http.StatusOK, `{"id":5}`)
		})
		foremantest.InParallel(30, func() {
			if _, err := client.Host(t.Context(), 5); err != nil {
				t.Error(err)
			}
		})
		if most != 3 {
			t.Errorf("%d requests ran at once", most)
		}
	})
}

func TestWriteThatWasNeverSentHasAKnownOutcome(t *testing.T) {
	server := httptest.NewServer(foremantest.AfterLogin(nil))
	base, _ := ParseURL(server.URL)
	client := New(Config{URL: base})
	if _, err := client.Status(t.Context()); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.UpdateHost(cancelled, 5, HostFields{"build": true}); !errors.Is(err, context.Canceled) || OutcomeUnknown(err) {
		t.Errorf("after an interrupt: %v, outcome unknown %t", err, OutcomeUnknown(err))
	}
	server.Close()
	client.config.Transport.(*http.Transport).CloseIdleConnections() //nolint:forcetypeassert // New made it
	if _, err := client.SetHostParameter(t.Context(), 5, 0, ParameterInput{Name: "role"}); !errors.Is(err, ErrUnreachable) || OutcomeUnknown(err) {
		t.Errorf("on a closed port: %v, outcome unknown %t", err, OutcomeUnknown(err))
	}
}

func TestTrustProxyAndBasePath(t *testing.T) {
	var asked string
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = r.RequestURI
		foremantest.Reply(w, http.StatusOK, `{"id":5}`)
	})
	secure, proxy := httptest.NewTLSServer(serve), httptest.NewServer(serve)
	defer secure.Close()
	defer proxy.Close()
	base, _ := ParseURL(secure.URL + "/foreman/")
	roots := x509.NewCertPool()
	roots.AddCert(secure.Certificate())

	if _, err := New(Config{URL: base}).Host(t.Context(), 5); !errors.Is(err, ErrUntrusted) || asked != "" {
		t.Errorf("an unknown certificate gave %v, and the server saw %q", err, asked)
	}
	for _, config := range []Config{{URL: base, RootCAs: roots}, {URL: base, Insecure: true}} {
		if _, err := New(config).Host(t.Context(), 5); err != nil || asked != "/foreman/api/hosts/5" {
			t.Errorf("got %v, and the server saw %q", err, asked)
		}
	}
	through, _ := url.Parse(proxy.URL)
	plain := &url.URL{Scheme: "http", Host: base.Host}
	if _, err := New(Config{URL: plain, Proxy: through}).Host(t.Context(), 5); err != nil || asked != plain.String()+"/api/hosts/5" {
		t.Errorf("got %v, and the proxy saw %q", err, asked)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	if got, want := equals("name", `a" or name ~ "\`), `name = "a\" or name ~ \"\\"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := route("hosts", "../a b?c"), apiPath("/api/hosts/..%2Fa%20b%3Fc"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://foreman.test":                "https://foreman.test",
		" HTTPS://Foreman.Test/\r\n":          "https://foreman.test",
		"http://foreman.test:3000/lab/api/":   "http://foreman.test:3000/lab",
		"https://[2001:db8::1]/api/v2":        "https://[2001:db8::1]",
		"foreman.test":                        "",
		"ftp://foreman.test":                  "",
		"https://admin:SECRET@foreman.test":   "",
		"https://foreman.test/?token=SECRET":  "",
		"https://admin:SECRET%zz@foreman.tes": "",
	} {
		parsed, err := ParseURL(text)
		if want == "" && (err == nil || strings.Contains(err.Error(), "SECRET")) || want != "" && (err != nil || parsed.String() != want) {
			t.Errorf("%q gave %v, %v", text, parsed, err)
		}
	}
}

func TestTimesInEveryZoneAreOneMoment(t *testing.T) {
	for _, text := range []string{`"2026-03-01 10:00:00 UTC"`, `"2026-03-01 19:00:00 +0900"`, `"2026-03-01T10:00:00.000Z"`} {
		var parsed Time
		if err := parsed.UnmarshalJSON([]byte(text)); err != nil || !parsed.Equal(time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)) {
			t.Errorf("%s gave %v, %v", text, parsed, err)
		}
	}
}
