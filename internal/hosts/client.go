// Package hosts creates, updates, clones and deletes Foreman hosts safely. It protects its
// callers from the ways in which Foreman's API loses, repeats or misreports writes.
package hosts

import (
	"sync"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/batch"
	"terraform-provider-foreman/internal/keyed"
)

// The host parameters that this provider reserves.
const (
	// CreationStamp records which request created a host.
	CreationStamp = "terraform_created"
	// BuildMarker records a host's installs.
	BuildMarker = "terraform_build"
	// InheritedParameter names the fields of Content that a host's configuration leaves to its host group.
	InheritedParameter = "terraform_inherited"
	// RegistrationStamp records which resource manages a self-registered host, and for which machine.
	RegistrationStamp = "terraform_registered"
)

// Client is a Foreman client whose methods for hosts and their parameters are replaced by
// ones that check each write and share a cache. It serves one run, and is safe for concurrent use.
type Client struct {
	*foreman.Client

	cache hostCache
	// readLocks let concurrent callers of RecentHost share one read.
	readLocks keyed.Locks[foreman.ID]
	// ownerLocks serialize what depends on who owns a host: a delete, a takeover, and a registration's claim.
	ownerLocks keyed.Locks[foreman.ID]
	macLocks   keyed.Locks[string]
	// allocationLock keeps this client's clones and reallocations from getting the same IP.
	allocationLock keyed.Mutex
	addressSearch  batch.Batcher[addressQuery, addressOwners]
	// ownAttempts has a key for the stamp of each create that this client has sent.
	ownAttempts sync.Map
	// takenOver has the ids of the records that an earlier run made for a create of this one.
	takenOver sync.Map
	roles     memo[foreman.ID, []foreman.AnsibleRole]
	katello   katelloMemos
}

// New returns a client. It sends nothing until it is used.
func New(api *foreman.Client) *Client {
	c := &Client{Client: api, cache: hostCache{entries: map[foreman.ID]cacheEntry{}}}
	c.addressSearch = batch.Batcher[addressQuery, addressOwners]{Send: c.sendAddressSearch, Pause: addressBatchPause, MaxWait: addressBatchMaxWait}
	return c
}
