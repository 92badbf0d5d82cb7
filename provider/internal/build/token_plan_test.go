package build

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

func tokenFor(release types.String) buildTokenModel {
	return buildTokenModel{
		HostID:   types.Int64Value(1),
		Triggers: types.MapValueMust(types.StringType, map[string]attr.Value{"release": release}),
		IfInUse:  types.StringValue(string(install.Refuse)),
		Boot:     types.StringValue(string(install.BootNetwork)),
	}
}

func TestPlanSaysTheWorstThatAnApplyCanDo(t *testing.T) {
	const unknown, nothingOnApply = "<unknown>", "<null>"
	same, next := types.StringValue("1"), types.StringValue("2")
	allowReinstall := func(m *buildTokenModel) { m.AllowReinstall = types.BoolValue(true) }
	erase := func(m *buildTokenModel) { m.IfInUse = types.StringValue(string(install.Erase)) }
	otherHost := func(m *buildTokenModel) { m.HostID = types.Int64Value(2) }
	for name, test := range map[string]struct {
		isNew   bool
		vm      string
		release types.String
		edit    func(*buildTokenModel)
		want    string
		// keepsBuild is true if the plan keeps the build's id.
		keepsBuild bool
	}{
		"a new token":                {isNew: true, release: same, want: "Refuses if it is in use"},
		"a new token with erase":     {isNew: true, release: same, edit: erase, want: "ERASES"},
		"no change":                  {release: same, edit: allowReinstall, want: nothingOnApply, keepsBuild: true},
		"new triggers":               {release: next, edit: erase, want: "Refuses if it is in use"},
		"new triggers with consent":  {release: next, edit: allowReinstall, want: "ERASES"},
		"triggers that are unknown":  {release: types.StringUnknown(), want: unknown},
		"a consent that is unknown":  {release: next, edit: func(m *buildTokenModel) { m.AllowReinstall = types.BoolUnknown() }, want: unknown},
		"adopt, with state":          {release: next, edit: func(m *buildTokenModel) { m.Adopt = types.BoolValue(true) }, want: "Refuses if it is in use"},
		"record_only":                {release: next, edit: func(m *buildTokenModel) { m.RecordOnly = types.BoolValue(true) }, want: "Installs nothing"},
		"another record for a metal": {release: same, edit: otherHost, want: nothingOnApply},
		"another record for a VM":    {release: same, vm: "uuid", edit: otherHost, want: "If the host has a new VM"},
	} {
		var diags diag.Diagnostics
		state := new(tokenFor(same))
		state.ID, state.OnApply = types.StringValue("build"), types.StringNull()
		prior := &install.PriorState{Host: 1, Triggers: shared.TriggersDigest(t.Context(), state.Triggers, &diags), BuildID: "build"}
		prior.VM = test.vm
		if test.isNew {
			state, prior = nil, nil
		}
		plan := tokenFor(test.release)
		if test.edit != nil {
			test.edit(&plan)
		}
		plan.planComputed(t.Context(), state, prior, &diags)
		got := plan.OnApply.String()
		if !strings.Contains(got, test.want) || strings.Contains(got, "ERASES") != (test.want == "ERASES") {
			t.Errorf("%s: on_apply is %s, want %q", name, got, test.want)
		}
		if plan.ID.IsUnknown() == test.keepsBuild || diags.HasError() {
			t.Errorf("%s: the id is %s (%v)", name, plan.ID, diags)
		}
	}
}
