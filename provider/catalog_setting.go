package provider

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
)

// settingResource is not a kind of the catalog: a setting has no id, and is
// neither created nor deleted.
type settingResource struct{ siteResource }

type settingModel struct {
	Name          types.String `tfsdk:"name"`
	Value         types.String `tfsdk:"value"`
	Secret        types.String `tfsdk:"value_wo"`
	SecretVersion types.Int64  `tfsdk:"value_wo_version"`
}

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
				Optional:            true,
				MarkdownDescription: "The value, which Foreman casts to the setting's type. Write a list with `jsonencode`. With no value, the setting is held at its default.",
			},
			"value_wo": schema.StringAttribute{
				Optional: true, Sensitive: true, WriteOnly: true,
				MarkdownDescription: "The value of an encrypted setting, such as `root_pass`. It is never stored in the state, and needs Terraform or OpenTofu 1.11.",
				Validators:          []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("value")), stringvalidator.AlsoRequires(path.MatchRoot("value_wo_version"))},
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

// wanted is the text that the setting is to hold.
func (m settingModel) wanted(setting foreman.Setting) string {
	switch {
	case isSet(m.Secret):
		return m.Secret.ValueString()
	case isSet(m.Value):
		return m.Value.ValueString()
	default:
		return setting.DefaultText()
	}
}

// writable reads the setting, and refuses what Foreman would refuse or what would
// put a password in the state.
func (r *settingResource) writable(ctx context.Context, config settingModel, diags *diag.Diagnostics) (client *foreman.Client, setting foreman.Setting) {
	if client = r.client(diags); client == nil {
		return nil, setting
	}
	summary := "Cannot change " + config.label()
	switch setting, err := client.Setting(ctx, config.Name.ValueString()); {
	case errors.Is(err, foreman.ErrNotFound):
		diags.AddAttributeError(path.Root("name"), summary, "Foreman has no setting of that name. Give the name that its API uses, such as token_duration, not the label in its pages.")
	case err != nil:
		addError(diags, summary, err, nil)
	case setting.ReadOnly:
		diags.AddAttributeError(path.Root("name"), summary, "The setting is fixed in Foreman's settings.yaml. Change it there.")
	case setting.Encrypted && !config.Value.IsNull():
		diags.AddAttributeError(path.Root("value"), summary, "Foreman treats this setting as a secret. Give it as value_wo, with value_wo_version, so that it stays out of the state.")
	default:
		return client, setting
	}
	return nil, setting
}

func (r *settingResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || req.Plan.Raw.Equal(req.State.Raw) || !r.canAsk() {
		return
	}
	var config settingModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); isSet(config.Name) {
		r.writable(ctx, config, &resp.Diagnostics)
	}
}

// set writes the setting unless it already holds the value, and reads it back.
func (r *settingResource) set(ctx context.Context, config settingModel, diags *diag.Diagnostics) {
	client, setting := r.writable(ctx, config, diags)
	if client == nil {
		return
	}
	wanted := config.wanted(setting)
	if !setting.Encrypted && setting.Holds(wanted) {
		return
	}
	setting.Encrypted = setting.Encrypted || isSet(config.Secret)
	err := client.SetSetting(ctx, setting, wanted)
	if err == nil || foreman.InDoubt(err) {
		switch stored, readErr := client.Setting(ctx, setting.Name); {
		case readErr != nil:
			err = errors.Join(err, readErr)
		case stored.Encrypted: // a mask proves nothing either way
		case stored.Holds(wanted):
			err = nil
		case err == nil:
			err = fmt.Errorf("%w: reading back shows another value", foreman.ErrIgnored)
		}
	}
	if errors.Is(err, foreman.ErrServer) && strings.Contains(err.Error(), "malformed format string") {
		// This is how Foreman fails over a value that it cannot cast.
		diags.AddAttributeError(path.Root("value"), "Cannot change "+config.label(), "Foreman cannot read the value as the setting's type, which is "+setting.Type+". Correct it and apply again.")
	} else if err != nil {
		addError(diags, "Cannot change "+config.label(), err, nil)
	}
}

func (r *settingResource) apply(ctx context.Context, from tfsdk.Config, state *tfsdk.State, diags *diag.Diagnostics) {
	var config settingModel
	if diags.Append(from.Get(ctx, &config)...); diags.HasError() {
		return
	}
	if r.set(ctx, config, diags); !diags.HasError() {
		config.Secret = types.StringNull()
		diags.Append(state.Set(ctx, config)...)
	}
}

func (r *settingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.apply(ctx, req.Config, &resp.State, &resp.Diagnostics)
}

func (r *settingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.apply(ctx, req.Config, &resp.State, &resp.Diagnostics)
}

func (r *settingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state settingModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); !resp.Diagnostics.HasError() {
		r.set(ctx, settingModel{Name: state.Name}, &resp.Diagnostics)
	}
}

func (r *settingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state settingModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || !r.canAsk() {
		return
	}
	client := r.client(&resp.Diagnostics)
	if client == nil {
		return
	}
	switch setting, err := client.Setting(ctx, state.Name.ValueString()); {
	case errors.Is(err, foreman.ErrNotFound):
		resp.State.RemoveResource(ctx) // its plugin has been removed
	case err != nil:
		addError(&resp.Diagnostics, "Cannot read "+state.label(), err, nil)
	case !setting.Encrypted && state.SecretVersion.IsNull() && !setting.Holds(state.wanted(setting)):
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("value"), setting.Text())...)
	}
}

func (r *settingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	state := settingModel{Name: types.StringValue(strings.TrimSpace(req.ID))}
	client, setting := r.writable(ctx, state, &resp.Diagnostics)
	if client == nil {
		return
	}
	if !setting.Encrypted && setting.Text() != "" {
		state.Value = types.StringValue(setting.Text())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}
