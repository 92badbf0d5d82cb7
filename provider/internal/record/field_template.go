package record

// DriftUndetected ends the description of a field that is NotReturned.
const DriftUndetected = " Foreman does not return this, so changes made outside Terraform are not detected."

// LockFlag is the attribute that a Lockable kind needs.
func LockFlag() *Scalar[bool] {
	return Bool(LockedAttribute, "Whether Foreman refuses edits to it. "+
		"If the lock is set here, the provider unlocks the template for its own edits and to destroy it.")
}

// AuditComment describes the changes of a template's content.
func AuditComment(content string) Field {
	return String("audit_comment", "A comment for Foreman's audit log, sent with each change of `"+content+"`.").NotReturned().SentOnlyWith(content)
}

// InputType is an input's input_type. The choices are a sentence.
func InputType(choices string) *Scalar[string] {
	return String("input_type", "Where the value comes from. "+choices).
		NormalizedBy(SpelledAs("user", "fact", "variable", "puppet_parameter")).Default("user")
}

// InputFields are those of a template's input.
func InputFields(inputType Field) []Field {
	return []Field{
		String("name", "The input's name.").Required(),
		LongString("description", "A description."),
		inputType,
		String("fact_name", "The fact, for the type `fact`."),
		String("variable_name", "The host parameter, for the type `variable`."),
		String("puppet_class_name", "The class, for the type `puppet_parameter`."),
		String("puppet_parameter_name", "The class parameter, for the type `puppet_parameter`."),
		LongString("default", "The value if none is given."),
		Bool("required", "Whether a value must be given.").ComputedByOldProvider(),
		Bool("hidden_value", "Whether Foreman's forms hide the value."),
		Bool("advanced", "Whether Foreman's forms list it among the advanced inputs."+DriftUndetected).NotReturned(),
		Choice("value_type", "How Foreman's forms ask for it, which Foreman does not return", "plain", "search", "date", "resource").
			Default("plain").NotReturned(),
		String("resource_type", "The type of record that a `search` or a `resource` refers to."+DriftUndetected).NotReturned(),
	}
}
