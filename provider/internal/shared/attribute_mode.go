package shared

// AttributeMode says who gives an attribute its value, and what happens when the configuration does not set it.
type AttributeMode int

const (
	// Optional attributes belong to the configuration alone: without a value there, they are cleared.
	Optional AttributeMode = iota
	// ComputedResetOnRemove attributes are filled in by Foreman, and reset when they are removed from the configuration.
	ComputedResetOnRemove
	// ComputedKeepOnRemove attributes are filled in by Foreman, and keep their value when they are removed from the configuration.
	ComputedKeepOnRemove
	// ReadOnly attributes cannot be configured.
	ReadOnly
	// Required attributes must be configured.
	Required
	// WriteOnly attributes may be configured, and never reach a plan or a state.
	WriteOnly
)

// IsOptional is the schema's Optional flag for the mode.
func (m AttributeMode) IsOptional() bool { return m != ReadOnly && m != Required }

// IsComputed reports whether Foreman supplies the value when the configuration has none.
func (m AttributeMode) IsComputed() bool {
	return m == ComputedResetOnRemove || m == ComputedKeepOnRemove || m == ReadOnly
}
