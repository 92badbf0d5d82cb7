package install

import (
	"context"
	"errors"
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
	"terraform-provider-foreman/internal/machine"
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
	client := hosts.New(foreman.New(foreman.Config{URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Transport: server}))
	return &Installer{Foreman: client, Machines: &machine.Machines{Foreman: client}}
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
		outcome, err := in.Wait(t.Context(), WaitRequest{Host: 1})
		// The clock is the test's own, so this is arithmetic and not a measurement.
		if late := time.Since(start) - install; err != nil || outcome.Status != marker.StatusInstalled || late > install/50 {
			t.Errorf("got %s and %v, %s after the install ended", outcome.Status, err, late)
		}
		time.Sleep(time.Minute) // the poller notices that nobody waits
		mu.Lock()
		defer mu.Unlock()
		if len(logged) < int(install/progressEvery) || !slices.Contains(logged, "Host node01: still not ready after 10m0s") {
			t.Errorf("logged %q", logged)
		}
	})
}

// synctest fails a test that leaves a goroutine waiting, as the watcher would be for two hours.
func TestCloseEndsABackgroundWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		in := newInstaller(oneInstall{ends: start.Add(time.Hour)})
		ended := make(chan error, 1)
		in.background.start(t.Context(), func(ctx context.Context) {
			_, err := in.Wait(ctx, WaitRequest{Host: 1})
			ended <- err
		})
		time.Sleep(time.Minute)
		in.Close()
		if err := <-ended; !errors.Is(err, context.Canceled) || time.Since(start) > 2*time.Minute {
			t.Errorf("after %s: %v", time.Since(start), err)
		}
		time.Sleep(time.Minute) // the poller notices that nobody waits
	})
}
