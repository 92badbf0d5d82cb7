package standin

import (
	"slices"
	"strings"
)

// taxonomyMembers are the kinds that a taxonomy lists, its ancestors' included.
var taxonomyMembers = words("users smart_proxies subnets compute_resources media ptables provisioning_templates domains realms hostgroups")

func init() {
	declareTaxonomy("organization", "locations", 10)
	declareTaxonomy("location", "organizations", 20)
}

func declareTaxonomy(name, counterpart string, priority int) {
	declare(kind{
		route: name + "s", name: name, table: "taxonomies", tree: true,
		columns: words("name description"), required: words("name"), unique: words("name"), brief: words("id name title description"),
		links:      append(slices.Clone(taxonomyMembers), counterpart),
		parameters: &parameterLevel{name + "_parameters_attributes", name, priority},
		prepare: func(_ *call, draft, _ *record, in object) *reply {
			if types, isList := in["ignore_types"].([]any); isList {
				draft.set("ignore_types", strings.Join(mapped(types, asText), " "))
			}
			return nil
		},
		show: showTaxonomy,
		row:  func(_ *call, r *record, row object) { row["ignore_types"] = ignoredTypes(r) },
		destroy: func(c *call, r *record) *reply {
			if c.findBy(r.kind.route, "parent_id", r.id) == nil {
				return nil
			}
			return success(object{"error": object{"message": "Cannot delete " + r.label() + " because it has nested " + name + "."}})
		},
	})
}

func ignoredTypes(taxonomy *record) []string {
	return append([]string{}, words(taxonomy.text("ignore_types"))...)
}

func showTaxonomy(c *call, r *record, view object) {
	countHosts(c, r, view)
	view["select_all_types"] = ignoredTypes(r)
	var parameters []*parameter
	for _, route := range taxonomyMembers {
		var listed []*record
		for _, holder := range c.lineage(r) {
			listed = append(listed, filtered(c.linked(holder, route), func(member *record) bool { return !slices.Contains(listed, member) })...)
		}
		view[route] = mapped(listed, func(member *record) object {
			return c.briefView(member).with(object{"inherited": !c.isLinked(r, member)})
		})
	}
	for _, holder := range c.lineage(r) {
		parameters = append(parameters, filtered(holder.parameters, func(p *parameter) bool { return parameterNamed(parameters, p.name) == nil })...)
	}
	view["parameters"] = c.parameterViews(parameters)
	if len(parameters) == 0 && r.get("parent_id") != nil {
		view["parameters"] = []object{{}}
	}
	if !c.options.WithoutPuppet {
		view["deprecations"] = object{"environments": "Environments got deprecated from this endpoint."}
	}
}
