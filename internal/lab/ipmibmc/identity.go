package ipmibmc

import (
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"

	"terraform-provider-foreman/internal/lab/machine"
)

// Inventory is the FRU data that describes a machine.
func Inventory(m *machine.Machine) ([]byte, error) {
	return types.PackFRU(types.FRUPackConfig{
		Product: &types.FRUPackProduct{Manufacturer: "Lab", Name: "Simulated server", Serial: m.Serial},
	})
}

// GUID is a machine's UUID in the byte order of SMBIOS, or zero if it has none.
func GUID(m *machine.Machine) [16]byte {
	id, err := uuid.Parse(m.UUID)
	if err != nil {
		return [16]byte{}
	}
	swapped, _ := types.ParseGUID(id[:], types.GUIDModeSMBIOS) // the swap is its own inverse, and the length is right
	return *swapped
}
