package foreman

import "sync"

// hostCache holds the latest reply about each host.
type hostCache struct {
	mu      sync.Mutex
	entries map[ID]*hostEntry
}

type hostEntry struct {
	reading sync.Mutex

	mu   sync.Mutex
	host *Host
	gone error
}

func (c *hostCache) entry(id ID) *hostEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[ID]*hostEntry{}
	}
	if c.entries[id] == nil {
		c.entries[id] = &hostEntry{}
	}
	return c.entries[id]
}

// forget is for every write to a host that is not answered with the host.
func (c *hostCache) forget(id ID) { c.entry(id).store(nil, nil) }

func (e *hostEntry) load() (*Host, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.host, e.gone
}

func (e *hostEntry) store(host *Host, gone error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.host, e.gone = host, gone
}

// update replaces the remembered host, if there is one, with a changed copy.
func (c *hostCache) update(id ID, change func(*Host) *Host) {
	entry := c.entry(id)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.host != nil {
		entry.host = change(entry.host)
	}
}
