package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/catalog"
)

func catalogResources() []func() resource.Resource {
	return append(catalog.Resources(catalogSite), newSettingResource)
}

func catalogDataSources() []func() datasource.DataSource {
	return append(catalog.DataSources(catalogSite), newSettingDataSource, newStatusDataSource, newHostsDataSource)
}

func catalogSite(providerData any) catalog.Site {
	configured, _ := providerData.(*site)
	lent := catalog.Site{
		CanAsk: configured.canAsk(),
		Client: configured.client,
		AddError: func(diags *diag.Diagnostics, summary string, err error, locate func(string) (path.Path, bool)) {
			addError(diags, summary, err, locate)
		},
	}
	if configured != nil {
		lent.OrganizationID, lent.LocationID = foreman.ID(configured.organizationID.ValueInt64()), foreman.ID(configured.locationID.ValueInt64())
	}
	return lent
}
