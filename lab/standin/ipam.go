package standin

import (
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// addressHold is how long an offered address is kept from being offered again.
	addressHold = 30 * time.Minute
	// randomSpread bounds how far into its range "Random DB" starts to look.
	randomSpread = 1 << 12
)

type allocatedAddress struct {
	subnetID int
	address  netip.Addr
}

type addressPool struct {
	heldUntil map[allocatedAddress]time.Time
	// exposed are addresses that a create has chosen and not yet marked as held.
	// The server's other worker, looking just then, chooses the same one.
	exposed []allocatedAddress
}

func newAddressPool() addressPool { return addressPool{heldUntil: map[allocatedAddress]time.Time{}} }

func (p *addressPool) withExposed(allocated []allocatedAddress, wait func()) {
	p.exposed = append(p.exposed, allocated...)
	wait()
	p.exposed = slices.DeleteFunc(p.exposed, func(other allocatedAddress) bool { return slices.Contains(allocated, other) })
}

func init() {
	handle("GET /api/subnets/:id/freeip", "view_subnets", func(c *call) *reply {
		return c.withRecord(kinds["subnets"], nil, "view", func(subnet *record) *reply {
			if address := c.offerAddress(subnet, c.param("mac")); address.IsValid() {
				return success(object{"freeip": address.String(), "errors": object{}})
			}
			return success(object{"freeip": nil, "errors": object{}})
		})
	})
}

// allocateAddresses allocates an address to each managed interface that has a subnet and none.
func (c *call) allocateAddresses(change *hostChange) {
	if !change.managed() && !change.isNew() {
		return
	}
	for _, nic := range change.interfaces {
		for _, family := range addressFamilies {
			subnet := c.related(nic, family.subnet)
			if subnet == nil || !nic.flag("managed") || !blank(nic.get(family.address)) {
				continue
			}
			if address := c.allocateAddress(change, subnet); address.IsValid() {
				nic.set(family.address, address.String())
			}
		}
	}
}

// allocateAddress asks with the primary interface's MAC, whichever interface the address is for.
func (c *call) allocateAddress(change *hostChange, subnet *record) netip.Addr {
	shared := first(c.addresses.exposed, func(other allocatedAddress) bool { return other.subnetID == subnet.id })
	if change.isNew() && shared.address.IsValid() {
		c.addresses.exposed = withoutItem(c.addresses.exposed, shared)
		return shared.address
	}
	address := c.offerAddress(subnet, change.primary().text("mac"))
	if subnet.text("ipam") == "Internal DB" {
		change.allocated = append(change.allocated, allocatedAddress{subnet.id, address})
	}
	return address
}

// offerAddress returns the zero address if the subnet manages none or has none left.
func (c *call) offerAddress(subnet *record, mac string) netip.Addr {
	network := networkOf(subnet).Masked()
	from, limited := parseIP(subnet.text("from"))
	if !limited {
		from = network.Addr().Next()
	}
	to, _ := parseIP(subnet.text("to")) // without one, the range ends with the network
	inRange := func(address netip.Addr) bool {
		isBroadcast := address.Is4() && !network.Contains(address.Next())
		return network.Contains(address) && !isBroadcast && (!to.IsValid() || address.Compare(to) <= 0)
	}
	starts := []netip.Addr{from}
	switch subnet.text("ipam") {
	case "Internal DB":
	case "DHCP":
		for _, reservation := range c.proxy.reservations {
			if address, _ := parseIP(reservation.IP); reservation.MAC == mac && inRange(address) && !address.Less(from) {
				return address
			}
		}
	case "Random DB":
		starts = []netip.Addr{c.randomAddress(from, inRange), from}
	case "EUI-64":
		return eui64(network, mac)
	default:
		return netip.Addr{}
	}
	reserved := c.reservedAddresses(subnet)
	for _, address := range starts {
		for ; inRange(address); address = address.Next() {
			offer := allocatedAddress{subnet.id, address}
			if len(c.hosts.byIP[address]) == 0 && !reserved[address] && !c.now.Before(c.addresses.heldUntil[offer]) {
				c.addresses.heldUntil[offer] = c.now.Add(addressHold)
				return address
			}
		}
	}
	return netip.Addr{}
}

func (c *call) randomAddress(from netip.Addr, inRange func(netip.Addr) bool) netip.Addr {
	choices := []netip.Addr{from}
	for next := from.Next(); inRange(next) && len(choices) < randomSpread; next = next.Next() {
		choices = append(choices, next)
	}
	return choices[c.random.IntN(len(choices))]
}

func (c *call) reservedAddresses(subnet *record) map[netip.Addr]bool {
	texts := mapped(words("gateway dns_primary dns_secondary"), subnet.text)
	if subnet.text("ipam") == "DHCP" {
		texts = append(texts, mapped(c.proxy.reservations, func(r Reservation) string { return r.IP })...)
	}
	reserved := map[netip.Addr]bool{}
	for _, text := range texts {
		address, valid := parseIP(text)
		reserved[address] = valid
	}
	return reserved
}

func eui64(network netip.Prefix, mac string) netip.Addr {
	hardware, err := net.ParseMAC(mac)
	if err != nil || !network.Addr().Is6() {
		return netip.Addr{}
	}
	address := network.Addr().As16()
	copy(address[8:], []byte{hardware[0] ^ 2, hardware[1], hardware[2], 0xff, 0xfe, hardware[3], hardware[4], hardware[5]})
	return netip.AddrFrom16(address)
}
