package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

type providerModel struct {
	URL                   types.String `tfsdk:"url"`
	CACertificate         types.String `tfsdk:"ca_certificate"`
	Insecure              types.Bool   `tfsdk:"insecure"`
	Proxy                 types.String `tfsdk:"proxy"`
	RequestTimeout        types.String `tfsdk:"request_timeout"`
	MaxConcurrentRequests types.Int64  `tfsdk:"max_concurrent_requests"`
	OrganizationID        types.Int64  `tfsdk:"organization_id"`
	LocationID            types.Int64  `tfsdk:"location_id"`
	signInSettings
	machineSettings
	peerSettings
}

func (p *foremanProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	attributes := map[string]schema.Attribute{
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
			MarkdownDescription: "An `http://`, `https://` or `socks5://` proxy for Foreman. Defaults to what `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` say.",
			Validators:          shared.ParsedBy(shared.ParseProxy),
		},
		"request_timeout": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "How long to wait for one reply from Foreman. Defaults to `60s`.",
			Validators:          shared.ParsedBy(shared.ParseDuration),
		},
		"max_concurrent_requests": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "How many requests may be with Foreman at once. Defaults to 8.",
			Validators:          []validator.Int64{int64validator.Between(1, 1000)},
		},
		"organization_id": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The organization of new records that name none.",
			Validators:          shared.ValidID(),
		},
		"location_id": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The location of new records that name none.",
			Validators:          shared.ValidID(),
		},
	}
	maps.Copy(attributes, signInAttributes())
	maps.Copy(attributes, machineSettingsAttributes())
	maps.Copy(attributes, peerAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Takes servers from cabled to installed: host records in Foreman, power and network boot through each machine's BMC.",
		Attributes:          attributes,
	}
}
