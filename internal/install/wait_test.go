package install

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// oneInstall is a Foreman whose only host installs until a set time, and which is down for a while before that.
type oneInstall struct{ down, up, ends time.Time }

func (f oneInstall) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, now := httptest.NewRecorder(), time.Now()
	switch armed, isSearch := now.Before(f.ends), r.URL.Path == "/api/hosts"; {
	case now.After(f.down) && now.Before(f.up):
		reply.WriteHeader(http.StatusServiceUnavailable)
	case isSearch && armed:
		_, _ = reply.WriteString(`{"subtotal":1,"results":[{"id":1}]}`)
	case isSearch:
		_, _ = reply.WriteString(`{"subtotal":0,"results":[]}`)
	case armed:
		_, _ = reply.WriteString(`{"id":1,"name":"node01","build":true,"build_status":1}`)
	default:
		_, _ = fmt.Fprintf(reply, `{"id":1,"name":"node01","installed_at":%q}`, f.ends.Format(time.RFC3339))
	}
	return reply.Result(), nil
}

func newInstaller(server oneInstall) *Installer {
	return &Installer{Foreman: hosts.New(foreman.New(foreman.Config{URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Transport: server}))}
}

func TestLongWaitLogsProgressAndOutlastsARestartOfForeman(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const install = 20 * time.Minute
		start := time.Now()
		var mu sync.Mutex
		var logged []string
		in := newInstaller(oneInstall{down: start.Add(5 * time.Minute), up: start.Add(8 * time.Minute), ends: start.Add(install)})
		in.Progress = func(_ context.Context, message string) {
			mu.Lock()
			defer mu.Unlock()
			logged = append(logged, message)
		}
		outcome, err := in.Wait(t.Context(), 1, "")
		// The clock is the test's own, so this is arithmetic and not a measurement.
		if late := time.Since(start) - install; err != nil || outcome.Status != marker.StatusInstalled || late > install/50 {
			t.Errorf("got %s and %v, %s after the install ended", outcome.Status, err, late)
		}
		time.Sleep(time.Minute) // the poller notices that nobody waits
		mu.Lock()
		defer mu.Unlock()
		if len(logged) < int(install/progressEvery) || !slices.Contains(logged, "Host node01: still installing after 10m0s") {
			t.Errorf("logged %q", logged)
		}
	})
}

// synctest fails a test that leaves a goroutine waiting, as the watcher would be for two hours.
func TestCloseEndsTheWatchersOfARollout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		in := newInstaller(oneInstall{ends: start.Add(time.Hour)})
		settings := Rollout{Group: "rack7", MaxParallel: 1, InstallTimeout: 2 * time.Hour}
		group := in.rolloutOf(settings)
		in.watchTurn(t.Context(), group, &foreman.Host{ID: 1, Name: "node01"}, "", settings)
		time.Sleep(time.Minute)
		in.Close()
		if group.count(turnInstalling) != 0 || time.Since(start) > 2*time.Minute {
			t.Errorf("after %s: %s", time.Since(start), group.report(settings.Group))
		}
		time.Sleep(time.Minute) // the poller notices that nobody waits
	})
}
