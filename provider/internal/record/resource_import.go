package record

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// An imported state, and one from terraform-coop/foreman, has values that may never have been
// configured. adoptedKey lists those attributes. Leaving one out of the configuration changes
// nothing in Foreman, until an update has run with the attribute configured.
const adoptedKey shared.PrivateKey[[]string] = "adopted"

// setAdopted stores an empty list for nil, because no list at all means an upgraded state.
func setAdopted(ctx context.Context, private shared.PrivateState, attributes []string, diags *diag.Diagnostics) {
	adoptedKey.Set(ctx, private, append([]string{}, attributes...), diags)
}

func (r *recordResource) adopted(ctx context.Context, private shared.PrivateState, diags *diag.Diagnostics) []string {
	attributes := adoptedKey.Get(ctx, private, diags)
	if attributes != nil {
		return attributes
	}
	// UpgradeState cannot write private state, so only an upgraded resource has no list.
	for _, f := range r.kind.Fields {
		if f.spec().computedByOldProvider {
			attributes = append(attributes, f.spec().name)
		}
	}
	return attributes
}

func (c change) stillAdopted() []string {
	return slices.DeleteFunc(slices.Clone(c.adopted), func(name string) bool { return !c.config[name].IsNull() })
}

func (r *recordResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	records := newStore(r.kind, r.ProviderData, &resp.Diagnostics)
	r.RequirePlugin(ctx, r.kind.Plugin, "foreman_"+r.kind.Name, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	var record foreman.Record
	ids, err := records.resolveImportID(ctx, req.ID)
	if err == nil {
		record, err = records.load(ctx, r.kind.collection(ids), ids.ID("id"), r.kind.field(parametersKey) != nil)
	}
	// An account that may not view parameters imports none.
	if err != nil && (record == nil || !errors.Is(err, foreman.ErrForbidden)) {
		r.kind.addError(&resp.Diagnostics, "Cannot import "+r.kind.Noun+" "+req.ID, err)
		return
	}
	state, adopted := r.kind.imported(ids, record)
	resp.State.Raw = state.object(resp.State.Schema.Type().TerraformType(ctx))
	setAdopted(ctx, resp.Private, adopted, &resp.Diagnostics)
	found, _ := records.identifyWithOwner(ctx, state, record) // an owner that cannot be read is left out
	identityKey.Set(ctx, resp.Private, found, &resp.Diagnostics)
}

func (r *recordResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: r.upgradeFromOldProvider}}
}

func (r *recordResource) upgradeFromOldProvider(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
	var old foreman.Record
	_ = json.Unmarshal(req.RawState.JSON, &old) // a state that cannot be read has no id
	state, ok := r.kind.upgraded(old)
	if !ok {
		resp.Diagnostics.AddError("Cannot upgrade the state of "+r.kind.label(state),
			"The old state lacks the id of the record, or of the one that it belongs to. "+
				"Remove it with `terraform state rm`, which leaves Foreman alone, and import it as "+r.kind.importForm()+".")
		return
	}
	resp.State.Raw = state.object(resp.State.Schema.Type().TerraformType(ctx))
}
