package install

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// poller watches all the builds of a run with one thin search, and wakes a wait
// only when its host has left build mode. It runs while anyone is waiting.
type poller struct {
	mu      sync.Mutex
	builds  map[foreman.ID]*tracked
	waiting int
	running bool
	lastErr error
}

// tracked is a build that is waited for, or soon will be: Terraform runs only
// ten waits at a time, and those that come later should find their answer ready.
type tracked struct {
	since    time.Time
	lastRead time.Time
	waiters  int
	// changed is closed, and replaced, when the host is worth reading in full.
	changed chan struct{}
	stale   bool
}

func (p *poller) track(id foreman.ID, since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entry(id, since).stale = false
}

func (p *poller) entry(id foreman.ID, since time.Time) *tracked {
	if p.builds == nil {
		p.builds = map[foreman.ID]*tracked{}
	}
	if p.builds[id] == nil {
		if since.IsZero() || since.After(time.Now()) {
			since = time.Now()
		}
		p.builds[id] = &tracked{since: since, lastRead: time.Now(), changed: make(chan struct{})}
	}
	return p.builds[id]
}

// await returns when the host should be read again, or ctx ends.
func (p *poller) await(ctx context.Context, client *hosts.Client, id foreman.ID, since time.Time) error {
	p.mu.Lock()
	build := p.entry(id, since)
	changed, stale := build.changed, build.stale
	build.waiters++
	p.waiting++
	if !p.running {
		p.running = true
		go p.run(context.WithoutCancel(ctx), client)
	}
	p.mu.Unlock()

	if !stale {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	build.waiters--
	p.waiting--
	build.stale, build.lastRead = false, time.Now()
	return context.Cause(ctx)
}

// finish stops watching a build. If it had expired, the others probably have too.
func (p *poller) finish(id foreman.ID, status marker.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	build := p.builds[id]
	if build == nil {
		return
	}
	if status == marker.StatusExpired {
		for _, other := range p.builds {
			other.wake()
		}
	}
	if build.waiters == 0 {
		delete(p.builds, id)
	}
}

func (t *tracked) wake() {
	t.stale = true
	close(t.changed)
	t.changed = make(chan struct{})
}

func (p *poller) run(ctx context.Context, client *hosts.Client) {
	start, lastSample := time.Now(), time.Now()
	for {
		time.Sleep(p.interval())
		ids, anyoneWaiting := p.unanswered()
		if !anyoneWaiting {
			return
		}
		armed, err := client.ArmedAmong(ctx, ids)
		// No search shows an expired or replaced token, so now and then one host is read in full.
		sample := time.Since(lastSample) >= min(max(10*time.Second, time.Since(start)/4), 5*time.Minute)
		if sample {
			lastSample = time.Now()
		}
		p.publish(ids, armed, err, sample)
	}
}

// interval keeps the delay in seeing an install end under 2 seconds or 2% of the
// install, whichever is more. Only the first few polls come faster.
func (p *poller) interval() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	youngest := 24 * time.Hour
	for _, build := range p.builds {
		youngest = min(youngest, time.Since(build.since))
	}
	if len(p.builds) == 0 {
		return 0
	}
	return min(max(min(youngest/3, 1600*time.Millisecond), 100*time.Millisecond, youngest/60), time.Minute)
}

func (p *poller) unanswered() (ids []foreman.ID, anyoneWaiting bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = p.waiting > 0
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.builds)), func(id foreman.ID) bool { return p.builds[id].stale }), p.running
}

func (p *poller) publish(asked, armed []foreman.ID, err error, sample bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastErr = err
	if err != nil && isTransient(err) {
		return
	}
	var leastRecent *tracked
	for _, id := range asked {
		switch build := p.builds[id]; {
		case build == nil:
		case !slices.Contains(armed, id):
			build.wake()
		case build.waiters > 0 && (leastRecent == nil || build.lastRead.Before(leastRecent.lastRead)):
			leastRecent = build
		}
	}
	if sample && leastRecent != nil {
		leastRecent.wake()
	}
}

func (p *poller) hasLeftBuildMode(id foreman.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.builds[id] != nil && p.builds[id].stale && p.builds[id].waiters == 0
}

func (p *poller) lastError() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastErr
}

// isTransient reports whether a wait should outlast an error, as it should a restart of Foreman,
// or a gateway that answers with a page of its own.
func isTransient(err error) bool {
	return errors.Is(err, foreman.ErrUnreachable) || errors.Is(err, foreman.ErrServer) || errors.Is(err, foreman.ErrNotForeman)
}
