package redfish

import (
	"cmp"
	"context"
	"errors"

	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/power"
)

func (c *controller) UsualBoot() string {
	if c.last == nil {
		return ""
	}
	if shown := (bootState{system: c.last, settings: &system{}}).next(); shown.isLasting() {
		return string(shown.Target)
	}
	return ""
}

// RestoreBoot is safe once the machine is on: a hypervisor reads the boot device as it starts the machine.
func (c *controller) RestoreBoot(ctx context.Context, device power.Device, usual string) (bool, error) {
	if c.setOnce {
		return false, nil
	}
	state, err := c.readBoot(ctx)
	if err != nil || !state.next().isLasting() {
		return false, err
	}
	installer, err := c.planOverride(state, power.Boot{Device: device})
	want := state.next()
	if errors.Is(err, power.ErrUnsupported) || want.Target != installer.Target {
		return true, nil
	}
	// An ISO installs without asking Foreman, so it never stays the first device.
	if device == power.ISO && usual == string(installer.Target) {
		usual = ""
	}
	want.Target = cmp.Or(redfish.BootSourceOverrideTarget(usual), redfish.HddBootSourceOverrideTarget)
	if want.Target != installer.Target {
		_, err = c.setOverride(ctx, state, want)
	}
	return true, err
}
