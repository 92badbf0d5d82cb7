package foreman

import (
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestSettingsAreWrittenApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reply = 100 * time.Millisecond
		var mu sync.Mutex
		var sent []time.Duration
		start := time.Now()
		server := foremantest.AfterLogin(func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			sent = append(sent, time.Since(start))
			mu.Unlock()
			time.Sleep(reply)
			foremantest.Reply(w, http.StatusOK, `{}`)
		})
		client := New(Config{URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Transport: foremantest.Transport(server)})
		foremantest.InParallel(3, func() {
			if err := client.SetSetting(t.Context(), Setting{Name: "token_duration"}, "90"); err != nil {
				t.Error(err)
			}
		})
		// The clock is the test's own, so this is arithmetic and not a measurement.
		if want := []time.Duration{0, reply + time.Second, 2 * (reply + time.Second)}; !slices.Equal(sent, want) {
			t.Errorf("sent at %v, want %v", sent, want)
		}
	})
}
