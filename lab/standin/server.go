// Package standin is a stateful stand-in for Foreman 3.12's API. It follows
// recordings of a real server, including its races and its unhelpful errors.
package standin

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// Options describes a server. The zero value works.
type Options struct {
	// Username and Password are the administrator's: "admin" and "changeme" unless set.
	Username, Password string
	// BasePath moves every route under a prefix such as "/foreman".
	BasePath string
	// Version is what the server reports: "3.12.0" unless set.
	Version string
	// WithoutPuppet leaves the foreman_puppet plugin out.
	WithoutPuppet bool
	// Plugins are those that it has besides.
	Plugins []Plugin
	// KatelloVersion is the release whose forms Katello takes: "4.14.0" unless set.
	KatelloVersion string

	// Log and InstallTime are given to the machine of each VM.
	Log         *machine.Log
	InstallTime time.Duration
	// BMC finds the machine that the BMC proxy reaches at an address, or nil if
	// none answers there. Without it, every BMC obeys and reads as on.
	BMC func(ip string) *machine.Machine

	// Now replaces the wall clock, for runs that must repeat exactly.
	Now func() time.Time
	// RaceWindow is how long other requests may run between the check and the write of a request.
	// Unless set, it is 5 ms for a request from a listener and nothing for a
	// direct call of ServeHTTP. Negative turns the races off.
	RaceWindow time.Duration
	// RealReplyTimes makes each request wait for one of two workers, and keep it
	// for as long as a real server would.
	RealReplyTimes bool
	// OnWork, if set, is called for each request before it is answered.
	OnWork func(Work)
}

// Server is one Foreman. It is safe for concurrent use.
type Server struct {
	options Options
	workers chan struct{}

	// mu guards all that follows. Machines call in while holding their own locks,
	// so no machine is ever called with mu held.
	mu        sync.Mutex
	skew      time.Duration
	random    *rand.Rand
	busy      time.Duration
	sequences map[string]int
	catalog
	hosts     hostTable
	audits    auditTable
	globals   *record
	settings  map[string]changedSetting
	logins    logins
	addresses addressPool
	proxy     proxyStub
	vms       hypervisors
	tasks     taskTable
	jobs      []*job
	// hostsSaving counts the host creates that are inside their race window.
	hostsSaving int
}

// New returns a freshly seeded, otherwise empty Foreman.
func New(options Options) *Server {
	options.Username = cmp.Or(options.Username, "admin")
	options.Password = cmp.Or(options.Password, "changeme")
	options.Version = cmp.Or(options.Version, "3.12.0")
	options.BasePath = strings.TrimSuffix("/"+strings.Trim(options.BasePath, "/"), "/")
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Server{
		options:   options,
		workers:   make(chan struct{}, workerCount),
		random:    rand.New(rand.NewPCG(3, 12)),
		sequences: map[string]int{},
		catalog:   newCatalog(),
		hosts:     newHostTable(),
		audits:    auditTable{versions: map[auditableKey]int{}},
		globals:   &record{kind: globalOwner},
		settings:  map[string]changedSetting{},
		logins:    newLogins(),
		addresses: newAddressPool(),
		proxy:     proxyStub{failing: map[Feature]bool{}},
	}
	s.runAsAdmin((*call).seedInstallation)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Server: s, request: r, header: w.Header()}
	answer := c.read()
	if answer == nil {
		s.locked(func() {
			c.now = s.clock()
			answer = c.dispatch().encode()
			s.busy += c.cost
		})
	}
	for _, action := range c.afterUnlock {
		action()
	}
	s.work(Work{Method: r.Method, Path: r.URL.RequestURI(), Status: answer.status, Busy: c.cost})
	w.Header().Set("Foreman_version", s.options.Version)
	w.Header().Set("Foreman_api_version", "2")
	answer.encode().write(w)
}

// Advance moves the server's clock forward.
func (s *Server) Advance(by time.Duration) { s.locked(func() { s.skew += by }) }

// Close stops the machines of all VMs.
func (s *Server) Close() {
	for _, vm := range s.VMs() {
		vm.Machine.Close()
	}
}

func (s *Server) locked(action func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	action()
}

// runAsAdmin runs an action as the administrator, outside any request.
func (s *Server) runAsAdmin(action func(*call)) {
	s.locked(func() { action(&call{Server: s, now: s.clock(), user: s.find("users", adminID)}) })
}

func (s *Server) clock() time.Time { return s.options.Now().Add(s.skew).UTC() }

func (s *Server) nextID(sequence string) int {
	s.sequences[sequence]++
	return s.sequences[sequence]
}

func (s *Server) randomHex() string {
	return fmt.Sprintf("%016x%016x", s.random.Uint64(), s.random.Uint64())
}

func (s *Server) randomUUID() string {
	digits := s.randomHex()
	return digits[:8] + "-" + digits[8:12] + "-4" + digits[13:16] + "-a" + digits[17:20] + "-" + digits[20:]
}
