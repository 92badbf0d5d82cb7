package standin

import (
	"cmp"
	"slices"
	"strings"
)

const ruleColumns = "name architecture version min_version max_version uuid errata_id start_date end_date date_type module_stream_id"

func init() {
	paths := words("content_views/:content_view_id/filters content_view_filters")
	declareKatello(katelloKind{
		kind: kind{
			route: viewFilters, name: "content_view_filter", permission: contentViews, links: words(repositories),
			columns:  words("content_view_id name description type inclusion original_packages original_module_streams"),
			defaults: object{"inclusion": false, "original_packages": false, "original_module_streams": false},
			required: words("name content_view_id"), unique: words("name"), uniqueWithin: words("content_view_id"),
			prepare: prepareFilter, validate: validateFilter,
			destroy: func(c *call, r *record) *reply {
				for _, rule := range c.rulesOf(r) {
					c.remove(rule)
				}
				return nil
			},
		},
		collections: paths, members: paths, fixed: words("type content_view_id"), searched: words("name"), narrowed: words("content_view_id"),
		view: func(c *call, r *record) object {
			view := c.columnsOf(r, "name description type inclusion").with(object{
				"repositories": allInBrief(c.linked(r, repositories), "id name"), "rules": mapped(c.rulesOf(r), c.katelloView),
			})
			if own := map[string]string{"rpm": "original_packages", "modulemd": "original_module_streams"}[r.text("type")]; own != "" {
				view[own] = r.get(own)
			}
			return view
		},
	})
	rules := words("content_view_filters/:content_view_filter_id/rules")
	declareKatello(katelloKind{
		kind: kind{
			route: filterRules, name: "content_view_filter_rule", permission: contentViews,
			columns: words("content_view_filter_id " + ruleColumns), readOnly: words("errata_id"), prepare: prepareRule, validate: validateRule,
		},
		collections: rules, members: rules, searched: words("id name errata_id module_stream_id"),
		listed: func(c *call, r *record) bool {
			return c.param("errata_id") == "" || c.param("errata_id") == r.text("errata_id")
		},
		view: func(c *call, r *record) object {
			present := filtered(words(ruleColumns+" types"), func(column string) bool { return !blank(r.get(column)) })
			return c.columnsOf(r, "content_view_filter_id "+strings.Join(present, " "))
		},
	})
}

func (c *call) rulesOf(filter *record) []*record {
	return c.where(filterRules, "content_view_filter_id", filter.id)
}

func prepareFilter(c *call, draft, _ *record, _ object) *reply {
	if strings.HasPrefix(draft.text("type"), "erratum_") {
		draft.set("type", "erratum")
	}
	if !slices.Contains(words("rpm deb package_group erratum docker modulemd"), draft.text("type")) {
		return c.raised("Invalid content type '%s' provided.", draft.text("type"))
	}
	return nil
}

func validateFilter(c *call, draft, _ *record, found *problems) {
	view := c.related(draft, "content_view_id")
	found.addIf(view.flag("composite"), "base", "cannot contain filters if composite view")
	found.addIf(slices.ContainsFunc(asIDs(c.body["repository_ids"]), func(id int) bool {
		return !slices.Contains(c.linkedIDs(view, repositories), id)
	}), "base", "cannot contain filters whose repositories do not belong to this content view")
}

func prepareRule(c *call, draft, _ *record, in object) *reply {
	if in.has("errata_id") { // it is text, unlike other ids
		draft.set("errata_id", in["errata_id"])
	}
	if streams := asIDs(in["module_stream_ids"]); len(streams) > 0 {
		draft.set("module_stream_id", streams[0])
	}
	assignTexts(draft, in, "types")
	if c.related(draft, "content_view_filter_id").text("type") == "erratum" {
		draft.set("date_type", cmp.Or(draft.text("date_type"), "updated"))
	}
	return nil
}

func validateRule(c *call, draft, _ *record, found *problems) {
	has := func(column string) bool { return !blank(draft.get(column)) }
	switch c.related(draft, "content_view_filter_id").text("type") {
	case "erratum":
		byDate := has("start_date") || has("end_date") || has("types")
		found.addIf(has("errata_id") == byDate, "base", "Must have an erratum, or else a date range or types.")
	case "package_group":
		found.addIf(!has("uuid"), "uuid", isBlank)
	case "modulemd":
		found.addIf(!has("module_stream_id"), "module_stream_id", isBlank)
	default:
		found.addIf(!has("name"), "name", isBlank)
		found.addIf(c.taken(draft, "name", words("content_view_filter_id architecture version min_version max_version")...), "base",
			"This package filter rule already exists.")
		found.addIf(has("version") && (has("min_version") || has("max_version")), "base", "Invalid filter rule specified, "+
			"'version' cannot be specified in the same tuple as 'min_version' or 'max_version'")
	}
}
