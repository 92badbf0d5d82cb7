package standin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// puppetFacet is what the Puppet plugin keeps for a host or a host group. It is replaced, never changed in place.
type puppetFacet struct {
	id                 int
	created            time.Time
	environmentID      int
	classIDs, groupIDs []int
}

func (f *puppetFacet) environment() int {
	if f == nil {
		return 0
	}
	return f.environmentID
}

var alphanumeric = regexp.MustCompile(`^\w*$`)

func init() {
	pluginRows[Puppet] = func(*call) object {
		return object{
			"id": "foreman_puppet", "name": "foreman_puppet", "version": "7.0.0", "author": "Ondřej Ezr and Shira Maximov",
			"description": "Puppet ENC", "url": "https://github.com/theforeman/foreman_puppet",
		}
	}
	paths := func(route string) []string { return []string{"/foreman_puppet/api/" + route, "/api/" + route} }
	// Only an import links classes to environments: the id lists of both routes are ignored.
	declare(kind{
		route: "environments", name: "environment", plugin: Puppet, paths: paths("environments"), taxable: true,
		columns: words("name"), required: words("name"), unique: words("name"),
		validate: func(_ *call, draft, _ *record, found *problems) {
			found.addIf(!alphanumeric.MatchString(draft.text("name")), "name", "must only contain alphanumeric or underscore characters")
		},
		destroy: func(c *call, r *record) *reply {
			holders := append(mapped(c.hosts.sorted, func(h *host) *record { return h.record }), c.all("hostgroups")...)
			return usedBy(r, filtered(holders, func(holder *record) bool { return holder.puppet.environment() == r.id }))
		},
		show: func(c *call, r *record, view object) {
			view["template_combinations"], view["puppetclasses"] = []object{}, mapped(c.linked(r, "puppetclasses"), c.briefView)
		},
	})
	declare(kind{
		route: "puppetclasses", name: "puppetclass", class: "ForemanPuppet::Puppetclass", plugin: Puppet, paths: paths("puppetclasses"),
		actions: words("show create update destroy"), columns: words("name"), required: words("name"), unique: words("name"),
		brief: words("id name module_name"),
		index: func(_ *call, r *record, view object) { view["module_name"], _, _ = strings.Cut(r.label(), "::") },
		show: func(c *call, r *record, view object) {
			emptyLists("hostgroups", "smart_class_parameters")(c, r, view)
			view["environments"] = mapped(c.linked(r, "environments"), c.briefView)
		},
	})
	declare(kind{
		route: "config_groups", name: "config_group", class: "ForemanPuppet::ConfigGroup", plugin: Puppet, paths: paths("config_groups"),
		columns: words("name"), required: words("name"), unique: words("name"), links: words("puppetclasses"),
		brief: words("id name created_at updated_at puppetclasses"),
		index: func(c *call, r *record, view object) {
			view["puppetclasses"] = mapped(c.linked(r, "puppetclasses"), c.briefView)
		},
	})
	for _, path := range paths("puppetclasses") {
		handle("GET "+path, "view_puppetclasses", (*call).listClassesByModule).plugin = Puppet
	}
}

// ImportPuppetClasses does what an import from a Puppet server does: it creates
// an environment and classes where they are missing, and links them.
func (s *Server) ImportPuppetClasses(environment string, classes ...string) (environmentID int, classIDs []int) {
	s.runAsAdmin(func(c *call) {
		found := c.findOrCreate("environments", object{"name": environment})
		environmentID = found.id
		for _, name := range classes {
			class := c.findOrCreate("puppetclasses", object{"name": name})
			c.link(found, class)
			classIDs = append(classIDs, class.id)
		}
	})
	return environmentID, classIDs
}

func (c *call) listClassesByModule() *reply {
	answer := c.listRecords(kinds["puppetclasses"], nil)
	page := asObject(answer.body)
	if rows, isList := page["results"].([]object); isList && c.query.Get("style") != "list" {
		modules := map[string][]object{}
		for _, row := range rows {
			module := asText(row["module_name"])
			modules[module] = append(modules[module], c.rawRow(c.find("puppetclasses", asInt(row["id"]))))
		}
		page["results"] = modules
	}
	return answer
}

func (r *record) editPuppet() *puppetFacet {
	var edited puppetFacet
	if r.puppet != nil {
		edited = *r.puppet
	}
	r.puppet = &edited
	return r.puppet
}

// assignPuppet takes puppet_attributes, or the same keys beside it. Without the plugin they are dropped.
func (c *call) assignPuppet(r *record, in object) *reply {
	if nested := asObject(in["puppet_attributes"]); nested != nil {
		in = nested
	}
	if c.options.WithoutPuppet || !slices.ContainsFunc([]string{"environment_id", "puppetclass_ids", "config_group_ids"}, in.has) {
		return nil
	}
	facet := r.editPuppet()
	if in.has("environment_id") {
		facet.environmentID = asInt(in["environment_id"])
	}
	if in.has("puppetclass_ids") {
		facet.classIDs = asIDs(in["puppetclass_ids"])
	}
	if in.has("config_group_ids") {
		facet.groupIDs = asIDs(in["config_group_ids"])
	}
	if refusal := c.checkIDs("puppetclasses", facet.classIDs); refusal != nil {
		return refusal
	}
	return c.checkIDs("config_groups", facet.groupIDs)
}

func (c *call) groupEnvironment(group *record) int {
	for _, ancestor := range c.lineage(group) {
		if id := ancestor.puppet.environment(); id != 0 {
			return id
		}
	}
	return 0
}

func (c *call) resetEnvironment(r, group *record) {
	if id := c.groupEnvironment(group); id != r.puppet.environment() {
		r.editPuppet().environmentID = id
	}
}

func (c *call) importEnvironment(r *record, name string) {
	if !c.options.WithoutPuppet && r.puppet.environment() == 0 {
		r.editPuppet().environmentID = c.findOrCreate("environments", object{"name": name}).number("id")
	}
}

// Classes are checked against the environment only when a stored host moves to another.
func (c *call) validatePuppet(draft, old *record, found *problems) {
	id := draft.puppet.environment()
	if id == 0 {
		return
	}
	environment := c.find("environments", id)
	if environment == nil {
		found.add("puppet.environment_id", unassigned(id))
		return
	}
	if draft.kind != hostKind || old.id == 0 || old.puppet.environment() == id {
		return
	}
	for _, class := range c.existing("puppetclasses", draft.puppet.classIDs) {
		found.addIf(!c.isLinked(environment, class), "puppet.puppetclasses",
			fmt.Sprintf("%s does not belong to the %s environment", class.label(), environment.label()))
	}
}

// A host with no environment loses its classes.
func (c *call) stampPuppet(r *record) {
	if r.puppet == nil {
		return
	}
	facet := r.editPuppet()
	if facet.id == 0 {
		facet.id, facet.created = c.nextID(r.kind.name+"_puppet_facets"), c.now
	}
	if facet.environmentID == 0 && r.kind == hostKind {
		facet.classIDs, facet.groupIDs = nil, nil
	}
}

func (c *call) existing(route string, ids []int) []*record {
	return withoutItem(mapped(ids, func(id int) *record { return c.find(route, id) }), nil)
}

// allClasses are a record's own, its config groups' and its host groups', as far as its environment has them.
func (c *call) allClasses(r, group *record) []*record {
	var ids []int
	for _, holder := range append(c.lineage(group), r) {
		if holder.puppet == nil {
			continue
		}
		ids = append(ids, holder.puppet.classIDs...)
		for _, bundle := range c.existing("config_groups", holder.puppet.groupIDs) {
			ids = append(ids, c.linkedIDs(bundle, "puppetclasses")...)
		}
	}
	available := c.linked(c.find("environments", r.puppet.environment()), "puppetclasses")
	return filtered(available, func(class *record) bool { return slices.Contains(ids, class.id) })
}

func (c *call) addPuppetEnvironment(view object, r *record) {
	if r.puppet != nil {
		view["environment_id"] = nullable(r.puppet.environmentID)
		c.describeReference(view, "environment_id", "environments", r.puppet.environmentID)
	}
}

func (c *call) addPuppetClasses(view object, r, group *record) {
	if r.puppet == nil {
		return
	}
	lists := object{
		"puppetclasses":     mapped(c.existing("puppetclasses", r.puppet.classIDs), c.briefView),
		"config_groups":     mapped(c.existing("config_groups", r.puppet.groupIDs), c.briefView),
		"all_puppetclasses": mapped(c.allClasses(r, group), c.briefView),
	}
	view.with(lists)["puppet"] = lists
}

func addPuppetRow(row object, r *record) {
	if facet := r.puppet; facet != nil {
		row["puppet_attributes"] = withRowTimes(object{
			"id": facet.id, r.kind.name + "_id": r.id, "environment_id": nullable(facet.environmentID),
			"puppet_proxy_id": nil, "created_at": facet.created, "updated_at": facet.created,
		})
	}
}

func (c *call) exportPuppet(data, values object, h *host) {
	environment := c.find("environments", h.puppet.environment())
	if environment == nil {
		return
	}
	classes := object{}
	for _, class := range c.allClasses(h.record, c.related(h.record, "hostgroup_id")) {
		classes[class.label()] = nil
	}
	data["classes"], data["environment"], values["foreman_env"] = classes, environment.label(), environment.label()
	values["foreman_config_groups"] = mapped(c.existing("config_groups", h.puppet.groupIDs), (*record).label)
}
