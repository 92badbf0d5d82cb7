package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	envBMCUsername     = "FOREMAN_BMC_USERNAME"
	envBMCPassword     = "FOREMAN_BMC_PASSWORD"
	envBMCNextPassword = "FOREMAN_BMC_NEXT_PASSWORD"
	envInstallerGrace  = "FOREMAN_INSTALLER_GRACE_PERIOD"

	defaultInstallerGrace = "1m"
)

// bmcSettings are the arguments for BMCs and installs.
type bmcSettings struct {
	BMC            *bmcDefaults          `tfsdk:"bmc"`
	BMCCredentials map[string]bmcAccount `tfsdk:"bmc_credentials"`
	MaxReinstalls  types.Int64           `tfsdk:"max_reinstalls"`
	MaxDeletions   types.Int64           `tfsdk:"max_deletions"`
	InstallerGrace types.String          `tfsdk:"installer_grace_period"`
}

type bmcAccount struct {
	Username       types.String `tfsdk:"username"`
	Password       types.String `tfsdk:"password"`
	NextPassword   types.String `tfsdk:"next_password"`
	IPMIKey        types.String `tfsdk:"ipmi_key"`
	RedfishSession types.Bool   `tfsdk:"redfish_session"`
}

type bmcDefaults struct {
	bmcAccount
	shared.BMCConnection
	Proxy types.String `tfsdk:"proxy"`
}

func bmcAttributes() map[string]schema.Attribute {
	ipmiKey := schema.StringAttribute{
		Optional: true, Sensitive: true, Validators: shared.ParsedBy(power.ParseKey),
		MarkdownDescription: "The BMC key (Kg), for IPMI BMCs that require one as well as this password: text, or `0x` and hexadecimal digits.",
	}
	redfishSession := schema.BoolAttribute{
		Optional:            true,
		MarkdownDescription: "Log in to Redfish with a session, for BMCs that have Basic authentication turned off and do not report it.",
	}
	const nextPassword = "During a [rotation](guides/hardware.md#manage-bmc-accounts), the password to try on a BMC that refuses `password`."
	return map[string]schema.Attribute{
		"bmc": schema.SingleNestedAttribute{
			Optional: true,
			MarkdownDescription: "The account and the connection settings for BMCs. " +
				"A resource's own `bmc` can name another account, and override all the settings but the proxy.",
			Attributes: map[string]schema.Attribute{
				"username": schema.StringAttribute{Optional: true, MarkdownDescription: "The BMC account. Defaults to `" + envBMCUsername + "`."},
				"password": schema.StringAttribute{
					Optional: true, Sensitive: true, MarkdownDescription: "Its password. Defaults to `" + envBMCPassword + "`.",
				},
				"next_password": schema.StringAttribute{
					Optional: true, Sensitive: true, MarkdownDescription: nextPassword + " Defaults to `" + envBMCNextPassword + "`.",
				},
				"ipmi_key":        ipmiKey,
				"redfish_session": redfishSession,
				"ca_certificate": schema.StringAttribute{
					Optional: true, MarkdownDescription: shared.BMCCADescription,
					Validators: append(shared.ParsedBy(shared.ParseCertificates), shared.NotWithInsecure{}),
				},
				"insecure":   schema.BoolAttribute{Optional: true, MarkdownDescription: shared.BMCInsecureDescription},
				"legacy_tls": schema.BoolAttribute{Optional: true, MarkdownDescription: shared.BMCLegacyTLSDescription},
				"timeout": schema.StringAttribute{
					Optional: true, MarkdownDescription: shared.BMCTimeoutDescription, Validators: shared.ParsedBy(shared.ParseDuration),
				},
				"proxy": schema.StringAttribute{
					Optional: true, Sensitive: true, Validators: shared.ParsedBy(shared.ParseProxy),
					MarkdownDescription: "An `http://`, `https://` or `socks5://` proxy for Redfish. Proxy variables in the environment never apply to BMCs.",
				},
			},
		},
		"bmc_credentials": schema.MapNestedAttribute{
			Optional:            true,
			MarkdownDescription: "More BMC accounts, by a name that resources give in `bmc.credentials`.",
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"username":        schema.StringAttribute{Required: true, MarkdownDescription: "The BMC account."},
				"password":        schema.StringAttribute{Required: true, Sensitive: true, MarkdownDescription: "Its password."},
				"next_password":   schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: nextPassword},
				"ipmi_key":        ipmiKey,
				"redfish_session": redfishSession,
			}},
		},
		"installer_grace_period": schema.StringAttribute{
			Optional: true, Validators: shared.ParsedBy(shared.ParseDuration),
			MarkdownDescription: "How long an installer may go on working after its report, and about how long a machine may be off before its wait fails. " +
				"Unless a `healthy` check has shown that the host " +
				"is up, its power is not cut and its ISO is not ejected until then. " +
				"Defaults to `" + envInstallerGrace + "`, or `" + defaultInstallerGrace + "`.",
		},
		"max_reinstalls": schema.Int64Attribute{
			Optional: true,
			MarkdownDescription: "The maximum number of in-use machines that one run may erase, by a reinstall or by replacing a VM. " +
				"A plan that would erase more fails, and the apply checks again. By default there is no limit.",
			Validators: []validator.Int64{int64validator.AtLeast(0)},
		},
		"max_deletions": schema.Int64Attribute{
			Optional: true,
			MarkdownDescription: "The maximum number of in-use machines whose host records one run may delete, by a removal, a replacement or a destroy. " +
				"A plan that would delete more fails, and the apply checks again. By default there is no limit.",
			Validators: []validator.Int64{int64validator.AtLeast(0)},
		},
	}
}

func (m bmcSettings) installer(client *hosts.Client, hooks Hooks, diags *diag.Diagnostics) *install.Installer {
	grace, err := shared.ParseDuration(cmp.Or(m.InstallerGrace.ValueString(), os.Getenv(envInstallerGrace), defaultInstallerGrace))
	if err != nil {
		diags.AddAttributeError(path.Root("installer_grace_period"), "Invalid "+envInstallerGrace, shared.Sentence(err.Error()))
	}
	bmc := cmp.Or(m.BMC, &bmcDefaults{})
	records := marker.NewRecords(client)
	machines := &machine.Machines{
		Foreman:      client,
		Records:      records,
		Dial:         hooks.Dial,
		Named:        map[string]machine.Credentials{},
		NextPassword: cmp.Or(bmc.NextPassword.ValueString(), os.Getenv(envBMCNextPassword)),
		Defaults: power.Endpoint{
			Username:  cmp.Or(bmc.Username.ValueString(), os.Getenv(envBMCUsername)),
			Password:  cmp.Or(bmc.Password.ValueString(), os.Getenv(envBMCPassword)),
			Key:       shared.Validated(bmc.IPMIKey, power.ParseKey),
			Session:   bmc.RedfishSession.ValueBool(),
			Timeout:   shared.Validated(bmc.Timeout, shared.ParseDuration),
			RootCAs:   shared.Validated(bmc.CACertificate, shared.ParseCertificates),
			Insecure:  bmc.Insecure.ValueBool(),
			LegacyTLS: bmc.LegacyTLS.ValueBool(),
			Proxy:     shared.Validated(bmc.Proxy, shared.ParseProxy),
		},
	}
	for name, account := range m.BMCCredentials {
		machines.Named[name] = machine.Credentials{
			Username: account.Username.ValueString(), Password: account.Password.ValueString(), NextPassword: account.NextPassword.ValueString(),
			Key: shared.Validated(account.IPMIKey, power.ParseKey), Session: account.RedfishSession.ValueBool(),
		}
	}
	installer := &install.Installer{
		Foreman: client, Records: records, Machines: machines, InstallerGrace: grace, ErrorText: shared.WithBMCAdvice, RunCommand: hooks.RunCommand,
		Progress: func(ctx context.Context, message string) { tflog.Info(ctx, message) }, ShowCounts: showCounts,
	}
	if shared.IsSet(m.MaxReinstalls) {
		installer.MaxReinstalls = new(int(m.MaxReinstalls.ValueInt64()))
	}
	if shared.IsSet(m.MaxDeletions) {
		installer.MaxDeletions = new(int(m.MaxDeletions.ValueInt64()))
	}
	return installer
}
