package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// ParseMAC is foreman.ParseMAC for the looser ways in which switches and people write an address.
func ParseMAC(text string) (string, error) {
	groups := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return strings.ContainsRune("-:. ", r) })
	digits := ""
	for _, group := range groups {
		// Only six separate groups may leave out leading zeros.
		if len(groups) == 6 && len(group) == 1 {
			group = "0" + group
		}
		if len(group)%2 == 1 {
			return "", notAMAC(text)
		}
		digits += group
	}
	if len(digits) == 12 && strings.Trim(strings.ToLower(digits), "0123456789abcdef") == "" {
		return foreman.ParseMAC(digits)
	}
	infiniBand, err := foreman.ParseMAC(text)
	if err != nil {
		return "", notAMAC(text)
	}
	return infiniBand, nil
}

func notAMAC(text string) error {
	return fmt.Errorf("%q is not a MAC address of twelve hexadecimal digits. "+
		"If a spreadsheet took it for a number, format the column as text and enter it again", text)
}

var (
	webProtocols  = map[string]power.Protocol{"https": power.Redfish, "http": power.RedfishHTTP}
	portProtocols = map[string]power.Protocol{"623": power.IPMI, "443": power.Redfish}

	// Address plans give a prefix length, and pad every number to three digits so that they sort.
	prefixLength = regexp.MustCompile(`^([0-9.]+|[0-9A-Fa-f:]*:[0-9A-Fa-f:]*)/\d+$`)
	paddedIPv4   = regexp.MustCompile(`^\d{3}(\.\d{3}){3}$`)
)

// ParseBMC is machine.ParseAddress for an address from an address plan or a browser.
// The protocol is that of an address that implies none. Its errors quote no more than the host.
func ParseBMC(text string, protocol power.Protocol) (power.Address, error) {
	if strings.Contains(text, "@") {
		return power.Address{}, fmt.Errorf("%w: give them in the provider's bmc or bmc_credentials", power.ErrAddressHasLogin)
	}
	scheme, rest, hasScheme := strings.Cut(strings.TrimSpace(text), "://")
	if !hasScheme {
		scheme, rest = "", prefixLength.ReplaceAllString(scheme, "$1")
	}
	parsed, err := url.Parse("//" + plainHost(rest))
	if err != nil {
		return power.Address{}, fmt.Errorf("this is not a BMC address: %w", power.ErrAddressForm)
	}
	address := url.URL{Scheme: scheme, Host: parsed.Host, Path: parsed.Path}
	isRedfishPath := strings.HasPrefix(strings.ToLower(address.Path), "/redfish/")
	switch web := webProtocols[strings.ToLower(scheme)]; {
	case web != "" && isRedfishPath:
		address.Scheme = string(web)
	case web != "":
		// The path is some page of the BMC's own, which says nothing.
		address.Scheme, address.Path = string(web), ""
	case !hasScheme && isRedfishPath && protocol == power.IPMI:
		address.Scheme = string(power.Redfish)
	case !hasScheme:
		address.Scheme = string(cmp.Or(portProtocols[address.Port()], protocol))
	}
	return machine.ParseAddress(address.Scheme + "://" + address.Host + address.EscapedPath())
}

// plainHost puts an IPv6 address in brackets, and takes the padding off an IPv4 one.
func plainHost(hostAndPath string) string {
	host, _, _ := strings.Cut(hostAndPath, "/")
	path := strings.TrimPrefix(hostAndPath, host)
	if ip, err := netip.ParseAddr(host); err == nil && ip.Is6() {
		return "[" + host + "]" + path
	}
	if ip, err := foreman.ParseIPv4(host); err == nil && paddedIPv4.MatchString(host) {
		return ip + path
	}
	return hostAndPath
}

// BMCKey is equal for two addresses of one machine, and empty for foreman://. One BMC answers
// on several protocols: only its port or its system path makes it another machine's.
func BMCKey(address power.Address) string {
	_, key, _ := strings.Cut(address.String(), "://")
	return strings.ToLower(key)
}
