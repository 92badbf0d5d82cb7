package marker

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
)

func (s site) mark(id foreman.ID, last Marker) {
	s.t.Helper()
	last.BuildID = "build"
	if err := NewWriter(s.connect().Client, s.read(id)).Write(s.t.Context(), last); err != nil {
		s.t.Fatal(err)
	}
}

func TestUseOutlivesTheRecord(t *testing.T) {
	const serial = `CZ 1%"2_3`
	byMAC, bySerial := Machine{MACs: []string{macOf(1)}}, Machine{Identity: Identity{Serial: serial}}
	adopted := Marker{Phase: Adopted, InUse: true}
	install := func(s site, path string) {
		s.send(http.MethodPut, path, `{"host": {"installed_at": "2026-01-01 00:00:00 UTC"}}`)
	}
	for name, test := range map[string]struct {
		use     func(s site, id foreman.ID, path string)
		machine Machine
		want    bool
	}{
		"never used":       {func(site, foreman.ID, string) {}, byMAC, false},
		"installed":        {func(s site, _ foreman.ID, path string) { install(s, path) }, byMAC, true},
		"another machine":  {func(s site, _ foreman.ID, path string) { install(s, path) }, Machine{MACs: []string{macOf(2)}}, false},
		"adopted by 0.1.0": {func(s site, id foreman.ID, _ string) { s.mark(id, adopted) }, byMAC, true},
		"known by its serial number": {func(s site, id foreman.ID, _ string) {
			s.mark(id, Marker{Phase: Adopted, InUse: true, Machine: bySerial})
		}, bySerial, true},
		"a longer serial number": {func(s site, id foreman.ID, _ string) {
			s.mark(id, Marker{Phase: Adopted, InUse: true, Machine: Machine{Identity: Identity{Serial: serial + "4"}}})
		}, bySerial, false},
		"its MAC edited away": {func(s site, id foreman.ID, path string) {
			if err := KeepMACs(s.t.Context(), s.connect().Client, s.read(id), byMAC.MACs, nil, []string{macOf(9)}); err != nil {
				s.t.Fatal(err)
			}
			s.send(http.MethodPut, path, `{"host": {"mac": %q}}`, macOf(9))
		}, byMAC, true},
		"only reports": {func(s site, id foreman.ID, _ string) {
			const report = `{"config_report": {"host": %q, "reported_at": "2000-01-01 00:00:00 UTC", "status": {}, "metrics": {}}}`
			s.send(http.MethodPost, "/api/config_reports", report, s.read(id).Name)
			if err := KeepUse(s.t.Context(), s.connect().Client, s.read(id)); err != nil {
				s.t.Fatal(err)
			}
		}, byMAC, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t)
				id := s.addHost(1)
				path := "/api/hosts/" + id.String()
				test.use(s, id, path)
				use, err := NewRecords(s.connect().Client).UseByOthers(t.Context(), test.machine, 0)
				if err != nil || strings.Contains(use, "node1") != test.want {
					t.Errorf("the live record gave %q, %v", use, err)
				}
				s.send(http.MethodDelete, path, "")
				use, err = NewRecords(s.connect().Client).UseInHistory(t.Context(), test.machine)
				if err != nil || strings.Contains(use, "node1") != test.want {
					t.Errorf("the deleted record gave %q, %v", use, err)
				}
			})
		})
	}
}

func TestOwnHistoryLeavesOutOtherRecordsOfAMistypedMAC(t *testing.T) {
	s := newSite(t)
	used := s.addHost(1)
	s.mark(used, Marker{Phase: Adopted, InUse: true, Machine: Machine{MACs: []string{macOf(1)}}})
	s.send(http.MethodDelete, "/api/hosts/"+used.String()+"/parameters/terraform_build", "")
	if use, err := NewRecords(s.connect().Client).UseInOwnHistory(t.Context(), s.read(used)); use == "" || err != nil {
		t.Errorf("the record that lost its marker gave %q, %v", use, err)
	}
	s.send(http.MethodDelete, "/api/hosts/"+used.String(), "")
	if use, err := NewRecords(s.connect().Client).UseInOwnHistory(t.Context(), s.read(s.addHost(1))); use != "" || err != nil {
		t.Errorf("another record with the MAC gave %q, %v", use, err)
	}
}

func TestSearchesAreSharedAndNotKeptForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		l := s.connect()
		records := NewRecords(l.Client)
		askAll := func() {
			var callers sync.WaitGroup
			for number := range 10 {
				callers.Go(func() {
					if _, err := records.UseInHistory(t.Context(), Machine{MACs: []string{macOf(number)}}); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
		}
		askAll()
		askAll()
		if got := l.searches.Load(); got != 1 {
			t.Errorf("%d searches, want 1", got)
		}
		time.Sleep(2 * answerLife)
		askAll()
		if got := l.searches.Load(); got != 2 {
			t.Errorf("%d searches, want 2", got)
		}
	})
}

func TestOnlyALoneInstallConfirmsItsBMC(t *testing.T) {
	for name, test := range map[string]struct {
		alone bool
		// other is the marker of another host, claimed so long after the first.
		other Marker
		after time.Duration
		want  bool
	}{
		"alone":                           {true, Marker{}, -time.Hour, true},
		"another machine in the same run": {false, Marker{}, -time.Hour, false},
		"another run meanwhile":           {true, Marker{}, 5 * time.Minute, false},
		"a confirmed run meanwhile":       {true, Marker{Machine: Machine{Identity: Identity{Confirmed: BySerial}}}, 5 * time.Minute, true},
		"another run afterwards":          {true, Marker{}, 25 * time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			first, second := s.addHost(1), s.addHost(2)
			last := Marker{Phase: Booted, Alone: test.alone, ClaimedAt: time.Date(2026, 1, 1, 9, 58, 0, 0, time.UTC)}
			s.mark(first, last)
			s.send(http.MethodPut, "/api/hosts/"+first.String(), `{"host": {"installed_at": "2026-01-01 10:20:00 UTC"}}`)
			test.other.Phase, test.other.ClaimedAt = Booted, last.ClaimedAt.Add(test.after)
			s.mark(second, test.other)
			if got, err := NewRecords(s.connect().Client).StartedAlone(t.Context(), s.read(first), &last); got != test.want || err != nil {
				t.Errorf("got %t, %v", got, err)
			}
		})
	}
}
