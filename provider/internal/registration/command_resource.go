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
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	hostresource "terraform-provider-foreman/provider/internal/host"
	"terraform-provider-foreman/provider/internal/shared"
)

const (
	defaultTokenHours = 4
	maxTokenHours     = 999999 // Foreman's limit

	registrationCommandPurpose     = "The shell command with which a machine registers itself in Foreman, for `foreman_registered_host` to wait for. "
	registrationCommandPermissions = "\n\nWhoever has the command can register hosts as the provider's account until it expires, and a machine that registers " +
		"under the name of a managed host makes that host unmanaged.\n\nForeman permissions: `create_hosts`."
)

// registrationCommandModel is what the resource and the ephemeral resource share.
type registrationCommandModel struct {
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

func registrationCommandAttributes() map[string]schema.Attribute {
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
			Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(shared.ParsedBy(hostresource.SingleWord)...)},
		},
		"activation_keys": schema.ListAttribute{
			Optional: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "Activation keys, which need the `katello` plugin. This has not been tested against Katello.",
			Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.LengthAtLeast(1))},
		},
		"insecure": schema.BoolAttribute{Optional: true, MarkdownDescription: "Have the machine accept any certificate as it fetches the script."},
		"download_utility": schema.StringAttribute{
			Optional: true, Validators: shared.OneOf(foreman.Curl, foreman.Wget), MarkdownDescription: "`curl` (the default), or `wget`, which needs Foreman 3.13.",
		},
		"lifetime_hours": schema.Int64Attribute{
			Optional: true, Validators: []validator.Int64{int64validator.Between(0, maxTokenHours)},
			MarkdownDescription: "How long the command works. Defaults to 4. With 0 it never expires.",
		},
		"command":    schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: "The command, to be run by `bash` as root. It holds a secret token."},
		"expires_at": schema.StringAttribute{Computed: true, MarkdownDescription: "When the command stops working, in RFC 3339 form. Null if it never does."},
	}
}

func (m registrationCommandModel) options(defaults *shared.ProviderData) foreman.RegistrationOptions {
	id := func(own, fallback types.Int64) foreman.ID {
		return foreman.ID(cmp.Or(own.ValueInt64(), fallback.ValueInt64()))
	}
	texts := func(list types.List) (texts []string) {
		for _, element := range list.Elements() {
			texts = append(texts, hostresource.ValueAs[types.String](element).ValueString())
		}
		return texts
	}
	options := foreman.RegistrationOptions{
		OrganizationID: id(m.OrganizationID, defaults.OrganizationID), LocationID: id(m.LocationID, defaults.LocationID),
		HostgroupID: foreman.ID(m.HostgroupID.ValueInt64()), OperatingSystemID: foreman.ID(m.OperatingSystemID.ValueInt64()),
		SmartProxyID:  foreman.ID(m.SmartProxyID.ValueInt64()),
		SetupInsights: m.SetupInsights.ValueBoolPointer(), SetupRemoteExecution: m.SetupRemoteExecution.ValueBoolPointer(),
		UpdatePackages: m.UpdatePackages.ValueBoolPointer(), Packages: strings.Join(texts(m.Packages), " "),
		ActivationKeys: texts(m.ActivationKeys), Insecure: m.Insecure.ValueBool(),
		DownloadUtility: shared.Choice[foreman.DownloadUtility](m.DownloadUtility), Lifetime: defaultTokenHours,
	}
	if shared.IsSet(m.LifetimeHours) {
		options.Lifetime = foreman.TokenHours(m.LifetimeHours.ValueInt64())
	}
	return options
}

// generate fills in the command.
func (m *registrationCommandModel) generate(ctx context.Context, s *shared.ProviderData, diags *diag.Diagnostics) {
	client := s.RequireClient(diags)
	if diags.HasError() {
		return
	}
	options, asked := m.options(s), time.Now()
	command, err := client.RegistrationCommand(ctx, options)
	reportRegistrationCommand(diags, err)
	m.Command, m.ExpiresAt = types.StringValue(command), types.StringNull()
	if options.Lifetime > 0 {
		m.ExpiresAt = types.StringValue(asked.Add(time.Duration(options.Lifetime) * time.Hour).UTC().Format(time.RFC3339))
	}
}

func reportRegistrationCommand(diags *diag.Diagnostics, err error) {
	const summary = "Cannot generate the registration command"
	if unsupported, ok := errors.AsType[*foreman.UnsupportedOptionError](err); ok {
		diags.AddAttributeError(path.Root(unsupported.Option), summary, shared.Sentence(err.Error())+" Remove the attribute, or upgrade the server.")
	} else if err != nil {
		shared.AddError(diags, summary, err, nil)
	}
}

type registrationCommandEphemeral struct{ *shared.ProviderData }

var _ ephemeral.EphemeralResourceWithConfigure = (*registrationCommandEphemeral)(nil)

func NewCommandEphemeral() ephemeral.EphemeralResource {
	return &registrationCommandEphemeral{}
}

func (e *registrationCommandEphemeral) Metadata(_ context.Context, req ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registration_command"
}

func (e *registrationCommandEphemeral) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.ProviderData, _ = req.ProviderData.(*shared.ProviderData)
}

func (e *registrationCommandEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = ephemeralschema.Schema{
		MarkdownDescription: registrationCommandPurpose + "It reaches no plan or state, so it can go only to a write-only attribute or a provisioner. " +
			"It needs Terraform 1.10 or OpenTofu 1.11; the resource of the same name works everywhere.\n\n" +
			"Each plan and each apply asks for a new command. Foreman stores no record of one." + registrationCommandPermissions,
		Attributes: map[string]ephemeralschema.Attribute{},
	}
	for name, attribute := range registrationCommandAttributes() {
		resp.Schema.Attributes[name] = attribute
	}
}

func (e *registrationCommandEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var model registrationCommandModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if model.generate(ctx, e.ProviderData, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
	}
}

// registrationCommandResource is no data source because every read would give
// another token, and so replace the machines that have it in their user data.
type registrationCommandResource struct{ shared.Resource }

var _ resource.ResourceWithModifyPlan = (*registrationCommandResource)(nil)

type storedCommandModel struct {
	registrationCommandModel
	Triggers types.Map `tfsdk:"triggers"`
}

func NewCommandResource() resource.Resource { return &registrationCommandResource{} }

func (r *registrationCommandResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_registration_command"
}

func (r *registrationCommandResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: registrationCommandPurpose + "It is kept in the state as a sensitive value, so it can go into any attribute, on any CLI. " +
			"The ephemeral resource of the same name keeps it out of the state.\n\n" +
			"The command changes only when an argument does, and stays after it has expired, so that no plan replaces a machine for it. " +
			"Give each machine a command of its own, with whatever replaces that machine in `triggers`, and name both in a `-replace`. " +
			"Destroying the resource does not revoke the command." + registrationCommandPermissions,
		Attributes: registrationCommandAttributes(),
	}
	resp.Schema.Attributes["triggers"] = schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Any values. Each change gives a new command."}
}

func (r *registrationCommandResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan *storedCommandModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); plan == nil || !plan.Command.IsUnknown() || !r.IsConfigured() {
		return
	}
	if client := r.RequireClient(&resp.Diagnostics); client != nil {
		reportRegistrationCommand(&resp.Diagnostics, client.CheckRegistrationOptions(ctx, plan.options(r.ProviderData)))
	}
}

func (r *registrationCommandResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.store(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (r *registrationCommandResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.store(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (r *registrationCommandResource) store(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State, diags *diag.Diagnostics) {
	var model storedCommandModel
	diags.Append(plan.Get(ctx, &model)...)
	if model.generate(ctx, r.ProviderData, diags); !diags.HasError() {
		diags.Append(state.Set(ctx, model)...)
	}
}

// Read and Delete ask nothing: Foreman has no record of a command.
func (r *registrationCommandResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {
}

func (r *registrationCommandResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}
