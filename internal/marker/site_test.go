package marker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/lab/standin"
)

const testPassword = "marker-test"

// site is a seeded stand-in Foreman, reached without a socket.
type site struct {
	*standin.Server
	t     *testing.T
	group int64
}

func newSite(t *testing.T) site {
	t.Helper()
	server := standin.New(standin.Options{Password: testPassword})
	t.Cleanup(server.Close)
	seed, err := server.SeedLab()
	if err != nil {
		t.Fatal(err)
	}
	return site{server, t, int64(seed.HostgroupID)}
}

// link is one run's connection to Foreman.
type link struct {
	site
	*hosts.Client
	down     atomic.Bool
	searches atomic.Int32
	// A gateway times out on requests with the method holds, and keeps the last as held.
	holds string
	held  *http.Request
}

func (s site) connect() *link {
	l := &link{site: s}
	l.Client = hosts.New(foreman.New(foreman.Config{URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Username: "admin", Password: testPassword,
		Transport: l}))
	return l
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if request.URL.Query().Has("search") {
		l.searches.Add(1)
	}
	switch {
	case l.down.Load():
		reply.WriteHeader(http.StatusServiceUnavailable)
	case request.Method == l.holds:
		l.held = request.Clone(l.t.Context())
		reply.WriteHeader(http.StatusGatewayTimeout)
	default:
		l.ServeHTTP(reply, request)
	}
	return reply.Result(), nil
}

// send acts as another client would, and returns the id in the reply.
func (s site) send(method, path, body string, args ...any) foreman.ID {
	s.t.Helper()
	request := httptest.NewRequest(method, path, strings.NewReader(fmt.Sprintf(body, args...)))
	request.SetBasicAuth("admin", testPassword)
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	var record foreman.Ref
	if err := json.Unmarshal(reply.Body.Bytes(), &record); err != nil || reply.Code >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
	return record.ID
}

func macOf(number int) string { return fmt.Sprintf("02:00:00:00:00:%02x", number) }

func (s site) addHost(number int) foreman.ID {
	s.t.Helper()
	const host = `{"host": {"type": "Host::Managed", "name": "node%d", "hostgroup_id": %d, "mac": %q}}`
	return s.send(http.MethodPost, "/api/hosts", host, number, s.group, macOf(number))
}

func (s site) read(id foreman.ID) *foreman.Host {
	s.t.Helper()
	host, err := s.connect().Host(s.t.Context(), id)
	if err != nil {
		s.t.Fatal(err)
	}
	return host
}
