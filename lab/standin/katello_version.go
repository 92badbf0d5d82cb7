package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

const (
	promotePermission = "promote_or_remove_content_views"
	publishLabel      = "Actions::Katello::ContentView::Publish"
)

func init() {
	declareKatello(katelloKind{
		kind: kind{
			route: viewVersions, name: "content_view_version", permission: contentViews,
			columns: words("organization_id content_view_id name version description"), readOnly: words("name version"),
			destroy: destroyVersion,
		},
		collections: words("content_view_versions content_views/:content_view_id/content_view_versions"),
		members:     words("content_view_versions"), only: "index show update destroy", fixed: words("content_view_id"),
		searched: words("content_view_id version"), narrowed: words("content_view_id version"),
		listed: func(c *call, r *record) bool {
			return c.param("environment_id") == "" || slices.Contains(idsOf(c.environmentsOf(c.placesOf(r))), asInt(c.param("environment_id")))
		},
		view: (*call).versionView,
	})
	handleMember("POST content_views/:id/publish", "publish_content_views", contentViews, (*call).publish)
	handleMember("POST content_view_versions/:id/promote", promotePermission, viewVersions, (*call).promote)
}

func (c *call) latestVersion(view *record) *record {
	versions := c.where(viewVersions, "content_view_id", view.get("id"))
	if len(versions) == 0 {
		return nil
	}
	return slices.MaxFunc(versions, func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.number("major"), b.number("major")), cmp.Compare(a.number("minor"), b.number("minor")))
	})
}

// placesOf are the content view environments that hold a version.
func (c *call) placesOf(version *record) []*record {
	return c.where(viewEnvironments, "content_view_version_id", version.id)
}

// archivedRepositories are a version's own copies, which are in no environment.
func (c *call) archivedRepositories(version *record) []*record {
	return filtered(c.where(repositories, "content_view_version_id", version.id), func(r *record) bool { return r.get("environment_id") == nil })
}

func (c *call) newVersion(view *record, major, minor int) *record {
	number := fmt.Sprintf("%d.%d", major, minor)
	view.set("next_version", max(view.number("next_version"), major+1))
	version := c.insertSeed(viewVersions, 0, object{
		"organization_id": view.get("organization_id"), "content_view_id": view.id,
		"major": major, "minor": minor, "version": number, "name": view.label() + " " + number, "component_ids": idsOf(c.componentVersions(view)),
	})
	for _, source := range c.sourcesOf(view) {
		c.insertSeed(repositories, 0, source.draft().columns.with(object{
			"library_instance_id": cmp.Or(source.number("library_instance_id"), source.id),
			"content_view_id":     view.id, "content_view_version_id": version.id, "environment_id": nil,
		}))
	}
	return version
}

// publish makes the version and puts it in Library while the task is planned, so both outlive a task that fails.
func (c *call) publish(view *record) *reply {
	if refusal := cmp.Or(c.refuseDefault(view), c.lockConflict(view)); refusal != nil {
		return refusal
	}
	number := c.param("major") + "." + c.param("minor")
	if slices.ContainsFunc(c.where(viewVersions, "content_view_id", view.id), func(r *record) bool { return r.text("version") == number }) {
		return c.badRequest("A CV version already exists with the same major and minor version (%s)", number)
	}
	for _, source := range c.sourcesOf(view) {
		if task := c.unfinishedTask(source); task != nil {
			return c.raised("Pending tasks detected in repositories of this content view. Please wait for the tasks: - %s before publishing.", taskLink(task))
		}
	}
	for _, component := range c.componentsOf(view) {
		if task := c.unfinishedTask(c.related(component, "content_view_id")); task != nil && task.Label == publishLabel {
			return c.katelloError(http.StatusConflict, "Cannot publish composite content view while its content views are being published. "+
				"Please wait for component publishes to complete.")
		}
	}
	return c.accepted(c.startPublish(view, c.body))
}

func (c *call) startPublish(view *record, in object) *Task {
	version := c.newVersion(view, cmp.Or(asInt(in["major"]), view.number("next_version")), asInt(in["minor"]))
	version.set("description", in["description"])
	c.place(version, c.library(view.number("organization_id")))
	task := c.startTask("ContentView::Publish", "Publish", view, func(c *call) {
		for _, component := range c.where(components, "content_view_id", view.id) {
			composite := c.related(component, "composite_content_view_id")
			if component.flag("latest") && composite.flag("auto_publish") && c.unfinishedTask(composite) == nil {
				c.startPublish(composite, object{"description": "Auto Publish - Triggered by '" + version.label() + "'"})
			}
		}
	})
	task.input.with(object{"content_view_id": view.id, "content_view_version_id": version.id})
	version.set("last_task", task)
	return task
}

// promote too moves the environments while the task is planned.
func (c *call) promote(version *record) *reply {
	view, ids := c.related(version, "content_view_id"), asIDs(c.body["environment_ids"])
	if view.flag("default") {
		return c.badRequest("The default content view cannot be promoted")
	}
	if len(ids) == 0 {
		return c.badRequest("Could not find environments for promotion")
	}
	if refusal := cmp.Or(c.checkIDs(lifecycles, ids), c.lockConflict(view)); refusal != nil {
		return refusal
	}
	holding := idsOf(c.environmentsOf(c.placesOf(version)))
	targets := mapped(ids, func(id int) *record { return c.find(lifecycles, id) })
	for _, target := range targets {
		inSequence := slices.Contains(slices.Concat(holding, ids), target.number("prior_id")) || len(holding) == 0 && target.flag("library")
		if !inSequence && !asBool(c.body["force"]) {
			return c.badRequest("Cannot promote environment out of sequence. Use force to bypass restriction.")
		}
	}
	for _, target := range targets {
		c.place(version, target)
	}
	task := c.startTask("ContentView::Promote", "Promote", view, func(*call) {})
	task.input["environments"] = mapped(targets, (*record).label)
	version.set("last_task", task)
	return c.accepted(task)
}

// compositesWith are the views that have published a version with this one in it.
func (c *call) compositesWith(version *record) []*record {
	holders := filtered(c.all(viewVersions), func(r *record) bool { return slices.Contains(asIDs(r.get("component_ids")), version.id) })
	return slices.Compact(mapped(holders, func(r *record) *record { return c.related(r, "content_view_id") }))
}

func (c *call) refuseIfComponent(versions ...*record) *reply {
	for _, version := range versions {
		users := c.compositesWith(version)
		for _, component := range c.where(components, "content_view_version_id", version.id) {
			users = append(users, c.related(component, "composite_content_view_id"))
		}
		if len(users) > 0 {
			return c.raised("Cannot delete version while it is in use by composite content views: %s", namesOf(users))
		}
	}
	return nil
}

func destroyVersion(c *call, r *record) *reply {
	if placed := c.placesOf(r); len(placed) > 0 {
		return c.raised("Cannot delete version while it is in environments: %s", namesOf(placed))
	}
	if refusal := c.refuseIfComponent(r); refusal != nil {
		return refusal
	}
	return c.asyncTask("ContentViewVersion::Destroy", "Destroy", r, func(c *call) { c.removeWithContent(r) })
}

// historyStatus takes a warning for a success, since the task's last step has run.
func historyStatus(task *Task) string {
	switch {
	case task.State != "stopped":
		return "in progress"
	case task.End == TaskError:
		return "failed"
	}
	return "successful"
}

func (c *call) versionView(r *record) object {
	view := c.columnsOf(r, "name version major minor description content_view_id").with(object{
		"content_view": inBrief(c.related(r, "content_view_id"), "id name label"), "default": c.related(r, "content_view_id").flag("default"),
		"environments": allInBrief(c.environmentsOf(c.placesOf(r)), "id name label"),
		"repositories": allInBrief(c.archivedRepositories(r), "id name label content_type library_instance_id"), "last_event": nil,
		"published_in_composite_content_views": allInBrief(c.compositesWith(r), "id name label"),
	})
	if task, exists := r.get("last_task").(*Task); exists {
		action := "promotion"
		if task.Label == publishLabel {
			action = "publish"
		}
		view["last_event"] = object{"action": action, "status": historyStatus(task), "task": c.taskView(task)}
	}
	return view
}
