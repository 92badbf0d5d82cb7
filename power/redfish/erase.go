package redfish

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

var _ power.DriveEraser = (*controller)(nil)

func (c *controller) ErasableDrives(ctx context.Context) ([]power.ErasableDrive, error) {
	parts, err := c.readSystemParts(ctx)
	if err != nil {
		return nil, err
	}
	disks, missing, err := c.readDisks(ctx, parts)
	if err != nil {
		return nil, fmt.Errorf("reading the drives: %w", err)
	}
	var drives []power.ErasableDrive
	var without []string
	for _, d := range disks {
		drives = append(drives, power.ErasableDrive{Drive: d.asDrive(), Target: d.Actions.Erase.Target})
		if d.Actions.Erase.Target == "" {
			without = append(without, c.client.Quote(d.id()))
		}
	}
	switch {
	case missing > 0:
		return nil, fmt.Errorf("%w: %d of the controllers and drives that it lists cannot be read", power.ErrUnsupported, missing)
	case len(drives) == 0:
		return nil, fmt.Errorf("%w: it lists no drive", power.ErrUnsupported)
	case len(without) > 0:
		return nil, fmt.Errorf("%w: these drives have no SecureErase action: %s", power.ErrUnsupported, strings.Join(without, ", "))
	}
	// The older list can have drives that the newer lacks, and none of them has an action.
	simple, err := c.listSimpleDrives(ctx, parts)
	if err == nil && len(simple) > len(drives) {
		err = fmt.Errorf("%w: it lists %d drives under SimpleStorage, and can erase only %d", power.ErrUnsupported, len(simple), len(drives))
	}
	if err != nil {
		return nil, err
	}
	return drives, nil
}

// EraseDrive leaves the kind of erase to the drive, as the standard does.
func (c *controller) EraseDrive(ctx context.Context, drive power.ErasableDrive) error {
	pace := transport.NewBackoff(c.client.NotReadyTimeout())
	for {
		reply, err := c.client.PostOnce(ctx, drive.Target, struct{}{})
		switch {
		case err == nil:
			return c.client.AwaitTaskSuccess(ctx, reply)
		case !transport.HadNoEffect(err):
			return err
		case !transport.RefusalIn(err).NotReady() || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil:
			return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, transport.WithContextError(ctx, err))
		}
	}
}
