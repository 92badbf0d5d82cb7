package record

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// The tests' kinds have the shapes of the catalog's, with one field of each type.
var (
	hypervisor = Declare(Kind{Name: "hypervisor", Noun: "hypervisor", Route: "hypervisors", Wrapper: "hypervisor", Fields: []Field{
		String("name", "").Required(),
		Links("group_ids", "groups", ""),
	}})
	group = Declare(Kind{Name: "group", Noun: "group", Route: "groups", Wrapper: "group", Fields: []Field{
		String("name", "").Required(),
		String("title", "").ReadOnly().DerivedFrom("name", "parent_id"),
		Reference("parent_id", ""),
		Reference("domain_id", "").ComputedByOldProvider(),
		String("description", ""),
		String("family", "").ComputedKeepOnRemove().DerivedFrom("name"),
		Choice("protocol", "", "IPv4", "IPv6").RequiresReplace(),
		Int("mtu", "").Default(1500),
		Bool("admin", ""),
		IPAddress("gateway", ""),
		URL("url", ""),
		String("cacert", "").NotReturned(),
		String("audit_comment", "").NotReturned().SentOnlyWith("description"),
		Reference("environment_id", "").SentInside("puppet_attributes"),
		Secret("password_wo", "password", "").Clearable(),
		Links("hypervisor_ids", "hypervisors", ""),
		Links("hostgroup_ids", "hostgroups", "").ViaJoinRecords("combinations", "hostgroup_id"),
		Parameters(),
		VMAttributes("compute_attributes", ""),
	}})
	image = Declare(Kind{
		Name: "image", Noun: "image", Route: "images", Wrapper: "image",
		Owners: []Owner{{Attribute: "hypervisor_id", Kind: hypervisor}},
		Fields: []Field{String("name", "").Required()},
	})
)

// valuesFrom reads the members of a JSON object as a state. The other attributes are null, and those in unknown are unknown.
func valuesFrom(t *testing.T, k *Kind, members string, unknown ...string) Values {
	t.Helper()
	objectType := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
	for _, f := range k.Fields {
		objectType.AttributeTypes[f.spec().name] = f.valueType()
	}
	whole, err := tftypes.ValueFromJSONWithOpts([]byte("{"+members+"}"), objectType, tftypes.ValueFromJSONOpts{})
	if err != nil {
		t.Fatal(err)
	}
	values := valuesOf(whole)
	for _, name := range unknown {
		values[name] = tftypes.NewValue(k.field(name).valueType(), tftypes.UnknownValue)
	}
	return values
}

func recordFrom(t *testing.T, members string) (record foreman.Record) {
	t.Helper()
	if err := json.Unmarshal([]byte("{"+members+"}"), &record); err != nil {
		t.Fatal(err)
	}
	return record
}

func expectValues(t *testing.T, got, want Values) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for name := range all {
		if !got[name].Equal(want[name]) {
			t.Errorf("%s is %s, want %s", name, got[name], want[name])
		}
	}
}
