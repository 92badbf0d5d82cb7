package install

import (
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

const (
	// markWithin is the longest that reading the event log may delay a power-on.
	markWithin = 3 * time.Second
	// maxNewEvents is how many entries are searched for a cause.
	maxNewEvents = 40
)

// eventMarks has, for each build that this run has started, the last entry of the BMC's event log before the
// power-on. That of an empty log is zero. Times cannot serve, since a BMC's clock may be years out.
type eventMarks struct {
	mu      sync.Mutex
	byBuild map[string]power.Event
}

func (m *eventMarks) set(buildID string, mark power.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byBuild == nil {
		m.byBuild = map[string]power.Event{}
	}
	m.byBuild[buildID] = mark
}

func (m *eventMarks) get(buildID string) (power.Event, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	mark, found := m.byBuild[buildID]
	return mark, found
}

// noteEventLog remembers where the event log stands before the power-on. It never fails an install.
func (op *operation) noteEventLog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, markWithin)
	defer cancel()
	events, err := op.machine.RecentEvents(ctx, 1)
	if err != nil {
		return
	}
	var mark power.Event
	if len(events) > 0 {
		mark = events[0]
	}
	op.eventMarks.set(op.marker.BuildID, mark)
}

// eventLog is the end of a BMC's event log.
type eventLog struct {
	entries []power.Event
	// sincePowerOn is false if the entries may be older than the install.
	sincePowerOn bool
	err          error
}

func (in *Installer) readEventLog(ctx context.Context, opened *machine.Machine, buildID string) eventLog {
	mark, marked := in.eventMarks.get(buildID)
	if !marked {
		entries, err := opened.RecentEvents(ctx, shownEvents)
		return eventLog{entries: entries, err: err}
	}
	entries, err := opened.RecentEvents(ctx, maxNewEvents)
	// If the mark is not among them, the log has been cleared or has grown by more, and all are new.
	at := slices.IndexFunc(entries, func(entry power.Event) bool { return entry.ID == mark.ID && entry.Message == mark.Message })
	return eventLog{entries: entries[at+1:], sincePowerOn: true, err: err}
}

// last returns the newest entry since the power-on that has one of the kinds, or a zero one.
func (l eventLog) last(kinds ...power.EventKind) power.Event {
	for _, entry := range slices.Backward(l.entries) {
		if l.sincePowerOn && slices.Contains(kinds, entry.Kind) {
			return entry
		}
	}
	return power.Event{}
}
