package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/power"
)

// InventoryEvents is how many entries of the event log an inventory has.
const InventoryEvents = 20

// Inventory reads the machine's summary and the given sections.
func (m *Machine) Inventory(ctx context.Context, sections []power.Section) (power.Inventory, error) {
	reader, ok := m.controller.(power.InventoryReader)
	if !ok {
		return power.Inventory{}, m.needsOwnBMC("hardware")
	}
	inventory, err := reader.Inventory(ctx, sections)
	if err != nil || !slices.Contains(sections, power.SectionEvents) {
		return inventory, m.withRoute("", err)
	}
	events, err := m.RecentEvents(ctx, InventoryEvents)
	if errors.Is(err, power.ErrUnsupported) {
		return inventory, nil
	}
	inventory.Events = append([]power.Event{}, events...)
	return inventory, m.withRoute("reading the event log", err)
}

// needsOwnBMC is the error for a route that cannot reach something. It wraps power.ErrUnsupported.
func (m *Machine) needsOwnBMC(what string) error {
	err := fmt.Errorf("%s cannot reach a machine's %s. Set bmc.address to the redfish:// address of its BMC", m.Route, what)
	return power.WithCause(err, power.ErrUnsupported)
}
