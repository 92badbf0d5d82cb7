package hosts

import (
	"context"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
)

// stamp is the value of the CreationStamp parameter, a stored format:
//
//	REQUEST TRY            the digest of the create request, and a random name for one try of it
//	REQUEST TRY vm:UUID    the same, once Foreman has made that VM for it
//	REQUEST TRY vm         written by release 0.1.0, which did not say which VM
type stamp struct{ request, try, vm string }

const vmPrefix = "vm:"

func parseStamp(text string) stamp {
	request, rest, _ := strings.Cut(text, " ")
	try, vm, _ := strings.Cut(rest, " ")
	return stamp{request, try, vm}
}

func stampOf(h *foreman.Host) stamp {
	parameter, _ := h.Parameter(CreationStamp)
	return parseStamp(parameter.Text())
}

// HasOwnVM reports whether the host's VM is the one that CreateHost saw Foreman make.
func HasOwnVM(h *foreman.Host) bool { return h.IsVM() && stampOf(h).vm == vmPrefix+h.UUID }

// HasStampedVM reports whether a create was seen to finish with a VM, which may since have been exchanged.
func HasStampedVM(h *foreman.Host) bool { return stampOf(h).vm != "" }

// CreatedHere reports whether this client made the record.
func (c *Client) CreatedHere(host *foreman.Host) bool {
	_, made := c.claims.stamps.Load(stampOf(host).try)
	return made
}

// stampVM adds a new VM to its host's stamp. From then on no other create takes the record over.
func (c *Client) stampVM(ctx context.Context, host *foreman.Host, created string) (*foreman.Host, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterWriteLimit)
	defer cancel()
	old, _ := host.Parameter(CreationStamp)
	stored, err := c.SetHostParameter(ctx, host.ID, old.ID, TextParameter(CreationStamp, created+" "+vmPrefix+host.UUID))
	if err != nil {
		return host, err
	}
	return withParameter(host, stored), nil
}

// RecordKey tells one host record from another that has the same id, as on a second
// or a rebuilt Foreman. Its JSON is a stored format.
type RecordKey struct {
	ID        foreman.ID `json:"id"`
	CreatedAt time.Time  `json:"created_at,omitzero"`
	Stamp     string     `json:"stamp,omitempty"`
	Name      string     `json:"name,omitempty"`
	MAC       string     `json:"mac,omitempty"`
}

// KeyOf returns what tells this record from others.
func KeyOf(h *foreman.Host) RecordKey {
	parameter, _ := h.Parameter(CreationStamp)
	return RecordKey{ID: h.ID, CreatedAt: h.CreatedAt.Time, Stamp: parameter.Text(), Name: h.Name, MAC: h.MAC}
}

// Matches reports whether host is the record that the key was taken from.
func (k RecordKey) Matches(host *foreman.Host) bool {
	if k.ID != host.ID || !k.CreatedAt.IsZero() && !k.CreatedAt.Equal(host.CreatedAt.Time) {
		return false
	}
	if found := stampOf(host); k.Stamp != "" && found.try != "" {
		return found.try == parseStamp(k.Stamp).try
	}
	// Two servers can make a record in the same second, and other clients can delete a stamp.
	short, _, _ := strings.Cut(k.Name, ".")
	sameName := strings.EqualFold(short, host.ShortName())
	if k.Stamp != "" && k.CreatedAt.IsZero() {
		return sameName && k.MAC == host.MAC
	}
	return sameName || k.MAC != "" && k.MAC == host.MAC
}

// StampTerm matches only the record that has the key's stamp. It is empty if the key has none.
func (k RecordKey) StampTerm() foreman.HostTerm {
	if try := parseStamp(k.Stamp).try; try != "" {
		return foreman.HostTerm("(id = " + k.ID.String() + " and " + string(foreman.ParameterContains(CreationStamp, try)) + ")")
	}
	return ""
}

// TakenOver reports whether host is the key's record, and a later try of the same create has claimed it.
func (k RecordKey) TakenOver(host *foreman.Host) bool {
	ours, found := parseStamp(k.Stamp), stampOf(host)
	sameTime := k.CreatedAt.IsZero() || k.CreatedAt.Equal(host.CreatedAt.Time)
	return sameTime && k.Stamp != "" && ours.request == found.request && ours.try != found.try
}
