package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
)

// site is what one configured provider block gives its resources.
type site struct {
	// unknown is true in a plan for which some provider setting is not yet known.
	unknown bool
	// foreman is nil without a URL, which resources that need only a BMC allow.
	foreman *foreman.Client
	// installer is the only way to a BMC, or to build mode.
	installer *install.Installer
	// The defaults for new records; null if the provider block has none.
	organizationID, locationID types.Int64
	origin                     string // Hooks.Origin: empty outside tests
	// warned holds the notes that this run has shown.
	warned sync.Map
}

// canAsk reports whether servers can be consulted. If not, Read keeps the prior
// state and ModifyPlan leaves its live checks to the apply.
func (s *site) canAsk() bool { return s != nil && !s.unknown }

// client returns the Foreman client, or nil after adding the reason why there is none.
func (s *site) client(diags *diag.Diagnostics) *foreman.Client {
	switch {
	case !s.canAsk():
		diags.Append(settingsNotKnown("Foreman"))
		return nil
	case s.foreman == nil:
		diags.AddError("Foreman's URL is not set", "Set url in the provider block, or "+envURL+" in the environment.")
	}
	return s.foreman
}

func settingsNotKnown(server string) diag.Diagnostic {
	return diag.NewErrorDiagnostic("The provider's settings are not known yet",
		server+" cannot be asked during this plan, because a setting in the provider block depends on something that is still to be applied. "+
			"Apply that first with -target, or give this block a depends_on that names it.")
}

// siteResource is embedded by every resource. Its site is nil during validation.
type siteResource struct{ *site }

func (r *siteResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.site, _ = req.ProviderData.(*site)
}

// siteDataSource is embedded by every data source.
type siteDataSource struct{ *site }

func (d *siteDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.site, _ = req.ProviderData.(*site)
}
