package machine

import (
	"context"
	"fmt"

	"terraform-provider-foreman/power"
)

// ErasableDrives lists every drive. Its error wraps power.ErrUnsupported unless the BMC can erase them all.
func (m *Machine) ErasableDrives(ctx context.Context) ([]power.ErasableDrive, error) {
	eraser, ok := m.controller.(power.DriveEraser)
	if !ok {
		return nil, m.withRoute("", fmt.Errorf("%w: only Redfish can erase a drive", power.ErrUnsupported))
	}
	drives, err := eraser.ErasableDrives(ctx)
	return drives, m.withRoute("", err)
}

// EraseDrive erases one of ErasableDrives, and waits until the BMC says that it has.
func (m *Machine) EraseDrive(ctx context.Context, drive power.ErasableDrive) error {
	eraser, ok := m.controller.(power.DriveEraser)
	if !ok {
		return m.withRoute("", power.ErrUnsupported)
	}
	return m.withRoute("erasing drive "+drive.ID, eraser.EraseDrive(ctx, drive))
}
