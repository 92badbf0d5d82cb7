package standin

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// lease is a reservation that an interface should have.
type lease struct {
	Reservation
	proxy   *record
	network netip.Prefix
}

// servedMACs are an interface's own and, for a bond or a bridge, those of its members.
func (h *host) servedMACs(nic *record) []string {
	macs := []string{nic.text("mac")}
	for _, member := range h.interfaces {
		isMember := slices.Contains(strings.Split(nic.text("attached_devices"), ","), member.text("identifier")) && !blank(member.get("identifier"))
		if isMember && !slices.Contains(macs, member.text("mac")) {
			macs = append(macs, member.text("mac"))
		}
	}
	return withoutItem(macs, "")
}

func (c *call) leasesOf(h *host, nic *record) []lease {
	proxy := c.proxyOf(nic, "dhcp_id")
	if proxy == nil || !h.manages(nic) || blank(nic.get("name")) || blank(nic.get("ip")) {
		return nil
	}
	return mapped(h.servedMACs(nic), func(mac string) lease {
		return lease{Reservation{nic.text("name"), mac, nic.text("ip")}, proxy, networkOf(c.related(nic, "subnet_id"))}
	})
}

func (l lease) request(method, path, code, attempt string) proxyRequest {
	return proxyRequest{proxy: l.proxy, feature: DHCP, method: method, path: "/" + l.network.Addr().String() + path, code: code, attempt: attempt}
}

func (l lease) inSameNetwork(other Reservation) bool {
	address, _ := parseIP(other.IP) // no network has the zero address
	return l.network.Contains(address)
}

// conflicts are the records of its network that have the lease's MAC or address but not both. The host's own former
// one counts, and those of the interface's other MACs do not.
func (l lease) conflicts(held []Reservation, all []lease) []Reservation {
	return filtered(held, func(other Reservation) bool {
		isSibling := other.MAC != l.MAC && slices.ContainsFunc(all, func(sibling lease) bool { return sibling.MAC == other.MAC })
		return l.inSameNetwork(other) && (other.MAC == l.MAC) != (other.IP == l.IP) && !isSibling
	})
}

// checkReservations asks the DHCP proxy twice at every save, but not about a bond that has no MAC of its own.
func (c *call) checkReservations(change *hostChange, nic *record, found *problems) error {
	if blank(nic.get("mac")) {
		return nil
	}
	leases := c.leasesOf(change.host, nic)
	var inTheWay []Reservation
	for _, wanted := range leases {
		held := filtered(c.seenBy(change).reservations, wanted.inSameNetwork)
		byMAC := wanted.request(http.MethodGet, "/mac/"+wanted.MAC, "4395", "retrieve DHCP entry for "+wanted.MAC)
		byMAC.missing = !slices.ContainsFunc(held, func(r Reservation) bool { return r.MAC == wanted.MAC })
		byIP := wanted.request(http.MethodGet, "/ip/"+wanted.IP, "4395", "retrieve DHCP entry for "+wanted.IP)
		byIP.missing = !slices.ContainsFunc(held, func(r Reservation) bool { return r.IP == wanted.IP })
		if err := c.callProxies(byMAC, byIP, byMAC, byIP); err != nil {
			return err
		}
		inTheWay = append(inTheWay, wanted.conflicts(held, leases)...)
	}
	if len(inTheWay) > 0 && !change.overwrite {
		found.addConflict("DHCP records " + joinReservations(inTheWay) + " already exists")
	}
	return nil
}

// reserveAddresses removes before it adds. It passes over a bond whose own row is unchanged, whatever became of its members.
func (c *call) reserveAddresses(change *hostChange) error {
	before := c.proxy.reservations
	change.undo = append(change.undo, func() { c.proxy.reservations = before })
	var gone []lease
	for _, nic := range change.removed {
		gone = append(gone, c.leasesOf(change.stored, change.stored.interfaceByID(nic.id))...)
	}
	var rewritten []*record
	for _, nic := range change.interfaces {
		if !blank(nic.get("attached_devices")) && !slices.Contains(change.changedInterfaces(), nic) {
			continue
		}
		former, wanted := c.leasesOf(change.stored, change.stored.interfaceByID(nic.id)), c.leasesOf(change.host, nic)
		unwanted := c.overwritten(change, wanted)
		if !slices.Equal(former, wanted) || len(unwanted) > 0 {
			gone = slices.Concat(gone, unwanted, former)
			rewritten = append(rewritten, nic)
		}
	}
	for _, each := range gone {
		if err := c.release(each); err != nil {
			return err
		}
	}
	for _, nic := range rewritten {
		if err := c.reserve(nic, c.leasesOf(change.host, nic)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) overwritten(change *hostChange, wanted []lease) (unwanted []lease) {
	for _, each := range wanted {
		for _, other := range each.conflicts(c.proxy.reservations, wanted) {
			if change.overwrite {
				unwanted = append(unwanted, lease{other, each.proxy, each.network})
			}
		}
	}
	return unwanted
}

// reserve names a boot loader only for the provision interface.
func (c *call) reserve(nic *record, leases []lease) error {
	for _, wanted := range leases {
		request := wanted.request(http.MethodPost, "", "6899", "set DHCP entry")
		request.task = "Create DHCP Settings for " + wanted.Name
		request.conflict = len(wanted.conflicts(c.proxy.reservations, leases)) > 0
		request.form = map[string]string{
			"hostname": wanted.Name, "name": wanted.Name, "mac": wanted.MAC, "ip": wanted.IP, "network": wanted.network.Addr().String(),
		}
		if nic.flag("provision") {
			request.form["filename"] = "pxelinux.0"
		}
		if err := c.callProxy(request); err != nil {
			return err
		}
		c.removeReservation(wanted)
		c.proxy.reservations = append(c.proxy.reservations, wanted.Reservation)
	}
	return nil
}

func (c *call) release(gone lease) error {
	request := gone.request(http.MethodDelete, "/mac/"+gone.MAC, "0635", "delete DHCP entry for "+gone.MAC)
	request.task = "Remove DHCP Settings for " + gone.Name
	if err := c.callProxy(request); err != nil {
		return err
	}
	c.removeReservation(gone)
	return nil
}

func (c *call) removeReservation(l lease) {
	c.proxy.reservations = filtered(c.proxy.reservations, func(r Reservation) bool { return r.MAC != l.MAC || !l.inSameNetwork(r) })
}
