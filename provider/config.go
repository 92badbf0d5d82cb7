package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

// providerModel is the provider block.
type providerModel struct {
	foremanSettings
	bmcSettings
}

func (p *foremanProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	attributes := foremanAttributes()
	maps.Copy(attributes, signInAttributes())
	maps.Copy(attributes, bmcAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Takes servers from cabled to installed: host records in Foreman, power and network boot through each machine's BMC.",
		Attributes:          attributes,
	}
}

func (p *foremanProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	p.data = p.newProviderData(ctx, req.Config, &resp.Diagnostics)
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData = p.data, p.data, p.data
	resp.ListResourceData, resp.ActionData = p.data, p.data
}

func (p *foremanProvider) newProviderData(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) *shared.ProviderData {
	if !config.Raw.IsFullyKnown() {
		return &shared.ProviderData{Unknown: true}
	}
	var model providerModel
	diags.Append(config.Get(ctx, &model)...)
	if diags.HasError() {
		return nil
	}
	client := model.foremanClient(p.version, p.hooks, diags)
	var hostClient *hosts.Client
	if client != nil {
		hostClient = hosts.New(client)
	}
	return &shared.ProviderData{
		Foreman: client, Hosts: hostClient, Installer: model.installer(hostClient, p.hooks, diags), Origin: p.hooks.Origin,
		OrganizationID: model.OrganizationID, LocationID: model.LocationID,
	}
}
