package wipe

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

var diskAttributes = map[string]schema.Attribute{
	"name":       schema.StringAttribute{Computed: true, MarkdownDescription: "The name that Linux or the BMC gave the disk."},
	"serial":     schema.StringAttribute{Computed: true, MarkdownDescription: "The disk's serial number, if it has one."},
	"size_bytes": schema.Int64Attribute{Computed: true, MarkdownDescription: "The disk's size."},
	"method": schema.StringAttribute{Computed: true,
		MarkdownDescription: "`nvme-format`, `ata-sanitize`, `ata-secure-erase`, `scsi-sanitize`, `overwrite` or `redfish-secure-erase`."},
}

func (r *wipeResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Erases every local disk of a machine, once for each value of `triggers`, and waits for that. The machine is left off and " +
			"counts as blank, so a build token installs it with no consent, until it is used again. " +
			"**Creating the resource erases. Destroying it does nothing.** " +
			"A wipe counts towards `max_reinstalls`. The [hardware guide](../guides/hardware.md#wiping-the-disks) has the set-up.\n\n" +
			"Foreman permissions: `view_hosts`, `edit_hosts`, the four `*_params`, `view_facts` and `view_audit_logs`; " +
			"with `method = \"network\"`, also `view_operatingsystems` and `view_provisioning_templates`.",
		Attributes: map[string]schema.Attribute{
			"host_id": schema.Int64Attribute{Required: true, Validators: shared.ValidID(),
				MarkdownDescription: "The machine's host, on which the wipe is recorded. Changing it erases nothing."},
			"allow_erase": schema.StringAttribute{Required: true, Validators: shared.ParsedBy(shared.ParseNotBlank),
				MarkdownDescription: "The consent: the machine's serial number. Take it from your inventory, not from a data source. " +
					"A BMC that reports another, or none, is refused."},
			"triggers": schema.MapAttribute{Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Any values. Each new one asks for one wipe. A value that the machine has had before never erases it again."},
			"method": shared.ChoiceAttribute("`network` boots the wipe script through Foreman, and suits any BMC. "+
				"`redfish` has the BMC run `SecureErase` on each drive, and is refused unless every drive has it.", marker.WipeByScript, marker.WipeByRedfish),
			"operatingsystem_id": schema.Int64Attribute{Optional: true, Validators: shared.ValidID(),
				MarkdownDescription: "For `method = \"network\"`: the output of `modules/wipe`. The host has this operating system only during the wipe."},
			"boot_mode": schema.StringAttribute{Optional: true, Validators: shared.OneOf(power.UEFI, power.Legacy),
				MarkdownDescription: "`uefi` or `legacy`, as for a build token."},
			"bmc":          shared.BMCAttribute(),
			"shutdown":     shared.ShutdownAttribute(power.Force, power.Graceful, power.GracefulThenForce),
			"grace_period": shared.GracePeriodAttribute(),
			"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
				Create: true, Update: true,
				CreateDescription: "How long the erasing may take. Defaults to `72h`, since a large hard disk takes days. " +
					"After that a script goes on, and the next apply waits for it again.",
				UpdateDescription: "The same, for a change of `triggers`.",
			}),

			"id":       schema.StringAttribute{Computed: true, MarkdownDescription: "Names this wipe."},
			"wiped_at": schema.StringAttribute{Computed: true, MarkdownDescription: "When the wipe was seen to have succeeded, in RFC 3339 form."},
			"disks": schema.ListNestedAttribute{Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: diskAttributes},
				MarkdownDescription: "The disks that were erased."},
			"status": schema.StringAttribute{Computed: true,
				MarkdownDescription: "As of the last refresh: `blank`, `used` (the host's record shows a later use) " +
					"or `unknown` (it no longer shows this wipe)."},
			"last_install": schema.StringAttribute{Computed: true,
				MarkdownDescription: "Foreman's install time of the system that is erased, or `never`. If it changes after the plan, the apply stops."},
			"disruption": shared.DisruptionAttribute("erase the machine"),
			"on_apply": schema.StringAttribute{Computed: true,
				MarkdownDescription: "The worst that applying the plan can do to the machine, in words. Unlike a warning, it is kept in a saved plan."},
		},
	}
}

func (r *wipeResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	diags := &resp.Diagnostics
	var config wipeModel
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() || config.Method.IsUnknown() {
		return
	}
	invalid := func(attribute, detail string) {
		diags.AddAttributeError(path.Root(attribute), "Invalid wipe settings", detail)
	}
	byBMC := shared.Choice[marker.WipeMethod](config.Method) == marker.WipeByRedfish
	protocol := shared.BMCSettings(ctx, config.BMC, diags).Address.Protocol
	switch {
	case protocol == machine.ViaForeman:
		invalid("bmc", "A wipe needs the machine's serial number, which foreman:// does not give. Use an ipmi:// or redfish:// address.")
	case !byBMC && config.OperatingSystemID.IsNull():
		invalid("operatingsystem_id", `method = "network" needs the operating system that boots the wipe script. Set it to the output of modules/wipe.`)
	case byBMC && protocol == power.IPMI:
		invalid("method", `IPMI cannot erase a drive. Use a redfish:// address, or method = "network".`)
	case byBMC && shared.IsSet(config.OperatingSystemID):
		invalid("operatingsystem_id", `method = "redfish" boots nothing, so operatingsystem_id would have no effect. Remove one of them.`)
	case byBMC && shared.IsSet(config.BootMode):
		invalid("boot_mode", `method = "redfish" boots nothing, so boot_mode would have no effect. Remove one of them.`)
	}
}
