package transport_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
	"terraform-provider-foreman/power/redfish/transport"
)

// The driver's tests, one directory up, cover TLS, logins, redirects and vendors' quirks.

func connect(t *testing.T, handler http.HandlerFunc) *transport.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, err := power.ParseAddress("redfish+" + server.URL)
	expect.NoError(t, err)
	return transport.New(power.Endpoint{Address: address, Username: "admin", Password: "secret"})
}

func TestGetIsOneRequestWithTheUsualHeaders(t *testing.T) {
	headers := make(chan http.Header, 9)
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		_, _ = io.WriteString(w, `{}`)
	})
	expect.NoError(t, client.Get(t.Context(), "/resource", &transport.Resource{}))
	expect.NoError(t, client.Close())
	expect.Equal(t, "requests", len(headers), 1)
	expect.Equal(t, "headers", <-headers, http.Header{
		"Accept": {"application/json"}, "Accept-Encoding": {"identity"}, "Odata-Version": {"4.0"},
		"Authorization": {"Basic YWRtaW46c2VjcmV0"}, "Connection": {"close"}, "User-Agent": {"gofish/1.0"},
	})
}

func TestAnyCollectionCanBeReadAndItsMembersPatched(t *testing.T) {
	type account struct {
		transport.Resource
		UserName transport.Field
	}
	patches := make(chan string, 9)
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path {
		case "GET /accounts":
			_, _ = io.WriteString(w, `{"Members":[{"@odata.id":"/accounts/gone"}],"Members@odata.nextLink":"/page2"}`)
		case "GET /page2":
			_, _ = io.WriteString(w, `{"Members":[{"@odata.id":"/accounts/2"}]}`)
		case "GET /accounts/2":
			w.Header().Set("ETag", `"v1"`)
			_, _ = io.WriteString(w, `{"UserName":7}`)
		case "PATCH /accounts/2":
			body, _ := io.ReadAll(r.Body)
			patches <- r.Header.Get("If-Match") + " " + string(body)
			w.Header().Set("Location", "/task")
			w.WriteHeader(http.StatusAccepted)
		case "GET /task":
			_, _ = io.WriteString(w, `{"TaskState":"Exception","Messages":[{"Message":"The name is reserved."}]}`)
		default:
			http.NotFound(w, r)
		}
	})
	accounts, err := transport.GetAll[account](t.Context(), client, "/accounts")
	expect.NoError(t, err)
	expect.Equal(t, "accounts", len(accounts), 1)
	expect.Equal(t, "user name", accounts[0].UserName.Text, "7")

	err = client.Patch(t.Context(), accounts[0].Resource, struct{ UserName string }{"root"})
	expect.Error(t, err, "The name is reserved")
	expect.Equal(t, "patches", len(patches), 1)
	expect.Equal(t, "patch", <-patches, `"v1" {"UserName":"root"}`)
}
