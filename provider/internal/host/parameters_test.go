package host

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
)

func TestParameterThatSurvivesItsRemovalIsMissed(t *testing.T) {
	host := &foreman.Host{ID: 1, Name: "node01", Parameters: []foreman.Parameter{{ID: 1, Name: "role", Type: "string", Value: []byte(`"web"`)}}}
	for wasDeclared, misses := range map[string]int{parameterItem("role"): 1, "name": 0} {
		var diags diag.Diagnostics
		complete := func(values Values) Values {
			return ValuesOf(t.Context(), values.raw(t.Context(), &diags), &diags)
		}
		edit := &Edit{
			Config: complete(Values{"name": types.StringValue("node01")}), State: complete(importedHost(host, "")),
			Memory: &PrivateState{Declared: []string{wasDeclared}}, Diags: &diags,
		}
		edit.planValues()
		if missed := edit.settle(host); len(missed) != misses || diags.HasError() {
			t.Errorf("with %s declared before, the misses are %v (%v)", wasDeclared, missed, diags)
		}
	}
}
