package hardware

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/provider/internal/shared"
)

type biosModel struct {
	target
	Attributes types.Map      `tfsdk:"attributes"`
	SecureBoot types.Bool     `tfsdk:"secure_boot"`
	BootFirst  types.List     `tfsdk:"boot_first"`
	Pending    types.Set      `tfsdk:"pending"`
	Revision   types.String   `tfsdk:"revision"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
}

type bootChoiceModel struct {
	MAC  types.String `tfsdk:"mac"`
	Name types.String `tfsdk:"name"`
}

func (m biosModel) hasKnownSettings(ctx context.Context) bool {
	return shared.AllKnown(ctx, m.Attributes, m.SecureBoot, m.BootFirst)
}

// settings needs hasKnownSettings.
func (m biosModel) settings(ctx context.Context, diags *diag.Diagnostics) power.BIOSSettings {
	settings := power.BIOSSettings{SecureBoot: m.SecureBoot.ValueBoolPointer()}
	diags.Append(m.Attributes.ElementsAs(ctx, &settings.Attributes, false)...)
	var choices []bootChoiceModel
	diags.Append(m.BootFirst.ElementsAs(ctx, &choices, false)...)
	for _, choice := range choices {
		mac, name := shared.Validated(choice.MAC, parseMAC), strings.TrimSpace(choice.Name.ValueString())
		settings.BootFirst = append(settings.BootFirst, power.BootChoice{MAC: mac, Name: name})
	}
	return settings
}

// revisionOf must give the same in every release, since a change of it restarts machines.
func revisionOf(settings power.BIOSSettings) types.String {
	encoded, _ := json.Marshal(settings) // strings always encode, and keys are sorted
	return types.StringValue(string(marker.DigestOf(string(encoded))))
}

// asksTheSameAs reports whether two models name one machine, and the same settings for it.
func (m biosModel) asksTheSameAs(ctx context.Context, other biosModel, diags *diag.Diagnostics) bool {
	return m.HostID.Equal(other.HostID) && m.Attributes.Equal(other.Attributes) && m.SecureBoot.Equal(other.SecureBoot) && m.BootFirst.Equal(other.BootFirst) &&
		shared.AllKnown(ctx, m.BMC) && shared.BMCSettings(ctx, m.BMC, diags).Address == shared.BMCSettings(ctx, other.BMC, diags).Address
}

func (m *biosModel) setPending(ctx context.Context, names []string, diags *diag.Diagnostics) {
	pending, problems := types.SetValueFrom(ctx, types.StringType, append([]string{}, names...))
	diags.Append(problems...)
	m.Pending = pending
}

// showDrift replaces each setting that the next start would not leave with what it would leave, or with nothing.
func (m *biosModel) showDrift(ctx context.Context, status machine.BIOSStatus, diags *diag.Diagnostics) {
	drifted := status.Unstaged().Names()
	for _, problem := range status.Problems {
		drifted = append(drifted, problem.Setting)
	}
	m.setPending(ctx, slices.DeleteFunc(status.Pending().Names(), func(name string) bool { return slices.Contains(drifted, name) }), diags)

	attributes := maps.Clone(m.Attributes.Elements())
	for _, name := range drifted {
		switch value := status.Next.Attributes[name]; {
		case name == power.SecureBootSetting:
			m.SecureBoot = types.BoolPointerValue(status.Next.SecureBoot)
		case name == power.BootOrderSetting:
			m.showBootOrder(ctx, status, diags)
		case value.Kind == power.Opaque:
			delete(attributes, name)
		default:
			attributes[name] = types.StringValue(value.Text)
		}
	}
	if !m.Attributes.IsNull() {
		m.Attributes = types.MapValueMust(types.StringType, attributes)
	}
}

// showBootOrder names as many of the first entries as were declared.
func (m *biosModel) showBootOrder(ctx context.Context, status machine.BIOSStatus, diags *diag.Diagnostics) {
	choices := []bootChoiceModel{}
	order := status.Next.BootOrder
	// If the declared entries cannot be told, the first ones might read the same as they do.
	for _, reference := range order[:min(len(order), len(status.Want.BootOrder))] {
		name := reference
		if at := slices.IndexFunc(status.Entries, func(entry power.BootEntry) bool { return entry.Reference == reference }); at >= 0 {
			name = status.Entries[at].Name
		}
		choices = append(choices, bootChoiceModel{Name: types.StringValue(name)})
	}
	list, problems := types.ListValueFrom(ctx, m.BootFirst.ElementType(ctx), choices)
	diags.Append(problems...)
	m.BootFirst = list
}
