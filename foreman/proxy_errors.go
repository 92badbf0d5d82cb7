package foreman

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// ProxyRecord is a DHCP reservation or a DNS record that Foreman found in the way of a write.
type ProxyRecord struct {
	// Text is as Foreman shows the record.
	Text string
	// These are empty if Foreman's message could not be read. A DNS record has no MAC.
	Name, MAC string
	IP        netip.Addr
	// Forward is true of an A or AAAA record, which conflicts by its name and not by its address.
	Forward bool
}

var (
	// Foreman checks for "DHCP records", "IPv4 DNS record" and "Reverse IPv6 DNS records" before it writes.
	conflictMessage = regexp.MustCompile(`^.*?\b[Rr]ecords? (.+) already exists$`)
	recordSeparator = regexp.MustCompile(`,? and |, `)
	dhcpRecord      = regexp.MustCompile(`^(.*)-((?:[0-9a-f]{2}:){5,}[0-9a-f]{2})$`)
)

// Conflicts lists the records that made Foreman refuse a write to a host.
func Conflicts(err error) []ProxyRecord {
	var records []ProxyRecord
	for _, message := range FieldErrors(err, "conflict", "interfaces.conflict") {
		match := conflictMessage.FindStringSubmatch(message)
		if match == nil {
			records = append(records, ProxyRecord{Text: message})
			continue
		}
		for _, text := range recordSeparator.Split(match[1], -1) {
			records = append(records, parseProxyRecord(text))
		}
	}
	return records
}

// parseProxyRecord reads "name-mac/ip" (DHCP), "name/ip" (A and AAAA) and "ip/name" (PTR).
func parseProxyRecord(text string) ProxyRecord {
	first, second, _ := strings.Cut(strings.ToLower(text), "/")
	if address, err := netip.ParseAddr(first); err == nil {
		return ProxyRecord{Text: text, Name: second, IP: address}
	}
	address, err := netip.ParseAddr(second)
	if err != nil {
		return ProxyRecord{Text: text}
	}
	if match := dhcpRecord.FindStringSubmatch(first); match != nil {
		return ProxyRecord{Text: text, Name: match[1], MAC: match[2], IP: address}
	}
	return ProxyRecord{Text: text, Name: first, IP: address, Forward: true}
}

// ProxyFailure is a request of Foreman's to a smart proxy that failed.
type ProxyFailure struct {
	// URL is that of the proxy's feature, as in https://proxy.example.net:8443/dhcp.
	URL string
	// Conflict is true if the proxy has another record with the address, MAC or name. Foreman's own check for
	// that misses a record which appears after it, and every DHCP record of a bond or a VM that has no MAC yet.
	Conflict bool
	// IPv4 and IPv6 say which address the record was keyed on, if on any.
	IPv4, IPv6 bool
}

var proxyException = regexp.MustCompile(`\[ProxyAPI::ProxyException\]: .*? for proxy ([^\s;]+)`)

// ProxyFailureOf returns the first failure of a smart proxy that an error reports.
func ProxyFailureOf(err error) (ProxyFailure, bool) {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return ProxyFailure{}, false
	}
	for _, message := range slices.Concat(failure.Fields["base"], []string{failure.Message}) {
		match := proxyException.FindStringSubmatch(message)
		if match == nil {
			continue
		}
		return ProxyFailure{
			URL:      match[1],
			Conflict: strings.Contains(match[0], "[RestClient::Conflict]"),
			IPv4:     strings.HasPrefix(message, "Create DHCP ") || strings.HasPrefix(message, "Create Reverse IPv4 "),
			IPv6:     strings.HasPrefix(message, "Create Reverse IPv6 "),
		}, true
	}
	return ProxyFailure{}, false
}
