package shared

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// PrivateState is the framework's type of that name, which it does not export.
type PrivateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// PrivateKey names one typed value in a resource's private state.
type PrivateKey[Value any] string

// Get returns the zero value if the key is absent.
func (k PrivateKey[Value]) Get(ctx context.Context, private PrivateState, diags *diag.Diagnostics) (value Value) {
	encoded, problems := private.GetKey(ctx, string(k))
	diags.Append(problems...)
	if len(encoded) == 0 {
		return value
	}
	if err := json.Unmarshal(encoded, &value); err != nil {
		diags.AddError("Cannot read the resource's private state", Sentence(err.Error()))
	}
	return value
}

// Set stores the value as JSON.
func (k PrivateKey[Value]) Set(ctx context.Context, private PrivateState, value Value, diags *diag.Diagnostics) {
	encoded, err := json.Marshal(value)
	if err != nil {
		diags.AddError("Cannot write the resource's private state", Sentence(err.Error()))
		return
	}
	diags.Append(private.SetKey(ctx, string(k), encoded)...)
}
