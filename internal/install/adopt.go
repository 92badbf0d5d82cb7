package install

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
)

func newBuildID() string { return uuid.NewString() }

// adopt records the triggers as installed, with the machine's identity, and installs nothing.
func (op *operation) adopt(ctx context.Context, buildID string) error {
	if err := op.readIdentity(ctx); err != nil {
		return err
	}
	op.marker = &marker.Marker{
		Version: 1, BuildID: buildID, Triggers: op.Triggers, Phase: marker.Adopted,
		InstalledAt: op.host.InstalledAt.Time, InUse: true, Machine: op.machineToStore(), Wipe: op.marker.PastWipe(op.host),
	}
	op.notes = append(op.notes, Alerts(op.host)...)
	return op.writeMarker(ctx)
}

// restoreMarker puts back a marker that is missing, and leaves another's alone.
func (op *operation) restoreMarker(ctx context.Context) error {
	hasCopy := op.sameRecord && op.prior.Marker != nil
	switch {
	case op.marker != nil && hasCopy:
		op.marker = op.prior.Marker
		return nil
	case op.marker != nil:
		return nil
	case !hasCopy:
		return op.adopt(ctx, op.prior.BuildID)
	}
	op.marker = op.prior.Marker
	if err := op.writeMarker(ctx); err != nil {
		return err
	}
	return op.storeIdentity(ctx)
}

// readIdentity opens a machine that gets no command. A BMC that does not answer stops
// only a token that says that the hardware has changed.
func (op *operation) readIdentity(ctx context.Context) error {
	if _, err := op.Machines.Route(op.host, op.BMC); op.hasNoControl(err) {
		return nil
	}
	err := op.open(ctx)
	if err == nil && op.machine != nil {
		if err := op.machine.CheckOwner(ctx, op.view); err != nil {
			return err
		}
		_, err := op.machine.Confirm(ctx)
		return err
	}
	if err == nil || errors.Is(err, machine.ErrWrongMachine) || errors.Is(err, machine.ErrSharedBMC) || op.replacesHardware() || ctx.Err() != nil {
		return err
	}
	op.note("The identity of host "+op.host.Name+" was not stored", "Its machine could not be read, and a reinstall will need that fixed: "+op.errorText(err))
	return nil
}

// replacesHardware reports whether bmc.replaces names the machine that the host last had.
func (op *operation) replacesHardware() bool {
	last := op.lastIdentity()
	if last == nil || strings.TrimSpace(op.BMC.Replaces) == "" {
		return false
	}
	// A marker of release 0.1.0 has no MACs.
	return last.IsNamed(op.BMC.Replaces) || op.sameRecord && marker.Machine{MACs: op.prior.MACs, VM: op.prior.VM}.IsNamed(op.BMC.Replaces)
}

// mustStoreIdentity reports whether the token says more about its machine than the marker does.
func (op *operation) mustStoreIdentity() bool {
	if !op.Edited || op.marker == nil {
		return false
	}
	serial := strings.TrimSpace(op.BMC.Serial)
	newSerial := serial != "" && (op.marker.Confirmed == "" || !op.marker.HasSerial(serial))
	neverRead := op.marker.Identity == marker.Identity{} && op.BMC.Address.Host != ""
	// A token that has only lost its state writes nothing.
	return op.replacesHardware() || op.Prior != nil && (newSerial || neverRead)
}

// storeIdentity brings the marker's identity up to date, with no install.
func (op *operation) storeIdentity(ctx context.Context) error {
	if !op.mustStoreIdentity() {
		return nil
	}
	if err := op.readIdentity(ctx); err != nil {
		return err
	}
	machine := op.machineToStore()
	if !op.replacesHardware() && len(op.marker.MACs) > 0 {
		// Only that statement accepts other hardware.
		machine.MACs, machine.VM = op.marker.MACs, op.marker.VM
	}
	if reflect.DeepEqual(machine, op.marker.Machine) {
		return nil
	}
	updated := *op.marker
	updated.Alone = updated.Alone && machine.Agrees(updated.Identity)
	updated.Machine = machine
	op.marker = &updated
	return op.writeMarker(ctx)
}
