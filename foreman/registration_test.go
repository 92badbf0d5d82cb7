package foreman

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLoginForAWriteAlsoTellsTheVersion(t *testing.T) {
	asked := 0
	client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/status" {
			asked++
		}
		answerWith(w, http.StatusOK, `{"api_version":2,"version":"3.13.0","registration_command":"true"}`)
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
	client := scriptedClient(Config{}, afterLogin(func(w http.ResponseWriter, _ *http.Request) { answerWith(w, http.StatusOK, `{}`) }))
	if _, err := client.RegistrationCommand(t.Context(), RegistrationOptions{}); !errors.Is(err, ErrNotForeman) {
		t.Errorf("got %v", err)
	}
}

func TestAWaitOutlastsAnOutageAndSeesARegistrationBetweenPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, fullReads, searches := time.Now(), 0, 0
		client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
			switch minutes := time.Since(start) / time.Minute; {
			case minutes == 2:
				answerWith(w, http.StatusServiceUnavailable, "")
			case r.URL.Query().Get("search") == "id ^ (5) and build = true":
				answerWith(w, http.StatusOK, `{"results":[]}`)
			case r.URL.Query().Has("thin"):
				searches++
				answerWith(w, http.StatusOK, `{"subtotal":1,"results":[{"id":5,"name":"web01.test"}]}`)
			case minutes < 10:
				fullReads++
				answerWith(w, http.StatusOK, `{"id":5}`)
			default:
				answerWith(w, http.StatusOK, `{"id":5,"installed_at":"2026-01-01 00:00:00 UTC"}`)
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), 11*time.Minute)
		defer cancel()
		if host, err := client.AwaitRegistration(ctx, Registrant{Name: "web01.test"}, GoalRegistration); err != nil || host.InstalledAt.IsZero() {
			t.Fatalf("got %+v, %v", host, err)
		}
		if fullReads*5 > searches {
			t.Errorf("%d searches came with %d full reads", searches, fullReads)
		}
	})
}
