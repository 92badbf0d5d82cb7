package hardware

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type inventoryModel struct {
	target
	Sections types.Set `tfsdk:"sections"`

	Manufacturer   types.String  `tfsdk:"manufacturer"`
	Model          types.String  `tfsdk:"model"`
	Serial         types.String  `tfsdk:"serial"`
	SKU            types.String  `tfsdk:"sku"`
	UUID           types.String  `tfsdk:"uuid"`
	BIOSVersion    types.String  `tfsdk:"bios_version"`
	BMCVersion     types.String  `tfsdk:"bmc_version"`
	Health         types.String  `tfsdk:"health"`
	ProcessorCount types.Int64   `tfsdk:"processor_count"`
	ProcessorModel types.String  `tfsdk:"processor_model"`
	MemoryGiB      types.Float64 `tfsdk:"memory_gib"`

	Processors []processorModel `tfsdk:"processors"`
	Memory     []memoryModel    `tfsdk:"memory"`
	Drives     []driveModel     `tfsdk:"drives"`
	Volumes    []volumeModel    `tfsdk:"volumes"`
	NICs       []nicModel       `tfsdk:"nics"`
	Firmware   []firmwareModel  `tfsdk:"firmware"`
	Events     []eventModel     `tfsdk:"events"`

	BIOSAttributes map[string]string `tfsdk:"bios_attributes"`
}

var orNull = shared.StringOrNull

func positiveOrNull(value int64) types.Int64 {
	if value <= 0 {
		return types.Int64Null()
	}
	return types.Int64Value(value)
}

// convertAll keeps nil, which is null, apart from empty.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func (m *inventoryModel) fill(from power.Inventory) {
	m.Manufacturer, m.Model = orNull(from.Identity.Manufacturer), orNull(from.Identity.Model)
	m.Serial, m.SKU, m.UUID = orNull(from.Identity.Serial), orNull(from.SKU), orNull(from.Identity.UUID)
	m.BIOSVersion, m.BMCVersion = orNull(from.BIOSVersion), orNull(from.Identity.BMCFirmware)
	m.Health = orNull(string(from.Health))
	m.ProcessorCount, m.ProcessorModel = positiveOrNull(from.ProcessorCount), orNull(from.ProcessorModel)
	if from.MemoryGiB > 0 {
		m.MemoryGiB = types.Float64Value(from.MemoryGiB)
	}
	m.Processors = convertAll(from.Processors, newProcessorModel)
	m.Memory = convertAll(from.Memory, newMemoryModel)
	m.Drives = convertAll(from.Drives, newDriveModel)
	m.Volumes = convertAll(from.Volumes, newVolumeModel)
	m.NICs = convertAll(from.NICs, newNICModel)
	m.Firmware = convertAll(from.Firmware, func(image power.FirmwareVersion) firmwareModel { return firmwareModel(image) })
	m.BIOSAttributes = from.BIOSAttributes
	m.Events = convertAll(from.Events, newEventModel)
}

type partModel struct {
	ID     string       `tfsdk:"id"`
	Health types.String `tfsdk:"health"`
}

func newPartModel(id string, health power.Health) partModel {
	return partModel{id, orNull(string(health))}
}

type processorModel struct {
	partModel
	Type        types.String `tfsdk:"type"`
	Model       types.String `tfsdk:"model"`
	Cores       types.Int64  `tfsdk:"cores"`
	Threads     types.Int64  `tfsdk:"threads"`
	MaxSpeedMHz types.Int64  `tfsdk:"max_speed_mhz"`
}

func newProcessorModel(p power.Processor) processorModel {
	return processorModel{
		partModel: newPartModel(p.ID, p.Health), Type: orNull(p.Type), Model: orNull(p.Model),
		Cores: positiveOrNull(p.Cores), Threads: positiveOrNull(p.Threads), MaxSpeedMHz: positiveOrNull(p.MaxSpeedMHz),
	}
}

type memoryModel struct {
	partModel
	Slot         types.String `tfsdk:"slot"`
	Type         types.String `tfsdk:"type"`
	Manufacturer types.String `tfsdk:"manufacturer"`
	PartNumber   types.String `tfsdk:"part_number"`
	Serial       types.String `tfsdk:"serial"`
	CapacityMiB  types.Int64  `tfsdk:"capacity_mib"`
	SpeedMHz     types.Int64  `tfsdk:"speed_mhz"`
}

func newMemoryModel(m power.MemoryModule) memoryModel {
	return memoryModel{
		partModel: newPartModel(m.ID, m.Health), Slot: orNull(m.Slot), Type: orNull(m.Type), Manufacturer: orNull(m.Manufacturer),
		PartNumber: orNull(m.PartNumber), Serial: orNull(m.Serial), CapacityMiB: positiveOrNull(m.CapacityMiB), SpeedMHz: positiveOrNull(m.SpeedMHz),
	}
}

type driveModel struct {
	partModel
	Controller      string       `tfsdk:"controller"`
	Name            types.String `tfsdk:"name"`
	Model           types.String `tfsdk:"model"`
	Serial          types.String `tfsdk:"serial"`
	MediaType       types.String `tfsdk:"media_type"`
	Protocol        types.String `tfsdk:"protocol"`
	FirmwareVersion types.String `tfsdk:"firmware_version"`
	CapacityBytes   types.Int64  `tfsdk:"capacity_bytes"`
}

func newDriveModel(d power.Drive) driveModel {
	return driveModel{
		partModel: newPartModel(d.ID, d.Health), Controller: d.Controller, Name: orNull(d.Name), Model: orNull(d.Model), Serial: orNull(d.Serial),
		MediaType: orNull(d.MediaType), Protocol: orNull(d.Protocol), FirmwareVersion: orNull(d.Firmware), CapacityBytes: positiveOrNull(d.CapacityBytes),
	}
}

type volumeModel struct {
	partModel
	Controller    string       `tfsdk:"controller"`
	Name          types.String `tfsdk:"name"`
	RAIDType      types.String `tfsdk:"raid_type"`
	CapacityBytes types.Int64  `tfsdk:"capacity_bytes"`
	DriveIDs      []string     `tfsdk:"drive_ids"`
}

func newVolumeModel(v power.Volume) volumeModel {
	return volumeModel{
		partModel: newPartModel(v.ID, v.Health), Controller: v.Controller, Name: orNull(v.Name), RAIDType: orNull(v.RAIDType),
		CapacityBytes: positiveOrNull(v.CapacityBytes), DriveIDs: v.DriveIDs,
	}
}

type nicModel struct {
	partModel
	Name      types.String `tfsdk:"name"`
	MAC       types.String `tfsdk:"mac"`
	LinkUp    *bool        `tfsdk:"link_up"`
	SpeedMbps types.Int64  `tfsdk:"speed_mbps"`
}

func newNICModel(n power.NIC) nicModel {
	return nicModel{partModel: newPartModel(n.ID, n.Health), Name: orNull(n.Name), MAC: orNull(n.MAC), LinkUp: n.LinkUp, SpeedMbps: positiveOrNull(n.SpeedMbps)}
}

type firmwareModel struct {
	ID      string `tfsdk:"id"`
	Name    string `tfsdk:"name"`
	Version string `tfsdk:"version"`
}

type eventModel struct {
	ID      string       `tfsdk:"id"`
	Time    types.String `tfsdk:"time"`
	Message string       `tfsdk:"message"`
	Fault   bool         `tfsdk:"fault"`
}

func newEventModel(e power.Event) eventModel {
	event := eventModel{ID: e.ID, Message: e.Message, Fault: e.Kind == power.EventFault || e.Kind == power.EventBootFailed}
	if !e.Time.IsZero() {
		event.Time = types.StringValue(e.Time.Format(time.RFC3339))
	}
	return event
}
