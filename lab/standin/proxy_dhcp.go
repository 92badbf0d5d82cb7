package standin

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
)

// lease is the reservation that an interface should have. The zero value means none.
type lease struct {
	Reservation
	proxy   *record
	network netip.Prefix
}

func (c *call) leaseOf(h *host, nic *record) lease {
	proxy := c.proxyOf(nic, "dhcp_id")
	if proxy == nil || !h.manages(nic) || blank(nic.get("mac")) || blank(nic.get("ip")) {
		return lease{}
	}
	name := cmp.Or(nic.text("name"), h.name())
	return lease{Reservation{name, nic.text("mac"), nic.text("ip")}, proxy, networkOf(c.related(nic, "subnet_id"))}
}

func (l lease) request(method, path, code, attempt string) proxyRequest {
	return proxyRequest{proxy: l.proxy, feature: DHCP, method: method, path: "/" + l.network.Addr().String() + path, code: code, attempt: attempt}
}

// reservationsInNetwork are the records of the lease's own network. The proxy looks at no others.
func (c *call) reservationsInNetwork(l lease) []Reservation {
	return filtered(c.proxy.reservations, l.inSameNetwork)
}

func (l lease) inSameNetwork(other Reservation) bool {
	address, _ := parseIP(other.IP) // no network has the zero address
	return l.network.Contains(address)
}

// conflicts are the records that have the lease's MAC or address but not both. The host's own former one counts.
func (c *call) conflicts(l lease) []Reservation {
	return filtered(c.reservationsInNetwork(l), func(other Reservation) bool { return (other.MAC == l.MAC) != (other.IP == l.IP) })
}

// checkReservations asks the DHCP proxy twice at every save.
func (c *call) checkReservations(change *hostChange, interfaces []*record) *reply {
	var found problems
	for _, nic := range interfaces {
		wanted := c.leaseOf(change.host, nic)
		if wanted.proxy == nil {
			continue
		}
		byMAC := wanted.request(http.MethodGet, "/mac/"+wanted.MAC, "4395", "retrieve DHCP entry for "+wanted.MAC)
		byMAC.missing = !slices.ContainsFunc(c.reservationsInNetwork(wanted), func(r Reservation) bool { return r.MAC == wanted.MAC })
		byIP := wanted.request(http.MethodGet, "/ip/"+wanted.IP, "4395", "retrieve DHCP entry for "+wanted.IP)
		byIP.missing = !slices.ContainsFunc(c.reservationsInNetwork(wanted), func(r Reservation) bool { return r.IP == wanted.IP })
		if err := c.callProxies(byMAC, byIP, byMAC, byIP); err != nil {
			return exception(err.Error())
		}
		if inTheWay := c.conflicts(wanted); len(inTheWay) > 0 && !change.overwrite {
			text := "DHCP records " + joinReservations(inTheWay) + " already exists"
			found.add("conflict", text)
			found.add("interfaces.conflict", text)
		}
	}
	return found.refusal(change.id)
}

func (c *call) reserveAddresses(change *hostChange) error {
	before := c.proxy.reservations
	change.undo = append(change.undo, func() { c.proxy.reservations = before })
	for _, nic := range change.removed {
		if err := c.release(c.leaseOf(change.stored, change.stored.interfaceByID(nic.id))); err != nil {
			return err
		}
	}
	for _, nic := range change.interfaces {
		former, wanted := c.leaseOf(change.stored, change.stored.interfaceByID(nic.id)), c.leaseOf(change.host, nic)
		if err := c.replaceLease(former, wanted, change.overwrite); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) replaceLease(former, wanted lease, overwrite bool) error {
	var unwanted []lease
	if overwrite && wanted.proxy != nil {
		unwanted = mapped(c.conflicts(wanted), func(r Reservation) lease { return lease{r, wanted.proxy, wanted.network} })
	}
	if former == wanted && len(unwanted) == 0 {
		return nil
	}
	for _, gone := range append(unwanted, former) {
		if err := c.release(gone); err != nil {
			return err
		}
	}
	if wanted.proxy == nil {
		return nil
	}
	request := wanted.request(http.MethodPost, "", "6899", "set DHCP entry")
	request.task = "Create DHCP Settings for " + wanted.Name
	request.form = map[string]string{
		"hostname": wanted.Name, "name": wanted.Name, "mac": wanted.MAC, "ip": wanted.IP,
		"network": wanted.network.Addr().String(), "filename": "pxelinux.0",
	}
	if err := c.callProxy(request); err != nil {
		return err
	}
	c.removeReservation(wanted)
	c.proxy.reservations = append(c.proxy.reservations, wanted.Reservation)
	return nil
}

func (c *call) release(gone lease) error {
	if gone.proxy == nil {
		return nil
	}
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
