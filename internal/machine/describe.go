package machine

import (
	"context"
	"fmt"

	"terraform-provider-foreman/power"
)

// Describe reads what a BMC on its own says about its machine, and checks that
// against the settings.
func (m *Machines) Describe(ctx context.Context, settings Settings) (power.State, power.Identity, error) {
	route, err := m.Route(nil, settings)
	if err != nil {
		return power.Unknown, power.Identity{}, err
	}
	machine, err := m.Open(ctx, route, ReadOnly)
	if err != nil {
		return power.Unknown, power.Identity{}, err
	}
	defer func() { _ = machine.Close() }() // all has been read
	identity, err := machine.controller.Identity(ctx)
	if err != nil {
		return power.Unknown, power.Identity{}, fmt.Errorf("%s: %w", route, err)
	}
	err = machine.compare(ctx, identity, nil)
	if err == nil {
		err = machine.CheckCommand(ctx, false, nil)
	}
	return machine.Power, identity, err
}
