package bench

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/lab/standin"
)

// purpose is why a request was sent to Foreman.
type purpose int

const (
	forOneHost   purpose = iota
	sharedSearch         // for other records of a machine or an address; shared by a batch of hosts
	poll                 // a thin search for ended builds, or a full read of one host that is still installing; shared by all
	forTheRun            // once for a command, such as a host group's lookup
	unfiltered           // a list of all hosts
	purposes
)

// traffic is Foreman's requests, and the time that they would take a real server.
type traffic struct {
	count [purposes]int
	busy  [purposes]time.Duration
	// samples are those of the polls that read a host in full.
	samples int
}

func (t traffic) total() int { return t.count[forOneHost] + t.shared() + t.count[unfiltered] }

func (t traffic) shared() int { return t.count[sharedSearch] + t.count[poll] + t.count[forTheRun] }

// recorder records what the stand-in does.
type recorder struct {
	mu   sync.Mutex
	work []standin.Work
	// firstPoll is when the first thin search for ended builds came.
	firstPoll time.Time
}

func (r *recorder) attach(options *standin.Options) {
	options.OnWork = func(done standin.Work) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if strings.HasPrefix(done.Path, "/api/") {
			r.work = append(r.work, done)
		}
		if r.firstPoll.IsZero() && purposeOf(done) == poll {
			r.firstPoll = time.Now()
		}
	}
}

var oneHost = regexp.MustCompile(`^/api/hosts/(\d+)`)

func purposeOf(work standin.Work) purpose {
	path, rawQuery, _ := strings.Cut(work.Path, "?")
	query, _ := url.ParseQuery(rawQuery) // the stand-in has read it already
	switch search := query.Get("search"); {
	case path == "/api/audits":
		return sharedSearch
	case !strings.HasPrefix(path, "/api/hosts"):
		return forTheRun
	case path != "/api/hosts" || work.Method != http.MethodGet:
		return forOneHost
	case search == "":
		return unfiltered
	case strings.Contains(search, "build = true"):
		return poll
	default:
		return sharedSearch
	}
}

// during returns the traffic of an action.
func (r *recorder) during(action func()) traffic {
	r.mu.Lock()
	r.work, r.firstPoll = nil, time.Time{}
	r.mu.Unlock()
	action()
	return r.soFar()
}

func (r *recorder) soFar() traffic {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Once polling has begun, every read of a host but the last has found it still installing.
	lastRequest := map[string]int{}
	for index, work := range r.work {
		lastRequest[oneHost.FindString(work.Path)] = index
	}
	var seen traffic
	for index, work := range r.work {
		why, host := purposeOf(work), oneHost.FindString(work.Path)
		if seen.count[poll] > 0 && work.Method == http.MethodGet && work.Path == host && index != lastRequest[host] {
			why = poll
			seen.samples++
		}
		seen.count[why]++
		seen.busy[why] += work.Busy
	}
	return seen
}

func (r *recorder) pollingSince() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firstPoll
}
