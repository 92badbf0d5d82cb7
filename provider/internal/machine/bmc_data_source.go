package machine

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type bmcDataSource struct{ shared.DataSource }

// NewBMCDataSource returns the foreman_bmc data source.
func NewBMCDataSource() datasource.DataSource { return &bmcDataSource{} }

type bmcDataModel struct {
	BMC             types.Object `tfsdk:"bmc"`
	PowerState      types.String `tfsdk:"power_state"`
	Manufacturer    types.String `tfsdk:"manufacturer"`
	Model           types.String `tfsdk:"model"`
	Serial          types.String `tfsdk:"serial"`
	UUID            types.String `tfsdk:"uuid"`
	FirmwareVersion types.String `tfsdk:"firmware_version"`
	BootMode        types.String `tfsdk:"boot_mode"`
	MACs            []string     `tfsdk:"macs"`
}

func (d *bmcDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_bmc"
}

func (d *bmcDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	// The same shape as on the resources, so that one value serves them all.
	bmc := shared.BMCAttribute()
	bmc.Optional, bmc.Required = false, true
	bmc.MarkdownDescription = "How the BMC is reached, as on the resources. Passwords come only from the provider block."
	bmc.Attributes["address"] = resourceschema.StringAttribute{
		Required: true, Validators: shared.ParsedBy(parseDirectAddress), MarkdownDescription: shared.BMCAddressDescription,
	}
	bmc.Attributes["replaces"] = resourceschema.StringAttribute{Optional: true,
		MarkdownDescription: "Has no effect here, since a data source remembers no machine."}

	reported := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "What a BMC says about its machine. It needs no host and no Foreman, and changes nothing. " +
			"A value that the BMC does not report, or reports as a factory placeholder, is null. A BMC that does not answer fails the plan.",
		Attributes: map[string]schema.Attribute{
			"bmc":          bmc,
			"power_state":  reported("`on`, `off`, or `unknown` while it is changing."),
			"manufacturer": reported("The machine's make."),
			"model":        reported("The machine's model."),
			"serial": reported("The machine's serial number, as `bmc.serial` expects it. " +
				"On a Dell, Redfish gives the board's and not the service tag."),
			"uuid":             reported("The machine's UUID, in lower case."),
			"firmware_version": reported("The version of the BMC's own firmware."),
			"boot_mode":        reported("`uefi` or `legacy`. IPMI does not report it."),
			"macs": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The MAC addresses of the machine's NICs, in lower case and sorted. " +
					"It is empty on IPMI, and some Redfish BMCs list none, or only the built-in ones.",
			},
		},
	}
}

func parseDirectAddress(text string) (power.Address, error) {
	address, err := machine.ParseAddress(text)
	if err == nil && address.Protocol == machine.ViaForeman {
		err = fmt.Errorf("Foreman's BMC proxy tells nothing about a machine: give the BMC's own %s:// or %s:// address", power.Redfish, power.IPMI)
	}
	return address, err
}

func (d *bmcDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var model bmcDataModel
	diags.Append(req.Config.GetAttribute(ctx, shared.BMCPath, &model.BMC)...)
	if !d.IsConfigured() {
		diags.Append(shared.SettingsNotKnown("The BMC"))
		return
	}
	settings := shared.BMCSettings(ctx, model.BMC, diags)
	d.CheckBMCAccount(settings, diags)
	if diags.HasError() {
		return
	}
	state, identity, err := d.Installer.Machines.Describe(ctx, settings)
	if err != nil {
		d.Report(diags, nil, &install.Failure{Summary: "Cannot read BMC " + settings.Address.String(), Err: err})
		return
	}
	orNull := func(text string) types.String {
		if text == "" {
			return types.StringNull()
		}
		return types.StringValue(text)
	}
	model.PowerState, model.BootMode = orNull(string(state)), orNull(string(identity.Firmware))
	model.Manufacturer, model.Model = orNull(identity.Manufacturer), orNull(identity.Model)
	model.Serial, model.UUID, model.FirmwareVersion = orNull(identity.Serial), orNull(identity.UUID), orNull(identity.BMCFirmware)
	model.MACs = append([]string{}, identity.MACs...)
	diags.Append(resp.State.Set(ctx, model)...)
}
