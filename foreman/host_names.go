package foreman

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
)

// maxHostName lets "fqdn=" and the name fit into a column of 255 characters.
const maxHostName = 250

var (
	hostNamePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$`)
	bareMAC         = regexp.MustCompile(`^[0-9a-f]{12}$`)
	leadingZeros    = regexp.MustCompile(`\b0+(\d)`)
)

// ParseHostName returns a short or full name as Foreman stores it.
func ParseHostName(text string) (string, error) {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), ".")
	switch {
	case len(name) > maxHostName:
		return "", fmt.Errorf("the name has %d characters, and Foreman stores at most %d, with the domain", len(name), maxHostName)
	case !hostNamePattern.MatchString(name):
		return "", fmt.Errorf("%q is not a host name: use letters, digits and dashes, up to 63 between dots", text)
	case strings.Trim(name, "0123456789") == "":
		return "", fmt.Errorf("%q is only digits, and Foreman would confuse it with the host that has this id", text)
	}
	return name, nil
}

// ParseMAC returns an Ethernet or InfiniBand address as Foreman stores it.
func ParseMAC(text string) (string, error) {
	mac := strings.ToLower(strings.TrimSpace(text))
	if bareMAC.MatchString(mac) {
		mac = mac[:4] + "." + mac[4:8] + "." + mac[8:]
	}
	address, err := net.ParseMAC(mac)
	switch {
	case err != nil || len(address) == 8:
		return "", fmt.Errorf("%q is not a MAC address: write six pairs of hexadecimal digits, as in 52:54:00:12:34:56", text)
	case len(address) == 6 && address[0]&1 == 1:
		return "", fmt.Errorf("%q is a multicast address, which no interface has: its first pair must be even", text)
	}
	return address.String(), nil
}

// placeholderPrefix is locally administered, and no hypervisor's default.
const placeholderPrefix = "06:7e:"

// PlaceholderMAC is a MAC that no machine has, for an interface to hold between two requests.
func PlaceholderMAC(nic ID) string {
	return fmt.Sprintf("%s%02x:%02x:%02x:%02x", placeholderPrefix, byte(nic>>24), byte(nic>>16), byte(nic>>8), byte(nic))
}

// IsPlaceholderMAC reports whether an interrupted run has left a PlaceholderMAC.
func IsPlaceholderMAC(mac string) bool { return strings.HasPrefix(mac, placeholderPrefix) }

// ParseIPv4 returns an address as Foreman stores it. Leading zeros do not mean octal.
func ParseIPv4(text string) (string, error) {
	address, err := netip.ParseAddr(leadingZeros.ReplaceAllString(strings.TrimSpace(text), "$1"))
	if err != nil || !address.Is4() {
		return "", fmt.Errorf("%q is not an IPv4 address: write it as 192.0.2.10, with no prefix length", text)
	}
	return address.String(), nil
}

// ParseIPv6 returns an address as Foreman stores it.
func ParseIPv6(text string) (string, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || !address.Is6() || address.Zone() != "" {
		return "", fmt.Errorf("%q is not an IPv6 address: write it as 2001:db8::10, with no prefix length or zone", text)
	}
	return address.String(), nil
}
