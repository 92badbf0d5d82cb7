package host

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

const (
	defaultBondMode    = "balance-rr"
	defaultBMCProvider = "IPMI"
)

// interfaceMap holds a host's interfaces by identifier.
type interfaceMap = map[string]nicattr.Values

func interfaceFieldPath(identifier string, f *nicattr.Field) path.Path {
	return hostattr.InterfacePath(identifier).AtName(f.Name)
}

// findInterface prefers the interface with the id in state, because facts can give two interfaces the same identifier.
func findInterface(host *foreman.Host, identifier string, state nicattr.Values) *foreman.Interface {
	return cmp.Or(
		host.FindInterface(func(nic foreman.Interface) bool {
			return nic.Identifier == identifier && nic.ID == state.ID(nicattr.ID)
		}),
		host.FindInterface(func(nic foreman.Interface) bool { return nic.Identifier == identifier }),
	)
}

// interfaceFromConfig is the interface that a configuration describes, with the defaults of a new one.
func interfaceFromConfig(config nicattr.Values) foreman.Interface {
	nic := foreman.Interface{Managed: true}
	nicattr.Table.Overlay(&nic, config, config, nil, func(*nicattr.Field) bool { return false })
	nic.Type = cmp.Or(nic.Type, foreman.TypeInterface)
	nic.Virtual = nic.Virtual || nic.AttachedTo != "" || nic.Type == foreman.TypeBond || nic.Type == foreman.TypeBridge
	return nic
}

// isKnownPhysical reports whether an interface is a physical NIC, whatever its unknown values turn out to be.
func isKnownPhysical(config nicattr.Values) bool {
	return !slices.ContainsFunc(nicattr.Table.With(field.DecidesPhysical), config.IsUnknown) && interfaceFromConfig(config).Physical()
}

func mayBeTrue(config nicattr.Values, f *nicattr.Field) bool {
	return config.Bool(f) || config.IsUnknown(f)
}

// mayHavePrimary reports whether a configuration sets primary = true on some interface, or may.
func mayHavePrimary(config interfaceMap) bool {
	for _, nic := range config {
		if mayBeTrue(nic, nicattr.Primary) {
			return true
		}
	}
	return false
}
