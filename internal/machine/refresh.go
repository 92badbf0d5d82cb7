package machine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// A refresh gives a BMC refreshTimeout. Once outageSize of them have been
// silent, their network is probably down, and the rest get only outageTimeout:
// a rack of silent BMCs then costs a plan half a minute, not a time-out for each machine.
const (
	refreshTimeout = 15 * time.Second
	outageTimeout  = 3 * time.Second
	outageSize     = 5
)

type silentBMCs struct {
	count  int
	outage chan struct{} // closed when count reaches outageSize
}

// RefreshPowerState reads a machine's power state for a refresh, and compares its serial number with the
// settings and the host's last marker. It also returns the Redfish system path, which saves
// the next reader its discovery.
func (m *Machines) RefreshPowerState(ctx context.Context, route Route, last *marker.Marker) (state power.State, systemPath string, err error) {
	err = m.refresh(ctx, route, last, func(_ context.Context, machine *Machine) error {
		state = machine.Power
		return nil
	})
	if err != nil {
		return power.Unknown, "", err
	}
	return state, m.SystemPath(route.Endpoint.Address), nil
}

// refresh calls read with the machine open, if nothing shows it to be another one.
func (m *Machines) refresh(parent context.Context, route Route, last *marker.Marker, read func(context.Context, *Machine) error) error {
	if route.Endpoint.Timeout == 0 {
		route.Endpoint.Timeout = refreshTimeout
	}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	if outage := m.outage(); !route.viaForeman() {
		defer time.AfterFunc(outageTimeout, func() {
			select {
			case <-outage:
				cancel(power.ErrUnreachable)
			case <-ctx.Done():
			}
		}).Stop()
	}

	machine, err := m.Open(ctx, route, ReadOnly)
	switch {
	case err == nil:
	case errors.Is(context.Cause(ctx), power.ErrUnreachable):
		return fmt.Errorf("%s: %w within %s, and nor do several others", route, power.ErrUnreachable, outageTimeout)
	case errors.Is(err, power.ErrUnreachable):
		m.noteSilence()
		fallthrough
	default:
		return err
	}
	defer func() { _ = machine.Close() }() // all has been read
	if err := machine.identifyBySerial(ctx, last); err != nil {
		return err
	}
	// A BMC that has answered is not part of an outage.
	return read(parent, machine)
}

// identifyBySerial is Identify without the MACs, which cost a request each.
func (m *Machine) identifyBySerial(ctx context.Context, last *marker.Marker) error {
	if m.Route.viaForeman() || m.Route.settings.Serial == "" && (last == nil || last.IsEmpty()) {
		return nil
	}
	reported, unread := m.readSerial(ctx)
	m.unread = unread
	err := m.compare(ctx, reported, last)
	if _, hasMACs := m.controller.(power.MACReader); err == nil || !hasMACs {
		return err
	}
	// The MACs may yet show that the stored identity is the wrong one.
	return m.Identify(ctx, last)
}

// SystemPath is where this run last found the Redfish system behind an address, if it has.
func (m *Machines) SystemPath(address power.Address) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.systems[address]
}

func (m *Machines) noteSystem(machine *Machine) {
	located, ok := machine.controller.(power.Locator)
	if !ok {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.systems == nil {
		m.systems = map[power.Address]string{}
	}
	m.systems[machine.Route.Endpoint.Address] = located.SystemPath()
}

func (m *Machines) outage() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.silent.outage == nil {
		m.silent.outage = make(chan struct{})
	}
	return m.silent.outage
}

func (m *Machines) noteSilence() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.silent.count++
	if m.silent.count == outageSize {
		close(m.silent.outage)
	}
}
