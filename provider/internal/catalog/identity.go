package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
)

const identityKey = "identity"

// identity tells the record that a state was written for from one that has the same
// id in another Foreman, or in a rebuilt one. It is kept in the private state. It is
// empty in a state from an earlier release or from terraform-coop/foreman.
type identity struct {
	// Server is the provider's url when the record was last recognized.
	Server    string    `json:"server,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	// Owner is set for a nested record that shows no creation time of its own.
	Owner ownerIdentity `json:"owner,omitzero"`
}

type ownerIdentity struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

func (o ownerIdentity) isKnown() bool { return !o.CreatedAt.IsZero() }

func getIdentity(ctx context.Context, private privateState, diags *diag.Diagnostics) (known identity) {
	stored, problems := private.GetKey(ctx, identityKey)
	diags.Append(problems...)
	if len(stored) == 0 {
		return known
	}
	if err := json.Unmarshal(stored, &known); err != nil {
		diags.AddError("The resource's private state cannot be read", err.Error()+".")
	}
	return known
}

func setIdentity(ctx context.Context, private privateState, known identity) diag.Diagnostics {
	return private.SetKey(ctx, identityKey, encode(known))
}

// createdAt is the same in every account's time zone. It is zero if the record shows none.
func createdAt(record foreman.Record) time.Time {
	return foreman.Member[foreman.Time](record, "created_at").Truncate(time.Second)
}

// compare counts the attributes in the state that the record has, and those that differ in it.
func (k *kind) compare(state values, record foreman.Record, attributes []string) (same, different int) {
	for _, name := range attributes {
		switch held := state[name]; {
		case !isSet(held):
		case k.field(name).read(record, held).Equal(held):
			same++
		default:
			different++
		}
	}
	return same, different
}

// isOurs decides whether a record, whose identity is found, is the one in the state.
func (k *kind) isOurs(known, found identity, state values, record foreman.Record) bool {
	sameServer := known.Server == found.Server
	_, renamed := k.compare(state, record, k.namedBy)
	switch {
	case !known.CreatedAt.IsZero() && !found.CreatedAt.IsZero():
		// Two servers can each make a record in the same second. Within one, another name is a rename.
		return known.CreatedAt.Equal(found.CreatedAt) && (sameServer || renamed == 0)
	case known.Owner.isKnown():
		return known.Owner.CreatedAt.Equal(found.Owner.CreatedAt) && (sameServer || known.Owner.Name == found.Owner.Name)
	case known.Server == "" || !found.CreatedAt.IsZero():
		return renamed == 0
	}
	same, different := k.compare(state, record, slices.Concat(k.namedBy, k.recognizedBy))
	return different == 0 || sameServer && same > 0
}

// identify returns what a record itself shows of its identity.
func (s store) identify(record foreman.Record) identity {
	return identity{Server: s.client.BaseAddress(), CreatedAt: createdAt(record)}
}

// identifyWithOwner also reads the owner of a record that shows no creation time.
func (s store) identifyWithOwner(ctx context.Context, state values, record foreman.Record) (identity, error) {
	found := s.identify(record)
	if !found.CreatedAt.IsZero() || len(s.owners) != 1 {
		return found, nil
	}
	above := s.owners[0]
	owner, err := s.client.Record(ctx, above.kind.collection(nil), state.id(above.attribute))
	if errors.Is(err, foreman.ErrNotFound) {
		// An input may belong to a job or report template, which has another route.
		return found, nil
	}
	found.Owner = ownerIdentity{Name: textOf(owner["name"]), CreatedAt: createdAt(owner)}
	return found, err
}

// verify returns an error unless the record is the one in the state. It returns the identity to store.
func (s store) verify(ctx context.Context, known identity, state values, record foreman.Record) (identity, error) {
	found, err := s.identifyWithOwner(ctx, state, record)
	if err != nil && known.Owner.isKnown() {
		return known, err
	}
	return s.accept(known, found, state, record)
}

// verifyUnchanged is verify for a refresh that found no drift. It sends no request.
func (s store) verifyUnchanged(known identity, state values, record foreman.Record) (identity, error) {
	if known.Owner.isKnown() {
		return known, nil // the owner is checked before any write
	}
	return s.accept(known, s.identify(record), state, record)
}

func (s store) accept(known, found identity, state values, record foreman.Record) (identity, error) {
	if s.isOurs(known, found, state, record) {
		return found, nil
	}
	shown := values{}
	for _, name := range slices.Concat(s.namedBy, s.recognizedBy) {
		if isSet(state[name]) {
			shown[name] = s.field(name).read(record, null(s.field(name).valueType()))
		}
	}
	advice := "Check the provider's url. If Foreman was rebuilt, remove this resource with `terraform state rm`, which leaves Foreman alone, " +
		"and import the right record or let the next apply create it."
	if known.CreatedAt.IsZero() && !known.Owner.isKnown() {
		advice += " If the record was only edited in Foreman, undo that edit, or remove the resource and import id " + record.ID().String() + "."
	}
	mismatch := fmt.Errorf("id %d is not the record that this state was written for, so it was left alone. The state has %s. Foreman has %s",
		record.ID(), s.describe(state, known), s.describe(shown, found))
	return known, advised{mismatch, advice}
}

// describe names a record by what isOurs compares, as in `the domain with name "a.test", created 2026-01-02 03:04:05 UTC, at https://foreman.test`.
func (k *kind) describe(v values, id identity) string {
	const layout = "2006-01-02 15:04:05 MST"
	var parts []string
	for _, name := range slices.Concat(k.namedBy, k.recognizedBy) {
		value, has := v[name]
		if !has || !isSet(value) {
			continue
		}
		if f, isText := k.field(name).(*scalar[string]); isText {
			parts = append(parts, fmt.Sprintf("%s %q", name, f.masked(native[string](value))))
		} else {
			parts = append(parts, name+" "+v.id(name).String())
		}
	}
	if !id.CreatedAt.IsZero() {
		parts = append(parts, "created "+id.CreatedAt.UTC().Format(layout))
	}
	if id.Owner.isKnown() {
		parts = append(parts, fmt.Sprintf("under the %s %q created %s", k.owners[0].kind.noun, id.Owner.Name, id.Owner.CreatedAt.UTC().Format(layout)))
	}
	if id.Server != "" {
		parts = append(parts, "at "+id.Server)
	}
	return "the " + k.noun + " with " + strings.Join(parts, ", ")
}
