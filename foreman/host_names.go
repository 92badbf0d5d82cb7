package foreman

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	hostNamePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$`)
	bareMAC         = regexp.MustCompile(`^[0-9a-f]{12}$`)
	leadingZeros    = regexp.MustCompile(`\b0+(\d)`)
)

// ParseHostName returns a short or full name as Foreman stores it.
func ParseHostName(text string) (string, error) {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), ".")
	switch {
	case len(name) > 253 || !hostNamePattern.MatchString(name):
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

// HostByName reads the host with that full name, or else the only one with that short name.
func (c *Client) HostByName(ctx context.Context, name string) (*Host, error) {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
	matches, err := c.hostsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if exact := slices.IndexFunc(matches, func(match Ref) bool { return match.Name == name }); exact >= 0 {
		matches = matches[exact : exact+1]
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w: no host that this account can see is named %q", ErrNotFound, name)
	case 1:
		return c.Host(ctx, matches[0].ID)
	}
	return nil, fmt.Errorf("%q is the short name of %s: give the full name", name, describeHosts(matches))
}

// hostsNamed finds the hosts that have that name, as it is or with a domain after it.
func (c *Client) hostsNamed(ctx context.Context, name string) ([]Ref, error) {
	like := strings.Replace(equals("name", name+"."), " = ", " ~ ", 1)
	rows, err := c.thinHosts(ctx, equals("name", name), like)
	return slices.DeleteFunc(rows, func(row Ref) bool { return row.Name != name && !strings.HasPrefix(row.Name, name+".") }), err
}

// thinHosts finds the hosts that match any of the terms.
func (c *Client) thinHosts(ctx context.Context, terms ...string) ([]Ref, error) {
	return list[Ref](ctx, c, route("hosts"), url.Values{"search": {strings.Join(terms, " or ")}, "thin": {"true"}})
}

// peekHosts reads the hosts that still exist. It leaves the shared reads alone,
// where a late reply could replace a newer one that the host's own resource stored.
func (c *Client) peekHosts(ctx context.Context, refs []Ref) ([]*Host, error) {
	var hosts []*Host
	for _, ref := range refs {
		host, err := get[Host](ctx, c, route("hosts", ref.ID.String()), nil)
		if err == nil {
			hosts = append(hosts, &host)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return hosts, nil
}

func describeHosts(hosts []Ref) string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = fmt.Sprintf("%s (id %d)", host.Name, host.ID)
	}
	return strings.Join(names, " and ")
}
