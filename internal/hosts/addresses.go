package hosts

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"terraform-provider-foreman/foreman"
)

// Foreman hands one address to two hosts that are saved at the same moment, and
// lets two records have one MAC. No lock could cover its other clients, so hosts
// are saved side by side and searches, each shared by many hosts, find the twins.
const (
	// A search waits for the creates in flight and for a pause, within these bounds.
	batchPause    = 60 * time.Millisecond
	batchLongest  = 750 * time.Millisecond
	batchMaxTerms = 60

	twinPatience = 400 * time.Millisecond
	maxDraws     = 10
	// afterWriteLimit bounds the checks after a write, which an interrupt does not cut short.
	afterWriteLimit = 2 * time.Minute
)

// ErrAddressShared means that a host was left with an address that another has too.
var ErrAddressShared = errors.New("Foreman gave one address to two hosts")

// AddressCheck is what became of the addresses that a write gave a host.
type AddressCheck struct {
	// Moved is true if an address was another host's too, and was drawn again.
	Moved bool
	// Unchecked is why the search for such twins failed.
	Unchecked error
	// SharedMAC names the other hosts that have a MAC which an update gave this one.
	SharedMAC *HostExistsError
}

// lease is an address of one interface.
type lease struct {
	host, nic, subnet foreman.ID
	field, address    string
}

func leasesOf(host *foreman.Host) []lease {
	var leases []lease
	for _, nic := range host.Interfaces {
		leases = append(leases, lease{host.ID, nic.ID, nic.SubnetID, "ip", nic.IP}, lease{host.ID, nic.ID, nic.Subnet6ID, "ip6", nic.IP6})
	}
	return slices.DeleteFunc(leases, func(l lease) bool { return l.address == "" })
}

// drawnLeases are the addresses of a saved host that were not asked for.
func drawnLeases(asked, saved *foreman.Host) []lease {
	given := leasesOf(asked)
	return slices.DeleteFunc(leasesOf(saved), func(l lease) bool {
		return l.subnet == 0 || slices.ContainsFunc(given, func(g lease) bool { return g.address == l.address })
	})
}

// addressSearches gathers the questions of concurrent writes into batches.
type addressSearches struct {
	mu       sync.Mutex
	open     *addressBatch
	creating int
	// drawing keeps this client's second draws from colliding with each other.
	drawing sync.Mutex
}

type addressBatch struct {
	terms  []foreman.HostTerm
	joined time.Time
	// checking are the leases whose hosts wait for this batch, and will move if they must.
	checking []lease

	done chan struct{}
	// holders has the waiting hosts, and then every other that matches a term.
	holders []*foreman.Host
	err     error
}

func (s *addressSearches) addCreating(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.creating += change
}

// searchAddresses joins the next batch and waits for its answer. self is nil before a create.
func (c *Client) searchAddresses(ctx context.Context, terms []foreman.HostTerm, self *foreman.Host, checking []lease) (*addressBatch, error) {
	searches := &c.addresses
	searches.mu.Lock()
	batch := searches.open
	if batch == nil {
		batch = &addressBatch{done: make(chan struct{})}
		searches.open = batch
		go c.answerBatch(context.WithoutCancel(ctx), batch)
	}
	batch.terms, batch.checking, batch.joined = append(batch.terms, terms...), append(batch.checking, checking...), time.Now()
	if self != nil {
		batch.holders = append(batch.holders, self)
	}
	if len(batch.terms) >= batchMaxTerms {
		searches.open = nil
	}
	searches.mu.Unlock()

	select {
	case <-batch.done:
		return batch, batch.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Client) answerBatch(ctx context.Context, batch *addressBatch) {
	defer close(batch.done)
	for start := time.Now(); !c.addresses.closeIfRipe(batch, start); {
		time.Sleep(batchPause / 4)
	}
	var rows []foreman.Ref
	if rows, batch.err = c.HostsMatching(ctx, batch.terms); batch.err != nil {
		return
	}
	rows = slices.DeleteFunc(rows, func(row foreman.Ref) bool {
		return slices.ContainsFunc(batch.holders, func(waiting *foreman.Host) bool { return waiting.ID == row.ID })
	})
	others, err := c.peekHosts(ctx, rows)
	batch.holders, batch.err = append(batch.holders, others...), err
}

func (s *addressSearches) closeIfRipe(batch *addressBatch, start time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == batch && (s.creating == 0 && time.Since(batch.joined) >= batchPause || time.Since(start) >= batchLongest) {
		s.open = nil
	}
	return s.open != batch
}

// contested returns those of the leases that another host has too, and whether
// this host is the younger of some pair. A younger twin that is in the same
// batch sees the same answer and moves, so it does not count.
func (b *addressBatch) contested(own []lease) (shared []lease, younger bool) {
	for _, mine := range own {
		for _, holder := range b.holders {
			for _, theirs := range leasesOf(holder) {
				isTwin := theirs.host != mine.host && theirs.address == mine.address && (theirs.subnet == mine.subnet || theirs.subnet == 0)
				if isTwin && (theirs.host < mine.host || !slices.Contains(b.checking, theirs)) && !slices.Contains(shared, mine) {
					shared, younger = append(shared, mine), younger || theirs.host < mine.host
				}
			}
		}
	}
	return shared, younger
}

// settleAddresses draws again until no other host has an address that Foreman chose for this one.
//
// Of two twins, the one that was saved last always sees the other, so whoever
// sees a twin must move in the end. The younger moves at once. The older first
// gives it time to, but cannot count on it: it may have looked too early.
func (c *Client) settleAddresses(ctx context.Context, asked, host *foreman.Host) (*foreman.Host, AddressCheck, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterWriteLimit)
	defer cancel()
	var check AddressCheck
	for draws, waited := 0, false; ; {
		own := drawnLeases(asked, host)
		terms := c.leaseTerms(ctx, own)
		if len(terms) == 0 {
			return host, check, nil
		}
		batch, err := c.searchAddresses(ctx, terms, host, own)
		if err != nil {
			check.Unchecked = err
			return host, check, nil
		}
		shared, younger := batch.contested(own)
		switch {
		case len(shared) == 0:
			return host, check, nil
		case draws == maxDraws:
			return host, check, fmt.Errorf("%w: after %d draws, %s is still not this host's alone", ErrAddressShared, draws, shared[0].address)
		case !younger && !waited:
			waited = true
			time.Sleep(twinPatience)
			continue
		}
		// Other processes redraw too, and must not do so in step with this one.
		time.Sleep(time.Duration(draws) * rand.N(twinPatience/4))
		moved, err := c.drawAgain(ctx, host, shared)
		if err != nil {
			return host, check, fmt.Errorf("%w: %s could not be exchanged for another: %w", ErrAddressShared, shared[0].address, err)
		}
		host, check.Moved, draws, waited = moved, true, draws+1, false
	}
}

func (c *Client) leaseTerms(ctx context.Context, leases []lease) []foreman.HostTerm {
	var terms []foreman.HostTerm
	for _, own := range leases {
		if own.field == "ip" {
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

func (c *Client) drawAgain(ctx context.Context, host *foreman.Host, shared []lease) (*foreman.Host, error) {
	c.addresses.drawing.Lock()
	defer c.addresses.drawing.Unlock()
	var edits []foreman.HostFields
	for _, own := range shared {
		edit := foreman.HostFields{"id": own.nic, own.field: nil}
		if !host.Managed {
			// Foreman draws for an unmanaged host only as it creates it.
			offer, err := c.FreeIP(ctx, own.subnet)
			if err != nil {
				return nil, err
			}
			edit[own.field] = offer
		}
		edits = append(edits, edit)
	}
	moved, err := c.putHost(ctx, host, foreman.HostFields{"interfaces_attributes": edits})
	if err == nil && slices.ContainsFunc(shared, func(old lease) bool {
		return !slices.ContainsFunc(leasesOf(moved), func(now lease) bool { return now.nic == old.nic && now.field == old.field })
	}) {
		return nil, errors.New("the subnet has no free address left")
	}
	return moved, err
}
