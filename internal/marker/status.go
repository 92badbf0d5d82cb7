package marker

import "terraform-provider-foreman/foreman"

// Status is what has become of a build.
type Status string

// Foreman's own status cannot serve: it reads "Installed" for a host that was
// cancelled or never built.
const (
	StatusPending    Status = "pending"
	StatusInstalled  Status = "installed"
	StatusAdopted    Status = "adopted"
	StatusFailed     Status = "failed"
	StatusExpired    Status = "expired"
	StatusCancelled  Status = "cancelled"
	StatusSuperseded Status = "superseded"
	// StatusUnknown is that of a build whose host is gone, or whose marker is unreadable.
	StatusUnknown Status = "unknown"
)

// Ended reports whether the build can no longer be running.
func (s Status) Ended() bool {
	return s != StatusPending && s != StatusExpired && s != StatusUnknown
}

// Status works out what has become of the marker's build.
func (m *Marker) Status(host *foreman.Host) Status {
	anotherToken := m.Token != "" && host.Token != "" && DigestOf(host.Token) != m.Token
	switch {
	case m.Phase == Adopted:
		return StatusAdopted
	case m.Released:
		return StatusCancelled
	case host.Build && (anotherToken || m.ReportedBack(host)):
		return StatusSuperseded
	case host.Build && host.BuildStatus == foreman.StatusTokenExpired:
		return StatusExpired
	case host.Build:
		return StatusPending
	case !m.ReportedBack(host):
		return StatusCancelled
	case host.BuildStatus == foreman.StatusFailed:
		return StatusFailed
	default:
		return StatusInstalled
	}
}

// ReportedBack reports whether an installer has called Foreman since the claim, with success or failure.
func (m *Marker) ReportedBack(host *foreman.Host) bool {
	return !m.Released && host.InstalledAt.After(m.InstalledAt)
}

// HoldsArmed reports whether the host is in build mode for this marker's build. The marker may be nil.
func (m *Marker) HoldsArmed(host *foreman.Host) bool {
	if m == nil {
		return false
	}
	status := m.Status(host)
	return status == StatusPending || status == StatusExpired
}

// NeverStarted reports whether the build is known not to have started its machine.
func (m *Marker) NeverStarted() bool {
	return m.Phase == Claimed && (m.Released || m.Start == StartPending)
}

// CarriedOut reports whether the marker's triggers have had their one action, so that nothing is left to resume.
func (m *Marker) CarriedOut(host *foreman.Host) bool {
	if m.Phase != Claimed || m.ReportedBack(host) {
		return true
	}
	// The machine may have been started, and someone has cancelled the build since.
	return m.Start != "" && !m.NeverStarted() && !m.HoldsArmed(host)
}
