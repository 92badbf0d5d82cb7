package hosts

import (
	"regexp"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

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

// allocatedReservedIP reports whether the DHCP server refused an address that Foreman chose itself.
func allocatedReservedIP(err error, wanted *foreman.Host) bool {
	records := conflictingRecords(err)
	return len(records) > 0 && !slices.ContainsFunc(records, func(record string) bool {
		return !dhcpRecord.MatchString(record) || strings.HasPrefix(record, wanted.ShortName()+".") ||
			wanted.FindInterface(func(nic foreman.Interface) bool {
				return nic.MAC != "" && strings.Contains(record, "-"+nic.MAC+"/") || nic.IP != "" && strings.HasSuffix(record, "/"+nic.IP)
			}) != nil
	})
}
