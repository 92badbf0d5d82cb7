package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	facetKey        = "content_facet_attributes"
	sourceColumn    = "content_source_id"
	kickstartColumn = "kickstart_repository_id"
	viewColumn      = "content_view_id"
	lifecycleColumn = "lifecycle_environment_id"
	placedColumn    = "content_view_environment_id"
)

// contentFacet is a host's content. It is replaced, never changed in place. A host without content has none.
type contentFacet struct {
	sourceID, kickstartID int
	// placed are its content view environments, in order.
	placed []int
	// keyIDs are the activation keys that it has registered with.
	keyIDs []int
}

func (f *contentFacet) copy() contentFacet {
	if f == nil {
		return contentFacet{}
	}
	return *f
}

func (f *contentFacet) uses(r *record) bool {
	return f != nil && r.kind.route == viewEnvironments && slices.Contains(f.placed, r.id)
}

func (c *call) kickstartOf(h *host) *record {
	return c.find(repositories, h.content.copy().kickstartID)
}

// takesOldIDs reports whether writes may name a view and an environment.
func (c *call) takesOldIDs() bool { return !c.katelloAtLeast(5, 0) }

// assignContent is the part of a host's write that Katello takes.
func (c *call) assignContent(change *hostChange, in object) *reply {
	if !c.options.has(Katello) {
		return nil
	}
	given := object{}.with(asObject(in[facetKey]))
	if !c.takesOldIDs() {
		given.without(viewColumn, lifecycleColumn)
	}
	listed, refusal := c.listedEnvironments(given)
	if refusal != nil {
		return refusal
	}
	facet, exists := change.content.copy(), change.content != nil
	// A list is assigned before an update's other values, and after a create's.
	if listed != nil && (exists || c.katelloAtLeast(4, 15)) && !change.isNew() {
		facet.placed, exists = listed, true
	}
	if group := c.find("hostgroups", asInt(in["hostgroup_id"])); group != nil {
		for _, column := range []string{sourceColumn, kickstartColumn, viewColumn, lifecycleColumn} {
			given[column] = cmp.Or(given[column], c.inherited(group, column))
		}
	}
	namesView := !blank(given[viewColumn]) && !blank(given[lifecycleColumn])
	switch {
	case !namesView, given.has("content_view_environment_ids") && !c.takesOldIDs():
	case len(facet.placed) > 1 && c.katelloAtLeast(4, 21) && c.takesOldIDs():
	default:
		placed := c.viewEnvironment(asInt(given[viewColumn]), asInt(given[lifecycleColumn]))
		if placed == nil {
			return c.inHostForm(exception("Cannot assign content view environment: the content view has not been published or promoted there"))
		}
		facet.placed, exists = []int{placed.id}, true
	}
	if !c.takesOldIDs() && (!blank(given[sourceColumn]) || !blank(given[kickstartColumn])) {
		exists = true
	}
	if exists && given.has(sourceColumn) {
		facet.sourceID = asInt(given[sourceColumn])
		change.problems.addIf(facet.sourceID != 0 && c.find("smart_proxies", facet.sourceID) == nil, "content_facet.content_source",
			fmt.Sprintf("with id %d doesn't exist", facet.sourceID))
	}
	if exists && given.has(kickstartColumn) {
		facet.kickstartID = asInt(given[kickstartColumn])
	}
	if listed != nil && c.katelloAtLeast(4, 15) && change.isNew() {
		facet.placed, exists = listed, true
	}
	if exists {
		change.content = &facet
	}
	return nil
}

// listedEnvironments is nil unless the input has a list that counts.
func (c *call) listedEnvironments(given object) (ids []int, refusal *reply) {
	if !blank(given[viewColumn]) && !blank(given[lifecycleColumn]) {
		return nil, nil
	}
	ids = asIDs(given["content_view_environment_ids"])
	if labels, isList := given["content_view_environments"].([]any); isList && len(ids) == 0 {
		ids = mapped(labels, func(label any) int { return c.findBy(viewEnvironments, "label", asText(label)).number("id") })
	}
	if slices.ContainsFunc(ids, func(id int) bool { return c.find(viewEnvironments, id) == nil }) {
		return nil, c.katelloError(http.StatusUnprocessableEntity, fmt.Sprintf("No content view environments found with ids: %v", ids))
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return ids, nil
}

// keepOneSource lets a newly set medium win over a kickstart repository, and otherwise the repository.
func (c *call) keepOneSource(change *hostChange) {
	switch {
	case c.kickstartOf(change.host) == nil || change.get("medium_id") == nil:
	case change.differs(change.stored.record, "medium_id"):
		facet := *change.content
		facet.kickstartID = 0
		change.content = &facet
	default:
		change.set("medium_id", nil)
	}
}

// installsFromContent reports whether a host needs no medium.
func (c *call) installsFromContent(h *host) bool {
	return c.kickstartOf(h) != nil && h.content.sourceID != 0
}

func (c *call) addContentFacet(view object, h *host) {
	if h.content == nil {
		return
	}
	c.addSubscriptionFacet(view, h)
	rows := mapped(h.content.placed, func(id int) object {
		placed := c.find(viewEnvironments, id)
		row := object{
			"content_view":          inBrief(c.related(placed, viewColumn), "id name"),
			"lifecycle_environment": inBrief(c.related(placed, lifecycleColumn), "id name"),
		}
		if !c.katelloAtLeast(4, 15) {
			return row.with(object{"candlepin_name": placed.get("label")})
		}
		return row.with(object{"label": placed.get("label")})
	})
	leading := first(rows, func(object) bool { return true })
	view[facetKey] = object{
		"id": h.id, "content_view_environments": append([]object{}, rows...),
		"content_view": leading["content_view"], "lifecycle_environment": leading["lifecycle_environment"],
		sourceColumn: nullable(h.content.sourceID), "content_source_name": c.find("smart_proxies", h.content.sourceID).get("name"),
		kickstartColumn: c.kickstartOf(h).get("id"), "kickstart_repository_name": c.kickstartOf(h).get("name"),
	}
}

// inHostForm rewords the exceptions of the hosts controller, which Katello rescues from 4.15 on.
func (c *call) inHostForm(answer *reply) *reply {
	text := asText(asObject(asObject(answer.body)["error"])["message"])
	switch {
	case !c.options.has(Katello) || !c.katelloAtLeast(4, 15):
		return answer
	case answer.status == http.StatusNotFound && len(c.hosts.sorted) == 0:
		return c.katelloError(answer.status, "ActiveRecord::RecordNotFound")
	case answer.status == http.StatusNotFound:
		return c.katelloError(answer.status, "Couldn't find Host::Managed with 'id'="+c.path["id"])
	}
	return c.katelloError(answer.status, text)
}

// unregisterAndDestroy answers 200 whether or not the host is then deleted.
func (c *call) unregisterAndDestroy(h *host) *reply {
	if !c.options.has(Katello) {
		return c.destroyHost(h)
	}
	unregistered := *h
	unregistered.content = nil
	c.hosts.store(&unregistered)
	answer := c.destroyHost(&unregistered)
	if answer.status == http.StatusUnprocessableEntity && c.hosts.byID[h.id] != nil {
		return success(c.hostRow(h))
	}
	return answer
}

// assignGroupContent is the part of a host group's write that Katello takes.
func (c *call) assignGroupContent(group, old *record, in object) {
	if !c.options.has(Katello) {
		return
	}
	columns := []string{sourceColumn, kickstartColumn}
	if c.takesOldIDs() {
		columns = append(columns, viewColumn, lifecycleColumn)
	}
	for _, column := range filtered(columns, in.has) {
		group.set(column, nullable(asInt(in[column])))
	}
	if in.has(placedColumn) && c.katelloAtLeast(4, 21) {
		placed := c.find(viewEnvironments, asInt(in[placedColumn]))
		group.columns.with(object{viewColumn: placed.get(viewColumn), lifecycleColumn: placed.get(lifecycleColumn)})
	}
	group.set(placedColumn, c.viewEnvironment(group.number(viewColumn), group.number(lifecycleColumn)).get("id"))

	current := c.find(repositories, group.number(kickstartColumn))
	switch {
	case current == nil:
		return
	case group.get("medium_id") != nil && group.differs(old, "medium_id"):
		group.set(kickstartColumn, nil)
		return
	}
	group.set("medium_id", nil)
	if fitting := c.kickstartsFor(group); !slices.Contains(fitting, current) {
		equivalent := first(fitting, func(r *record) bool { return !r.differs(current, "label") || c.katelloAtLeast(5, 0) })
		group.set(kickstartColumn, cmp.Or(equivalent, current).id)
	}
}

// kickstartsFor are the bootable repositories of a group's view, environment, release and architecture.
func (c *call) kickstartsFor(group *record) []*record {
	effective := func(column string) int { return asInt(c.inherited(group, column)) }
	placed, system := c.viewEnvironment(effective(viewColumn), effective(lifecycleColumn)), c.find("operatingsystems", effective("operatingsystem_id"))
	if placed == nil {
		return nil
	}
	release := strings.TrimSuffix(system.text("major")+"."+system.text("minor"), ".")
	return filtered(c.repositoriesIn(placed), func(r *record) bool {
		return r.flag("distribution_bootable") && strings.HasPrefix(r.text("distribution_version")+".", release+".") &&
			r.get("distribution_arch") == c.find("architectures", effective("architecture_id")).get("name")
	})
}

func (c *call) validateGroupContent(group *record, found *problems) {
	hasView, hasEnvironment := group.get(viewColumn) != nil, group.get(lifecycleColumn) != nil
	found.addIf(hasView != hasEnvironment && c.katelloAtLeast(4, 21), "content_facet.base",
		"Content view and lifecycle environment must both be set, or both be empty")
	found.addIf(hasView && hasEnvironment && group.get(placedColumn) == nil, "content_facet.base", "Content view is not in environment")
	switch {
	case group.get(kickstartColumn) == nil:
	case c.inherited(group, sourceColumn) == nil:
		found.add("content_source", "Please select a content source before assigning a kickstart repository")
	case !slices.Contains(idsOf(c.kickstartsFor(group)), group.number(kickstartColumn)):
		found.add("kickstart_repository", "The selected kickstart repository is not part of the assigned content view, "+
			"lifecycle environment, content source, operating system, and architecture")
	}
}

// joinContentOrganization puts a group in the organization of its environment.
func (c *call) joinContentOrganization(group *record) {
	if environment := c.find(lifecycles, asInt(c.inherited(group, lifecycleColumn))); environment != nil {
		c.link(group, c.related(environment, "organization_id"))
	}
}

// addGroupContent adds the group's own ids, which only a GET shows.
func (c *call) addGroupContent(view object, group *record) {
	if !c.options.has(Katello) || c.request == nil || c.request.Method != http.MethodGet {
		return
	}
	for _, column := range []string{sourceColumn, kickstartColumn, viewColumn, lifecycleColumn} {
		view[column] = group.get(column)
	}
	if c.katelloAtLeast(4, 21) {
		view[placedColumn] = group.get(placedColumn)
	}
}
