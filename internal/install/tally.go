package install

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"terraform-provider-foreman/foreman"
)

// tally counts the hosts that one limit of a run applies to. The zero value is ready for use.
type tally struct {
	mu    sync.Mutex
	names map[hostKey]string
}

// admit counts a host once, unless that would exceed the limit, which may be nil.
// For a host that it refuses, it returns a clause that names those that it has counted.
func (t *tally) admit(host *foreman.Host, limit *int) (others string, admitted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := keyOfHost(host.ID, host.Name)
	if _, counted := t.names[key]; counted || limit == nil {
		return "", true
	}
	if len(t.names) >= *limit {
		if len(t.names) > 0 {
			others = ", besides " + strings.Join(slices.Sorted(maps.Values(t.names)), ", ")
		}
		return others, false
	}
	if t.names == nil {
		t.names = map[hostKey]string{}
	}
	t.names[key] = host.Name
	return "", true
}
