package registration

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	defaultTokenHours = 4
	maxTokenHours     = 999999 // Foreman's limit

	commandPurpose     = "The shell command with which a machine registers itself in Foreman, for `foreman_registered_host` to wait for. "
	commandPermissions = "\n\nAnyone who has the command can register hosts as the provider's account until it expires, and a machine that registers " +
		"under the name of a managed host makes that host unmanaged.\n\nForeman permissions: `create_hosts`."
)

// commandModel is what the resource and the ephemeral resource share.
type commandModel struct {
	OrganizationID       types.Int64  `tfsdk:"organization_id"`
	LocationID           types.Int64  `tfsdk:"location_id"`
	HostgroupID          types.Int64  `tfsdk:"hostgroup_id"`
	OperatingSystemID    types.Int64  `tfsdk:"operatingsystem_id"`
	SmartProxyID         types.Int64  `tfsdk:"smart_proxy_id"`
	SetupInsights        types.Bool   `tfsdk:"setup_insights"`
	SetupRemoteExecution types.Bool   `tfsdk:"setup_remote_execution"`
	UpdatePackages       types.Bool   `tfsdk:"update_packages"`
	Packages             types.List   `tfsdk:"packages"`
	ActivationKeys       types.List   `tfsdk:"activation_keys"`
	Insecure             types.Bool   `tfsdk:"insecure"`
	DownloadUtility      types.String `tfsdk:"download_utility"`
	LifetimeHours        types.Int64  `tfsdk:"lifetime_hours"`
	Command              types.String `tfsdk:"command"`
	ExpiresAt            types.String `tfsdk:"expires_at"`
}

func commandAttributes() map[string]schema.Attribute {
	reference := func(doc string) schema.Attribute {
		return schema.Int64Attribute{Optional: true, Validators: shared.ValidID(), MarkdownDescription: doc}
	}
	step := func(doc, parameter string) schema.Attribute {
		return schema.BoolAttribute{Optional: true, MarkdownDescription: doc + " Defaults to the parameter `" + parameter + "` that the host inherits."}
	}
	return map[string]schema.Attribute{
		"organization_id":        reference("The organization to register in. Defaults to the provider's."),
		"location_id":            reference("The location to register in. Defaults to the provider's."),
		"hostgroup_id":           reference("The host group to register in, whose parameters and Puppet settings the registration script then uses."),
		"operatingsystem_id":     reference("The operating system, which needs a `host_init_config` template. Defaults to the host group's."),
		"smart_proxy_id":         reference("A smart proxy with the Registration and Templates features, for machines that cannot reach Foreman itself."),
		"setup_insights":         step("Install the Insights client.", "host_registration_insights"),
		"setup_remote_execution": step("Install the SSH keys for remote execution.", "host_registration_remote_execution"),
		"update_packages":        step("Update all packages.", "host_update_packages"),
		"packages": schema.ListAttribute{
			Optional: true, ElementType: types.StringType, MarkdownDescription: "Packages to install.",
			Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(shared.ParsedBy(shared.ParseWord)...)},
		},
		"activation_keys": schema.ListAttribute{
			Optional: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "Activation keys, which need the `katello` plugin. This has not been tested against Katello.",
			Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.LengthAtLeast(1))},
		},
		"insecure": schema.BoolAttribute{Optional: true, MarkdownDescription: "Have the machine accept any certificate as it fetches the script."},
		"download_utility": schema.StringAttribute{
			Optional: true, Validators: shared.OneOf(foreman.Curl, foreman.Wget),
			MarkdownDescription: "`curl` (the default), or `wget`, which needs Foreman 3.13.",
		},
		"lifetime_hours": schema.Int64Attribute{
			Optional: true, Validators: []validator.Int64{int64validator.Between(0, maxTokenHours)},
			MarkdownDescription: "How long the command works. Defaults to 4. With 0 it never expires.",
		},
		"command": schema.StringAttribute{
			Computed: true, Sensitive: true,
			MarkdownDescription: "The command, to be run by `bash` as root. It contains a secret token.",
		},
		"expires_at": schema.StringAttribute{Computed: true, MarkdownDescription: "When the command stops working, in RFC 3339 form. Null if it never does."},
	}
}

func (m commandModel) options(defaults *shared.ProviderData) foreman.RegistrationOptions {
	id := func(own, fallback types.Int64) foreman.ID {
		return foreman.ID(cmp.Or(own.ValueInt64(), fallback.ValueInt64()))
	}
	options := foreman.RegistrationOptions{
		OrganizationID: id(m.OrganizationID, defaults.OrganizationID), LocationID: id(m.LocationID, defaults.LocationID),
		HostgroupID: foreman.ID(m.HostgroupID.ValueInt64()), OperatingSystemID: foreman.ID(m.OperatingSystemID.ValueInt64()),
		SmartProxyID:  foreman.ID(m.SmartProxyID.ValueInt64()),
		SetupInsights: m.SetupInsights.ValueBoolPointer(), SetupRemoteExecution: m.SetupRemoteExecution.ValueBoolPointer(),
		UpdatePackages: m.UpdatePackages.ValueBoolPointer(), Packages: strings.Join(shared.Strings(m.Packages.Elements()), " "),
		ActivationKeys: shared.Strings(m.ActivationKeys.Elements()), Insecure: m.Insecure.ValueBool(),
		DownloadUtility: shared.Choice[foreman.DownloadUtility](m.DownloadUtility), Lifetime: defaultTokenHours,
	}
	if shared.IsSet(m.LifetimeHours) {
		options.Lifetime = foreman.TokenHours(m.LifetimeHours.ValueInt64())
	}
	return options
}

// generate fills in the command.
func (m *commandModel) generate(ctx context.Context, provider *shared.ProviderData, diags *diag.Diagnostics) {
	client := provider.RequireClient(diags)
	if diags.HasError() {
		return
	}
	options, requestedAt := m.options(provider), time.Now()
	command, err := client.RegistrationCommand(ctx, options)
	addCommandError(diags, err)
	m.Command, m.ExpiresAt = types.StringValue(command), types.StringNull()
	if options.Lifetime > 0 {
		m.ExpiresAt = types.StringValue(requestedAt.Add(time.Duration(options.Lifetime) * time.Hour).UTC().Format(time.RFC3339))
	}
}

func addCommandError(diags *diag.Diagnostics, err error) {
	const summary = "Cannot generate the registration command"
	if unsupported, ok := errors.AsType[*foreman.UnsupportedOptionError](err); ok {
		diags.AddAttributeError(path.Root(unsupported.Option), summary, shared.Sentence(err.Error())+" Remove the attribute, or upgrade the server.")
	} else if err != nil {
		shared.AddError(diags, summary, err, nil)
	}
}
