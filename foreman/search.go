package foreman

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize = 250
	// maxSearchSize leaves room within the 8,190 bytes that Apache allows for a request line.
	maxSearchSize = 7000
)

// Ref is how Foreman names a record in a list or a thin search.
type Ref struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
}

// equals is a search term in which value is only ever text.
func equals(field, value string) string { return term(field, "=", value) }

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func term(field, operator, value string) string {
	return field + " " + operator + ` "` + quoteEscaper.Replace(value) + `"`
}

// idIn is a search term for a set of ids.
func idIn(ids []ID) string {
	numbers := make([]string, len(ids))
	for i, id := range ids {
		numbers[i] = id.String()
	}
	return "id ^ (" + strings.Join(numbers, ",") + ")"
}

// anyOf joins terms with "or", into as many searches as keep each URL within a web server's limit.
func anyOf[Term ~string](terms []Term) []string {
	var searches []string
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms))) {
		last := len(searches) - 1
		if last >= 0 && len(url.QueryEscape(searches[last]+string(term))) < maxSearchSize {
			searches[last] += " or " + string(term)
		} else {
			searches = append(searches, string(term))
		}
	}
	return searches
}

// list returns every row of an index, page by page.
func list[Row any](ctx context.Context, c *Client, path apiPath, query url.Values) ([]Row, error) {
	return listWithin[Row](ctx, c, path, query, c.config.Timeout)
}

// listWithin is list with another time limit for each page.
func listWithin[Row any](ctx context.Context, c *Client, path apiPath, query url.Values, timeout time.Duration) ([]Row, error) {
	type page struct {
		Matches int   `json:"subtotal"`
		Results []Row `json:"results"`
		// Katello answers a search that it cannot run with status 200, no rows, and the reason here.
		Refusal string `json:"error"`
	}
	paged := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	maps.Copy(paged, query)
	var rows []Row
	for number := 1; ; number++ {
		paged.Set("page", strconv.Itoa(number))
		req := request{method: http.MethodGet, path: path, query: paged, timeout: timeout}
		current, err := call[page](ctx, c, req)
		if err != nil {
			return nil, err
		}
		if current.Refusal != "" {
			return nil, req.fail(http.StatusOK, ErrInvalid, current.Refusal)
		}
		rows = append(rows, current.Results...)
		if len(current.Results) == 0 || len(rows) >= current.Matches {
			return rows, nil
		}
	}
}
