package hostattr

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// InterfacePath is the path of one entry of Interfaces.
func InterfacePath(identifier string) path.Path { return Interfaces.Path().AtMapKey(identifier) }

// InterfacesOf returns copies of a host's interfaces, by identifier.
func InterfacesOf(v Values) map[string]nicattr.Values {
	interfaces := map[string]nicattr.Values{}
	for identifier, value := range shared.ValueAs[types.Map](v[Interfaces]).Elements() {
		interfaces[identifier] = nicattr.Table.FromObject(shared.ValueAs[types.Object](value))
	}
	return interfaces
}

// SetInterfaces stores a host's interfaces. A null or unknown map stays so if there are none, and an unknown entry stays unknown.
func SetInterfaces(v Values, interfaces map[string]nicattr.Values) {
	if len(interfaces) == 0 && !v.IsSet(Interfaces) {
		return
	}
	before, attributeTypes := shared.ValueAs[types.Map](v[Interfaces]).Elements(), nicattr.Table.Types()
	elements := map[string]attr.Value{}
	for identifier, nic := range interfaces {
		if old := before[identifier]; old != nil && old.IsUnknown() {
			elements[identifier] = old
		} else {
			elements[identifier] = nic.Object(attributeTypes)
		}
	}
	v[Interfaces] = types.MapValueMust(types.ObjectType{AttrTypes: attributeTypes}, elements)
}
