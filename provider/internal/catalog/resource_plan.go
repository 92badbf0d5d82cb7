package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// ModifyPlan makes the whole plan from the configuration and the prior state. It
// never asks Foreman.
func (r *recordResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	c := change{prior: r.unset(), planned: values{}, config: valuesOf(req.Config.Raw)}
	creating := req.State.Raw.IsNull()
	if !creating {
		c.prior, c.adopted = valuesOf(req.State.Raw), r.adopted(ctx, req.Private)
	}
	for _, f := range r.fields {
		c.planned[f.about().name] = c.plan(f)
	}
	changed := func(name string) bool { return !c.config[name].IsNull() && !c.prior[name].Equal(c.planned[name]) }
	removed := func(name string) bool { return !c.prior[name].IsNull() && c.planned[name].IsNull() }
	for _, f := range r.fields {
		t := f.about()
		if t.replaces && !c.prior[t.name].IsNull() && (changed(t.name) || removed(t.name)) {
			resp.RequiresReplace.Append(path.Root(t.name))
		}
		if t.mirrored() && c.config[t.name].IsNull() && (creating || slices.ContainsFunc(t.derivedFrom, changed) || slices.ContainsFunc(t.derivedFrom, removed)) {
			c.planned[t.name] = unknown(f.valueType())
		}
		if shared, is := f.(sharedField); is && slices.Contains(c.adopted, t.name) && c.planned[t.name].IsFullyKnown() {
			if left := shared.dropped(c.prior[t.name], c.planned[t.name]); len(left) > 0 {
				resp.Diagnostics.AddAttributeWarning(path.Root(t.name), "Some "+t.name+" of "+r.label(c.prior)+" stay in Foreman",
					"These came into the state by an import or from another provider, and may belong to someone else: "+strings.Join(left, ", ")+
						". Applying drops them from the state only. To be rid of them, remove them in Foreman.")
			}
		}
	}
	resp.Plan.Raw = object(req.Plan.Raw.Type(), c.planned)
}

// plan keeps the prior value wherever the configuration asks for nothing new.
func (c change) plan(f field) tftypes.Value {
	t := f.about()
	prior, configured := c.prior[t.name], c.config[t.name]
	switch {
	case t.mode == writeOnly:
		return null(f.valueType())
	case configured.IsNull() && (t.mirrored() || !t.isBlock && slices.Contains(c.adopted, t.name)),
		configured.IsFullyKnown() && !prior.IsNull() && f.same(prior, configured):
		return prior
	default:
		return configured
	}
}
