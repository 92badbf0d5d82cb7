package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-foreman/foreman"
)

// An import, and the state of terraform-coop/foreman, hold values that may never
// have been declared. The private state lists those attributes as adopted. Leaving
// one out of the configuration changes nothing, until an update sees it declared.
const adoptedKey = "adopted"

type privateState interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
	SetKey(context.Context, string, []byte) diag.Diagnostics
}

func setAdopted(ctx context.Context, private privateState, attributes []string) diag.Diagnostics {
	return private.SetKey(ctx, adoptedKey, encode(append([]string{}, attributes...)))
}

func (k *kind) adopted(ctx context.Context, private privateState) (attributes []string) {
	if stored, _ := private.GetKey(ctx, adoptedKey); json.Unmarshal(stored, &attributes) == nil {
		return attributes
	}
	// An upgrade cannot write private state, so only an upgraded resource has none.
	for _, f := range k.fields {
		if f.about().peerFills {
			attributes = append(attributes, f.about().name)
		}
	}
	return attributes
}

func (c change) stillAdopted() []string {
	return slices.DeleteFunc(slices.Clone(c.adopted), func(name string) bool { return !c.config[name].IsNull() })
}

func (r *recordResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	records, ok := r.open(r.site, &resp.Diagnostics)
	if !ok {
		return
	}
	var record foreman.Record
	state, err := records.locateImport(ctx, req.ID)
	if err == nil {
		record, err = records.load(ctx, r.collection(state), state.id("id"), r.field(parametersKey) != nil)
	}
	// An account that may not view parameters imports none.
	if err != nil && (record == nil || !errors.Is(err, foreman.ErrForbidden)) {
		r.report(r.site, &resp.Diagnostics, "Cannot import "+r.noun+" "+req.ID, err)
		return
	}
	var adopted []string
	for _, f := range r.fields {
		name := f.about().name
		state[name] = f.read(record, state[name])
		// A value at its default may well stay undeclared, and then a later change of it is someone else's.
		atDefault := f.about().mode == optional && isSet(state[name]) && f.same(state[name], null(f.valueType()))
		if _, shared := f.(sharedField); shared || atDefault {
			adopted = append(adopted, name)
		}
	}
	resp.State.Raw = object(resp.State.Schema.Type().TerraformType(ctx), state)
	resp.Diagnostics.Append(setAdopted(ctx, resp.Private, adopted)...)
	found, _ := records.identifyWithOwner(ctx, state, record) // an owner that cannot be read is left out
	resp.Diagnostics.Append(setIdentity(ctx, resp.Private, found)...)
}

// UpgradeState takes over the state of terraform-coop/foreman, whose ids are text,
// whose unset values are 0 or "", and whose passwords are dropped here.
func (r *recordResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		var old foreman.Record
		_ = json.Unmarshal(req.RawState.JSON, &old) // a state that cannot be read has no id
		state := values{}
		for _, f := range r.fields {
			state[f.about().name] = f.upgrade(old)
		}
		if state.id("id") == 0 || len(r.owners) > 0 && r.collection(state).Owner == nil {
			resp.Diagnostics.AddError("Cannot upgrade the state of "+r.label(state),
				"The old state lacks the id of the record, or of the one that it belongs to. Remove it with `terraform state rm`, which leaves Foreman alone, and import it as "+r.importForm()+".")
			return
		}
		resp.State.Raw = object(resp.State.Schema.Type().TerraformType(ctx), state)
	}}}
}
