package standin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// kind declares one table and its routes. Only route, name and columns are needed.
type kind struct {
	route string // "domains": the last segment of its path, and its name everywhere in this package
	name  string // "domain": the wrapper of a request, and with "_id" the column that refers to one
	// paths replaces "/api/<route>". A placeholder such as ":domain_id" names a parent.
	paths []string
	// actions are those of "index show create update destroy" that exist; all unless set.
	actions []string
	// permission follows view_, create_, edit_ and destroy_; the route unless set.
	permission string
	// class is the Rails class, and table the SQL table, where they do not follow from name and route.
	class, table string
	// plugin is empty for a kind of Foreman itself.
	plugin Plugin

	// columns are those of the raw row. One is cast by its name (_id, _at), by the
	// type of its default, or by being listed in integers or verbatim; the rest are trimmed text.
	columns  []string
	defaults object
	integers []string
	verbatim []string
	readOnly []string
	required []string
	notNull  []string
	// unique columns are checked among the records that agree on uniqueWithin.
	unique       []string
	uniqueWithin []string
	// targets gives the route of a column that refers to something else here than in other kinds.
	targets map[string]string
	// ownedBy are references whose target takes this record with it when deleted. Others block the deletion.
	ownedBy []string

	hidden   []string // columns that only the raw row has
	showOnly []string // columns that the index lacks
	brief    []string // keys shown inside other records; id and name unless set
	// links are many-to-many, by route: written as <name>_ids and read as a list.
	links []string
	// children are kinds that refer to this one, listed in its show.
	children []string
	taxable  bool // has organizations and locations
	tree     bool // has parent_id and a title made of its ancestors' names
	// untimed kinds show no created_at and updated_at, and unsorted ones are listed as stored.
	untimed, unsorted bool
	// onlyByID kinds take no name in a path, and emptyIfAll ones list no row for per_page=all.
	onlyByID, emptyIfAll bool
	parameters           *parameterLevel

	// prepare adjusts a draft once the input is assigned. old is nil on create.
	prepare  func(c *call, draft, old *record, in object) *reply
	validate func(c *call, draft, old *record, found *problems)
	// saved runs after the commit. A reply from it replaces the usual one.
	saved func(c *call, r *record, isNew bool) *reply
	// index and show add to the views of those names; show includes index. row adds to the raw row.
	index, show, row func(c *call, r *record, view object)
	// destroy runs before the deletion. A reply from it is sent instead of deleting.
	destroy func(c *call, r *record) *reply
}

var (
	kinds = map[string]*kind{}
	// declared keeps the order of declaration, so that nothing depends on a map's.
	declared []*kind
	// references maps a column to the route that it points at. Each kind adds its own <name>_id.
	references = map[string]string{
		"subnet6_id": "subnets", "default_organization_id": "organizations", "default_location_id": "locations",
		"dhcp_id": "smart_proxies", "tftp_id": "smart_proxies", "dns_id": "smart_proxies", "bmc_id": "smart_proxies",
		"httpboot_id": "smart_proxies", "externalipam_id": "smart_proxies", "template_id": "smart_proxies",
		"realm_proxy_id": "smart_proxies", "puppet_proxy_id": "smart_proxies", "puppet_ca_proxy_id": "smart_proxies",
	}
)

// declare adds a kind and its routes.
func declare(k kind) {
	k.permission = cmp.Or(k.permission, k.route)
	k.table = cmp.Or(k.table, k.route)
	k.class = cmp.Or(k.class, strings.Join(mapped(strings.Split(k.name, "_"), capitalize), ""))
	if k.paths == nil {
		k.paths = []string{"/api/" + k.route}
	}
	if k.actions == nil {
		k.actions = words("index show create update destroy")
	}
	if k.brief == nil {
		k.brief = words("id name")
	}
	if k.taxable {
		k.links = append(k.links, "locations", "organizations")
	}
	if k.tree {
		k.columns = append(k.columns, "parent_id", "title")
		k.readOnly = append(k.readOnly, "title")
		k.uniqueWithin = append(k.uniqueWithin, "parent_id")
	}
	kinds[k.route], declared = &k, append(declared, &k)
	references[k.name+"_id"] = k.route
	k.addRoutes()
}

// target is the route that a column of this kind refers to, or "".
func (k *kind) target(column string) string {
	if column == "parent_id" {
		return k.route
	}
	return cmp.Or(k.targets[column], references[column])
}

// needs is the permission for a verb such as "view".
func (k *kind) needs(verb string) string {
	if k.permission == noLogin {
		return anyUser
	}
	return verb + "_" + k.permission
}

// record is one row. Its readers accept nil, which has no values.
type record struct {
	kind             *kind
	id               int
	created, updated time.Time
	columns          object
	parameters       []*parameter
	puppet           *puppetFacet
	// roles are the Ansible roles of a host or a host group, in order.
	roles []int
}

func (k *kind) newRecord() *record {
	return &record{kind: k, columns: make(object, len(k.defaults)).with(k.defaults)}
}

func (r *record) get(column string) any {
	switch {
	case r == nil:
		return nil
	case column == "id":
		return r.id
	case column == "created_at":
		return r.created
	case column == "updated_at":
		return r.updated
	}
	return r.columns[column]
}

func (r *record) text(column string) string    { return asText(r.get(column)) }
func (r *record) number(column string) int     { return asInt(r.get(column)) }
func (r *record) flag(column string) bool      { return r.get(column) == true }
func (r *record) set(column string, value any) { r.columns[column] = value }

// label is how messages and other records name this one.
func (r *record) label() string { return cmp.Or(r.text("title"), r.text("name"), r.text("login")) }

// draft is a copy to change. Parameters and the facet are replaced, never changed in place.
func (r *record) draft() *record {
	copied := *r
	copied.columns = maps.Clone(r.columns)
	return &copied
}

// differs reports whether any of the columns has another value in the other record.
func (r *record) differs(other *record, columns ...string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return r.get(column) != other.get(column) })
}

// assign copies the writable columns from the input. The rest is silently dropped.
func (r *record) assign(in object) {
	for column, value := range in {
		if slices.Contains(r.kind.columns, column) && !slices.Contains(r.kind.readOnly, column) && scalar(value) {
			r.set(column, r.kind.cast(column, value))
		}
	}
}

func (k *kind) cast(column string, value any) any {
	_, isFlag := k.defaults[column].(bool)
	isNumber := strings.HasSuffix(column, "_id") || slices.Contains(k.integers, column)
	switch {
	case value == nil, blank(value) && (isFlag || isNumber):
		return nil
	case isFlag:
		return asBool(value)
	case isNumber:
		return asInt(value)
	case strings.HasSuffix(column, "_at"):
		return asTime(value)
	case slices.Contains(k.verbatim, column):
		return asText(value)
	}
	return strings.TrimSpace(asText(value))
}

type recordKey struct {
	route string
	id    int
}

type linkKey struct {
	from recordKey
	to   string
}

// catalog holds every record but the hosts.
type catalog struct {
	tables map[string][]*record
	byID   map[recordKey]*record
	links  map[linkKey][]int
}

func newCatalog() catalog {
	return catalog{tables: map[string][]*record{}, byID: map[recordKey]*record{}, links: map[linkKey][]int{}}
}

func (r *record) key() recordKey { return recordKey{r.kind.route, r.id} }

func (t *catalog) all(route string) []*record        { return t.tables[route] }
func (t *catalog) find(route string, id int) *record { return t.byID[recordKey{route, id}] }

func (t *catalog) findBy(route, column string, value any) *record {
	return first(t.all(route), func(r *record) bool { return r.get(column) == value })
}

func (t *catalog) where(route, column string, value any) []*record {
	return filtered(t.all(route), func(r *record) bool { return r.get(column) == value })
}

// related follows a reference.
func (t *catalog) related(r *record, column string) *record {
	if r.get(column) == nil {
		return nil
	}
	return t.find(r.kind.target(column), r.number(column))
}

// lineage is a record of a tree and its ancestors, nearest first.
func (t *catalog) lineage(r *record) []*record {
	var line []*record
	for ; r != nil; r = t.related(r, "parent_id") {
		line = append(line, r)
	}
	return line
}

// inherited is the nearest value of a column in a record's lineage.
func (t *catalog) inherited(r *record, column string) any {
	for ; r != nil; r = t.related(r, "parent_id") {
		if !blank(r.get(column)) {
			return r.get(column)
		}
	}
	return nil
}

func (t *catalog) insert(r *record) {
	t.tables[r.kind.route] = append(t.tables[r.kind.route], r)
	t.byID[r.key()] = r
	if r.kind.table == anyTemplate {
		t.byID[recordKey{anyTemplate, r.id}] = r
	}
}

func (t *catalog) remove(r *record) {
	for _, other := range declared {
		t.setLinks(r, other.route, nil)
	}
	t.tables[r.kind.route] = withoutItem(t.tables[r.kind.route], r)
	delete(t.byID, r.key())
	if r.kind.table == anyTemplate {
		delete(t.byID, recordKey{anyTemplate, r.id})
	}
}

func (t *catalog) linkedIDs(r *record, route string) []int {
	if r == nil {
		return nil
	}
	return t.links[linkKey{r.key(), route}]
}

func (t *catalog) linked(r *record, route string) []*record {
	return mapped(t.linkedIDs(r, route), func(id int) *record { return t.find(route, id) })
}

func (t *catalog) isLinked(r, other *record) bool {
	return slices.Contains(t.linkedIDs(r, other.kind.route), other.id)
}

func (t *catalog) link(r, other *record) {
	if !t.isLinked(r, other) {
		t.setLinks(r, other.kind.route, append(slices.Clone(t.linkedIDs(r, other.kind.route)), other.id))
	}
}

// setLinks replaces a list, and keeps the other side's lists in step.
func (t *catalog) setLinks(r *record, route string, ids []int) {
	for _, id := range t.linkedIDs(r, route) {
		back := linkKey{recordKey{route, id}, r.kind.route}
		t.links[back] = withoutItem(t.links[back], r.id)
	}
	for _, id := range ids {
		back := linkKey{recordKey{route, id}, r.kind.route}
		t.links[back] = append(t.links[back], r.id)
	}
	if len(ids) == 0 {
		delete(t.links, linkKey{r.key(), route})
		return
	}
	t.links[linkKey{r.key(), route}] = slices.Clone(ids)
}
