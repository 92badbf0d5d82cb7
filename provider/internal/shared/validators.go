package shared

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// IsSet reports whether a value is neither null nor unknown.
func IsSet(value interface {
	IsNull() bool
	IsUnknown() bool
},
) bool {
	return !value.IsNull() && !value.IsUnknown()
}

// ParsedBy accepts the strings that parse accepts, and reports its error for the rest.
// The parse functions that several resources share are in parse.go.
func ParsedBy[Value any](parse func(string) (Value, error)) []validator.String {
	return []validator.String{ParseValidator(func(text string) error {
		_, err := parse(text)
		return err
	})}
}

// Validated parses a value that has passed ParsedBy(parse). Null and unknown give the zero value.
func Validated[Value any](text types.String, parse func(string) (Value, error)) (value Value) {
	if IsSet(text) {
		value, _ = parse(text.ValueString())
	}
	return value
}

// ParseValidator reports a function's error on the attribute. It skips null and unknown values.
type ParseValidator func(string) error

func (ParseValidator) Description(context.Context) string               { return "must be well formed" }
func (v ParseValidator) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (v ParseValidator) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if !IsSet(req.ConfigValue) {
		return
	}
	if err := v(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), Sentence(err.Error()))
	}
}

// NotWithInsecure rejects a trusted certificate or fingerprint next to insecure = true.
type NotWithInsecure struct{}

func (NotWithInsecure) Description(context.Context) string { return "conflicts with insecure = true" }
func (v NotWithInsecure) MarkdownDescription(ctx context.Context) string {
	return v.Description(ctx)
}

func (NotWithInsecure) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	var insecure types.Bool
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, req.Path.ParentPath().AtName("insecure"), &insecure)...)
	if IsSet(req.ConfigValue) && insecure.ValueBool() {
		resp.Diagnostics.AddAttributeError(req.Path, "Conflicting certificate settings",
			req.Path.String()+" says which certificate to trust, and insecure = true says to accept any. Remove one of them.")
	}
}

// ValidID accepts the id of a Foreman record.
func ValidID() []validator.Int64 { return []validator.Int64{int64validator.AtLeast(1)} }

// ValidIDs accepts a set of ids of Foreman records.
func ValidIDs() []validator.Set {
	return []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueInt64sAre(ValidID()...)}
}
