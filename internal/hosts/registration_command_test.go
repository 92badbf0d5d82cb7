package hosts

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/lab/standin"
)

func TestAnAccountsFirstRegistrationCommandsAllWork(t *testing.T) {
	b := newTestForeman(t, standin.Options{RaceWindow: 100 * time.Millisecond})
	clients, bearer := []*Client{b.client(), b.client()}, regexp.MustCompile(`Bearer [^']+`)
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			command, err := clients[i%2].RegistrationCommand(t.Context(), foreman.RegistrationOptions{Lifetime: 1})
			request, reply := httptest.NewRequest(http.MethodGet, "/register", nil), httptest.NewRecorder()
			request.Header.Set("Authorization", bearer.FindString(command))
			b.ServeHTTP(reply, request)
			if err != nil || reply.Code != http.StatusOK {
				t.Errorf("a command got status %d (%v)", reply.Code, err)
			}
		})
	}
	group.Wait()
}
