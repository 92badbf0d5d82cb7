package standin

import (
	"slices"
	"strings"
)

func init() {
	declare(kind{
		route: "users", name: "user", taxable: true, links: words("roles usergroups"),
		columns: words("login firstname lastname mail mail_enabled admin auth_source_id disabled timezone locale last_login_on " +
			"description password lower_login default_organization_id default_location_id"),
		defaults: object{"mail_enabled": false, "admin": false, "disabled": false},
		hidden:   words("password lower_login default_organization_id default_location_id"),
		readOnly: words("last_login_on lower_login"), verbatim: words("password"),
		required: words("login auth_source_id"), brief: words("id login description"),
		prepare: func(_ *call, draft, _ *record, in object) *reply {
			draft.set("lower_login", strings.ToLower(draft.text("login")))
			draft.set("new_places", in.pick("organization_ids", "location_ids"))
			return nil
		},
		validate: func(c *call, draft, _ *record, found *problems) {
			found.addIf(c.taken(draft, "lower_login"), "login", "already exists")
			found.addIf(draft.number("auth_source_id") == internalAuthSourceID && blank(draft.get("password")), "password_hash", isBlank)
			c.validateDefaultTaxonomies(draft, found)
		},
		index: func(c *call, user *record, view object) {
			view.with(object{
				"auth_source_name": "Internal", "locations": mapped(c.linked(user, "locations"), idAndName),
				"organizations": mapped(c.linked(user, "organizations"), idAndName),
				"ssh_keys":      []object{}, "effective_admin": c.effectiveAdmin(user),
				"default_organization": c.briefOrNull(c.related(user, "default_organization_id")),
				"default_location":     c.briefOrNull(c.related(user, "default_location_id")),
			})
		},
		show: func(c *call, user *record, view object) {
			view["cached_usergroups"], view["mail_notifications"] = view["usergroups"], []object{}
			view["auth_source_internal"] = object{"id": internalAuthSourceID, "type": "AuthSourceInternal", "name": "Internal"}
		},
		row: func(_ *call, user *record, row object) {
			row.with(object{
				"password": nil, "password_hash": bcryptLookalike, "password_salt": bcryptLookalike[:29],
				"avatar_hash": nil, "name": fullName(user),
			})
		},
	})
	declare(kind{
		route: "usergroups", name: "usergroup", links: words("users roles"),
		columns: words("name admin"), defaults: object{"admin": false},
		required: words("name"), unique: words("name"), notNull: words("admin"),
		// Unlike a link, membership runs one way.
		prepare: func(c *call, draft, _ *record, in object) *reply {
			if in["usergroup_ids"] != nil {
				draft.set("member_groups", asIDs(in["usergroup_ids"]))
			}
			return c.checkIDs("usergroups", asIDs(in["usergroup_ids"]))
		},
		show: func(c *call, group *record, view object) {
			members, _ := group.get("member_groups").([]int)
			view["external_usergroups"], view["usergroups"] = []object{}, mapped(c.existing("usergroups", members), c.briefView)
		},
	})
	declare(kind{
		route: "roles", name: "role", taxable: true, children: words("filters"),
		columns: words("name builtin description origin cloned_from_id"), defaults: object{"builtin": 0},
		readOnly: words("builtin origin cloned_from_id"), required: words("name"), unique: words("name"),
		brief: words("id name description origin"), untimed: true,
	})
	declare(kind{
		route: "filters", name: "filter", taxable: true, links: words("permissions"),
		columns: words("search role_id"), hidden: words("role_id"), required: words("role_id"), ownedBy: words("role_id"),
		brief: words("id resource_type"), unsorted: true,
		saved: func(c *call, filter *record, _ bool) *reply {
			// Filters of parameters and of audits have no organization or location.
			unplaced := func(p *record) bool {
				return p.get("resource_type") == "Parameter" || p.get("resource_type") == "Audit"
			}
			if slices.ContainsFunc(c.linked(filter, "permissions"), unplaced) {
				c.setLinks(filter, "organizations", nil)
				c.setLinks(filter, "locations", nil)
			}
			return nil
		},
		index: func(c *call, filter *record, view object) {
			resource := first(c.linked(filter, "permissions"), func(*record) bool { return true }).get("resource_type")
			view.with(object{
				"resource_type": resource, "resource_type_label": resource, "unlimited?": blank(filter.get("search")),
				"override?": false, "role": c.briefOrNull(c.related(filter, "role_id")),
			})
		},
	})
	declare(kind{
		route: "permissions", name: "permission", actions: words("index show"), permission: noLogin,
		columns: words("name resource_type"), brief: words("id name resource_type"), untimed: true, unsorted: true,
	})
	declare(kind{
		route: "auth_source_internals", name: "auth_source_internal", actions: words("index show"), permission: "authenticators",
		columns: words("name"),
	})
	declare(kind{
		route: "personal_access_tokens", name: "personal_access_token", actions: words("index show create destroy"),
		paths:   []string{"/api/users/:user_id/personal_access_tokens"},
		columns: words("name expires_at last_used_at user_id revoked"), defaults: object{"revoked": false},
		hidden: words("revoked"), readOnly: words("last_used_at revoked"), required: words("name"), ownedBy: words("user_id"),
		index: func(c *call, token *record, view object) {
			view.without("user_name").with(object{"active?": c.tokenActive(token), "revoked?": token.flag("revoked")})
		},
		saved: func(c *call, token *record, _ bool) *reply {
			token.set("secret", c.randomHex())
			return created(c.showView(token).with(object{"token_value": token.get("secret")}))
		},
		destroy: func(c *call, token *record) *reply {
			token.set("revoked", true)
			return success(c.rawRow(token).with(object{"token": bcryptLookalike}))
		},
	})
	handle("GET /api/permissions/current_permissions", anyUser, (*call).listOwnPermissions)
}

// validateDefaultTaxonomies lets only an administrator default to an organization or a location that is not theirs.
func (c *call) validateDefaultTaxonomies(user *record, found *problems) {
	given := asObject(user.get("new_places"))
	user.columns.without("new_places")
	for _, name := range words("organization location") {
		own := c.linkedIDs(user, name+"s")
		if given[name+"_ids"] != nil {
			own = asIDs(given[name+"_ids"])
		}
		chosen := c.related(user, "default_"+name+"_id")
		isOwn := slices.ContainsFunc(c.lineage(chosen), func(r *record) bool { return slices.Contains(own, r.id) })
		found.addIf(chosen != nil && !isOwn && !user.flag("admin"), "default_"+name, "default "+name+"s need to be user "+name+"s first")
	}
}

// bcryptLookalike fills the places where a real server shows a stored hash.
const bcryptLookalike = "$2a$09$standinstandinstandinsstandinstandinstandinstandinsta"

func idAndName(r *record) object { return object{"id": r.id, "name": r.get("name")} }

func fullName(user *record) string {
	if name := strings.TrimSpace(user.text("firstname") + " " + user.text("lastname")); name != "" {
		return name
	}
	return user.label()
}

func (c *call) listOwnPermissions() *reply {
	filters := c.filters()
	own := filtered(c.all("permissions"), func(permission *record) bool {
		return c.isAdmin() || slices.ContainsFunc(filters, func(filter *record) bool { return c.isLinked(filter, permission) })
	})
	return c.listViews(mapped(own, c.indexView))
}
