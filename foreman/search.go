package foreman

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"strings"
)

const pageSize = 250

// Ref is how Foreman names a record in a list or a thin search.
type Ref struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
}

// equals is a search term in which value is only ever text.
func equals(field, value string) string { return term(field, "=", value) }

func term(field, operator, value string) string {
	return field + " " + operator + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

// among is a search term for a set of ids.
func among(ids []ID) string {
	numbers := make([]string, len(ids))
	for i, id := range ids {
		numbers[i] = id.String()
	}
	return "id ^ (" + strings.Join(numbers, ",") + ")"
}

// list returns every row of an index, page by page.
func list[Row any](ctx context.Context, c *Client, path string, query url.Values) ([]Row, error) {
	type page struct {
		Matches int   `json:"subtotal"`
		Results []Row `json:"results"`
	}
	paged := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	maps.Copy(paged, query)
	var rows []Row
	for number := 1; ; number++ {
		paged.Set("page", strconv.Itoa(number))
		current, err := get[page](ctx, c, path, paged)
		if err != nil {
			return nil, err
		}
		rows = append(rows, current.Results...)
		if len(current.Results) == 0 || len(rows) >= current.Matches {
			return rows, nil
		}
	}
}
