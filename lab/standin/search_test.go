package standin

import (
	"flag"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The property tests draw the same cases at every run, unless -rapid.seed says otherwise.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func (l lab) found(search string) string {
	l.t.Helper()
	rows := asObjects(l.get("/api/hosts?thin=true&search=" + url.QueryEscape(search))["results"])
	return strings.Join(mapped(rows, func(row object) string { return asText(row["id"]) }), " ")
}

func TestHostSearch(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	l.addHost(1, object{"comment": "Rack 7", "build": true})
	l.addHost(2, object{"comment": "a or b", "host_parameters_attributes": []object{{"name": "role", "value": "web"}}})
	l.addHost(3, object{"hostgroup_id": nil, "managed": false})
	for search, want := range map[string]string{
		"":                                       "1 2 3",
		"id ^ (3, 1, 9)":                         "1 3",
		"id !^ (1,2)":                            "3",
		"id ^ (1,2) and build = false":           "2",
		"id = 1 or id = 3":                       "1 3",
		"id = 1 or id = 2 and build = false":     "1 2",
		"(id = 1 or id = 2) build = false":       "2",
		"id = 1 and id = 2 or id = 3":            "",
		"not id = 1":                             "2 3",
		"id >= 2 && id < 10":                     "2 3",
		`name = "node2.lab.example.test"`:        "2",
		"name ~ NODE*.lab*":                      "1 2",
		"name !~ lab":                            "3",
		`comment = "a or b"`:                     "2",
		"rack":                                   "1",
		"hostgroup_title = lab and has ip":       "1 2",
		"null? hostgroup":                        "3",
		"has_ip = 198.18.0.11":                   "2",
		"mac = " + macOf(3):                      "3",
		"params.role = web":                      "2",
		"build_status = pending":                 "1",
		"domain = lab.example.test, subnet ~ 18": "1 2",
	} {
		if got := l.found(search); got != want {
			t.Errorf("%s finds [%s], want [%s]", search, got, want)
		}
	}
	for _, search := range []string{"id =", "id = 1 and", "colour = red"} {
		l.expect(http.StatusBadRequest, http.MethodGet, "/api/hosts?search="+url.QueryEscape(search), nil)
	}
}

func TestQuotedSearchValueIsOnlyText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a \\\"()=~^,|&\n%é"))).Draw(t, "value")
		parsed, err := parseSearch(`comment = "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`)
		holding := func(text string) lookup { return func(string) []string { return []string{text} } }
		if err != nil || !parsed.matches(holding(value)) || parsed.matches(holding(value+"x")) {
			t.Fatalf("the search does not match exactly %q: %v", value, err)
		}
	})
}
