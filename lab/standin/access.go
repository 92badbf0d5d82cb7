package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// taxonomies are the two columns that place a record, and their tables.
var taxonomies = []struct{ column, route string }{{"organization_id", "organizations"}, {"location_id", "locations"}}

func (c *call) isAdmin() bool { return c.effectiveAdmin(c.user) }

func (c *call) effectiveAdmin(user *record) bool {
	return user.flag("admin") ||
		slices.ContainsFunc(c.linked(user, "usergroups"), func(group *record) bool { return group.flag("admin") })
}

// filters are those of the user's own roles and of its groups' roles.
func (c *call) filters() []*record {
	var filters []*record
	for _, holder := range append(c.linked(c.user, "usergroups"), c.user) {
		for _, role := range c.linked(holder, "roles") {
			filters = append(filters, c.where("filters", "role_id", role.id)...)
		}
	}
	return filters
}

func (c *call) filtersGranting(permission string) []*record {
	return filtered(c.filters(), func(filter *record) bool {
		return slices.ContainsFunc(c.linked(filter, "permissions"), func(p *record) bool { return p.text("name") == permission })
	})
}

func (c *call) can(permission string) bool {
	return permission == anyUser || c.isAdmin() || len(c.filtersGranting(permission)) > 0
}

// canOn also applies the search of each filter to one record.
func (c *call) canOn(permission string, values lookup) bool {
	return permission == anyUser || c.isAdmin() || slices.ContainsFunc(c.filtersGranting(permission), func(filter *record) bool {
		limit, err := parseSearch(filter.text("search"))
		return err == nil && limit.matches(values)
	})
}

func (c *call) require(permission string) *reply {
	if c.can(permission) {
		return nil
	}
	return &reply{status: http.StatusForbidden, body: object{"error": object{
		"message":             "Access denied",
		"details":             "Missing one of the required permissions: " + permission,
		"missing_permissions": []string{permission},
	}}}
}

func outsideFilter(permission string) problems {
	return problems{{"base", "You don't have permission " + permission +
		" with attributes that you have specified or you don't have access to specified organizations or locations"}}
}

func (c *call) setScope() *reply {
	for _, taxonomy := range taxonomies {
		given := c.param(taxonomy.column)
		if given == "" {
			continue
		}
		id := asInt(given)
		if c.find(taxonomy.route, id) == nil || !c.belongsTo(taxonomy.route, id) {
			return message(http.StatusNotFound,
				fmt.Sprintf("%s with id %s not found", capitalize(strings.TrimSuffix(taxonomy.column, "_id")), given))
		}
		if c.scope == nil {
			c.scope = map[string]int{}
		}
		c.scope[taxonomy.column] = id
	}
	return nil
}

func (c *call) belongsTo(route string, id int) bool {
	return c.isAdmin() || slices.ContainsFunc(c.linked(c.user, route), func(own *record) bool { return c.within(route, id, own.id) })
}

// within reports whether an organization or location is the other or lies below it.
func (c *call) within(route string, id, ancestor int) bool {
	return slices.ContainsFunc(c.lineage(c.find(route, id)), func(r *record) bool { return r.id == ancestor })
}

func (c *call) seesEverything() bool { return c.scope == nil && c.isAdmin() }

// inScope reports whether the request may see what lies in the given organizations and locations.
func (c *call) inScope(placed func(column, route string) []int) bool {
	for _, taxonomy := range taxonomies {
		scope := c.scope[taxonomy.column]
		if scope == 0 && c.isAdmin() {
			continue
		}
		if !slices.ContainsFunc(placed(taxonomy.column, taxonomy.route), func(id int) bool {
			return (scope == 0 || c.within(taxonomy.route, id, scope)) && c.belongsTo(taxonomy.route, id)
		}) {
			return false
		}
	}
	return true
}

// defaultTaxonomy is where a new record goes unless it says: the request's scope, or the only choice.
func (c *call) defaultTaxonomy(column, route string) int {
	choices := filtered(c.all(route), func(r *record) bool { return c.belongsTo(route, r.id) })
	if c.scope[column] == 0 && len(choices) == 1 {
		return choices[0].id
	}
	return c.scope[column]
}
