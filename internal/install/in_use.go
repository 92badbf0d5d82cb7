package install

import (
	"context"
	"errors"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

// whyInUse returns the evidence that the machine holds something of value, or "".
// It asks the records first, so that it often needs no BMC.
func (s *situation) whyInUse(ctx context.Context) (string, error) {
	host, last := s.host, s.lastBuild()
	unfinished := s.unfinishedFirstInstall(last)
	switch {
	case !host.LastReport.IsZero():
		return "Foreman has a report from it, of " + formatTime(host.LastReport.Time), nil
	case !host.LastFacts.IsZero():
		return "Foreman has facts from it, of " + formatTime(host.LastFacts.Time), nil
	case unfinished:
	case !host.InstalledAt.IsZero():
		return "Foreman records an install on " + formatTime(host.InstalledAt.Time), nil
	case last != nil:
		return "it was in use when a build token last dealt with it", nil
	case s.held != nil:
		return "this token has installed or adopted it before", nil
	}

	if hasFacts, err := s.hasFacts(ctx); err != nil || hasFacts {
		return "Foreman has facts from it", err
	}
	if unfinished && last.explainsPower(host) || last == nil && host.IsNewVM() {
		return "", nil
	}
	if state, err := s.powerState(ctx); err != nil || state == power.On {
		return "it is powered on", err
	}
	return "", nil
}

// ShowsUse reports whether a record is evidence that its machine is in use, which is lost with it.
func ShowsUse(host *foreman.Host) bool {
	marker, _ := markerOn(host) // the token reports an unreadable one
	return !host.InstalledAt.IsZero() || !host.LastReport.IsZero() || !host.LastFacts.IsZero() || marker != nil && marker.InUse
}

// lastBuild is the marker, or the state's copy if the same record has lost it.
func (s *situation) lastBuild() *Marker {
	if s.marker == nil && s.held != nil && s.held.Host == s.host.ID {
		return s.held.Marker
	}
	return s.marker
}

// unfinishedFirstInstall reports whether all that has happened to the machine is
// an install of ours that did not succeed.
func (s *situation) unfinishedFirstInstall(last *Marker) bool {
	if last == nil || last.InUse || s.held != nil && s.held.Installed {
		return false
	}
	switch last.status(s.host) {
	case StatusPending, StatusExpired, StatusFailed:
		return true
	case StatusCancelled:
		// A released claim does not account for an install that came after it.
		return !s.host.InstalledAt.After(last.InstalledAt)
	default:
		return false
	}
}

// explainsPower reports whether this build is why the machine would be on.
func (m *Marker) explainsPower(host *foreman.Host) bool {
	return m.Phase == Booted || m.Power == power.On || m.holdsArmed(host) || m.reportedBack(host)
}

func (s *situation) hasFacts(ctx context.Context) (bool, error) {
	if s.Foreman.CreatedHere(s.host) {
		return false, nil
	}
	hasFacts, err := s.Foreman.HasFacts(ctx, s.host.ID)
	if errors.Is(err, foreman.ErrForbidden) {
		s.note("Facts were not checked", "The Foreman account lacks view_facts, so whether "+s.host.Name+
			" is in use was judged by its power, its install time and its reports alone.")
		return false, nil
	}
	return hasFacts, err
}

func formatTime(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04 UTC") }
