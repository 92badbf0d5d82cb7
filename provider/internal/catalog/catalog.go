// Package catalog offers the records that hosts are built from, such as domains,
// templates and host groups, as resources and data sources.
//
// Their life cycle is written once. A kind (kind_*.go) only lists its fields and
// its oddities, and each type of field knows how to compare, read and write itself.
//
// One rule holds for every field: the state holds what the configuration declares.
// What it never declared belongs to others, and what it stops declaring is cleared.
package catalog

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
)

var kinds = []*kind{
	architecture, computeProfile, computeResource, defaultTemplate, domain, globalParameter,
	hostgroup, httpProxy, image, location, medium, model, operatingSystem, organization,
	parameter, partitionTable, provisioningTemplate, realm, smartProxy, subnet,
	templateInput, templateKind, user, usergroup,
}

// Site is what a configured provider block gives the catalog.
type Site struct {
	// CanAsk is false in a plan for which the provider's settings are not yet known.
	CanAsk bool
	// Client returns nil after adding the reason why there is none.
	Client func(*diag.Diagnostics) *foreman.Client
	// AddError turns an error into diagnostics, on the attributes that locate finds.
	AddError func(diags *diag.Diagnostics, summary string, err error, locate func(key string) (path.Path, bool))
	// The defaults for new records; zero if there are none.
	OrganizationID, LocationID foreman.ID
}

// Connect finds the Site in what the provider's Configure returned, or in nil.
type Connect func(providerData any) Site

// Resources returns a resource for each kind that can be written.
func Resources(connect Connect) (all []func() resource.Resource) {
	for _, k := range kinds {
		if !k.lookupOnly {
			all = append(all, func() resource.Resource { return &recordResource{kind: k, connect: connect} })
		}
	}
	return all
}

// DataSources returns a data source for each kind.
func DataSources(connect Connect) (all []func() datasource.DataSource) {
	for _, k := range kinds {
		all = append(all, func() datasource.DataSource { return &recordDataSource{kind: k, connect: connect} })
	}
	return all
}
