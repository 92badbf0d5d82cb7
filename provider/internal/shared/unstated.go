package shared

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// UnstatedString keeps an argument's default out of plans, by leaving the argument null. Its reader must supply the default.
func UnstatedString(attribute schema.StringAttribute) schema.StringAttribute {
	var fallback defaults.StringResponse
	attribute.Default.DefaultString(context.Background(), defaults.StringRequest{}, &fallback)
	attribute.Default, attribute.PlanModifiers = nil, []planmodifier.String{unstated{fallback.PlanValue}}
	return attribute
}

// UnstatedBool is the same for a boolean whose default is false.
func UnstatedBool(attribute schema.BoolAttribute) schema.BoolAttribute {
	attribute.Default, attribute.PlanModifiers = nil, []planmodifier.Bool{unstated{types.BoolValue(false)}}
	return attribute
}

// unstated plans null for an argument that is not set. A state that has the default keeps it, since that is no change.
type unstated struct{ fallback attr.Value }

func (unstated) Description(context.Context) string { return "is null if it is not set" }

func (u unstated) MarkdownDescription(ctx context.Context) string { return u.Description(ctx) }

func (u unstated) PlanModifyString(_ context.Context, req planmodifier.StringRequest, resp *planmodifier.StringResponse) {
	resp.PlanValue = planUnstated(req.ConfigValue, req.StateValue, u.fallback)
}

func (u unstated) PlanModifyBool(_ context.Context, req planmodifier.BoolRequest, resp *planmodifier.BoolResponse) {
	resp.PlanValue = planUnstated(req.ConfigValue, req.StateValue, u.fallback)
}

func planUnstated[Value attr.Value](config, state Value, fallback attr.Value) Value {
	if config.IsNull() && state.Equal(fallback) {
		return state
	}
	return config
}
