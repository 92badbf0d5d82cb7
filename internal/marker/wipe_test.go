package marker

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

const wipedMAC, otherMAC = "02:00:00:00:00:01", "02:00:00:00:00:02"

var wipedAt = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// wipedRecord is a host as a wipe leaves it, after a change.
func wipedRecord(t *testing.T, change func(*foreman.Host, *Marker)) *foreman.Host {
	t.Helper()
	machine, before := Machine{MACs: []string{wipedMAC}, Identity: Identity{Serial: "S1"}}, wipedAt.Add(-time.Hour)
	host := &foreman.Host{
		ID: 1, Name: "node", InstalledAt: foreman.Time{Time: wipedAt}, LastFacts: foreman.Time{Time: before}, BuildStatus: foreman.StatusFailed,
		Interfaces: []foreman.Interface{{MAC: wipedMAC, Provision: true}},
	}
	last := &Marker{Version: version, BuildID: "w", Phase: Booted, InUse: true, InstalledAt: before, Machine: machine, Wipe: &Wipe{
		ID: "w", Method: WipeByScript, Machine: machine, Outcome: WipeBlank, Erased: Signs{InstalledAt: wipedAt, LastFacts: before},
	}}
	change(host, last)
	text, err := json.Marshal(last)
	if err != nil {
		t.Fatal(err)
	}
	value, _ := json.Marshal(string(text)) // a string always encodes
	host.Parameters = []foreman.Parameter{{Name: hosts.BuildMarker, Value: value}}
	return host
}

func TestAnyLaterSignEndsTheBlanknessOfAWipe(t *testing.T) {
	later := foreman.Time{Time: wipedAt.Add(time.Hour)}
	install := func(status foreman.BuildStatus) func(*foreman.Host, *Marker) {
		return func(host *foreman.Host, last *Marker) {
			last.BuildID, last.InUse, last.InstalledAt = "b", false, wipedAt
			host.InstalledAt, host.BuildStatus = later, status
		}
	}
	for name, c := range map[string]struct {
		change func(*foreman.Host, *Marker)
		want   string
	}{
		"nothing":                  {func(*foreman.Host, *Marker) {}, ""},
		"a failed first install":   {install(foreman.StatusFailed), ""},
		"an install":               {install(foreman.StatusBuilt), "records an install"},
		"an install by others":     {func(h *foreman.Host, _ *Marker) { h.InstalledAt = later }, "records an install"},
		"facts":                    {func(h *foreman.Host, _ *Marker) { h.LastFacts = later }, "facts"},
		"a report":                 {func(h *foreman.Host, _ *Marker) { h.LastReport = later }, "report"},
		"an adoption":              {func(_ *foreman.Host, m *Marker) { m.BuildID, m.Phase = "b", Adopted }, "records an install"},
		"another MAC":              {func(h *foreman.Host, _ *Marker) { h.Interfaces[0].MAC = otherMAC }, "another machine"},
		"a wipe that failed":       {func(_ *foreman.Host, m *Marker) { m.Wipe.Outcome = WipeFailed }, "no wipe"},
		"a wipe that was not seen": {func(_ *foreman.Host, m *Marker) { m.Wipe.Outcome = "" }, "no wipe"},
	} {
		if got := Use(wipedRecord(t, c.change)); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("after %s the sign of use is %q, want %q", name, got, c.want)
		}
	}
}

func TestAWipeVoidsOnlyWhatItsOwnMachineShowedBefore(t *testing.T) {
	const format = "%s %d %s"
	machine := Machine{MACs: []string{wipedMAC}}
	earlier := &foreman.Host{ID: 7, InstalledAt: foreman.Time{Time: wipedAt.Add(-time.Hour)}}
	before := &History{machine: machine}
	before.add(earlier, format)
	wiped := wipedRecord(t, func(_ *foreman.Host, last *Marker) { last.Wipe.Erased.Records = before.Signs() })
	useOf := func(machine Machine, records ...*foreman.Host) string {
		history := &History{machine: machine}
		for _, record := range records {
			history.add(record, format)
		}
		return history.Use()
	}

	if use := useOf(machine, earlier, wiped); use != "" {
		t.Errorf("the wiped machine is in use: %s", use)
	}
	if useOf(machine, &foreman.Host{ID: 7, InstalledAt: foreman.Time{Time: wipedAt.Add(time.Hour)}}, wiped) == "" {
		t.Error("a later install under the earlier record is void")
	}
	if useOf(Machine{MACs: []string{otherMAC}}, wiped) == "" {
		t.Error("a machine that the record once named is blank too")
	}
}
