package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const identityKey shared.PrivateKey[identity] = "identity"

// identity tells the record that a state was written for from one that has the same
// id in another Foreman, or in a rebuilt one. It is kept in the private state. It is
// empty in a state from an earlier release or from terraform-coop/foreman.
type identity struct {
	// Server is the provider's url when the record was last recognized.
	Server    string    `json:"server,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	// Owner is set for a nested record that has no creation time of its own.
	Owner ownerIdentity `json:"owner,omitzero"`
}

type ownerIdentity struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

func (o ownerIdentity) isKnown() bool { return !o.CreatedAt.IsZero() }

// createdAt is the same in every account's time zone. It is zero if Foreman returns none.
func createdAt(record foreman.Record) time.Time {
	return foreman.Member[foreman.Time](record, "created_at").Truncate(time.Second)
}

// compare counts the attributes in the state that the record has, and those that differ in it.
func (k *Kind) compare(state Values, record foreman.Record, attributes []string) (same, different int) {
	for _, name := range attributes {
		switch {
		case !state.IsSet(name):
		case k.field(name).read(record, state[name]).Equal(state[name]):
			same++
		default:
			different++
		}
	}
	return same, different
}

// isSameRecord decides whether a record, whose identity is found, is the one in the state.
func (k *Kind) isSameRecord(known, found identity, state Values, record foreman.Record) bool {
	sameServer := known.Server == found.Server
	_, renamed := k.compare(state, record, k.NamedBy)
	switch {
	case !known.CreatedAt.IsZero() && !found.CreatedAt.IsZero():
		// Two servers can each create a record in the same second. Within one, another name is a rename.
		return known.CreatedAt.Equal(found.CreatedAt) && (sameServer || renamed == 0)
	case known.Owner.isKnown():
		return known.Owner.CreatedAt.Equal(found.Owner.CreatedAt) && (sameServer || known.Owner.Name == found.Owner.Name)
	case known.Server == "" || !found.CreatedAt.IsZero():
		return renamed == 0
	}
	same, different := k.compare(state, record, slices.Concat(k.NamedBy, k.RecognizedBy))
	return different == 0 || sameServer && same > 0
}

// identify returns the part of the identity that the record itself has.
func (s store) identify(record foreman.Record) identity {
	return identity{Server: s.client.BaseAddress(), CreatedAt: createdAt(record)}
}

// identifyWithOwner also reads the owner of a record that has no creation time.
func (s store) identifyWithOwner(ctx context.Context, state Values, record foreman.Record) (identity, error) {
	found := s.identify(record)
	if !found.CreatedAt.IsZero() || len(s.Owners) != 1 {
		return found, nil
	}
	parent := s.Owners[0]
	owner, err := s.client.Record(ctx, parent.Kind.collection(nil), state.ID(parent.Attribute))
	if errors.Is(err, foreman.ErrNotFound) {
		// An input may belong to a job or report template, which has another route.
		return found, nil
	}
	found.Owner = ownerIdentity{Name: JSONText(owner["name"]), CreatedAt: createdAt(owner)}
	return found, err
}

// verify returns an error unless the record is the one in the state. It returns the identity to store.
func (s store) verify(ctx context.Context, known identity, state Values, record foreman.Record) (identity, error) {
	found, err := s.identifyWithOwner(ctx, state, record)
	if err != nil && known.Owner.isKnown() {
		return known, err
	}
	return s.checkIdentity(known, found, state, record)
}

// verifyUnchanged is verify for a refresh that found no drift. It sends no request.
func (s store) verifyUnchanged(known identity, state Values, record foreman.Record) (identity, error) {
	if known.Owner.isKnown() {
		return known, nil // the owner is checked before any write
	}
	return s.checkIdentity(known, s.identify(record), state, record)
}

func (s store) checkIdentity(known, found identity, state Values, record foreman.Record) (identity, error) {
	if s.isSameRecord(known, found, state, record) {
		return found, nil
	}
	stored := Values{}
	for _, name := range slices.Concat(s.NamedBy, s.RecognizedBy) {
		if state.IsSet(name) {
			stored[name] = s.field(name).read(record, nullOf(s.field(name)))
		}
	}
	nextStep := "Check the provider's url. If Foreman was rebuilt, remove this resource with `terraform state rm`, which leaves Foreman alone, " +
		"and import the right record or let the next apply create it."
	if known.CreatedAt.IsZero() && !known.Owner.isKnown() {
		nextStep += " If the record was only edited in Foreman, undo that edit, or remove the resource and import id " + record.ID().String() + "."
	}
	mismatch := fmt.Errorf("id %d is not the record that this state was written for, so it was left alone. The state has %s. Foreman has %s",
		record.ID(), s.describe(state, known), s.describe(stored, found))
	return known, shared.WithNextStep(mismatch, nextStep)
}

// describe names a record by what isSameRecord compares, as in
// `the domain with name "a.test", created 2026-01-02 03:04:05 UTC, at https://foreman.test`.
func (k *Kind) describe(v Values, id identity) string {
	const layout = "2006-01-02 15:04:05 MST"
	var parts []string
	for _, name := range slices.Concat(k.NamedBy, k.RecognizedBy) {
		value, has := v[name]
		if !has || !shared.RawIsSet(value) {
			continue
		}
		if f, isText := k.field(name).(*Scalar[string]); isText {
			parts = append(parts, fmt.Sprintf("%s %q", name, f.redact(goValue[string](value))))
		} else {
			parts = append(parts, name+" "+k.criteria(v, name)[k.field(name).spec().apiKey])
		}
	}
	if !id.CreatedAt.IsZero() {
		parts = append(parts, "created "+id.CreatedAt.UTC().Format(layout))
	}
	if id.Owner.isKnown() {
		parts = append(parts, fmt.Sprintf("under the %s %q created %s", k.Owners[0].Kind.Noun, id.Owner.Name, id.Owner.CreatedAt.UTC().Format(layout)))
	}
	if id.Server != "" {
		parts = append(parts, "at "+id.Server)
	}
	return "the " + k.Noun + " with " + strings.Join(parts, ", ")
}
