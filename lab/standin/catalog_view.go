package standin

import (
	"slices"
	"strings"
	"time"
)

func (c *call) indexView(r *record) object {
	k := r.kind
	view := object{"id": r.id}
	if !k.untimed {
		c.addTimes(view, r)
	}
	for _, column := range k.columns {
		if !slices.Contains(k.hidden, column) && !slices.Contains(k.showOnly, column) {
			view[column] = c.shown(r.get(column))
			c.describeReference(view, column, k.target(column), r.get(column))
		}
	}
	if k.tree {
		view["ancestry"] = c.ancestry(r)
	}
	if k.index != nil {
		k.index(c, r, view)
	}
	return view
}

func (c *call) addTimes(view object, r *record) {
	view["created_at"], view["updated_at"] = c.shown(r.created), c.shown(r.updated)
}

// describeReference puts the name of what a column points at beside its id, and a smart proxy in brief too.
func (c *call) describeReference(view object, column, route string, id any) {
	if route == "" {
		return
	}
	key, target := strings.TrimSuffix(column, "_id"), c.find(route, asInt(id))
	if route == "smart_proxies" {
		view[key] = c.briefOrNull(target)
	}
	if column != "dns_id" {
		view[key+"_name"] = nullable(target.label())
	}
}

func (c *call) showView(r *record) object {
	k := r.kind
	view := c.indexView(r)
	for _, column := range k.showOnly {
		view[column] = c.shown(r.get(column))
	}
	for _, route := range k.links {
		view[route] = mapped(c.linked(r, route), c.briefView)
	}
	for _, route := range k.children {
		view[route] = mapped(c.where(route, k.name+"_id", r.id), c.briefView)
	}
	if k.parameters != nil {
		view["parameters"] = c.parameterViews(r.parameters)
	}
	if k.show != nil {
		k.show(c, r, view)
	}
	return view
}

func (c *call) briefView(r *record) object { return c.indexView(r).pick(r.kind.brief...) }

func (c *call) briefOrNull(r *record) any {
	if r == nil {
		return nil
	}
	return c.briefView(r)
}

// rawRow is the database row, which is what a DELETE answers with.
func (c *call) rawRow(r *record) object {
	k := r.kind
	row := object{"id": r.id}
	if !k.untimed {
		row["created_at"], row["updated_at"] = r.created, r.updated
	}
	for _, column := range k.columns {
		row[column] = r.get(column)
	}
	if k.tree {
		row["ancestry"] = c.ancestry(r)
		delete(row, "parent_id")
	}
	if k.row != nil {
		k.row(c, r, row)
	}
	return withRowTimes(row)
}

func withRowTimes(row object) object {
	for column, value := range row {
		if moment, isTime := value.(time.Time); isTime {
			row[column] = moment.Format(rowTime)
		}
	}
	return row
}

func (c *call) ancestry(r *record) any {
	ids := mapped(c.lineage(c.related(r, "parent_id")), func(ancestor *record) string { return ancestor.text("id") })
	slices.Reverse(ids)
	return nullable(strings.Join(ids, "/"))
}

// emptyLists is a view hook for associations that the stand-in does not keep.
func emptyLists(keys ...string) func(*call, *record, object) {
	return func(_ *call, _ *record, view object) {
		for _, key := range keys {
			view[key] = []object{}
		}
	}
}

func countHosts(c *call, r *record, view object) { view["hosts_count"] = len(c.hostsUsing(r)) }
