package catalog

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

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
			"plugins": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The version of each plugin, by name. Null, with a warning, if the account may not view plugins.",
			},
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
		resp.Diagnostics.AddWarning("Cannot list Foreman's plugins", shared.Explain(err))
	case err != nil:
		shared.AddError(&resp.Diagnostics, "Cannot list Foreman's plugins", err, nil)
		return
	default:
		state.Plugins = map[string]string{}
		for _, plugin := range plugins {
			state.Plugins[string(plugin.Name)] = plugin.Version
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
