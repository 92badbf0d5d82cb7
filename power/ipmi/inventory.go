package ipmi

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

var _ power.InventoryReader = (*controller)(nil)

// Inventory has no section but the firmware. The chassis reports only some faults, so it cannot show that a machine is healthy.
func (c *controller) Inventory(ctx context.Context, sections []power.Section) (inventory power.Inventory, err error) {
	inventory.Identity, err = c.Identity(ctx)
	if err != nil {
		return power.Inventory{}, err
	}
	var status chassis.GetChassisStatusResponse
	if err := c.read(ctx, &chassis.GetChassisStatusRequest{}, &status); err != nil {
		return power.Inventory{}, err
	}
	if status.PowerFault || status.PowerOverload || status.PowerControlFault || status.CollingFanFault || status.DriveFault {
		inventory.Health = power.HealthCritical
	}
	inventory.BIOSVersion, err = readSystemText(func(block uint8) ([]byte, error) {
		var response app.GetSystemInfoParamResponse
		request := &app.GetSystemInfoParamRequest{ParamSelector: types.SystemInfoParamSelector_SystemFirmwareVersion, SetSelector: block}
		err := c.read(ctx, request, &response)
		return response.ParamData, err
	})
	// The command is optional, and BMCs refuse it with many codes.
	if _, refused := errors.AsType[refusal](err); err != nil && (!refused || isTransient(err)) {
		return power.Inventory{}, err
	}
	if slices.Contains(sections, power.SectionFirmware) {
		for _, image := range []power.FirmwareVersion{
			{ID: "BIOS", Name: "BIOS", Version: inventory.BIOSVersion},
			{ID: "BMC", Name: "BMC", Version: inventory.Identity.BMCFirmware},
		} {
			if image.Version != "" {
				inventory.Firmware = append(inventory.Firmware, image)
			}
		}
	}
	return inventory, nil
}

// readSystemText reads a string parameter of Get System Info Parameters (IPMI 2.0, table 22-16c). Each block
// starts with its number. The first goes on with the encoding and the length. Text in UTF-16 is left out.
func readSystemText(read func(block uint8) ([]byte, error)) (string, error) {
	const header, utf16 = 3, 2
	first, err := read(0)
	if err != nil || len(first) < header || first[1]&0x0f >= utf16 {
		return "", err
	}
	length, text := int(first[2]), first[header:]
	for block := uint8(1); len(text) < length; block++ {
		data, err := read(block)
		if err != nil || len(data) < 2 {
			return "", err
		}
		text = append(text, data[1:]...)
	}
	return power.CleanField(strings.ToValidUTF8(string(text[:length]), "")), nil
}
