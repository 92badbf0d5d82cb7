package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/machine"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// operation holds the state of one plan, apply or destroy of a build token. It opens
// the machine only when a decision needs it, and then holds it until close.
type operation struct {
	*Installer
	Request
	// host has the id zero if it is still to be created.
	host   *foreman.Host
	marker *marker.Marker
	writer *marker.Writer
	// lock is nil in a plan, and in an apply that cannot install.
	lock *hostLock

	// prior is Request.Prior, or nil if that says nothing about this machine.
	prior *PriorState
	// sameRecord is true if prior was written for this very record.
	sameRecord bool
	// otherMachine is true if Request.Prior was written for other hardware.
	otherMachine bool

	// content and system are set by checkContent. system is nil unless it had to be read.
	content content
	system  *foreman.OperatingSystem

	// wipe is nil unless the build that is to be claimed is a wipe.
	wipe *marker.Wipe

	opened  bool
	machine *machine.Machine // nil for a machine with no power control
	// staged is set by checkBIOS.
	staged  machine.StagedBIOS
	started bool
	notes   []Note
}

func (in *Installer) newOperation(ctx context.Context, request Request, host *foreman.Host, lock *hostLock) (*operation, error) {
	op := &operation{Installer: in, Request: request, host: host, lock: lock, prior: request.Prior, writer: marker.NewWriter(in.Foreman, host)}
	var err error
	if op.prior != nil && op.prior.Host == host.ID {
		op.sameRecord, err = in.CheckRecord(op.prior.Record, host)
		if err != nil {
			return op, err
		}
		op.sameRecord = op.sameRecord && !op.prior.Remade
	}
	op.marker, err = in.Records.Marker(ctx, host)
	if err != nil || op.prior == nil {
		return op, err
	}
	op.marker.CompleteFrom(op.prior.Marker)
	op.otherMachine = !op.sameRecord && !op.priorIsForThisMachine()
	// A new VM is blank, so it is installed even for the same triggers.
	isNewVM := op.prior.VM != "" && hosts.HasOwnVM(host)
	if op.otherMachine && (isNewVM || op.prior.Triggers != op.Triggers) {
		op.prior = nil
	}
	return op, nil
}

// priorIsForThisMachine is for a token whose host_id now names another record, as after
// a record is made again, or a count has shifted.
func (op *operation) priorIsForThisMachine() bool {
	before := marker.Machine{MACs: op.prior.MACs, VM: op.prior.VM}
	if op.prior.Marker != nil {
		before.Identity = op.prior.Marker.Identity
	}
	now := marker.MachineOf(op.host)
	switch {
	case before.VM != "" || now.VM != "":
		return before.VM == now.VM
	case len(before.MACs) == 0 || len(now.MACs) == 0:
		// The BMC's identity is then the only check.
		return true
	default:
		return before.SharesMAC(now.MACs) || before.IsNamed(op.BMC.Replaces)
	}
}

// lastBuild is the marker, or the state's copy if the same record has lost it.
func (op *operation) lastBuild() *marker.Marker {
	if op.marker == nil && op.sameRecord {
		return op.prior.Marker
	}
	return op.marker
}

// lastIdentity is the marker whose identity the BMC is expected to report. It may be nil.
func (op *operation) lastIdentity() *marker.Marker {
	if op.marker == nil && op.prior != nil && !op.otherMachine && op.prior.Marker != nil {
		copied := *op.prior.Marker
		// A record that was made again does not show the install any more.
		copied.InUse = copied.InUse || op.prior.Installed
		return &copied
	}
	return op.marker
}

func (op *operation) note(summary, detail string) { op.notes = append(op.notes, Note{summary, detail}) }

func (op *operation) refuse(setting Setting, summary, detail string) error {
	return &Refusal{setting, fmt.Sprintf(summary, op.host.Name), detail}
}

func (op *operation) close() {
	if op.machine != nil {
		_ = op.machine.Close() // a login that cannot be closed lapses by itself
		op.machine = nil
	}
}

func (op *operation) access() machine.Access {
	if op.lock == nil {
		return machine.ReadOnly
	}
	return machine.ReadWrite
}

// hasNoControl reports whether a route failed only because the token says nothing about a BMC.
func (op *operation) hasNoControl(err error) bool {
	required := op.BMC.RequireIdentity != nil && *op.BMC.RequireIdentity
	noRoute := errors.Is(err, machine.ErrNoRoute) || errors.Is(err, machine.ErrSSHProvider)
	return !required && (noRoute || errors.Is(err, machine.ErrNoCredentials) && op.BMC.Address == power.Address{})
}

// open reaches the machine, and checks that nothing shows it to be another one.
func (op *operation) open(ctx context.Context) error {
	if op.opened {
		return nil
	}
	route, err := op.Machines.Route(op.host, op.BMC)
	switch {
	case op.hasNoControl(err) && op.Boot == BootNone, op.host.ID == 0 && route.Endpoint.Address.Host == "" && !errors.Is(err, machine.ErrSSHProvider):
		// Foreman's power API needs the record too.
		op.opened = true
		return nil
	case errors.Is(err, machine.ErrNoRoute):
		return op.refuse(SettingBMC, "Host %s cannot be booted",
			"It has no BMC interface and no VM on a compute resource, and bmc.address is not set. Nothing was changed.\n\n"+
				`Set bmc.address. If someone else will boot the machine, write boot = "none".`)
	case err != nil:
		return err
	}
	op.machine, err = op.openIdentified(ctx, op.host, route, op.lastIdentity(), op.access())
	op.opened = err == nil
	return err
}

// openIdentified opens a machine and identifies it. The host and its last marker may be nil.
func (in *Installer) openIdentified(
	ctx context.Context, host *foreman.Host, route machine.Route, last *marker.Marker, access machine.Access,
) (*machine.Machine, error) {
	if host != nil && host.ID != 0 {
		if err := in.Machines.Assign(route.Endpoint.Address, host); err != nil {
			return nil, err
		}
	}
	opened, err := in.Machines.Open(ctx, route, access)
	if err != nil {
		return nil, err
	}
	if err := opened.Identify(ctx, last); err != nil {
		_ = opened.Close() // the first error says more
		return nil, err
	}
	return opened, nil
}

// knownMachine is all that identifies the machine, for searches. It may hold MACs that only the BMC lists.
func (op *operation) knownMachine() marker.Machine {
	if op.machine != nil {
		return op.machine.Known()
	}
	return op.machineToStore()
}

// machineToStore is what a new marker says about the machine.
func (op *operation) machineToStore() marker.Machine {
	machine := marker.MachineOf(op.host)
	switch last := op.lastIdentity(); {
	case op.machine != nil && (!op.machine.Identity.IsEmpty() || last == nil || last.IsEmpty()):
		machine.Identity = op.machine.Identity
	case last != nil && !last.IsNamed(op.BMC.Replaces):
		machine.Identity = last.Identity
	}
	return machine
}

// powerState is On or Off, or Unknown for a machine with no power control.
func (op *operation) powerState(ctx context.Context) (power.State, error) {
	if err := op.open(ctx); err != nil || op.machine == nil {
		return power.Unknown, err
	}
	return op.machine.SettledPower(ctx, op.Limits)
}

// checkMachine does all that can fail at the BMC without changing anything.
func (op *operation) checkMachine(ctx context.Context) error {
	state, err := op.powerState(ctx)
	if err != nil || op.machine == nil {
		return err
	}
	if err := op.machine.CheckCommand(ctx, state == power.On && op.Boot != BootNone, op.view); err != nil {
		return err
	}
	// Arming deletes the facts, so this is the last chance to confirm by them.
	confirmed, err := op.machine.Confirm(ctx)
	if err != nil {
		return err
	}
	if !confirmed && op.BMC.RequireIdentity == nil && op.Boot != BootNone {
		op.noteUnconfirmed()
	}
	if op.Boot == BootNone {
		return nil
	}
	if err := op.machine.CheckShutdown(ctx, op.Shutdown); err != nil || op.Boot == BootDefault {
		return err
	}
	return op.machine.CheckBoot(ctx, op.override())
}

// checkBootOrder keeps a reinstall from leaving a VM armed, and running its old system.
func (op *operation) checkBootOrder(ctx context.Context, d decision) error {
	if op.machine == nil || d.inUse == "" || op.Boot != BootNetwork {
		return nil
	}
	doubtful, err := op.machine.CheckBootOrder(ctx, op.hasUEFILoader())
	if doubtful {
		op.note("The VM of host "+op.host.Name+" may boot its disk, and not the installer",
			"An installed system puts itself first in UEFI firmware, and the hypervisor shows no boot order that overrules that. "+
				"Put the network first in the VM's boot order on the hypervisor, or with efibootmgr in the guest. "+
				"For later installs from Foreman's own templates, set the host parameter efi_bootentry to \"previous\".")
	}
	return err
}

func (op *operation) hasUEFILoader() bool {
	return strings.Contains(cmp.Or(op.content.values.PXELoader, op.host.PXELoader), "UEFI")
}

func (op *operation) noteUnconfirmed() {
	advice := "It reports no serial number either, so check the address with care."
	if serial := op.machine.Identity.Serial; serial != "" {
		advice = fmt.Sprintf("It reports serial number %s: if that is the right machine, set bmc.serial to it.", serial)
	}
	op.note("The machine's identity could not be checked", fmt.Sprintf(
		"%s reports nothing that confirms it as the BMC of host %s. %s Until it is confirmed, the provider does not cut the machine's power.",
		op.machine.Route, op.host.Name, advice))
}

func (op *operation) override() power.Boot {
	boot := power.Boot{Device: power.Network, Firmware: op.Firmware}
	if op.Boot == BootISO {
		boot.Device = power.ISO
	}
	boot.LikelyUEFI = op.hasUEFILoader()
	return boot
}

// view shows another record as the plan leaves it. The record that this token's host replaces is left out.
func (op *operation) view(other *foreman.Host) *foreman.Host {
	if op.host.ID == 0 && op.Hosts.isReplaced(other) {
		return nil
	}
	return op.Hosts.asPlanned(other)
}
