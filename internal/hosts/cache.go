package hosts

import (
	"sync"

	"terraform-provider-foreman/foreman"
)

// hostCache holds the latest reply about each host.
//
// Replies to requests that overlap can arrive in either order, and do not show which is newer.
// So a request notes the entry's version before it is sent. If that has changed when the
// reply comes, the entry is cleared, and the next reader asks Foreman.
type hostCache struct {
	mu      sync.Mutex
	entries map[foreman.ID]cacheEntry
}

// cacheEntry has a host, or the error that says it is gone, or neither.
type cacheEntry struct {
	host    *foreman.Host
	gone    error
	version cacheVersion
}

type cacheVersion uint64

// neverCached is the version for a request that could not know the host's id, such as a create.
const neverCached cacheVersion = 0

func (c *hostCache) get(id foreman.ID) cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[id]
}

// replace stores what next makes of the entry, if that still has the version sentAt. Otherwise it clears the entry.
func (c *hostCache) replace(id foreman.ID, sentAt cacheVersion, next func(cacheEntry) cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.entries[id]
	var entry cacheEntry
	if old.version == sentAt {
		entry = next(old)
	}
	entry.version = old.version + 1
	c.entries[id] = entry
}

// store caches a reply. A nil host clears the entry.
func (c *hostCache) store(id foreman.ID, sentAt cacheVersion, host *foreman.Host) {
	c.replace(id, sentAt, func(cacheEntry) cacheEntry { return cacheEntry{host: host} })
}

// edit replaces the cached host, if there is one, with a changed copy.
func (c *hostCache) edit(id foreman.ID, sentAt cacheVersion, change func(*foreman.Host) *foreman.Host) {
	c.replace(id, sentAt, func(old cacheEntry) cacheEntry {
		if old.host == nil {
			return cacheEntry{}
		}
		return cacheEntry{host: change(old.host)}
	})
}

// clear is for every write whose reply does not show its effect on the host.
func (c *hostCache) clear(id foreman.ID) { c.store(id, neverCached, nil) }
