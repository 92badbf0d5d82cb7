package install

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-foreman/internal/marker"
)

// checkInstall holds every check between the decision to install and the first write.
func (op *operation) checkInstall(ctx context.Context, d decision) error {
	if err := op.checkSameHardware(); err != nil {
		return err
	}
	if err := op.checkRolloutHasHealth(d); err != nil {
		return err
	}
	if err := op.checkContent(ctx, d); err != nil {
		return err
	}
	if d.inUse != "" {
		if err := op.CountErasure(op.host, SettingTriggers); err != nil {
			return err
		}
	}
	if err := op.checkMachine(ctx); err != nil {
		return err
	}
	if err := op.checkBootOrder(ctx, d); err != nil {
		return err
	}
	if err := op.checkBIOS(ctx); err != nil {
		return err
	}
	return op.checkBootMAC(ctx)
}

// checkSameHardware refuses a record that has been pointed at other hardware since its last build.
// Consent was written for the machine that it had then.
func (op *operation) checkSameHardware() error {
	last := op.lastBuild()
	if !last.Binds(op.host) {
		return nil
	}
	before, now := last.Machine, marker.MachineOf(op.host)
	if before.VM == "" && op.sameRecord && last.Start == "" && len(last.MACs) == 0 {
		// The marker of release 0.1.0 names no VM, but its state does.
		before.VM = op.prior.VM
	}
	var lost string
	switch {
	case before.IsNamed(op.BMC.Replaces):
	case before.VM != "" && before.VM != now.VM:
		lost = before.VM
	case before.BootMAC() != "" && !slices.Contains(now.MACs, before.BootMAC()) && !op.Hosts.wasMoved(op.host, before.BootMAC()):
		lost = before.BootMAC()
	}
	if lost == "" {
		return nil
	}
	return op.refuse(SettingBMC, "The record of host %s now names another machine", fmt.Sprintf(
		"Its last build was of the machine with %s, which the record no longer has, so an install would erase a different one. Nothing was changed.\n\n"+
			"Correct the record. If the hardware was really replaced, say so with bmc.replaces = %q.", lost, lost))
}

// checkBootMAC refuses to arm a MAC that another host has too, since that host's machine would boot the installer.
func (op *operation) checkBootMAC(ctx context.Context) error {
	own := marker.MachineOf(op.host)
	if own.BootMAC() == "" || op.host.IsVM() {
		return nil
	}
	others, err := op.Records.Others(ctx, own, op.host.ID)
	if err != nil {
		return err
	}
	last := op.lastBuild()
	isKnown := last.Binds(op.host) && (len(last.MACs) == 0 || slices.Contains(last.MACs, own.BootMAC()))
	for _, other := range others {
		other = op.view(other)
		if other == nil || !slices.Contains(marker.MACsOf(other), own.BootMAC()) {
			continue
		}
		if marker.Use(other) == "" {
			// The plan may not yet have seen the edit that gives the other host another MAC.
			if op.lock == nil || !other.Managed {
				continue
			}
			return op.refuse(SettingHost, "Host %s has the MAC of another host", fmt.Sprintf(
				"Host %s (id %d) has %s too, so Foreman may give the machine the boot files of either. Nothing was changed.\n\n"+
					"Correct one of the two MACs, and apply again.", other.Name, other.ID, own.BootMAC()))
		}
		// A machine that reports facts under another name gets a second record, with no marker.
		if theirs, _ := marker.On(other); theirs == nil && isKnown {
			continue
		}
		return op.refuse(SettingHost, "Host %s has the MAC of another host", fmt.Sprintf(
			"Host %s (id %d) has %s too, and its machine is in use: %s. An install could erase that machine. Nothing was changed.\n\n"+
				"Correct the MAC. If both are records of one machine, import or delete the other one.", other.Name, other.ID, own.BootMAC(), marker.Use(other)))
	}
	return nil
}
