package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/ipmi"
)

const (
	// takeoverPause lets a person who has closed the provider's console connect before the provider does again.
	takeoverPause = 15 * time.Second
	// consoleLogins keeps the console's refused logins apart from those of power commands, which may need less privilege.
	consoleLogins power.Protocol = "console"
)

var errSessionNeeded = errors.New("the BMC had no other free session for a power command")

// ConsoleStatus is how the connection to a serial console stands.
type ConsoleStatus struct {
	// Err is nil while the console is connected.
	Err error
	// Final is true if no further attempt will be made.
	Final bool
}

// consoleRouteOf returns the way to a machine's serial console, which is always IPMI.
func consoleRouteOf(route Route) (Route, error) {
	address := route.Endpoint.Address
	switch {
	case route.viaForeman():
		return Route{}, fmt.Errorf("%s has no serial console: set bmc.address to the machine's BMC, if it has one", route)
	case address.Protocol != power.IPMI && route.Endpoint.Proxy != nil:
		// Outside the proxy, the same address may be another device's.
		return Route{}, fmt.Errorf("%s is reached through a proxy, which cannot carry IPMI", route)
	}
	route.Endpoint.Address = address.ForIPMI()
	return route, nil
}

// WatchConsole copies a machine's serial console to w until ctx ends or the status is final, and reconnects
// whenever it can. It does not take a turn at the BMC, and gives its session up to a power command that finds no other.
func (m *Machines) WatchConsole(ctx context.Context, route Route, w io.Writer, report func(ConsoleStatus)) {
	consoleRoute, err := consoleRouteOf(route)
	if err != nil {
		report(ConsoleStatus{Err: err, Final: true})
		return
	}
	// A Redfish BMC may well have IPMI turned off.
	expectsAnswer := route.Endpoint.Address.Protocol == power.IPMI
	firstPace := backoff.Backoff{First: time.Second, Max: time.Minute}
	pace := firstPace
	for {
		began := time.Now()
		err := m.copyConsole(ctx, consoleRoute.Endpoint, w, func() {
			expectsAnswer = true
			report(ConsoleStatus{})
		})
		if ctx.Err() != nil {
			return
		}
		final := errors.Is(err, power.ErrLogin) || errors.Is(err, power.ErrPrivilegeTooLow) || errors.Is(err, power.ErrUnsupported) ||
			errors.Is(err, power.ErrUnreachable) && !expectsAnswer
		report(ConsoleStatus{Err: fmt.Errorf("%s: %w", consoleRoute, err), Final: final})
		if time.Since(began) > pace.Max {
			pace = firstPace
		}
		if final || m.pauseConsole(ctx, route, &pace, err) != nil {
			return
		}
	}
}

// pauseConsole waits until it is time to reconnect.
func (m *Machines) pauseConsole(ctx context.Context, route Route, pace *backoff.Backoff, cause error) error {
	switch {
	case errors.Is(cause, power.ErrConsoleClosed):
		return pace.WaitAtLeast(ctx, takeoverPause)
	case errors.Is(cause, errSessionNeeded):
		unlock, err := m.busy.Lock(ctx, bmcOf(route.Endpoint.Address))
		if err != nil {
			return err
		}
		unlock()
	}
	return pace.Wait(ctx)
}

// copyConsole makes one connection, and returns why it ended.
func (m *Machines) copyConsole(ctx context.Context, endpoint power.Endpoint, w io.Writer, connected func()) error {
	endpoint.Password = m.currentPassword(endpoint)
	bmc := bmcOf(endpoint.Address)
	attempt := login{bmc, consoleLogins, credentialsOf(endpoint)}
	for _, earlier := range []login{attempt, {bmc, power.IPMI, attempt.account}} {
		if err := m.knownFailure(earlier); errors.Is(err, power.ErrLogin) {
			return err
		}
	}
	ctx, disconnect := context.WithCancelCause(ctx)
	defer disconnect(nil)
	m.setConsole(bmc, disconnect)
	defer m.setConsole(bmc, nil)

	dial := m.DialConsole
	if dial == nil {
		dial = ipmi.OpenConsole
	}
	console, err := dial(ctx, endpoint)
	if err != nil {
		m.noteFailure(attempt, err)
		return err
	}
	defer func() { _ = console.Close() }() // a login that cannot be closed lapses by itself
	connected()
	return console.Copy(ctx, w)
}

func (m *Machines) setConsole(bmc string, disconnect context.CancelCauseFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.consoles == nil {
		m.consoles = map[string]context.CancelCauseFunc{}
	}
	m.consoles[bmc] = disconnect
}

// disconnectConsole makes this run's console at a BMC log out, if there is one. It does not wait for that.
func (m *Machines) disconnectConsole(address power.Address) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if disconnect := m.consoles[bmcOf(address)]; disconnect != nil {
		disconnect(errSessionNeeded)
	}
}
