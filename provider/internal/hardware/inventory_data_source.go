package hardware

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type inventoryDataSource struct{ shared.DataSource }

var _ datasource.DataSourceWithValidateConfig = (*inventoryDataSource)(nil)

// NewInventoryDataSource returns the foreman_hardware data source.
func NewInventoryDataSource() datasource.DataSource { return &inventoryDataSource{} }

func (d *inventoryDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_hardware"
}

func (d *inventoryDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	validateTarget(ctx, req.Config, &resp.Diagnostics)
}

func (d *inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var model inventoryModel
	diags.Append(req.Config.Get(ctx, &model)...)
	request := model.request(ctx, d.ProviderData, diags)
	if diags.HasError() {
		return
	}
	inventory, err := d.Installer.ReadInventory(ctx, request, chosenSections(model.Sections))
	if err != nil {
		d.Report(diags, nil, err)
		return
	}
	model.fill(inventory)
	diags.Append(resp.State.Set(ctx, model)...)
}

func chosenSections(chosen types.Set) (sections []power.Section) {
	if chosen.IsNull() {
		return power.Sections()
	}
	for _, name := range chosen.Elements() {
		sections = append(sections, shared.Choice[power.Section](shared.ValueAs[types.String](name)))
	}
	return sections
}
