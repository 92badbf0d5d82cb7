package hosts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

// maxAddressConflicts is how many allocated addresses one write may find to be taken.
const maxAddressConflicts = 8

// claims counts how many of a record's name, MAC and address are the host's.
func claims(h *foreman.Host, record foreman.ProxyRecord) (count int) {
	for _, matches := range []func(foreman.Interface) bool{
		func(nic foreman.Interface) bool { return nic.Name != "" && strings.EqualFold(nic.Name, record.Name) },
		func(nic foreman.Interface) bool { return nic.MAC != "" && nic.MAC == record.MAC },
		func(nic foreman.Interface) bool { return isAddress(nic.IP, record.IP) || isAddress(nic.IP6, record.IP) },
	} {
		if h.FindInterface(matches) != nil {
			count++
		}
	}
	return count
}

func isAddress(text string, address netip.Addr) bool {
	parsed, err := netip.ParseAddr(text)
	return err == nil && parsed == address
}

// ownsRecord asks for two matches. One is what makes a record of another machine conflict.
func ownsRecord(h *foreman.Host, record foreman.ProxyRecord) bool { return claims(h, record) >= 2 }

func foreignRecords(h *foreman.Host, err error) []foreman.ProxyRecord {
	return slices.DeleteFunc(foreman.Conflicts(err), func(record foreman.ProxyRecord) bool { return ownsRecord(h, record) })
}

// RecordConflictError means that DHCP or DNS records of another machine are in the way of a write.
type RecordConflictError struct {
	// Records leaves out the host's own, which Foreman lists too.
	Records []string
	cause   error
}

func (e *RecordConflictError) Error() string {
	return "DHCP or DNS already has " + strings.Join(e.Records, " and ")
}

func (e *RecordConflictError) Unwrap() error { return e.cause }

// namingForeignRecords returns any error that is not a conflict as it is.
func namingForeignRecords(h *foreman.Host, err error) error {
	var texts []string
	for _, record := range foreignRecords(h, err) {
		texts = append(texts, record.Text)
	}
	if len(texts) == 0 {
		return err
	}
	slices.Sort(texts)
	return &RecordConflictError{Records: slices.Compact(texts), cause: err}
}

func onlyOwnRecordsConflict(h *foreman.Host, err error) bool {
	return len(foreman.Conflicts(err)) > 0 && len(foreignRecords(h, err)) == 0
}

// blankAddress is an address that a write leaves to Foreman.
type blankAddress struct {
	// edit is the interface's entry in the request.
	edit   foreman.HostFields
	field  ipField
	subnet foreman.ID
	mac    string
}

func interfacesIn(body foreman.HostFields) []foreman.HostFields {
	edits, _ := body["interfaces_attributes"].([]foreman.HostFields)
	return edits
}

// edited returns the value that an entry of a request gives a field, or else the stored one.
func edited[Value any](edit foreman.HostFields, key string, stored Value) Value {
	sent, isSent := edit[key]
	if !isSent {
		return stored
	}
	value, _ := sent.(Value) // null is the zero value
	return value
}

// storedInterface is the one that an entry of a request edits, or a new one.
func storedInterface(host *foreman.Host, edit foreman.HostFields) foreman.Interface {
	if stored := host.InterfaceByID(edited[foreman.ID](edit, "id", 0)); stored != nil {
		return *stored
	}
	return foreman.Interface{Managed: true}
}

// blankAddresses are those that Foreman will allocate in a subnet that the request or the host names.
func blankAddresses(host *foreman.Host, edits []foreman.HostFields) (blanks []blankAddress) {
	for _, edit := range edits {
		nic := storedInterface(host, edit)
		if edited(edit, "_destroy", false) || !edited(edit, "managed", nic.Managed) {
			continue
		}
		mac := edited(edit, "mac", nic.MAC)
		if subnet := edited(edit, "subnet_id", nic.SubnetID); subnet != 0 && edited(edit, "ip", nic.IP) == "" {
			blanks = append(blanks, blankAddress{edit, ipv4Field, subnet, mac})
		}
		if subnet := edited(edit, "subnet6_id", nic.Subnet6ID); subnet != 0 && edited(edit, "ip6", nic.IP6) == "" {
			blanks = append(blanks, blankAddress{edit, ipv6Field, subnet, mac})
		}
	}
	return blanks
}

// withBlankInterfaces adds an entry for each stored interface that lacks an address, as after facts have cleared one. Any save allocates it.
func withBlankInterfaces(host *foreman.Host, edits []foreman.HostFields) []foreman.HostFields {
	all := slices.Clone(edits)
	for _, nic := range host.Interfaces {
		entry := foreman.HostFields{"id": nic.ID}
		isEdited := slices.ContainsFunc(edits, func(edit foreman.HostFields) bool { return edit["id"] == nic.ID })
		if !isEdited && len(blankAddresses(host, []foreman.HostFields{entry})) > 0 {
			all = append(all, entry)
		}
	}
	return all
}

// drawAddresses writes a free address into each blank one, and reports whether there was any. It asks with the interface's
// own MAC. Foreman itself asks with the primary one's, and so gets the primary's address from DHCP and from EUI-64.
func (c *Client) drawAddresses(ctx context.Context, blanks []blankAddress) (drawn bool, err error) {
	for _, blank := range blanks {
		address, err := c.FreeIP(ctx, blank.subnet, blank.mac)
		if err != nil {
			return false, fmt.Errorf("cannot get a free address of subnet %d, which needs view_subnets: %w", blank.subnet, err)
		}
		if address != nil {
			blank.edit[string(blank.field)] = *address
			drawn = true
		}
	}
	return drawn, nil
}

// allocatedTakenIP reports whether a write failed only because DHCP or reverse DNS has another machine at an address
// that was allocated. asked has the name, MACs and addresses that were not allocated, and allocates says which kinds were.
func allocatedTakenIP(err error, foreign []foreman.ProxyRecord, asked *foreman.Host, allocates func(ipField) bool) bool {
	if failure, failed := foreman.ProxyFailureOf(err); failed {
		return errors.Is(err, foreman.ErrInvalid) && failure.Conflict && (failure.IPv4 && allocates(ipv4Field) || failure.IPv6 && allocates(ipv6Field))
	}
	return len(foreign) > 0 && !slices.ContainsFunc(foreign, func(record foreman.ProxyRecord) bool {
		field := ipv4Field
		if record.IP.Is6() {
			field = ipv6Field
		}
		return !record.IP.IsValid() || record.Forward || claims(asked, record) > 0 || !allocates(field)
	})
}

// newHostGotTakenIP is allocatedTakenIP for a create.
func newHostGotTakenIP(err error, wanted *foreman.Host) bool {
	return allocatedTakenIP(err, foreman.Conflicts(err), wanted, func(field ipField) bool {
		return wanted.PrimaryInterface() == nil || wanted.FindInterface(func(nic foreman.Interface) bool {
			if field == ipv4Field {
				return nic.IP == "" && (nic.Primary || nic.SubnetID != 0)
			}
			return nic.IP6 == "" && (nic.Primary || nic.Subnet6ID != 0)
		}) != nil
	})
}

// updateOverwritingOwnRecords is one edit. If only the host's own DHCP or DNS records conflict with it, as they
// do for any new address or name, it has Foreman replace them. An allocated address that is taken is exchanged.
func (c *Client) updateOverwritingOwnRecords(ctx context.Context, current *foreman.Host, body foreman.HostFields) (*foreman.Host, error) {
	edits := withBlankInterfaces(current, interfacesIn(body))
	blanks := blankAddresses(current, edits)
	allocates := func(field ipField) bool {
		return slices.ContainsFunc(blanks, func(blank blankAddress) bool { return blank.field == field })
	}
	asked := &foreman.Host{Interfaces: slices.Clone(current.Interfaces)}
	for _, edit := range interfacesIn(body) {
		asked.Interfaces = append(asked.Interfaces, foreman.Interface{MAC: edited(edit, "mac", ""), IP: edited(edit, "ip", ""), IP6: edited(edit, "ip6", "")})
	}
	for sent := 1; ; sent++ {
		host, err := c.updateFields(ctx, current.ID, body)
		if onlyOwnRecordsConflict(current, err) {
			err = c.checkBondConflicts(ctx, current, body, err)
		}
		// Foreman allocates again at each request, and overwrite deletes whatever has that address. So it is fixed first.
		mustDraw := sent == 1 && (onlyOwnRecordsConflict(current, err) || isIPTaken(err))
		if mustDraw || sent < maxAddressConflicts && allocatedTakenIP(err, foreignRecords(current, err), asked, allocates) {
			drawn, drawErr := c.drawAddresses(ctx, blanks)
			if drawErr != nil {
				return nil, drawErr
			}
			if drawn {
				body["interfaces_attributes"] = edits
				continue
			}
		}
		if !onlyOwnRecordsConflict(current, err) {
			return host, namingForeignRecords(current, err)
		}
		body["overwrite"] = true
		return c.updateFields(ctx, current.ID, body)
	}
}

// isIPTaken reports whether a write would give two interfaces of a host the same address.
func isIPTaken(err error) bool {
	return slices.Contains(foreman.FieldErrors(err, "interfaces.ip", "interfaces.ip6"), "has already been taken")
}

// checkBondConflicts returns the conflicts of an edit, with those that refusal leaves out: Foreman looks for no DHCP
// records of a bond or a bridge that has no MAC of its own, yet overwrite deletes them. So it asks about the same edit with a MAC.
func (c *Client) checkBondConflicts(ctx context.Context, current *foreman.Host, body foreman.HostFields, refusal error) error {
	edits, unchecked := slices.Clone(interfacesIn(body)), false
	for i, edit := range edits {
		nic := storedInterface(current, edit)
		if hasMembers(edited(edit, "type", nic.Type)) && edited(edit, "mac", nic.MAC) == "" {
			edits[i] = maps.Clone(edit)
			edits[i]["mac"] = foreman.PlaceholderMAC(nic.ID)
			unchecked = true
		}
	}
	if !unchecked {
		return refusal
	}
	probe := maps.Clone(body)
	probe["interfaces_attributes"] = edits
	// Foreman refuses an owner's type with no owner, so nothing is saved.
	probe["owner_type"] = "Usergroup"
	probe["owner_id"] = nil
	_, err := c.updateFields(ctx, current.ID, probe)
	switch {
	case err == nil:
		return errors.New("Foreman saved a request that only checked for DHCP conflicts: check the host's owner and the MAC of its bond")
	case len(foreignRecords(current, err)) == 0 && len(foreman.FieldErrors(err, "owner")) > 0:
		return refusal
	}
	return err
}
