// Package idtag tells a resource which new host its unknown host_id stands for.
//
// Terraform does not say where an unknown value comes from. But since version 1.6 it passes on the range
// that a provider gives for one. So a new host's id is planned with a range that is true of every id, and
// that differs from host to host. The plugin libraries drop ranges, so the server reads and writes them.
package idtag

import (
	"context"
	"math/rand/v2"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"
)

// Tag names one new host of one plan. Zero is no tag.
type Tag int64

// New returns a random tag, so that it means nothing to the process of another provider block.
func New() Tag { return Tag(1 + rand.Int64N(1<<48)) }

// bounds move at different rates, so that neither a sum nor the union of two ranges is the range of a tag.
func (t Tag) bounds() (lower, upper int64) { return -int64(t), 1<<53 - 2*int64(t) }

// Call holds the tags of one call that plans a resource.
type Call struct {
	// HostID is the tag of the configuration's host_id.
	HostID Tag
	// ID, if the resource sets it, goes on the id that it plans.
	ID Tag
}

type callKey struct{}

// With returns a context that has the call.
func With(ctx context.Context, call *Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// From returns the context's call, or one that nothing reads.
func From(ctx context.Context) *Call {
	if call, found := ctx.Value(callKey{}).(*Call); found {
		return call
	}
	return &Call{}
}

// Read returns the tag on an attribute of an object in Terraform's MessagePack encoding.
func Read(object []byte, attribute string) Tag {
	var members map[string]msgpack.RawMessage
	if msgpack.Unmarshal(object, &members) != nil {
		return 0
	}
	value, err := ctymsgpack.Unmarshal(members[attribute], cty.Number)
	if err != nil || value.IsKnown() {
		return 0
	}
	lowest, _ := value.Range().NumberLowerBound()
	highest, _ := value.Range().NumberUpperBound()
	if !lowest.IsKnown() || !highest.IsKnown() {
		return 0
	}
	lower, _ := lowest.AsBigFloat().Int64()
	upper, _ := highest.AsBigFloat().Int64()
	tag := Tag(-lower)
	if _, wanted := tag.bounds(); tag <= 0 || upper != wanted {
		return 0
	}
	return tag
}

// Write returns the object with the attribute as an unknown number that has the tag.
func Write(object []byte, attribute string, tag Tag) ([]byte, error) {
	var members map[string]msgpack.RawMessage
	if err := msgpack.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	lower, upper := tag.bounds()
	value := cty.UnknownVal(cty.Number).Refine().NumberRangeInclusive(cty.NumberIntVal(lower), cty.NumberIntVal(upper)).NewValue()
	encoded, err := ctymsgpack.Marshal(value, cty.Number)
	if err != nil {
		return nil, err
	}
	members[attribute] = encoded
	for name, member := range members {
		// The library decodes a null member to no bytes at all.
		if len(member) == 0 {
			members[name] = msgpack.RawMessage{msgpcode.Nil}
		}
	}
	return msgpack.Marshal(members)
}
