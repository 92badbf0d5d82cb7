package install

import (
	"context"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// ReadInventory reads the hardware of a machine that nothing shows to be another one. It writes nothing, so it takes no lock.
func (in *Installer) ReadInventory(ctx context.Context, request PowerRequest, sections []power.Section) (inventory power.Inventory, err error) {
	target, err := in.Locate(ctx, request)
	defer func() { err = failed(err, "Cannot read the hardware of "+request.Subject(target.Host), "") }()
	if err != nil {
		return inventory, err
	}
	opened, err := in.openIdentified(ctx, target.Host, target.Route, target.Marker, machine.ReadOnly)
	if err != nil {
		return inventory, err
	}
	defer func() { _ = opened.Close() }() // all has been read
	if err := opened.CheckCommand(ctx, false, in.Hosts.asPlanned); err != nil {
		return inventory, err
	}
	return opened.Inventory(ctx, sections)
}
