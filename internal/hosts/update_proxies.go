package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
)

// Foreman rewrites an interface's boot files and DHCP reservations when that interface's own MAC changes. It does not
// when the provision role moves or a bond's members change: the old MACs keep their files, and the new ones cannot boot.
// No request removes those files. So for one request the interface is parked on another MAC, and is then given its own.

// proxyRefresh is what an update has to park.
type proxyRefresh struct {
	// before are the interfaces to park before the update, which gives them their MACs again.
	before []foreman.Interface
	// after is true if the new provision interface is parked after the update.
	after bool
	// leftover is the placeholder for which parking the old provision interface writes boot files.
	leftover string
}

// hostUpdate edits a host, and returns it as it then is.
type hostUpdate func(*foreman.Host) (*foreman.Host, error)

func hasMembers(kind foreman.InterfaceType) bool {
	return kind == foreman.TypeBond || kind == foreman.TypeBridge
}

// servedMACs are those for which Foreman writes an interface's reservations and boot files.
func servedMACs(host *foreman.Host, nic foreman.Interface) []string {
	macs := []string{nic.MAC}
	for _, member := range host.Interfaces {
		if slices.Contains(nic.AttachedDevices, member.Identifier) {
			macs = append(macs, member.MAC)
		}
	}
	slices.Sort(macs)
	return slices.DeleteFunc(slices.Compact(macs), func(mac string) bool { return mac == "" })
}

func provisionInterface(host *foreman.Host) *foreman.Interface {
	return host.FindInterface(func(nic foreman.Interface) bool { return nic.Provision })
}

// planProxyRefresh sends nothing for an edit that Foreman passes on by itself.
func (c *Client) planProxyRefresh(ctx context.Context, from, to *foreman.Host) (refresh proxyRefresh, err error) {
	old, next := provisionInterface(from), provisionInterface(to)
	// A VM's MACs are in no configuration, so nothing would restore one after a crash.
	if !from.Managed || !to.Managed || from.IsVM() || old == nil || next == nil {
		return refresh, nil
	}
	for _, nic := range from.Interfaces {
		isStale, err := c.leavesStaleRecords(ctx, from, to, nic)
		if err != nil {
			return refresh, err
		}
		if isStale {
			refresh.before = append(refresh.before, nic)
		}
		if isStale && nic.Provision && !hasMembers(nic.Type) {
			refresh.leftover = foreman.PlaceholderMAC(nic.ID)
		}
	}
	// A new interface gets its records as it is created.
	if old.ID != next.ID && next.Managed && (next.ID != 0 || refresh.leftover != "" && !hasMembers(next.Type)) {
		refresh.after, err = c.hasProxy(ctx, *next)
	}
	return refresh, err
}

// leavesStaleRecords reports whether Foreman would leave an interface's boot files or reservations as they are, though they change.
func (c *Client) leavesStaleRecords(ctx context.Context, from, to *foreman.Host, nic foreman.Interface) (bool, error) {
	macs, kept, next := servedMACs(from, nic), to.InterfaceByID(nic.ID), provisionInterface(to)
	switch {
	case !nic.Managed || len(macs) == 0:
		return false, nil
	case nic.Provision && next.ID != nic.ID:
		booting := servedMACs(to, *next)
		if !slices.ContainsFunc(macs, func(mac string) bool { return !slices.Contains(booting, mac) }) {
			return false, nil
		}
		return c.hasProxy(ctx, nic)
	case kept != nil && hasMembers(nic.Type) && kept.MAC == nic.MAC && !slices.Equal(macs, servedMACs(to, *kept)):
		return c.hasProxy(ctx, nic)
	}
	return false, nil
}

// hasProxy reports whether one of an interface's subnets has a DHCP or a TFTP proxy. One that the account may not view counts as having.
func (c *Client) hasProxy(ctx context.Context, nic foreman.Interface) (bool, error) {
	for _, id := range []foreman.ID{nic.SubnetID, nic.Subnet6ID} {
		if id == 0 {
			continue
		}
		switch subnet, err := c.Subnet(ctx, id); {
		case errors.Is(err, foreman.ErrForbidden), errors.Is(err, foreman.ErrNotFound):
			return true, nil
		case err != nil:
			return false, err
		case subnet.DHCPProxyID != 0 || subnet.TFTPProxyID != 0:
			return true, nil
		}
	}
	return false, nil
}

// parked is an interface on another MAC. A bond or a bridge gets a real one or none, so that a crash leaves it usable.
func parked(host *foreman.Host, nic foreman.Interface, placeholder string) foreman.Interface {
	switch macs := servedMACs(host, nic); {
	case !hasMembers(nic.Type):
		nic.MAC = placeholder
	case nic.MAC == "" && len(macs) > 0:
		nic.MAC = macs[0]
	default:
		nic.MAC = ""
	}
	nic.AttachedDevices = nil
	return nic
}

func editTo(old, nic foreman.Interface) foreman.HostFields {
	edit := foreman.ChangedFields(old, nic)
	edit["id"] = old.ID
	return edit
}

// whileParked parks an interface, and then calls update, which must give it its MAC again. If that fails, it is given the one it had.
func (c *Client) whileParked(ctx context.Context, host *foreman.Host, nic foreman.Interface, placeholder string, update hostUpdate) (*foreman.Host, error) {
	id, away := host.ID, parked(host, nic, placeholder)
	host, err := c.updateInterfaces(ctx, host, editTo(nic, away))
	if err == nil {
		host, err = update(host)
	}
	if err == nil {
		return host, nil
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterWriteLimit)
	defer cancel()
	host, restoreErr := c.Host(ctx, id)
	if restoreErr == nil {
		now := host.InterfaceByID(nic.ID)
		if now == nil || now.MAC != away.MAC || len(now.AttachedDevices) > 0 {
			return nil, err
		}
		_, restoreErr = c.updateInterfaces(ctx, host, editTo(away, nic))
	}
	if restoreErr != nil {
		// It is not wrapped, so that this is reported in place of the refused fields.
		return nil, fmt.Errorf("%s. The interface %s may be left with the temporary MAC %q and no members, until the next apply: %s",
			err.Error(), nic.Identifier, away.MAC, restoreErr.Error())
	}
	return nil, err
}

func (c *Client) updateInterfaces(ctx context.Context, host *foreman.Host, edits ...foreman.HostFields) (*foreman.Host, error) {
	return c.updateOverwritingOwnRecords(ctx, host, foreman.HostFields{"interfaces_attributes": edits})
}

// updateRefreshingProxies calls update, with the steps around it that make the proxies follow.
func (c *Client) updateRefreshingProxies(ctx context.Context, from, to *foreman.Host, update hostUpdate) (*foreman.Host, error) {
	refresh, err := c.planProxyRefresh(ctx, from, to)
	if err != nil {
		return nil, err
	}
	for _, nic := range refresh.before {
		inner := update
		update = func(host *foreman.Host) (*foreman.Host, error) {
			return c.whileParked(ctx, host, nic, foreman.PlaceholderMAC(nic.ID), inner)
		}
	}
	host, err := update(from)
	if err != nil || !refresh.after {
		return host, err
	}
	next := provisionInterface(host)
	if next == nil || len(servedMACs(host, *next)) == 0 {
		return host, nil
	}
	// Leaving the placeholder that the old interface had removes the boot files of that too.
	placeholder := cmp.Or(refresh.leftover, foreman.PlaceholderMAC(next.ID))
	return c.whileParked(ctx, host, *next, placeholder, func(interim *foreman.Host) (*foreman.Host, error) {
		return c.updateInterfaces(ctx, interim, editTo(parked(host, *next, placeholder), *next))
	})
}
