package shared

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/keyed"
)

// EnvURL is the default for the provider's url.
const EnvURL = "FOREMAN_SERVER_URL"

// ProviderData is what one configured provider block gives its resources.
type ProviderData struct {
	// Unknown is true in a plan for which some provider setting is not yet known.
	Unknown bool
	// Foreman is nil without a URL, which resources that need only a BMC allow.
	Foreman *foreman.Client
	// Hosts wraps Foreman, and is the only way to read or write a host. It is nil if Foreman is.
	Hosts *hosts.Client
	// Installer is the only way to a BMC, or to build mode.
	Installer *install.Installer
	// The defaults for new records; null if the provider block has none.
	OrganizationID, LocationID types.Int64
	Origin                     string // Hooks.Origin: empty outside tests
	// LinkLocks orders the writes that affect links between records, by collection. See package record.
	LinkLocks keyed.RWLocks[string]
	// warned holds the warnings that this run has shown.
	warned sync.Map
}

// IsConfigured reports whether the provider can send requests. If not, Read keeps the prior
// state and ModifyPlan leaves its live checks to the apply.
func (p *ProviderData) IsConfigured() bool { return p != nil && !p.Unknown }

// RequireClient returns the Foreman client, or nil after adding the reason why there is none.
func (p *ProviderData) RequireClient(diags *diag.Diagnostics) *foreman.Client {
	switch {
	case !p.IsConfigured():
		diags.Append(SettingsNotKnown("Foreman"))
		return nil
	case p.Foreman == nil:
		diags.AddError("Foreman's URL is not set", "Set url in the provider block, or "+EnvURL+" in the environment.")
	}
	return p.Foreman
}

// RequireHosts is RequireClient for the client that reads and writes hosts.
func (p *ProviderData) RequireHosts(diags *diag.Diagnostics) *hosts.Client {
	if p.RequireClient(diags) == nil {
		return nil
	}
	return p.Hosts
}

// SettingsNotKnown is the error for a read that needs a server while IsConfigured is false.
func SettingsNotKnown(server string) diag.Diagnostic {
	return diag.NewErrorDiagnostic("The provider's settings are not known yet",
		server+" cannot be contacted during this plan, because a setting in the provider block depends on something that has not been applied yet. "+
			"Apply that first with -target, or give this block a depends_on that names it.")
}

// Resource is embedded by every resource. Its ProviderData is nil during validation.
type Resource struct{ *ProviderData }

func (r *Resource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.ProviderData, _ = req.ProviderData.(*ProviderData)
}

// DataSource is embedded by every data source.
type DataSource struct{ *ProviderData }

func (d *DataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.ProviderData, _ = req.ProviderData.(*ProviderData)
}
