package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// Check runs the rules of Apply, writing nothing, and returns what a plan should say.
func (in *Installer) Check(ctx context.Context, request Request) ([]Note, error) {
	host, err := in.Foreman.RecentHost(ctx, request.Host)
	if errors.Is(err, foreman.ErrNotFound) && request.Held != nil && request.Held.Host == request.Host && request.Held.Triggers == request.Triggers {
		return []Note{hostGone(request.Host)}, nil
	}
	if err != nil {
		return nil, failed(err, "Cannot check host "+request.Host.String(), "")
	}
	s, err := in.meet(ctx, request, host, reach.Look)
	defer s.close()
	s.notes = Alerts(host)
	if errors.Is(err, ErrBadMarker) && s.held != nil && s.held.Triggers == s.Triggers {
		return append(s.notes, badMarker(host, err)), nil
	}
	if err == nil {
		err = s.check(ctx)
	}
	// One dark BMC must not stop the plan of a rack. Its own apply will not get past it.
	if errors.Is(err, power.ErrUnreachable) || errors.Is(err, power.ErrNotConfirmed) {
		s.note("The machine of host "+host.Name+" could not be checked", err.Error()+". The apply checks again, and changes nothing if it cannot.")
		err = nil
	}
	return s.notes, failed(err, "Cannot install host "+host.Name, "Nothing was changed.")
}

func (s *situation) check(ctx context.Context) error {
	if route, err := s.Machines.Route(s.host, s.BMC); err == nil {
		if err := s.Machines.Assign(route.Endpoint.Address, s.host); err != nil {
			return err
		}
	}
	d, err := s.decide(ctx)
	if err != nil {
		return err
	}
	s.announce(d)
	if err := s.countErasure(d); err != nil || !d.installs() {
		return err
	}
	return s.checkMachine(ctx)
}

// announce notes what a decision means, wherever that could surprise.
func (s *situation) announce(d decision) {
	name := s.host.Name
	switch {
	case d.installs() && d.inUse != "":
		s.note("This apply ERASES and reinstalls host "+name, fmt.Sprintf("The machine is in use (%s), and %s gives consent.", d.inUse, d.consent))
	case d.installs() && s.Held != nil:
		s.note("This apply installs host "+name+" again", "The machine is not in use: it is new, or its first install did not succeed.")
	case d.action == startBuild && s.IfInUse == Adopt:
		s.note("This apply installs host "+name+", and does not adopt it",
			"Nothing shows that the machine is in use: it is not known to be on, and Foreman has no install time, report or facts for it. If it holds data, set record_only = true.")
	case d.action == keepState:
		s.announceKeptState()
	}
}

func (s *situation) announceKeptState() {
	name := s.host.Name
	switch {
	case s.held.Host != s.host.ID:
		s.note("Host "+name+" is new to this token, and is not installed", "host_id has changed but triggers has not. If the machine needs an install, change triggers.")
	case s.marker == nil:
		s.note("Host "+name+" has lost its "+foreman.BuildMarker+" parameter",
			"Another client has deleted it, so only this state knows what was installed. Nothing is installed because of that. The token's next update, such as an edit of its timeouts, puts it back.")
	case s.marker.Phase != Claimed || s.marker.reportedBack(s.host):
		s.note("Host "+name+" was last installed or adopted for other triggers",
			"This state is out of date, or another configuration manages the host too. Nothing is installed because of that. Use the current state, or set triggers to what was installed.")
	}
}

func hostGone(id foreman.ID) Note {
	return Note{"Host " + id.String() + " is no longer in Foreman",
		"Its build token stays in the state, so that a record made again for the same machine does not lead to a second install."}
}

func badMarker(host *foreman.Host, err error) Note {
	return Note{"The build record of host " + host.Name + " is unreadable", "Until it is mended, the host cannot be reinstalled: " + err.Error() + "."}
}

// Refresh reads what has become of the build that a state holds.
func (in *Installer) Refresh(ctx context.Context, held Held) (Build, []Note, error) {
	build := Build{ID: held.BuildID, Status: StatusUnknown, Memory: held.Memory}
	host, err := in.Foreman.RecentHost(ctx, held.Host)
	if errors.Is(err, foreman.ErrNotFound) {
		return build, []Note{hostGone(held.Host)}, nil
	}
	if err != nil {
		return build, nil, failed(err, "Cannot read host "+held.Host.String(), "")
	}
	marker, err := in.readMarker(ctx, host)
	if errors.Is(err, ErrBadMarker) {
		return build, append(Alerts(host), badMarker(host, err)), nil
	}
	if err != nil {
		return build, nil, failed(err, "Cannot read the build of host "+host.Name, "")
	}

	// A claim that came to nothing leaves the earlier build as it was.
	if marker == nil || marker.BuildID != held.BuildID && marker.Phase == Claimed && marker.status(host) == StatusCancelled {
		marker = held.Marker
	}
	switch {
	case marker == nil:
	case marker.BuildID != held.BuildID:
		build.Status = StatusSuperseded
	default:
		marker.completeFrom(held.Marker)
		build.Status, build.ISOMounted, build.Memory.Marker = marker.status(host), marker.ISO, marker
	}
	build.Memory.Installed = held.Installed || build.Status == StatusInstalled
	build.Memory.Planned = &host.InstalledAt.Time
	return build, Alerts(host), nil
}
