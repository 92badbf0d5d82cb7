package redfish

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

var (
	errNoEventLog = fmt.Errorf("%w: it shows no event log", power.ErrUnsupported)

	skipOption = regexp.MustCompile(`((?:\$|%24)skip=)\d+`)
	// The first names are those of IPMI's Boot Error sensor, which BMCs keep in Redfish.
	bootFailure = regexp.MustCompile(`(?i)^boot error|no bootable|non-bootable|PXE server not found|invalid boot sector|no boot device`)
)

type logService struct {
	transport.Resource
	Entries common.Link
}

type logPage struct {
	transport.Resource
	Members []logEntry
	Count   int    `json:"Members@odata.count"`
	Next    string `json:"Members@odata.nextLink"`
}

type logEntry struct {
	transport.Resource
	ID                                                transport.Field `json:"Id"`
	Created, Message, Severity, SensorType, EntryCode transport.Field
}

// id also serves for an entry that is only a link.
func (e logEntry) id() string { return cmp.Or(e.ID.Text, path.Base(pathOf(e.Self))) }

// byAge compares ids as numbers, since times can be missing or wrong. Other ids keep their order.
func byAge(a, b logEntry) int {
	first, errFirst := strconv.ParseUint(a.id(), 10, 64)
	second, errSecond := strconv.ParseUint(b.id(), 10, 64)
	if errFirst != nil || errSecond != nil {
		return 0
	}
	return cmp.Compare(first, second)
}

func isNewestFirst(entries []logEntry) bool {
	return !slices.IsSortedFunc(entries, byAge) && slices.IsSortedFunc(entries, func(a, b logEntry) int { return byAge(b, a) })
}

func (c *controller) RecentEvents(ctx context.Context, limit int) ([]power.Event, error) {
	link, err := c.findEventLog(ctx)
	if transport.IsUnavailable(err) {
		return nil, errNoEventLog
	} else if err != nil {
		return nil, err
	}
	entries, err := c.newestEntries(ctx, link, limit)
	if err != nil {
		return nil, err
	}
	var events []power.Event
	for _, entry := range entries {
		if !entry.ID.Present && !entry.Message.Present {
			if err := c.client.Get(ctx, entry.Self, &entry); err != nil {
				return nil, err
			}
		}
		events = append(events, c.eventOf(entry))
	}
	return events, nil
}

// findEventLog returns the link to the entries of the hardware's log. It goes by name, since the audit
// logs beside it have the same type: the manager's Log1, for one, is Supermicro's record of logins.
func (c *controller) findEventLog(ctx context.Context) (string, error) {
	current, err := c.knownSystem(ctx)
	if err != nil {
		return "", err
	}
	own, err := c.client.Members(ctx, current.LogServices.String())
	if err != nil && !transport.IsUnavailable(err) {
		return "", err
	}
	if link, err := c.entriesOf(ctx, own, "SEL", "IML", "PlatformLog", "Log1"); link != "" || err != nil {
		return link, err
	}
	bmc, err := c.readManager(ctx, current)
	if err != nil {
		return "", err
	}
	// The log of a BMC with several machines has the events of all.
	if len(bmc.Links.ManagerForServers) <= 1 {
		managers, err := c.client.Members(ctx, bmc.LogServices.String())
		if err != nil && !transport.IsUnavailable(err) {
			return "", err
		}
		if link, err := c.entriesOf(ctx, managers, "SEL"); link != "" || err != nil {
			return link, err
		}
	}
	if link, err := c.entriesOf(ctx, own, "EventLog"); link != "" || err != nil {
		return link, err
	}
	return "", errNoEventLog
}

// entriesOf returns the link to the entries of the first of the named services that has one, or "".
func (c *controller) entriesOf(ctx context.Context, services []string, names ...string) (string, error) {
	for _, name := range names {
		at := slices.IndexFunc(services, func(link string) bool { return strings.EqualFold(path.Base(pathOf(link)), name) })
		if at < 0 {
			continue
		}
		var service logService
		if err := c.client.Get(ctx, services[at], &service); err != nil || service.Entries != "" {
			return service.Entries.String(), err
		}
	}
	return "", nil
}

// newestEntries reads as few pages as it can. Dell lists the newest entry first, and the others the oldest.
func (c *controller) newestEntries(ctx context.Context, link string, limit int) ([]logEntry, error) {
	var entries []logEntry
	for pages := 0; link != ""; pages++ {
		if pages == transport.MaxMembers {
			return nil, fmt.Errorf("its event log has more than %d pages", transport.MaxMembers)
		}
		var page logPage
		if err := c.client.Get(ctx, link, &page); err != nil {
			return nil, err
		}
		entries = append(entries, page.Members...)
		link = page.Next
		switch {
		case len(entries) < 2:
		case len(entries) >= limit && isNewestFirst(entries):
			link = ""
		case pages == 0 && page.Count-limit > len(entries) && slices.IsSortedFunc(entries, byAge):
			link = skipOption.ReplaceAllString(link, "${1}"+strconv.Itoa(page.Count-limit))
		}
	}
	slices.SortStableFunc(entries, byAge)
	return entries[max(0, len(entries)-limit):], nil
}

func (c *controller) eventOf(entry logEntry) power.Event {
	// AMI's messages are only the event's bytes, so the sensor's type is all that can be understood.
	message := entry.Message.Text
	if sensor := entry.SensorType.Text; !strings.Contains(strings.ToLower(message), strings.ToLower(sensor)) {
		message = sensor + ": " + message
	}
	event := power.Event{ID: c.client.Quote(entry.id()), Message: c.client.Quote(message)}
	if created, err := time.Parse(time.RFC3339, entry.Created.Text); err == nil && created.Year() > 1970 && created.Year() < 9999 {
		event.Time = created.UTC()
	}
	switch lower := strings.ToLower(message); {
	case entry.EntryCode.Text == "Deassert":
		event.Message += " (deasserted)"
	case bootFailure.MatchString(message):
		event.Kind = power.EventBootFailed
	case strings.Contains(lower, "c: boot completed"):
		event.Kind = power.EventDiskBoot
	case strings.Contains(lower, "pxe boot completed"):
		event.Kind = power.EventNetworkBoot
	case entry.Severity.Text == "Critical":
		event.Kind = power.EventFault
	}
	return event
}
