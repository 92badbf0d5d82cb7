package hostattr

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field"
)

// The client knows nothing of these declarations, so this checks that it agrees with their flags.
func TestTheClientReadsEachInheritedFieldFromTheGroup(t *testing.T) {
	inherited := Table.With(field.RefilledFromGroup | field.CopiedFromGroup | field.DefaultFromGroup | field.ShownFromGroup)
	var group foreman.Host
	for _, f := range inherited {
		f.Set(&group, sample(f.Type))
	}
	client := hosts.New(foreman.New(foreman.Config{
		URL: &url.URL{Scheme: "https", Host: "foreman.test"}, Username: "admin", Password: foremantest.Password,
		Transport: foremantest.Transport(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(foreman.ChangedFields(foreman.Host{}, group))
		}),
	}))
	defaults, err := client.HostDefaults(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range inherited {
		if !f.Matches(defaults, f.Get(&group)) {
			t.Errorf("%s is declared as inherited, but hosts.Client.HostDefaults does not read it", f.Name)
		}
	}
}
