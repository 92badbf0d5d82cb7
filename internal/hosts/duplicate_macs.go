package hosts

import (
	"context"
	"slices"

	"terraform-provider-foreman/foreman"
)

// physicalMACs are the MACs of a host's NICs, sorted. A bond or a VLAN only shares one of those.
func physicalMACs(host *foreman.Host) []string {
	var macs []string
	for _, nic := range host.Interfaces {
		if nic.MAC != "" && nic.Physical() {
			macs = append(macs, nic.MAC)
		}
	}
	slices.Sort(macs)
	return slices.Compact(macs)
}

// lockMACs serializes creates that share a MAC, so that the second one's search finds
// the first: Foreman itself lets two hosts have one MAC. The MACs must be sorted.
func (c *Client) lockMACs(ctx context.Context, macs []string) (unlockAll func(), err error) {
	var unlocks []func()
	unlockAll = func() {
		for _, unlock := range unlocks {
			unlock()
		}
	}
	for _, mac := range macs {
		unlock, err := c.macLocks.Lock(ctx, mac)
		if err != nil {
			unlockAll()
			return nil, err
		}
		unlocks = append(unlocks, unlock)
	}
	return unlockAll, nil
}

// hostsWithMACs finds the hosts that have one of the MACs. It leaves out self, which is nil before a create.
func (c *Client) hostsWithMACs(ctx context.Context, macs []string, self *foreman.Host) (holders []foreman.Ref, mac string, err error) {
	if len(macs) == 0 {
		return nil, "", nil
	}
	query := addressQuery{host: self}
	for _, mac := range macs {
		query.terms = append(query.terms, foreman.HasMAC(mac))
	}
	owners, err := c.findAddressOwners(ctx, query)
	if err != nil {
		return nil, "", err
	}
	for _, host := range owners.hosts {
		nic := host.FindInterface(func(nic foreman.Interface) bool { return nic.Physical() && slices.Contains(macs, nic.MAC) })
		if nic != nil && host != self {
			holders = append(holders, foreman.Ref{ID: host.ID, Name: host.Name})
			mac = nic.MAC
		}
	}
	return holders, mac, nil
}

// checkNewMACs looks for other hosts with the MACs that an update has given a host.
// They do not stop the update, or two hosts could never exchange their MACs.
func (c *Client) checkNewMACs(ctx context.Context, before, after *foreman.Host, check *AddressCheck) {
	old := physicalMACs(before)
	added := slices.DeleteFunc(physicalMACs(after), func(mac string) bool { return slices.Contains(old, mac) })
	holders, mac, err := c.hostsWithMACs(ctx, added, after)
	if err != nil {
		check.Unchecked = err
	} else if len(holders) > 0 {
		check.SharedMAC = &HostExistsError{Holders: holders, MAC: mac}
	}
}
