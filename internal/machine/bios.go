package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// BIOSStatus compares declared settings with a machine's firmware.
type BIOSStatus struct {
	power.BIOS
	// Entries is read only for settings that have a boot order.
	Entries []power.BootEntry
	// Want holds the settings that the firmware can have, and Problems the others.
	Want     power.BIOSValues
	Problems []power.SettingError
}

// Unstaged are the wanted values that the next start would not leave.
func (s BIOSStatus) Unstaged() power.BIOSValues { return s.Want.MissingFrom(s.Next) }

// Pending are the wanted values that are not in effect.
func (s BIOSStatus) Pending() power.BIOSValues { return s.Want.MissingFrom(s.Current) }

func (m *Machine) biosController() (power.BIOSController, error) {
	controller, ok := m.controller.(power.BIOSController)
	if !ok {
		return nil, m.needsOwnBMC("BIOS settings")
	}
	return controller, nil
}

// CompareBIOS reads the firmware's settings, and changes nothing.
func (m *Machine) CompareBIOS(ctx context.Context, settings power.BIOSSettings) (status BIOSStatus, err error) {
	controller, err := m.biosController()
	if err != nil {
		return status, err
	}
	status.BIOS, err = controller.BIOS(ctx)
	if err == nil && len(settings.BootFirst) > 0 {
		status.Entries, err = controller.BootEntries(ctx)
	}
	if err != nil {
		return BIOSStatus{}, m.withRoute("", err)
	}
	status.Want, status.Problems = settings.Resolve(status.BIOS, status.Entries)
	return status, nil
}

// RefreshBIOS is CompareBIOS for a refresh, with the checks and the patience of RefreshPowerState.
func (m *Machines) RefreshBIOS(ctx context.Context, route Route, last *marker.Marker, settings power.BIOSSettings) (status BIOSStatus, err error) {
	err = m.refresh(ctx, route, last, func(ctx context.Context, machine *Machine) (err error) {
		status, err = machine.CompareBIOS(ctx, settings)
		return err
	})
	return status, err
}

// AllowedValues lists the choices of BIOS attributes, as far as the BMC tells.
func (m *Machine) AllowedValues(ctx context.Context) map[string][]string {
	if controller, ok := m.controller.(power.BIOSController); ok {
		return controller.AllowedValues(ctx)
	}
	return nil
}

// rereadBIOS also brings Power up to date.
func (m *Machine) rereadBIOS(ctx context.Context, controller power.BIOSController) (power.BIOS, error) {
	state, err := m.controller.State(ctx)
	if err != nil {
		return power.BIOS{}, err
	}
	m.Power = state
	return controller.BIOS(ctx)
}

// StageBIOS has the next start leave the wanted values, and returns the status that it reads back. It never restarts the machine.
func (m *Machine) StageBIOS(ctx context.Context, status BIOSStatus, limits power.Limits) (BIOSStatus, error) {
	controller, err := m.biosController()
	if err != nil {
		return status, err
	}
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(limits.RetryTimeout())}
	for !status.Unstaged().IsEmpty() {
		writeErr := controller.StageBIOS(ctx, status.Want)
		status.BIOS, err = m.readBackBIOS(ctx, controller, status.Want)
		switch {
		case err != nil:
			return status, m.withRoute("", errors.Join(writeErr, err))
		case status.Unstaged().IsEmpty():
		case writeErr == nil:
			return status, m.withRoute("", fmt.Errorf("it accepted the change of %s, but does not show it. "+
				"Check that the value is allowed, and that the BMC is not in a lockdown mode", strings.Join(status.Unstaged().Names(), ", ")))
		// The BMC has answered, and shows that the write is still to be made.
		case !errors.Is(writeErr, power.ErrBusy) || pace.Wait(ctx) != nil:
			return status, m.withRoute("", writeErr)
		}
	}
	if !status.Pending().IsEmpty() {
		m.machines.noteStaged(m.Route, status.Want)
	}
	return status, nil
}

// readBackBIOS gives the BMC a moment to show the values, and returns what it showed last.
func (m *Machine) readBackBIOS(ctx context.Context, controller power.BIOSController, want power.BIOSValues) (power.BIOS, error) {
	const maxReads = 4
	pace := backoff.Backoff{First: 250 * time.Millisecond, Max: time.Second}
	for try := 1; ; try++ {
		bios, err := m.rereadBIOS(ctx, controller)
		if err != nil || want.MissingFrom(bios.Next).IsEmpty() || try == maxReads || pace.Wait(ctx) != nil {
			return bios, err
		}
	}
}

// stagedKeys name a machine by its BMC and by its host, since an install may reach it by another way than the settings did.
func stagedKeys(route Route) []string {
	var keys []string
	if !route.viaForeman() {
		keys = append(keys, bmcOf(route.Endpoint.Address))
	}
	if route.host != nil && route.host.ID != 0 {
		keys = append(keys, "host "+route.host.ID.String())
	}
	return keys
}

func (m *Machines) noteStaged(route Route, want power.BIOSValues) {
	for _, key := range stagedKeys(route) {
		m.staged.Store(key, len(want.BootOrder))
	}
}

// stagedHere reports whether this run has staged settings for a machine, and how many boot entries they put first.
func (m *Machines) stagedHere(route Route) (bootEntries int, staged bool) {
	for _, key := range stagedKeys(route) {
		if value, found := m.staged.Load(key); found {
			bootEntries, _ = value.(int)
			return bootEntries, true
		}
	}
	return 0, false
}

// stagedValues are the changes that the next start is to make, whoever has staged them.
func stagedValues(bios power.BIOS, bootEntries int) power.BIOSValues {
	next := bios.Next
	// Some BMCs show an old order as pending for good. It has other entries, or differs only further down.
	if bootEntries == 0 && !slices.Equal(slices.Sorted(slices.Values(next.BootOrder)), slices.Sorted(slices.Values(bios.Current.BootOrder))) {
		next.BootOrder = nil
	}
	next.BootOrder = next.BootOrder[:min(max(bootEntries, 1), len(next.BootOrder))]
	return next.MissingFrom(bios.Current)
}
