// Command idle is a provider that has the real one's schemas and does nothing.
// What a plan costs on it is the cost of the CLI and of the plugin framework.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/internal/serve"
	foreman "terraform-provider-foreman/provider"
)

func main() {
	if err := serve.Provider("terraform.local/metal/foreman", idleProvider{foreman.New("idle")()}, false); err != nil {
		log.Fatal(err)
	}
}

// Embedding the narrowest interfaces hides the real validation and planning.
type (
	idleProvider   struct{ provider.Provider }
	idleResource   struct{ resource.Resource }
	idleDataSource struct{ datasource.DataSource }

	identifiedResource struct {
		idleResource
		actual resource.ResourceWithIdentity
	}
)

func (idleProvider) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {
}

func (p idleProvider) Resources(ctx context.Context) (all []func() resource.Resource) {
	for _, build := range p.Provider.Resources(ctx) {
		all = append(all, func() resource.Resource {
			built := build()
			if identified, ok := built.(resource.ResourceWithIdentity); ok {
				return identifiedResource{idleResource{built}, identified}
			}
			return idleResource{built}
		})
	}
	return all
}

func (p idleProvider) DataSources(ctx context.Context) (all []func() datasource.DataSource) {
	for _, build := range p.Provider.DataSources(ctx) {
		var about datasource.MetadataResponse
		build().Metadata(ctx, datasource.MetadataRequest{ProviderTypeName: "foreman"}, &about)
		// It asks no server, and the rack module needs its results.
		if about.TypeName == "foreman_addresses" {
			all = append(all, build)
			continue
		}
		all = append(all, func() datasource.DataSource { return idleDataSource{build()} })
	}
	return all
}

func (idleResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (r identifiedResource) IdentitySchema(ctx context.Context, req resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	r.actual.IdentitySchema(ctx, req, resp)
}

// Read sets the identity, which the framework demands even of a CLI that stores none.
func (identifiedResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var id int64
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("id"), &id)...)
	resp.Diagnostics.Append(resp.Identity.SetAttribute(ctx, path.Root("id"), id)...)
}

// Read gives every lookup the id in IDLE_LOOKUP_ID.
func (idleDataSource) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	id, err := strconv.ParseInt(os.Getenv("IDLE_LOOKUP_ID"), 10, 64)
	if err != nil {
		resp.Diagnostics.AddError("IDLE_LOOKUP_ID is not a number", err.Error())
	}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), id)...)
}
