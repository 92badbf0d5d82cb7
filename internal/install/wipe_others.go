package install

// This file has what a wipe means for the other resources of its host.

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

const howToEndWipe = "Apply its foreman_disk_wipe, with -target if need be, which waits for the wipe. To give that up, " + howToStop + "."

// RefuseDuringWipe is the answer to an install or an edit of a host that is armed for a wipe. Either could arm it to install.
func RefuseDuringWipe(host *foreman.Host, setting Setting) error {
	if !marker.IsArmedForWipe(host) {
		return nil
	}
	return &Refusal{setting, "Host " + host.Name + " is being wiped", "It is armed for the wipe. Nothing was changed.\n\n" + howToEndWipe}
}

// wipeAlerts is Alerts for a host whose last build is a wipe.
func wipeAlerts(host *foreman.Host, last *marker.Marker) []Note {
	switch {
	case host.Build:
		return []Note{{"Host " + host.Name + " is armed for a wipe of its disks", armedRisk + " " + howToEndWipe}}
	case last.Wipe.Outcome == marker.WipeFailed:
		return []Note{{"The wipe of host " + host.Name + " did not succeed", notBlank}}
	case last.Wipe.Outcome == "" && last.WipeStarted(host):
		return []Note{{"The end of the wipe of host " + host.Name + " has not been seen",
			"Until its foreman_disk_wipe is applied, the machine counts as in use."}}
	default:
		return nil
	}
}

// isWiped reports whether the host's own record shows a wipe, and nothing on the machine since.
func (op *operation) isWiped(last *marker.Marker) bool {
	return last.Erased() != nil && marker.UseWith(op.host, last) == ""
}

// useDespiteWipe compares the record's wipe with the machine that has been opened, which the record alone cannot do.
func (op *operation) useDespiteWipe(last *marker.Marker) string {
	if last.Erased() == nil {
		return ""
	}
	machine := marker.MachineOf(op.host)
	if op.machine != nil {
		machine.Identity = op.machine.Identity
	}
	return last.Wipe.WhyNotBlank(machine)
}

// triggersBeforeWipe are those of the build whose marker a wipe has replaced, or empty.
func (op *operation) triggersBeforeWipe() marker.Digest {
	if !op.marker.IsWipe() {
		return ""
	}
	return op.marker.Wipe.Follows
}

// unlessWiped returns a sign of use from other records again, unless wipes have made them all void.
func (op *operation) unlessWiped(ctx context.Context, machine marker.Machine, use string) string {
	if use == "" {
		return ""
	}
	history, err := op.Records.History(ctx, machine, op.host)
	if err != nil {
		return use
	}
	return history.Use()
}

// wipeLeftEntry reports whether a boot entry is that of a system which has been wiped. The firmware keeps it.
func (op *operation) wipeLeftEntry(ctx context.Context, entry string) bool {
	history, err := op.Records.History(ctx, op.knownMachine(), op.host)
	return err == nil && history.LeftBootEntry(entry)
}
