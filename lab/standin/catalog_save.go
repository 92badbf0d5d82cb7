package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// create stores a new record, as a POST of the same input would.
func (c *call) create(route string, in object) (*record, *reply) {
	k := kinds[route]
	for _, taxonomy := range taxonomies {
		if key := taxonomy.column + "s"; slices.Contains(k.links, taxonomy.route) && !in.has(key) {
			in[key] = withoutItem([]int{c.defaultTaxonomy(taxonomy.column, taxonomy.route)}, 0)
		}
	}
	r := k.newRecord()
	return r, c.save(r, nil, in)
}

// save assigns the input to a draft, checks it, and stores it over old, which is nil on create.
func (c *call) save(draft, old *record, in object) *reply {
	k := draft.kind
	draft.assign(in)
	links, refusal := c.linksFrom(k, in)
	if refusal != nil {
		return refusal
	}
	if k.prepare != nil {
		if refusal := k.prepare(c, draft, old, in); refusal != nil {
			return refusal
		}
	}
	found := c.validate(draft, old)
	if refusal := c.assignParameters(draft, in, &found); refusal != nil {
		return refusal
	}
	if refusal := cmp.Or(found.refusal(draft.id), c.checkConstraints(draft)); refusal != nil {
		return refusal
	}

	c.stamp(draft)
	c.stampParameters(draft)
	stored := draft
	if old == nil {
		c.insert(draft)
	} else {
		*old, stored = *draft, old
	}
	for route, ids := range links {
		c.setLinks(stored, route, ids)
	}
	if k.tree {
		c.retitle(stored)
	}
	if k.saved != nil {
		return k.saved(c, stored, old == nil)
	}
	return nil
}

func (c *call) stamp(r *record) {
	if r.id == 0 {
		r.id, r.created = c.nextID(r.kind.table), c.now
	}
	r.updated = c.now
}

func (c *call) linksFrom(k *kind, in object) (map[string][]int, *reply) {
	links := map[string][]int{}
	for _, route := range k.links {
		if given := in[kinds[route].name+"_ids"]; given != nil {
			links[route] = asIDs(given)
			if refusal := c.checkIDs(route, links[route]); refusal != nil {
				return nil, refusal
			}
		}
	}
	return links, nil
}

func (c *call) checkIDs(route string, ids []int) *reply {
	if !slices.ContainsFunc(ids, func(id int) bool { return c.find(route, id) == nil }) {
		return nil
	}
	listed := strings.Join(mapped(ids, func(id int) string { return asText(id) }), ", ")
	return unprocessable(fmt.Sprintf("Couldn't find %s with 'id'=[%s]", kinds[route].class, listed))
}

func (c *call) validate(draft, old *record) problems {
	k := draft.kind
	var found problems
	for _, column := range k.required {
		found.addIf(blank(draft.get(column)), column, isBlank)
	}
	for _, column := range k.unique {
		found.addIf(c.taken(draft, column, k.uniqueWithin...), column, isTaken)
	}
	if k.tree && old != nil && slices.Contains(c.lineage(c.related(draft, "parent_id")), old) {
		found.add("base", k.class+" cannot be a descendant of itself.")
	}
	if k.validate != nil {
		k.validate(c, draft, old, &found)
	}
	return found
}

// taken reports whether another record has the same value in a column, and in those of within.
func (c *call) taken(draft *record, column string, within ...string) bool {
	return !blank(draft.get(column)) && slices.ContainsFunc(c.all(draft.kind.route), func(other *record) bool {
		return other.id != draft.id && !other.differs(draft, column) && !other.differs(draft, within...)
	})
}

// checkConstraints finds what Rails lets through and the database does not.
func (c *call) checkConstraints(r *record) *reply {
	k := r.kind
	for _, column := range k.notNull {
		if r.get(column) == nil {
			return notNullViolation(k.table, column, append([]any{r.id}, mapped(k.columns, r.get)...))
		}
	}
	for _, column := range k.columns {
		if r.get(column) != nil && k.target(column) != "" && c.related(r, column) == nil {
			return foreignKeyViolation(k.table, column, r.number(column), kinds[k.target(column)].table)
		}
	}
	return nil
}

func (c *call) retitle(r *record) {
	names := mapped(c.lineage(r), func(ancestor *record) string { return ancestor.text("name") })
	slices.Reverse(names)
	r.set("title", strings.Join(names, "/"))
	for _, child := range c.where(r.kind.route, "parent_id", r.id) {
		c.retitle(child)
	}
}

// refersTo returns the column of one record that points at another, or "".
func (r *record) refersTo(target *record) string {
	return first(r.kind.columns, func(column string) bool {
		route := r.kind.target(column)
		return (route == target.kind.route || route == anyTemplate && target.kind.table == anyTemplate) && r.get(column) == target.id
	})
}

// delete removes a record and those that it owns, unless something else uses it.
func (c *call) delete(r *record) *reply {
	var owned []*record
	users := mapped(c.hostsUsing(r), func(h *host) *record { return h.record })
	for _, k := range declared {
		for _, other := range c.all(k.route) {
			if column := other.refersTo(r); slices.Contains(k.ownedBy, column) {
				owned = append(owned, other)
			} else if column != "" {
				users = append(users, other)
			}
		}
	}
	if refusal := usedBy(r, users); refusal != nil {
		return refusal
	}
	for _, gone := range append(owned, r) {
		c.remove(gone)
	}
	return nil
}

func usedBy(r *record, users []*record) *reply {
	var found problems
	for _, user := range users {
		found.add("base", r.label()+" is used by "+cmp.Or(user.label(), user.kind.class))
	}
	return found.refusal(r.id)
}
