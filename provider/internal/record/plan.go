package record

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/provider/internal/shared"
)

// ModifyPlan makes the whole plan from the configuration and the prior state. It asks Foreman only for the plugin, and in CheckPlan.
func (r *recordResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	c := change{prior: r.kind.nulls(), config: valuesOf(req.Config.Raw)}
	creating := req.State.Raw.IsNull()
	if !creating {
		c.prior = valuesOf(req.State.Raw)
		c.adopted = r.adopted(ctx, req.Private, &resp.Diagnostics)
	}
	if creating {
		r.RequirePlugin(ctx, r.kind.Plugin, "foreman_"+r.kind.Name, &resp.Diagnostics)
	}
	if creating && r.kind.ValidateNew != nil {
		r.kind.ValidateNew(c.config, &resp.Diagnostics)
	}
	planned, replace := r.kind.plan(c, creating, &resp.Diagnostics)
	resp.RequiresReplace.Append(replace...)
	resp.Plan.Raw = planned.object(req.Plan.Raw.Type())
	if !r.IsConfigured() || resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	if r.kind.CheckPlan != nil && r.Foreman != nil && !resp.Diagnostics.HasError() {
		r.kind.CheckPlan(ctx, r.Foreman, c.config, planned, &resp.Diagnostics)
	}
	if r.kind.OnPlan == nil {
		return
	}
	if err := r.kind.OnPlan(&r.Installer.Catalog, c.prior, planned); err != nil {
		resp.Diagnostics.AddError("Cannot plan "+r.kind.label(planned), shared.Sentence(err.Error()))
	}
}

// plan returns the planned values, and the attributes whose change replaces the record. It ignores c.planned.
func (k *Kind) plan(c change, creating bool, diags *diag.Diagnostics) (planned Values, replace path.Paths) {
	c.planned = Values{}
	for _, f := range k.Fields {
		c.planned[f.spec().name] = c.planField(f)
	}
	for _, f := range k.Fields {
		spec := f.spec()
		if spec.requiresReplace && !c.prior[spec.name].IsNull() && c.isReconfigured(spec.name) {
			replace.Append(path.Root(spec.name))
		}
		isDerivedAgain := slices.ContainsFunc(spec.derivedFrom, c.isReconfigured) && (spec.keptIf == nil || !spec.keptIf(c.prior, c.planned))
		if spec.mode.IsComputed() && c.config[spec.name].IsNull() && (creating || isDerivedAgain) {
			c.planned[spec.name] = shared.RawUnknown(f.valueType())
		}
		k.warnOfMembersLeftInForeman(c, f, diags)
	}
	return c.planned, replace
}

// planField keeps the prior value wherever the configuration asks for nothing new.
func (c change) planField(f Field) tftypes.Value {
	spec := f.spec()
	prior, configured := c.prior[spec.name], c.config[spec.name]
	keepsWhenUnset := spec.mode.IsComputed() || !spec.isBlock && slices.Contains(c.adopted, spec.name)
	switch {
	case spec.mode == shared.WriteOnly:
		return nullOf(f)
	case configured.IsNull() && keepsWhenUnset:
		return prior
	case configured.IsFullyKnown() && !prior.IsNull() && f.equal(prior, configured):
		return prior
	default:
		return configured
	}
}

// isReconfigured reports whether the configuration changes or removes an attribute. One that Foreman computes again does not count.
func (c change) isReconfigured(name string) bool {
	changed := !c.config[name].IsNull() && c.changes(name)
	removed := !c.prior[name].IsNull() && c.planned[name].IsNull()
	return changed || removed
}

func (k *Kind) warnOfMembersLeftInForeman(c change, f Field, diags *diag.Diagnostics) {
	name := f.spec().name
	collection, is := f.(collectionField)
	if !is || !slices.Contains(c.adopted, name) || !c.planned[name].IsFullyKnown() {
		return
	}
	if left := collection.removed(c.prior[name], c.planned[name]); len(left) > 0 {
		diags.AddAttributeWarning(path.Root(name), "Some "+name+" of "+k.label(c.prior)+" stay in Foreman",
			"These came into the state by an import or from another provider, and may belong to someone else: "+strings.Join(left, ", ")+
				". The apply removes them from the state only. To delete them, remove them in Foreman.")
	}
}
