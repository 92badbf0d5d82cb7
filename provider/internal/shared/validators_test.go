package shared

import (
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func TestParsedByChecksOnlyKnownValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		value types.String
		want  time.Duration
		fails bool
	}{
		{types.StringValue("5m"), 5 * time.Minute, false},
		{types.StringValue("soon"), 0, true},
		{types.StringNull(), 0, false},
		{types.StringUnknown(), 0, false},
	} {
		var resp validator.StringResponse
		ParsedBy(ParseDuration)[0].ValidateString(t.Context(), validator.StringRequest{Path: path.Root("timeout"), ConfigValue: c.value}, &resp)
		if got := Validated(c.value, ParseDuration); got != c.want || resp.Diagnostics.HasError() != c.fails {
			t.Errorf("%s: got %s and %v", c.value, got, resp.Diagnostics)
		}
		if got := describeDiagnostics(resp.Diagnostics); c.fails && !strings.HasPrefix(got, "timeout | Invalid timeout | Write a duration") {
			t.Errorf("%s: got %s", c.value, got)
		}
	}
}

func TestNotWithInsecure(t *testing.T) {
	t.Parallel()
	block := schema.Schema{Attributes: map[string]schema.Attribute{"insecure": schema.BoolAttribute{Optional: true}}}
	for _, c := range []struct {
		certificate     types.String
		insecure, fails bool
	}{
		{types.StringValue("PEM"), true, true},
		{types.StringValue("PEM"), false, false},
		{types.StringNull(), true, false},
	} {
		raw := tftypes.NewValue(block.Type().TerraformType(t.Context()), map[string]tftypes.Value{"insecure": tftypes.NewValue(tftypes.Bool, c.insecure)})
		req := validator.StringRequest{Path: path.Root("ca_certificate"), ConfigValue: c.certificate, Config: tfsdk.Config{Schema: block, Raw: raw}}
		var resp validator.StringResponse
		NotWithInsecure{}.ValidateString(t.Context(), req, &resp)
		if resp.Diagnostics.HasError() != c.fails {
			t.Errorf("%+v: got %v", c, resp.Diagnostics)
		}
	}
}

func TestOneOfIgnoresLetterCase(t *testing.T) {
	t.Parallel()
	for text, fails := range map[string]bool{"ON": false, "standby": true} {
		var resp validator.StringResponse
		OneOf("on", "off")[0].ValidateString(t.Context(), validator.StringRequest{ConfigValue: types.StringValue(text)}, &resp)
		if resp.Diagnostics.HasError() != fails {
			t.Errorf("%s: got %v", text, resp.Diagnostics)
		}
	}
	if got := Choice[string](types.StringValue("ON")); got != "on" {
		t.Errorf("got %q", got)
	}
}
