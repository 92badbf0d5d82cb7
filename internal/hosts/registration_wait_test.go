package hosts

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestAWaitSurvivesAnOutageAndSeesARegistrationBetweenPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, fullReads, searches := time.Now(), 0, 0
		client := scriptedClient(func(w http.ResponseWriter, r *http.Request) {
			switch minutes := time.Since(start) / time.Minute; {
			case minutes == 2:
				foremantest.Reply(w, http.StatusServiceUnavailable, "")
			case r.URL.Query().Get("search") == "id ^ (5) and build = true":
				foremantest.Reply(w, http.StatusOK, `{"results":[]}`)
			case r.URL.Query().Has("thin"):
				searches++
				foremantest.Reply(w, http.StatusOK, `{"subtotal":1,"results":[{"id":5,"name":"web01.test"}]}`)
			case minutes < 10:
				fullReads++
				foremantest.Reply(w, http.StatusOK, `{"id":5}`)
			default:
				foremantest.Reply(w, http.StatusOK, `{"id":5,"installed_at":"2026-01-01 00:00:00 UTC"}`)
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
