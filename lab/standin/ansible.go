package standin

import (
	"net/http"
	"slices"
)

const ansibleRoles = "ansible_roles"

func init() {
	pluginRows[Ansible] = func(*call) object {
		return object{
			"id": "foreman_ansible", "name": "foreman_ansible", "version": "14.2.2", "author": "Daniel Lobato Garcia",
			"description": "Ansible integration with Foreman", "url": "https://github.com/theforeman/foreman_ansible",
		}
	}
	declare(kind{
		route: ansibleRoles, name: "ansible_role", plugin: Ansible, paths: []string{"/ansible/api/ansible_roles"},
		actions: words("index show"), columns: words("name"), required: words("name"), unique: words("name"),
	})
	handleHost("GET /api/hosts/:id/ansible_roles", "view_hosts", func(c *call, h *host) *reply {
		return c.listRoles(h.record, c.related(h.record, "hostgroup_id"))
	}).plugin = Ansible
	handle("GET /api/hostgroups/:id/ansible_roles", "view_hostgroups", func(c *call) *reply {
		group := c.find("hostgroups", asInt(c.path["id"]))
		if group == nil {
			return notFound("hostgroup", c.path["id"])
		}
		return c.listRoles(group, c.related(group, "parent_id"))
	}).plugin = Ansible
}

// ImportAnsibleRoles does what an import from a smart proxy does.
func (s *Server) ImportAnsibleRoles(names ...string) {
	for _, name := range names {
		s.runAsAdmin(func(c *call) { c.findOrCreate(ansibleRoles, object{"name": name}) })
	}
}

// assignRoles leaves a role that stays in its place, and puts a new one last.
func (c *call) assignRoles(r *record, in object) *reply {
	if !c.options.has(Ansible) || !in.has("ansible_role_ids") {
		return nil
	}
	given := asIDs(in["ansible_role_ids"])
	if refusal := c.checkIDs(ansibleRoles, given); refusal != nil {
		return refusal
	}
	staying := filtered(r.roles, func(id int) bool { return slices.Contains(given, id) })
	r.roles = slices.Concat(staying, filtered(given, func(id int) bool { return !slices.Contains(staying, id) }))
	return nil
}

// listRoles answers with a bare list: the record's own roles, and then those of a group and its ancestors.
func (c *call) listRoles(r, group *record) *reply {
	var inherited []int
	for _, each := range slices.Backward(c.lineage(group)) {
		inherited = append(inherited, each.roles...)
	}
	rows := []object{}
	all := slices.Concat(r.roles, inherited)
	for i, id := range all {
		if slices.Index(all, id) == i {
			row := c.columnsOf(c.find(ansibleRoles, id), "name")
			rows = append(rows, row.with(object{"inherited": slices.Contains(inherited, id), "directly_assigned": slices.Contains(r.roles, id)}))
		}
	}
	return &reply{status: http.StatusOK, body: rows}
}
