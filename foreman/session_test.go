package foreman

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestFailedSignInIsTriedOnceAndAsksForemanNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int32
		noTicket := func(*http.Request) error {
			tries.Add(1)
			return errors.New("there is no ticket")
		}
		client := scriptedClient(Config{SignIn: noTicket}, func(_ http.ResponseWriter, r *http.Request) {
			t.Errorf("Foreman was asked for %s", r.URL)
		})
		for range 2 {
			foremantest.InParallel(20, func() {
				_, err := client.UpdateHost(t.Context(), 5, HostFields{"build": true})
				if err == nil || !strings.Contains(err.Error(), "cannot sign in to Foreman: there is no ticket") || errors.Is(err, ErrLogin) || OutcomeUnknown(err) {
					t.Errorf("got %v", err)
				}
			})
			time.Sleep(2 * outageMemory)
		}
		if tries.Load() != 1 {
			t.Errorf("signing in was tried %d times", tries.Load())
		}
	})
}
