package standin

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

const managedHostType = "Host::Managed"

// hostKind has the columns in the database's order, which its errors quote.
var hostKind = &kind{
	route: "hosts", name: "host", table: "hosts",
	columns: words("name last_compile last_report updated_at created_at root_pass architecture_id operatingsystem_id ptable_id " +
		"medium_id build comment disk installed_at model_id hostgroup_id owner_id owner_type enabled puppet_ca_proxy_id managed " +
		"use_image image_file uuid compute_resource_id puppet_proxy_id certname image_id organization_id location_id type otp " +
		"realm_id compute_profile_id provision_method grub_pass global_status lookup_value_matcher pxe_loader initiated_at " +
		"build_errors creator_id"),
	defaults: object{"build": false, "comment": "", "enabled": true, "managed": true, "global_status": 0, "type": managedHostType},
	readOnly: words("name last_compile last_report updated_at created_at type otp grub_pass global_status lookup_value_matcher " +
		"initiated_at build_errors creator_id"),
	verbatim:   words("root_pass"),
	notNull:    words("comment managed"),
	parameters: &parameterLevel{"host_parameters_attributes", "host", 70},
}

type host struct {
	*record
	interfaces []*record
	// tokens has more than one entry only after arms that overlapped.
	tokens []token
	// storedStatus is the build status at the last save, which is what searches see.
	storedStatus buildStatus
	facts        object
	reportedData *record
	report       *report
	content      *contentFacet
}

func (h *host) draft() *host {
	copied := *h
	copied.record = h.record.draft()
	copied.interfaces = mapped(h.interfaces, (*record).draft)
	return &copied
}

func (h *host) name() string  { return h.text("name") }
func (h *host) managed() bool { return h.flag("managed") }
func (h *host) armed() bool   { return h.flag("build") }

func (h *host) provisionMethod() string { return cmp.Or(h.text("provision_method"), "build") }
func (h *host) fromImage() bool         { return h.provisionMethod() == "image" }
func (h *host) certname() string        { return cmp.Or(h.text("certname"), h.name()) }

func (h *host) flagged(flag string) *record {
	return first(h.interfaces, func(nic *record) bool { return nic.flag(flag) })
}

func (h *host) primary() *record   { return h.flagged("primary") }
func (h *host) provision() *record { return h.flagged("provision") }

func (h *host) bmc() *record {
	return first(h.interfaces, func(nic *record) bool { return nic.get("type") == bmcInterface })
}

func (h *host) interfaceByID(id int) *record {
	return first(h.interfaces, func(nic *record) bool { return nic.id == id && id != 0 })
}

// effective is a column that falls back to the host group's when read.
func (c *call) effective(h *host, column string) any {
	if own := h.get(column); !blank(own) {
		return own
	}
	return cmp.Or(c.inherited(c.related(h.record, "hostgroup_id"), column), h.get(column))
}

// allParameters is the host's own and then those that it inherits, each name once.
func (c *call) allParameters(h *host) []*parameter {
	all := slices.Clone(h.parameters)
	for _, owner := range slices.Concat(
		c.lineage(c.related(h.record, "hostgroup_id")),
		[]*record{c.related(h.record, "operatingsystem_id")},
		mapped(words("subnet6_id subnet_id domain_id"), func(column string) *record { return c.related(h.primary(), column) }),
		c.lineage(c.related(h.record, "location_id")),
		c.lineage(c.related(h.record, "organization_id")),
		[]*record{c.globals},
	) {
		if owner == nil {
			continue
		}
		for _, p := range slices.Backward(owner.parameters) {
			if parameterNamed(all, p.name) == nil {
				all = append(all, p)
			}
		}
	}
	return all
}

// hostTable keeps the indexes that save most requests from scanning all hosts.
type hostTable struct {
	sorted []*host // by name
	byID   map[int]*host
	// byName and byIP also have the hosts that a race stored without a type, which keep their names and addresses.
	byName map[string]*host
	byMAC  map[string][]*host
	byIP   map[netip.Addr][]*host
}

func newHostTable() hostTable {
	return hostTable{byID: map[int]*host{}, byName: map[string]*host{}, byMAC: map[string][]*host{}, byIP: map[netip.Addr][]*host{}}
}

func (t *hostTable) named(name string) *host {
	if h := t.byName[name]; h != nil {
		return t.byID[h.id]
	}
	return nil
}

func (t *hostTable) position(name string) int {
	at, _ := slices.BinarySearchFunc(t.sorted, name, func(h *host, name string) int { return strings.Compare(h.name(), name) })
	return at
}

// store puts a host in the place of the one with its id, if there is one.
func (t *hostTable) store(h *host) {
	if old := t.byID[h.id]; old != nil {
		t.drop(old)
	}
	t.byName[h.name()] = h
	for _, address := range h.addresses() {
		t.byIP[address] = append(t.byIP[address], h)
	}
	if h.get("type") == nil {
		return
	}
	t.byID[h.id] = h
	t.sorted = slices.Insert(t.sorted, t.position(h.name()), h)
	if mac := h.provision().text("mac"); mac != "" {
		t.byMAC[mac] = append(t.byMAC[mac], h)
	}
}

func (t *hostTable) drop(h *host) {
	at := t.position(h.name())
	t.sorted = slices.Delete(t.sorted, at, at+1)
	delete(t.byID, h.id)
	delete(t.byName, h.name())
	mac := h.provision().text("mac")
	t.byMAC[mac] = withoutItem(t.byMAC[mac], h)
	for _, address := range h.addresses() {
		t.byIP[address] = withoutItem(t.byIP[address], h)
	}
}

func (h *host) addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, nic := range h.interfaces {
		for _, family := range addressFamilies {
			if address, valid := parseIP(nic.text(family.address)); valid {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

func (c *call) hostsUsing(r *record) []*host {
	columns := filtered(slices.Concat(hostKind.columns, interfaceKind.columns), func(column string) bool {
		return references[column] == r.kind.route
	})
	uses := func(user *record) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return user.get(column) == r.id })
	}
	return filtered(c.hosts.sorted, func(h *host) bool {
		return uses(h.record) || slices.ContainsFunc(h.interfaces, uses) || h.content.uses(r) ||
			r.kind.route == "environments" && h.puppet.environment() == r.id
	})
}

func (c *call) interfacesUsing(r *record) []*record {
	var users []*record
	for _, h := range c.hostsUsing(r) {
		users = append(users, filtered(h.interfaces, func(nic *record) bool { return nic.refersTo(r) != "" })...)
	}
	return users
}
