package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

type settingDataSource struct{ shared.DataSource }

type settingLookupModel struct {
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
			"value":         schema.StringAttribute{Computed: true, MarkdownDescription: "The value, as JSON unless it is a string. Null if the setting is encrypted."},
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
	state := settingLookupModel{Name: name, Type: setting.Type, Description: setting.Description, Category: setting.Category, ReadOnly: setting.ReadOnly}
	if !setting.Encrypted {
		state.Value, state.Default = new(setting.Text()), new(setting.DefaultText())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

type statusDataSource struct{ shared.DataSource }

type statusModel struct {
	Version string            `tfsdk:"version"`
	Plugins map[string]string `tfsdk:"plugins"`
}

func newStatusDataSource() datasource.DataSource { return &statusDataSource{} }

func (d *statusDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_status"
}

func (d *statusDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Foreman's version and plugins.\n\nForeman permissions: `view_plugins`, for `plugins` only.",
		Attributes: map[string]schema.Attribute{
			"version": schema.StringAttribute{Computed: true, MarkdownDescription: "The version, such as `3.12.0`. It may end in a suffix such as `-rc1`."},
			"plugins": schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The version of each plugin, by name. Null, with a warning, if the account may not view plugins."},
		},
	}
}

func (d *statusDataSource) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	client := d.RequireClient(&resp.Diagnostics)
	if client == nil {
		return
	}
	status, err := client.Status(ctx)
	if err != nil {
		shared.AddError(&resp.Diagnostics, "Cannot read Foreman's status", err, nil)
		return
	}
	state := statusModel{Version: status.Version}
	switch plugins, err := client.Plugins(ctx); {
	case errors.Is(err, foreman.ErrForbidden):
		resp.Diagnostics.AddWarning("Foreman's plugins are not known", shared.Explain(err))
	case err != nil:
		shared.AddError(&resp.Diagnostics, "Cannot list Foreman's plugins", err, nil)
		return
	default:
		state.Plugins = map[string]string{}
		for _, plugin := range plugins {
			state.Plugins[plugin.Name] = plugin.Version
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
