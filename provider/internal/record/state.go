package record

import (
	"maps"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// nulls returns a null for every attribute.
func (k *Kind) nulls() Values {
	all := Values{}
	for _, f := range k.Fields {
		all[f.spec().name] = nullOf(f)
	}
	return all
}

// fillComputed returns the state after an apply: the plan, with its unknown values read from the record.
func (k *Kind) fillComputed(planned Values, record foreman.Record) Values {
	state := maps.Clone(planned)
	for _, f := range k.Fields {
		if name := f.spec().name; !planned[name].IsKnown() {
			state[name] = f.read(record, nullOf(f))
		}
	}
	return state
}

// refresh returns the state after a read. An optional attribute that is not configured stays null.
func (k *Kind) refresh(state Values, record foreman.Record) Values {
	refreshed := maps.Clone(state)
	for _, f := range k.Fields {
		if spec := f.spec(); spec.mode != shared.Optional || !state[spec.name].IsNull() {
			refreshed[spec.name] = f.read(record, state[spec.name])
		}
	}
	return refreshed
}

// imported returns the state after an import, and its adopted attributes. ids has the result of resolveImportID.
func (k *Kind) imported(ids Values, record foreman.Record) (state Values, adopted []string) {
	state = Values{}
	for _, f := range k.Fields {
		name := f.spec().name
		state[name] = f.read(record, ids[name])
		// A value at its default will probably stay unconfigured, so a later change in Foreman must not count as drift.
		atDefault := f.spec().mode == shared.Optional && state.IsSet(name) && f.equal(state[name], nullOf(f))
		if isCollection(f) || atDefault || f.spec().inherited {
			adopted = append(adopted, name)
		}
	}
	return state, adopted
}

// upgraded converts the state of terraform-coop/foreman, whose ids are strings and whose unset
// values are 0 or "". It drops passwords. It returns false if the record cannot be found from the state.
func (k *Kind) upgraded(old foreman.Record) (Values, bool) {
	state := Values{}
	for _, f := range k.Fields {
		state[f.spec().name] = f.upgrade(old)
	}
	lacksOwner := len(k.Owners) > 0 && k.collection(state).Owner == nil
	return state, state.ID("id") != 0 && !lacksOwner
}
