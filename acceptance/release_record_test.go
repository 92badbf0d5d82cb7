package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
)

const (
	recordedMachines = 8
	// spareIDs is how many ids of each kind a recording leaves unused, for records that a later stand-in may start with.
	spareIDs = 40
	// unmanagedParameter names the one record of a recording that is not in the state.
	unmanagedParameter = "not_in_the_state"
)

// TestRecordRelease writes the fixtures of a release with the provider in FOREMAN_TEST_BIN. See the package's comment.
func TestRecordRelease(t *testing.T) {
	r := release(os.Getenv("FOREMAN_RECORD_RELEASE"))
	if r == "" {
		t.Skip("set FOREMAN_RECORD_RELEASE to record a new release")
	}
	if _, err := os.Stat(r.path(recordingFile)); err == nil {
		t.Fatalf("release %s is already recorded", r)
	}
	rec := startRecorder(t)
	l := rec.lab

	// One resource at a time, so that a replay assigns the same ids and IP addresses.
	w := l.Workspace(r.read(t, "catalog.tf"))
	rec.write(http.MethodPost, "/api/domains", `{"domain": {"name": "imported.example.test"}}`)
	w.Import("foreman_domain.imported", "imported.example.test")
	w.Apply("-parallelism=1")
	rec.addWhatTerraformDidNotMake(w)

	w.Write(r.configuration(t) + r.read(t, "imports.tf"))
	apply := w.Start("apply", "-parallelism=1")
	acctest.Eventually(t, "the apply has ended", func() bool {
		rec.finishInstalls()
		return !apply.Running()
	})
	apply.Wait().Succeeded()
	applied := w.RawState()
	l.ExpectNoWrites(func() {
		w.Apply("-refresh-only")
		w.ExpectEmptyPlan()
	})

	recorded := recording{Machines: recordedMachines, Parameters: ownParameters(l), Writes: rec.writes}
	for _, node := range l.Nodes {
		if node.IsOn() {
			recorded.PoweredOn = append(recorded.PoweredOn, node.Name)
		}
	}
	schemas := acctest.ParseJSON(t, "schemas", []byte(w.Run("providers", "schema", "-json").Stdout))
	types := slices.Sorted(maps.Keys(schemas.Get("provider_schemas", acctest.Source, "resource_schemas").Map()))
	for name, text := range map[string]string{
		appliedState:   portableState(t, l, applied),
		refreshedState: portableState(t, l, w.RawState()),
		recordingFile:  indentedJSON(t, recorded),
		typesFile:      indentedJSON(t, types),
	} {
		check(t, os.WriteFile(r.path(name), []byte(text), 0o644))
	}
}

var loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// portableState replaces the lab's addresses with placeholders.
func portableState(t *testing.T, l *acctest.Lab, state string) string {
	t.Helper()
	placeholders := map[string]string{}
	for placeholder, address := range addressPlaceholders(l) {
		placeholders[address] = placeholder
	}
	toPlaceholder := func(address string) string {
		if placeholders[address] == "" {
			t.Fatalf("the state holds %s, which is not one of the lab's addresses", address)
		}
		return placeholders[address]
	}
	state = rewriteState(t, state, func(text string) string { return loopbackPort.ReplaceAllStringFunc(text, toPlaceholder) })
	var indented bytes.Buffer
	check(t, json.Indent(&indented, []byte(state), "", "  "))
	return indented.String() + "\n"
}

// recorder lets one write at a time reach Foreman, and keeps those that succeed.
type recorder struct {
	t     *testing.T
	lab   *acctest.Lab
	clock foremanClock

	mu     sync.Mutex
	writes []recordedWrite
	// padded holds the kinds of record whose spare ids have been used up, and seen the generated values that are in writes.
	padded, seen map[string]bool
}

func startRecorder(t *testing.T) *recorder {
	rec := &recorder{t: t, seen: map[string]bool{}}
	// A new Foreman has none of these, and the last two cannot simply be deleted.
	rec.padded = map[string]bool{"hosts": true, "interfaces": true, "subnets": true, "compute_attributes": true}
	options := labOptions(recordedMachines)
	options.StandIn = func(options *standin.Options) { options.Now = rec.clock.read }
	options.WrapForeman = rec.wrap
	rec.lab = acctest.StartLab(t, options)
	// The stand-in's random values are the same in each run, and each login takes one.
	// Skipping ahead keeps a replay from generating a recorded value for another purpose.
	for range 50000 {
		rec.lab.Admin.Get("/api/status")
	}
	// Parameters of every kind share their ids, and most are created along with their owner.
	rec.write(http.MethodPost, "/api/common_parameters", fmt.Sprintf(`{"common_parameter": {"name": %q, "value": "1"}}`, unmanagedParameter))
	rec.padded["parameters"] = true
	return rec
}

// addWhatTerraformDidNotMake adds a running machine, an installed host to import and a host that has registered itself.
func (rec *recorder) addWhatTerraformDidNotMake(w *acctest.Workspace) {
	l := rec.lab
	l.Node("node03").PowerOn()
	l.Node("node07").PowerOn()
	rec.write(http.MethodPost, "/api/hosts", fmt.Sprintf(
		`{"host": {"name": "node07", "hostgroup_id": %s, "mac": %q, "managed": true, "build": true, "organization_id": 1, "location_id": 2}}`,
		w.Resource("foreman_hostgroup.rack").Get("id"), l.Node("node07").MAC))
	rec.reportBuilt("node07")
	rec.write(http.MethodPost, "/register", fmt.Sprintf(
		`{"host": {"name": "web.example.test", "managed": false, "build": false, "operatingsystem_id": %s, "organization_id": 1, "location_id": 2}}`,
		w.Resource("foreman_operatingsystem.rocky").Get("id")))
	rec.reportBuilt("web.example.test")
}

// finishInstalls ends each install whose marker says that it was booted.
func (rec *recorder) finishInstalls() {
	l := rec.lab
	isBooted := func(name string) bool {
		return strings.Contains(l.Admin.Host(name).Get("parameters").String(), "booted")
	}
	for _, node := range l.Nodes {
		if node.Installing() && isBooted(node.Name) {
			rec.reportBuilt(node.Name)
			node.FinishInstall()
		}
	}
	for _, vm := range l.Hypervisor.VMs() {
		if vm.Machine.Installing() && isBooted(vm.Name) {
			rec.reportBuilt(vm.Name)
			vm.Machine.FinishInstall()
		}
	}
}

// reportBuilt makes the installer's last call, which would otherwise bypass the recorder.
func (rec *recorder) reportBuilt(name string) {
	time.Sleep(time.Second) // Foreman gives install times in whole seconds
	rec.write(http.MethodPost, "/unattended/built?token="+rec.lab.Admin.Host(name).Get("token").String(), "")
}

func (rec *recorder) write(method, path, body string) {
	rec.record(method, path, body, func() (int, string) {
		status, reply := rec.lab.Admin.Try(method, path, body)
		if status >= http.StatusMultipleChoices {
			rec.t.Fatalf("%s %s: status %d: %s", method, path, status, reply)
		}
		if !strings.HasPrefix(path, "/api/") {
			return status, ""
		}
		return status, reply.String()
	})
}

func (rec *recorder) wrap(foreman http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			foreman.ServeHTTP(w, r)
			return
		}
		body := bodyOf(r)
		rec.record(r.Method, r.URL.RequestURI(), body, func() (int, string) {
			reply := forwardRequest(foreman, r, body)
			writeReply(w, reply, reply.Body.String())
			return reply.Code, reply.Body.String()
		})
	})
}

func (rec *recorder) record(method, path, body string, send func() (status int, reply string)) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	request := recordedWrite{Time: time.Now().UTC().Truncate(time.Second), Method: method, Path: path, Body: json.RawMessage(body)}
	rec.clock.stopAt(request.Time)
	if method == http.MethodPost && strings.HasPrefix(path, "/api/") {
		rec.skipSpareIDs(path, body)
	}
	status, reply := send()
	if status >= http.StatusMultipleChoices {
		return
	}
	if method == http.MethodPost {
		request.ID = idIn(reply)
	}
	request.Generated = rec.newlyGenerated()
	rec.writes = append(rec.writes, request)
}

// skipSpareIDs creates and deletes the first record of each kind several times.
func (rec *recorder) skipSpareIDs(path, body string) {
	collection, _, _ := strings.Cut(path, "?")
	kind := collection[strings.LastIndex(collection, "/")+1:]
	if rec.padded[kind] {
		return
	}
	rec.padded[kind] = true
	for range spareIDs {
		_, reply := rec.lab.Admin.Try(http.MethodPost, path, body)
		if id := idIn(reply.String()); id != 0 {
			rec.lab.Admin.Delete(recordPath(path, id))
		}
	}
}

func idIn(reply string) int64 {
	var record struct{ ID int64 }
	_ = json.Unmarshal([]byte(reply), &record) // not every reply is a record
	return record.ID
}

func (rec *recorder) newlyGenerated() (values []generatedValue) {
	for _, name := range slices.Sorted(maps.Keys(hostsByName(rec.lab))) {
		host := rec.lab.Admin.Host(name)
		fields := []string{"token"}
		if !host.Get("uuid").IsNull() {
			fields = append(fields, "uuid", "mac")
		}
		for _, field := range fields {
			if !host.Has(field) {
				continue
			}
			if value := host.Get(field).String(); value != "" && !rec.seen[value] {
				rec.seen[value] = true
				values = append(values, generatedValue{HostID: host.Get("id").Int(), Field: field, Value: value})
			}
		}
	}
	return values
}
