package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/reach"
	"terraform-provider-foreman/power"
)

// situation is one request meeting one host. It opens the machine only when a
// decision needs it, and then holds it until close.
type situation struct {
	*Installer
	Request
	host   *foreman.Host
	marker *Marker
	// held is Request.Held, or nil if that was for a VM that has since been replaced.
	held   *Held
	access reach.Access

	opened   bool
	machine  *reach.Machine // nil for a machine with no power control
	identity reach.Identity
	notes    []Note
}

func (in *Installer) meet(ctx context.Context, request Request, host *foreman.Host, access reach.Access) (*situation, error) {
	s := &situation{Installer: in, Request: request, host: host, held: request.Held, access: access}
	if s.held != nil && s.held.VM != "" && host.IsVM() && host.UUID != s.held.VM {
		s.held = nil
	}
	var err error
	if s.marker, err = in.readMarker(ctx, host); err != nil {
		return s, err
	}
	if s.held != nil && s.held.Marker != nil {
		s.identity = s.held.Marker.Identity
		s.marker.completeFrom(s.held.Marker)
	}
	if s.marker != nil && s.marker.Identity != (reach.Identity{}) {
		s.identity = s.marker.Identity
	}
	return s, nil
}

func (s *situation) note(summary, detail string) { s.notes = append(s.notes, Note{summary, detail}) }

func (s *situation) close() {
	if s.machine != nil {
		_ = s.machine.Close() // a login that cannot be closed lapses by itself
		s.machine = nil
	}
}

// open reaches the machine and checks that it is the right one.
func (s *situation) open(ctx context.Context) error {
	if s.opened {
		return nil
	}
	route, err := s.Machines.Route(s.host, s.BMC)
	noControl := errors.Is(err, reach.ErrNoRoute) || errors.Is(err, reach.ErrNoCredentials) && s.BMC.Address == power.Address{}
	switch {
	case noControl && s.Boot == BootNone && !s.BMC.RequireIdentity:
		s.opened = true
		return nil
	case errors.Is(err, reach.ErrNoRoute):
		return s.refuse(SettingBMC, "Host %s cannot be booted", "It has no BMC interface and no VM on a compute resource, and bmc.address is not set. Nothing was changed.\n\n"+
			`Set bmc.address. If someone else will boot the machine, write boot = "none".`)
	case err != nil:
		return err
	}
	machine, identity, notes, err := s.openVerified(ctx, s.host, route, s.identity, s.access)
	if err != nil {
		return err
	}
	s.opened, s.machine, s.notes = true, machine, append(s.notes, notes...)
	if identity != (reach.Identity{}) {
		s.identity = identity
	}
	return nil
}

// openVerified is the check that comes before every command. Host may be nil.
func (in *Installer) openVerified(ctx context.Context, host *foreman.Host, route reach.Route, remembered reach.Identity, access reach.Access) (*reach.Machine, reach.Identity, []Note, error) {
	if host != nil {
		if err := in.Machines.Assign(route.Endpoint.Address, host); err != nil {
			return nil, reach.Identity{}, nil, err
		}
	}
	machine, err := in.Machines.Open(ctx, route, access)
	if err != nil {
		return nil, reach.Identity{}, nil, err
	}
	identity, compared, err := machine.Verify(ctx, remembered)
	if err != nil {
		_ = machine.Close() // the first error says more
		return nil, reach.Identity{}, nil, err
	}
	if compared || host == nil {
		return machine, identity, nil, nil
	}
	advice := "It reports no serial number either, so check the address with care."
	if identity.Serial != "" {
		advice = fmt.Sprintf("It reports serial number %s: if that is the right machine, set bmc.serial to it.", identity.Serial)
	}
	return machine, identity, []Note{{"The machine's identity could not be checked",
		fmt.Sprintf("%s reports nothing that can be compared with host %s. %s With bmc.require_identity this is a refusal.", route, host.Name, advice)}}, nil
}

// powerState is On or Off, or Unknown for a machine with no power control.
func (s *situation) powerState(ctx context.Context) (power.State, error) {
	if err := s.open(ctx); err != nil || s.machine == nil {
		return power.Unknown, err
	}
	if s.machine.Power != power.Unknown {
		return s.machine.Power, nil
	}
	if s.access == reach.Look {
		return power.Unknown, fmt.Errorf("%s: %w: the machine reports neither on nor off", s.machine.Route, power.ErrNotConfirmed)
	}
	var err error
	if s.machine.Power, err = power.Settled(ctx, s.machine, s.Limits); err != nil {
		return power.Unknown, fmt.Errorf("%s: %w", s.machine.Route, err)
	}
	return s.machine.Power, nil
}

// checkMachine does all that can fail at the BMC without changing anything.
func (s *situation) checkMachine(ctx context.Context) error {
	if _, err := s.powerState(ctx); err != nil || s.Boot == BootNone || s.Boot == BootDefault {
		return err
	}
	var err error
	if checker, ok := s.machine.Controller.(power.BootChecker); ok {
		err = checker.CheckBoot(ctx, s.override())
	}
	if _, hasDrive := s.machine.Controller.(power.MediaController); err == nil && s.Boot == BootISO && !hasDrive {
		err = fmt.Errorf("%w: it has no virtual media", power.ErrUnsupported)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.machine.Route, err)
	}
	return nil
}

func (s *situation) override() power.Boot {
	boot := power.Boot{Device: power.Network, Firmware: s.Firmware}
	if s.Boot == BootISO {
		boot.Device = power.ISO
	}
	// An IPMI override always states a mode, so the host's boot loader has to tell which.
	if boot.Firmware == power.AnyFirmware && s.machine.Route.Endpoint.Address.Protocol == power.IPMI && strings.Contains(s.host.PXELoader, "UEFI") {
		boot.Firmware = power.UEFI
	}
	return boot
}
