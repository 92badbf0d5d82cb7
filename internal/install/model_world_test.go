package install_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/lab/machine"
	"terraform-provider-foreman/internal/lab/standin"
	"terraform-provider-foreman/power"
)

const (
	// No request leaves the process, so nothing dials this.
	modelURL      = "http://127.0.0.1"
	modelHostName = "node01." + standin.LabDomain
	modelHostPath = "/api/hosts/" + modelHostName
)

type condition string

const (
	blank             condition = "blank"
	runningUnrecorded condition = "running, and unknown to Foreman"
	reportingButOff   condition = "off, with facts in Foreman"
)

// start is how a history begins.
type start struct {
	Machine      condition
	NetworkFirst bool
	// ListsMACs is true of Redfish, and false of IPMI, which gives only a serial number.
	ListsMACs bool
	Consent   bool
}

// world is one machine, its neighbour, Foreman, a configuration and a state file.
type world struct {
	start
	t                  *testing.T
	server             *standin.Server
	hostgroup          foreman.ID
	log                *machine.Log
	machine, neighbour *machine.Machine

	config  config
	token   *tokenState
	backups []*tokenState
	saved   *plan
	// late holds the requests that a server has taken and is yet to carry out.
	late []lateRequest

	// shown saves reading the record again until something may have changed it.
	shown *record

	truth
	seen      map[milestone]int
	trace     []string
	violation string
}

func newWorld(t *testing.T, start start, seen map[milestone]int) *world {
	w := &world{start: start, t: t, seen: seen, server: standin.New(standin.Options{}), log: &machine.Log{}, backups: []*tokenState{nil}}
	seed, err := w.server.SeedLab()
	if err != nil {
		t.Fatal(err)
	}
	w.hostgroup, w.reportsBefore = foreman.ID(seed.HostgroupID), map[string]int{}
	w.config = config{triggers: "a", ifInUse: install.Refuse, boot: install.BootNetwork, shutdown: power.Force}
	if start.Consent {
		w.config.ifInUse, w.config.allowReinstall = install.Erase, true
	}

	installers := machine.Foreman{URL: modelURL, Client: &http.Client{Transport: roundTripper(w.serveInstaller)}}
	newMachine := func(number int) *machine.Machine {
		return machine.New(machine.Config{
			Name: fmt.Sprint("node0", number), MAC: fmt.Sprint("02:00:00:00:00:0", number), Serial: fmt.Sprint("SERIAL", number),
			NetworkFirst: start.NetworkFirst, InstallTime: -1, Foreman: installers, Log: w.log,
		})
	}
	w.machine, w.neighbour = newMachine(1), newMachine(2)
	switch start.Machine {
	case runningUnrecorded:
		w.machine.PowerOn()
		w.neighbour.PowerOn()
		w.holdsData = true
	case reportingButOff:
		w.createRecord()
		w.putToUse()
		w.machine.PowerOff()
	case blank:
	}
	return w
}

func (w *world) play(history []step) {
	closing := []step{
		{"a last install, with nothing in its way", (*world).checkRecoverable},
		{"plans while Foreman gives no usable answer", (*world).planDuringOutages},
	}
	for _, next := range slices.Concat(history, closing) {
		if w.violation != "" {
			break
		}
		w.trace = append(w.trace, next.name)
		next.do(w)
		w.awaitLateRequests()
		w.seen[stepTaken] += 1 + strings.Count(next.name, "; then ")
	}
	w.seen[stepTaken] -= len(closing) // those are not drawn
	w.seen[installStarted] += w.installs()
	time.Sleep(time.Hour) // for pollers and timers to end
}

func (w *world) installs() int { return w.log.Count(w.machine.Name, machine.InstallStarted) }

func (w *world) serveInstaller(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	w.serve(reply, request)
	switch reply.Code {
	case http.StatusOK:
		w.noteInstallStarted()
	case http.StatusCreated:
		w.noteReport(strings.HasSuffix(request.URL.Path, "/built"))
	}
	return reply.Result(), nil
}

// admin is another client of Foreman's. It returns nil if the host is not there.
func (w *world) admin(method, path, body string) []byte {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.SetBasicAuth("admin", "changeme")
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	w.serve(reply, request)
	if reply.Code == http.StatusNotFound {
		return nil
	}
	if reply.Code >= http.StatusMultipleChoices {
		w.violate("Foreman is damaged: %s %s gives %d %s", method, path, reply.Code, reply.Body)
	}
	return reply.Body.Bytes()
}

// record is the host as Foreman has it. It is zero if there is none.
type record struct {
	ID          foreman.ID
	Build       bool
	Token       string
	InstalledAt string `json:"installed_at"`
	LastReport  string `json:"last_report"`
	Parameters  []struct{ Name, Value string }
}

func (w *world) record() record {
	if w.shown == nil {
		w.shown = &record{}
		if body := w.admin(http.MethodGet, modelHostPath, ""); body != nil {
			if err := json.Unmarshal(body, w.shown); err != nil {
				w.t.Error(err)
			}
		}
	}
	return *w.shown
}

func (w *world) serve(reply http.ResponseWriter, request *http.Request) {
	if w.server.ServeHTTP(reply, request); request.Method != http.MethodGet {
		w.shown = nil
	}
}

func (r record) marker() string {
	if index := slices.IndexFunc(r.Parameters, func(p struct{ Name, Value string }) bool { return p.Name == "terraform_build" }); index >= 0 {
		return r.Parameters[index].Value
	}
	return ""
}

func (w *world) hasFacts() bool {
	return strings.Contains(string(w.admin(http.MethodGet, modelHostPath+"/facts", "")), "kernel")
}

func (w *world) createRecord() {
	w.admin(http.MethodPost, "/api/hosts", fmt.Sprintf(`{"host": {"name": "node01", "mac": %q, "hostgroup_id": %d}}`, w.machine.MAC, w.hostgroup))
}

func (w *world) deleteRecord() {
	w.admin(http.MethodDelete, modelHostPath, "")
	w.noteMarkerLost()
	w.armedFor, w.ownFirstInstall = nil, false
}

func (w *world) deleteMarker() {
	w.admin(http.MethodPut, modelHostPath, `{"host": {"host_parameters_attributes": []}}`)
	w.noteMarkerLost()
}

func (w *world) setBuild(build bool) {
	w.admin(http.MethodPut, modelHostPath, fmt.Sprintf(`{"host": {"build": %t}}`, build))
	if build {
		w.noteArmed()
	} else {
		w.armedFor = nil
	}
}

func (w *world) outliveToken() {
	time.Sleep(7 * time.Hour)
	w.shown = nil
}

func (w *world) bootFromNetwork() {
	w.machine.PowerOff()
	w.machine.SetOverride(machine.Override{Device: machine.Network})
	w.machine.PowerOn()
}

// putToUse is a system, installed by other means, whose agent starts to call Foreman.
func (w *world) putToUse() {
	host := w.record()
	if host.ID == 0 || host.Build || w.machine.Installing() {
		return
	}
	w.machine.PowerOn()
	w.holdsData = true
	if host.InstalledAt == "" {
		w.admin(http.MethodPost, "/api/hosts/facts", `{"name": "`+modelHostName+`", "facts": {"kernel": "Linux"}}`)
	} else {
		w.admin(http.MethodPost, "/api/config_reports", `{"config_report": {"host": "`+modelHostName+`", "reported_at": "2000-01-01 00:00:00 UTC"}}`)
	}
}

// fate is how an install ends.
type fate string

const (
	finishes    fate = "finishes"
	fails       fate = "fails"
	isCancelled fate = "is cancelled"
	hangs       fate = "hangs"
	notAwaited  fate = "not awaited"
)

func (w *world) endInstall(how fate) {
	time.Sleep(time.Second) // no install is quicker than Foreman's clock ticks
	switch {
	case how == isCancelled:
		w.setBuild(false)
	case how == fails && w.machine.Installing():
		w.machine.FailNextInstall("no disk")
		fallthrough
	case how == finishes:
		w.machine.FinishInstall()
	}
}
