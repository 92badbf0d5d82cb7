package foreman

import (
	"errors"
	"net/http"
	"testing"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestTheLoginForAWriteAlsoTellsTheVersion(t *testing.T) {
	asked := 0
	client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/status" {
			asked++
		}
		foremantest.Reply(w, http.StatusOK, `{"api_version":2,"version":"3.13.0","registration_command":"true"}`)
	})
	for _, utility := range []DownloadUtility{Curl, Wget, Wget} {
		if _, err := client.RegistrationCommand(t.Context(), RegistrationOptions{DownloadUtility: utility}); err != nil {
			t.Fatal(err)
		}
	}
	if asked != 1 {
		t.Errorf("the status was asked %d times, want once", asked)
	}
}

func TestAReplyWithNoRegistrationCommandIsAnError(t *testing.T) {
	client := scriptedClient(Config{}, foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) { foremantest.Reply(w, http.StatusOK, `{}`) }))
	if _, err := client.RegistrationCommand(t.Context(), RegistrationOptions{}); !errors.Is(err, ErrNotForeman) {
		t.Errorf("got %v", err)
	}
}
