package model

import (
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
)

// A process applies one resource at a time, so that a history can be replayed.
// The exception is the delete and the create of a rename, which Terraform runs at once. A cluster has inParallel instead.

// overlapping is a resource that starts in the middle of another.
type overlapping struct {
	// first is the operation that is interrupted, after this many of its requests.
	first *operation
	after int
	start func()
	done  atomic.Bool
}

// mayOverlap leaves out runs with waits in them. The simulated clock stands still while a goroutine waits for a mutex.
func (p *process) mayOverlap(a, b change) bool {
	return a.kind == b.kind && a.block == b.block && a.address != b.address && p.trouble == (trouble{}) && !p.w.racing && !p.w.recentKill() &&
		(a.action == destroy && b.action == create || a.action == create && b.action == destroy)
}

func (p *process) overlap(first, second func()) {
	finished := make(chan struct{})
	o := &overlapping{after: p.random.IntN(4)}
	o.start = func() {
		o.start = nil
		go func() {
			defer close(finished)
			p.w.locked(second)
			o.done.Store(true)
		}()
	}
	p.overlapping = o
	first()
	p.overlapping = nil
	if o.start != nil {
		o.start()
	}
	p.w.unlocked(func() { <-finished })
}

// giveWay holds a request of the first resource until the second has finished or cannot go on.
func (p *process) giveWay(op *operation) {
	o := p.overlapping
	if o == nil || op.phase != applying {
		return
	}
	if o.first == nil {
		o.first = op
	}
	if op != o.first {
		return
	}
	if o.after--; o.after >= 0 {
		return
	}
	if o.start != nil {
		p.w.seen[overlaps]++
		o.start()
	}
	p.w.unlocked(func() {
		for turn := 1; !o.done.Load() && (turn%2000 != 0 || othersAreRunning()); turn++ {
			runtime.Gosched()
		}
	})
}

var goroutineHeader = regexp.MustCompile(`(?m)^goroutine \d+ \[(.*), synctest bubble (\d+)`)

// othersAreRunning is like synctest.Wait, but also counts a goroutine that waits for a mutex as blocked.
func othersAreRunning() bool {
	dump := make([]byte, 1<<20)
	headers := goroutineHeader.FindAllSubmatch(dump[:runtime.Stack(dump, true)], -1)
	for _, header := range headers[1:] {
		status := string(header[1])
		blocked := strings.HasPrefix(status, "sync.") || strings.Contains(status, "durable")
		if string(header[2]) == string(headers[0][2]) && !blocked {
			return true
		}
	}
	return false
}
