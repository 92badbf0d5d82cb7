package field

import (
	"maps"

	"terraform-provider-foreman/provider/internal/shared"
)

// WasConfigured reports whether the configuration of the last apply set a field.
type WasConfigured[Record any] func(*Field[Record]) bool

// Plan gives each mapped field its configured value, or else its prior one unless that is to be reset.
// Custom fields get their configured value. For a new record, state is nil.
func (t Table[Record]) Plan(config, state Values[Record], wasConfigured WasConfigured[Record]) Values[Record] {
	plan := maps.Clone(config)
	for _, f := range t.Mapped() {
		needsDefault := state == nil || f.Mode == shared.ComputedResetOnRemove && wasConfigured(f)
		switch {
		case config.Has(f) && state.Has(f) && f.domain == nil && f.equivalent(config[f], state[f]):
			plan[f] = state[f]
		case config.Has(f), !f.Mode.IsComputed():
			plan[f] = config[f]
		case needsDefault && f.defaultValue != nil:
			plan[f] = f.defaultValue
		case needsDefault:
			plan[f] = shared.UnknownOf(f.Type)
		default:
			plan[f] = state[f]
		}
	}
	return plan
}

// Overlay writes what the plan changes into a record, and leaves the rest as Foreman has it.
func (t Table[Record]) Overlay(record *Record, plan, config, state Values[Record], wasConfigured WasConfigured[Record]) {
	for _, f := range t.Mapped() {
		switch {
		case config.Has(f), !f.Mode.IsComputed():
			if plan.MayDiffer(state, f) && !f.Matches(record, plan[f]) {
				f.set(record, plan[f])
			}
		case f.Mode == shared.ComputedResetOnRemove && wasConfigured(f):
			f.set(record, f.defaultValue)
		}
	}
}

// Refresh updates values from a record. A value that still matches keeps its spelling.
func (t Table[Record]) Refresh(values Values[Record], record *Record) {
	for _, f := range t.Mapped() {
		if f.Mode == shared.ReadOnly || !values.Has(f) || !f.Matches(record, values[f]) {
			values[f] = f.get(record)
		}
	}
}

// FillComputed replaces the plan's unknown values with the record's.
// It returns the fields that the plan changes and that the record does not match.
func (t Table[Record]) FillComputed(plan, config, state Values[Record], record *Record) (mismatched Table[Record]) {
	for _, f := range t.Mapped() {
		chosenByForeman := !config.Has(f) && (f.Mode.IsComputed() && f.defaultValue == nil || f.Is(OnlyIfConfigured))
		if plan.IsUnknown(f) {
			plan[f] = f.get(record)
		} else if !chosenByForeman && plan.MayDiffer(state, f) && !f.Matches(record, plan[f]) {
			mismatched = append(mismatched, f)
		}
	}
	return mismatched
}
