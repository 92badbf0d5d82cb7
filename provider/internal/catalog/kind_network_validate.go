package catalog

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/record"
)

func validateSubnet(config record.Values, diags *diag.Diagnostics) {
	length, sized := validateSubnetSize(config, diags)
	if config["from"].IsKnown() && config["to"].IsKnown() && config.IsFilledIn("from") != config.IsFilledIn("to") {
		diags.AddAttributeError(path.Root("from"), "Incomplete address range", "Set both from and to, or neither.")
	}
	network, known := addressIn(config, "network")
	if !known {
		return
	}
	validateSubnetProtocol(config, network, diags)
	validateSubnetLimits(config, network, length, diags)
	if sized && network.Is4() && (length == 0 || length == 32) {
		diags.AddAttributeError(path.Root("network"), "Invalid subnet size", "Foreman requires a prefix length from 1 to 31 for IPv4.")
	}
	if prefix, err := network.Prefix(length); sized && err == nil {
		validateSubnetRange(config, prefix, diags)
	} else if sized && config.IsSet("cidr") {
		diags.AddAttributeError(path.Root("cidr"), "Invalid cidr", fmt.Sprintf("The prefix length of this network can be at most %d.", network.BitLen()))
	}
}

func addressIn(config record.Values, name string) (netip.Addr, bool) {
	return record.ParseIP(config.Text(name))
}

// checkSubnetSize returns the prefix length, if it is known.
func validateSubnetSize(config record.Values, diags *diag.Diagnostics) (length int, known bool) {
	if config["mask"].IsNull() && config["cidr"].IsNull() {
		diags.AddAttributeError(path.Root("mask"), "Missing subnet size", "Set mask or cidr.")
	}
	cidr := int(config.Int("cidr"))
	mask, hasMask := addressIn(config, "mask")
	if !hasMask {
		return cidr, config.IsSet("cidr")
	}
	length, bits := net.IPMask(mask.AsSlice()).Size()
	if bits == 0 {
		diags.AddAttributeError(path.Root("mask"), "Invalid mask", "Write a mask such as 255.255.255.0, or set cidr in its place.")
	} else if config.IsSet("cidr") && cidr != length {
		diags.AddAttributeError(path.Root("cidr"), "mask and cidr disagree",
			fmt.Sprintf("The mask has a prefix length of %d. Remove one of them.", length))
	}
	return length, bits != 0
}

func validateSubnetProtocol(config record.Values, network netip.Addr, diags *diag.Diagnostics) {
	protocol := "IPv6"
	if network.Is4() {
		protocol = "IPv4"
	}
	reject := func(name string) {
		diags.AddAttributeError(path.Root(name), name+" and network disagree", "The network is "+protocol+", so "+name+" must be too.")
	}
	if declared := strings.TrimSpace(config.Text("network_type")); declared != "" && !strings.EqualFold(declared, protocol) {
		reject("network_type")
	}
	for _, name := range []string{"mask", "gateway", "dns_primary", "dns_secondary"} {
		if other, known := addressIn(config, name); known && other.Is4() != network.Is4() {
			reject(name)
		}
	}
}

// validateSubnetLimits has the rules that differ between the protocols. A length of zero may be an unknown one.
func validateSubnetLimits(config record.Values, network netip.Addr, length int, diags *diag.Diagnostics) {
	reject := func(name, detail string) { diags.AddAttributeError(path.Root(name), "Invalid "+name, detail) }
	switch ipam := strings.ToLower(strings.TrimSpace(config.Text("ipam"))); {
	case network.Is4() && ipam == "eui-64":
		reject("ipam", "EUI-64 is for IPv6. Choose DHCP, Internal DB, Random DB, External IPAM or None.")
	case network.Is6() && (ipam == "dhcp" || ipam == "random db"):
		reject("ipam", "Foreman has that mode only for IPv4. Choose EUI-64, Internal DB, External IPAM or None.")
	case ipam == "eui-64" && length > 64:
		reject("ipam", "EUI-64 needs a prefix length of at most 64. Choose Internal DB, or a larger network.")
	}
	switch mtu := config.Int("mtu"); {
	case network.Is4() && mtu > 65536:
		reject("mtu", "Foreman allows at most 65536 for IPv4.")
	case network.Is6() && config.IsSet("mtu") && mtu < 1280:
		reject("mtu", "IPv6 needs at least 1280.")
	}
}

func validateSubnetRange(config record.Values, network netip.Prefix, diags *diag.Diagnostics) {
	for _, name := range []string{"from", "to"} {
		if end, known := addressIn(config, name); known && !network.Contains(end) {
			diags.AddAttributeError(path.Root(name), "Address range outside the subnet", "Write an address in "+network.String()+".")
			return
		}
	}
	from, hasFrom := addressIn(config, "from")
	if to, hasTo := addressIn(config, "to"); hasFrom && hasTo && to.Less(from) {
		diags.AddAttributeError(path.Root("from"), "Reversed address range", "Swap from and to.")
	}
}
