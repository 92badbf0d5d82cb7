package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-foreman/lab/standin"
)

const (
	adminName, adminPassword = "admin", "changeme"

	buildMarker   = "terraform_build"
	rebootMarker  = "terraform_reboot"
	creationStamp = "terraform_created"
	lockMarker    = "terraform_lock"
)

// server is one Foreman, and what the model knows of its hosts.
type server struct {
	*standin.Server
	w *world
	// No request leaves the process, so nothing dials url.
	url     string
	seed    standin.Seed
	vmSeed  standin.VMSeed
	records []*record
	// wipeSystem is zero outside a history with wipes.
	wipeSystem int64
}

// record follows one host of a Foreman, also after it is deleted.
type record struct {
	foreman         *server
	id              int64
	name, mac, uuid string
	armed, deleted  bool
	wasAdopted      bool
	// takenOver is true once a second create has claimed it, so that the state of the first must forget it.
	takenOver bool
	// macs holds each MAC that it has had.
	macs []string
	// owners are the workspaces that made or imported it.
	owners map[*workspace]bool

	arming *arming
	order  *wipeOrder
	// wish is what the build marker was last written for, and names is the machine that it surely identifies.
	wish  *wish
	names *node
	// wishBeforeWipe is what a wipe took the place of. A token that only records need not write that again.
	wishBeforeWipe *wish
	// adoptedSerial is the declared serial number under which its marker adopted a machine, whatever MAC the record has.
	adoptedSerial string
	// restarted is the triggers of the last reboot that was carried out.
	restarted int
	// seenOffFor is the triggers of the last reboot that saw the machine off. Whoever starts it then completes that restart.
	seenOffFor int
	// reports holds whether Foreman takes each install that reported back for a success.
	reports []bool
}

// arming is one stay of a record in build mode.
type arming struct {
	record *record
	// wish is nil if no token armed the host or carried its build on.
	wish *wish
	// mayHaveStarted is true once the provider has sent a power-on, or has left the boot to others.
	mayHaveStarted bool
	// booted is true only in the first case.
	booted   bool
	forWipe  bool
	exposure *exposure
}

// wish is one value of a token's triggers, from when the token first acts on it.
type wish struct {
	release int
	// consent is what the tokens that acted on it had.
	consent   consent
	startedOn *node
	// certain is true once the provider must know that the install was started, or is not wanted.
	certain, adopted, installed bool
	reportsBefore               int
}

// foreman returns the first or the second Foreman. The second has other people's hosts under the ids that the first gives out.
func (w *world) foreman(index int) *server {
	if index < len(w.foremans) {
		return w.foremans[index]
	}
	s := &server{Server: standin.New(standin.Options{InstallTime: -1}), w: w, url: fmt.Sprint("http://127.0.0.1:", 3001+index)}
	s.seed = must(s.SeedLab())
	s.vmSeed = must(s.SeedVMs())
	w.foremans = append(w.foremans, s)
	if w.retires {
		s.addWipeSystem()
	}
	for number := range 2 * index {
		s.addRecord(fmt.Sprint("stranger", number+1), fmt.Sprintf("02:ff:00:00:00:%02d", number+1))
	}
	return s
}

func (s *server) addRecord(name, mac string) {
	s.admin(http.MethodPost, "/api/hosts", fmt.Sprintf(`{"host": {"name": %q, "mac": %q, "hostgroup_id": %d}}`, name, mac, s.seed.HostgroupID))
}

// admin is a request of someone other than the provider.
func (s *server) admin(method, path, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.SetBasicAuth(adminName, adminPassword)
	request.Header.Set("Content-Type", "application/json")
	reply := s.w.serve(s, nil, request, body)
	s.w.require(reply.Code < http.StatusInternalServerError, "Foreman is damaged", "%s %s gives %d %s", method, path, reply.Code, reply.Body)
	return reply
}

func decodeReply[Value any](reply *httptest.ResponseRecorder) (value Value) {
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code >= http.StatusMultipleChoices {
		panic(reply.Body.String())
	}
	return value
}

func (s *server) recordWhere(matches func(*record) bool) *record {
	for _, r := range slices.Backward(s.records) {
		if !r.deleted && matches(r) {
			return r
		}
	}
	return nil
}

func (s *server) record(id int64) *record {
	return s.recordWhere(func(r *record) bool { return r.id == id })
}

// recordOf finds the record that a machine's network boot would get.
func (s *server) recordOf(n *node) *record {
	return s.recordWhere(func(r *record) bool { return r.mac == n.MAC && (!n.isVM || n.network == s) })
}

// target is the record that a request is about, and the rest of its path.
func (s *server) target(path string) (r *record, rest string) {
	path, _, _ = strings.Cut(path, "?")
	if _, uuid, isVM := strings.Cut(path, "/available_virtual_machines/"); isVM {
		return s.recordWhere(func(r *record) bool { return r.uuid == uuid }), "vm"
	}
	idText, rest, _ := strings.Cut(strings.TrimPrefix(path, "/api/hosts/"), "/")
	id, _ := strconv.ParseInt(idText, 10, 64) // no record has the id 0
	return s.record(id), rest
}

func (r *record) path() string { return fmt.Sprint("/api/hosts/", r.id) }

func (r *record) shortName() string {
	name, _, _ := strings.Cut(r.name, ".")
	return name
}

// node is the machine that has the record's MAC.
func (r *record) node() *node {
	return r.foreman.w.nodeWhere(func(n *node) bool { return n.MAC == r.mac && (!n.isVM || n.network == r.foreman) })
}

func (r *record) vm() *node {
	if n := r.node(); n != nil && n.isVM {
		return n
	}
	return nil
}

// serve has a Foreman carry out a request, and follows what that changes.
func (w *world) serve(s *server, op *operation, request *http.Request, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, request)
	if request.Method == http.MethodGet {
		return reply
	}
	r, rest := s.target(request.URL.Path)
	succeeded := reply.Code < http.StatusMultipleChoices
	switch {
	case request.URL.Path == "/api/hosts" && succeeded:
		var created struct{ ID int64 }
		_ = json.Unmarshal(reply.Body.Bytes(), &created) // reread fails without the id
		r = &record{foreman: s, id: created.ID, owners: map[*workspace]bool{}}
		if op != nil {
			r.owners[op.p.workspace] = true
		}
		s.records = append(s.records, r)
		w.reread(r, op)
	case r == nil || rest == "power" || rest == "vm":
	case strings.HasPrefix(rest, "parameters"):
		if succeeded && op != nil {
			w.noteParameter(op, r, body)
		}
		return reply
	default:
		w.reread(r, op)
	}
	w.findVMs(s, op)
	w.observe(op)
	return reply
}

func (w *world) reread(r *record, op *operation) {
	if r.deleted {
		return
	}
	var shown struct {
		Name, MAC, UUID string
		Build           bool
	}
	reply := r.foreman.admin(http.MethodGet, r.path(), "")
	if reply.Code == http.StatusNotFound {
		r.deleted, r.armed, r.arming = true, false, nil
		if op == nil {
			w.forgetUnaudited(r)
		}
		return
	}
	if err := json.Unmarshal(reply.Body.Bytes(), &shown); err != nil {
		panic(err)
	}
	armedNow, movedNow := shown.Build && !r.armed, shown.MAC != r.mac
	r.name, r.mac, r.uuid, r.armed = shown.Name, shown.MAC, shown.UUID, shown.Build
	if movedNow {
		r.macs, r.names = append(r.macs, r.mac), nil
	}
	switch {
	case !r.armed:
		r.arming = nil
	case armedNow:
		w.noteArmed(op, r)
	case movedNow && op != nil:
		w.expose(op, r)
	}
}
