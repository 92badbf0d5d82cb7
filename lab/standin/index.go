package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// listing is what an index route searches, sorts and pages.
type listing[T any] struct {
	// rows are the candidates for a search, in the default order.
	rows  func(*search) []T
	total int
	known func(field string) bool
	// validate, if set, may refuse a value that a search compares a field with.
	validate func(field, value string) error
	values   func(T) lookup
	view     func(T) object
	// emptyIfAll lists no row for per_page=all.
	emptyIfAll bool
}

func (l listing[T]) serve(c *call) *reply {
	wanted, err := parseSearch(c.query.Get("search"))
	by, direction, _ := strings.Cut(strings.TrimSpace(c.query.Get("order")), " ")
	err = cmp.Or(err, wanted.check(l.known), wanted.checkValues(l.validate), (&search{field: by}).check(l.known))
	if err != nil {
		return &reply{status: http.StatusBadRequest, body: object{
			"error": object{"message": err.Error(), "class": "ScopedSearch::QueryNotSupported"},
		}}
	}
	rows := l.rows(wanted)
	if wanted != nil {
		rows = l.matching(rows, wanted)
	}
	if by != "" {
		direction = cmp.Or(strings.ToUpper(direction), "ASC")
		rows = l.sorted(rows, by)
		if direction == "DESC" {
			slices.Reverse(rows)
		}
	}

	page := max(asInt(c.query.Get("page")), 1)
	size := cmp.Or(max(asInt(c.query.Get("per_page")), 0), max(asInt(c.setting("entries_per_page")), 1))
	if c.query.Get("per_page") == "all" {
		size = l.total
	}
	start := min(min(page-1, len(rows))*min(size, len(rows)), len(rows))
	end := start + min(size, len(rows)-start)
	if l.emptyIfAll && c.query.Get("per_page") == "all" {
		end = start
	}
	return success(object{
		"total": l.total, "subtotal": len(rows), "page": page, "per_page": size,
		"search":  nullable(c.query.Get("search")),
		"sort":    object{"by": nullable(by), "order": nullable(direction)},
		"results": mapped(rows[start:end], l.view),
	})
}

// matching looks each field up once for a row, however many terms name it.
func (l listing[T]) matching(rows []T, wanted *search) []T {
	var values lookup
	seen := map[string][]string{}
	cached := func(field string) []string {
		found, known := seen[field]
		if !known {
			found = values(field)
			seen[field] = found
		}
		return found
	}
	return filtered(rows, func(row T) bool {
		clear(seen)
		values = l.values(row)
		return wanted.matches(cached)
	})
}

func (l listing[T]) sorted(rows []T, field string) []T {
	type keyed struct {
		key string
		row T
	}
	pairs := mapped(rows, func(row T) keyed { return keyed{strings.Join(l.values(row)(field), ","), row} })
	slices.SortStableFunc(pairs, func(a, b keyed) int { return compareValues(a.key, b.key) })
	return mapped(pairs, func(pair keyed) T { return pair.row })
}

// listViews serves a short list that is searched by the keys of its own views.
func (c *call) listViews(views []object) *reply {
	return listing[object]{
		rows:  func(*search) []object { return views },
		total: len(views),
		known: func(field string) bool { return len(views) == 0 || views[0].has(field) },
		values: func(view object) lookup {
			return func(field string) []string { return searchValues(view[cmp.Or(field, "name")]) }
		},
		view: func(view object) object { return view },
	}.serve(c)
}
