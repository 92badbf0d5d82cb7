package machine

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type rebootAction struct{ *shared.ProviderData }

var (
	_ action.ActionWithConfigure      = (*rebootAction)(nil)
	_ action.ActionWithValidateConfig = (*rebootAction)(nil)
	_ action.ActionWithModifyPlan     = (*rebootAction)(nil)
)

type rebootActionModel struct {
	powerTarget
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func (a *rebootAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_reboot"
}

func (a *rebootAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.ProviderData, _ = req.ProviderData.(*shared.ProviderData)
}

func (a *rebootAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	attributes := optionalInAction(powerTargetAttributes())
	attributes["timeouts"] = timeouts.AttributesWithOpts(ctx, timeouts.Opts{InvokeDescription: shared.PowerTimeoutDescription})
	resp.Schema = schema.Schema{
		MarkdownDescription: "Restarts a machine each time it is invoked: shuts it down, waits until it is off, and powers it on. " +
			"A machine that is off is only powered on. It refuses a host in build mode, where a restart could begin or cut an install. " +
			"It needs Terraform 1.14; the resource of the same name works with every CLI.\n\n" +
			"Foreman permissions, with `host_id`: `view_hosts`, `edit_hosts` and the four `*_params`, and `power_hosts` for a VM or `foreman://`.",
		Attributes: attributes,
	}
}

// optionalInAction restates a resource's optional attributes, which lose their defaults.
func optionalInAction(attributes map[string]resourceschema.Attribute) map[string]schema.Attribute {
	restated := map[string]schema.Attribute{}
	for name, attribute := range attributes {
		switch doc := attribute.GetMarkdownDescription(); typed := attribute.(type) {
		case resourceschema.StringAttribute:
			restated[name] = schema.StringAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators}
		case resourceschema.Int64Attribute:
			restated[name] = schema.Int64Attribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators}
		case resourceschema.BoolAttribute:
			restated[name] = schema.BoolAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators}
		case resourceschema.SingleNestedAttribute:
			restated[name] = schema.SingleNestedAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators,
				Attributes: optionalInAction(typed.Attributes)}
		case resourceschema.ListAttribute:
			restated[name] = schema.ListAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators, ElementType: typed.ElementType}
		case resourceschema.SetAttribute:
			restated[name] = schema.SetAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators, ElementType: typed.ElementType}
		case resourceschema.MapAttribute:
			restated[name] = schema.MapAttribute{Optional: true, MarkdownDescription: doc, Validators: typed.Validators, ElementType: typed.ElementType}
		default:
			// This is a mistake in the provider, which every test that loads the schema then shows.
			panic(fmt.Sprintf("the reboot action cannot restate %s, a %T", name, attribute))
		}
	}
	return restated
}

func (a *rebootAction) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	validatePowerTarget(ctx, req.Config, &resp.Diagnostics)
}

// ModifyPlan leaves build mode to Invoke: the same apply may first wait for the install to end.
func (a *rebootAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	var config rebootActionModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		checkPowerTarget(ctx, a.ProviderData, config.powerTarget, nil, &resp.Diagnostics)
	}
}

func (a *rebootAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	diags := &resp.Diagnostics
	var config rebootActionModel
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() {
		return
	}
	if !a.IsConfigured() {
		a.RequireClient(diags)
		return
	}
	if config.Shutdown.IsNull() {
		config.Shutdown = types.StringValue(string(power.Graceful))
	}
	ctx, cancel, request := powerRequest(ctx, a.ProviderData, config.powerTarget, nil, config.Timeouts.Invoke, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	resp.SendProgress(action.InvokeProgressEvent{Message: "Restarting " + a.subjectOf(ctx, request) + ", with a " + string(request.Shutdown) + " shutdown"})
	_, notes, err := a.Installer.Reboot(ctx, install.RebootRequest{PowerRequest: request})
	a.Report(diags, notes, err)
}

func (a *rebootAction) subjectOf(ctx context.Context, request install.PowerRequest) string {
	target, _ := a.Installer.Locate(ctx, request) // Reboot reports what fails here
	return request.Subject(target.Host)
}

// NewRebootAction returns the foreman_reboot action.
func NewRebootAction() action.Action { return &rebootAction{} }
