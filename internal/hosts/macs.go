package hosts

import (
	"context"
	"slices"
	"sync"

	"terraform-provider-foreman/foreman"
)

// ownMACs are those of a host's NICs, in order. A bond or a VLAN only borrows one.
func ownMACs(host *foreman.Host) []string {
	var macs []string
	for _, nic := range host.Interfaces {
		if nic.MAC != "" && nic.Physical() {
			macs = append(macs, nic.MAC)
		}
	}
	slices.Sort(macs)
	return slices.Compact(macs)
}

// holdMACs makes creates that share a MAC take turns, so that the second one's
// search finds the first. The MACs must be in order.
func (c *hostClaims) holdMACs(macs []string) (release func()) {
	var held []*sync.Mutex
	for _, mac := range macs {
		entry, _ := c.macs.LoadOrStore(mac, &sync.Mutex{})
		turn, _ := entry.(*sync.Mutex)
		turn.Lock()
		held = append(held, turn)
	}
	return func() {
		for _, turn := range held {
			turn.Unlock()
		}
	}
}

// hostsWithMACs finds the hosts that have one of the MACs. It leaves out self, which is nil before a create.
func (c *Client) hostsWithMACs(ctx context.Context, macs []string, self *foreman.Host) (holders []foreman.Ref, mac string, err error) {
	if len(macs) == 0 {
		return nil, "", nil
	}
	terms := make([]foreman.HostTerm, len(macs))
	for i, mac := range macs {
		terms[i] = foreman.HasMAC(mac)
	}
	batch, err := c.searchAddresses(ctx, terms, self, nil)
	if err != nil {
		return nil, "", err
	}
	for _, holder := range batch.holders {
		nic := holder.FindInterface(func(nic foreman.Interface) bool { return nic.Physical() && slices.Contains(macs, nic.MAC) })
		if nic != nil && holder != self {
			holders, mac = append(holders, foreman.Ref{ID: holder.ID, Name: holder.Name}), nic.MAC
		}
	}
	return holders, mac, nil
}

// checkNewMACs looks for other holders of the MACs that an update has given a host.
// They do not stop the update, or two hosts could never exchange their MACs.
func (c *Client) checkNewMACs(ctx context.Context, before, after *foreman.Host, check *AddressCheck) {
	old := ownMACs(before)
	holders, mac, err := c.hostsWithMACs(ctx, slices.DeleteFunc(ownMACs(after), func(mac string) bool { return slices.Contains(old, mac) }), after)
	if err != nil {
		check.Unchecked = err
	} else if len(holders) > 0 {
		check.SharedMAC = &HostExistsError{Holders: holders, MAC: mac}
	}
}
