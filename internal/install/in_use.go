package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// newVMAge is too short for anyone to have put a VM to use by other means.
const newVMAge = time.Hour

// poweredOn is the one sign of use that the user can take away.
const poweredOn = "it is powered on"

// unreadableEvidence is a sign of use that could not be read, which rules out an install without consent.
type unreadableEvidence struct {
	// step says how to make it readable.
	step string
	err  error
}

func (e *unreadableEvidence) Error() string { return e.err.Error() }
func (e *unreadableEvidence) Unwrap() error { return e.err }

// whyInUse returns the evidence that the machine holds something of value, or "".
// It asks the host's own record first, so that it often needs no BMC and no search.
func (op *operation) whyInUse(ctx context.Context) (string, error) {
	last := op.lastBuild()
	if use := marker.UseWith(op.host, last); use != "" {
		return use, nil
	}
	if op.prior != nil && !op.isWiped(last) && (op.prior.Installed || !op.priorLeftBlank(last)) {
		return "this token has installed or adopted it before", nil
	}

	state, err := op.powerState(ctx)
	if err != nil {
		return "", err
	}
	if op.machine != nil {
		// A BMC that belongs to another host says nothing about this one's machine.
		if err := op.machine.CheckOwner(ctx, op.view); err != nil {
			return "", err
		}
	}
	if use := op.useDespiteWipe(last); use != "" {
		return use, nil
	}
	use, recordsErr := op.useInOtherRecords(ctx)
	if use != "" {
		return use, nil
	}
	excused := op.explainsMachine(last)
	if !excused {
		use, err = op.installedSystem(ctx)
	}
	switch {
	case use != "":
		return use, nil
	case state == power.On && !excused && !op.isOnForBIOS(last) && (last != nil || !op.isNewVM()):
		return poweredOn, nil
	default:
		return "", errors.Join(recordsErr, err)
	}
}

// priorLeftBlank reports whether the build in the state is a first install that left nothing on the machine.
func (op *operation) priorLeftBlank(last *marker.Marker) bool {
	if last != nil {
		return last.LeftBlank(op.host)
	}
	// The record has been made again. The audits have what became of the build.
	return op.prior.Marker != nil && !op.prior.Marker.InUse && len(op.prior.Marker.MACs) > 0
}

func (op *operation) isNewVM() bool {
	return hosts.HasOwnVM(op.host) && time.Since(op.host.CreatedAt.Time) < newVMAge
}

// explainsMachine reports whether a failed first install of this very machine is why it
// would be on, or have a boot entry.
func (op *operation) explainsMachine(last *marker.Marker) bool {
	if !last.LeftBlank(op.host) || !op.isMachineOf(last) {
		return false
	}
	// A claim that never started the machine passes on what the build before it explained.
	afterWipe := last.Wipe != nil && last.InstalledAt.Equal(last.Wipe.Erased.InstalledAt)
	return last.Status(op.host) == marker.StatusFailed || last.Power == power.On || !last.InstalledAt.IsZero() && !afterWipe
}

// isMachineOf is false if anything shows that a marker was written for other hardware.
func (op *operation) isMachineOf(last *marker.Marker) bool {
	now := op.machineToStore()
	return (len(last.MACs) == 0 || last.BootMAC() == now.BootMAC()) && !last.Contradicts(now.Identity)
}

// useInOtherRecords asks the host's facts, and the live and deleted records that name its machine.
func (op *operation) useInOtherRecords(ctx context.Context) (string, error) {
	createdHere := op.host.ID == 0 || op.Foreman.CreatedHere(op.host)
	machine := op.knownMachine()
	if hosts.HasOwnVM(op.host) {
		if createdHere {
			return "", nil
		}
		// Hypervisors give the MACs of destroyed VMs to new ones.
		machine = marker.Machine{VM: machine.VM}
	}
	use, err := op.Records.UseByOthers(ctx, machine, op.host.ID)
	use = op.unlessWiped(ctx, machine, use)
	if use != "" || err != nil {
		return use, err
	}
	var factsErr error
	if !createdHere {
		hasFacts, err := marker.HasFacts(ctx, op.Foreman, op.host.ID, op.lastBuild())
		if hasFacts {
			return "Foreman has facts from it", nil
		}
		factsErr = needsPermission("view_facts", err)
	}
	// The audits come after the live records, so that a record which is being deleted shows in one or the other.
	use, err = op.Records.UseInHistory(ctx, machine)
	use = op.unlessWiped(ctx, machine, use)
	if edit, planned := op.Hosts.editOf(op.host.ID); planned && use == "" && err == nil {
		use, err = op.useBeforeEdit(ctx, edit)
	}
	if use != "" {
		return use, nil
	}
	return "", errors.Join(needsPermission("view_audit_logs", err), factsErr)
}

func needsPermission(permission string, err error) error {
	if errors.Is(err, foreman.ErrForbidden) {
		return &unreadableEvidence{"Give the Foreman account the " + permission + " permission.", err}
	}
	return err
}

func (op *operation) installedSystem(ctx context.Context) (string, error) {
	if op.machine == nil {
		return "", nil
	}
	entry, err := op.machine.InstalledSystem(ctx)
	if err != nil {
		if errors.Is(err, power.ErrUnreachable) || ctx.Err() != nil {
			return "", err
		}
		return "", &unreadableEvidence{"Apply again once the BMC answers that request.", err}
	}
	if entry == "" || op.wipeLeftEntry(ctx, entry) {
		return "", nil
	}
	return fmt.Sprintf("its firmware has the boot entry %q, of an installed system", entry), nil
}
