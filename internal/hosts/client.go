// Package hosts creates, updates, clones and deletes Foreman hosts safely. It protects its
// callers from the ways in which Foreman's API loses, repeats or misreports writes.
package hosts

import "terraform-provider-foreman/foreman"

// The host parameters that this provider reserves.
const (
	// CreationStamp records which request created a host.
	CreationStamp = "terraform_created"
	// BuildMarker records a host's installs.
	BuildMarker = "terraform_build"
	// RegistrationStamp records which resource manages a self-registered host, and for which machine.
	RegistrationStamp = "terraform_registered"
)

// Client is a Foreman client whose methods for hosts and their parameters are replaced by
// ones that check each write and share a cache. It serves one run, and is safe for concurrent use.
type Client struct {
	*foreman.Client

	seen      hostCache
	addresses addressSearches
	claims    hostClaims
}

// New returns a client. It sends nothing until it is used.
func New(api *foreman.Client) *Client { return &Client{Client: api} }
