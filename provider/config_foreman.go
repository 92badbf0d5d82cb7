package provider

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// foremanSettings are the arguments for the connection to Foreman.
type foremanSettings struct {
	URL                   types.String `tfsdk:"url"`
	CACertificate         types.String `tfsdk:"ca_certificate"`
	Insecure              types.Bool   `tfsdk:"insecure"`
	Proxy                 types.String `tfsdk:"proxy"`
	RequestTimeout        types.String `tfsdk:"request_timeout"`
	MaxConcurrentRequests types.Int64  `tfsdk:"max_concurrent_requests"`
	OrganizationID        types.Int64  `tfsdk:"organization_id"`
	LocationID            types.Int64  `tfsdk:"location_id"`
	signInSettings
}

func foremanAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"url": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "Foreman's URL, with its path if it is served under one. Defaults to `" + shared.EnvURL + "`.",
			Validators:          shared.ParsedBy(foreman.ParseURL),
		},
		"ca_certificate": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "PEM certificates to trust for Foreman, in place of the system's. They do not apply to BMCs.",
			Validators:          append(shared.ParsedBy(shared.ParseCertificates), shared.NotWithInsecure{}),
		},
		"insecure": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Accept any certificate from Foreman. It does not apply to BMCs.",
		},
		"proxy": schema.StringAttribute{
			Optional: true, Sensitive: true,
			MarkdownDescription: "An `http://`, `https://` or `socks5://` proxy for Foreman. By default, `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply.",
			Validators:          shared.ParsedBy(shared.ParseProxy),
		},
		"request_timeout": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "How long to wait for one reply from Foreman. Defaults to `60s`.",
			Validators:          shared.ParsedBy(shared.ParseDuration),
		},
		"max_concurrent_requests": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The maximum number of concurrent requests to Foreman. Defaults to 8.",
			Validators:          []validator.Int64{int64validator.Between(1, 1000)},
		},
		"organization_id": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The organization of new records that do not set one.",
			Validators:          shared.ValidID(),
		},
		"location_id": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The location of new records that do not set one.",
			Validators:          shared.ValidID(),
		},
	}
}

// foremanClient returns nil if there is no URL.
func (m foremanSettings) foremanClient(version string, hooks Hooks, diags *diag.Diagnostics) *foreman.Client {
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
