package standin

import (
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
)

// knownDifference is a place where the replay allows the stand-in to differ from the recording.
type knownDifference struct {
	file  string
	lines []int
	// at is a path into the step, in which * stands for any text.
	at     string
	reason string
}

const (
	wholeStep = ""

	onlyOwnPermissions = "only the permissions of the stand-in's own routes are seeded"
	onlyHostAudits     = "the catalog is not audited, and the real server held other audits"
	isAClock           = "libvirt's test driver reports the time of day"
)

func (d knownDifference) covers(at string) bool {
	matched, _ := path.Match(d.at, at) // a bad pattern covers nothing
	return matched
}

func through(first, last int) (lines []int) {
	for line := first; line <= last; line++ {
		lines = append(lines, line)
	}
	return lines
}

// knownDifferences is the whole list. One that is no longer needed fails the test.
var knownDifferences = []knownDifference{
	{"listing", through(25, 27), wholeStep, "there is no GraphQL: it lacks what a client needs of a host"},
	{"rack", through(11, 24), wholeStep, "sums of many requests: see TestRackInParallel and TestNestedEditsLeaveUpdatedAt"},
	{"races", append([]int{18, 20, 21, 22}, append(through(10, 15), through(24, 40)...)...), wholeStep,
		"sums of many requests, and what they left: see races_test.go"},
	{"errors", []int{15}, "body.error", "Ruby's and Go's JSON parsers word it differently"},
	{"rack", []int{3}, "body.operatingsystems", "the real server still held two from earlier scenarios"},
	{"scoping", []int{9}, "body.p*", "Foreman's stock templates and partition tables are not seeded"},
	{"scoping", []int{14, 23, 28, 34}, "body.total", onlyOwnPermissions},
	{"marker", []int{23, 31, 33}, "body.total", onlyOwnPermissions},
	{"build_proxy", []int{14, 18, 23}, "proxy_calls.*.form.prefix", "it ends with a digest of the medium's URL"},
	{"vm_image", []int{13, 20, 24}, "body.cputime", isAClock},
	{"vm_lifecycle", []int{11, 16, 18}, "body.cputime", isAClock},
	{"vm_profile", []int{15, 17, 20}, "body.cputime", isAClock},
	{"catalog", []int{50, 59, 77, 109}, "body.total", "Foreman's stock media, templates and compute profiles are not seeded"},
	{"catalog", []int{150, 151, 154, 156, 157, 160, 162, 163, 166, 168, 169, 172}, "body.p[rt]*",
		"Foreman's stock templates and partition tables are not seeded"},
	{"catalog", []int{61}, "body.error.message", quotesOtherColumns},
	{"catalog", []int{103}, "body.grub_pass", "a host group's boot loader password, which only this row shows, is not kept"},
	{"catalog", []int{119}, "body.features", "the real server lists each feature twice in the reply to an update"},
	{"catalog", []int{179}, "body.total", "the real server counts only the settings that are in its database"},
	{"catalog_access", []int{10}, "body.total", "Foreman's stock roles are not seeded"},
	{"catalog_access", []int{10}, "body.sort.*", "the order of roles is not reported"},
	{"catalog_access", []int{25}, "body.error.message", quotesOtherColumns},
	{"history", []int{19, 20, 22, 23, 29, 34, 39, 44}, "body.total", onlyHostAudits},
	{"audits", append([]int{24, 26, 27, 28, 29, 32}, through(35, 49)...), "body.total", onlyHostAudits},
	{"audits", []int{54, 55}, "body.*_id", "the real server had this operating system, and reads a model from nested facts"},
	{"audits", []int{54, 55}, "body.reported_data_attributes.cores", "reported data is not read from facts"},
	{"plugins/discovery", []int{6}, "body.total", "the real server counts only the settings that are in its database"},
	{"plugins/discovery", []int{6}, "body.results.0.description", "the stand-in describes a setting by its name"},
	{"plugins/discovery", []int{7}, "body.*", "a discovered machine is not kept as a host, whose row this is"},
	{"plugins/jobs", []int{11, 12, 14, 16, 17}, "body.*effective_user", "the real server's setting named another user than root"},
	{"plugins/jobs", []int{14, 15}, "body.total", "the real server had run other jobs"},
	{"vm_catalog", []int{17}, "body", "the real hypervisor still held VMs from earlier scenarios"},
}

const quotesOtherColumns = "the quoted row has the stand-in's columns"

// isCatalog is true of the recordings that create parameters with updates, and no hosts.
func (r *replay) isCatalog() bool { return strings.HasPrefix(r.file, "catalog") }

// addLeftovers restores what the real server still held from the scenarios before this one.
func (r *replay) addLeftovers(steps []step) {
	if len(steps) > 2 && strings.Contains(asText(steps[2].Response), "CentOS") {
		r.sequences["operatingsystems"] = 8
		h := r.expect(http.StatusCreated, http.MethodPost, "/api/hosts/facts", object{
			"name": "earlier", "facts": object{"operatingsystem": "CentOS", "operatingsystemrelease": "7.9", "architecture": "x86_64"},
		})
		r.expect(http.StatusOK, http.MethodDelete, hostPath(h), nil)
	}
	for _, s := range steps {
		firstRead := first(steps, func(other step) bool { return other.Path == s.Path }).line == s.line
		if setting := asObject(s.Response); firstRead && setting.has("settings_type") && setting["updated_at"] != nil {
			r.expect(http.StatusOK, http.MethodPut, s.Path, object{"value": setting["default"]})
		}
	}
	if r.file == "catalog_access" {
		r.runAsAdmin(func(c *call) {
			c.insertSeed("roles", 8, object{"name": "Viewer", "origin": "foreman", "description": "Views everything"})
		})
	}
	if r.file == "history" || r.file == "audits" {
		r.addAuditLeftovers(steps)
	}
	if r.file == "dhcp_conflict" {
		r.Reserve(Reservation{"stranger", "02:3c:50:f1:00:08", "192.0.2.50"})
	}
}

// addAuditLeftovers restores what the recordings of audits, each from a server of its own, do not create.
func (r *replay) addAuditLeftovers(steps []step) {
	var ids []int
	for _, s := range filtered(steps, func(s step) bool { return strings.HasPrefix(s.Path, "/api/audits") }) {
		rows, _ := asObject(s.Response)["results"].([]any)
		ids = append(ids, mapped(asObjects(rows), func(row object) int { return asInt(row["id"]) })...)
	}
	r.sequences["audits"] = slices.Min(ids) - 1
	if r.file == "history" {
		r.find("organizations", organizationID).columns.with(object{"name": "Default Organization", "title": "Default Organization"})
		r.find("locations", locationID).columns.with(object{"name": "Default Location", "title": "Default Location"})
		return
	}
	r.expect(http.StatusOK, http.MethodPut, "/api/settings/destroy_vm_on_host_delete", object{"value": true})
	err := r.seed(func(s *seeder) {
		role := s.add("roles", object{"name": "trail-reader"})
		s.add("filters", object{"role_id": role, "permission_ids": []int{auditPermission}})
		s.add("filters", object{"role_id": role, "permission_ids": []int{firstHostPermission}})
		elsewhere := s.add("locations", object{"name": "trail-elsewhere"})
		for login, location := range map[string]int{"trail-inside": locationID, "trail-outside": elsewhere} {
			id := s.add("users", object{
				"login": login, "password": "throwaway", "mail": login + "@example.net", "auth_source_id": internalAuthSourceID, "role_ids": []int{role},
			})
			s.setLinks(s.find("users", id), "locations", []int{location})
		}
	})
	if err != nil {
		r.t.Fatal(err)
	}
}

// logIn restores the headers, which were not recorded, from the step's user and note.
func (r *replay) logIn(request *http.Request, s step) {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s.Note, phrase) })
	}
	switch {
	case s.As == "":
		request.SetBasicAuth("admin", "changeme")
	case s.As == "admin" && says("token"):
		request.SetBasicAuth("admin", r.accessToken)
	case s.As == "admin":
		request.SetBasicAuth("admin", "wrong")
	case r.file == "history":
		request.SetBasicAuth(s.As, "[dropped]")
	case s.As != "no basic auth":
		request.SetBasicAuth(s.As, "throwaway")
	case says("bearer token"):
		request.Header.Set("Authorization", "Bearer "+r.accessToken)
	case r.file == "registration":
		request.Header.Set("Authorization", "Bearer "+r.bearer)
	}
	switch {
	case says("unknown cookie"):
		request.AddCookie(&http.Cookie{Name: sessionCookie, Value: "unknown"})
	case says("cookie"), r.file == "lockout" && s.As == "no basic auth":
		request.Header.Set("Cookie", r.cookie)
	}
}

var bearerToken = regexp.MustCompile(`Bearer ([^']+)`)

func (r *replay) keepCredentials(recorder *httptest.ResponseRecorder, body object) {
	if cookie, _, set := strings.Cut(recorder.Header().Get("Set-Cookie"), ";"); set {
		r.cookie = cookie
	}
	if body.has("token_value") {
		r.accessToken = asText(body["token_value"])
	}
	if found := bearerToken.FindStringSubmatch(asText(body["registration_command"])); found != nil {
		r.bearer = found[1]
	}
}
