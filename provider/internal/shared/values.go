package shared

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/marker"
)

func AllKnown(ctx context.Context, values ...attr.Value) bool {
	return !slices.ContainsFunc(values, func(value attr.Value) bool {
		raw, err := value.ToTerraformValue(ctx)
		return err != nil || !raw.IsFullyKnown()
	})
}

// TriggersDigest needs triggers that are known in full.
func TriggersDigest(ctx context.Context, triggers types.Map, diags *diag.Diagnostics) marker.Digest {
	var values map[string]*string
	diags.Append(triggers.ElementsAs(ctx, &values, false)...)
	return marker.DigestOfTriggers(values)
}
