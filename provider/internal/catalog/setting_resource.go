package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// settingResource is not a record.Kind: a setting has no id, and is
// neither created nor deleted.
type settingResource struct{ shared.Resource }

type settingModel struct {
	Name          types.String `tfsdk:"name"`
	Value         types.String `tfsdk:"value"`
	Secret        types.String `tfsdk:"value_wo"`
	SecretVersion types.Int64  `tfsdk:"value_wo_version"`
}

// settingServerKey holds the provider's url when the setting was last written or recognized.
const settingServerKey shared.PrivateKey[string] = "server"

func newSettingResource() resource.Resource { return &settingResource{} }

func (r *settingResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_setting"
}

func (r *settingResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The value of one of Foreman's global settings. Destroying it resets the setting to its default.\n\n" +
			"Foreman permissions: `view_settings`, `edit_settings`.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "The setting's name, such as `token_duration`. Changing it resets the old setting.",
				PlanModifiers:       []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"value": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "The value, which Foreman casts to the setting's type. Write a list with `jsonencode`. " +
					"With no value, the setting is kept at its default.",
			},
			"value_wo": schema.StringAttribute{
				Optional: true, Sensitive: true, WriteOnly: true,
				MarkdownDescription: "The value of an encrypted setting, such as `root_pass`. " +
					"It is never stored in the state, and needs Terraform or OpenTofu 1.11.",
				Validators: []validator.String{
					stringvalidator.ConflictsWith(path.MatchRoot("value")), stringvalidator.AlsoRequires(path.MatchRoot("value_wo_version")),
				},
			},
			"value_wo_version": schema.Int64Attribute{
				Optional:            true,
				MarkdownDescription: "Change this number to send `value_wo` again.",
				Validators:          []validator.Int64{int64validator.AlsoRequires(path.MatchRoot("value_wo"))},
			},
		},
	}
}

func (m settingModel) label() string { return fmt.Sprintf("setting %q", m.Name.ValueString()) }

// wanted is the text that the setting should have.
func (m settingModel) wanted(setting foreman.Setting) string {
	switch {
	case shared.IsSet(m.Secret):
		return m.Secret.ValueString()
	case shared.IsSet(m.Value):
		return m.Value.ValueString()
	default:
		return setting.DefaultText()
	}
}

// readWritable reads the setting. It returns a nil client, and adds an error, if Foreman would
// refuse the configuration or if that would put a password in the state.
func (r *settingResource) readWritable(ctx context.Context, config settingModel, diags *diag.Diagnostics) (*foreman.Client, foreman.Setting) {
	client := r.RequireClient(diags)
	if client == nil {
		return nil, foreman.Setting{}
	}
	summary := "Cannot change " + config.label()
	setting, err := client.Setting(ctx, config.Name.ValueString())
	switch {
	case errors.Is(err, foreman.ErrNotFound):
		diags.AddAttributeError(path.Root("name"), summary,
			"Foreman has no setting of that name. Give the name that its API uses, such as token_duration, not the label in its web interface.")
	case err != nil:
		shared.AddError(diags, summary, err, nil)
	case setting.ReadOnly:
		diags.AddAttributeError(path.Root("name"), summary, "The setting is fixed in Foreman's settings.yaml. Change it there.")
	case setting.Encrypted && !config.Value.IsNull():
		diags.AddAttributeError(path.Root("value"), summary,
			"Foreman treats this setting as a secret. Give it as value_wo, with value_wo_version, so that it stays out of the state.")
	default:
		return client, setting
	}
	return nil, setting
}

func (r *settingResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || req.Plan.Raw.Equal(req.State.Raw) || !r.IsConfigured() {
		return
	}
	var config settingModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if shared.IsSet(config.Name) {
		_, setting := r.readWritable(ctx, config, &resp.Diagnostics)
		warnOfDiscovery(config, setting, &resp.Diagnostics)
	}
}

func warnOfDiscovery(config settingModel, setting foreman.Setting, diags *diag.Diagnostics) {
	off := foreman.Setting{Type: "boolean", Value: []byte("false")}
	if setting.Name == foreman.DiscoveryAuto && !off.Holds(config.wanted(setting)) {
		diags.AddWarning("With discovery_auto on, discovery rules arm machines by themselves",
			"Foreman reboots and installs each discovered machine that an enabled rule matches, which erases its disks. Nothing checks whether it is in use.")
	}
}

// write changes the setting unless it already has the value, and reads it back.
func (r *settingResource) write(ctx context.Context, config settingModel, diags *diag.Diagnostics) {
	client, setting := r.readWritable(ctx, config, diags)
	if client == nil {
		return
	}
	wanted := config.wanted(setting)
	if !setting.Encrypted && setting.Holds(wanted) {
		return
	}
	setting.Encrypted = setting.Encrypted || shared.IsSet(config.Secret)
	err := client.SetSetting(ctx, setting, wanted)
	if err == nil || foreman.OutcomeUnknown(err) {
		switch stored, readErr := client.Setting(ctx, setting.Name); {
		case readErr != nil:
			err = errors.Join(err, readErr)
		case stored.Encrypted: // a masked value cannot be compared
		case stored.Holds(wanted):
			err = nil
		case err == nil:
			err = fmt.Errorf("%w: reading back shows another value", foreman.ErrIgnored)
		}
	}
	if errors.Is(err, foreman.ErrServer) && strings.Contains(err.Error(), "malformed format string") {
		// Foreman gives this error for a value that it cannot cast.
		diags.AddAttributeError(path.Root("value"), "Cannot change "+config.label(),
			"Foreman cannot read the value as the setting's type, which is "+setting.Type+". Correct it and run apply again.")
	} else if err != nil {
		shared.AddError(diags, "Cannot change "+config.label(), err, nil)
	}
}

func (r *settingResource) apply(ctx context.Context, from tfsdk.Config, state *tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics) {
	var config settingModel
	diags.Append(from.Get(ctx, &config)...)
	if diags.HasError() {
		return
	}
	r.write(ctx, config, diags)
	if diags.HasError() {
		return
	}
	config.Secret = types.StringNull()
	diags.Append(state.Set(ctx, config)...)
	settingServerKey.Set(ctx, private, r.Foreman.BaseAddress(), diags)
}

// isSameSetting reports whether a setting is the one in the state. Every Foreman has every
// setting, so at a new url only its value shows that this is the same Foreman.
func (m settingModel) isSameSetting(knownServer, server string, setting foreman.Setting) bool {
	return knownServer == "" || knownServer == server || m.isComparable(setting) && setting.Holds(m.wanted(setting))
}

func (m settingModel) isComparable(setting foreman.Setting) bool {
	return !setting.Encrypted && m.SecretVersion.IsNull()
}

func (m settingModel) addOtherServerError(knownServer, server string, diags *diag.Diagnostics) {
	diags.AddError("Cannot manage "+m.label(),
		"The state was written for the setting at "+knownServer+". The one at "+server+" does not have the value in the state, so it was left alone.\n\n"+
			"Check the provider's url. If it is right, remove this resource with `terraform state rm`, which leaves Foreman alone, and import it.")
}

// verifiedState returns the prior state. It adds an error if that was written for another Foreman.
func (r *settingResource) verifiedState(ctx context.Context, prior tfsdk.State, private shared.PrivateState, diags *diag.Diagnostics) (state settingModel) {
	diags.Append(prior.Get(ctx, &state)...)
	known := settingServerKey.Get(ctx, private, diags)
	client := r.RequireClient(diags)
	if diags.HasError() || known == "" || known == client.BaseAddress() {
		return state
	}
	setting, err := client.Setting(ctx, state.Name.ValueString())
	if err != nil {
		shared.AddError(diags, "Cannot change "+state.label(), err, nil)
	} else if !state.isSameSetting(known, client.BaseAddress(), setting) {
		state.addOtherServerError(known, client.BaseAddress(), diags)
	}
	return state
}

func (r *settingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(ctx, req.Config, &resp.State, resp.Private, &resp.Diagnostics)
}

func (r *settingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.verifiedState(ctx, req.State, req.Private, &resp.Diagnostics)
	if !resp.Diagnostics.HasError() {
		r.apply(ctx, req.Config, &resp.State, resp.Private, &resp.Diagnostics)
	}
}

func (r *settingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := r.verifiedState(ctx, req.State, req.Private, &resp.Diagnostics)
	if !resp.Diagnostics.HasError() {
		r.write(ctx, settingModel{Name: state.Name}, &resp.Diagnostics)
	}
}

func (r *settingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if !r.IsConfigured() {
		return
	}
	var state settingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	known := settingServerKey.Get(ctx, req.Private, &resp.Diagnostics)
	client := r.RequireClient(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	switch setting, err := client.Setting(ctx, state.Name.ValueString()); {
	case errors.Is(err, foreman.ErrNotFound):
		resp.State.RemoveResource(ctx) // its plugin has been removed
	case err != nil:
		shared.AddError(&resp.Diagnostics, "Cannot read "+state.label(), err, nil)
	case state.isSameSetting(known, client.BaseAddress(), setting):
		if state.isComparable(setting) && !setting.Holds(state.wanted(setting)) {
			resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("value"), setting.Text())...)
		}
		settingServerKey.Set(ctx, resp.Private, client.BaseAddress(), &resp.Diagnostics)
	case state.isComparable(setting): // a secret cannot be compared, so only a write to it is refused
		state.addOtherServerError(known, client.BaseAddress(), &resp.Diagnostics)
	}
}

func (r *settingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	state := settingModel{Name: types.StringValue(strings.TrimSpace(req.ID))}
	client, setting := r.readWritable(ctx, state, &resp.Diagnostics)
	if client == nil {
		return
	}
	if !setting.Encrypted && setting.Text() != "" {
		state.Value = types.StringValue(setting.Text())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
