package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/lab/machine"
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
