package provider

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-foreman/foreman"
)

const envURL = "FOREMAN_SERVER_URL"

func configureSite(ctx context.Context, config tfsdk.Config, version string, hooks Hooks, diags *diag.Diagnostics) *site {
	if !config.Raw.IsFullyKnown() {
		return &site{unknown: true}
	}
	var model providerModel
	if diags.Append(config.Get(ctx, &model)...); diags.HasError() {
		return nil
	}
	client := model.foremanClient(version, hooks, diags)
	return &site{
		foreman: client, installer: model.installer(client, hooks), origin: hooks.Origin,
		organizationID: model.OrganizationID, locationID: model.LocationID,
	}
}

func (m providerModel) foremanClient(version string, hooks Hooks, diags *diag.Diagnostics) *foreman.Client {
	address := cmp.Or(m.URL.ValueString(), os.Getenv(envURL))
	if address == "" {
		return nil
	}
	base, err := foreman.ParseURL(address)
	if err != nil {
		diags.AddAttributeError(path.Root("url"), "Invalid "+envURL, sentence(err.Error()))
		return nil
	}
	config := foreman.Config{
		URL:           base,
		RootCAs:       validated(m.CACertificate, parseCertificates),
		Insecure:      m.Insecure.ValueBool(),
		Proxy:         validated(m.Proxy, parseProxy),
		Timeout:       validated(m.RequestTimeout, parseDuration),
		MaxConcurrent: int(m.MaxConcurrentRequests.ValueInt64()),
		UserAgent:     "terraform-provider-foreman/" + version,
		Observe:       logRequest,
		Transport:     hooks.Transport,
	}
	m.signIn(&config, diags)
	return foreman.New(config)
}

func logRequest(ctx context.Context, method, path string, status int, took time.Duration) {
	tflog.Debug(ctx, "Foreman request", map[string]any{"method": method, "path": path, "status": status, "duration": took.String()})
}
