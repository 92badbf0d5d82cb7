package marker

import (
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

// Use returns what in a record, live or deleted, shows that its machine holds something
// of value. It returns "" if nothing does. Every path that erases, takes over or deletes asks this.
func Use(host *foreman.Host) string {
	last, err := On(host)
	if err != nil {
		return "it has a " + hosts.BuildMarker + " parameter"
	}
	return UseWith(host, last)
}

// UseWith is Use with the marker given, for a record that has lost its own. The marker may be nil.
func UseWith(host *foreman.Host, last *Marker) string {
	if last != nil && last.Wipe != nil {
		return last.useAfterWipe(host)
	}
	return useOfRecord(host, last)
}

func useOfRecord(host *foreman.Host, last *Marker) string {
	_, hadOtherMACs := host.Parameter(formerParameter)
	switch {
	case !host.LastReport.IsZero():
		return "Foreman has a report from it, of " + FormatTime(host.LastReport.Time)
	case !host.LastFacts.IsZero():
		return "Foreman has facts from it, of " + FormatTime(host.LastFacts.Time)
	case last.LeftBlank(host):
		return ""
	case !host.InstalledAt.IsZero():
		return "Foreman records an install on " + FormatTime(host.InstalledAt.Time)
	case last != nil && last.InUse:
		return "it was in use when a build token last dealt with it"
	case last != nil:
		return "an install was started on it, and may have finished without reporting back"
	case hadOtherMACs:
		return "it was in use when its record was last changed"
	case host.IsVM() && host.ImageID != 0:
		return "it is a clone of an image"
	case host.IsVM() && !hosts.HasOwnVM(host):
		return "it is a VM that Terraform did not see Foreman make"
	default:
		return ""
	}
}

// LeftBlank reports whether all that happened to the machine is a first install of ours
// that reported failure, or that never started it. The marker may be nil.
func (m *Marker) LeftBlank(host *foreman.Host) bool {
	if m == nil || m.InUse || m.VM != "" && m.VM != host.UUID {
		return false
	}
	return m.Status(host) == StatusFailed || m.NeverStarted() && !host.InstalledAt.After(m.InstalledAt)
}

// Binds reports whether the marker's MACs and identity are those of a machine that has worked.
// Until then they may be the very mistake that kept a first install from finishing.
func (m *Marker) Binds(host *foreman.Host) bool {
	return m != nil && (m.InUse || host.InstalledAt.After(m.InstalledAt) && m.Status(host) != StatusFailed)
}

// UseIsCertain reports whether a record shows use by more than a first install that has not reported back.
func UseIsCertain(host *foreman.Host) bool {
	last, _ := On(host) // Use counts an unreadable one
	if last != nil && !last.Binds(host) {
		return !host.LastReport.IsZero() || !host.LastFacts.IsZero()
	}
	return Use(host) != ""
}

// IsIn reports whether a record names this machine: by its interfaces, its uuid, its marker or its former MACs.
func (m Machine) IsIn(host *foreman.Host) bool {
	bootMAC := m.BootMAC()
	hasBootMAC := slices.ContainsFunc(host.Interfaces, func(nic foreman.Interface) bool { return bootMAC != "" && nic.MAC == bootMAC && nic.Physical() })
	switch {
	case hasBootMAC, m.SharesMAC(MACsOf(host)), m.SharesMAC(formerOn(host).MACs):
		return true
	case host.UUID != "" && (host.UUID == m.VM || SameUUID(host.UUID, m.UUID)):
		return true
	}
	last, _ := On(host)
	return last != nil && (m.SharesMAC(last.MACs) || m.VM != "" && m.VM == last.VM || !m.IsEmpty() && m.Agrees(last.Identity))
}

// FormatTime writes a time as messages show it.
func FormatTime(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04 UTC") }
