package catalog

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/shared"
)

type settingDataSource struct{ shared.DataSource }

type settingDataSourceModel struct {
	Name        string  `tfsdk:"name"`
	Value       *string `tfsdk:"value"`
	Default     *string `tfsdk:"default"`
	Type        string  `tfsdk:"settings_type"`
	Description string  `tfsdk:"description"`
	Category    string  `tfsdk:"category_name"`
	ReadOnly    bool    `tfsdk:"readonly"`
}

func newSettingDataSource() datasource.DataSource { return &settingDataSource{} }

func (d *settingDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_setting"
}

func (d *settingDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Looks up one of Foreman's global settings.\n\nForeman permissions: `view_settings`.",
		Attributes: map[string]schema.Attribute{
			"name":          schema.StringAttribute{Required: true, MarkdownDescription: "The setting's name, such as `token_duration`."},
			"value":         schema.StringAttribute{Computed: true, MarkdownDescription: "The value, as JSON unless it is a string. Null if it is encrypted."},
			"default":       schema.StringAttribute{Computed: true, MarkdownDescription: "The default, in the same form."},
			"settings_type": schema.StringAttribute{Computed: true, MarkdownDescription: "The value's type, such as `integer`."},
			"description":   schema.StringAttribute{Computed: true, MarkdownDescription: "What the setting does."},
			"category_name": schema.StringAttribute{Computed: true, MarkdownDescription: "The tab on which Foreman shows it."},
			"readonly":      schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether it is fixed in Foreman's `settings.yaml`."},
		},
	}
}

func (d *settingDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var name string
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...)
	client := d.RequireClient(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	setting, err := client.Setting(ctx, name)
	if err != nil {
		shared.AddError(&resp.Diagnostics, fmt.Sprintf("Cannot find setting %q", name), err, nil)
		return
	}
	state := settingDataSourceModel{Name: name, Type: setting.Type, Description: setting.Description, Category: setting.Category, ReadOnly: setting.ReadOnly}
	if !setting.Encrypted {
		state.Value, state.Default = new(setting.Text()), new(setting.DefaultText())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
