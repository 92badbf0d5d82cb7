package hosts

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

// Foreman allocates the same IP to two hosts that are saved at the same moment. No lock could
// cover its other clients, so hosts are saved in parallel, and duplicates are repaired afterwards.
const (
	// duplicateGracePeriod is how long the older of two hosts waits for the newer to give up their IP.
	duplicateGracePeriod = 400 * time.Millisecond
	maxReallocations     = 10
)

// ErrAddressShared means that a host was left with an address that another has too.
var ErrAddressShared = errors.New("Foreman allocated one address twice")

// AddressCheck is the result of looking for duplicates of the addresses that a write gave a host.
type AddressCheck struct {
	// Moved is true if an IP was a duplicate, and the host got a new one.
	Moved bool
	// Unchecked is why the search for duplicates failed.
	Unchecked error
	// SharedMAC names the other hosts that have a MAC which an update gave this one.
	SharedMAC *HostExistsError
}

// ipField is the key of an interface's IPv4 or IPv6 address.
type ipField string

const (
	ipv4Field ipField = "ip"
	ipv6Field ipField = "ip6"
)

// lease is an IP of one interface.
type lease struct {
	host, nic, subnet foreman.ID
	field             ipField
	address           string
}

func (l lease) isDuplicatedBy(other lease) bool {
	return other.host != l.host && other.address == l.address && (other.subnet == l.subnet || other.subnet == 0)
}

// sharedInHost returns those of the leases that another interface of the host keeps: the primary one, or else the oldest.
// In a create, Foreman allocates for every interface with the primary one's MAC, and does not compare the results.
func sharedInHost(host *foreman.Host, own []lease) []lease {
	return slices.DeleteFunc(slices.Clone(own), func(mine lease) bool {
		return host.InterfaceByID(mine.nic).Primary || !slices.ContainsFunc(leasesOf(host), func(other lease) bool {
			return other.nic != mine.nic && other.address == mine.address && (other.nic < mine.nic || host.InterfaceByID(other.nic).Primary)
		})
	})
}

func leasesOf(host *foreman.Host) []lease {
	var leases []lease
	for _, nic := range host.Interfaces {
		leases = append(leases, lease{host.ID, nic.ID, nic.SubnetID, ipv4Field, nic.IP}, lease{host.ID, nic.ID, nic.Subnet6ID, ipv6Field, nic.IP6})
	}
	return slices.DeleteFunc(leases, func(l lease) bool { return l.address == "" })
}

// allocatedLeases are the IPs of a saved host that Foreman chose.
func allocatedLeases(requested, saved *foreman.Host) []lease {
	given := leasesOf(requested)
	return slices.DeleteFunc(leasesOf(saved), func(l lease) bool {
		return l.subnet == 0 || slices.ContainsFunc(given, func(g lease) bool { return g.address == l.address })
	})
}

// duplicatesOf returns those of the leases that another host has too, and whether one of those
// hosts is older. A newer host in the same batch gets the same result and moves, so it does not count.
func (o addressOwners) duplicatesOf(own []lease) (duplicates []lease, otherIsOlder bool) {
	var all []lease
	for _, host := range o.hosts {
		all = append(all, leasesOf(host)...)
	}
	for _, mine := range own {
		index := slices.IndexFunc(all, func(theirs lease) bool {
			return mine.isDuplicatedBy(theirs) && (theirs.host < mine.host || !slices.Contains(o.checking, theirs))
		})
		if index >= 0 {
			duplicates = append(duplicates, mine)
			otherIsOlder = otherIsOlder || all[index].host < mine.host
		}
	}
	return duplicates, otherIsOlder
}

// resolveDuplicateIPs asks for new IPs until no other host has one that Foreman chose for this host.
//
// Of two hosts with one IP, the one that was saved last always sees the other, so a host that
// sees a duplicate must move in the end. The newer moves at once. The older waits for it
// first, but cannot rely on it: the newer may have searched too early.
func (c *Client) resolveDuplicateIPs(ctx context.Context, requested, host *foreman.Host) (*foreman.Host, AddressCheck, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterWriteLimit)
	defer cancel()
	var check AddressCheck
	attempts := 0
	waited := false
	if shared := sharedInHost(host, allocatedLeases(requested, host)); len(shared) > 0 {
		moved, err := c.reallocate(ctx, host, shared)
		if err != nil {
			return host, check, fmt.Errorf("%w: two interfaces got %s: %w", ErrAddressShared, shared[0].address, err)
		}
		host = moved
		check.Moved = true
	}
	for {
		own := allocatedLeases(requested, host)
		terms := c.leaseTerms(ctx, own)
		if len(terms) == 0 {
			return host, check, nil
		}
		owners, err := c.findAddressOwners(ctx, addressQuery{terms: terms, host: host, checking: own})
		if err != nil {
			check.Unchecked = err
			return host, check, nil
		}
		duplicates, otherIsOlder := owners.duplicatesOf(own)
		switch {
		case len(duplicates) == 0:
			return host, check, nil
		case attempts == maxReallocations:
			return host, check, fmt.Errorf("%w: after %d attempts, another host still has %s", ErrAddressShared, attempts, duplicates[0].address)
		case !otherIsOlder && !waited:
			waited = true
			_ = backoff.Sleep(ctx, duplicateGracePeriod) // if ctx has ended, the next search says so
			continue
		}

		// Other processes reallocate too. The jitter keeps them from colliding again.
		_ = backoff.Sleep(ctx, time.Duration(attempts)*rand.N(duplicateGracePeriod/4))
		moved, err := c.reallocate(ctx, host, duplicates)
		if err != nil {
			return host, check, fmt.Errorf("%w: %s could not be exchanged for another: %w", ErrAddressShared, duplicates[0].address, err)
		}
		host = moved
		check.Moved = true
		attempts++
		waited = false
	}
}

func (c *Client) leaseTerms(ctx context.Context, leases []lease) []foreman.HostTerm {
	var terms []foreman.HostTerm
	for _, own := range leases {
		if own.field == ipv4Field {
			terms = append(terms, foreman.HasIP(own.address))
			continue
		}
		// Older servers have no has_ip6, and would refuse the whole batch.
		if status, err := c.Status(ctx); err != nil || status.AtLeast(3, 6) {
			terms = append(terms, foreman.HasIP6(own.address))
		}
	}
	return terms
}

// reallocate gives a host new IPs in place of the duplicates.
func (c *Client) reallocate(ctx context.Context, host *foreman.Host, duplicates []lease) (*foreman.Host, error) {
	unlock, err := c.allocationLock.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// Foreman allocates for an unmanaged host only when it creates it.
	if host.Managed {
		host, err = c.setAddresses(ctx, host, duplicates, func(lease) (*string, error) { return nil, nil })
		if err != nil {
			return nil, err
		}
	}
	// DHCP and EUI-64 allocate the same address again for the same MAC.
	kept := slices.DeleteFunc(slices.Clone(duplicates), func(old lease) bool { return !slices.Contains(leasesOf(host), old) })
	if len(kept) > 0 {
		host, err = c.setAddresses(ctx, host, kept, func(old lease) (*string, error) {
			if old.field == ipv4Field {
				return c.FreeIP(ctx, old.subnet, "")
			}
			return c.FreeIP(ctx, old.subnet, host.InterfaceByID(old.nic).MAC)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, old := range duplicates {
		if !slices.ContainsFunc(leasesOf(host), func(now lease) bool { return now.nic == old.nic && now.field == old.field && now != old }) {
			return nil, errors.New("the subnet has no free address left")
		}
	}
	return host, nil
}

// setAddresses replaces leases. For a nil address, Foreman allocates one.
func (c *Client) setAddresses(ctx context.Context, host *foreman.Host, leases []lease, next func(lease) (*string, error)) (*foreman.Host, error) {
	var edits []foreman.HostFields
	for _, own := range leases {
		address, err := next(own)
		if err != nil {
			return nil, err
		}
		edit := foreman.HostFields{"id": own.nic, string(own.field): nil}
		if address != nil {
			edit[string(own.field)] = *address
		}
		edits = append(edits, edit)
	}
	return c.updateInterfaces(ctx, host, edits...)
}
