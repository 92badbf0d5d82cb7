package hosts

import (
	"sync"

	"terraform-provider-foreman/foreman"
)

// hostCache holds the latest reply about each host.
type hostCache struct {
	mu      sync.Mutex
	entries map[foreman.ID]*hostEntry
}

type hostEntry struct {
	reading sync.Mutex

	mu   sync.Mutex
	host *foreman.Host
	gone error
}

func (c *hostCache) entry(id foreman.ID) *hostEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[foreman.ID]*hostEntry{}
	}
	if c.entries[id] == nil {
		c.entries[id] = &hostEntry{}
	}
	return c.entries[id]
}

// forget is for every write to a host that is not answered with the host.
func (c *hostCache) forget(id foreman.ID) { c.entry(id).store(nil, nil) }

func (e *hostEntry) load() (*foreman.Host, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.host, e.gone
}

func (e *hostEntry) store(host *foreman.Host, gone error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.host, e.gone = host, gone
}

// update replaces the remembered host, if there is one, with a changed copy.
func (c *hostCache) update(id foreman.ID, change func(*foreman.Host) *foreman.Host) {
	entry := c.entry(id)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.host != nil {
		entry.host = change(entry.host)
	}
}
