package ipmi

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// fruReader returns size bytes of the inventory, or fewer where it ends.
type fruReader func(offset, size int) ([]byte, error)

// Offsets and lengths in an inventory count blocks of this many bytes.
const fruBlock = 8

// fruArea says where in an area of the inventory the identity is.
type fruArea struct {
	headerIndex int // the byte of the common header that holds the area's offset
	firstField  int // in bytes; the first two fields are the manufacturer and the model
	serialField int // in fields
}

var (
	productArea = fruArea{headerIndex: 4, firstField: 3, serialField: 4}
	boardArea   = fruArea{headerIndex: 3, firstField: 6, serialField: 2}
)

// readInventory describes the product, and falls back on the mainboard for what
// is missing. The chassis is left out, since several machines can share one.
//
// It reads only these areas and ignores checksums, where go-ipmi's parser needs
// the whole inventory and gives up on a fault in any part of it.
func readInventory(read fruReader) (power.Identity, error) {
	var identity power.Identity
	header, err := read(0, fruBlock)
	if err != nil || len(header) < fruBlock || header[0] != types.FRUFormatVersion {
		return identity, err
	}
	for _, area := range []fruArea{productArea, boardArea} {
		if identity.Manufacturer != "" && identity.Model != "" && identity.Serial != "" {
			break
		}
		fields, err := area.fields(read, header)
		if err != nil {
			return identity, err
		}
		identity.Manufacturer = cmp.Or(identity.Manufacturer, fields[0])
		identity.Model = cmp.Or(identity.Model, fields[1])
		identity.Serial = cmp.Or(identity.Serial, fields[area.serialField])
	}
	return identity, nil
}

// fields returns the fields up to the serial number. Those that are missing are empty.
func (a fruArea) fields(read fruReader, header []byte) ([]string, error) {
	const endOfFields, longestField = 0xc1, 64
	fields := make([]string, a.serialField+1)
	offset := int(header[a.headerIndex]) * fruBlock
	if offset == 0 {
		return fields, nil
	}
	start, err := read(offset, fruBlock)
	if err != nil || len(start) < fruBlock {
		return fields, err
	}
	data, err := read(offset, min(int(start[1])*fruBlock, fruBlock+len(fields)*longestField))
	if err != nil {
		return fields, err
	}
	position := a.firstField
	for index := range fields {
		if position >= len(data) || data[position] == endOfFields {
			break
		}
		kind := types.TypeLength(data[position])
		end := position + 1 + int(kind.Length())
		if end > len(data) {
			break
		}
		fields[index] = fieldText(kind, data[position+1:end])
		position = end
	}
	return fields, nil
}

// fieldText is empty for a field that is not printable.
func fieldText(kind types.TypeLength, raw []byte) string {
	latin1, err := kind.Chars(raw)
	if err != nil {
		return ""
	}
	var text strings.Builder
	for _, character := range latin1 {
		text.WriteRune(rune(character))
	}
	field := power.CleanField(strings.TrimRight(text.String(), "\u00ff\x00")) // erased memory reads 0xff
	if strings.ContainsFunc(field, unicode.IsControl) {
		return ""
	}
	return field
}
