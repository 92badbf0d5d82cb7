package record

import (
	"context"
	"fmt"
	"slices"
)

// lockLinks must be held during each write to a record. rewritten names the collections
// whose links the write is going to change by sending a whole list.
//
// Foreman takes a list of links only as a whole, so changing one link is a read and then a
// write. A write to a record on the other side of the list can add or remove a link too, and
// would be undone if it came in between. So each write shares the lock of its own collection,
// and a write of a list has the lock of the listed collection to itself.
//
// The locks cover one provider block in one run. Foreman has nothing that would cover other clients.
func (s store) lockLinks(ctx context.Context, rewritten ...string) (unlock func(), err error) {
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	// Every caller takes its locks in the same order, so none can deadlock.
	routes := slices.Sorted(slices.Values(append([]string{s.Route}, rewritten...)))
	for _, route := range slices.Compact(routes) {
		lock := s.provider.LinkLocks.RLock
		if slices.Contains(rewritten, route) {
			lock = s.provider.LinkLocks.Lock
		}
		release, err := lock(ctx, route)
		if err != nil {
			unlock()
			return nil, fmt.Errorf("nothing was sent, because another write that involves %s was still running: %w", route, err)
		}
		held = append(held, release)
	}
	return unlock, nil
}

// changedLinkRoutes lists the collections to which a change adds or removes links.
func (k *Kind) changedLinkRoutes(c change) (routes []string) {
	for _, f := range k.Fields {
		if links, is := f.(*LinksField); is && !links.equal(c.prior[links.name], c.planned[links.name]) {
			routes = append(routes, links.route)
		}
	}
	return routes
}
