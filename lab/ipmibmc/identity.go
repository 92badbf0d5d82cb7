package ipmibmc

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"

	"terraform-provider-foreman/lab/machine"
)

// Inventory is the FRU data that describes a machine.
func Inventory(m *machine.Machine) ([]byte, error) {
	return types.PackFRU(types.FRUPackConfig{
		Product: &types.FRUPackProduct{Manufacturer: "Lab", Name: "Simulated server", Serial: m.Board().Serial},
	})
}

// GUID is a machine's UUID in the byte order of SMBIOS, or zero if it has none.
func GUID(m *machine.Machine) [16]byte {
	id, err := uuid.Parse(m.Board().UUID)
	if err != nil {
		return [16]byte{}
	}
	swapped, _ := types.ParseGUID(id[:], types.GUIDModeSMBIOS) // the swap is its own inverse, and the length is right
	return *swapped
}

// SetMachine puts another machine behind the BMC. The tap still names the BMC after the first.
func (b *BMC) SetMachine(m *machine.Machine) {
	b.machine.Store(m)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boot = bootOptions{}
}

// storeInventory writes the FRU data of the board that is behind the BMC now.
func (b *BMC) storeInventory(ctx context.Context) error {
	if b.config.Quirks.NoIdentity {
		return nil
	}
	inventory, err := Inventory(b.machine.Load())
	if err != nil {
		return err
	}
	return b.state.HAL().Storage().FRU().Write(ctx, 0, inventory)
}
