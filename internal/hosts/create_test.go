package hosts

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/lab/standin"
)

func TestHostsCreatedTogetherAreNeitherLostNorGivenOneAddress(t *testing.T) {
	b := newTestForeman(t, standin.Options{RaceWindow: 20 * time.Millisecond})
	const clients, workers, each = 4, 10, 2
	var next atomic.Int64
	foremantest.InParallel(clients, func() {
		client := b.client()
		foremantest.InParallel(workers, func() {
			for range each {
				if _, err := client.CreateHost(t.Context(), b.node(int(next.Add(1)))); err != nil {
					t.Error(err)
				}
			}
		})
	})
	hosts, err := b.client().HostSummaries(t.Context(), "")
	addresses := map[string]bool{}
	for _, host := range hosts {
		addresses[host.IP] = true
	}
	if want := clients * workers * each; err != nil || len(hosts) != want || len(addresses) != want || addresses[""] {
		t.Errorf("%d creates left %d hosts with %d addresses (%v)", want, len(hosts), len(addresses), err)
	}
}

func TestHostGivesUpAnIPThatAnotherHostKeeps(t *testing.T) {
	for name, duplicate := range map[string]func(testForeman){
		"older": func(b testForeman) { b.send(http.MethodPut, "/api/hosts/1", `{"host": {"ip": "198.18.0.10"}}`) },
		"newer": func(b testForeman) {
			b.send(http.MethodPost, "/api/hosts",
				`{"host": {"name": "duplicate", "hostgroup_id": %d, "mac": "02:00:00:00:09:02", "ip": "198.18.0.10"}}`, b.group)
		},
	} {
		for _, managed := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, managed %t", name, managed), func(t *testing.T) {
				b := newTestForeman(t, standin.Options{})
				input := b.node(1)
				input.Host.Managed = managed
				b.send(http.MethodPost, "/api/hosts",
					`{"host": {"name": "first", "hostgroup_id": %d, "mac": "02:00:00:00:09:01", "ip": "198.18.9.9"}}`, b.group)
				created := b.create(scriptedClient(func(w http.ResponseWriter, r *http.Request) {
					b.ServeHTTP(w, r)
					if r.Method == http.MethodPost {
						duplicate(b)
					}
				}), input)
				if !created.Moved || created.Host.IP != "198.18.0.11" {
					t.Errorf("the host has %s, and Moved is %t", created.Host.IP, created.Moved)
				}
			})
		}
	}
}

func TestOnlyOneOfTwoDuplicatesInABatchMoves(t *testing.T) {
	host := func(id, subnet foreman.ID) *foreman.Host {
		return &foreman.Host{ID: id, Interfaces: []foreman.Interface{{ID: id, SubnetID: subnet, IP: "192.0.2.1"}}}
	}
	older, newer, elsewhere := host(1, 1), host(2, 1), host(3, 2)
	owners := addressOwners{
		hosts:    []*foreman.Host{older, newer, elsewhere},
		checking: slices.Concat(leasesOf(older), leasesOf(newer), leasesOf(elsewhere)),
	}
	for _, test := range []struct {
		host  *foreman.Host
		moves bool
	}{{older, false}, {newer, true}, {elsewhere, false}} {
		if shared, _ := owners.duplicatesOf(leasesOf(test.host)); len(shared) > 0 != test.moves {
			t.Errorf("host %d must give up %v", test.host.ID, shared)
		}
	}
}

func TestHostsShareTheirAddressSearches(t *testing.T) {
	b := newTestForeman(t, standin.Options{RaceWindow: -1})
	b.Fill(200)
	var searches, others, next atomic.Int64
	client := scriptedClient(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("thin") == "true" {
			searches.Add(1)
		} else {
			others.Add(1)
		}
		b.ServeHTTP(w, r)
	})
	const hosts = 40
	foremantest.InParallel(hosts, func() {
		if _, err := client.CreateHost(t.Context(), b.node(int(next.Add(1)))); err != nil {
			t.Error(err)
		}
	})
	if others.Load() != hosts || searches.Load() > hosts {
		t.Errorf("%d creates took %d thin searches and %d other requests", hosts, searches.Load(), others.Load())
	}
}

func TestCreateTakesOverOnlyItsOwnUnusedRecord(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(b testForeman, again *NewHost)
		resumes   bool
	}{
		"untouched":        {func(testForeman, *NewHost) {}, true},
		"another password": {func(_ testForeman, again *NewHost) { again.Host.RootPassword = new("another-password") }, true},
		"another origin":   {func(_ testForeman, again *NewHost) { again.Origin = "elsewhere" }, false},
		"another comment":  {func(_ testForeman, again *NewHost) { again.Host.Comment = "mine" }, false},
		"another VM":       {func(_ testForeman, again *NewHost) { again.Host.VM = foreman.VMAttributes{"cpus": 2} }, false},
		"installed": {func(b testForeman, _ *NewHost) {
			b.send(http.MethodPut, "/api/hosts/1", `{"host": {"installed_at": "2026-01-01 00:00:00 UTC"}}`)
		}, false},
		"marked": {func(b testForeman, _ *NewHost) {
			b.send(http.MethodPost, "/api/hosts/1/parameters", `{"parameter": {"name": %q, "value": "x"}}`, BuildMarker)
		}, false},
		"unstamped": {func(b testForeman, _ *NewHost) {
			b.send(http.MethodDelete, "/api/hosts/1/parameters/"+CreationStamp, "")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestForeman(t, standin.Options{})
			first, again := b.create(b.client(), b.node(1)), b.node(1)
			test.meanwhile(b, &again)
			client := b.client()
			second, err := client.CreateHost(t.Context(), again)
			if second.Resumed && client.CreatedHere(second.Host) {
				t.Error("a record that was taken over counts as new, so its facts would not be read")
			}
			if _, exists := errors.AsType[*HostExistsError](err); exists == test.resumes || second.Resumed != test.resumes {
				t.Fatalf("got %+v and the error %v", second, err)
			}
			if _, err := b.client().DeleteHost(t.Context(), HostDeletion{ID: first.Host.ID, Stamp: first.Stamp}); errors.Is(err, ErrTakenOver) != test.resumes {
				t.Errorf("the first creator's delete gave %v", err)
			}
		})
	}
}

func TestOneClientNeverGivesARecordToTwoCallers(t *testing.T) {
	b := newTestForeman(t, standin.Options{})
	client, input := b.client(), NewHost{Host: &foreman.Host{Name: "twice"}}
	b.create(client, input)
	if _, err := client.CreateHost(t.Context(), input); err == nil || !strings.Contains(err.Error(), "already taken by twice (id 1)") {
		t.Errorf("the second create gave %v", err)
	}
}

func TestOneOfTwoCreatesWithOneMACIsRefused(t *testing.T) {
	b := newTestForeman(t, standin.Options{})
	client := b.client()
	var next, refused atomic.Int64
	foremantest.InParallel(2, func() {
		input := b.node(int(next.Add(1)))
		input.Host.Interfaces[0].MAC = "02:00:00:00:00:99"
		_, err := client.CreateHost(t.Context(), input)
		if exists, ok := errors.AsType[*HostExistsError](err); ok && exists.MAC == "02:00:00:00:00:99" {
			refused.Add(1)
		} else if err != nil {
			t.Error(err)
		}
	})
	if refused.Load() != 1 {
		t.Errorf("%d creates were refused", refused.Load())
	}
}

func TestNameOfALostHostIsExplained(t *testing.T) {
	client := scriptedClient(foremantest.AfterLogin(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			foremantest.Reply(w, http.StatusUnprocessableEntity,
				`{"error":{"id":null,"errors":{"name":["has already been taken"]},"full_messages":["Name has already been taken"]}}`)
		} else {
			foremantest.Reply(w, http.StatusOK, `{"subtotal":1,"results":[{"id":3,"name":"not-lost.example.test"}]}`)
		}
	}))
	if _, err := client.CreateHost(t.Context(), NewHost{Host: &foreman.Host{Name: "lost"}}); !errors.Is(err, ErrNameHeld) {
		t.Errorf("got %v", err)
	}
}

func TestWritesThatEndInAGatewayTimeOutAreCheckedAndNotRepeated(t *testing.T) {
	b := newTestForeman(t, standin.Options{})
	var mu sync.Mutex
	var writes []string
	var late *http.Request
	client := scriptedClient(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method != http.MethodGet {
			writes, late = append(writes, r.Method), r
			foremantest.Reply(w, http.StatusGatewayTimeout, "")
			return
		}
		// The write lands only after the first look for it.
		b.ServeHTTP(w, r)
		if late != nil {
			b.ServeHTTP(httptest.NewRecorder(), late.WithContext(t.Context()))
			late = nil
		}
	})
	created := b.create(client, b.node(1))
	if created.Recovered == nil || created.Resumed {
		t.Errorf("got %+v", created)
	}
	if _, err := client.DeleteHost(t.Context(), HostDeletion{ID: created.Host.ID}); !errors.Is(err, foreman.ErrServer) {
		t.Errorf("a delete that has not landed gave %v", err)
	}
	if gone, err := client.DeleteHost(t.Context(), HostDeletion{ID: created.Host.ID}); gone != nil || err != nil {
		t.Errorf("the next delete gave %v and %v", gone, err)
	}
	if !slices.Equal(writes, []string{http.MethodPost, http.MethodDelete}) {
		t.Errorf("the writes were %q", writes)
	}
}
