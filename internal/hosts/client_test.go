package hosts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/lab/standin"
)

func scriptedClient(serve http.HandlerFunc) *Client {
	return New(foreman.New(foreman.Config{
		URL:       &url.URL{Scheme: "https", Host: "foreman.test"},
		Username:  "admin",
		Password:  foremantest.Password,
		Transport: foremantest.Transport(serve),
	}))
}

// testForeman is a seeded stand-in Foreman, reached without a socket.
type testForeman struct {
	*standin.Server
	t     *testing.T
	group foreman.ID
}

func newTestForeman(t *testing.T, options standin.Options) testForeman {
	t.Helper()
	t.Parallel()
	options.Password = foremantest.Password
	server := standin.New(options)
	t.Cleanup(server.Close)
	seed, err := server.SeedLab()
	if err != nil {
		t.Fatal(err)
	}
	return testForeman{server, t, foreman.ID(seed.HostgroupID)}
}

func (b testForeman) client() *Client { return scriptedClient(b.ServeHTTP) }

// send acts as another client would.
func (b testForeman) send(method, path, body string, args ...any) {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(fmt.Sprintf(body, args...))), httptest.NewRecorder()
	request.SetBasicAuth("admin", foremantest.Password)
	request.Header.Set("Content-Type", "application/json")
	b.ServeHTTP(reply, request)
	if reply.Code >= http.StatusMultipleChoices {
		b.t.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
}

func (b testForeman) node(number int) NewHost {
	inUse := func(host *foreman.Host) bool {
		_, marked := host.Parameter(BuildMarker)
		return marked || !host.InstalledAt.IsZero()
	}
	return NewHost{InUse: inUse, Host: &foreman.Host{
		Name: fmt.Sprintf("node%02d", number), Managed: true, Enabled: true, HostgroupID: b.group,
		Interfaces: []foreman.Interface{{Identifier: "eno1", MAC: fmt.Sprintf("02:00:00:00:00:%02x", number), Primary: true, Provision: true, Managed: true}},
	}}
}

func (b testForeman) create(client *Client, input NewHost) Creation {
	b.t.Helper()
	created, err := client.CreateHost(b.t.Context(), input)
	if err != nil {
		b.t.Fatal(err)
	}
	return created
}
