package install

import (
	"fmt"

	"terraform-provider-foreman/foreman"
)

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

func (m *Marker) status(host *foreman.Host) Status {
	anotherToken := m.Token != "" && host.Token != "" && digest(host.Token) != m.Token
	switch {
	case m.Phase == Adopted:
		return StatusAdopted
	case m.Released:
		return StatusCancelled
	case host.Build && (anotherToken || m.reportedBack(host)):
		return StatusSuperseded
	case host.Build && host.BuildStatus == foreman.StatusTokenExpired:
		return StatusExpired
	case host.Build:
		return StatusPending
	case !m.reportedBack(host):
		return StatusCancelled
	case host.BuildStatus == foreman.StatusFailed:
		return StatusFailed
	default:
		return StatusInstalled
	}
}

// reportedBack reports whether an installer has called Foreman since the claim, for good or ill.
func (m *Marker) reportedBack(host *foreman.Host) bool {
	return !m.Released && host.InstalledAt.After(m.InstalledAt)
}

// holdsArmed reports whether the host is in build mode for this marker's build.
func (m *Marker) holdsArmed(host *foreman.Host) bool {
	if m == nil {
		return false
	}
	status := m.status(host)
	return status == StatusPending || status == StatusExpired
}

// Note is something that the user should know, though nothing has failed.
type Note struct{ Summary, Detail string }

const (
	armedRisk  = "While it is armed, any boot from the network, as after a power cut, erases the machine."
	howToRetry = "It is not started again by itself: to install again, change the triggers of its foreman_build_token."
	howToStop  = `cancel the build in Foreman ("Cancel build" on the host's page)`
)

// Alerts says what every plan must say about a host: that it is armed, whoever
// armed it, or that its install went wrong.
func Alerts(host *foreman.Host) []Note {
	marker, _ := markerOn(host) // the token reports an unreadable one
	note := func(summary, detail string) []Note { return []Note{{fmt.Sprintf(summary, host.Name), detail}} }
	switch {
	case host.Build && host.BuildStatus == foreman.StatusTokenExpired:
		return note("Host %s is still armed, and its build token has expired",
			"The install did not finish in time. Look at the machine's console, then "+howToStop+". "+armedRisk+" "+howToRetry)
	case marker.holdsArmed(host) && marker.Phase == Booted:
		return note("Host %s is armed: its install is under way",
			"The machine was booted and has not yet reported back. "+armedRisk+" Wait for the install, or "+howToStop+".")
	case marker.holdsArmed(host):
		return note("Host %s is armed and waits to be booted",
			armedRisk+` Apply to finish what an interrupted run began, boot the machine yourself if boot is "none", or `+howToStop+".")
	case host.Build && host.ProvisionMethod == foreman.ProvisionImage:
		return note("Host %s is armed: its clone has not reported back",
			"The guest has not yet called Foreman from its user data. Wait for it, or "+howToStop+".")
	case host.Build:
		return note("Host %s is armed, but not by a build token",
			"Someone put it in build mode outside this configuration. "+armedRisk+" If that is not intended, "+howToStop+".")
	case host.BuildStatus == foreman.StatusFailed && (marker == nil || marker.Phase != Adopted):
		return note("The install of host %s failed", "The installer's log is on the host's page in Foreman, under the build status. "+howToRetry)
	case marker != nil && marker.Phase == Booted && marker.status(host) == StatusCancelled:
		return note("The install of host %s was cancelled", "It left build mode without reporting back. "+howToRetry)
	default:
		return nil
	}
}
