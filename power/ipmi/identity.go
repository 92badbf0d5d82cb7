package ipmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// Identity leaves out what the BMC says it lacks. Any other failure to read the serial number or the UUID
// is an error, so that a transient failure is not mistaken for a machine with nothing to compare.
// IPMI knows neither the machine's MACs nor its boot mode.
func (c *controller) Identity(ctx context.Context) (power.Identity, error) {
	identity, unread := c.Serial(ctx)
	if err := cmp.Or(unread.Serial, unread.UUID); err != nil {
		return power.Identity{}, err
	}
	var device app.GetDeviceIDResponse
	if c.read(ctx, &app.GetDeviceIDRequest{}, &device) == nil {
		identity.BMCFirmware = fmt.Sprintf("%d.%02d", device.MajorFirmwareRevision, device.MinorFirmwareRevision)
	}
	return identity, context.Cause(ctx)
}

func (c *controller) Serial(ctx context.Context) (identity power.Identity, unread power.Unread) {
	identity, err := readInventory(c.fruReader(ctx))
	if err != nil && !isUnsupported(err) && identity.Serial == "" {
		unread.Serial = err
	}
	if errors.Is(err, power.ErrLogin) {
		return identity, power.Unread{Serial: err, UUID: err} // a second login could lock the account
	}
	var guid app.GetSystemGUIDResponse
	if err := c.read(ctx, &app.GetSystemGUIDRequest{}, &guid); err != nil && !isUnsupported(err) {
		unread.UUID = err
	}
	// Nearly all BMCs use the byte order of SMBIOS, not the one that IPMI specifies.
	if uuid, err := types.ParseGUID(guid.GUID[:], types.GUIDModeSMBIOS); err == nil {
		identity.UUID = power.CleanField(uuid.String())
	}
	return identity, unread
}

func isUnsupported(err error) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && (refused.code == codeWrongState || errors.Is(refused, power.ErrUnsupported))
}

// fruReader reads FRU device 0, which describes the machine itself.
func (c *controller) fruReader(ctx context.Context) fruReader {
	const smallestChunk = 8
	var info *storage.GetFRUInventoryAreaInfoResponse
	chunk := 32
	return func(offset, size int) ([]byte, error) {
		if info == nil {
			info = new(storage.GetFRUInventoryAreaInfoResponse)
			if err := c.read(ctx, &storage.GetFRUInventoryAreaInfoRequest{}, info); err != nil {
				return nil, err
			}
		}
		unit := 1
		if info.DeviceAccessedByWords {
			unit = 2
		}
		var data []byte
		for end := min(offset+size, int(info.AreaSizeBytes)); end-offset >= unit; {
			var response storage.ReadFRUDataResponse
			count := min(chunk, end-offset)
			err := c.read(ctx, &storage.ReadFRUDataRequest{ReadOffset: uint16(offset / unit), ReadCount: uint8(count / unit)}, &response)
			if refused, ok := errors.AsType[refusal](err); ok && storage.ReadFRUDataLength2Big(refused.code) && chunk > smallestChunk {
				chunk /= 2
				continue
			}
			if err != nil {
				return nil, err
			}
			count = min(count, len(response.Data))
			if count < unit {
				break
			}
			data = append(data, response.Data[:count]...)
			offset += count
		}
		return data, nil
	}
}
