package shared

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// UnstatedChoice is a ChoiceAttribute that keeps its default out of plans, by staying null. Its reader supplies the default.
func UnstatedChoice[Word ~string](description string, words ...Word) schema.StringAttribute {
	return schema.StringAttribute{
		Optional: true, Computed: true, Validators: OneOf(words...), MarkdownDescription: withDefault(description, words[0]),
		PlanModifiers: []planmodifier.String{unstated{types.StringValue(string(words[0]))}},
	}
}

// UnstatedOff is the same for OffByDefault.
func UnstatedOff(description string) schema.BoolAttribute {
	return schema.BoolAttribute{
		Optional: true, Computed: true, MarkdownDescription: withDefault(description, "false"),
		PlanModifiers: []planmodifier.Bool{unstated{types.BoolValue(false)}},
	}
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
