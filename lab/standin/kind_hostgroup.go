package standin

import (
	"cmp"
	"net/http"
	"strings"
)

// inheritedColumns are those that a host group takes from its ancestors.
var inheritedColumns = words("compute_profile_id domain_id puppet_proxy_id puppet_ca_proxy_id compute_resource_id " +
	"operatingsystem_id architecture_id medium_id ptable_id subnet_id subnet6_id realm_id pxe_loader")

func init() {
	declare(kind{
		route: "hostgroups", name: "hostgroup", taxable: true, tree: true,
		columns: append(words("name description root_pass"), inheritedColumns...), hidden: words("root_pass"),
		verbatim: words("root_pass"), required: words("name"), unique: words("name"), brief: words("id name title description"),
		parameters: &parameterLevel{"group_parameters_attributes", "host group", 60},
		prepare: func(c *call, draft, old *record, in object) *reply {
			c.hashRootPassword(draft, c.find("operatingsystems", asInt(c.inherited(draft, "operatingsystem_id"))))
			c.assignGroupContent(draft, old, in)
			return cmp.Or(c.assignPuppet(draft, in), c.assignRoles(draft, in))
		},
		validate: func(c *call, draft, old *record, found *problems) {
			password := draft.text("root_pass")
			found.addIf(password != "" && len(password) < minRootPassword, "root_pass", shortRootPassword)
			profile := draft.get("compute_profile_id")
			isEmpty := profile != nil && c.findBy("compute_attributes", "compute_profile_id", profile) == nil
			found.addIf(isEmpty && profile != old.get("compute_profile_id"), "compute_profile", "is not valid.")
			c.validatePuppet(draft, old, found)
			c.validateGroupContent(draft, found)
		},
		saved: func(c *call, group *record, _ bool) *reply {
			c.stampPuppet(group)
			c.joinContentOrganization(group)
			return nil
		},
		index: describeInheritance,
		show: func(c *call, group *record, view object) {
			view["template_combinations"] = mapped(c.where("template_combinations", "hostgroup_id", group.id), c.briefView)
			c.addPuppetClasses(view, group, c.related(group, "parent_id"))
			c.addGroupContent(view, group)
		},
		row: func(c *call, group *record, row object) {
			row.with(object{
				"root_pass": c.inherited(group, "root_pass"), "pxe_loader": c.inherited(group, "pxe_loader"),
				"use_image": nil, "image_file": "", "vm_defaults": nil, "grub_pass": nil,
				"lookup_value_matcher": "hostgroup=" + group.label(),
			})
			addPuppetRow(row, group)
		},
		destroy: func(c *call, group *record) *reply {
			if c.findBy("hostgroups", "parent_id", group.id) == nil {
				return nil
			}
			return message(http.StatusConflict, "Cannot delete group "+group.label()+" because it has nested host groups.")
		},
	})
}

// An inherited id reads null beside inherited_*_id, but its name is the inherited one.
func describeInheritance(c *call, group *record, view object) {
	for _, column := range inheritedColumns {
		value := c.inherited(group, column)
		view["inherited_"+column] = nil
		if blank(group.get(column)) {
			view["inherited_"+column] = value
		}
		if strings.HasSuffix(column, "_id") {
			c.describeReference(view, column, references[column], value)
		} else {
			view[column] = value
		}
	}
	if group.puppet != nil {
		c.addPuppetEnvironment(view, group)
		view["inherited_environment_id"] = nil
		if group.puppet.environmentID == 0 {
			view["inherited_environment_id"] = nullable(c.groupEnvironment(group))
		}
	}
}
