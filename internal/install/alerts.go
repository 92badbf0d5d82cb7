package install

import (
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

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
	last, _ := marker.On(host) // the token reports an unreadable one
	note := func(summary, detail string) []Note { return []Note{{fmt.Sprintf(summary, host.Name), detail}} }
	switch {
	case last.IsWipe() && (!host.Build || marker.IsArmedForWipe(host)):
		return wipeAlerts(host, last)
	case host.Build && host.BuildStatus == foreman.StatusTokenExpired:
		return note("Host %s is still armed, and its build token has expired",
			"The install did not finish in time. Look at the machine's console, then "+howToStop+". "+armedRisk+" "+howToRetry)
	case last.HoldsArmed(host) && last.Phase == marker.Booted:
		return note("Host %s is armed: its install is under way",
			"The machine was booted and has not yet reported back. "+armedRisk+" Wait for the install, or "+howToStop+".")
	case last.HoldsArmed(host):
		return note("Host %s is armed and waits to be booted",
			armedRisk+` Apply to finish what an interrupted run began, boot the machine yourself if boot is "none", or `+howToStop+".")
	case host.Build && host.ProvisionMethod == foreman.ProvisionImage:
		return note("Host %s is armed: its clone has not reported back",
			"The guest has not yet called Foreman from its user data. Wait for it, or "+howToStop+".")
	case host.Build:
		return note("Host %s is armed, but not by a build token",
			"Someone put it in build mode outside this configuration. "+armedRisk+" If that is not intended, "+howToStop+".")
	case host.BuildStatus == foreman.StatusFailed && (last == nil || last.Phase != marker.Adopted):
		return note("The install of host %s failed", "The installer's log is on the host's page in Foreman, under the build status. "+howToRetry)
	case last != nil && last.CarriedOut(host) && last.Status(host) == marker.StatusCancelled:
		return note("The install of host %s was cancelled", "It left build mode without reporting back. "+howToRetry)
	default:
		return nil
	}
}
