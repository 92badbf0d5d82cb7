package foreman

import (
	"context"
	"net/url"
)

// SearchHosts returns the id and name of every host that a search in Foreman's own syntax matches, oldest first.
func (c *Client) SearchHosts(ctx context.Context, search string) ([]Ref, error) {
	// In this order a host that is created meanwhile does not shift the pages.
	return list[Ref](ctx, c, route("hosts"), url.Values{"search": {search}, "order": {"id"}, "thin": {"true"}})
}

// HostTerm is one condition of a search for hosts.
type HostTerm string

// HasMAC matches a host that has the MAC on any interface.
func HasMAC(mac string) HostTerm { return HostTerm(equals("has_mac", mac)) }

// HasUUID matches a host by its uuid.
func HasUUID(uuid string) HostTerm { return HostTerm(equals("uuid", uuid)) }

// HasName matches the host with that full name.
func HasName(name string) HostTerm { return HostTerm(equals("name", name)) }

// NameStartsWith matches a host whose full name starts with the text.
func NameStartsWith(text string) HostTerm { return HostTerm(term("name", "~", text+"*")) }

// ParameterContains matches a host whose parameter contains the text, in any letter case.
func ParameterContains(name, text string) HostTerm { return HostTerm(term("params."+name, "~", text)) }

// HostsMatching returns the id and name of each host that matches any of the terms.
func (c *Client) HostsMatching(ctx context.Context, terms []HostTerm) ([]Ref, error) {
	var hosts []Ref
	for _, search := range anyOf(terms) {
		found, err := c.SearchHosts(ctx, search)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, found...)
	}
	return hosts, nil
}

// HostsWithParameters is HostsMatching with each host's fields and parameters, but not its interfaces.
func (c *Client) HostsWithParameters(ctx context.Context, terms []HostTerm) ([]*Host, error) {
	var hosts []*Host
	for _, search := range anyOf(terms) {
		found, err := list[*Host](ctx, c, route("hosts"), url.Values{"search": {search}, "include[]": {"parameters"}})
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, found...)
	}
	return hosts, nil
}

// HasIP matches a host that has the IPv4 address on any interface.
func HasIP(address string) HostTerm { return HostTerm(equals("has_ip", address)) }

// HasIP6 is HasIP for IPv6. It needs Foreman 3.6.
func HasIP6(address string) HostTerm { return HostTerm(equals("has_ip6", address)) }
