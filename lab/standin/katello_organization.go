package standin

import (
	"cmp"
	"net/http"
	"slices"
)

func init() {
	view := func(c *call, r *record) object {
		return c.columnsOf(r, "name title description").with(object{"label": organizationLabel(r)})
	}
	show := func(c *call, r *record) object {
		return c.showView(r).with(view(c, r)).with(object{
			"library_id": c.library(r.id).get("id"), "default_content_view_id": c.defaultView(r.id).get("id"),
		})
	}
	handleKatello("GET organizations", "view_organizations", func(c *call) *reply {
		return c.listViews(mapped(c.all("organizations"), func(r *record) object { return view(c, r) }))
	})
	handleMember("GET organizations/:id", "view_organizations", "organizations", func(c *call, r *record) *reply { return success(show(c, r)) })
	handleKatello("POST organizations", "create_organizations", func(c *call) *reply {
		in := c.input("organization")
		r, refusal := c.create("organizations", in)
		if refusal != nil {
			return refusal
		}
		r.set("label", asText(in["label"]))
		c.seedLibrary(r)
		return &reply{status: http.StatusCreated, body: show(c, r)}
	})
	handleMember("DELETE organizations/:id", "destroy_organizations", "organizations", func(c *call, r *record) *reply {
		return c.asyncTask("Organization::Destroy", "Destroy", r, func(c *call) {
			for _, h := range c.hostsUsing(r) {
				c.destroyHost(h)
			}
			c.removeWithContent(r)
		})
	})
}

func organizationLabel(organization *record) string {
	return cmp.Or(organization.text("label"), labelFrom(organization.text("name")))
}

// seedLibrary gives an organization its Library, and the default view there.
func (c *call) seedLibrary(organization *record) {
	organization.set("label", organizationLabel(organization))
	library := c.insertSeed(lifecycles, 0, object{"organization_id": organization.id, "name": "Library", "label": "Library", "library": true})
	view := c.insertSeed(contentViews, 0, object{
		"organization_id": organization.id, "name": "Default Organization View", "label": "Default_Organization_View", "default": true,
	})
	c.place(c.newVersion(view, 1, 0), library)
}

// library is nil for an organization that was made through Foreman's own route.
func (c *call) library(organizationID int) *record {
	return first(c.where(lifecycles, "organization_id", organizationID), func(r *record) bool { return r.flag("library") })
}

func (c *call) defaultView(organizationID int) *record {
	return first(c.where(contentViews, "organization_id", organizationID), func(r *record) bool { return r.flag("default") })
}

// removeWithContent removes a record, and every record of Katello's that refers to it.
func (c *call) removeWithContent(r *record) {
	c.remove(r)
	for _, k := range declared {
		for _, other := range slices.Clone(c.all(k.route)) {
			if k.plugin == Katello && other.refersTo(r) != "" {
				c.removeWithContent(other)
			}
		}
	}
}
