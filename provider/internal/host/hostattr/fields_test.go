package hostattr

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func sample(valueType attr.Type) attr.Value {
	switch valueType.(type) {
	case basetypes.Int64Type:
		return types.Int64Value(7)
	case basetypes.BoolType:
		return types.BoolValue(true)
	case basetypes.SetType:
		return field.IDSetValue([]foreman.ID{7})
	case basetypes.ListType:
		return field.WordListValue([]string{"eth0"})
	}
	return types.StringValue("bond")
}

// checkTable catches the mistakes that a copied declaration invites. notSent are the arguments that only check a value, or have their own request body.
func checkTable[Record foreman.Host | foreman.Interface](t *testing.T, table field.Table[Record], notSent ...*field.Field[Record]) {
	t.Helper()
	if len(table.Attributes()) != len(table) {
		t.Errorf("a name is declared twice: %v", table.Names())
	}
	for _, f := range table {
		if f.Schema.GetMarkdownDescription() == "" && f.Name != Timeouts.Name {
			t.Errorf("%s has no description", f.Name)
		}
		if f.Schema.IsWriteOnly() && !slices.Contains(table, f.Version) {
			t.Errorf("%s is write-only, and has no version in the table", f.Name)
		}
	}
	writers := map[string]string{}
	for _, f := range table.Mapped() {
		if f.Mode == shared.ReadOnly {
			continue
		}
		var blank, record Record
		f.Set(&record, sample(f.Type))
		if got := f.Get(&record); !got.Equal(sample(f.Type)) {
			t.Errorf("%s reads back as %s", f.Name, got)
		}
		sent := foreman.ChangedFields(blank, record)
		if len(sent) != 1 && !slices.Contains(notSent, f) {
			t.Errorf("%s sends %v: its member of the client's struct needs a write tag", f.Name, sent)
		}
		for key := range sent {
			if writers[key] != "" {
				t.Errorf("%s and %s both send %s", writers[key], f.Name, key)
			}
			writers[key] = f.Name
		}
		f.Set(&record, nil)
		if !reflect.DeepEqual(record, blank) {
			t.Errorf("%s cannot be cleared", f.Name)
		}
	}
}

func TestEachHostFieldMapsToItsOwnMember(t *testing.T) {
	checkTable(t, Table, Table.With(field.OnlyIfConfigured)...)
}

func TestEachInterfaceFieldMapsToItsOwnMember(t *testing.T) {
	checkTable(t, nicattr.Table, nicattr.MTU)
}

func TestFlagsAreConsistent(t *testing.T) {
	const inherited = field.RefilledFromGroup | field.CopiedFromGroup | field.DefaultFromGroup | field.ShownFromGroup
	mapped := Table.Mapped()
	for _, f := range Table {
		kind := f.Flags & inherited
		for rule, broken := range map[string]bool{
			"has two kinds of inheritance":                         kind&(kind-1) != 0,
			"is inherited, so it must be computed":                 kind != 0 && !f.Mode.IsComputed(),
			"has a flag that only a mapped field can have":         (f.Is(inherited|field.ForcesReplacement) || f.Plugin != nil) && !slices.Contains(mapped, f),
			"is set at install time, so it forces replacement":     f.Is(field.InstallTime) && !f.Is(field.ForcesReplacement),
			"forces replacement, so a removal must not reset it":   f.Is(field.ForcesReplacement) && f.Mode != shared.ComputedKeepOnRemove,
			"needs the stored host, so it is not self-contained":   f.Is(field.SelfContained) && f.Is(field.ForcesReplacement|field.SharedWithPrimary),
			"differs in name or type from the primary interface's": f.OnPrimary != nil && (f.OnPrimary.Name != f.Name || !f.OnPrimary.Type.Equal(f.Type)),
		} {
			if broken {
				t.Errorf("%s %s", f.Name, rule)
			}
		}
	}
}

// A field that joins this list can erase a VM, so it should not join by accident.
func TestOnlyTheseFieldsForceReplacement(t *testing.T) {
	if got := Table.With(field.ForcesReplacement); !slices.Equal(got, field.Table[foreman.Host]{ComputeResourceID, UUID, ImageID, ProvisionMethod}) {
		t.Errorf("got %v", got.Names())
	}
}

func TestSetInterfacesKeepsNullAndUnknown(t *testing.T) {
	for _, members := range []string{``, `"interfaces": {}`, `"interfaces": "?"`, `"interfaces": {"a": "?", "b": {"mtu": 9000}}`} {
		values, original := fieldtest.Parse(t, Table, members), fieldtest.Parse(t, Table, members)
		SetInterfaces(values, InterfacesOf(values))
		if values.Changed(original, Interfaces) {
			t.Errorf("{%s} became %s", members, values[Interfaces])
		}
	}
}
