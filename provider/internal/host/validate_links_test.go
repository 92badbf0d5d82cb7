package host

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
)

func TestALinkMayNameAnInterfaceThatOnlyTheRecordHas(t *testing.T) {
	stored, err := json.Marshal(map[string]any{"id": metalHost().ID, "interfaces": metalHost().Interfaces})
	if err != nil {
		t.Fatal(err)
	}
	serve := foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) { foremantest.Reply(w, http.StatusOK, string(stored)) })
	client := hosts.New(foreman.New(foreman.Config{
		URL: &url.URL{Scheme: "https", Host: "foreman.test"}, Username: "admin", Password: foremantest.Password, Transport: foremantest.Transport(serve),
	}))
	for parent, want := range map[string][]string{"eth0": nil, "eth9": {`Error interfaces["v"].attached_to: no interface eth9`}} {
		c := planImport(t, metalHost(), `"name": "node", "interfaces": {"v": {"attached_to": "`+parent+`"}}`)
		c.checkLinkTargets(t.Context(), client)
		fieldtest.WantDiagnostics(t, *c.Diags, want...)
	}
}
