package install

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
)

// Apply brings a host in line with a token, installing it if the decision table
// says so. It returns once the machine is booted. After an error the state must
// stay as it was: the marker then tells the next apply how far this one got.
func (in *Installer) Apply(ctx context.Context, request Request) (Build, []Note, error) {
	mayInstall := request.Held == nil || request.Held.Triggers != request.Triggers || request.Held.Host != request.Host
	if request.Rollout.Group != "" && mayInstall {
		return in.applyInRollout(ctx, request)
	}
	return in.apply(ctx, request)
}

func (in *Installer) apply(ctx context.Context, request Request) (Build, []Note, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	summary := "Cannot install host " + request.Host.String()
	unlock, err := in.hosts.Lock(ctx, request.Host)
	if err != nil {
		return Build{}, nil, failed(err, summary, "Nothing was changed.")
	}
	defer unlock()

	host, err := in.settledHost(ctx, request)
	if held := request.Held; errors.Is(err, foreman.ErrNotFound) && held != nil && held.Host == request.Host && held.Triggers == request.Triggers {
		return Build{ID: held.BuildID, Status: StatusUnknown, Memory: held.Memory}, []Note{hostGone(request.Host)}, nil
	}
	if err != nil {
		return Build{}, nil, failed(err, summary, "Nothing was changed.")
	}
	s, err := in.meet(ctx, request, host, reach.Change)
	defer s.close()
	if err == nil {
		err = s.act(ctx)
	}
	if err != nil {
		aftermath := "Nothing was changed."
		if host.Build {
			aftermath = "Nothing was changed: the host is still armed. " + armedRisk
		}
		return Build{}, s.notes, failed(err, "Cannot install host "+host.Name, aftermath)
	}
	in.remember(request, *s.marker)
	return s.result(), s.notes, nil
}

// settledHost reads a host afresh. If a run that was cut short may still have an
// arm in flight, it waits that out first: two at once damage the host.
func (in *Installer) settledHost(ctx context.Context, request Request) (*foreman.Host, error) {
	patience := in.armPatience()
	for delay, start := 100*time.Millisecond, time.Now(); ; delay = min(2*delay, 2*time.Second) {
		host, err := in.Foreman.Host(ctx, request.Host)
		if err != nil {
			return nil, err
		}
		marker, _ := markerOn(host) // meet reports an unreadable one
		if marker == nil || marker.Phase != Claimed || marker.Released || host.Build || marker.reportedBack(host) {
			return host, nil
		}
		// The claim's time is from another clock, so this one bounds the wait too.
		left := patience - max(time.Since(marker.ClaimedAt), time.Since(start))
		if left <= 0 || request.Held != nil && request.Held.BuildID == marker.BuildID {
			return host, nil
		}
		in.progress(ctx, "Host %s: waiting in case an interrupted run's request to arm it is still running", host.Name)
		if err := pause(ctx, min(delay, left)); err != nil {
			return nil, err
		}
	}
}

// armPatience is how long an unanswered arm is taken to be still running.
func (in *Installer) armPatience() time.Duration { return min(in.Foreman.Timeout(), 30*time.Second) }

// act decides, and leaves s.marker as the build that the state is to hold.
func (s *situation) act(ctx context.Context) error {
	d, err := s.decide(ctx)
	if err != nil {
		return err
	}
	switch d.action {
	case keepMarker:
		s.notes = append(s.notes, Alerts(s.host)...)
		return s.tidy(ctx)
	case keepState:
		s.announceKeptState()
		return s.restoreMarker(ctx)
	case recordOnly:
		return s.record(ctx, d)
	case markBooted:
		s.note("Host "+s.host.Name+" seems to be installing already",
			"An interrupted run armed it, and the machine has been powered on since, so it was not restarted. If its console shows no installer, change triggers.")
		s.noteBooted(ctx, s.slotOf(s.host))
		return nil
	}

	if held := s.held; held != nil && held.Host == s.host.ID && held.Planned != nil && !held.Planned.Equal(s.host.InstalledAt.Time) {
		return s.refuse(SettingTriggers, "The plan for host %s is out of date",
			"The host has finished an install since the plan last read it, so what was reviewed is not what would be erased. Nothing was changed.\n\nMake a new plan, with refresh, and apply that.")
	}
	if err := s.countErasure(d); err != nil {
		return err
	}
	if err := s.checkMachine(ctx); err != nil {
		return err
	}
	return s.install(ctx, d)
}

// restoreMarker puts back a marker that is missing, and leaves another's alone.
func (s *situation) restoreMarker(ctx context.Context) error {
	switch {
	case s.marker != nil && s.held.Host != s.host.ID:
		return nil
	case s.marker != nil:
		s.marker = s.ownMarker()
		return nil
	}
	s.marker = s.ownMarker()
	return s.slotOf(s.host).write(ctx, *s.marker)
}

// ownMarker is the state's copy, or for another record one that only adopts it.
func (s *situation) ownMarker() *Marker {
	if s.held.Marker != nil && s.held.Host == s.host.ID {
		return s.held.Marker
	}
	return s.adoption(s.held.BuildID)
}

func (s *situation) adoption(buildID string) *Marker {
	return &Marker{
		Version: markerVersion, BuildID: buildID, Triggers: s.Triggers, Phase: Adopted,
		InstalledAt: s.host.InstalledAt.Time, InUse: true, Identity: s.identity,
	}
}

func (s *situation) record(ctx context.Context, d decision) error {
	// An adopted machine is remembered, so that its first reinstall is checked too.
	if d.inUse != "" {
		switch err := s.open(ctx); {
		case errors.Is(err, reach.ErrWrongMachine), errors.Is(err, reach.ErrSharedBMC):
			return err
		case err != nil:
			s.note("Host "+s.host.Name+" was adopted without a look at its machine", "Its identity is not remembered, and a reinstall will need this mended: "+err.Error())
		}
	}
	s.marker = s.adoption(uuid.NewString())
	s.notes = append(s.notes, Alerts(s.host)...)
	return s.slotOf(s.host).write(ctx, *s.marker)
}

func (s *situation) result() Build {
	build := Build{ID: s.marker.BuildID, Status: s.marker.status(s.host), ISOMounted: s.marker.ISO, Memory: Memory{Marker: s.marker}}
	if build.Status == StatusPending {
		build.Token = s.host.Token
	}
	if s.host.IsVM() {
		build.Memory.VM = s.host.UUID
	}
	build.Memory.Installed = build.Status == StatusInstalled || s.held != nil && s.held.BuildID == build.ID && s.held.Installed
	return build
}
