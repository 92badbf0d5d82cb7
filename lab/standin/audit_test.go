package standin

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func (l lab) auditsFound(search, more string) []object {
	l.t.Helper()
	return asObjects(l.get("/api/audits?search=" + url.QueryEscape(search) + more)["results"])
}

// The order is that of a real server with destroy_vm_on_host_delete off.
func TestDestroyAuditHasTheUUIDOfAKeptVM(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	l.expect(http.StatusOK, http.MethodDelete, l.addHost(1, object{"uuid": "kept-vm"}), nil)
	found := mapped(l.auditsFound(`changes ~ "kept-vm"`, ""), func(a object) string {
		return fmt.Sprint(a["action"], " ", asObject(a["audited_changes"])["uuid"])
	})
	if got := strings.Join(found, ", "); got != "update [kept-vm <nil>], destroy kept-vm, create kept-vm" {
		t.Errorf("the audits are %s", got)
	}
}

func TestAuditsAreNarrowedByTheRequestsLocation(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	elsewhere := l.expect(http.StatusCreated, http.MethodPost, "/api/locations", object{"location": object{"name": "elsewhere"}})["id"]
	l.addHost(1, object{"location_id": l.LocationID})
	for location, want := range map[any]int{l.LocationID: 1, elsewhere: 0} {
		if got := len(l.auditsFound("type = host", "&location_id="+asText(location))); got != want {
			t.Errorf("location %v has %d audits, want %d", location, got, want)
		}
	}
}

func BenchmarkSearchesForFiftyMachines(b *testing.B) {
	const hosts = 5000
	l := newLab(b, Options{})
	l.Fill(hosts)
	for id := 1; id <= hosts/2; id++ {
		l.expect(http.StatusOK, http.MethodDelete, "/api/hosts/"+asText(id), nil)
	}
	var audits, markers []string
	for n := range 50 {
		audits = append(audits, fmt.Sprintf("changes ~ %q", macOf(n)))
		markers = append(markers, fmt.Sprintf("params.terraform_build ~ %q or has_mac = %[1]q", macOf(n)))
	}
	b.Run("audits", func(b *testing.B) {
		for b.Loop() {
			l.auditsFound("action = destroy and ("+strings.Join(audits, " or ")+")", "")
		}
	})
	b.Run("hosts", func(b *testing.B) {
		for b.Loop() {
			l.found(strings.Join(markers, " or "))
		}
	})
}
