// Package provider has the provider block and the list of resources. Each family of
// resources is a package under internal/.
//
// provider.go has the list. config.go assembles the provider block from the config_TOPIC.go
// files, each of which has one group of arguments: their model, their schema and what they configure.
package provider

import (
	"context"
	"net/http"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/bmcaccount"
	"terraform-provider-foreman/provider/internal/build"
	"terraform-provider-foreman/provider/internal/catalog"
	"terraform-provider-foreman/provider/internal/discovery"
	"terraform-provider-foreman/provider/internal/execution"
	"terraform-provider-foreman/provider/internal/hardware"
	"terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/inventory"
	"terraform-provider-foreman/provider/internal/katello"
	"terraform-provider-foreman/provider/internal/machine"
	"terraform-provider-foreman/provider/internal/puppet"
	"terraform-provider-foreman/provider/internal/record"
	"terraform-provider-foreman/provider/internal/registration"
	"terraform-provider-foreman/provider/internal/shared"
	"terraform-provider-foreman/provider/internal/webhooks"
	"terraform-provider-foreman/provider/internal/wipe"
)

// New returns the provider's constructor.
func New(version string) func() provider.Provider {
	return NewWithHooks(version, Hooks{})
}

// Hooks let a test run the provider in memory. A zero field changes nothing.
type Hooks struct {
	// Transport replaces the network between the provider and Foreman.
	Transport http.RoundTripper
	// Dial replaces the IPMI and Redfish drivers.
	Dial func(context.Context, power.Endpoint) (power.Controller, error)
	// RunCommand replaces the programs that a configuration names. Each variable is NAME=value.
	RunCommand func(ctx context.Context, arguments, variables []string) error
	// Origin replaces the working directory and the CLI workspace, which tell one state from another.
	Origin string
}

// NewWithHooks is New for a test.
func NewWithHooks(version string, hooks Hooks) func() provider.Provider {
	return func() provider.Provider { return &foremanProvider{version: version, hooks: hooks} }
}

type foremanProvider struct {
	version string
	hooks   Hooks
	// data is nil until the provider is configured.
	data *shared.ProviderData
}

func (p *foremanProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "foreman", p.version
}

// Close ends the work that the provider does in the background. It is called once the CLI has finished.
func (p *foremanProvider) Close() error {
	if p.data.IsConfigured() {
		p.data.Installer.Close()
	}
	return nil
}

// pluginKinds are the records of the plugins other than Katello.
var pluginKinds = slices.Concat(discovery.Kinds, execution.Kinds, puppet.Kinds, webhooks.Kinds)

func (p *foremanProvider) Resources(context.Context) []func() resource.Resource {
	return append(slices.Concat(catalog.Resources(), katello.Resources(), record.Resources(pluginKinds)),
		host.NewResource,
		build.NewTokenResource, build.NewReadyResource, build.NewReadySetResource,
		machine.NewPowerStateResource, machine.NewRebootResource, hardware.NewBIOSResource, wipe.NewResource, bmcaccount.NewResource,
		registration.NewHostResource, registration.NewCommandResource,
		execution.NewJobResource,
	)
}

func (p *foremanProvider) DataSources(context.Context) []func() datasource.DataSource {
	return append(slices.Concat(catalog.DataSources(), katello.DataSources(), record.DataSources(pluginKinds)),
		host.NewDataSource, host.NewSearchDataSource,
		machine.NewBMCDataSource, hardware.NewInventoryDataSource,
		inventory.NewDataSource, inventory.NewAddressesDataSource,
	)
}

func (p *foremanProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{registration.NewCommandEphemeral}
}

func (p *foremanProvider) Actions(context.Context) []func() action.Action {
	return append(katello.Actions(), machine.NewRebootAction, execution.NewJobAction)
}

func (p *foremanProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{host.NewListResource}
}

var (
	_ provider.ProviderWithActions       = (*foremanProvider)(nil)
	_ provider.ProviderWithListResources = (*foremanProvider)(nil)
)
