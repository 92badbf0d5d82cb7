package hosts

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
)

// stamp is the value of the CreationStamp parameter, a stored format:
//
//	REQUEST ATTEMPT            the digest of the create request, and a random name for one attempt at it
//	REQUEST ATTEMPT vm:UUID    the same, once Foreman has made that VM for it
//	REQUEST ATTEMPT vm         written by release 0.1.0, which did not say which VM
type stamp struct{ request, attempt, vm string }

const vmPrefix = "vm:"

func parseStamp(text string) stamp {
	request, rest, _ := strings.Cut(text, " ")
	attempt, vm, _ := strings.Cut(rest, " ")
	return stamp{request, attempt, vm}
}

func stampOf(h *foreman.Host) stamp {
	parameter, _ := h.Parameter(CreationStamp)
	return parseStamp(parameter.Text())
}

// HasOwnVM reports whether the host's VM is the one that CreateHost saw Foreman make.
func HasOwnVM(h *foreman.Host) bool { return h.IsVM() && stampOf(h).vm == vmPrefix+h.UUID }

// HasStampedVM reports whether a create was seen to finish with a VM, which may since have been exchanged.
func HasStampedVM(h *foreman.Host) bool { return stampOf(h).vm != "" }

// CreatedHere reports whether this client made the record. One that it took over is older, and may have been used since.
func (c *Client) CreatedHere(host *foreman.Host) bool {
	_, takenOver := c.takenOver.Load(host.ID)
	return c.stampedHere(host) && !takenOver
}

func (c *Client) stampedHere(host *foreman.Host) bool {
	_, made := c.ownAttempts.Load(stampOf(host).attempt)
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

// RecordKey distinguishes a host record from another that has the same id, as on a second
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
	if found := stampOf(host); k.Stamp != "" && found.attempt != "" {
		return found.attempt == parseStamp(k.Stamp).attempt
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
	if attempt := parseStamp(k.Stamp).attempt; attempt != "" {
		return foreman.HostTerm("(id = " + k.ID.String() + " and " + string(foreman.ParameterContains(CreationStamp, attempt)) + ")")
	}
	return ""
}

// TakenOver reports whether host is the key's record, and a later attempt at the same create has claimed it.
func (k RecordKey) TakenOver(host *foreman.Host) bool {
	ours, found := parseStamp(k.Stamp), stampOf(host)
	sameTime := k.CreatedAt.IsZero() || k.CreatedAt.Equal(host.CreatedAt.Time)
	return sameTime && k.Stamp != "" && ours.request == found.request && ours.attempt != found.attempt
}

// undigestedKey matches the VM settings that may be secret. The digest is stored, so this must not change.
var undigestedKey = regexp.MustCompile(`pass|secret|token|^otp$`)

// requestDigest is the same for every attempt at one request, and says nothing about its secrets.
func requestDigest(input NewHost, body foreman.HostFields) string {
	public := maps.Clone(body)
	public["origin"] = input.Origin
	public["parameters"] = slices.DeleteFunc(slices.Clone(input.Parameters), func(parameter foreman.ParameterInput) bool { return parameter.Hidden })
	delete(public, "root_pass")
	public["compute_attributes"] = input.Host.VM.Rewrite(func(key string, value any) any {
		if key == "user_data" || undigestedKey.MatchString(strings.ToLower(key)) {
			return nil
		}
		return value
	})
	var interfaces []foreman.HostFields
	for _, nic := range input.Host.Interfaces {
		nic.Password = nil
		interfaces = append(interfaces, foreman.NewInterfaceFields(nic))
	}
	public["interfaces_attributes"] = interfaces
	encoded, _ := json.Marshal(public) // it holds only plain values
	digest := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", digest[:16])
}
