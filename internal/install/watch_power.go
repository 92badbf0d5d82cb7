package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

const (
	// offReadings is how many readings in a row must say off, since firmware power-cycles a machine for a few
	// seconds. They are spread over one grace period, so by default the first and the last are 45 seconds apart.
	offReadings = 4
	// However short or long the grace period, the readings are this far apart.
	minReadingInterval = 250 * time.Millisecond
	maxReadingInterval = 30 * time.Second
)

// errMachineOff means that a machine has stayed off during its install.
var errMachineOff = errors.New("the machine is off")

// watchPower returns an error that wraps errMachineOff once the machine has stayed off, or nil when ctx ends.
// It watches only a machine that a build token has started, and holds no BMC login between readings.
func (in *Installer) watchPower(ctx context.Context, host *foreman.Host, last *marker.Marker, bmc *machine.Settings) error {
	if err := in.untilOff(ctx, host, last, bmc); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// untilOff returns nil as soon as there is nothing that it can watch.
func (in *Installer) untilOff(ctx context.Context, host *foreman.Host, last *marker.Marker, bmc *machine.Settings) error {
	if !wasStarted(last) {
		return nil
	}
	route, err := in.routeTo(host, bmc)
	if err != nil {
		return nil //nolint:nilerr // a wait needs no BMC
	}
	interval := min(max(cmp.Or(in.InstallerGrace, time.Minute)/offReadings, minReadingInterval), maxReadingInterval)
	var offSince time.Time
	readings := 0
	pause := func() time.Duration {
		// A reading through Foreman keeps one of its workers busy, so more than 15 hosts are each read less often, until one is found off.
		if route.Endpoint.Address.Protocol == machine.ViaForeman && readings == 0 {
			return max(interval, in.spacing(interval/15))
		}
		return interval
	}
	for backoff.Sleep(ctx, pause()) == nil {
		// The identity costs more than the state, so it is read only when the answer would end the wait.
		off, err := in.isOff(ctx, route, last, readings == offReadings-1)
		switch {
		case errors.Is(err, power.ErrLogin), errors.Is(err, machine.ErrWrongMachine), errors.Is(err, foreman.ErrForbidden):
			return nil
		case !off, ctx.Err() != nil:
			readings = 0
			continue
		case readings == 0:
			offSince = time.Now()
		}
		readings++
		if readings == offReadings {
			return fmt.Errorf("%w, and has been for at least %s, according to %s", errMachineOff, time.Since(offSince).Round(time.Second), route)
		}
	}
	return nil
}

// isOff is false after any error.
func (in *Installer) isOff(ctx context.Context, route machine.Route, last *marker.Marker, identify bool) (bool, error) {
	opened, err := in.Machines.Observe(ctx, route)
	if err != nil {
		return false, err
	}
	defer func() { _ = opened.Close() }() // all has been read
	if opened.Power == power.Off && identify {
		err = opened.IdentifyAs(ctx, last)
	}
	return opened.Power == power.Off && err == nil, err
}

// routeTo falls back on the host's own BMC interface or VM if bmc is nil.
func (in *Installer) routeTo(host *foreman.Host, bmc *machine.Settings) (machine.Route, error) {
	return in.Machines.Route(host, *cmp.Or(bmc, &machine.Settings{}))
}

// wasStarted reports whether a build token powered the machine on. The marker may be nil.
func wasStarted(last *marker.Marker) bool {
	return last != nil && last.BuildID != "" && last.Phase == marker.Booted && last.Start != marker.StartManual
}
