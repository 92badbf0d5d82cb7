package record

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// LinkedIDs returns the ids of the records that a record lists under a key, in order.
func LinkedIDs(record foreman.Record, listKey string) []foreman.ID {
	return idsIn(record, listKey, "id")
}

// Without returns a copy of ids that lacks the unwanted ones.
func Without[ID comparable](ids, unwanted []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return slices.Contains(unwanted, id) })
}

func idsIn(record foreman.Record, listKey, idKey string) (ids []foreman.ID) {
	for _, row := range foreman.Member[[]foreman.Record](record, listKey) {
		if id := foreman.Member[foreman.ID](row, idKey); id != 0 {
			ids = append(ids, id)
		}
	}
	return sortedUnique(ids)
}

func idsOf(set tftypes.Value) (ids []foreman.ID) {
	for _, element := range elementsOf(set) {
		ids = append(ids, foreman.ID(goValue[int64](element)))
	}
	return sortedUnique(ids)
}

func idSet(ids []foreman.ID) tftypes.Value {
	elements := []tftypes.Value{}
	for _, id := range ids {
		elements = append(elements, valueOf(int64(id)))
	}
	return tftypes.NewValue(idSetType, elements)
}

func sortedUnique(ids []foreman.ID) []foreman.ID {
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
