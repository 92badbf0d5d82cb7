// Package foremantest helps tests to script Foreman's replies.
package foremantest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Password is the API password of the clients under test.
const Password = "the-api-password"

// Transport serves requests without a socket, so that tests can run on a fake clock.
type Transport http.HandlerFunc

// RoundTrip implements http.RoundTripper.
func (serve Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	serve(recorder, r)
	return recorder.Result(), r.Context().Err()
}

// Reply writes a status and a body.
func Reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// AfterLogin answers the login that comes before a write.
func AfterLogin(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/status" {
			Reply(w, http.StatusOK, `{"api_version":2}`)
			return
		}
		serve(w, r)
	}
}

// InParallel runs count copies of work at once, and waits for them.
func InParallel(count int, work func()) {
	var group sync.WaitGroup
	for range count {
		group.Go(work)
	}
	group.Wait()
}
