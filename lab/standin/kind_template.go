package standin

import (
	"slices"
	"strings"
)

const lockedTemplate = "This template is locked. Please clone it to a new template to customize."

// anyTemplate is the table of all kinds of template. A reference may have it as its target.
const anyTemplate = "templates"

func init() {
	kinds[anyTemplate] = &kind{route: anyTemplate, name: "template", table: anyTemplate}
	declare(kind{
		route: "template_kinds", name: "template_kind", actions: words("index"), permission: "provisioning_templates",
		columns: words("name"), unsorted: true, emptyIfAll: true,
	})
	declare(kind{
		route: "ptables", name: "ptable", table: "templates", taxable: true, links: words("operatingsystems"),
		columns: words("name layout snippet locked os_family description"), defaults: object{"snippet": false, "locked": false},
		verbatim: words("layout"), showOnly: words("layout locked"), hidden: words("snippet"),
		required: words("name"), unique: words("name"), notNull: words("snippet"),
		prepare: dropCarriageReturns("layout"),
		validate: func(_ *call, draft, old *record, found *problems) {
			found.addIf(blank(draft.get("layout")), "template", isBlank)
			found.addIf(blank(draft.get("layout")), "layout", isBlank)
			found.addIf(draft.flag("snippet") && !blank(draft.get("os_family")), "os_family", "must be blank")
			validateLock(draft, old, found)
		},
		destroy: refuseIfLocked,
		row: func(_ *call, r *record, row object) {
			row.without("layout").with(object{
				"template": r.get("layout"), "template_kind_id": nil, "default": false, "vendor": nil, "cloned_from_id": nil,
			})
		},
	})
	declare(kind{
		route: "provisioning_templates", name: "provisioning_template", table: "templates", taxable: true,
		links: words("operatingsystems"), children: words("os_default_templates template_combinations"),
		columns:  words("name template snippet template_kind_id locked description cloned_from_id"),
		defaults: object{"snippet": false, "locked": false}, readOnly: words("cloned_from_id"),
		verbatim: words("template"), showOnly: words("template locked cloned_from_id"),
		required: words("name template"), unique: words("name"), notNull: words("snippet"),
		brief:   words("id name template_kind_id template_kind_name"),
		prepare: prepareTemplate,
		validate: func(_ *call, draft, old *record, found *problems) {
			found.addIf(!draft.flag("snippet") && draft.get("template_kind_id") == nil, "template_kind_id", isBlank)
			validateLock(draft, old, found)
		},
		saved:   saveCombinations,
		destroy: refuseIfLocked,
		row: func(_ *call, _ *record, row object) {
			row.with(object{"default": false, "vendor": nil, "os_family": nil})
		},
	})
	declare(kind{
		route: "template_combinations", name: "template_combination", permission: "provisioning_templates", actions: words("index show"),
		paths:   []string{"/api/provisioning_templates/:provisioning_template_id/template_combinations"},
		columns: words("provisioning_template_id hostgroup_id"), untimed: true, unsorted: true, ownedBy: words("hostgroup_id"),
		unique: words("hostgroup_id"), uniqueWithin: words("provisioning_template_id"),
		brief: words("id provisioning_template_id provisioning_template_name hostgroup_id hostgroup_name"),
	})
	declare(kind{
		route: "os_default_templates", name: "os_default_template", permission: "operatingsystems",
		paths:   []string{"/api/operatingsystems/:operatingsystem_id/os_default_templates"},
		columns: words("provisioning_template_id template_kind_id operatingsystem_id"), unsorted: true,
		index:    func(_ *call, _ *record, view object) { view.without("created_at", "updated_at") },
		required: words("provisioning_template_id template_kind_id"), ownedBy: words("operatingsystem_id"),
		unique: words("template_kind_id"), uniqueWithin: words("operatingsystem_id"),
		brief: words("id provisioning_template_id provisioning_template_name template_kind_id template_kind_name " +
			"operatingsystem_id operatingsystem_name"),
	})
	declare(kind{
		route: "template_inputs", name: "template_input", permission: "provisioning_templates", onlyByID: true,
		paths: []string{"/api/templates/:template_id/template_inputs"}, targets: map[string]string{"template_id": anyTemplate},
		columns: words("name required input_type fact_name variable_name puppet_class_name puppet_parameter_name description " +
			"template_id options advanced value_type resource_type default hidden_value"),
		defaults: object{"required": false, "advanced": false, "hidden_value": false, "value_type": "plain"},
		hidden:   words("advanced value_type resource_type"), notNull: words("required advanced"),
		required: words("name input_type"), unique: words("name"), uniqueWithin: words("template_id"), ownedBy: words("template_id"),
		validate: func(c *call, draft, _ *record, found *problems) {
			types := words("fact variable puppet_parameter")
			if owner := c.related(draft, "template_id"); owner != nil && owner.kind.route == jobTemplates {
				types = append(types, "user")
			}
			found.addIf(!slices.Contains(types, draft.text("input_type")), "input_type", isNotListed)
			found.addIf(!slices.Contains(words("plain search date resource"), draft.text("value_type")), "value_type", isNotListed)
			found.addIf(c.related(draft, "template_id").flag("locked"), "base", lockedTemplate)
		},
		index: func(_ *call, _ *record, view object) { view.without("template_name", "created_at", "updated_at") },
		saved: replyWithRawRow,
	})
}

func dropCarriageReturns(column string) func(*call, *record, *record, object) *reply {
	return func(_ *call, draft, _ *record, _ object) *reply {
		draft.set(column, strings.ReplaceAll(draft.text(column), "\r", ""))
		return nil
	}
}

// A request that also locks or unlocks a template may change it.
func validateLock(draft, old *record, found *problems) {
	found.addIf(old.flag("locked") && draft.flag("locked") && draft.differs(old, draft.kind.columns...), "base", lockedTemplate)
}

func refuseIfLocked(_ *call, template *record) *reply {
	var found problems
	found.addIf(template.flag("locked"), "base", "This template is locked and may not be removed.")
	return found.refusal(template.id)
}

func prepareTemplate(c *call, draft, old *record, in object) *reply {
	if draft.flag("snippet") {
		draft.set("template_kind_id", nil)
	}
	draft.set("combination_patch", asObjects(in["template_combinations_attributes"]))
	return dropCarriageReturns("template")(c, draft, old, in)
}

// saveCombinations applies the nested list, which adds and removes and leaves the rest.
func saveCombinations(c *call, template *record, _ bool) *reply {
	patch, _ := template.get("combination_patch").([]object)
	template.columns.without("combination_patch")
	for _, row := range patch {
		if existing := c.find("template_combinations", asInt(row["id"])); existing != nil && asBool(row["_destroy"]) {
			c.remove(existing)
		} else if _, refusal := c.create("template_combinations", row.with(object{"provisioning_template_id": template.id})); refusal != nil {
			return refusal
		}
	}
	if template.flag("snippet") {
		c.setLinks(template, "operatingsystems", nil)
		for _, combination := range c.where("template_combinations", "provisioning_template_id", template.id) {
			c.remove(combination)
		}
	}
	return nil
}

// replyWithRawRow is for the kinds that have no view for an update.
func replyWithRawRow(c *call, r *record, isNew bool) *reply {
	if isNew {
		return nil
	}
	return success(c.rawRow(r))
}
