package catalog

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

func checkSubnet(config values, diags *diag.Diagnostics) {
	length, sized := checkSubnetSize(config, diags)
	if from, to := config["from"], config["to"]; from.IsKnown() && to.IsKnown() && (native[string](from) == "") != (native[string](to) == "") {
		diags.AddAttributeError(path.Root("from"), "The range has only one end", "Set both from and to, or neither.")
	}
	network, known := addressIn(config, "network")
	if !known {
		return
	}
	checkSubnetProtocol(config, network, diags)
	if prefix, err := network.Prefix(length); sized && err == nil {
		checkSubnetRange(config, prefix, diags)
	} else if sized && isSet(config["cidr"]) {
		diags.AddAttributeError(path.Root("cidr"), "Invalid cidr", fmt.Sprintf("The prefix length of this network can be at most %d.", network.BitLen()))
	}
}

func addressIn(config values, name string) (netip.Addr, bool) {
	return parseAddress(native[string](config[name]))
}

// checkSubnetSize returns the prefix length, if it is known.
func checkSubnetSize(config values, diags *diag.Diagnostics) (length int, known bool) {
	if config["mask"].IsNull() && config["cidr"].IsNull() {
		diags.AddAttributeError(path.Root("mask"), "The subnet's size is not set", "Set mask or cidr.")
	}
	cidr := int(native[int64](config["cidr"]))
	mask, hasMask := addressIn(config, "mask")
	if !hasMask {
		return cidr, isSet(config["cidr"])
	}
	length, bits := net.IPMask(mask.AsSlice()).Size()
	if bits == 0 {
		diags.AddAttributeError(path.Root("mask"), "Invalid mask", "Write a mask such as 255.255.255.0, or set cidr in its place.")
	} else if isSet(config["cidr"]) && cidr != length {
		diags.AddAttributeError(path.Root("cidr"), "mask and cidr disagree", fmt.Sprintf("The mask stands for a prefix length of %d. Remove one of them.", length))
	}
	return length, bits != 0
}

func checkSubnetProtocol(config values, network netip.Addr, diags *diag.Diagnostics) {
	protocol := "IPv6"
	if network.Is4() {
		protocol = "IPv4"
	}
	refuse := func(name string) {
		diags.AddAttributeError(path.Root(name), name+" and network disagree", "The network is "+protocol+", so "+name+" must be too.")
	}
	if declared := strings.TrimSpace(native[string](config["network_type"])); declared != "" && !strings.EqualFold(declared, protocol) {
		refuse("network_type")
	}
	for _, name := range []string{"mask", "gateway", "dns_primary", "dns_secondary"} {
		if other, known := addressIn(config, name); known && other.Is4() != network.Is4() {
			refuse(name)
		}
	}
}

func checkSubnetRange(config values, network netip.Prefix, diags *diag.Diagnostics) {
	for _, name := range []string{"from", "to"} {
		if end, known := addressIn(config, name); known && !network.Contains(end) {
			diags.AddAttributeError(path.Root(name), "The range leaves the subnet", "Write an address in "+network.String()+".")
			return
		}
	}
	from, hasFrom := addressIn(config, "from")
	if to, hasTo := addressIn(config, "to"); hasFrom && hasTo && to.Less(from) {
		diags.AddAttributeError(path.Root("from"), "The range ends before it starts", "Swap from and to.")
	}
}
