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

// hostBench is a seeded stand-in Foreman, reached without a socket.
type hostBench struct {
	*standin.Server
	t     *testing.T
	group foreman.ID
}

func newHostBench(t *testing.T, options standin.Options) hostBench {
	t.Helper()
	t.Parallel()
	options.Password = foremantest.Password
	server := standin.New(options)
	t.Cleanup(server.Close)
	seed, err := server.SeedLab()
	if err != nil {
		t.Fatal(err)
	}
	return hostBench{server, t, foreman.ID(seed.HostgroupID)}
}

func (b hostBench) client() *Client { return scriptedClient(b.ServeHTTP) }

// send acts as another client would.
func (b hostBench) send(method, path, body string, args ...any) {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(fmt.Sprintf(body, args...))), httptest.NewRecorder()
	request.SetBasicAuth("admin", foremantest.Password)
	request.Header.Set("Content-Type", "application/json")
	if b.ServeHTTP(reply, request); reply.Code >= http.StatusMultipleChoices {
		b.t.Errorf("%s %s: %d %s", method, path, reply.Code, reply.Body)
	}
}

func (b hostBench) node(number int) NewHost {
	inUse := func(host *foreman.Host) bool {
		_, marked := host.Parameter(BuildMarker)
		return marked || !host.InstalledAt.IsZero()
	}
	return NewHost{InUse: inUse, Host: &foreman.Host{
		Name: fmt.Sprintf("node%02d", number), Managed: true, Enabled: true, HostgroupID: b.group,
		Interfaces: []foreman.Interface{{Identifier: "eno1", MAC: fmt.Sprintf("02:00:00:00:00:%02x", number), Primary: true, Provision: true, Managed: true}},
	}}
}

func (b hostBench) create(client *Client, input NewHost) Creation {
	b.t.Helper()
	created, err := client.CreateHost(b.t.Context(), input)
	if err != nil {
		b.t.Fatal(err)
	}
	return created
}

func TestHostsCreatedTogetherAreNeitherLostNorGivenOneAddress(t *testing.T) {
	b := newHostBench(t, standin.Options{RaceWindow: 20 * time.Millisecond})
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

func TestHostLeavesAnAddressToATwinThatStays(t *testing.T) {
	for name, twin := range map[string]func(hostBench){
		"older": func(b hostBench) { b.send(http.MethodPut, "/api/hosts/1", `{"host": {"ip": "198.18.0.10"}}`) },
		"younger": func(b hostBench) {
			b.send(http.MethodPost, "/api/hosts", `{"host": {"name": "twin", "hostgroup_id": %d, "mac": "02:00:00:00:09:02", "ip": "198.18.0.10"}}`, b.group)
		},
	} {
		for _, managed := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, managed %t", name, managed), func(t *testing.T) {
				b := newHostBench(t, standin.Options{})
				input := b.node(1)
				input.Host.Managed = managed
				b.send(http.MethodPost, "/api/hosts", `{"host": {"name": "first", "hostgroup_id": %d, "mac": "02:00:00:00:09:01", "ip": "198.18.9.9"}}`, b.group)
				created := b.create(scriptedClient(func(w http.ResponseWriter, r *http.Request) {
					if b.ServeHTTP(w, r); r.Method == http.MethodPost {
						twin(b)
					}
				}), input)
				if !created.Moved || created.Host.IP != "198.18.0.11" {
					t.Errorf("the host has %s, and Moved is %t", created.Host.IP, created.Moved)
				}
			})
		}
	}
}

func TestOnlyOneOfTwoTwinsInABatchMoves(t *testing.T) {
	host := func(id, subnet foreman.ID) *foreman.Host {
		return &foreman.Host{ID: id, Interfaces: []foreman.Interface{{ID: id, SubnetID: subnet, IP: "192.0.2.1"}}}
	}
	older, younger, elsewhere := host(1, 1), host(2, 1), host(3, 2)
	batch := &addressBatch{holders: []*foreman.Host{older, younger, elsewhere}, checking: slices.Concat(leasesOf(older), leasesOf(younger), leasesOf(elsewhere))}
	for _, test := range []struct {
		host  *foreman.Host
		moves bool
	}{{older, false}, {younger, true}, {elsewhere, false}} {
		if shared, _ := batch.contested(leasesOf(test.host)); len(shared) > 0 != test.moves {
			t.Errorf("host %d must give up %v", test.host.ID, shared)
		}
	}
}

func TestHostsShareTheirAddressSearches(t *testing.T) {
	b := newHostBench(t, standin.Options{RaceWindow: -1})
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
		meanwhile func(b hostBench, again *NewHost)
		resumes   bool
	}{
		"untouched":        {func(hostBench, *NewHost) {}, true},
		"another password": {func(_ hostBench, again *NewHost) { again.Host.RootPassword = new("another-password") }, true},
		"another origin":   {func(_ hostBench, again *NewHost) { again.Origin = "elsewhere" }, false},
		"another comment":  {func(_ hostBench, again *NewHost) { again.Host.Comment = "mine" }, false},
		"another VM":       {func(_ hostBench, again *NewHost) { again.Host.VM = foreman.VMAttributes{"cpus": 2} }, false},
		"installed": {func(b hostBench, _ *NewHost) {
			b.send(http.MethodPut, "/api/hosts/1", `{"host": {"installed_at": "2026-01-01 00:00:00 UTC"}}`)
		}, false},
		"marked": {func(b hostBench, _ *NewHost) {
			b.send(http.MethodPost, "/api/hosts/1/parameters", `{"parameter": {"name": %q, "value": "x"}}`, BuildMarker)
		}, false},
		"unstamped": {func(b hostBench, _ *NewHost) { b.send(http.MethodDelete, "/api/hosts/1/parameters/"+CreationStamp, "") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newHostBench(t, standin.Options{})
			first, again := b.create(b.client(), b.node(1)), b.node(1)
			test.meanwhile(b, &again)
			second, err := b.client().CreateHost(t.Context(), again)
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
	b := newHostBench(t, standin.Options{})
	client, input := b.client(), NewHost{Host: &foreman.Host{Name: "twice"}}
	b.create(client, input)
	if _, err := client.CreateHost(t.Context(), input); err == nil || !strings.Contains(err.Error(), "already taken by twice (id 1)") {
		t.Errorf("the second create gave %v", err)
	}
}

func TestOneOfTwoCreatesWithOneMACIsRefused(t *testing.T) {
	b := newHostBench(t, standin.Options{})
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

func TestUpdateNamesTheOtherHolderOfANewMAC(t *testing.T) {
	b := newHostBench(t, standin.Options{})
	client := b.client()
	host, other := b.create(client, b.node(1)).Host, b.create(client, b.node(2)).Host
	for mac, shared := range map[string]bool{other.MAC: true, "02:00:00:00:00:99": false} {
		edited := host.Clone()
		edited.Interfaces[0].MAC = mac
		updated, check, err := client.UpdateHost(t.Context(), host, edited)
		if err != nil || (check.SharedMAC != nil) != shared || shared && !slices.Equal(check.SharedMAC.Holders, []foreman.Ref{{ID: other.ID, Name: other.Name}}) {
			t.Fatalf("the MAC %s gave %+v and the error %v", mac, check, err)
		}
		host = updated
	}
}

func TestNameOfALostHostIsExplained(t *testing.T) {
	client := scriptedClient(foremantest.AfterLogin(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			foremantest.Reply(w, http.StatusUnprocessableEntity, `{"error":{"id":null,"errors":{"name":["has already been taken"]},"full_messages":["Name has already been taken"]}}`)
		} else {
			foremantest.Reply(w, http.StatusOK, `{"subtotal":1,"results":[{"id":3,"name":"not-lost.example.test"}]}`)
		}
	}))
	if _, err := client.CreateHost(t.Context(), NewHost{Host: &foreman.Host{Name: "lost"}}); !errors.Is(err, ErrNameHeld) {
		t.Errorf("got %v", err)
	}
}

func TestWritesThatEndInAGatewayTimeOutAreCheckedAndNotRepeated(t *testing.T) {
	b := newHostBench(t, standin.Options{})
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
		if b.ServeHTTP(w, r); late != nil {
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

func TestOnlyOwnRecordsAreOverwritten(t *testing.T) {
	host := &foreman.Host{Interfaces: []foreman.Interface{{ID: 1, Name: "a.example.test", MAC: "02:00:00:00:00:01", IP: "192.0.2.1"}}}
	const own = "a.example.test-02:00:00:00:00:01/192.0.2.1"
	for message, want := range map[string]bool{
		"DHCP records " + own + " already exists":                                       true,
		"DNS A record a.example.test/192.0.2.1 already exists":                          true,
		"DHCP records " + own + " and b-02:00:00:00:00:02/192.0.2.2 already exists":     false,
		"DHCP records b-02:00:00:00:00:02/192.0.2.2, x, and " + own + " already exists": false,
		"DHCP records a.example.test-02:00:00:00:00:01/192.0.2.11 already exists":       false,
		"DHCP records " + own + " and b-02:00…":                                         false,
	} {
		records := conflictingRecords(&foreman.Error{Fields: map[string][]string{"conflict": {message}}})
		if got := !slices.ContainsFunc(records, func(record string) bool { return !ownsRecord(host, record) }); got != want {
			t.Errorf("%q counts as the host's own: %t", message, got)
		}
	}
}
