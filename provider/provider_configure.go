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
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

func configureSite(ctx context.Context, config tfsdk.Config, version string, hooks Hooks, diags *diag.Diagnostics) *shared.ProviderData {
	if !config.Raw.IsFullyKnown() {
		return &shared.ProviderData{Unknown: true}
	}
	var model providerModel
	if diags.Append(config.Get(ctx, &model)...); diags.HasError() {
		return nil
	}
	client := model.foremanClient(version, hooks, diags)
	var hostClient *hosts.Client
	if client != nil {
		hostClient = hosts.New(client)
	}
	return &shared.ProviderData{
		Foreman: client, Hosts: hostClient, Installer: model.installer(hostClient, hooks), Origin: hooks.Origin,
		OrganizationID: model.OrganizationID, LocationID: model.LocationID,
	}
}

func (m providerModel) foremanClient(version string, hooks Hooks, diags *diag.Diagnostics) *foreman.Client {
	address := cmp.Or(m.URL.ValueString(), os.Getenv(shared.EnvURL))
	if address == "" {
		return nil
	}
	base, err := foreman.ParseURL(address)
	if err != nil {
		diags.AddAttributeError(path.Root("url"), "Invalid "+shared.EnvURL, shared.Sentence(err.Error()))
		return nil
	}
	config := foreman.Config{
		URL:           base,
		RootCAs:       shared.Validated(m.CACertificate, shared.ParseCertificates),
		Insecure:      m.Insecure.ValueBool(),
		Proxy:         shared.Validated(m.Proxy, shared.ParseProxy),
		Timeout:       shared.Validated(m.RequestTimeout, shared.ParseDuration),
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
