package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// tidy ejects the ISO of a build that has ended.
func (s *situation) tidy(ctx context.Context) error {
	if !s.marker.ISO || !s.marker.status(s.host).Ended() {
		return nil
	}
	if err := s.eject(ctx); err != nil {
		return &Failure{"Cannot eject the ISO of host " + s.host.Name, err, "Its install has ended. The next apply tries again."}
	}
	s.marker.ISO = false
	return s.slotOf(s.host).write(ctx, *s.marker)
}

func (s *situation) eject(ctx context.Context) error {
	if s.ISOURL == "" {
		s.note("An ISO may still be mounted for host "+s.host.Name, "iso_url was removed before the image could be ejected. Eject it at the BMC.")
		return nil
	}
	if err := s.open(ctx); err != nil || s.machine == nil {
		return err
	}
	if drive, ok := s.machine.Controller.(power.MediaController); ok {
		if err := drive.EjectMedia(ctx, s.ISOURL); err != nil {
			return fmt.Errorf("%s: %w", s.machine.Route, err)
		}
	}
	return nil
}

// Forget is the destroy of a token. It disarms a build that was never booted or
// has expired, and leaves the marker and the power alone.
func (in *Installer) Forget(ctx context.Context, request Request) ([]Note, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	summary := "Cannot remove the build token of host " + request.Host.String()
	unlock, err := in.hosts.Lock(ctx, request.Host)
	if err != nil {
		return nil, failed(err, summary, "")
	}
	defer unlock()

	host, err := in.Foreman.Host(ctx, request.Host)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, failed(err, summary, "")
	}
	s, err := in.meet(ctx, request, host, reach.Change)
	defer s.close()
	if errors.Is(err, ErrBadMarker) {
		return Alerts(host), nil
	}
	if err == nil {
		err = s.forget(ctx)
	}
	return s.notes, failed(err, "Cannot remove the build token of host "+host.Name, "The host may still be armed. "+armedRisk)
}

func (s *situation) forget(ctx context.Context) error {
	if s.marker = s.lastBuild(); s.marker == nil {
		s.notes = Alerts(s.host)
		return nil
	}
	// A renamed token is created and destroyed at once, and the new one's build lives on.
	if _, takenOver := s.recall(s.marker.BuildID); takenOver {
		return nil
	}
	if s.marker.holdsArmed(s.host) && (s.marker.status(s.host) == StatusExpired || !s.mayBeInstalling(ctx)) {
		host, err := s.setBuild(ctx, false)
		if err != nil {
			return fmt.Errorf("disarming it: %w", err)
		}
		s.host = host
	}
	if s.host.Build {
		s.notes = append(s.notes, Alerts(s.host)...)
	} else if s.marker.ISO {
		if err := s.eject(ctx); err != nil {
			s.note("An ISO may still be mounted for host "+s.host.Name, "Eject it at the BMC. The error: "+err.Error())
		}
	}
	return nil
}

// mayBeInstalling reports whether we have, or may have, booted the armed build.
func (s *situation) mayBeInstalling(ctx context.Context) bool {
	if s.marker.Phase == Booted {
		return true
	}
	if s.held != nil && s.held.Marker != nil && s.held.BuildID == s.marker.BuildID {
		return s.held.Marker.Phase == Booted
	}
	if s.marker.Power != power.Off {
		return false
	}
	state, err := s.powerState(ctx)
	return err != nil || state == power.On
}
