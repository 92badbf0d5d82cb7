package standin

import (
	"cmp"
	"strings"
)

func init() {
	declare(kind{
		route: "architectures", name: "architecture", links: words("operatingsystems"), children: words("images"),
		columns: words("name"), required: words("name"), unique: words("name"),
	})
	declare(kind{
		route: "models", name: "model",
		columns: words("name info vendor_class hardware_model"), required: words("name"), unique: words("name"),
		index: countHosts,
	})
	declare(kind{
		route: "media", name: "medium", taxable: true, links: words("operatingsystems"),
		columns: words("name path media_path config_path image_path os_family"), hidden: words("media_path config_path image_path"),
		required: words("name path"), unique: words("name path"),
	})
	declare(kind{
		route: "operatingsystems", name: "operatingsystem",
		links: words("media architectures ptables provisioning_templates"), children: words("os_default_templates images"),
		columns:  words("name major minor description family release_name password_hash title"),
		defaults: object{"minor": "", "password_hash": "SHA512"},
		readOnly: words("title"), required: words("major name"), unique: words("title"), brief: words("id name title"),
		parameters: &parameterLevel{"os_parameters_attributes", "operating system", 50},
		prepare:    prepareOperatingSystem,
		saved:      addInitialTemplate,
		row:        func(_ *call, _ *record, row object) { row.without("family")["nameindicator"] = nil },
	})
	declare(kind{
		route: "template_kinds", name: "template_kind", actions: words("index"), permission: "provisioning_templates",
		columns: words("name"), unsorted: true,
	})
	declare(kind{
		route: "ptables", name: "ptable", table: "templates", taxable: true, links: words("operatingsystems"),
		columns: words("name layout snippet locked os_family description"), defaults: object{"snippet": false, "locked": false},
		verbatim: words("layout"), showOnly: words("layout"), hidden: words("snippet"),
		required: words("name layout"), unique: words("name"), notNull: words("snippet"),
		brief:   words("id name"),
		prepare: dropCarriageReturns("layout"),
		row: func(_ *call, r *record, row object) {
			row.without("layout").with(object{
				"template": r.get("layout"), "template_kind_id": nil, "default": false, "vendor": nil, "cloned_from_id": nil,
			})
		},
	})
	declare(kind{
		route: "provisioning_templates", name: "provisioning_template", table: "templates", taxable: true,
		links: words("operatingsystems"), children: words("os_default_templates"),
		columns:  words("name template snippet template_kind_id locked description cloned_from_id"),
		defaults: object{"snippet": false, "locked": false}, readOnly: words("cloned_from_id"),
		verbatim: words("template"), showOnly: words("template locked cloned_from_id"),
		required: words("name template"), unique: words("name"), notNull: words("snippet"),
		brief:   words("id name template_kind_id template_kind_name"),
		prepare: dropCarriageReturns("template"),
		validate: func(_ *call, draft, _ *record, found *problems) {
			found.addIf(!draft.flag("snippet") && draft.get("template_kind_id") == nil, "template_kind_id", isBlank)
		},
		show: emptyLists("template_combinations"),
		row: func(_ *call, _ *record, row object) {
			row.with(object{"default": false, "vendor": nil, "os_family": nil})
		},
	})
	declare(kind{
		route: "os_default_templates", name: "os_default_template", permission: "operatingsystems",
		paths:   []string{"/api/operatingsystems/:operatingsystem_id/os_default_templates"},
		columns: words("provisioning_template_id template_kind_id operatingsystem_id"), unsorted: true,
		required: words("provisioning_template_id template_kind_id"), ownedBy: words("operatingsystem_id"),
		unique: words("template_kind_id"), uniqueWithin: words("operatingsystem_id"),
		brief: words("id provisioning_template_id provisioning_template_name template_kind_id template_kind_name " +
			"operatingsystem_id operatingsystem_name"),
		index: func(_ *call, _ *record, view object) { view.without("created_at", "updated_at") },
	})
}

func dropCarriageReturns(column string) func(*call, *record, *record, object) *reply {
	return func(_ *call, draft, _ *record, _ object) *reply {
		draft.set(column, strings.ReplaceAll(draft.text(column), "\r", ""))
		return nil
	}
}

func prepareOperatingSystem(_ *call, draft, _ *record, _ object) *reply {
	version := strings.TrimSuffix(draft.text("major")+"."+draft.text("minor"), ".")
	draft.set("title", cmp.Or(draft.text("description"), strings.TrimSpace(draft.text("name")+" "+version)))
	if name := draft.text("release_name"); name != "" {
		draft.set("release_name", strings.ToLower(name))
	}
	return nil
}

func addInitialTemplate(c *call, system *record, isNew bool) *reply {
	template := c.find("provisioning_templates", initialTemplateID)
	if !isNew || template == nil {
		return nil
	}
	return c.setDefaultTemplate(system, template)
}

func (c *call) setDefaultTemplate(system, template *record) *reply {
	c.link(system, template)
	_, refusal := c.create("os_default_templates", object{
		"operatingsystem_id": system.id, "provisioning_template_id": template.id, "template_kind_id": template.get("template_kind_id"),
	})
	return refusal
}
