package install

import (
	"context"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// ReadInventory reads the hardware of a machine that nothing shows to be another one. It writes nothing, so it takes no lock.
func (in *Installer) ReadInventory(ctx context.Context, request PowerRequest, sections []power.Section) (inventory power.Inventory, err error) {
	target, err := in.Locate(ctx, request)
	if err == nil {
		err = in.inspect(ctx, target, func(opened *machine.Machine) (err error) {
			inventory, err = opened.Inventory(ctx, sections)
			return err
		})
	}
	return inventory, failed(err, "Cannot read the hardware of "+request.Subject(target.Host), "")
}

// inspect calls read with a machine that has passed the checks for a command that cuts no power.
func (in *Installer) inspect(ctx context.Context, target Target, read func(*machine.Machine) error) error {
	opened, err := in.openIdentified(ctx, target.Host, target.Route, target.Marker, machine.ReadOnly)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }() // all has been read
	if err := opened.CheckCommand(ctx, false, in.Hosts.asPlanned); err != nil {
		return err
	}
	return read(opened)
}
