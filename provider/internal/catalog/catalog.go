// Package catalog declares the records that hosts are built from, such as domains, templates and
// host groups. Package record turns each declaration (kind_*.go) into a resource and a data source.
//
// Settings and Foreman's status are not records, so they are written out in files of their own.
package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/provider/internal/record"
)

var kinds = []*record.Kind{
	ansibleRole, architecture, computeProfile, computeResource, defaultTemplate, domain, globalParameter,
	hostgroup, httpProxy, image, location, medium, model, operatingSystem, organization,
	parameter, partitionTable, provisioningTemplate, realm, smartProxy, subnet,
	templateInput, templateKind, user, usergroup,
}

// Resources returns the catalog's resources.
func Resources() []func() resource.Resource {
	return append(record.Resources(kinds), newSettingResource)
}

// DataSources returns the catalog's data sources.
func DataSources() []func() datasource.DataSource {
	return append(record.DataSources(kinds), newSettingDataSource, newStatusDataSource)
}
