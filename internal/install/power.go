package install

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// PowerRequest names a machine whose power is to change outside an install.
type PowerRequest struct {
	// Host is zero for a BMC on its own.
	Host       foreman.ID
	BMC        reach.Settings
	Shutdown   power.Shutdown
	Limits     power.Limits
	WhileArmed bool
}

// Locate finds the way to a machine from what the run has already read. The host
// is nil for a BMC on its own.
func (in *Installer) Locate(ctx context.Context, request PowerRequest) (host *foreman.Host, route reach.Route, err error) {
	if request.Host != 0 {
		if host, err = in.Foreman.RecentHost(ctx, request.Host); err != nil {
			return nil, reach.Route{}, err
		}
	}
	route, err = in.Machines.Route(host, request.BMC)
	return host, route, err
}

// Subject is what messages call the machine.
func (r PowerRequest) Subject(host *foreman.Host) string {
	switch {
	case host != nil:
		return "host " + host.Name
	case r.Host != 0:
		return "host " + r.Host.String()
	default:
		return "the machine at " + r.BMC.Address.String()
	}
}

// SetPower turns a machine on or off, unless it is so already.
func (in *Installer) SetPower(ctx context.Context, request PowerRequest, want power.State) ([]Note, error) {
	return in.changePower(ctx, request, "power "+string(want), want, func(machine power.Controller) error {
		if want == power.On {
			return power.TurnOn(ctx, machine, request.Limits)
		}
		return power.TurnOff(ctx, machine, request.Shutdown, request.Limits)
	})
}

// Reboot is off, confirm, on, confirm: the one restart that means the same on
// every BMC. A machine that is off is only started, which also finishes a restart
// that was interrupted.
func (in *Installer) Reboot(ctx context.Context, request PowerRequest) ([]Note, error) {
	return in.changePower(ctx, request, "restart", power.Unknown, func(machine power.Controller) error {
		if err := power.TurnOff(ctx, machine, request.Shutdown, request.Limits); err != nil {
			return err
		}
		starting, cancel := outlasting(ctx, finishWithin)
		defer cancel()
		if err := power.TurnOn(starting, machine, request.Limits); err != nil {
			return fmt.Errorf("the machine was shut down, but not seen to start again: %w", err)
		}
		return nil
	})
}

// changePower runs change unless the machine is in the state that makes it
// needless, which for a restart is Unknown.
func (in *Installer) changePower(ctx context.Context, request PowerRequest, verb string, needless power.State, change func(power.Controller) error) (notes []Note, err error) {
	var host *foreman.Host
	defer func() { err = failed(err, "Cannot "+verb+" "+request.Subject(host), "") }()
	if request.Host != 0 {
		unlock, err := in.hosts.Lock(ctx, request.Host)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	host, route, err := in.Locate(ctx, request)
	if err != nil {
		return nil, err
	}
	if needless != power.Unknown {
		if done, err := in.isAlready(ctx, route, needless); done || err != nil {
			return nil, err
		}
	}

	// A command follows, so nothing that was read earlier will do.
	var remembered reach.Identity
	if host != nil {
		fresh, err := in.Foreman.Host(ctx, request.Host)
		if err != nil {
			return nil, err
		}
		switch {
		case fresh.Build && needless == power.Unknown:
			return nil, RefuseRestartWhileArmed(fresh)
		case fresh.Build && !request.WhileArmed:
			return nil, refusePowerWhileArmed(fresh)
		}
		marker, err := in.readMarker(ctx, fresh)
		if err != nil {
			return nil, err
		}
		if marker != nil {
			remembered = marker.Identity
		}
		if route, err = in.Machines.Route(fresh, request.BMC); err != nil {
			return nil, err
		}
		host = fresh
	}
	machine, _, notes, err := in.openVerified(ctx, host, route, remembered, reach.Change)
	if err != nil {
		return nil, err
	}
	defer func() { _ = machine.Close() }() // a login that cannot be closed lapses by itself
	in.progress(ctx, "About to %s %s", verb, request.Subject(host))
	if err := change(machine); err != nil {
		return notes, fmt.Errorf("%s: %w", route, err)
	}
	return notes, nil
}

func (in *Installer) isAlready(ctx context.Context, route reach.Route, state power.State) (bool, error) {
	machine, err := in.Machines.Open(ctx, route, reach.Change)
	if err != nil {
		return false, err
	}
	_ = machine.Close() // the state has been read
	return machine.Power == state, nil
}

const whileArmedRisk = " a host in build mode could start an install, which erases the machine, or cut one short.\n\nWait for the install to end, or " + howToStop + "."

// RefuseRestartWhileArmed is the answer to a restart of a host in build mode.
func RefuseRestartWhileArmed(host *foreman.Host) error {
	return &Refusal{SettingHost, "Host " + host.Name + " is armed, so it is not restarted", "Restarting" + whileArmedRisk}
}

func refusePowerWhileArmed(host *foreman.Host) error {
	return &Refusal{SettingWhileArmed, "Host " + host.Name + " is armed, so its power was not changed",
		"Changing the power of" + whileArmedRisk + " If the change is intended, set allow_while_armed = true."}
}

// CheckPower is a plan's check that a host's machine can be found, and is no
// other host's. It returns nil for a host that is gone, which the apply reports.
func (in *Installer) CheckPower(ctx context.Context, request PowerRequest) (*foreman.Host, error) {
	host, route, err := in.Locate(ctx, request)
	switch {
	case errors.Is(err, foreman.ErrNotFound):
		return nil, nil
	case errors.Is(err, reach.ErrNoRoute):
		// The same apply may give the host its BMC interface.
		return host, nil
	case err == nil:
		err = in.Machines.Assign(route.Endpoint.Address, host)
	}
	return host, failed(err, "Cannot control the power of "+request.Subject(host), "")
}
