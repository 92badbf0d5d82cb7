package standin

import (
	"fmt"
	"net/http"
	"slices"
)

func init() {
	declareKatello(katelloKind{
		kind: kind{
			route: contentViews, name: "content_view", links: words(repositories),
			columns:  words("organization_id name label description composite auto_publish solve_dependencies default"),
			defaults: object{"composite": false, "auto_publish": false, "solve_dependencies": false, "default": false, "next_version": 1},
			readOnly: words("default"), required: words("organization_id name"), unique: words("name label"), uniqueWithin: words("organization_id"),
			prepare: prepareView, validate: validateView, saved: replaceComponents, destroy: destroyView,
		},
		collections: words("content_views organizations/:organization_id/content_views"), members: words("content_views"),
		fixed: words("label composite"), searched: words("name label organization_id composite default"),
		listed: func(c *call, r *record) bool {
			if asBool(c.param("nondefault")) && r.flag("default") {
				return false
			}
			return c.param("environment_id") == "" || c.viewEnvironment(r.id, asInt(c.param("environment_id"))) != nil
		},
		view: (*call).contentViewView,
	})
	declareKatello(katelloKind{
		kind: kind{
			route: components, name: "content_view_component", permission: contentViews, defaults: object{"latest": false},
			columns: words("composite_content_view_id content_view_id content_view_version_id latest"),
			targets: map[string]string{"composite_content_view_id": contentViews},
			prepare: prepareComponent, validate: validateComponent,
		},
		collections: words("content_views/:composite_content_view_id/content_view_components"),
		members:     words("content_views/:composite_content_view_id/content_view_components"), only: "index show update",
		view: func(c *call, r *record) object {
			return c.columnsOf(r, "latest").with(object{
				"content_view":         inBrief(c.related(r, "content_view_id"), "id name label"),
				"content_view_version": inBrief(c.componentVersion(r), "id name content_view_id version"),
			})
		},
	})
	handleMember("PUT content_views/:id/content_view_components/add", "edit_content_views", contentViews, func(c *call, r *record) *reply {
		for _, in := range asObjects(c.body["components"]) {
			if _, refusal := c.create(components, in.with(object{"composite_content_view_id": r.id})); refusal != nil {
				return refusal
			}
		}
		return c.katelloList(c.componentsOf(r), nil)
	})
	handleMember("PUT content_views/:id/content_view_components/remove", "edit_content_views", contentViews, func(c *call, r *record) *reply {
		for _, component := range c.componentsOf(r) {
			if slices.Contains(asIDs(c.body["component_ids"]), component.id) {
				c.remove(component)
			}
		}
		return c.katelloList(c.componentsOf(r), nil)
	})
	handleMember("DELETE content_views/:id/environments/:environment", promotePermission, contentViews, (*call).withdrawView)
	handleMember("PUT content_views/:id/remove", promotePermission, contentViews, (*call).removeVersions)
}

func (c *call) refuseDefault(view *record) *reply {
	if view.flag("default") {
		return c.badRequest("The default content view cannot be edited, published, or deleted.")
	}
	return nil
}

func prepareView(c *call, draft, old *record, in object) *reply {
	if refusal := c.refuseDefault(old); refusal != nil {
		return refusal
	}
	if refusal := c.checkIDs(viewVersions, asIDs(in["component_ids"])); refusal != nil {
		return refusal
	}
	return fillLabel(c, draft, old, in)
}

func validateView(c *call, draft, old *record, found *problems) {
	checkLabel(c, draft, old, found)
	composite := draft.flag("composite")
	found.addIf(!composite && len(asIDs(c.body["component_ids"])) > 0, "base", "Cannot add component versions to a non-composite content view")
	found.addIf(!composite && draft.flag("auto_publish"), "base", "Cannot set auto publish to a non-composite content view")
	found.addIf(composite && old == nil && len(asIDs(c.body["repository_ids"])) > 0, "base", "Cannot add repositories to a composite content view")
}

// replaceComponents turns component_ids into components with a fixed version, in place of all others.
func replaceComponents(c *call, r *record, _ bool) *reply {
	if r.flag("composite") {
		c.setLinks(r, repositories, nil)
	}
	if c.body["component_ids"] == nil {
		return nil
	}
	for _, component := range c.componentsOf(r) {
		c.remove(component)
	}
	for _, id := range asIDs(c.body["component_ids"]) {
		if _, refusal := c.create(components, object{"composite_content_view_id": r.id, "content_view_version_id": id}); refusal != nil {
			return refusal
		}
	}
	return nil
}

func (c *call) componentsOf(view *record) []*record {
	return c.where(components, "composite_content_view_id", view.id)
}

func (c *call) componentVersion(component *record) *record {
	if component.flag("latest") {
		return c.latestVersion(c.related(component, "content_view_id"))
	}
	return c.related(component, "content_view_version_id")
}

func (c *call) componentVersions(view *record) []*record {
	return withoutItem(mapped(c.componentsOf(view), c.componentVersion), nil)
}

func prepareComponent(c *call, draft, old *record, in object) *reply {
	if old != nil && asBool(in["latest"]) && in["content_view_version_id"] == nil {
		draft.set("content_view_version_id", nil)
	} else if old != nil && in["content_view_version_id"] != nil && !in.has("latest") {
		draft.set("latest", false)
	}
	if version := c.related(draft, "content_view_version_id"); version != nil && draft.get("content_view_id") == nil {
		draft.set("content_view_id", version.get("content_view_id"))
	}
	return nil
}

func validateComponent(c *call, draft, _ *record, found *problems) {
	fixed := draft.get("content_view_version_id") != nil
	found.addIf(!c.related(draft, "composite_content_view_id").flag("composite"), "base", "Cannot associate a component to a non composite content view")
	found.addIf(draft.flag("latest") && fixed, "base", "Either set the latest content view or the content view version. Cannot set both")
	found.addIf(!draft.flag("latest") && !fixed, "base", "Content View Version not set")
	found.addIf(c.related(draft, "content_view_id").flag("composite"), "base", "Cannot add composite versions to a composite content view")
	found.addIf(c.taken(draft, "content_view_id", "composite_content_view_id"), "base",
		"Another component already includes content view with ID "+draft.text("content_view_id"))
}

// sourcesOf are the repositories that the next version of a view would copy.
func (c *call) sourcesOf(view *record) []*record {
	sources := c.linked(view, repositories)
	for _, version := range c.componentVersions(view) {
		sources = append(sources, c.archivedRepositories(version)...)
	}
	return sources
}

func (c *call) environmentsOf(placed []*record) []*record {
	return mapped(placed, func(r *record) *record { return c.related(r, "lifecycle_environment_id") })
}

func (c *call) contentViewView(r *record) object {
	versions, latest := c.where(viewVersions, "content_view_id", r.id), c.latestVersion(r)
	return c.columnsOf(r, "organization_id name label description composite auto_publish solve_dependencies default").with(object{
		"repository_ids": idsOf(c.sourcesOf(r)), "repositories": allInBrief(c.sourcesOf(r), "id name label content_type"),
		"component_ids": idsOf(c.componentVersions(r)), "content_view_components": mapped(c.componentsOf(r), c.katelloView),
		"version_count": len(versions), "latest_version": latest.get("version"), "latest_version_id": latest.get("id"),
		"next_version": fmt.Sprintf("%d.0", r.number("next_version")), "filtered": c.findBy(viewFilters, "content_view_id", r.id) != nil,
		"environments": allInBrief(c.environmentsOf(c.where(viewEnvironments, "content_view_id", r.id)), "id name label"),
		"related_composite_cvs": mapped(c.where(components, "content_view_id", r.id), func(component *record) any {
			return inBrief(c.related(component, "composite_content_view_id"), "id name")
		}),
		"versions": mapped(versions, func(version *record) object {
			return object{
				"id": version.id, "version": version.get("version"), "description": version.get("description"),
				"environment_ids": idsOf(c.environmentsOf(c.placesOf(version))),
			}
		}),
	})
}

func destroyView(c *call, r *record) *reply {
	if refusal := c.refuseDefault(r); refusal != nil {
		return refusal
	}
	if placed := c.where(viewEnvironments, "content_view_id", r.id); len(placed) > 0 {
		return c.raised("Cannot delete '%s' due to associated environments: %s.", r.label(), namesOf(c.environmentsOf(placed)))
	}
	if refusal := c.refuseIfComponent(c.where(viewVersions, "content_view_id", r.id)...); refusal != nil {
		return refusal
	}
	return c.asyncTask("ContentView::Destroy", "Delete", r, func(c *call) { c.removeWithContent(r) })
}

func (c *call) withdrawView(view *record) *reply {
	environment := c.find(lifecycles, asInt(c.path["environment"]))
	if environment == nil {
		return c.katelloError(http.StatusNotFound, "Couldn't find Katello::KTEnvironment with 'id'="+c.path["environment"])
	}
	if refusal := c.refuseDefault(view); refusal != nil {
		return refusal
	}
	placed := c.viewEnvironment(view.id, environment.id)
	if placed == nil {
		return c.badRequest("Content view '%s' is not in lifecycle environment '%s'.", view.label(), environment.label())
	}
	if what, users := c.usersOf(placed); what != "" {
		return c.raised("Cannot remove '%s' from environment '%s' due to associated %s: %s.", view.label(), environment.label(), what, namesOf(users))
	}
	return c.asyncTask("ContentView::RemoveFromEnvironment", "Remove from Environment", view, func(c *call) { c.removeFromEnvironment(placed) })
}

// removeVersions withdraws a view from environments and deletes versions, or the whole view.
func (c *call) removeVersions(view *record) *reply {
	whole := asBool(c.body["destroy_content_view"])
	placed := filtered(c.where(viewEnvironments, "content_view_id", view.id), func(r *record) bool {
		return whole || slices.Contains(asIDs(c.body["environment_ids"]), r.number("lifecycle_environment_id"))
	})
	versions := filtered(c.where(viewVersions, "content_view_id", view.id), func(r *record) bool {
		return whole || slices.Contains(asIDs(c.body["content_view_version_ids"]), r.id)
	})
	if refusal := c.refuseDefault(view); refusal != nil {
		return refusal
	}
	if !whole && len(placed)+len(versions) == 0 {
		return c.raised("There either were no environments nor versions specified or there were invalid environments/versions specified.")
	}
	if what, _ := c.usersOf(placed...); what != "" {
		return c.raised("Unable to reassign %s.", what)
	}
	for _, version := range versions {
		if kept := first(c.placesOf(version), func(r *record) bool { return !slices.Contains(placed, r) }); kept != nil {
			return c.raised("Cannot delete version while it is in environment %s", kept.label())
		}
	}
	if refusal := c.refuseIfComponent(versions...); refusal != nil {
		return refusal
	}
	return c.asyncTask("ContentView::Remove", "Remove Versions and Associations", view, func(c *call) {
		for _, each := range placed {
			c.removeFromEnvironment(each)
		}
		for _, version := range versions {
			c.removeWithContent(version)
		}
		if whole {
			c.removeWithContent(view)
		}
	})
}
