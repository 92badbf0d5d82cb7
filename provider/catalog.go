package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/catalog"
	"terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/shared"
)

func catalogResources() []func() resource.Resource {
	return append(catalog.Resources(catalogSite), newSettingResource)
}

func catalogDataSources() []func() datasource.DataSource {
	return append(catalog.DataSources(catalogSite), newSettingDataSource, newStatusDataSource, host.NewSearchDataSource)
}

func catalogSite(providerData any) catalog.Site {
	configured, _ := providerData.(*shared.ProviderData)
	lent := catalog.Site{
		CanAsk: configured.IsConfigured(),
		Client: configured.RequireClient,
		AddError: func(diags *diag.Diagnostics, summary string, err error, locate func(string) (path.Path, bool)) {
			shared.AddError(diags, summary, err, locate)
		},
	}
	if configured != nil {
		lent.OrganizationID, lent.LocationID = foreman.ID(configured.OrganizationID.ValueInt64()), foreman.ID(configured.LocationID.ValueInt64())
	}
	return lent
}
