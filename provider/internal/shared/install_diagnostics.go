package shared

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/power"
)

// causeAttributes says which attribute to point at for a cause that has one.
var causeAttributes = []struct {
	cause     error
	attribute path.Path
}{
	{foreman.ErrNotFound, path.Root("host_id")},
	{machine.ErrWrongMachine, BMCPath},
	{machine.ErrSharedBMC, BMCPath},
	{machine.ErrNoRoute, BMCPath},
	{machine.ErrNoCredentials, BMCPath},
	{machine.ErrSSHProvider, BMCPath},
	{machine.ErrVMShutdown, path.Root("shutdown")},
	{machine.ErrVMBoot, path.Root("boot")},
	{machine.ErrAccountTaken, path.Root("username")},
	{machine.ErrOwnPassword, path.Root("password_wo")},
	{machine.ErrOwnRole, path.Root("role")},
	{power.ErrUntrusted, BMCPath},
}

// Report turns what an installer returned into diagnostics.
func (p *ProviderData) Report(diags *diag.Diagnostics, notes []install.Note, err error) {
	p.Warn(diags, notes...)
	if err == nil {
		return
	}
	if refusal, ok := errors.AsType[*install.Refusal](err); ok {
		diags.AddAttributeError(path.Root(string(refusal.Setting)), refusal.Summary, refusal.Detail)
		return
	}
	failure, ok := errors.AsType[*install.Failure](err)
	if !ok {
		failure = &install.Failure{Summary: "The operation failed", Err: err}
	}
	detail := strings.TrimSpace(Explain(failure.Err) + "\n\n" + failure.Consequence)
	for _, known := range causeAttributes {
		if errors.Is(err, known.cause) {
			diags.AddAttributeError(known.attribute, failure.Summary, detail)
			return
		}
	}
	diags.AddError(failure.Summary, detail)
}

// Warn shows each note once in a run, however many resources of a host come upon it.
func (p *ProviderData) Warn(diags *diag.Diagnostics, notes ...install.Note) {
	for _, note := range notes {
		if _, shown := p.warned.LoadOrStore(note, true); !shown {
			diags.AddWarning(note.Summary, note.Detail)
		}
	}
}
