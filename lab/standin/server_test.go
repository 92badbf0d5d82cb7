package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"terraform-provider-foreman/lab/machine"
)

// lab is a seeded server, called in-process as its administrator.
type lab struct {
	*Server
	Seed
	t testing.TB
}

func newLab(t testing.TB, options Options) lab {
	t.Helper()
	server := New(options)
	t.Cleanup(server.Close)
	seed, err := server.SeedLab()
	if err != nil {
		t.Fatal(err)
	}
	return lab{server, seed, t}
}

func jsonRequest(method, target string, body any) *http.Request {
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // tests send only what encodes
	}
	request := httptest.NewRequest(method, target, strings.NewReader(string(encoded)))
	request.Header.Set("Content-Type", "application/json")
	return request
}

func (l lab) send(method, path string, body any) (status int, answer object) {
	request, recorder := jsonRequest(method, l.options.BasePath+path, body), httptest.NewRecorder()
	request.SetBasicAuth(l.options.Username, l.options.Password)
	l.ServeHTTP(recorder, request)
	_ = decodeJSON(recorder.Body.Bytes(), &answer) // some replies are text
	return recorder.Code, answer
}

func (l lab) expect(want int, method, path string, body any) object {
	l.t.Helper()
	status, answer := l.send(method, path, body)
	if status != want {
		l.t.Errorf("%s %s = %d %v, want %d", method, path, status, answer, want)
	}
	return answer
}

func (l lab) get(path string) object {
	l.t.Helper()
	return l.expect(http.StatusOK, http.MethodGet, path, nil)
}

func (l lab) edit(path string, changes object) object {
	l.t.Helper()
	return l.expect(http.StatusOK, http.MethodPut, path, object{"host": changes})
}

func macOf(n int) string { return fmt.Sprintf("02:00:00:00:%02x:%02x", n>>8, n&0xff) }

func (l lab) hostBody(n int, more object) object {
	return object{"host": object{"name": fmt.Sprintf("node%d", n), "mac": macOf(n), "hostgroup_id": l.HostgroupID}.with(more)}
}

// addHost returns the new host's path.
func (l lab) addHost(n int, more object) string {
	l.t.Helper()
	return hostPath(l.expect(http.StatusCreated, http.MethodPost, "/api/hosts", l.hostBody(n, more)))
}

func hostPath(h object) string { return "/api/hosts/" + asText(h["id"]) }

func TestMachineInstallsFromTheSeededLab(t *testing.T) {
	t.Parallel()
	l, log := newLab(t, Options{BasePath: "/foreman/"}), &machine.Log{}
	node := machine.New(machine.Config{
		Name: "node1", MAC: macOf(1), NetworkFirst: true, InstallTime: -1, Log: log,
		Foreman: machine.Foreman{URL: "http://foreman.example.test/foreman", Client: &http.Client{Transport: inProcess{l}}},
	})
	path := l.addHost(1, object{"build": true})
	node.PowerOn()
	node.FinishInstall()
	node.Reset()

	want := []machine.Kind{machine.PowerOn, machine.BootNetwork, machine.InstallStarted, machine.InstallFinished, machine.BootNetwork, machine.BootDisk}
	if got := log.Of("node1"); !slices.Equal(got, want) {
		t.Errorf("the machine did %v, want %v", got, want)
	}
	if h := l.get(path); h["build"] != false || h["installed_at"] == nil || h["ip"] != "198.18.0.10" {
		t.Errorf("after the install the host reads %v", h)
	}
}

func TestNestedEditsLeaveUpdatedAt(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	path := l.addHost(1, nil)
	before := l.get(path)["updated_at"]
	l.Advance(time.Minute)
	l.expect(http.StatusCreated, http.MethodPost, path+"/interfaces", object{"identifier": "eth1", "mac": macOf(2)})
	l.expect(http.StatusCreated, http.MethodPost, path+"/parameters", object{"name": "role", "value": "web"})
	if nested, direct := l.get(path)["updated_at"], l.edit(path, object{"comment": "x"})["updated_at"]; nested != before || direct == before {
		t.Errorf("updated_at went from %v to %v by the nested routes, and to %v by an edit", before, nested, direct)
	}
}

func TestLockOutEnds(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	for range 30 {
		l.ServeHTTP(httptest.NewRecorder(), jsonRequest(http.MethodGet, "/api/status", nil))
	}
	l.expect(http.StatusUnauthorized, http.MethodGet, "/api/status", nil)
	l.Advance(lockOutTime)
	l.get("/api/status")
	if checked := l.PasswordLogins(); checked != 1 {
		t.Errorf("%d passwords were checked, want only the last", checked)
	}
}

func TestOtherInstallations(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{Version: "3.13.0-develop", WithoutPuppet: true})
	l.expect(http.StatusNotFound, http.MethodGet, "/foreman_puppet/api/environments", nil)
	h := l.get(l.addHost(1, object{"puppet_attributes": object{"environment_id": 1}}))
	version, plugins := l.get("/api/status")["version"], l.get("/api/plugins")
	if version != "3.13.0-develop" || asInt(plugins["total"]) != 0 || h.has("environment_id") {
		t.Errorf("the server reports %v with %v, and a host reads %v", version, plugins, h)
	}
}

func TestImportedPuppetClassesReachTheClassifier(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	environment, classes := l.ImportPuppetClasses("production", "ntp", "motd")
	path := l.addHost(1, object{"puppet_attributes": object{"environment_id": environment, "puppetclass_ids": classes[:1]}})
	if got := asObject(asObject(l.get(path + "/enc")["data"])["classes"]); len(got) != 1 || !got.has("ntp") {
		t.Errorf("the classes are %v, want ntp", got)
	}
}

func TestIndexCostsByTheRow(t *testing.T) {
	t.Parallel()
	var last Work
	l := newLab(t, Options{OnWork: func(done Work) { last = done }})
	l.Fill(200)
	// The bounds are those measured on the real server.
	for query, want := range map[string]struct{ least, most time.Duration }{
		"":                      {3 * time.Second, 4 * time.Second},
		"&include[]=parameters": {4 * time.Second, 5200 * time.Millisecond},
		"&thin=true":            {30 * time.Millisecond, 45 * time.Millisecond},
	} {
		rows := asObjects(l.get("/api/hosts?per_page=all" + query)["results"])
		if busy := last.Busy - costLogin; len(rows) != 200 || busy < want.least || busy > want.most {
			t.Errorf("an index%s of %d hosts is counted as %v, want %v", query, len(rows), busy, want)
		}
	}
}

func BenchmarkAmongManyHosts(b *testing.B) {
	l := newLab(b, Options{})
	l.Fill(11000)
	path := l.addHost(1, nil)
	for name, request := range map[string]struct {
		method, path string
		body         any
	}{
		"show":   {http.MethodGet, path, nil},
		"edit":   {http.MethodPut, path, object{"comment": "x"}},
		"by id":  {http.MethodGet, "/api/hosts?thin=true&search=id^(5,11001)+and+build=false", nil},
		"by ip":  {http.MethodGet, "/api/hosts?thin=true&search=has_ip=198.18.0.10", nil},
		"status": {http.MethodGet, "/api/status", nil},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sent := jsonRequest(request.method, request.path, request.body)
				sent.SetBasicAuth("admin", "changeme")
				l.ServeHTTP(httptest.NewRecorder(), sent)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := New(Options{}).SeedLab(); err != nil {
			b.Fatal(err)
		}
	}
}

func TestReservationFollowsAHostToAnotherSubnet(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	proxy := l.expect(http.StatusCreated, http.MethodPost, "/api/smart_proxies", object{"name": "proxy", "url": "https://proxy.example.test"})
	l.expect(http.StatusOK, http.MethodPut, "/api/subnets/lab", object{"dhcp_id": proxy["id"]})
	other := l.expect(http.StatusCreated, http.MethodPost, "/api/subnets", object{"name": "other", "network": "192.0.2.0", "cidr": 24, "dhcp_id": proxy["id"]})
	l.edit(l.addHost(1, nil), object{"subnet_id": other["id"], "ip": "192.0.2.7"})
	if got, want := l.Reservations(), []Reservation{{"node1." + LabDomain, macOf(1), "192.0.2.7"}}; !slices.Equal(got, want) {
		t.Errorf("the DHCP server holds %v, want %v", got, want)
	}
}

func TestRegistrationByFormNeedsALiveToken(t *testing.T) {
	t.Parallel()
	l := newLab(t, Options{})
	command := l.expect(http.StatusOK, http.MethodPost, "/api/registration_commands", object{"jwt_expiration": 1})
	register := func() *httptest.ResponseRecorder {
		form := fmt.Sprintf("host[name]=self.example.test&host[managed]=false&host[operatingsystem_id]=%d", l.OperatingSystemID)
		request, recorder := httptest.NewRequest(http.MethodPost, "/register", strings.NewReader(form)), httptest.NewRecorder()
		request.Header.Set("Authorization", bearerToken.FindString(asText(command["registration_command"])))
		l.ServeHTTP(recorder, request)
		return recorder
	}
	script := register().Body.String()
	if !strings.Contains(script, "/unattended/built?token="+asText(l.get("/api/hosts/self.example.test")["token"])+"'") {
		t.Errorf("the script does not report back with the host's token: %s", script)
	}
	l.Advance(time.Hour)
	if late := register(); late.Code != http.StatusUnauthorized {
		t.Errorf("an expired token gives %d %s", late.Code, late.Body)
	}
}

// However wrong the input, the server answers, and keeps its indexes consistent.
func TestOddInputNeverPanics(t *testing.T) {
	t.Parallel()
	keys := slices.Concat(hostKind.columns, interfaceKind.columns, words("id _destroy value parameter_type overwrite environment_id "+
		"interfaces_attributes host_parameters_attributes compute_attributes puppet_attributes power_action device facts"))
	plainValue := rapid.SampledFrom([]any{nil, "", 0, 1, 2, -1, true, false, "x", "a.b", "image", "bmc", macOf(9), "198.18.0.9", "::1", []any{1}})
	flat := rapid.MapOfN(rapid.SampledFrom(keys), plainValue, 0, 4)
	body := rapid.MapOfN(rapid.SampledFrom(keys), rapid.OneOf(plainValue, flat.AsAny(), rapid.SliceOfN(flat, 0, 2).AsAny()), 0, 4)
	targets := rapid.SampledFrom(strings.Split("POST hosts,PUT hosts/1,PUT hosts/1,PUT hosts/2,GET hosts/1,GET hosts/2/enc,GET hosts/1/enc,DELETE hosts/2,"+
		"POST hosts/1/interfaces,PUT hosts/1/interfaces/1,DELETE hosts/2/interfaces/2,POST hosts/1/parameters,POST hosts/facts,PUT hosts/1/power", ","))
	rapid.Check(t, func(draws *rapid.T) {
		l, _ := newVMLab(t, Options{})
		l.addHost(1, nil)
		l.addHost(2, object{"managed": false})
		for range 10 {
			method, path, _ := strings.Cut(targets.Draw(draws, "target"), " ")
			l.send(method, "/api/"+path, body.Draw(draws, "body"))
		}
		for _, row := range asObjects(l.get("/api/hosts?thin=true")["results"]) {
			if found := l.found(fmt.Sprintf("name = %q", row["name"])); found != asText(row["id"]) {
				draws.Fatalf("%v is listed, but its name finds [%s]", row, found)
			}
		}
	})
}
