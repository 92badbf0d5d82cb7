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
)

// EnvURL gives the url that the provider block leaves out.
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
	// warned holds the notes that this run has shown.
	warned sync.Map
}

// IsConfigured reports whether servers can be consulted. If not, Read keeps the prior
// state and ModifyPlan leaves its live checks to the apply.
func (s *ProviderData) IsConfigured() bool { return s != nil && !s.Unknown }

// RequireClient returns the Foreman client, or nil after adding the reason why there is none.
func (s *ProviderData) RequireClient(diags *diag.Diagnostics) *foreman.Client {
	switch {
	case !s.IsConfigured():
		diags.Append(SettingsNotKnown("Foreman"))
		return nil
	case s.Foreman == nil:
		diags.AddError("Foreman's URL is not set", "Set url in the provider block, or "+EnvURL+" in the environment.")
	}
	return s.Foreman
}

// RequireHosts is RequireClient for the client that reads and writes hosts.
func (s *ProviderData) RequireHosts(diags *diag.Diagnostics) *hosts.Client {
	if s.RequireClient(diags) == nil {
		return nil
	}
	return s.Hosts
}

func SettingsNotKnown(server string) diag.Diagnostic {
	return diag.NewErrorDiagnostic("The provider's settings are not known yet",
		server+" cannot be asked during this plan, because a setting in the provider block depends on something that is still to be applied. "+
			"Apply that first with -target, or give this block a depends_on that names it.")
}

// Resource is embedded by every resource. Its site is nil during validation.
type Resource struct{ *ProviderData }

func (r *Resource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.ProviderData, _ = req.ProviderData.(*ProviderData)
}

// DataSource is embedded by every data source.
type DataSource struct{ *ProviderData }

func (d *DataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.ProviderData, _ = req.ProviderData.(*ProviderData)
}
