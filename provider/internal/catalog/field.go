package catalog

import (
	"context"
	"encoding/json"

	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// field is one attribute of a kind.
type field interface {
	about() *traits
	valueType() tftypes.Type
	addTo(*schema.Schema)
	// lookupAttribute is the field in a data source, where it may be an argument.
	lookupAttribute(argument bool) lookupschema.Attribute

	// same reports whether two known values mean the same to Foreman.
	same(a, b tftypes.Value) bool
	// read returns what a record holds of the declared value, in its spelling if
	// that is the same. For null it returns all that the record holds.
	read(record foreman.Record, declared tftypes.Value) tftypes.Value
	// write adds to an edit whatever its record lacks of a change.
	write(e *edit, prior, planned tftypes.Value)
	// upgrade reads the field from the state of terraform-coop/foreman.
	upgrade(old foreman.Record) tftypes.Value
}

// sharedField is a collection whose undeclared members belong to others.
type sharedField interface {
	field
	// dropped names the members of prior that planned lacks.
	dropped(prior, planned tftypes.Value) []string
}

// mode says who gives an attribute its value.
type mode int

const (
	optional  mode = iota // the configuration, which clears it by leaving it out again
	required              // the configuration
	filled                // the configuration, or else Foreman; it cannot be cleared
	computed              // Foreman
	writeOnly             // the configuration; it never reaches the state
)

// traits are what all types of field have.
type traits struct {
	name, doc string
	mode      mode
	// key is the name under which Foreman takes the value, inside within if that is set.
	key, within string
	// local values are neither sent nor read. Those that are neverShown are only sent.
	local, neverShown bool
	// replaces is for the few values that Foreman cannot change in place.
	replaces bool
	// derivedFrom lists the attributes whose change makes Foreman work this one out anew.
	derivedFrom []string
	// isBlock is for nested blocks, of which a plan must have as many as the configuration.
	isBlock bool
	// peerFills is set if terraform-coop/foreman put it in the state even when undeclared.
	peerFills bool
}

func (t *traits) about() *traits { return t }

// mirrored reports whether the state holds the value even when it is undeclared.
func (t *traits) mirrored() bool { return t.mode == filled || t.mode == computed }

// edit is the writes that take a record from the prior state to the planned one.
type edit struct {
	// current is the record as it was just read, or nil before it is created.
	current                foreman.Record
	prior, planned, config values

	// body is what to send to the record itself, and followUps what to send after it.
	body      foreman.Record
	followUps []followUp
	// pending lists the attributes that current is seen to lack.
	pending []string
	// unseen is set if body has a value that reading back cannot confirm.
	unseen bool
}

// followUp writes to a collection under the record.
type followUp func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) error

// put adds a value to the body.
func (e *edit) put(t *traits, value json.RawMessage) {
	if t.within == "" {
		e.body[t.key] = value
		return
	}
	inner := foreman.Member[foreman.Record](e.body, t.within)
	if inner == nil {
		inner = foreman.Record{}
	}
	inner[t.key] = value
	e.body[t.within] = encode(inner)
}

func (e *edit) changes(attribute string) bool { return !e.prior[attribute].Equal(e.planned[attribute]) }
