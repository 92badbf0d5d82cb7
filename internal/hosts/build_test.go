package hosts

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
)

func TestArmIsSentAgainOnlyWhenItIsKnownToHaveFailed(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		// outage is how long every request gets that status. Without one, only writes do.
		outage     time.Duration
		carriedOut bool
		want       error
		wantOnce   bool
	}{
		"a short outage":            {status: 503, outage: 4 * time.Second},
		"a long outage":             {status: 503, outage: time.Hour, want: ErrUnconfirmed, wantOnce: true},
		"an exception":              {status: 500, want: foreman.ErrServer, wantOnce: true},
		"an error after the commit": {status: 500, carriedOut: true, wantOnce: true},
		"a gateway timeout":         {status: 504, want: ErrUnconfirmed, wantOnce: true},
		"an ignored write":          {status: 200, want: foreman.ErrIgnored, wantOnce: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, armed, writes := time.Now(), false, 0
				client := scriptedClient(foremantest.AfterLogin(func(w http.ResponseWriter, r *http.Request) {
					isWrite := r.Method == http.MethodPut
					status := http.StatusOK
					fails := time.Since(start) < test.outage || test.outage == 0 && isWrite
					if fails {
						status = test.status
					}
					if isWrite {
						writes++
						armed = !fails || test.carriedOut
					}
					foremantest.Reply(w, status, fmt.Sprintf(`{"id":5,"build":%t}`, armed))
				}))
				change, err := client.SetBuild(t.Context(), 5, true, Content{})
				if !errors.Is(err, test.want) || err == nil && !change.Host.Build || (writes == 1) != test.wantOnce {
					t.Errorf("got %+v and %v after %d writes", change, err, writes)
				}
			})
		})
	}
}
