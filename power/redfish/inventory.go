package redfish

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

var _ power.InventoryReader = (*controller)(nil)

// systemParts is what only the inventory needs of a system.
type systemParts struct {
	transport.Resource
	SKU, BiosVersion transport.Field
	Status           status
	ProcessorSummary struct {
		Count int64
		Model string
	}
	MemorySummary                              struct{ TotalSystemMemoryGiB float64 }
	Processors, Memory, Storage, SimpleStorage common.Link
}

func (c *controller) readSystemParts(ctx context.Context) (*systemParts, error) {
	// This also settles the system's link.
	if _, err := c.knownSystem(ctx); err != nil {
		return nil, err
	}
	parts := &systemParts{}
	return parts, c.client.Get(ctx, c.link, parts)
}

func (c *controller) Inventory(ctx context.Context, sections []power.Section) (power.Inventory, error) {
	parts, err := c.readSystemParts(ctx)
	if err != nil {
		return power.Inventory{}, err
	}
	bmc, err := c.readManager(ctx, c.last)
	if err != nil && !transport.IsUnavailable(err) {
		return power.Inventory{}, fmt.Errorf("reading the BMC's firmware version: %w", err)
	}
	inventory := power.Inventory{
		Identity: identityOf(c.last), SKU: power.CleanField(parts.SKU.Text), BIOSVersion: cleanVersion(parts.BiosVersion.Text),
		Health: parts.Status.health(), MemoryGiB: parts.MemorySummary.TotalSystemMemoryGiB,
		ProcessorCount: parts.ProcessorSummary.Count, ProcessorModel: power.CleanField(parts.ProcessorSummary.Model),
	}
	inventory.Identity.BMCFirmware = power.CleanField(bmc.FirmwareVersion.Text)
	for _, section := range sections {
		switch section {
		case power.SectionProcessors:
			inventory.Processors, err = readSection(ctx, c, parts.Processors, processorOf)
		case power.SectionMemory:
			inventory.Memory, err = readSection(ctx, c, parts.Memory, memoryModuleOf)
		case power.SectionDrives:
			inventory.Drives, err = c.listDrives(ctx, parts)
		case power.SectionVolumes:
			inventory.Volumes, err = c.listVolumes(ctx, parts)
		case power.SectionNICs:
			inventory.NICs, err = readSection(ctx, c, c.last.EthernetInterfaces, nicOf)
		case power.SectionFirmware:
			inventory.Firmware, err = c.listFirmware(ctx)
		case power.SectionBIOSAttributes:
			inventory.BIOSAttributes, err = c.listBIOSAttributes(ctx)
		default:
			continue
		}
		if err != nil && !transport.IsUnavailable(err) {
			return power.Inventory{}, fmt.Errorf("reading the %s: %w", section, err)
		}
	}
	return inventory, nil
}

type processor struct {
	part
	ProcessorType, Model                  string
	TotalCores, TotalThreads, MaxSpeedMHz int64
}

func processorOf(p *processor) (power.Processor, bool) {
	return power.Processor{
		ID: p.id(), Type: p.ProcessorType, Model: power.CleanField(p.Model),
		Cores: p.TotalCores, Threads: p.TotalThreads, MaxSpeedMHz: p.MaxSpeedMHz, Health: p.Status.health(),
	}, !p.isAbsent()
}

type memoryModule struct {
	part
	DeviceLocator, MemoryDeviceType, Manufacturer, PartNumber, SerialNumber string
	CapacityMiB, OperatingSpeedMhz                                          int64
}

func memoryModuleOf(m *memoryModule) (power.MemoryModule, bool) {
	return power.MemoryModule{
		ID: m.id(), Slot: power.CleanField(m.DeviceLocator), Type: m.MemoryDeviceType, Manufacturer: power.CleanField(m.Manufacturer),
		PartNumber: power.CleanField(m.PartNumber), Serial: power.CleanField(m.SerialNumber),
		CapacityMiB: m.CapacityMiB, SpeedMHz: m.OperatingSpeedMhz, Health: m.Status.health(),
	}, !m.isAbsent()
}

type port struct {
	part
	MACAddress, PermanentMACAddress, LinkStatus string
	SpeedMbps                                   int64
	Links                                       struct{ HostInterface common.Link }
}

func (p *port) mac() string {
	for _, text := range []string{p.MACAddress, p.PermanentMACAddress} {
		if macs := macsOf([]ethernetInterface{{MACAddress: text}}); len(macs) > 0 {
			return macs[0]
		}
	}
	return ""
}

// nicOf leaves out the USB link between the machine and its BMC.
func nicOf(p *port) (power.NIC, bool) {
	nic := power.NIC{ID: p.id(), Name: power.CleanField(p.Name.Text), MAC: p.mac(), SpeedMbps: p.SpeedMbps, Health: p.Status.health()}
	if p.LinkStatus != "" {
		nic.LinkUp = new(p.LinkStatus == "LinkUp")
	}
	return nic, p.Links.HostInterface == "" && !p.isAbsent()
}

type firmwareImage struct {
	part
	Version transport.Field
}

var (
	// spareID and spareName match the copies that a part keeps and does not run.
	spareID   = regexp.MustCompile(`(?i)^(previous|available)-|(^|[-_])(backup|golden|staging|pending|recovery)($|[-_])`)
	spareName = regexp.MustCompile(`(?i)^redundant .*ROM$`)
)

func cleanVersion(text string) string {
	text = strings.TrimSpace(text)
	if slices.Contains([]string{"n/a", "not present", "undefined", "unknown"}, strings.ToLower(text)) {
		return ""
	}
	return text
}

func firmwareOf(image *firmwareImage) (power.FirmwareVersion, bool) {
	// OpenBMC gives every image the name of its schema.
	name := cmp.Or(strings.TrimSpace(strings.TrimPrefix(image.Name.Text, "Software Inventory")), image.id())
	version := power.FirmwareVersion{ID: image.id(), Name: name, Version: cleanVersion(image.Version.Text)}
	isSpare := spareID.MatchString(version.ID) || spareName.MatchString(name) || image.Status.State == "StandbySpare" || image.Status.State == "Disabled"
	return version, version.Version != "" && !isSpare
}

func (c *controller) listFirmware(ctx context.Context) ([]power.FirmwareVersion, error) {
	var root struct {
		transport.Resource
		UpdateService common.Link
	}
	if err := c.client.Get(ctx, transport.RootPath, &root); err != nil || root.UpdateService == "" {
		return nil, err
	}
	var service struct {
		transport.Resource
		FirmwareInventory common.Link
	}
	if err := c.client.Get(ctx, root.UpdateService.String(), &service); err != nil {
		return nil, err
	}
	all, err := readSection(ctx, c, service.FirmwareInventory, firmwareOf)
	// Dell lists some of its Installed images again as Current.
	return slices.DeleteFunc(slices.Clone(all), func(image power.FirmwareVersion) bool {
		rest, isCurrent := strings.CutPrefix(image.ID, "Current-")
		return isCurrent && slices.ContainsFunc(all, func(other power.FirmwareVersion) bool { return other.ID == "Installed-"+rest })
	}), err
}

// secretAttribute matches the names of passwords and their hashes, which Dell shows.
var secretAttribute = regexp.MustCompile(`(?i)pass(word|wd|phrase)|secret|pwd`)

func (c *controller) listBIOSAttributes(ctx context.Context) (map[string]string, error) {
	var bios biosResource
	if err := c.getIfPresent(ctx, c.last.Bios.String(), &bios); err != nil || bios.Attributes == nil {
		return nil, err
	}
	attributes := map[string]string{}
	for name, value := range bios.Attributes {
		if value.Kind != power.Opaque && !secretAttribute.MatchString(name) {
			attributes[name] = value.Text
		}
	}
	return attributes, nil
}
