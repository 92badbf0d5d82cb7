package standin

import (
	"net/http"
	"time"
)

// Medians of a real server with two workers. Routes that were not measured cost
// as much as the status (reads) or as one parameter (writes).
const (
	workerCount = 2

	costRead          = 22 * time.Millisecond
	costWrite         = 85 * time.Millisecond
	costLogin         = 163 * time.Millisecond
	costShowHost      = 86 * time.Millisecond
	costCreateHost    = 302 * time.Millisecond
	costUpdateHost    = 195 * time.Millisecond
	costDeleteHost    = 268 * time.Millisecond
	costThinRow       = 80 * time.Microsecond
	costRow           = 16 * time.Millisecond
	costRowParameters = 7 * time.Millisecond

	defaultRaceWindow = 5 * time.Millisecond
)

// Work is what one request would have cost a real server.
type Work struct {
	Method, Path string
	Status       int
	Busy         time.Duration
}

// Busy is how long a real server's workers would have spent on all requests so
// far. It is counted with or without RealReplyTimes.
func (s *Server) Busy() (busy time.Duration) {
	s.locked(func() { busy = s.busy })
	return busy
}

func (s *Server) work(done Work) {
	if s.options.RealReplyTimes {
		s.workers <- struct{}{}
		time.Sleep(done.Busy)
		<-s.workers
	}
	if s.options.OnWork != nil {
		s.options.OnWork(done)
	}
}

// raceWindow lets other requests run, as they do between a real worker's check
// and its write. Whatever was read before it may be stale afterwards.
func (c *call) raceWindow() {
	if c.request == nil {
		return
	}
	window := c.options.RaceWindow
	if window == 0 && c.request.Context().Value(http.ServerContextKey) != nil {
		window = defaultRaceWindow
	}
	if window > 0 {
		c.unlocked(func() { time.Sleep(window) })
	}
}

func (c *call) unlocked(action func()) {
	c.mu.Unlock()
	defer c.mu.Lock()
	action()
}
