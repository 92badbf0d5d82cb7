package standin

import (
	"cmp"
	"slices"
	"strings"
)

func (k *kind) addRoutes() {
	actions := map[string]struct {
		method, suffix, verb string
		serve                func(*call, *kind, object) *reply
	}{
		"index":   {"GET", "", "view", (*call).listRecords},
		"show":    {"GET", "/:id", "view", (*call).showRecord},
		"create":  {"POST", "", "create", (*call).createRecord},
		"update":  {"PUT", "/:id", "edit", (*call).updateRecord},
		"destroy": {"DELETE", "/:id", "destroy", (*call).destroyRecord},
	}
	for _, path := range k.paths {
		for _, name := range k.actions {
			action := actions[name]
			handle(action.method+" "+path+action.suffix, k.needs(action.verb), func(c *call) *reply {
				parents, found := c.parents(k)
				if !found {
					return notFound(k.name, c.path["id"])
				}
				return action.serve(c, k, parents)
			}).plugin = k.plugin
		}
	}
	if k.parameters != nil {
		addParameterRoutes("/api/"+k.route+"/:owner/parameters", "parameter", func(c *call) *record {
			return c.resolve(k, c.path["owner"], "view")
		})
	}
}

// parents are the columns that a nested path sets.
func (c *call) parents(k *kind) (columns object, found bool) {
	columns = object{}
	for column, given := range c.path {
		if column == "id" {
			continue
		}
		parent := c.resolve(kinds[k.target(column)], given, "")
		if parent == nil || k.onlyByID && asText(parent.id) != given {
			return nil, false
		}
		columns[column] = parent.id
	}
	return columns, true
}

func (r *record) matchesColumns(columns object) bool {
	for column, value := range columns {
		if r.get(column) != value {
			return false
		}
	}
	return true
}

// visible applies the request's scope and, unless the verb is "", the user's filters.
func (c *call) visible(r *record, verb string) bool {
	if c.seesEverything() {
		return true
	}
	placed := !r.kind.taxable || c.inScope(func(_, route string) []int { return c.linkedIDs(r, route) })
	return placed && (verb == "" || c.canOn(r.kind.needs(verb), c.recordValues(r)))
}

// resolve tries what a path gives as a name first, then as a number.
func (c *call) resolve(k *kind, given, verb string) *record {
	found := first(c.all(k.route), func(r *record) bool { return r.label() == given })
	if found == nil {
		found = c.find(k.route, asInt(given))
	}
	if found == nil || !c.visible(found, verb) {
		return nil
	}
	return found
}

func (c *call) withRecord(k *kind, parents object, verb string, serve func(*record) *reply) *reply {
	r := c.resolve(k, c.path["id"], verb)
	if r == nil || !r.matchesColumns(parents) || k.onlyByID && asText(r.id) != c.path["id"] {
		return notFound(k.name, c.path["id"])
	}
	return serve(r)
}

func (c *call) listRecords(k *kind, parents object) *reply {
	rows := filtered(c.all(k.route), func(r *record) bool { return r.matchesColumns(parents) && c.visible(r, "view") })
	if !k.unsorted {
		slices.SortStableFunc(rows, func(a, b *record) int { return strings.Compare(a.label(), b.label()) })
	}
	return listing[*record]{
		rows:   func(*search) []*record { return rows },
		total:  len(rows),
		known:  k.searchable,
		values: c.recordValues,
		view:   c.indexView,

		emptyIfAll: k.emptyIfAll,
	}.serve(c)
}

// A kind is searched by its visible columns, and by the id or name of what it refers or links to.
func (k *kind) searchable(field string) bool {
	return field == "id" || field == "user_data" && k.route == "images" || field == "label" && k.tree || k.linkNamed(field) != "" ||
		slices.Contains(k.columns, field+"_id") || slices.Contains(k.columns, field) && !slices.Contains(k.hidden, field)
}

func (k *kind) linkNamed(field string) string {
	return first(k.links, func(route string) bool { return kinds[route].name == strings.TrimSuffix(field, "_id") })
}

func (c *call) recordValues(r *record) lookup {
	return func(field string) []string {
		switch route := r.kind.linkNamed(field); {
		case field == "", field == "label":
			return []string{r.label()}
		case route != "" && strings.HasSuffix(field, "_id"):
			return mapped(c.linkedIDs(r, route), func(id int) string { return asText(id) })
		case route != "":
			return mapped(c.linked(r, route), (*record).label)
		}
		return searchValues(cmp.Or(r.get(field), c.related(r, field+"_id").get("name")))
	}
}

func (c *call) showRecord(k *kind, parents object) *reply {
	return c.withRecord(k, parents, "view", func(r *record) *reply { return success(c.showView(r)) })
}

func (c *call) createRecord(k *kind, parents object) *reply {
	r, answer := c.create(k.route, c.input(k.name).with(parents))
	if answer != nil {
		return answer
	}
	return created(c.showView(r))
}

func (c *call) updateRecord(k *kind, parents object) *reply {
	return c.withRecord(k, parents, "edit", func(r *record) *reply {
		if answer := c.save(r.draft(), r, c.input(k.name)); answer != nil {
			return answer
		}
		return success(c.showView(r))
	})
}

func (c *call) destroyRecord(k *kind, parents object) *reply {
	return c.withRecord(k, parents, "destroy", func(r *record) *reply {
		if k.destroy != nil {
			if answer := k.destroy(c, r); answer != nil {
				return answer
			}
		}
		row := c.rawRow(r)
		return cmp.Or(c.delete(r), success(row))
	})
}
