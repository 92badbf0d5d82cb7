package ipmi

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

const (
	// These ids stand for the ends of the log. As the id of the next record, lastRecord means that there is none.
	firstRecord uint16 = 0x0000
	lastRecord  uint16 = 0xffff
	wholeRecord        = 0xff
	// A time up to this counts the seconds since the BMC started, and noTime is none at all.
	maxRelativeTime = 0x20000000
	noTime          = 0xffffffff

	// The offsets of the Base OS Boot sensor.
	diskBootCompleted = 1
	pxeBootCompleted  = 2
)

var _ power.EventLogReader = (*controller)(nil)

// selRecord is an entry of the System Event Log, which is a list that is linked forwards only.
type selRecord struct {
	*types.SEL
	next uint16
}

// selReader returns the record with an id. Its error has CodeRequestedDataNotPresent if there is none.
type selReader func(id uint16) (selRecord, error)

func (c *controller) RecentEvents(ctx context.Context, limit int) ([]power.Event, error) {
	records, err := newestRecords(func(id uint16) (selRecord, error) {
		var response storage.GetSELEntryResponse
		if err := c.read(ctx, &storage.GetSELEntryRequest{RecordID: id, ReadBytes: wholeRecord}, &response); err != nil {
			return selRecord{}, err
		}
		record, err := types.ParseSEL(response.Data)
		if err != nil {
			return selRecord{}, fmt.Errorf("an entry of the event log is malformed: %w", err)
		}
		return selRecord{record, response.NextRecordID}, nil
	}, limit)
	var events []power.Event
	for _, record := range records {
		events = append(events, eventOf(record.SEL))
	}
	return events, err
}

// newestRecords counts down from the last id, since most BMCs number their records in a row and a log
// can have thousands. Where that fails, it reads the whole log.
func newestRecords(read selReader, limit int) ([]selRecord, error) {
	last, err := read(lastRecord)
	if hasCode(err, types.CodeRequestedDataNotPresent) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	records := []selRecord{last}
	for len(records) < limit {
		oldest := records[0].RecordID
		previous, err := read(oldest - 1)
		switch {
		case err != nil && !hasCode(err, types.CodeRequestedDataNotPresent):
			return nil, err
		case err != nil || previous.next != oldest:
			return withEarlierRecords(read, records, limit)
		}
		records = slices.Insert(records, 0, previous)
	}
	return records, nil
}

// withEarlierRecords reads from the start of the log up to the newest records, which are known.
func withEarlierRecords(read selReader, newest []selRecord, limit int) ([]selRecord, error) {
	var records []selRecord
	seen := map[uint16]bool{}
	for id := firstRecord; id != lastRecord && !seen[id]; {
		seen[id] = true
		record, err := read(id)
		if err != nil {
			return nil, err
		}
		if record.RecordID == newest[0].RecordID {
			break
		}
		records = append(records, record)
		id = record.next
	}
	records = append(records, newest...)
	return records[max(0, len(records)-limit):], nil
}

func eventOf(record *types.SEL) power.Event {
	event := power.Event{ID: strconv.Itoa(int(record.RecordID))}
	entry := record.Standard
	if entry == nil {
		event.Message = fmt.Sprintf("Vendor's own record of type %#02x", uint8(record.RecordType))
		return event
	}
	if seconds := entry.Timestamp.Unix(); seconds > maxRelativeTime && seconds != noTime {
		event.Time = entry.Timestamp.UTC()
	}
	what := entry.EventString()
	if what == "" {
		what = fmt.Sprintf("event type %#02x, data %02x%02x%02x",
			uint8(entry.EventReadingType), entry.EventData.EventData1, entry.EventData.EventData2, entry.EventData.EventData3)
	}
	event.Message = fmt.Sprintf("%s #%#02x: %s", entry.SensorType, uint8(entry.SensorNumber), what)

	isSpecific := entry.EventReadingType == types.EventReadingTypeSensorSpecific
	isBoot := isSpecific && entry.SensorType == types.SensorTypeBaseOSBootInstallationStatus
	switch offset := entry.EventData.EventReadingOffset(); {
	case entry.EventDir == types.EventDirDeassertion:
		event.Message += " (deasserted)"
	case isSpecific && entry.SensorType == types.SensorTypeBootError:
		event.Kind = power.EventBootFailed
	case isBoot && offset == diskBootCompleted:
		event.Kind = power.EventDiskBoot
	case isBoot && offset == pxeBootCompleted:
		event.Kind = power.EventNetworkBoot
	case !isBoot && entry.EventSeverity() == types.EventSeverityCritical:
		event.Kind = power.EventFault
	}
	return event
}
