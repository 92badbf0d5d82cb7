package shared

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
)

// RequirePlugin adds an error if Foreman lacks the plugin that a type needs. It passes an empty name, and a provider with no client yet.
func (p *ProviderData) RequirePlugin(ctx context.Context, plugin foreman.PluginName, typeName string, diags *diag.Diagnostics) {
	if plugin == "" || !p.IsConfigured() || p.Foreman == nil {
		return
	}
	_, err := p.Foreman.Plugin(ctx, plugin)
	switch {
	case errors.Is(err, foreman.ErrNoPlugin):
		diags.AddError(typeName+" needs the "+string(plugin)+" plugin",
			"The Foreman at "+p.Foreman.BaseAddress()+" does not have it. Install the plugin, or correct the provider's url.")
	case err != nil:
		AddError(diags, "Cannot tell whether Foreman has the "+string(plugin)+" plugin", err, nil)
	}
}
