package shared

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// DisruptionAttribute is the attribute "disruption" of each resource that can harm a machine in use. The effect is what it may do.
//
// Its answer is whether it is unknown. Terraform plans again at apply, and stops if a known value has changed. So an apply
// may find that it has less to do than its plan said, but never more. And the answer leaves nothing behind in the state.
func DisruptionAttribute(effect string) schema.BoolAttribute {
	return schema.BoolAttribute{
		Computed: true,
		MarkdownDescription: "For [policy checks](../guides/safety.md#policy-checks): known only after apply in a plan that may " + effect +
			", and otherwise null.",
	}
}

// Disruption is the planned value of DisruptionAttribute. After an apply it is null.
func Disruption(isPossible bool) types.Bool {
	if isPossible {
		return types.BoolUnknown()
	}
	return types.BoolNull()
}
