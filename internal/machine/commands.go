package machine

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-foreman/power"
)

// withRoute puts the BMC's address in front of an error. The step may be empty.
func (m *Machine) withRoute(step string, err error) error {
	switch {
	case err == nil:
		return nil
	case step == "":
		return fmt.Errorf("%s: %w", m.Route, err)
	default:
		return fmt.Errorf("%s: %s: %w", m.Route, step, err)
	}
}

// SettledPower returns On or Off. A machine that was opened ReadOnly is not waited for while it is between the two.
func (m *Machine) SettledPower(ctx context.Context, limits power.Limits) (state power.State, err error) {
	if m.Power != power.Unknown {
		return m.Power, nil
	}
	if m.access == ReadOnly {
		return power.Unknown, m.withRoute("", fmt.Errorf("%w: the machine reports neither on nor off", power.ErrNotConfirmed))
	}
	m.Power, err = power.StableState(ctx, m.controller, limits)
	return m.Power, m.withRoute("", err)
}

// TurnOn starts the machine and waits until it is on. Sent is false if it was on already.
func (m *Machine) TurnOn(ctx context.Context, limits power.Limits) (sent bool, err error) {
	sent, err = power.TurnOn(ctx, m.controller, limits)
	return sent, m.withRoute("", err)
}

// TurnOff stops the machine and waits until it is off. It leaves alone one that was off when
// it was checked, since nothing has confirmed that it may lose its power.
func (m *Machine) TurnOff(ctx context.Context, how power.Shutdown, limits power.Limits) error {
	if m.Power == power.Off {
		return nil
	}
	if err := power.TurnOff(ctx, m.controller, how, limits); err != nil {
		return m.withRoute("", err)
	}
	m.Power = power.Off
	return nil
}

// AwaitOff waits for a shutdown that has begun, and sends no command.
func (m *Machine) AwaitOff(ctx context.Context, limit time.Duration) error {
	return m.withRoute("", power.AwaitOff(ctx, m.controller, limit))
}

// CheckBoot returns an error that wraps power.ErrUnsupported if the machine cannot boot that way. It changes nothing.
func (m *Machine) CheckBoot(ctx context.Context, boot power.Boot) error {
	if checker, ok := m.controller.(power.BootChecker); ok {
		if err := checker.CheckBoot(ctx, boot); err != nil {
			return m.withRoute("", err)
		}
	}
	if _, hasDrive := m.controller.(power.MediaController); boot.Device == power.ISO && !hasDrive {
		return m.withRoute("", fmt.Errorf("%w: it has no virtual media", power.ErrUnsupported))
	}
	return nil
}

// SetNextBoot sets a one-time boot device, and retries while the BMC is busy or silent.
func (m *Machine) SetNextBoot(ctx context.Context, boot power.Boot, limits power.Limits) error {
	return m.withRoute("setting the boot device", power.Retry(ctx, limits, func() error { return m.controller.SetNextBoot(ctx, boot) }))
}

// UsualBoot is what RestoreBoot needs to know of the time before SetNextBoot.
func (m *Machine) UsualBoot() string {
	if restorer, ok := m.controller.(power.BootRestorer); ok {
		return restorer.UsualBoot()
	}
	return ""
}

// RestoreBoot puts the usual boot device back on a BMC that has kept device for every boot.
func (m *Machine) RestoreBoot(ctx context.Context, device power.Device, usual string, limits power.Limits) error {
	restorer, ok := m.controller.(power.BootRestorer)
	if !ok {
		return nil
	}
	return m.withRoute("putting the usual boot device back", power.Retry(ctx, limits, func() error {
		_, err := restorer.RestoreBoot(ctx, device, usual)
		return err
	}))
}

// ClearNextBoot withdraws the boot device that SetNextBoot has set, or may have.
func (m *Machine) ClearNextBoot(ctx context.Context, device power.Device, usual string) error {
	if restorer, ok := m.controller.(power.BootRestorer); ok {
		if lasting, err := restorer.RestoreBoot(ctx, device, usual); lasting {
			return m.withRoute("putting the usual boot device back", err)
		}
	}
	return m.withRoute("clearing the boot device", m.controller.SetNextBoot(ctx, power.Boot{Device: power.NoOverride}))
}

// InsertISO mounts an image, and retries while the BMC is busy or silent. CheckBoot must have allowed it.
func (m *Machine) InsertISO(ctx context.Context, url string, limits power.Limits) error {
	drive, ok := m.controller.(power.MediaController)
	if !ok {
		return m.withRoute("mounting the ISO", power.ErrUnsupported)
	}
	return m.withRoute("mounting the ISO", power.Retry(ctx, limits, func() error { return drive.InsertMedia(ctx, url) }))
}

// EjectISO unmounts an image, if it is mounted.
func (m *Machine) EjectISO(ctx context.Context, url string) error {
	if drive, ok := m.controller.(power.MediaController); ok {
		return m.withRoute("", drive.EjectMedia(ctx, url))
	}
	return nil
}

// InstalledSystem returns the firmware's boot entry for an installed system, or "" if the BMC shows none.
func (m *Machine) InstalledSystem(ctx context.Context) (string, error) {
	reader, ok := m.controller.(power.BootEntryReader)
	if !ok {
		return "", nil
	}
	entry, err := reader.InstalledSystem(ctx)
	return entry, m.withRoute("reading the firmware's boot entries", err)
}
