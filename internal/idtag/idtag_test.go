package idtag

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"
)

func objectWith(id cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"id": id, "name": cty.StringVal("node"), "comment": cty.NullVal(cty.String)})
}

func encode(t *testing.T, id cty.Value) []byte {
	t.Helper()
	encoded, err := ctymsgpack.Marshal(objectWith(id), objectWith(id).Type())
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestOnlyAnUnchangedIDKeepsItsTag(t *testing.T) {
	unknown, tag := cty.UnknownVal(cty.Number), New()
	written, err := Write(encode(t, unknown), "id", tag)
	if err != nil {
		t.Fatal(err)
	}
	object, err := ctymsgpack.Unmarshal(written, objectWith(unknown).Type())
	if err != nil || !object.GetAttr("comment").IsNull() || object.GetAttr("name").AsString() != "node" {
		t.Fatalf("the object became %#v (%v)", object, err)
	}
	id := object.GetAttr("id")
	if got := Read(encode(t, id), "id"); got != tag {
		t.Errorf("read %d, want %d", got, tag)
	}
	for _, real := range []int64{1, 1 << 40} {
		if includes := id.Range().Includes(cty.NumberIntVal(real)); includes.IsKnown() && includes.False() {
			t.Errorf("the range leaves out %d", real)
		}
	}

	lower, _ := (tag + 1).bounds()
	_, upper := tag.bounds()
	for name, value := range map[string]cty.Value{
		"a known id": cty.NumberIntVal(7), "null": cty.NullVal(cty.Number), "a plain unknown": unknown,
		"a sum":            id.Add(cty.NumberIntVal(1)),
		"one of two hosts": unknown.Refine().NumberRangeInclusive(cty.NumberIntVal(lower), cty.NumberIntVal(upper)).NewValue(),
	} {
		if got := Read(encode(t, value), "id"); got != 0 {
			t.Errorf("%s has the tag %d", name, got)
		}
	}
}
