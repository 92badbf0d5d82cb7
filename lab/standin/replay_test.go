package standin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// step is one line of a recording.
type step struct {
	Note, Method, Path, As string
	Request, Response      any
	Status                 int
	Seconds                float64
	ProxyCalls             []any `json:"proxy_calls"`

	line int
}

// recordedOn is the day of the first recordings, and recordingDays matches all of them. Their times are compared by format only.
const (
	recordedOn    = "2026-12-25"
	recordingDays = "2026-12-2[59]"
)

// replay plays one recording against a new server.
type replay struct {
	lab
	file string
	// ours maps the tokens, uuids, MACs and host name that the real server made up to the stand-in's.
	ours                        map[string]string
	cookie, accessToken, bearer string
}

// TestReplay compares the status, the whole body and the calls to the smart proxy
// at every step of every recording. To add one, put it in testdata.
func TestReplay(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, path := range files {
		file := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			start := asTime(recordedOn + " 12:00:00")
			now := func() time.Time { moment, _ := start.(time.Time); return moment }
			server := New(Options{InstallTime: -1, Now: now, WithoutPuppet: file == "history" || file == "audits"})
			t.Cleanup(server.Close)
			r := &replay{lab: lab{Server: server, t: t}, file: file, ours: map[string]string{}}
			steps := readRecording(t, path)
			r.addLeftovers(steps)
			if !r.isCatalog() {
				r.alignIDs(filtered(steps, func(s step) bool { return strings.HasPrefix(s.Path, "/api/host") })...)
			}
			for _, s := range steps {
				r.play(s)
			}
		})
	}
}

func readRecording(t *testing.T, path string) []step {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var steps []step
	for line := range bytes.Lines(text) {
		s := step{line: len(steps) + 1}
		if err := decodeJSON(line, &s); err != nil {
			t.Fatal(err)
		}
		steps = append(steps, s)
	}
	return steps
}

func (r *replay) play(s step) {
	defer r.Advance(time.Duration(s.Seconds * float64(time.Second)))
	excused := filtered(knownDifferences, func(d knownDifference) bool { return d.file == r.file && slices.Contains(d.lines, s.line) })
	if slices.ContainsFunc(excused, func(d knownDifference) bool { return d.at == wholeStep }) {
		return
	}
	if s.Method == "" {
		if s.Response != nil {
			r.t.Errorf("line %d (%s) sums up many requests: test it separately, and list it in knownDifferences", s.line, s.Note)
		}
		return
	}
	if s.Method == http.MethodPost || s.Method == http.MethodPut && r.isCatalog() {
		r.alignIDs(s)
	}
	r.setProxy(s)
	earlier := len(r.ProxyCalls())
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, r.request(s))

	var body any = recorder.Body.String()
	if strings.Contains(recorder.Header().Get("Content-Type"), "json") {
		body = r.decoded(recorder.Body.Bytes())
	}
	r.keepCredentials(recorder, asObject(body))
	calls, _ := json.Marshal(append([]ProxyCall{}, r.ProxyCalls()[earlier:]...)) // plain strings always encode
	calls = bytes.ReplaceAll(calls, []byte(`"form":null`), []byte(`"form":{}`))
	found := slices.Concat(
		r.compare("status", json.Number(asText(s.Status)), json.Number(asText(recorder.Code))),
		r.compare("body", s.Response, body),
		r.compare("proxy_calls", append([]any{}, s.ProxyCalls...), r.decoded(calls)),
	)
	for _, d := range excused {
		remaining := filtered(found, func(each difference) bool { return !d.covers(each.at) })
		if len(remaining) == len(found) {
			r.t.Errorf("line %d (%s) no longer departs at %s", s.line, s.Note, d.at)
		}
		found = remaining
	}
	for _, each := range found {
		r.t.Errorf("line %d (%s): %s = %.600s, recorded %.600s", s.line, s.Note, each.at, fmt.Sprint(each.got), fmt.Sprint(each.want))
	}
}

func (r *replay) decoded(text []byte) (value any) {
	if err := decodeJSON(text, &value); err != nil {
		r.t.Errorf("%v in %s", err, text)
	}
	return value
}

func (r *replay) request(s step) *http.Request {
	text, isText := s.Request.(string)
	if !isText && s.Request != nil {
		encoded, _ := json.Marshal(s.Request) // it was decoded from JSON
		text = string(encoded)
	}
	request := httptest.NewRequest(s.Method, "http://127.0.0.1:22300"+r.translate(s.Path), strings.NewReader(r.translate(text)))
	request.RemoteAddr = "127.0.0.1:40000"
	request.Header.Set("Content-Type", "application/json")
	if isText && !strings.HasPrefix(text, "{") {
		request.Header.Set("Content-Type", "text/plain")
	}
	r.logIn(request, s)
	return request
}

var (
	madeUp    = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|52:54:00(:[0-9a-f]{2}){3}|ida-ringgold|host-[0-9a-f]{8}`)
	volatiles = []struct {
		pattern *regexp.Regexp
		stand   string
	}{
		{regexp.MustCompile(recordingDays + `([ T])\d\d:\d\d:\d\d`), "<day>$1<time>"},
		{regexp.MustCompile(`<time>\.\d+`), "<time>.<fraction>"},
		{regexp.MustCompile(`\$6\$[0-9a-f]{16}\$[\w./]+`), "$$6$$salt$$hash"},
		{regexp.MustCompile(`^\$2a\$09\$.+`), "<bcrypt>"},
	}
)

func (r *replay) translate(text string) string {
	return madeUp.ReplaceAllStringFunc(text, func(theirs string) string { return cmp.Or(r.ours[theirs], theirs) })
}

type difference struct {
	at        string
	want, got any
}

func (r *replay) compare(at string, want, got any) (found []difference) {
	switch want := want.(type) {
	case map[string]any:
		if got, same := got.(map[string]any); same {
			for _, key := range slices.Sorted(maps.Keys(object{}.with(want).with(got))) {
				found = append(found, r.compare(at+"."+key, valueAt(want, key), valueAt(got, key))...)
			}
			return found
		}
	case []any:
		if got, same := got.([]any); same && len(got) == len(want) {
			for i := range want {
				found = append(found, r.compare(fmt.Sprintf("%s.%d", at, i), want[i], got[i])...)
			}
			return found
		}
	case string:
		if got, same := got.(string); same && r.sameText(want, got) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []difference{{at, want, got}}
}

type absent struct{ absent bool }

func valueAt(o object, key string) any {
	if !o.has(key) {
		return absent{true}
	}
	return o[key]
}

// sameText pairs each made-up value with one of ours permanently, so that "the same
// token" and "a new token" are both checked.
func (r *replay) sameText(want, got string) bool {
	if theirs, ours := madeUp.FindAllString(want, -1), madeUp.FindAllString(got, -1); len(theirs) == len(ours) {
		for i, value := range theirs {
			if r.ours[value] == "" && !slices.Contains(slices.Collect(maps.Values(r.ours)), ours[i]) {
				r.ours[value] = ours[i]
			}
		}
	}
	want = r.translate(want)
	if want == got {
		return true
	}
	for _, volatile := range volatiles {
		want, got = volatile.pattern.ReplaceAllString(want, volatile.stand), volatile.pattern.ReplaceAllString(got, volatile.stand)
	}
	if before, after, dropped := strings.Cut(want, "[dropped]"); dropped {
		return strings.HasPrefix(got, before) && strings.HasSuffix(got, after)
	}
	return want == got
}

// alignIDs sets the sequences to where the real server's stood, so that ids need no mapping.
func (r *replay) alignIDs(steps ...step) {
	coming := map[string][]int{}
	note := func(sequence string, row object) {
		if id := asInt(row["id"]); id > r.sequences[sequence] {
			coming[sequence] = append(coming[sequence], id)
		}
	}
	for _, s := range steps {
		body, sequence := asObject(s.Response), sequenceOf(s.Path)
		note(sequence, body)
		note(strings.TrimSuffix(sequence, "s")+"_puppet_facets", asObject(body["puppet_attributes"]))
		note("reported_data", asObject(body["reported_data_attributes"]))
		for _, key := range words("interfaces parameters os_default_templates") {
			for _, row := range asObjects(body[key]) {
				note(sequenceOf(key), row)
			}
		}
	}
	for sequence, ids := range coming {
		r.sequences[sequence] = slices.Min(ids) - 1
	}
}

// sequenceOf names the sequence of the innermost table in a path.
func sequenceOf(path string) (sequence string) {
	others := map[string]string{"hosts": "hosts", "interfaces": "nics", "parameters": "parameters", "common_parameters": "parameters"}
	for segment := range strings.SplitSeq(path, "/") {
		if k := kinds[segment]; k != nil {
			sequence = k.table
		}
		sequence = cmp.Or(others[segment], sequence)
	}
	return sequence
}

// setProxy makes the stub fail where the recorded one did.
func (r *replay) setProxy(s step) {
	for _, feature := range []Feature{TFTP, DHCP, PuppetCA, BMC, Realm, FeatureList} {
		r.FailProxy(feature, slices.ContainsFunc(asObjects(s.ProxyCalls), func(sent object) bool {
			return asInt(sent["status"]) == http.StatusInternalServerError && strings.HasPrefix(asText(sent["path"]), string(feature))
		}))
	}
}
