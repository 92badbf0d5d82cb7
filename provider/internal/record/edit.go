package record

import (
	"context"
	"encoding/json"
	"slices"

	"terraform-provider-foreman/foreman"
)

// change is what one apply must do to a record.
type change struct {
	prior, planned, config Values
	// adopted lists the attributes whose prior value may never have been configured. See adoptedKey.
	adopted []string
}

func (c change) changes(attribute string) bool {
	return !c.prior[attribute].Equal(c.planned[attribute])
}

func (c change) hasParameters() bool {
	return len(valuesOf(c.prior[parametersKey]))+len(valuesOf(c.planned[parametersKey])) > 0
}

// edit is the requests that carry out a change.
type edit struct {
	change
	// current is the record as it was just read, or nil before it is created.
	current foreman.Record

	// body is sent to the record itself, and nestedWrites after it.
	body         foreman.Record
	nestedWrites []nestedWrite
	// differences names the planned values that current does not have.
	differences []string
	// unverifiable is set if body has a value that Foreman does not return.
	unverifiable bool
}

// nestedWrite writes to a collection under the record, such as its parameters.
type nestedWrite func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID) error

// editOf maps a change to requests, leaving out what the record already has. Called again
// after the write, it tells whether Foreman has carried out the change.
func (k *Kind) editOf(c change, current foreman.Record) *edit {
	e := &edit{change: c, current: current, body: foreman.Record{}}
	for _, f := range k.Fields {
		name := f.spec().name
		prior := c.prior[name]
		if isCollection(f) && slices.Contains(c.adopted, name) && c.changes(name) {
			prior = nullOf(f) // so that nothing is removed
		}
		f.write(e, prior, c.planned[name])
	}
	return e
}

// put adds a value to the body.
func (e *edit) put(spec *fieldSpec, value json.RawMessage) {
	if spec.parentKey == "" {
		e.body[spec.apiKey] = value
		return
	}
	inner := foreman.Member[foreman.Record](e.body, spec.parentKey)
	if inner == nil {
		inner = foreman.Record{}
	}
	inner[spec.apiKey] = value
	e.body[spec.parentKey] = ToJSON(inner)
}
