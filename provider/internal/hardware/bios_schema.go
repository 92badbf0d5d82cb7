package hardware

import (
	"context"
	"errors"
	"net"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

func bootChoiceAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"mac": schema.StringAttribute{
			Optional: true, Validators: shared.ParsedBy(parseMAC),
			MarkdownDescription: "A network boot through the port with this MAC. PXE is preferred to HTTP and IPv4 to IPv6, unless `name` chooses.",
		},
		"name": schema.StringAttribute{
			Optional: true, Validators: shared.ParsedBy(shared.ParseNotBlank),
			MarkdownDescription: "The entry's name or a part of it, in any letter case, or its reference, such as `Boot0003`. " +
				"The error for one that matches nothing lists the entries.",
		},
	}
}

// namesAnEntry also catches a misspelt key, which Terraform drops.
type namesAnEntry struct{}

func (namesAnEntry) Description(context.Context) string               { return "needs mac or name" }
func (v namesAnEntry) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (namesAnEntry) ValidateObject(_ context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if keys := req.ConfigValue.Attributes(); shared.IsSet(req.ConfigValue) && keys["mac"].IsNull() && keys["name"].IsNull() {
		resp.Diagnostics.AddAttributeError(req.Path, "No boot entry is named", req.Path.String()+" needs mac, name or both. Check the spelling of its keys.")
	}
}

func parseMAC(text string) (string, error) {
	mac, err := net.ParseMAC(text)
	if err != nil || len(mac) != 6 {
		return "", errors.New("write a MAC address, such as 52:54:00:12:34:56")
	}
	return mac.String(), nil
}

func (r *biosResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Keeps a machine's BIOS settings as declared, over Redfish, and leaves all others alone. It stages them and never restarts " +
			"the machine: the next install or `foreman_reboot` applies them, and reads them back. Until then the plan is empty, with a warning. " +
			"Removing a setting, or the resource, changes nothing on the machine. See [Hardware](../guides/hardware.md).\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts`, `edit_hosts` and the four `*_params`.",
		Attributes: map[string]schema.Attribute{
			"bmc":     bmcAttribute(),
			"host_id": schema.Int64Attribute{Optional: true, Validators: shared.ValidID(), MarkdownDescription: hostIDDescription},
			"attributes": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(shared.ParsedBy(shared.ParseNotBlank)...)},
				MarkdownDescription: "Values by the BIOS's own names, which differ between vendors. `bios_attributes` of `foreman_hardware` lists them. " +
					"Each is sent as text, a number or a boolean, like the value that it replaces. Passwords cannot be set.",
			},
			power.SecureBootSetting: schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether UEFI Secure Boot is on."},
			power.BootOrderSetting: schema.ListNestedAttribute{
				Optional: true, Validators: []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: bootChoiceAttributes(), Validators: []validator.Object{namesAnEntry{}}},
				MarkdownDescription: "The entries that the boot order begins with. The others keep their order. " +
					"Many installers put their own entry first, which the next plan shows as a change.",
			},
			"pending": schema.SetAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "What was staged and not in effect at the last reading: names of attributes, `secure_boot` and `boot_first`.",
			},
			"revision": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "A digest of the declared settings, for the `triggers` of a `foreman_reboot`. " +
					"Only an edit of the settings changes it: drift, a rename or a lost state does not.",
			},
			"timeouts": timeouts.Attributes(ctx, timeouts.Opts{
				Create: true, Update: true,
				CreateDescription: "How long staging may take, with the wait for the host's lock. Defaults to `20m`.",
				UpdateDescription: "The same, for an update.",
			}),
		},
	}
}

func (r *biosResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	if validateTarget(ctx, req.Config, &resp.Diagnostics).Address.Protocol == power.IPMI {
		resp.Diagnostics.AddAttributeError(shared.BMCPath.AtName("address"), "BIOS settings need Redfish",
			"IPMI cannot reach them. Set bmc.address to the redfish:// address of the BMC, here and on the machine's build token and reboot.")
	}
}
