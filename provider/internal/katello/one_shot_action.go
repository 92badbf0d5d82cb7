package katello

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

type oneShotAction struct {
	*shared.ProviderData
	*oneShot
}

var (
	_ action.ActionWithConfigure  = (*oneShotAction)(nil)
	_ action.ActionWithModifyPlan = (*oneShotAction)(nil)
)

func (o *oneShot) newAction() action.Action { return &oneShotAction{oneShot: o} }

func (a *oneShotAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + a.name
}

func (a *oneShotAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.ProviderData, _ = req.ProviderData.(*shared.ProviderData)
}

func (a *oneShotAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: a.does + " each time it is invoked, and shows the task's progress. " +
			"It needs Terraform 1.14; the resource of the same name works with every CLI." + a.needs(),
		Attributes: map[string]schema.Attribute{
			a.target:   schema.Int64Attribute{Required: true, MarkdownDescription: a.targetDoc(), Validators: shared.ValidID()},
			"timeouts": timeouts.AttributesWithOpts(ctx, timeouts.Opts{InvokeDescription: timeoutDoc(a.timeout)}),
		},
	}
	if a.described {
		resp.Schema.Attributes["description"] = schema.StringAttribute{Optional: true, MarkdownDescription: descriptionDoc}
	}
}

func (a *oneShotAction) ModifyPlan(ctx context.Context, _ action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	a.RequirePlugin(ctx, foreman.Katello, a.typeName(), &resp.Diagnostics)
}

func (a *oneShotAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var limits timeouts.Value
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("timeouts"), &limits)...)
	var shown string
	progress := func(task foreman.Task) {
		message := fmt.Sprintf("%s: %s, %.0f%%", task.Action, task.State, 100*task.Progress)
		if message != shown {
			shown = message
			resp.SendProgress(action.InvokeProgressEvent{Message: message})
		}
	}
	a.carryOut(ctx, a.ProviderData, req.Config, limits.Invoke, order{stamp: stampPrefix + rand.Text(), progress: progress}, &resp.Diagnostics)
}
