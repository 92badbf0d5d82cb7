package fault

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

// Handler puts the tap in front of an HTTP server.
func (t *Tap) Handler(server string, next http.Handler) http.Handler {
	if t == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		// A server finishes a request even if its client has gone.
		detached := r.Clone(context.WithoutCancel(r.Context()))
		detached.Body = io.NopCloser(bytes.NewReader(body))
		unanswered := func() { next.ServeHTTP(httptest.NewRecorder(), detached) }
		write := r.Method != http.MethodGet && r.Method != http.MethodHead && !strings.Contains(r.URL.Path, "/Sessions")

		switch t.See(Request{Server: server, Method: r.Method, Path: r.URL.RequestURI(), Body: string(body), Write: write}) {
		case None:
			next.ServeHTTP(w, detached)
		case Refused:
			panic(http.ErrAbortHandler)
		case ServerError:
			http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
		case DoneButError:
			unanswered()
			http.Error(w, "Internal Server Error", http.StatusInternalServerError)
		case ReplyLost:
			unanswered()
			panic(http.ErrAbortHandler)
		case Late:
			t.Defer(unanswered)
			<-r.Context().Done()
		}
	})
}
