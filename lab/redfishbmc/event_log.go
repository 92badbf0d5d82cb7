package redfishbmc

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

const logPageSize = 50

// eventLog adds an empty log, whose entries syncFirmware fills in, and returns the link to the log services.
func (b builder) eventLog(system string) object {
	at := system + "/LogServices"
	return b.collection(at, b.add(at+"/SEL", object{"LogEntryType": "SEL", "Entries": b.collection(at + "/SEL/Entries")}))
}

// syncFirmware brings the built-in tree up to date with each machine's boot progress and event log.
// The entries are listed whole, as every captured BMC lists them, and from the request's $skip on.
func (b *BMC) syncFirmware(r request) {
	for _, system := range b.systems {
		if !b.quirks.NoBootProgress {
			system.resource["BootProgress"] = map[string]any{"LastState": string(system.machine.BootProgress())}
		}
		at := system.path + "/LogServices/SEL/Entries"
		if r.path != at || b.quirks.NoEventLog {
			continue
		}
		members := []any{}
		for index, entry := range system.machine.SEL() {
			id := strconv.Itoa(index + 1)
			members = append(members, map[string]any{
				"@odata.id": at + "/" + id, "Id": id, "EntryType": "SEL", "EntryCode": "Assert", "Created": entry.Time.Format(time.RFC3339),
				"SensorType": entry.Sensor, "Message": entry.Message, "Severity": entry.Severity,
			})
		}
		if b.quirks.NewestEventFirst {
			slices.Reverse(members)
		}
		collection := b.resources[at]
		collection["Members@odata.count"] = len(members)
		delete(collection, "Members@odata.nextLink")
		// PagedMembers has smaller pages still.
		if !b.quirks.PagedMembers {
			skip, _ := strconv.Atoi(r.URL.Query().Get("$skip"))
			members = members[min(max(skip, 0), len(members)):]
			if len(members) > logPageSize {
				members = members[:logPageSize]
				collection["Members@odata.nextLink"] = fmt.Sprintf("%s?$skip=%d", r.URL.Path, skip+logPageSize)
			}
		}
		collection["Members"] = members
	}
}
