package inventory

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/inventory"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type addressesDataSource struct{}

// NewAddressesDataSource returns the foreman_addresses data source.
func NewAddressesDataSource() datasource.DataSource { return addressesDataSource{} }

type addressesModel struct {
	Name            types.String `tfsdk:"name"`
	TypedMAC        types.String `tfsdk:"typed_mac"`
	TypedBMCAddress types.String `tfsdk:"typed_bmc_address"`
	BMCProtocol     types.String `tfsdk:"bmc_protocol"`
	MAC             types.String `tfsdk:"mac"`
	BMCAddress      types.String `tfsdk:"bmc_address"`
	BMCKey          types.String `tfsdk:"bmc_key"`
}

func (addressesDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_addresses"
}

func (addressesDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Brings one machine's MAC and BMC address, as people type them, to the form that the resources take. " +
			"`modules/rack` uses it. It asks no server.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, MarkdownDescription: "The machine's name, for errors."},
			"typed_mac": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Such as `00-00-5E-00-53-01`, `0000.5e00.5301`, `00005E005301` or `0:0:5e:0:53:1`.",
			},
			"typed_bmc_address": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "A `bmc.address`, a bare name or IP address, `192.0.2.11/24`, `192.000.002.011`, or a browser's URL. " +
					"Port 623 implies IPMI. Port 443, `https://` and a path under `/redfish/` imply Redfish. " +
					"`http://` means `redfish+http://`, which sends the password unencrypted.",
			},
			"bmc_protocol": schema.StringAttribute{
				Optional: true, Validators: shared.OneOf(power.IPMI, power.Redfish, power.RedfishHTTP),
				MarkdownDescription: "The protocol of an address that implies none: `ipmi` (the default), `redfish` or `redfish+http`.",
			},
			"mac":         schema.StringAttribute{Computed: true, MarkdownDescription: "The MAC as Foreman stores it."},
			"bmc_address": schema.StringAttribute{Computed: true, MarkdownDescription: "The address for `bmc.address`."},
			"bmc_key": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "Equal for two addresses of one machine, whatever their protocol. Null for `foreman://`.",
			},
		},
	}
}

func (addressesDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var model addressesModel
	diags.Append(req.Config.Get(ctx, &model)...)
	if !model.TypedMAC.IsNull() {
		mac, err := inventory.ParseMAC(model.TypedMAC.ValueString())
		if err != nil {
			diags.AddAttributeError(path.Root("typed_mac"), "Invalid MAC address of "+model.Name.ValueString(), shared.Sentence(err.Error()))
		}
		model.MAC = types.StringValue(mac)
	}
	if !model.TypedBMCAddress.IsNull() {
		address, err := inventory.ParseBMC(model.TypedBMCAddress.ValueString(), cmp.Or(shared.Choice[power.Protocol](model.BMCProtocol), power.IPMI))
		if err != nil {
			diags.AddAttributeError(path.Root("typed_bmc_address"), "Invalid BMC address of "+model.Name.ValueString(), shared.Sentence(err.Error()))
		}
		model.BMCAddress, model.BMCKey = types.StringValue(address.String()), shared.StringOrNull(inventory.BMCKey(address))
	}
	if !diags.HasError() {
		diags.Append(resp.State.Set(ctx, model)...)
	}
}
