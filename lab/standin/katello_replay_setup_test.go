package standin

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// The recordings leave out how their servers were set up. So each record that a reply
// mentions and that no step makes is added to the stand-in, with the first values recorded for it.

// unalignedIDs is where the ids of a version's repositories and of rules start, which do not follow the recorded ones.
const unalignedIDs = 100000

// nestedRoutes has the table of the records that a reply holds under a key.
var nestedRoutes = map[string]string{
	"organization": "organizations", "kt_environment": lifecycles, "environments": lifecycles, "prior": lifecycles, "successor": lifecycles,
	"content_view": contentViews, "product": products, "products": products, "repositories": repositories, "versions": viewVersions,
	"content_view_version": viewVersions, "host_collections": hostCollections,
}

// eachRecord visits the records in a part of a reply, which is about a table.
func eachRecord(route string, value any, visit func(recordKey, object)) {
	rows, isList := value.([]any)
	if !isList {
		rows = []any{value}
	}
	for _, row := range mapped(rows, asObject) {
		if row.has("humanized") {
			continue
		}
		if id := asInt(row["id"]); id != 0 && route != filterRules {
			visit(recordKey{route, id}, row)
		}
		for _, key := range slices.Sorted(maps.Keys(row)) {
			if key == "results" {
				eachRecord(route, row[key], visit)
			} else if nestedRoutes[key] != "" {
				eachRecord(nestedRoutes[key], row[key], visit)
			}
		}
	}
}

// made is the record that a step makes, or has id 0.
func made(s step) recordKey {
	recorded, route := asObject(s.Response), routeOf(s.Path)
	input := asObject(recorded["input"])
	switch {
	case s.Method == http.MethodGet, route == filterRules:
	case strings.HasSuffix(s.Path, "/publish"):
		return recordKey{viewVersions, asInt(input["content_view_version_id"])}
	case strings.HasSuffix(s.Path, "/enable"):
		return recordKey{repositories, asInt(asObject(input["repository"])["id"])}
	case strings.HasSuffix(s.Path, "/add"):
		return recordKey{components, asInt(asObjects(recorded["results"])[0]["id"])}
	case s.Method == http.MethodPost && s.Status != http.StatusAccepted && !strings.Contains(s.Path, "activation_keys/"):
		return recordKey{route, asInt(recorded["id"])}
	}
	return recordKey{}
}

// findGiven collects the records that the recording does not make. Copies of a repository are the stand-in's to make.
func (r *katelloReplay) findGiven() {
	r.given = map[recordKey]object{}
	for _, s := range slices.Backward(r.steps) {
		eachRecord(routeOf(s.Path), s.Response, func(key recordKey, row object) { r.given[key] = object{}.with(r.given[key]).with(row) })
	}
	for _, s := range r.steps {
		delete(r.given, made(s))
	}
	maps.DeleteFunc(r.given, func(key recordKey, row object) bool {
		return key.route == components || key.route == repositories && (row["library_instance_id"] != nil || !row.has("product"))
	})
}

// prepare gives what a step makes the recorded id, and keeps all other ids out of the way.
func (r *katelloReplay) prepare(c *call, s step) {
	eachRecord(routeOf(s.Path), s.Response, func(key recordKey, _ object) { r.add(c, key) })
	for _, k := range katelloKinds {
		c.sequences[k.table] = unalignedIDs + 100*s.line
	}
	for _, override := range asObjects(asObject(s.Request)["content_overrides"]) {
		c.insertSeed(repositorySets, 0, object{"label": override["content_label"]})
	}
	if key := made(s); key.id != 0 {
		c.sequences[key.route] = key.id - 1
	}
}

// add stores a given record the first time that it is asked for, and returns the record if it is there.
func (r *katelloReplay) add(c *call, key recordKey) *record {
	row := r.given[key]
	delete(r.given, key)
	if row == nil {
		return c.find(key.route, key.id)
	}
	added := c.insertSeed(key.route, key.id, nil)
	for column, value := range row {
		if scalar(value) && !strings.HasSuffix(column, "_at") {
			added.set(column, added.kind.cast(column, value))
		}
	}
	for _, column := range added.kind.columns {
		if nested := asObject(row[strings.TrimSuffix(column, "_id")]); nested != nil {
			added.set(column, nullable(asInt(nested["id"])))
		}
		if column == "organization_id" && added.get(column) == nil {
			added.set(column, c.all("organizations")[0].id)
		}
		if target := added.kind.target(column); target != "" {
			r.add(c, recordKey{target, added.number(column)})
		}
	}
	r.complete(c, added, row)
	return added
}

// complete adds what a reply shows of a record in another form than its columns.
func (r *katelloReplay) complete(c *call, added *record, row object) {
	switch added.kind.route {
	case "organizations":
		for key, other := range maps.Clone(r.given) {
			if other["name"] == "Library" || other["name"] == "Default Organization View" || other["name"] == "Default Organization View 1.0" {
				r.add(c, key)
			}
		}
		if c.library(added.id) == nil {
			c.insertSeed(lifecycles, unalignedIDs, object{"organization_id": added.id, "name": "Library", "label": "Library", "library": true})
		}
	case products:
		for key, other := range maps.Clone(r.given) {
			if key.route == repositories && asInt(asObject(other["product"])["id"]) == added.id {
				r.add(c, key)
			}
		}
	case lifecycles:
		added.set("library", added.label() == "Library")
		if next := r.add(c, recordKey{lifecycles, asInt(asObject(row["successor"])["id"])}); next != nil {
			next.set("prior_id", added.id)
		}
	case repositorySets:
		added.set("path", row["contentUrl"])
	case repositories:
		added.set("environment_id", asInt(asObject(row["kt_environment"])["id"]))
	case contentViews:
		added.set("default", added.label() == "Default Organization View")
		c.setLinks(added, repositories, asIDs(row["repository_ids"]))
		for _, listed := range asObjects(row["repositories"]) {
			if id := asInt(listed["id"]); r.add(c, recordKey{repositories, id}) == nil {
				c.insertSeed(repositories, id, listed.pick("name", "label", "content_type"))
			}
		}
		for _, listed := range asObjects(row["versions"]) {
			r.placeVersion(c, added, listed)
		}
	}
}

func (r *katelloReplay) placeVersion(c *call, view *record, listed object) {
	version := r.add(c, recordKey{viewVersions, asInt(listed["id"])})
	version.columns.with(object{"content_view_id": view.id, "major": asInt(listed["version"]), "minor": 0})
	for _, id := range asIDs(listed["environment_ids"]) {
		c.place(version, r.add(c, recordKey{lifecycles, id}))
	}
}
