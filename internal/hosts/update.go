package hosts

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

// UpdateHost sends what differs between from, the host as it is, and to.
// Interfaces are paired by id: one without is added, and one that to lacks is
// removed. Addresses are those of the interfaces, not of the host. Most edits
// are one request. After an error, some of the steps may have been carried out.
func (c *Client) UpdateHost(ctx context.Context, from, to *foreman.Host) (*foreman.Host, AddressCheck, error) {
	body, err := c.hostEdits(ctx, from, to)
	if err != nil {
		return nil, AddressCheck{}, err
	}
	host, sent := from, false
	put := func(body foreman.HostFields, interfaces []foreman.HostFields) {
		if len(interfaces) > 0 {
			body["interfaces_attributes"] = interfaces
		}
		if err == nil && len(body) > 0 {
			host, err = c.putHost(ctx, host, body)
			sent = true
		}
	}

	put(foreman.HostFields{}, makeRoom(from, to))
	if err == nil && primaryMoves(from, to) {
		// Two interfaces cannot have the host's name even within one request.
		put(foreman.HostFields{}, interfaceEdits(host, underPassingName(host, to)))
		body["name"] = to.Name
		put(body, nil)
	} else if err == nil {
		put(body, interfaceEdits(host, to))
	}
	put(foreman.HostFields{}, removals(from, to, func(old foreman.Interface) bool { return old.Primary || old.Provision }))

	switch {
	case err != nil:
		return nil, AddressCheck{}, err
	case !sent:
		host, err = c.RecentHost(ctx, from.ID)
		return host, AddressCheck{}, err
	case len(to.Interfaces) == 0:
		return host, AddressCheck{}, nil
	}
	host, check, err := c.settleAddresses(ctx, to, host)
	c.checkNewMACs(ctx, from, host, &check)
	return host, check, err
}

func (c *Client) hostEdits(ctx context.Context, from, to *foreman.Host) (foreman.HostFields, error) {
	body := foreman.ChangedFields(*from, *to)
	delete(body, "subnet_id")
	delete(body, "subnet6_id")
	if _, sent := body["hostgroup_id"]; sent {
		// Foreman would overwrite these with the group's, and so detach a VM.
		for key, id := range map[string]foreman.ID{
			"compute_resource_id": to.ComputeResourceID, "compute_profile_id": to.ComputeProfileID,
			"realm_id": to.RealmID, "puppet_proxy_id": to.PuppetProxyID, "puppet_ca_proxy_id": to.PuppetCAProxyID,
		} {
			if body[key] = id; id == 0 {
				body[key] = nil
			}
		}
		if to.EnvironmentID != 0 {
			body["environment_id"] = to.EnvironmentID
		}
	}
	if _, sent := body["owner_id"]; sent && to.OwnerType != "" {
		body["owner_type"] = to.OwnerType
	}
	// Unlike a create, a rename does not find the domain in a full name.
	_, domain, _ := strings.Cut(to.Name, ".")
	if to.Name != from.Name && domain != "" && (to.DomainID == 0 || to.DomainID == from.DomainID && !strings.EqualFold(domain, from.DomainName)) {
		domains, err := c.DomainsNamed(ctx, domain)
		if err != nil {
			return nil, err
		}
		if len(domains) == 1 {
			body["domain_id"] = domains[0].ID
		}
	}
	return body, nil
}

func primaryMoves(from, to *foreman.Host) bool {
	old, next := from.PrimaryInterface(), to.PrimaryInterface()
	return old != nil && next != nil && old.ID != next.ID
}

func underPassingName(from, to *foreman.Host) *foreman.Host {
	passing := to.Clone()
	old := *from.PrimaryInterface()
	if kept := passing.InterfaceByID(old.ID); kept == nil {
		old.Primary, old.Provision, old.Name = false, false, ""
		passing.Interfaces = append(passing.Interfaces, old)
	} else if kept.Name == old.Name {
		kept.Name = ""
	}
	next := passing.PrimaryInterface()
	next.Name, next.DomainID = fmt.Sprintf("%.40s-moving-%d", from.ShortName(), from.ID), from.DomainID
	return passing
}

// interfaceEdits leaves an unwanted primary or provision interface in place:
// Foreman removes one only after it has lost that role.
func interfaceEdits(from, to *foreman.Host) []foreman.HostFields {
	edits := removals(from, to, func(old foreman.Interface) bool { return !old.Primary && !old.Provision })
	for _, old := range from.Interfaces {
		if old.Provision && to.InterfaceByID(old.ID) == nil {
			edits = append(edits, foreman.HostFields{"id": old.ID, "provision": false})
		}
	}
	for _, nic := range to.Interfaces {
		old := from.InterfaceByID(nic.ID)
		if old == nil {
			edits = append(edits, foreman.NewInterfaceFields(nic))
			continue
		}
		if old.Primary && nic.Primary {
			nic.Name, nic.DomainID = old.Name, old.DomainID // these are sent as the host's
		}
		if edit := foreman.ChangedFields(*old, nic); len(edit) > 0 {
			edit["id"] = nic.ID
			edits = append(edits, edit)
		}
	}
	return edits
}

func removals(from, to *foreman.Host, among func(foreman.Interface) bool) []foreman.HostFields {
	var edits []foreman.HostFields
	for _, old := range from.Interfaces {
		if to.InterfaceByID(old.ID) == nil && among(old) {
			edits = append(edits, foreman.HostFields{"id": old.ID, "_destroy": true})
		}
	}
	return edits
}

// makeRoom frees what one interface gives up and another takes. Foreman checks
// uniqueness against the stored rows, so one request cannot do both.
func makeRoom(from, to *foreman.Host) []foreman.HostFields {
	var edits []foreman.HostFields
	for _, old := range from.Interfaces {
		kept := to.InterfaceByID(old.ID)
		passesOn := func(value func(foreman.Interface) string) bool {
			return value(old) != "" && (kept == nil || value(*kept) != value(old)) &&
				to.FindInterface(func(other foreman.Interface) bool { return other.ID != old.ID && value(other) == value(old) }) != nil
		}
		edit := foreman.HostFields{}
		if passesOn(func(nic foreman.Interface) string { return nic.Identifier }) {
			edit["identifier"] = "moving" + old.ID.String()
		}
		if passesOn(uniqueMAC) {
			edit["mac"] = fmt.Sprintf("02:00:%02x:%02x:%02x:%02x", byte(old.ID>>24), byte(old.ID>>16), byte(old.ID>>8), byte(old.ID))
		}
		if passesOn(func(nic foreman.Interface) string { return nic.IP }) {
			edit["ip"] = nil
		}
		if passesOn(func(nic foreman.Interface) string { return nic.IP6 }) {
			edit["ip6"] = nil
		}
		if len(edit) == 0 {
			continue
		}
		if kept == nil && !old.Primary && !old.Provision {
			edit = foreman.HostFields{"_destroy": true}
		}
		edits = append(edits, foreman.HostFields{"id": old.ID})
		maps.Copy(edits[len(edits)-1], edit)
	}
	return edits
}

// uniqueMAC is empty for a bond or a VLAN, which may share its MAC.
func uniqueMAC(nic foreman.Interface) string {
	if nic.Virtual {
		return ""
	}
	return nic.MAC
}

// putHost is one edit. If only the host's own DHCP or DNS records are in its
// way, as they are for any new address, it has Foreman replace them.
func (c *Client) putHost(ctx context.Context, current *foreman.Host, body foreman.HostFields) (*foreman.Host, error) {
	host, err := c.updateFields(ctx, current.ID, body)
	records := conflictingRecords(err)
	if len(records) > 0 && !slices.ContainsFunc(records, func(record string) bool { return !ownsRecord(current, record) }) {
		body["overwrite"] = true
		return c.updateFields(ctx, current.ID, body)
	}
	return host, err
}

// updateFields sends one update, and caches the reply.
func (c *Client) updateFields(ctx context.Context, id foreman.ID, body foreman.HostFields) (*foreman.Host, error) {
	host, err := c.Client.UpdateHost(ctx, id, body)
	c.seen.entry(id).store(host, nil)
	return host, err
}

var (
	conflictMessage = regexp.MustCompile(`^(?:DHCP|DNS|Reverse).*? [Rr]ecords? (.+) already exists$`)
	recordSeparator = regexp.MustCompile(`,? and |, `)
	dhcpRecord      = regexp.MustCompile(`-([0-9a-f]{2}:){5}[0-9a-f]{2}/`)
)

// conflictingRecords lists the DHCP records ("name-mac/ip") and DNS records
// ("name/ip") that stopped a write. A message of another form counts as one record.
func conflictingRecords(err error) []string {
	var records []string
	for _, message := range foreman.FieldErrors(err, "conflict", "interfaces.conflict") {
		if match := conflictMessage.FindStringSubmatch(message); match != nil {
			records = append(records, recordSeparator.Split(match[1], -1)...)
		} else {
			records = append(records, message)
		}
	}
	return records
}

func ownsRecord(h *foreman.Host, record string) bool {
	for _, own := range leasesOf(h) {
		nic := h.InterfaceByID(own.nic)
		if nic.MAC != "" && strings.HasSuffix(record, "-"+nic.MAC+"/"+own.address) ||
			nic.Name != "" && (record == nic.Name+"/"+own.address || record == own.address+"/"+nic.Name) {
			return true
		}
	}
	return false
}
