package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateState is the framework's type of that name, which it does not export.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// privateKey names one typed value in a resource's private state.
type privateKey[Value any] string

func (k privateKey[Value]) get(ctx context.Context, private privateState, diags *diag.Diagnostics) (value Value) {
	encoded, problems := private.GetKey(ctx, string(k))
	diags.Append(problems...)
	if len(encoded) == 0 {
		return value
	}
	if err := json.Unmarshal(encoded, &value); err != nil {
		diags.AddError("The resource's private state cannot be read", sentence(err.Error()))
	}
	return value
}

func (k privateKey[Value]) set(ctx context.Context, private privateState, value Value, diags *diag.Diagnostics) {
	encoded, err := json.Marshal(value)
	if err != nil {
		diags.AddError("The resource's private state cannot be written", sentence(err.Error()))
		return
	}
	diags.Append(private.SetKey(ctx, string(k), encoded)...)
}
