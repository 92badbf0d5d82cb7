package standin

import (
	"net/http"
	"slices"
	"strings"
)

// DNSRecord is a record on the DNS server: A or AAAA or, if Reverse, PTR.
type DNSRecord struct {
	Name, IP string
	Reverse  bool
}

func (r DNSRecord) String() string {
	if r.Reverse {
		return r.IP + "/" + r.Name
	}
	return r.Name + "/" + r.IP
}

func (r DNSRecord) family() string {
	if strings.Contains(r.IP, ":") {
		return "IPv6"
	}
	return "IPv4"
}

// kind is Foreman's name for the type of the record.
func (r DNSRecord) kind() string {
	if r.Reverse {
		return "Reverse " + r.family() + " DNS record"
	}
	return r.family() + " DNS record"
}

// key is what the record is looked up and deleted by.
func (r DNSRecord) key() string {
	if r.Reverse {
		return r.IP
	}
	return r.Name + "/" + r.family()
}

// DNSRecords returns what the DNS server holds.
func (s *Server) DNSRecords() (held []DNSRecord) {
	s.locked(func() { held = slices.Clone(s.proxy.dns) })
	return held
}

// AddDNSRecord adds a record to the DNS server without Foreman's knowledge.
func (s *Server) AddDNSRecord(added DNSRecord) {
	s.locked(func() { s.proxy.dns = append(slices.Clip(s.proxy.dns), added) })
}

// dnsEntry is a record that an interface should have, with the proxy that writes it.
type dnsEntry struct {
	DNSRecord
	proxy *record
}

// dnsEntriesOf are in Foreman's order: A, AAAA, and the two PTR records.
func (c *call) dnsEntriesOf(h *host, nic *record) (entries []dnsEntry) {
	if !h.manages(nic) || blank(nic.get("name")) {
		return nil
	}
	for _, reverse := range []bool{false, true} {
		for _, family := range addressFamilies {
			owner := c.related(nic, "domain_id")
			if reverse {
				owner = c.related(nic, family.subnet)
			}
			if proxy := c.related(owner, "dns_id"); proxy != nil && !blank(nic.get(family.address)) {
				entries = append(entries, dnsEntry{DNSRecord{nic.text("name"), nic.text(family.address), reverse}, proxy})
			}
		}
	}
	return entries
}

func dnsConflicts(held []DNSRecord, wanted DNSRecord) []DNSRecord {
	return filtered(held, func(other DNSRecord) bool { return other.key() == wanted.key() && other != wanted })
}

// checkDNS asks the DNS server itself, and so makes no call to the proxy. The host's own former records count.
func (c *call) checkDNS(change *hostChange, nic *record, found *problems) {
	for _, wanted := range c.dnsEntriesOf(change.host, nic) {
		for _, other := range dnsConflicts(c.seenBy(change).dns, wanted.DNSRecord) {
			found.addConflict(other.kind() + " " + other.String() + " already exists")
		}
	}
}

func (c *call) writeDNS(change *hostChange) error {
	before := c.proxy.dns
	change.undo = append(change.undo, func() { c.proxy.dns = before })
	var gone, added []dnsEntry
	for _, nic := range change.removed {
		gone = append(gone, c.dnsEntriesOf(change.stored, change.stored.interfaceByID(nic.id))...)
	}
	for _, nic := range change.changedInterfaces() {
		if stored := change.stored.interfaceByID(nic.id); stored == nil || nic.differs(stored, "name", "ip", "ip6") {
			gone = append(gone, c.dnsEntriesOf(change.stored, stored)...)
			added = append(added, c.dnsEntriesOf(change.host, nic)...)
		}
	}
	if change.overwrite {
		gone = append(gone, filtered(added, func(entry dnsEntry) bool { return len(dnsConflicts(c.proxy.dns, entry.DNSRecord)) > 0 })...)
	}
	for _, entry := range gone {
		if err := c.callProxy(entry.request(http.MethodDelete, "Remove", "1261", "delete")); err != nil {
			return err
		}
		c.proxy.dns = filtered(c.proxy.dns, func(other DNSRecord) bool { return other.key() != entry.key() })
	}
	for _, entry := range added {
		request := entry.request(http.MethodPost, "Create", "2357", "set")
		request.conflict = len(dnsConflicts(c.proxy.dns, entry.DNSRecord)) > 0
		if err := c.callProxy(request); err != nil {
			return err
		}
		c.proxy.dns = append(withoutItem(c.proxy.dns, entry.DNSRecord), entry.DNSRecord)
	}
	return nil
}

func (e dnsEntry) request(method, task, code, verb string) proxyRequest {
	return proxyRequest{
		proxy: e.proxy, feature: DNS, method: method, path: "/" + e.key(),
		task: task + " " + e.kind() + " for " + e.Name, code: code, attempt: verb + " DNS entry",
	}
}
