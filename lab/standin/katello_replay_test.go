package standin

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// katelloRecordings are the files of public traffic with real servers, from Katello 3.13 to 4.14.
var katelloRecordings = words(`activation_key content_credential content_view content_view_filter content_view_filter_deb content_view_filter_rule
	content_view_publish_role content_view_version host_collection lifecycle_environment
	product repositories_role_deb repository repository_info repository_set repository_sync sync_plan`)

// notReplayed are routes that the provider has no use for, and the stand-in lacks.
var notReplayed = regexp.MustCompile(`/(package_groups|module_streams|errata|\w*subscriptions|product_content|available_repositories|copy)\b`)

// notCompared are keys whose values a server makes up, or that count what the recordings do not show.
var notCompared = words("created_at updated_at started_at ended_at total per_page page sort search content_id current_request_id action humanized")

// katelloDepartures are the keys that differ in one recording.
var katelloDepartures = map[string][]string{
	"content_view_filter_rule": {"filtered"},         // it has filters before a reply shows one
	"repository":               {"repository_count"}, // as its product has a repository
	"content_view_filter":      {"repository_count"}, // likewise
	"repositories_role_deb":    {"download_policy"},  // Debian repositories had none in 3.17
}

// katelloReplay plays one recording.
type katelloReplay struct {
	lab
	file  string
	steps []step
	given map[recordKey]object
	// tasks and rules map the recorded ids to ours. Katello numbers each type's rules apart, so those have the filter's id in front.
	tasks, rules map[string]string
}

// TestKatelloReplay compares the status, and each value that both replies have, at every step.
func TestKatelloReplay(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(os.Getenv("FOREMAN_TEST_DATA"), "foreman", "public", "plugins")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("FOREMAN_TEST_DATA has no traffic of Katello's")
	}
	for _, file := range katelloRecordings {
		t.Run(file, func(t *testing.T) {
			server := New(Options{Plugins: []Plugin{Katello}})
			r := &katelloReplay{
				lab: lab{Server: server, t: t}, file: file, steps: readRecording(t, filepath.Join(folder, file+".jsonl")),
				tasks: map[string]string{}, rules: map[string]string{},
			}
			r.runAsAdmin(func(c *call) { c.removeWithContent(c.find("organizations", organizationID)) })
			r.findGiven()
			for _, s := range r.steps {
				if !strings.HasPrefix(s.Path, "/api/") && !notReplayed.MatchString(s.Path) {
					r.play(s)
				}
			}
		})
	}
}

var routeAliases = map[string]string{"environments": lifecycles, "filters": viewFilters, "rules": filterRules}

// routeOf names the innermost table in a path.
func routeOf(path string) (route string) {
	path, _, _ = strings.Cut(path, "?")
	for segment := range strings.SplitSeq(path, "/") {
		if alias := routeAliases[segment]; alias != "" {
			route = alias
		} else if kinds[segment] != nil {
			route = segment
		}
	}
	return route
}

var (
	rulePath   = regexp.MustCompile(`(\d+)/rules(/\d+)?`)
	ruleSearch = regexp.MustCompile(`search=id%3D%22(\d+)%22`)
)

func (r *katelloReplay) play(s step) {
	recorded := asObject(s.Response)
	r.runAsAdmin(func(c *call) { r.prepare(c, s) })
	path := madeUp.ReplaceAllStringFunc(s.Path, func(theirs string) string { return r.tasks[theirs] })
	rule := rulePath.FindStringSubmatch(path)
	if rule != nil && rule[2] != "" {
		path = strings.Replace(path, rule[0], rule[1]+"/rules/"+r.rules[rule[1]+rule[2]], 1)
	}
	if searched := ruleSearch.FindStringSubmatch(path); rule != nil && searched != nil {
		path = strings.Replace(path, searched[0], "search=id%3D"+r.rules[rule[1]+"/"+searched[1]], 1)
	}
	status, answer := r.send(s.Method, path, s.Request)
	if status == http.StatusAccepted {
		r.tasks[asText(recorded["id"])] = asText(answer["id"])
	}
	if rule != nil && s.Method == http.MethodPost {
		r.rules[rule[1]+"/"+asText(recorded["id"])] = asText(answer["id"])
	}
	if recorded["state"] == "running" || recorded["state"] == "planned" && s.Method == http.MethodGet {
		return // ours stops at its first poll
	}
	found := r.differences("body", s.Response, map[string]any(answer))
	if s.Method == http.MethodDelete && status != http.StatusAccepted {
		found = nil // what is left of a deleted record
	}
	if status != s.Status {
		found = []difference{{"status", s.Status, fmt.Sprint(status, answer)}}
	}
	for _, each := range found {
		if slices.ContainsFunc(katelloDepartures[r.file], func(key string) bool { return strings.HasSuffix(each.at, "."+key) }) {
			continue
		}
		r.t.Errorf("line %d (%s %.70s): %s = %.200s, recorded %.200s", s.line, s.Method, s.Path, each.at, fmt.Sprint(each.got), fmt.Sprint(each.want))
	}
}

func (r *katelloReplay) differences(at string, want, got any) (found []difference) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if _, has := got[key]; has && !slices.Contains(notCompared, key) {
				found = append(found, r.differences(at+"."+key, want[key], got[key])...)
			}
		}
		if got != nil {
			return found
		}
	case []any:
		if got, same := got.([]any); same && len(got) == len(want) {
			byID := func(a, b any) int { return asInt(asObject(a)["id"]) - asInt(asObject(b)["id"]) }
			if strings.HasSuffix(at, ".environments") { // Katello does not sort them
				want, got = slices.SortedFunc(slices.Values(want), byID), slices.SortedFunc(slices.Values(got), byID)
			}
			for i := range want {
				found = append(found, r.differences(fmt.Sprintf("%s.%d", at, i), want[i], got[i])...)
			}
			return found
		}
	case json.Number, bool, string, nil:
		isUnaligned := asInt(want) > 0 && asInt(got) > unalignedIDs
		if isUnaligned || strings.TrimSuffix(asText(want), ".0") == strings.TrimSuffix(asText(got), ".0") || r.tasks[asText(want)] == got {
			return nil
		}
	}
	return []difference{{at, want, got}}
}
