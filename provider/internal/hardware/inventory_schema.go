package hardware

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

func text(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func number(description string) schema.Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
}

func section(description string, attributes map[string]schema.Attribute) schema.Attribute {
	attributes["id"] = text("The BMC's id for it.")
	return schema.ListNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

// partsSection is a section whose members have a health.
func partsSection(description string, attributes map[string]schema.Attribute) schema.Attribute {
	attributes["health"] = text("`ok`, `warning` or `critical`.")
	return section(description, attributes)
}

func (d *inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A machine's parts, firmware versions, health and recent events, as its BMC reports them. It changes nothing. " +
			"A value or a section that the BMC lacks is null. IPMI has only the machine's names, its firmware versions, faults and events. " +
			"See [Hardware](../guides/hardware.md).",
		Attributes: map[string]schema.Attribute{
			"bmc":     bmcAttribute(),
			"host_id": schema.Int64Attribute{Optional: true, Validators: shared.ValidID(), MarkdownDescription: hostIDDescription},
			"sections": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Set{
					setvalidator.NoNullValues(), setvalidator.ValueStringsAre(shared.OneOf(append(power.Sections(), power.SectionBIOSAttributes)...)...),
				},
				MarkdownDescription: "The sections to read, of `processors`, `memory`, `drives`, `volumes`, `nics`, `firmware`, `events` and " +
					"`bios_attributes`. The others are null. Defaults to all but the last, which can take hundreds of requests in every plan. " +
					"`[]` reads only the attributes that are no section.",
			},
			"bios_attributes": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The BIOS settings in effect, by the names that `foreman_bios` takes. Passwords are left out.",
			},
			"manufacturer": text("The machine's make."),
			"model":        text("The machine's model."),
			"serial":       text("The machine's serial number, as `bmc.serial` expects it."),
			"sku":          text("The machine's SKU. On a Dell, that is the service tag."),
			"uuid":         text("The machine's UUID, in lower case."),
			"bios_version": text("The version of the BIOS, in the vendor's own form."),
			"bmc_version":  text("The version of the BMC's firmware, in the vendor's own form."),
			"health": text("`ok`, `warning` or `critical`, for the machine and its parts. " +
				"Over IPMI it is `critical` for a power, fan or drive fault, and otherwise null."),
			"processor_count": number("The number of CPUs."),
			"processor_model": text("The model of the CPUs."),
			"memory_gib":      schema.Float64Attribute{Computed: true, MarkdownDescription: "The total memory, in GiB."},
			"processors": partsSection("The CPUs and accelerators.", map[string]schema.Attribute{
				"type":          text("Such as `CPU` or `GPU`."),
				"model":         text("The model."),
				"cores":         number("The number of cores."),
				"threads":       number("The number of threads."),
				"max_speed_mhz": number("The highest clock speed."),
			}),
			"memory": partsSection("The memory modules, without empty slots.", map[string]schema.Attribute{
				"slot":         text("The slot's label."),
				"type":         text("Such as `DDR5`."),
				"manufacturer": text("The make."),
				"part_number":  text("The part number."),
				"serial":       text("The serial number."),
				"capacity_mib": number("The size, in MiB."),
				"speed_mhz":    number("The speed that it runs at."),
			}),
			"drives": partsSection("The physical disks that the BMC can see, without empty bays.", map[string]schema.Attribute{
				"controller":       text("The id of its controller. A drive's `id` is unique only there."),
				"name":             text("The BMC's name for it."),
				"model":            text("The model."),
				"serial":           text("The serial number."),
				"media_type":       text("`HDD` or `SSD`."),
				"protocol":         text("Such as `SAS` or `NVMe`."),
				"firmware_version": text("The version of its firmware."),
				"capacity_bytes":   number("The size."),
			}),
			"volumes": partsSection("The RAID volumes.", map[string]schema.Attribute{
				"controller":     text("The id of its controller."),
				"name":           text("The volume's name."),
				"raid_type":      text("Such as `RAID1`."),
				"capacity_bytes": number("The size."),
				"drive_ids":      schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The `id` of each of its drives."},
			}),
			"nics": partsSection("The network ports. Some BMCs list only the built-in ones.", map[string]schema.Attribute{
				"name":       text("The BMC's name for it."),
				"mac":        text("The MAC address, in lower case."),
				"link_up":    schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether it has a link."},
				"speed_mbps": number("The speed of the link."),
			}),
			"firmware": section("The firmware that each part runs. Backup, staged and previous copies are left out.", map[string]schema.Attribute{
				"name":    text("The BMC's name for it. Parts of one kind can share it."),
				"version": text("The version, in the vendor's own form."),
			}),
			"events": section(fmt.Sprintf("The last %d entries of the event log, oldest first.", machine.InventoryEvents), map[string]schema.Attribute{
				"time":    text("When it was logged, in RFC 3339, by the BMC's clock."),
				"message": text("What happened."),
				"fault":   schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether it reports a critical fault, or a boot that failed."},
			}),
		},
	}
}
