package standin

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const (
	plainInterface  = "interface"
	bmcInterface    = "bmc"
	bondInterface   = "bond"
	bridgeInterface = "bridge"
	// baseInterface is what an interface added in a host's update becomes if it names no type.
	baseInterface = "base"

	noBMCProxy = "ERF88-9474 [Foreman::BMCFeatureException]: There is no proxy with BMC feature set up. " +
		"Associate a BMC feature with a subnet."
)

var (
	interfaceKind = &kind{
		route: "interfaces", name: "interface", table: "nics",
		columns: words("type name identifier mac ip ip6 domain_id subnet_id subnet6_id managed primary provision virtual " +
			"tag attached_to mode attached_devices bond_options provider username password"),
		defaults: object{
			"type": plainInterface, "managed": true, "primary": false, "provision": false, "virtual": false,
			"tag": "", "attached_to": "", "mode": "balance-rr", "attached_devices": "", "bond_options": "",
		},
		readOnly: words("type"), verbatim: words("password"),
	}
	interfaceTypes = map[string]string{
		"interface": plainInterface, "bmc": bmcInterface, "bond": bondInterface, "bridge": bridgeInterface,
		"Nic::Managed": plainInterface, "Nic::BMC": bmcInterface, "Nic::Bond": bondInterface, "Nic::Bridge": bridgeInterface,
	}
	// typeColumns are the keys that only one type of interface shows.
	typeColumns = map[string][]string{
		bmcInterface:    words("username provider"),
		bondInterface:   words("mode attached_devices bond_options"),
		bridgeInterface: words("attached_devices"),
	}
	bondModes       = words("balance-rr active-backup balance-xor broadcast 802.3ad balance-tlb balance-alb")
	addressFamilies = []struct{ address, subnet string }{{"ip", "subnet_id"}, {"ip6", "subnet6_id"}}
)

func assignInterface(nic *record, in object) *reply {
	if given := asText(in["type"]); given != "" {
		if interfaceTypes[given] == "" {
			return unprocessable("ERF74-6594 [InterfaceTypeMapper::UnknownTypeException]: " +
				"Unknown interface type, must be one of [interface, bmc, bond, bridge]")
		}
		nic.set("type", interfaceTypes[given])
	}
	nic.assign(in)
	if in.has("compute_attributes") {
		nic.set("compute_attributes", asObject(in["compute_attributes"]))
	}
	if devices, isList := in["attached_devices"].([]any); isList {
		nic.set("attached_devices", strings.Join(mapped(devices, asText), ","))
	}
	return nil
}

var (
	macDigits    = regexp.MustCompile(`^[0-9a-f]{12}$|^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$`)
	leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)
)

// parseMAC takes colons, dashes or bare digits, but not the dotted form.
func parseMAC(text string) (string, bool) {
	text = strings.ToLower(text)
	if !macDigits.MatchString(text) {
		return "", false
	}
	digits := strings.NewReplacer(":", "", "-", "").Replace(text)
	return strings.Join(mapped(slices.Collect(slices.Chunk([]byte(digits), 2)), func(pair []byte) string { return string(pair) }), ":"), true
}

// parseIP reads an IPv4 address with leading zeros as decimal.
func parseIP(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	if err != nil && text != "" {
		address, err = netip.ParseAddr(leadingZeros.ReplaceAllString(text, "$1$2"))
	}
	return address, err == nil
}

func (c *call) normalizeInterface(change *hostChange, nic *record) {
	if mac, valid := parseMAC(nic.text("mac")); valid {
		nic.set("mac", mac)
	}
	for _, family := range addressFamilies {
		if address, valid := parseIP(nic.text(family.address)); valid {
			nic.set(family.address, address.String())
		}
	}
	switch nic.get("type") {
	case bondInterface, bridgeInterface:
		nic.set("virtual", true)
		nic.set("attached_devices", strings.ToLower(strings.ReplaceAll(nic.text("attached_devices"), " ", "")))
	case bmcInterface:
		if provider := strings.ToUpper(nic.text("provider")); provider == "IPMI" || provider == "SSH" {
			nic.set("provider", provider)
		}
	}
	c.normalizeName(change, nic)
}

// The name is lower-cased last, so an upper-case FQDN does not match its domain.
func (c *call) normalizeName(change *hostChange, nic *record) {
	name := strings.Join(strings.Fields(nic.text("name")), "")
	if name == "" {
		return
	}
	stored := change.stored.interfaceByID(nic.id)
	if former := c.related(stored, "domain_id"); former != nil && nic.differs(stored, "domain_id") {
		name = strings.TrimSuffix(name, "."+former.label())
	} else if _, suffix, dotted := strings.Cut(name, "."); dotted && nic.get("domain_id") == nil {
		nic.set("domain_id", c.findBy("domains", "name", suffix).get("id"))
	}
	if domain := c.related(nic, "domain_id"); domain != nil && !strings.Contains(name, ".") {
		name += "." + domain.label()
	}
	short := strings.TrimSuffix(name, "."+c.related(nic, "domain_id").label())
	change.interfaceProblems.addIf(change.manages(nic) && strings.Contains(short, "."), "name", hasPeriods)
	nic.set("name", strings.ToLower(name))
}

func (c *call) shortName(nic *record) string {
	return strings.TrimSuffix(nic.text("name"), "."+strings.ToLower(c.related(nic, "domain_id").label()))
}

func (h *host) manages(nic *record) bool { return h.managed() && nic.flag("managed") }

// hasStoredDuplicate reports whether another of the host's stored rows has the same value.
// Only stored rows count, so two interfaces cannot exchange a value in one save.
func (change *hostChange) hasStoredDuplicate(nic *record, column string, counts func(other *record) bool) bool {
	return !blank(nic.get(column)) && slices.ContainsFunc(change.stored.interfaces, func(other *record) bool {
		return other.id != nic.id && !other.differs(nic, column) && counts(other)
	})
}

func (change *hostChange) keeps(stored *record) bool { return change.interfaceByID(stored.id) != nil }

func (c *call) validateInterface(change *hostChange, nic *record, found *problems) {
	if stored := change.stored.interfaceByID(nic.id); stored != nil && nic.differs(stored, "type") {
		found.add("type", "can't be changed once the interface is saved")
		return
	}
	change.validateMAC(nic, found)
	found.addIf(change.hasStoredDuplicate(nic, "identifier", func(*record) bool { return true }), "identifier", isTaken)
	for _, flag := range []string{"primary", "provision"} {
		found.addIf(nic.flag(flag) && slices.ContainsFunc(change.interfaces, func(other *record) bool {
			return other != nic && other.flag(flag)
		}), flag, "interface is already set on the host")
	}
	if c.related(nic, "domain_id") == nil && change.managed() && nic.flag("primary") {
		found.add("domain", isBlank)
		found.add("domain_id", "can't find domain with this id")
	}
	c.validateAddresses(change, nic, found)
	found.addIf(change.hasStoredDuplicate(nic, "name", func(other *record) bool { return !other.differs(nic, "domain_id") }), "name", isTaken)
	found.addIf(!blank(nic.get("name")) && !hostname.MatchString(nic.text("name")), "name", badHostname)
	c.validateInterfaceType(change, nic, found)
}

func (change *hostChange) validateMAC(nic *record, found *problems) {
	mac := nic.text("mac")
	_, valid := parseMAC(mac)
	physical := func(candidate *record) bool { return !candidate.flag("virtual") }
	switch {
	case mac == "":
		found.addIf(change.manages(nic) && physical(nic) && change.get("compute_resource_id") == nil, "mac", isBlank)
	case !valid:
		found.add("mac", fmt.Sprintf("'%s' is not a valid MAC address", mac))
	case strings.ContainsAny(mac[1:2], "13579bdf"):
		found.add("mac", "must be a unicast MAC address")
	case change.manages(nic) && physical(nic):
		found.addIf(change.hasStoredDuplicate(nic, "mac", func(other *record) bool { return physical(other) && change.keeps(other) }), "mac", isTaken)
	}
}

func (c *call) validateAddresses(change *hostChange, nic *record, found *problems) {
	// Without tokens, an installer is known by its address.
	neededForBuild := nic.flag("provision") && !change.fromImage() && c.minutes("token_duration") == 0 &&
		blank(nic.get("ip")) && blank(nic.get("ip6"))
	for _, family := range addressFamilies {
		subnet := c.related(nic, family.subnet)
		switch address, valid := parseIP(nic.text(family.address)); {
		case blank(nic.get(family.address)):
			neededByProxy := subnet.get("dhcp_id") != nil || subnet.get("dns_id") != nil
			found.addIf(change.manages(nic) && (neededForBuild || neededByProxy), family.address, isBlank)
		case !valid || address.Is4() != (family.address == "ip"):
			found.add(family.address, isInvalid)
		case subnet != nil && !networkOf(subnet).Contains(address):
			found.add(family.address, "does not match selected subnet")
		default:
			found.addIf(change.hasStoredDuplicate(nic, family.address, change.keeps), family.address, isTaken)
		}
	}
}

func (c *call) validateInterfaceType(change *hostChange, nic *record, found *problems) {
	switch nic.get("type") {
	case plainInterface:
		found.addIf(nic.flag("virtual") && nic.flag("managed") && blank(nic.get("attached_to")), "attached_to", isBlank)
	case bondInterface:
		found.addIf(!slices.Contains(bondModes, nic.text("mode")), "mode", isNotListed)
	case bmcInterface:
		found.addIf(blank(nic.get("provider")), "provider", isBlank)
		found.addIf(!slices.Contains(words("IPMI Redfish SSH"), nic.text("provider")), "provider", isNotListed)
		found.addIf(change.manages(nic) && c.proxyOf(nic, "bmc_id") == nil, "type", noBMCProxy)
	}
	found.addIf(nic.flag("virtual") && nic.flag("managed") && blank(nic.get("identifier")), "identifier", isBlank)
}

// proxyOf is one of the smart proxies of an interface's subnet.
func (c *call) proxyOf(nic *record, column string) *record {
	return c.related(c.related(nic, "subnet_id"), column)
}

var shownInterfaceColumns = words("id name identifier mac ip ip6 managed primary provision type")

func (c *call) interfaceView(nic *record) object {
	view := make(object, 28)
	c.addTimes(view, nic)
	for _, column := range slices.Concat(shownInterfaceColumns, typeColumns[nic.text("type")]) {
		view[column] = nic.get(column)
	}
	for _, column := range []string{"domain_id", "subnet_id", "subnet6_id"} {
		view[column] = nic.get(column)
		c.describeReference(view, column, references[column], view[column])
	}
	view["fqdn"] = nic.get("name")
	if nic.get("type") != baseInterface {
		view["virtual"] = nic.get("virtual")
		view["mtu"] = cmp.Or(c.related(nic, "subnet_id"), c.related(nic, "subnet6_id")).get("mtu")
	}
	if nic.get("type") == plainInterface && nic.flag("virtual") {
		view["tag"], view["attached_to"] = nic.get("tag"), nic.get("attached_to")
	}
	return view
}
