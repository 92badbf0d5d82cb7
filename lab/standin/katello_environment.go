package standin

import (
	"net/http"
	"slices"
)

func init() {
	paths := words("environments organizations/:organization_id/environments")
	declareKatello(katelloKind{
		kind: kind{
			route: lifecycles, name: "lifecycle_environment", class: "KTEnvironment",
			columns: words("organization_id name label description prior_id library"), defaults: object{"library": false},
			readOnly: words("library"), required: words("organization_id name prior_id"), targets: map[string]string{"prior_id": lifecycles},
			unique: words("name label"), uniqueWithin: words("organization_id"),
			prepare: prepareEnvironment, validate: checkLabel, saved: insertInPath, destroy: destroyEnvironment,
		},
		collections: paths, members: paths, createdStatus: http.StatusOK, deleted: success(object{}),
		fixed: words("label prior_id"), searched: words("id name label organization_id"), narrowed: words("library"),
		view: func(c *call, r *record) object {
			placed := filtered(c.where(viewEnvironments, "lifecycle_environment_id", r.id), func(each *record) bool {
				return !c.related(each, "content_view_id").flag("default")
			})
			return c.columnsOf(r, "organization_id name label description library").with(object{
				"prior": inBrief(c.related(r, "prior_id"), "id name"), "successor": inBrief(c.successor(r), "id name"),
				"counts": object{"content_views": len(placed)},
			})
		},
	})
	declareKatello(katelloKind{
		kind: kind{
			route: viewEnvironments, name: "content_view_environment", permission: contentViews,
			columns: words("organization_id name label content_view_id lifecycle_environment_id content_view_version_id"),
		},
		searched: words("id label"), narrowed: words("content_view_id lifecycle_environment_id"),
		view: func(c *call, r *record) object {
			environment := inBrief(c.related(r, "lifecycle_environment_id"), "id name label library")
			return c.columnsOf(r, "organization_id name label").without("organization_id").with(object{
				"content_view": inBrief(c.related(r, "content_view_id"), "id name label default"), "lifecycle_environment": environment,
				"environment": environment, "default": c.related(r, "content_view_id").flag("default"),
				"activation_keys": allInBrief(c.linked(r, activationKeys), "id name"), "hosts_count": len(c.hostsIn(r)),
			})
		},
	})
	handleKatello("GET content_view_environments", "view_content_views", func(c *call) *reply {
		if !c.katelloAtLeast(4, 15) {
			return &reply{status: http.StatusNotFound, body: object{"status": http.StatusNotFound, "error": "Not Found"}}
		}
		return katelloKinds[viewEnvironments].index(c)
	})
}

func prepareEnvironment(c *call, draft, old *record, in object) *reply {
	if old.flag("library") {
		return c.badRequest("Can't update the 'Library' environment")
	}
	if old != nil && in["new_name"] != nil {
		draft.assign(object{"name": in["new_name"]})
	}
	return fillLabel(c, draft, old, in)
}

// successor is nil for Library, where many paths start.
func (c *call) successor(environment *record) *record {
	if environment.flag("library") {
		return nil
	}
	return c.findBy(lifecycles, "prior_id", environment.id)
}

func insertInPath(c *call, r *record, isNew bool) *reply {
	if prior := c.related(r, "prior_id"); isNew && !prior.flag("library") {
		for _, displaced := range withoutItem(c.where(lifecycles, "prior_id", prior.id), r) {
			displaced.set("prior_id", r.id)
		}
	}
	return nil
}

// destroyEnvironment withdraws the views in it, and closes the gap in the path.
func destroyEnvironment(c *call, r *record) *reply {
	if r.flag("library") {
		return c.badRequest("Library lifecycle environments may not be deleted.")
	}
	placed := c.where(viewEnvironments, "lifecycle_environment_id", r.id)
	if what, _ := c.usersOf(placed...); what != "" {
		return c.badRequest("Lifecycle Environment %s has associated %s.", r.label(), what)
	}
	_, refusal := c.syncTask("Environment::Destroy", "Delete Lifecycle Environment", r, func(c *call) {
		for _, each := range placed {
			c.removeFromEnvironment(each)
		}
		if next := c.successor(r); next != nil {
			next.set("prior_id", r.get("prior_id"))
		}
		c.remove(r)
	})
	return refusal
}

// viewEnvironment is a view in an environment, or nil if it has not been published or promoted there.
func (c *call) viewEnvironment(viewID, environmentID int) *record {
	return first(c.where(viewEnvironments, "content_view_id", viewID), func(r *record) bool {
		return r.number("lifecycle_environment_id") == environmentID
	})
}

// repositoriesIn are the copies that a view has in an environment. The default view has Library's own.
func (c *call) repositoriesIn(placed *record) []*record {
	return filtered(c.where(repositories, "content_view_id", placed.number("content_view_id")), func(r *record) bool {
		return r.get("environment_id") == placed.get("lifecycle_environment_id")
	})
}

// place makes a version the one that its view has in an environment. A repository that stays keeps its id.
func (c *call) place(version, environment *record) {
	view := c.related(version, "content_view_id")
	placed := c.viewEnvironment(view.id, environment.id)
	if placed == nil {
		label := environment.text("label")
		if !view.flag("default") {
			label += "/" + view.text("label")
		}
		placed = c.insertSeed(viewEnvironments, 0, object{
			"organization_id": view.get("organization_id"), "name": environment.get("name"), "label": label,
			"content_view_id": view.id, "lifecycle_environment_id": environment.id,
		})
	}
	placed.set("content_view_version_id", version.id)
	stale := c.repositoriesIn(placed)
	for _, archived := range c.archivedRepositories(version) {
		copied := first(stale, func(r *record) bool { return !r.differs(archived, "library_instance_id") })
		stale = withoutItem(stale, copied)
		if copied == nil {
			copied = c.insertSeed(repositories, 0, nil)
		}
		copied.columns.with(archived.columns).with(object{"environment_id": environment.id})
	}
	for _, r := range stale {
		c.remove(r)
	}
}

func (c *call) removeFromEnvironment(placed *record) {
	for _, r := range append(c.repositoriesIn(placed), placed) {
		c.remove(r)
	}
}

// hostsIn are the hosts that have a view in an environment.
func (c *call) hostsIn(placed *record) []*record {
	return mapped(c.hostsUsing(placed), func(h *host) *record { return h.record })
}

// usersOf returns the first sort of record that uses any of those content view environments, and the records.
func (c *call) usersOf(placed ...*record) (what string, users []*record) {
	var hosts, keys, groups []*record
	for _, each := range placed {
		hosts = append(hosts, c.hostsIn(each)...)
		keys = append(keys, c.linked(each, activationKeys)...)
		groups = append(groups, c.where("hostgroups", "content_view_environment_id", each.id)...)
	}
	sorts := [][]*record{hosts, keys, groups}
	if i := slices.IndexFunc(sorts, func(users []*record) bool { return len(users) > 0 }); i >= 0 {
		return []string{"hosts", "activation keys", "host groups"}[i], sorts[i]
	}
	return "", nil
}
