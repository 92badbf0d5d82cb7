package hosts

import (
	"context"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
)

const (
	addressBatchPause   = 30 * time.Millisecond
	addressBatchMaxWait = 750 * time.Millisecond
)

// addressQuery is one caller's part of a batched search for the hosts that have certain IPs or MACs.
type addressQuery struct {
	terms []foreman.HostTerm
	// host is the caller's own. It is nil before a create.
	host *foreman.Host
	// checking are the leases that the caller will give up if they are duplicates.
	checking []lease
}

// addressOwners is the result of a batch of queries.
type addressOwners struct {
	// hosts has the callers' own hosts, and then every other that matches a term.
	hosts    []*foreman.Host
	checking []lease
}

// findAddressOwners adds a query to the next batch, and waits for the result.
func (c *Client) findAddressOwners(ctx context.Context, query addressQuery) (addressOwners, error) {
	return c.addressSearch.Add(ctx, query).Wait(ctx)
}

func (c *Client) sendAddressSearch(ctx context.Context, queries []addressQuery) (addressOwners, error) {
	var owners addressOwners
	var terms []foreman.HostTerm
	for _, query := range queries {
		terms = append(terms, query.terms...)
		owners.checking = append(owners.checking, query.checking...)
		if query.host != nil {
			owners.hosts = append(owners.hosts, query.host)
		}
	}
	matches, err := c.HostsMatching(ctx, terms)
	if err != nil {
		return addressOwners{}, err
	}
	for _, match := range matches {
		if slices.ContainsFunc(owners.hosts, func(known *foreman.Host) bool { return known.ID == match.ID }) {
			continue
		}
		host, err := c.readIfExists(ctx, match.ID)
		if err != nil {
			return addressOwners{}, err
		}
		if host != nil {
			owners.hosts = append(owners.hosts, host)
		}
	}
	return owners, nil
}
