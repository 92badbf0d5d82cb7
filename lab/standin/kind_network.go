package standin

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
)

func init() {
	declare(kind{
		route: "domains", name: "domain", taxable: true,
		columns: words("name fullname dns_id"), required: words("name"), unique: words("name"),
		parameters: &parameterLevel{"domain_parameters_attributes", "domain", 30},
		prepare: func(_ *call, draft, _ *record, _ object) *reply {
			draft.set("name", strings.Trim(draft.text("name"), "."))
			return nil
		},
		show: func(c *call, r *record, view object) {
			view["subnets"] = mapped(c.linked(r, "subnets"), c.briefView)
			view["interfaces"] = mapped(c.interfacesUsing(r), briefInterface)
		},
		destroy: func(c *call, r *record) *reply { return usedBy(r, c.linked(r, "subnets")) },
	})
	declare(kind{
		route: "subnets", name: "subnet", taxable: true, links: words("domains"),
		columns: words("name network network_type mask priority vlanid mtu gateway dns_primary dns_secondary from to ipam " +
			"boot_mode nic_delay description externalipam_group dhcp_id tftp_id httpboot_id externalipam_id dns_id template_id bmc_id"),
		defaults: object{"network_type": "IPv4", "mtu": 1500, "ipam": "None", "boot_mode": "DHCP"},
		integers: words("priority vlanid mtu nic_delay"), hidden: words("externalipam_group"),
		required: words("network mask name"), unique: words("name"), brief: words("id name description network_address"),
		parameters: &parameterLevel{"subnet_parameters_attributes", "subnet", 40},
		prepare:    prepareSubnet,
		validate:   validateSubnet,
		index: func(_ *call, r *record, view object) {
			view["cidr"], view["network_address"] = networkOf(r).Bits(), networkOf(r).String()
		},
		show: func(c *call, r *record, view object) {
			view["interfaces"] = mapped(c.interfacesUsing(r), briefInterface)
		},
		row: func(_ *call, r *record, row object) {
			row["to_label"] = r.label() + " (" + networkOf(r).String() + ")"
			row["type"] = "Subnet::" + capitalize(strings.ToLower(r.text("network_type")))
			delete(row, "network_type")
		},
		destroy: func(c *call, r *record) *reply { return usedBy(r, c.linked(r, "domains")) },
	})
	declare(kind{
		route: "smart_proxies", name: "smart_proxy", taxable: true,
		columns: words("name url"), required: words("name url"), unique: words("name url"), brief: words("id name url"),
		validate: func(c *call, draft, old *record, found *problems) {
			found.addIf(!hasScheme(draft.text("url"), "http", "https"), "url", "URL must be valid and schema must be one of http and https")
			if old == nil && found.refusal(0) == nil {
				asked := draft.draft()
				asked.set("url", strings.TrimSuffix(draft.text("url"), "/"))
				for _, complaint := range c.askFeatures(asked) {
					found.add("base", complaint)
				}
			}
		},
		// One that had features is saved even if it does not answer.
		saved: func(c *call, r *record, isNew bool) *reply {
			r.set("url", strings.TrimSuffix(r.text("url"), "/")) // too late for the check that it is unique
			if isNew {
				return nil
			}
			if complaints := c.askFeatures(r); complaints != nil {
				return failedAfterCommit(complaints...)
			}
			return nil
		},
		index: func(c *call, r *record, view object) {
			view["features"] = featureViews()
			countHosts(c, r, view)
		},
		row: func(_ *call, _ *record, row object) { row["expired_logs"] = "0" },
	})
	declare(kind{
		route: "realms", name: "realm", taxable: true,
		columns: words("name realm_type realm_proxy_id"), unique: words("name"),
		validate: func(c *call, draft, _ *record, found *problems) {
			found.addIf(c.related(draft, "realm_proxy_id") == nil, "realm_proxy_id", "was not found")
			found.addIf(blank(draft.get("name")), "name", isBlank)
			found.addIf(blank(draft.get("realm_type")), "realm_type", isBlank)
			found.addIf(!slices.Contains([]string{"FreeIPA", "Active Directory"}, draft.text("realm_type")), "realm_type", isNotListed)
			found.addIf(blank(draft.get("realm_proxy_id")), "realm_proxy_id", isBlank)
		},
	})
	declare(kind{
		route: "http_proxies", name: "http_proxy", taxable: true, untimed: true,
		columns: words("name url username password cacert"), hidden: words("password cacert"),
		required: words("name url"), unique: words("name"),
		prepare: func(_ *call, draft, _ *record, _ object) *reply {
			draft.columns.with(object{"username": nullable(draft.text("username")), "password": nullable(draft.text("password"))})
			return nil
		},
		// Writes are answered with the raw row, password and all.
		saved: func(c *call, r *record, isNew bool) *reply {
			return cmp.Or(replyWithRawRow(c, r, isNew), created(c.rawRow(r)))
		},
		show: func(c *call, r *record, view object) {
			for _, route := range r.kind.links {
				view[route] = mapped(c.linked(r, route), func(taxonomy *record) object { return c.briefView(taxonomy).without("description") })
			}
		},
	})
}

func prepareSubnet(_ *call, draft, _ *record, in object) *reply {
	bits := 32
	if draft.text("network_type") == "IPv6" {
		bits = 128
	}
	if mask := net.CIDRMask(asInt(in["cidr"]), bits); !blank(in["cidr"]) && mask != nil {
		draft.set("mask", net.IP(mask).String())
	}
	for _, column := range words("network mask gateway dns_primary dns_secondary from to") {
		if address, valid := parseIP(draft.text(column)); valid {
			draft.set(column, address.String())
		}
	}
	return nil
}

func validateSubnet(_ *call, draft, old *record, found *problems) {
	_, validNetwork := parseIP(draft.text("network"))
	found.addIf(!validNetwork && !blank(draft.get("network")), "network", isInvalid)
	found.addIf(blank(draft.get("mask")), "cidr", isBlank)
	found.addIf(maskBits(draft) < 0, "mask", isInvalid)
	found.addIf(!slices.Contains(words("IPv4 IPv6"), draft.text("network_type")), "network_type", isNotListed)
	found.addIf(blank(draft.get("mtu")), "mtu", isBlank)
	found.addIf(blank(draft.get("ipam")), "ipam", "not supported by this protocol")
	found.addIf(!slices.Contains(words("DHCP Static"), draft.text("boot_mode")), "boot_mode", isNotListed)
	for _, end := range words("from to") {
		address, valid := parseIP(draft.text(end))
		found.addIf(valid && networkOf(draft).IsValid() && !networkOf(draft).Contains(address), end, "does not belong to subnet")
	}
	found.addIf(old != nil && draft.differs(old, "network_type"), "type", "can't be updated after subnet is saved")
}

func maskBits(subnet *record) int {
	mask, _ := parseIP(subnet.text("mask")) // a bad mask has no size
	ones, size := net.IPMask(mask.AsSlice()).Size()
	if size == 0 {
		return -1
	}
	return ones
}

func networkOf(subnet *record) netip.Prefix {
	address, _ := parseIP(subnet.text("network")) // checked when the subnet was saved
	return netip.PrefixFrom(address, maskBits(subnet))
}

func briefInterface(nic *record) object {
	return object{"id": nic.id, "name": nic.get("name"), "ip": nic.get("ip"), "mac": nic.get("mac"),
		"identifier": nic.get("identifier"), "type": cmp.Or(nic.text("type"), baseInterface)}
}
