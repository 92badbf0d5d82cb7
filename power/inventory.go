package power

import "context"

// Section is a part of an Inventory that costs requests of its own.
type Section string

// The sections, named as users name them.
const (
	SectionProcessors Section = "processors"
	SectionMemory     Section = "memory"
	SectionDrives     Section = "drives"
	SectionVolumes    Section = "volumes"
	SectionNICs       Section = "nics"
	SectionFirmware   Section = "firmware"
	SectionEvents     Section = "events"
	// SectionBIOSAttributes is read only when it is asked for by name.
	SectionBIOSAttributes Section = "bios_attributes"
)

// Sections lists the sections that are read by default.
func Sections() []Section {
	return []Section{SectionProcessors, SectionMemory, SectionDrives, SectionVolumes, SectionNICs, SectionFirmware, SectionEvents}
}

// Health is a BMC's verdict on a machine or a part.
type Health string

// HealthUnknown is not HealthOK.
const (
	HealthUnknown  Health = ""
	HealthOK       Health = "ok"
	HealthWarning  Health = "warning"
	HealthCritical Health = "critical"
)

// Inventory is what a machine is made of. A value that the BMC does not report is zero.
// A section is nil if it was not asked for or the BMC lacks it, and empty if the BMC lists nothing in it.
type Inventory struct {
	// Identity has no MACs.
	Identity       Identity
	SKU            string
	BIOSVersion    string
	Health         Health
	ProcessorCount int64
	ProcessorModel string
	MemoryGiB      float64

	Processors []Processor
	Memory     []MemoryModule
	Drives     []Drive
	Volumes    []Volume
	NICs       []NIC
	Firmware   []FirmwareVersion
	Events     []Event
	// BIOSAttributes are the values in effect, without those that may be secrets.
	BIOSAttributes map[string]string
}

// Processor is a CPU, a GPU or another accelerator.
type Processor struct {
	ID, Type, Model             string
	Cores, Threads, MaxSpeedMHz int64
	Health                      Health
}

// MemoryModule is a slot that is filled.
type MemoryModule struct {
	ID, Slot, Type, Manufacturer, PartNumber, Serial string
	CapacityMiB, SpeedMHz                            int64
	Health                                           Health
}

// Drive is a physical disk. Its ID is unique only within its Controller.
type Drive struct {
	ID, Controller, Name, Model, Serial, MediaType, Protocol, Firmware string
	CapacityBytes                                                      int64
	Health                                                             Health
}

// Volume is a disk that a controller makes of drives.
type Volume struct {
	ID, Controller, Name, RAIDType string
	CapacityBytes                  int64
	DriveIDs                       []string
	Health                         Health
}

// NIC is a network port of the machine.
type NIC struct {
	ID, Name, MAC string
	// LinkUp is nil if the BMC does not say.
	LinkUp    *bool
	SpeedMbps int64
	Health    Health
}

// FirmwareVersion is the firmware that one part runs.
type FirmwareVersion struct{ ID, Name, Version string }

// InventoryReader is a Controller that can list its machine's parts.
type InventoryReader interface {
	// Inventory reads the machine's summary and the given sections, except SectionEvents, which is an EventLogReader's.
	Inventory(ctx context.Context, sections []Section) (Inventory, error)
}
