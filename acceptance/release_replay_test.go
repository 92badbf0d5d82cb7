package acceptance

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
)

// open returns a lab as the release left it, and a workspace with the release's configuration and one of its states.
func (r release) open(t *testing.T, stateFile string) (*acctest.Lab, *acctest.Workspace) {
	t.Helper()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0") // for write-only arguments
	var recorded recording
	r.readJSON(t, recordingFile).Decode(&recorded)
	l := replay(t, recorded)
	w := l.Workspace(r.configuration(t))
	var pairs []string
	for placeholder, address := range addressPlaceholders(l) {
		pairs = append(pairs, placeholder, address)
	}
	// The release may have had another source address.
	state := regexp.MustCompile(`provider\[\\"[^"]+/foreman\\"`).ReplaceAllString(r.read(t, stateFile), `provider[\"`+acctest.Source+`\"`)
	w.RestoreState(rewriteState(t, state, strings.NewReplacer(pairs...).Replace))
	return l, w
}

func replay(t *testing.T, recorded recording) *acctest.Lab {
	t.Helper()
	var now foremanClock
	var random generatedAliases
	options := labOptions(recorded.Machines)
	options.StandIn = func(options *standin.Options) { options.Now = now.read }
	options.WrapForeman = random.wrap
	l := acctest.StartLab(t, options)

	// No host is armed yet, so these machines boot from their disks.
	for _, name := range recorded.PoweredOn {
		l.Node(name).PowerOn()
	}
	for _, request := range recorded.Writes {
		now.stopAt(request.Time)
		replayWrite(t, l, request.Method, random.toLive(request.Path), random.toLive(string(request.Body)), request.ID)
		for _, generated := range request.Generated {
			live := l.Admin.Get(fmt.Sprintf("/api/hosts/%d", generated.HostID)).Get(generated.Field).String()
			if live == "" {
				t.Fatalf("after %s %s, host %d has no %s", request.Method, request.Path, generated.HostID, generated.Field)
			}
			random.add(generated.Value, live)
		}
	}
	now.resume()
	// Foreman has been told that the VMs are installed, but their machines have not.
	for _, vm := range l.Hypervisor.VMs() {
		vm.Machine.FinishInstall()
	}
	for _, node := range l.Nodes {
		node.SetInstallTime(0)
	}
	if got := ownParameters(l); !reflect.DeepEqual(got, recorded.Parameters) {
		t.Fatalf("the replay left the parameters\n%s\nwant\n%s", indentedJSON(t, got), indentedJSON(t, recorded.Parameters))
	}
	return l
}

// replayWrite makes one write. If it creates a record, it is deleted and created again until it has the wanted id.
func replayWrite(t *testing.T, l *acctest.Lab, method, path, body string, wantID int64) {
	t.Helper()
	for {
		status, reply := l.Admin.Try(method, path, body)
		if status >= http.StatusMultipleChoices {
			t.Fatalf("the stand-in refuses the recorded %s %s %s: status %d: %s", method, path, body, status, reply)
		}
		if wantID == 0 {
			return
		}
		id := reply.Get("id").Int()
		if id == wantID {
			return
		}
		if id > wantID {
			t.Fatalf("the recorded %s %s created id %d, want %d: the stand-in seeds more records than the recording left room for", method, path, id, wantID)
		}
		l.Admin.Delete(recordPath(path, id))
	}
}

func recordPath(collection string, id int64) string {
	collection, _, _ = strings.Cut(collection, "?")
	return fmt.Sprintf("%s/%d", collection, id)
}

// foremanClock stands still during each write, because states and markers hold the times of those.
type foremanClock struct {
	mu      sync.Mutex
	stopped time.Time
	ahead   time.Duration
}

func (c *foremanClock) read() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stopped.IsZero() {
		return c.stopped
	}
	return time.Now().Add(c.ahead)
}

func (c *foremanClock) stopAt(moment time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = moment
}

// resume returns to the wall clock, or runs on from the last write if the wall clock is behind that.
func (c *foremanClock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead = max(0, time.Until(c.stopped.Add(time.Second)))
	c.stopped = time.Time{}
}

// generatedAliases shows the provider the recorded tokens, UUIDs and MACs in place of those that this stand-in chose.
// States and markers, which hold these values and digests of them, can then be used unchanged.
type generatedAliases struct {
	mu                             sync.Mutex
	recordedToLive, liveToRecorded []string
}

func (a *generatedAliases) add(recorded, live string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.recordedToLive = append(a.recordedToLive, recorded, live)
	a.liveToRecorded = append(a.liveToRecorded, live, recorded)
}

func (a *generatedAliases) toLive(text string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.NewReplacer(a.recordedToLive...).Replace(text)
}

func (a *generatedAliases) toRecorded(text string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.NewReplacer(a.liveToRecorded...).Replace(text)
}

func (a *generatedAliases) wrap(foreman http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = a.toLive(r.URL.Path)
		r.URL.RawPath = a.toLive(r.URL.RawPath)
		r.URL.RawQuery = a.toLive(r.URL.RawQuery)
		reply := forwardRequest(foreman, r, a.toLive(bodyOf(r)))
		writeReply(w, reply, a.toRecorded(reply.Body.String()))
	})
}

func bodyOf(r *http.Request) string {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return string(body)
}

func forwardRequest(foreman http.Handler, r *http.Request, body string) *httptest.ResponseRecorder {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(strings.NewReader(body))
	r.Header.Del("Accept-Encoding")
	reply := httptest.NewRecorder()
	foreman.ServeHTTP(reply, r)
	return reply
}

func writeReply(w http.ResponseWriter, reply *httptest.ResponseRecorder, body string) {
	maps.Copy(w.Header(), reply.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Code)
	_, _ = io.WriteString(w, body) // the provider may have gone
}
