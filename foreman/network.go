package foreman

import (
	"context"
	"net/netip"
	"net/url"
)

// DomainsNamed lists the domains with that name.
func (c *Client) DomainsNamed(ctx context.Context, name string) ([]Ref, error) {
	return list[Ref](ctx, c, route("domains"), url.Values{"search": {equals("name", name)}})
}

// BootModeStatic is the boot mode of a subnet whose installed hosts use no DHCP.
const BootModeStatic = "Static"

// Subnet has what a subnet requires of the interfaces in it, and the smart proxies that serve them.
type Subnet struct {
	Name        string       `json:"name"`
	Network     netip.Prefix `json:"network_address"`
	MTU         int64        `json:"mtu"`
	BootMode    string       `json:"boot_mode"`
	BMCProxyID  ID           `json:"bmc_id"`
	DHCPProxyID ID           `json:"dhcp_id"`
	TFTPProxyID ID           `json:"tftp_id"`
}

// Subnet reads a subnet.
func (c *Client) Subnet(ctx context.Context, id ID) (Subnet, error) {
	return get[Subnet](ctx, c, route("subnets", id.String()), nil)
}

// FreeIP returns an unused address of a subnet, or nil if none is left. The MAC may be empty.
// With one, DHCP offers the address that it has for that MAC, if any, and EUI-64 derives one from it.
func (c *Client) FreeIP(ctx context.Context, subnet ID, mac string) (*string, error) {
	query := url.Values{}
	if mac != "" {
		query.Set("mac", mac)
	}
	offer, err := get[struct {
		Address *string `json:"freeip"`
	}](ctx, c, route("subnets", subnet.String(), "freeip"), query)
	return offer.Address, err
}
