package ipmibmc

import (
	"cmp"
	"encoding/binary"

	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/lab/machine"
)

const (
	firstRecord = 0x0000
	lastRecord  = 0xffff
)

// SELRecord is an entry as the event log stores it, from the record type on.
func SELRecord(entry machine.SELEntry) []byte {
	const systemEvent, fromBIOS, revision, sensorNumber, sensorSpecific, unspecified = 0x02, 0x01, 0x04, 0x01, 0x6f, 0xff
	record := binary.LittleEndian.AppendUint32([]byte{systemEvent}, uint32(entry.Time.Unix()))
	return append(record, fromBIOS, 0, revision, entry.SensorType, sensorNumber, sensorSpecific, entry.Offset, unspecified, unspecified)
}

// selEntry answers Get SEL Entry, for whole records only.
func (b *BMC) selEntry(request []byte) ([]byte, types.CompletionCode) {
	const requestLength = 6
	switch {
	case b.config.Quirks.NoSEL:
		return nil, types.CodeInvalidCommand
	case len(request) != requestLength:
		return nil, types.CodeRequestDataLengthInvalid
	}
	entries := b.machine.Load().SEL()
	step := cmp.Or(b.config.Quirks.SELIDStep, 1)
	id := int(binary.LittleEndian.Uint16(request[2:]))
	switch id {
	case firstRecord:
		id = step
	case lastRecord:
		id = len(entries) * step
	}
	number := id / step
	if id%step != 0 || number < 1 || number > len(entries) {
		return nil, types.CodeRequestedDataNotPresent
	}
	next := id + step
	if number == len(entries) {
		next = lastRecord
	}
	reply := binary.LittleEndian.AppendUint16(nil, uint16(next))
	reply = binary.LittleEndian.AppendUint16(reply, uint16(id))
	return append(reply, SELRecord(entries[number-1])...), types.CodeOK
}
