package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// defaultKatello is the release that goes with Foreman 3.12.
const defaultKatello = "4.14.0"

// Katello's tables.
const (
	activationKeys   = "activation_keys"
	components       = "content_view_components"
	contentViews     = "content_views"
	credentials      = "content_credentials"
	filterRules      = "content_view_filter_rules"
	hostCollections  = "host_collections"
	lifecycles       = "lifecycle_environments"
	products         = "products"
	repositories     = "repositories"
	repositorySets   = "repository_sets"
	syncPlans        = "sync_plans"
	viewEnvironments = "content_view_environments"
	viewFilters      = "content_view_filters"
	viewVersions     = "content_view_versions"
)

func init() {
	pluginRows[Katello] = func(c *call) object {
		return object{
			"id": "katello", "name": "katello", "version": c.katelloVersion(), "author": "N/A",
			"description": "Content and Subscription Management plugin for Foreman", "url": "http://www.katello.org",
		}
	}
}

func (c *call) katelloVersion() string { return cmp.Or(c.options.KatelloVersion, defaultKatello) }

func (c *call) katelloAtLeast(major, minor int) bool {
	_, rest, _ := strings.Cut(c.katelloVersion(), ".")
	return cmp.Or(cmp.Compare(asInt(c.katelloVersion()), major), cmp.Compare(asInt(rest), minor)) >= 0
}

// katelloKind is a table that is served in Katello's manner. Of kind's hooks, it uses prepare, validate, saved and destroy.
type katelloKind struct {
	kind
	// collections are the paths under /katello/api that list and create, and members those that take an id after them.
	collections, members []string
	// only names the actions that exist; all unless set.
	only string
	// createdStatus is 201 unless set.
	createdStatus int
	// fixed columns are ignored by an update.
	fixed []string
	// searched are the fields of a search, and narrowed the columns that an index takes as parameters.
	searched, narrowed []string
	// listed, if set, narrows an index further.
	listed func(c *call, r *record) bool
	view   func(c *call, r *record) object
	// deleted is the reply to a delete that destroy leaves to the table; the record unless set.
	deleted *reply
}

var katelloKinds = map[string]*katelloKind{}

func declareKatello(k katelloKind) {
	k.plugin, k.actions = Katello, []string{}
	k.class = "Katello::" + cmp.Or(k.class, strings.Join(mapped(strings.Split(k.name, "_"), capitalize), ""))
	declare(k.kind)
	k.kind = *kinds[k.route]
	katelloKinds[k.route] = &k
	has := func(action string) bool { return k.only == "" || slices.Contains(words(k.only), action) }
	for _, path := range k.collections {
		if has("index") {
			handleKatello("GET "+path, k.needs("view"), k.index)
		}
		if has("create") {
			handleKatello("POST "+path, k.needs("create"), k.create)
		}
	}
	for _, path := range k.members {
		if has("show") {
			handleMember("GET "+path+"/:id", k.needs("view"), k.route, (*call).katelloShow)
		}
		if has("update") {
			handleMember("PUT "+path+"/:id", k.needs("edit"), k.route, k.update)
		}
		if has("destroy") {
			handleMember("DELETE "+path+"/:id", k.needs("destroy"), k.route, k.delete)
		}
	}
}

// handleKatello adds a route under /katello/api, such as "GET products".
func handleKatello(pattern, permission string, serve func(*call) *reply) {
	handle(strings.Replace(pattern, " ", " /katello/api/", 1), permission, func(c *call) *reply {
		c.advanceTasks()
		if c.body == nil {
			c.body = object{}
		}
		return c.inKatelloForm(serve(c))
	}).plugin = Katello
}

// handleMember adds a route whose :id is a record of a table.
func handleMember(pattern, permission, route string, serve func(*call, *record) *reply) {
	handleKatello(pattern, permission, func(c *call) *reply {
		r := c.find(route, asInt(c.path["id"]))
		if r == nil {
			return c.katelloNotFound(kinds[route].name, c.path["id"])
		}
		return serve(c, r)
	})
}

func (c *call) katelloError(status int, text string) *reply {
	return c.katelloErrors(status, text, []string{text})
}

func (c *call) katelloErrors(status int, text string, details any) *reply {
	key := "displayMessage"
	if c.katelloAtLeast(5, 0) {
		key = "message"
	}
	return &reply{status: status, body: object{key: text, "errors": details}}
}

// raised is the reply to Ruby's plain "fail", which is how Katello words most refusals.
func (c *call) raised(format string, args ...any) *reply {
	return c.katelloError(http.StatusInternalServerError, fmt.Sprintf(format, args...))
}

func (c *call) badRequest(format string, args ...any) *reply {
	return c.katelloError(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

func (c *call) katelloNotFound(name string, id any) *reply {
	return c.katelloError(http.StatusNotFound, fmt.Sprintf("Could not find %s resource with id %v. Potential missing permissions: ", name, id))
}

func (c *call) noOrganization() *reply {
	return c.katelloError(http.StatusNotFound, "One of parameters [ organization_id ] required but not specified.")
}

// inKatelloForm rewords a refusal that the tables made in Foreman's form.
func (c *call) inKatelloForm(answer *reply) *reply {
	refusal := asObject(asObject(answer.body)["error"])
	if refusal == nil {
		return answer
	}
	if sentences, invalid := refusal["full_messages"].([]string); invalid {
		return c.katelloErrors(answer.status, "Validation failed: "+strings.Join(sentences, ", "), refusal["errors"])
	}
	return c.katelloError(answer.status, asText(refusal["message"]))
}

func (c *call) katelloView(r *record) object { return katelloKinds[r.kind.route].view(c, r) }

func (c *call) katelloShow(r *record) *reply { return success(c.katelloView(r)) }

// references are the columns that a path gives, and those of the named parameters that are present.
func (k *katelloKind) references(c *call, parameters []string) (object, *reply) {
	columns := object{}
	for _, column := range k.columns {
		given := c.path[column]
		if slices.Contains(parameters, column) {
			given = cmp.Or(given, c.param(column))
		}
		if given == "" {
			continue
		}
		columns[column] = k.cast(column, given)
		if target := k.target(column); target != "" && c.find(target, asInt(given)) == nil {
			return nil, c.katelloNotFound(kinds[target].name, given)
		}
	}
	return columns, nil
}

func (k *katelloKind) index(c *call) *reply {
	columns, refusal := k.references(c, append(words("organization_id name label"), k.narrowed...))
	if refusal != nil {
		return refusal
	}
	if slices.Contains([]string{products, credentials, syncPlans, activationKeys, repositorySets}, k.route) && len(columns) == 0 {
		return c.noOrganization()
	}
	rows := filtered(c.all(k.route), func(r *record) bool { return r.matchesColumns(columns) && (k.listed == nil || k.listed(c, r)) })
	if k.route == viewVersions {
		slices.Reverse(rows)
	}
	return c.katelloList(rows, k.searched)
}

// katelloList answers a search that it cannot run with status 200.
func (c *call) katelloList(rows []*record, searched []string) *reply {
	answer := listing[*record]{
		rows:  func(*search) []*record { return rows },
		total: len(rows),
		known: func(field string) bool { return slices.Contains(searched, field) },
		values: func(r *record) lookup {
			view := r.draft().columns.with(c.katelloView(r))
			return func(field string) []string { return searchValues(view[cmp.Or(field, "name")]) }
		},
		view: c.katelloView,
	}.serve(c)
	page := asObject(answer.body)
	if answer.status != http.StatusOK {
		return success(object{"total": len(rows), "subtotal": 0, "results": []object{}, "error": asObject(page["error"])["message"]})
	}
	return success(page.with(object{"error": nil}))
}

func (k *katelloKind) create(c *call) *reply {
	columns, refusal := k.references(c, filtered(k.columns, func(column string) bool { return k.target(column) != "" }))
	if refusal != nil {
		return refusal
	}
	if slices.Contains(k.required, "organization_id") && !columns.has("organization_id") {
		return c.noOrganization()
	}
	r := k.newRecord()
	if refusal := c.save(r, nil, c.body.with(columns)); refusal != nil {
		return refusal
	}
	return &reply{status: cmp.Or(k.createdStatus, http.StatusCreated), body: k.view(c, r)}
}

func (k *katelloKind) update(c *call, r *record) *reply {
	in := c.body.without(k.fixed...).without("organization_id")
	if refusal := c.lockConflict(r); refusal != nil {
		return refusal
	}
	if refusal := c.save(r.draft(), r, in); refusal != nil {
		return refusal
	}
	return c.katelloShow(r)
}

func (k *katelloKind) delete(c *call, r *record) *reply {
	answer := success(k.view(c, r))
	if k.deleted != nil {
		answer = &reply{status: k.deleted.status, body: k.deleted.body}
	}
	if k.destroy != nil {
		if instead := k.destroy(c, r); instead != nil {
			return instead
		}
	}
	c.remove(r)
	return answer
}

// columnsOf is the part of a view that repeats a record's own columns.
func (c *call) columnsOf(r *record, columns string) object {
	view := object{"id": r.id}
	c.addTimes(view, r)
	for _, column := range words(columns) {
		view[column] = c.shown(r.get(column))
	}
	if view.has("organization_id") {
		organization := c.related(r, "organization_id")
		view["organization"] = object{"id": organization.id, "name": organization.get("name"), "label": organizationLabel(organization)}
	}
	return view
}

// inBrief is some columns of a record, or null.
func inBrief(r *record, columns string) any {
	if r == nil {
		return nil
	}
	view := object{}
	for _, column := range words(columns) {
		view[column] = r.get(column)
	}
	return view
}

func allInBrief(records []*record, columns string) []any {
	return mapped(records, func(r *record) any { return inBrief(r, columns) })
}

func idsOf(records []*record) []int { return mapped(records, func(r *record) int { return r.id }) }

func namesOf(records []*record) string { return strings.Join(mapped(records, (*record).label), ", ") }

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func labelFrom(name string) string { return notInLabel.ReplaceAllString(name, "_") }

func fillLabel(_ *call, draft, _ *record, _ object) *reply {
	draft.set("label", cmp.Or(draft.text("label"), labelFrom(draft.text("name"))))
	return nil
}

func checkLabel(_ *call, draft, old *record, found *problems) {
	found.addIf(notInLabel.MatchString(draft.text("label")), "label", "cannot contain characters other than ascii alpha numerals, '_', '-'. ")
	found.addIf(old != nil && draft.differs(old, "label"), "label", "cannot be changed.")
}

// assignTexts stores the lists of texts that the input has, which the tables' own assignment drops.
func assignTexts(draft *record, in object, columns ...string) {
	for _, column := range columns {
		if list, isList := in[column].([]any); isList {
			draft.set(column, mapped(list, asText))
		}
	}
}
