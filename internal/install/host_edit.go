package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// HostEdit is a change of a host's name or interfaces.
type HostEdit struct {
	Before, After *foreman.Host
	// Moved are the MACs of which the configuration says that they move with their hardware.
	Moved []string
}

// without returns the MACs of first that second does not have on any interface.
func without(first, second *foreman.Host) []string {
	return slices.DeleteFunc(marker.MACsOf(first), func(mac string) bool {
		return foreman.IsPlaceholderMAC(mac) ||
			second.FindInterface(func(nic foreman.Interface) bool { return nic.MAC == mac && nic.Type != foreman.TypeBMC }) != nil
	})
}

func (e HostEdit) unexplained(macs []string) []string {
	return slices.DeleteFunc(macs, func(mac string) bool { return slices.Contains(e.Moved, mac) })
}

// LostBootMAC returns the MAC that a machine in use installs over, if the edit takes it away with no statement.
func (e HostEdit) LostBootMAC() string {
	mac := marker.MachineOf(e.Before).BootMAC()
	if e.Before.IsVM() || !marker.UseIsCertain(e.Before) || !slices.Contains(e.unexplained(without(e.Before, e.After)), mac) {
		return ""
	}
	return mac
}

const listAdvice = "That happens when an entry is added to or removed from a list under count, or when two names are exchanged. " +
	"Undo the edit, and add entries at the end. Or first give each machine's resources their new addresses, with \"terraform state mv\"."

func refuseLostMAC(host *foreman.Host, mac string, setting Setting, statement string) error {
	return &Refusal{setting, "This plan points host " + host.Name + " at another machine", fmt.Sprintf(
		"It takes the MAC %s off that record, and the machine is in use: %s. Nothing was changed.\n\n%s If the hardware was really replaced, %s.",
		mac, marker.Use(host), listAdvice, statement)}
}

func sayMoved(mac string) string {
	return fmt.Sprintf("set moved_macs = [%q] on the foreman_host", mac)
}

// PlanHostEdit refuses an edit that would separate a machine in use from its record.
func (in *Installer) PlanHostEdit(ctx context.Context, edit HostEdit) ([]Note, error) {
	before := edit.Before
	in.Hosts.noteEdit(edit)
	if err := in.planRename(ctx, edit); err != nil || before.IsVM() {
		return nil, err
	}
	if err := edit.checkArmed(); err != nil {
		return nil, err
	}
	var notes []Note
	if mac := edit.LostBootMAC(); mac != "" {
		// The statement may be the bmc.replaces of a build token, which is planned later: see CheckHostEdit.
		if last, _ := marker.On(before); last == nil {
			return nil, refuseLostMAC(before, mac, SettingInterfaces, sayMoved(mac))
		}
		notes = append(notes, Note{"Host " + before.Name + " loses the MAC of a machine in use",
			"Its build token accepts this only if bmc.replaces names that machine. For a new NIC in the same machine, " + sayMoved(mac) + ".\n\n" +
				"If the plan did not know the new MAC, Terraform stops here with an \"inconsistent final plan\". The host is not changed: plan again."})
	}
	if marker.Use(before) != "" {
		if err := in.planDeparture(edit.unexplained(without(before, edit.After)), move{from: before}); err != nil {
			return nil, err
		}
	}
	return notes, in.checkArrivingMACs(ctx, edit)
}

// checkArmed refuses to pass build mode on to hardware that may be in use. To say that hardware
// has changed is no consent to erase it.
func (e HostEdit) checkArmed() error {
	host, mac := e.Before, marker.MachineOf(e.After).BootMAC()
	if !host.Build || mac == marker.MachineOf(host).BootMAC() {
		return nil
	}
	last, _ := marker.On(host) // an unreadable one counts as use
	changesHardware := slices.Contains(e.Moved, mac) || slices.Contains(e.Moved, marker.MachineOf(host).BootMAC())
	if !changesHardware && (last.HoldsArmed(host) || marker.Use(host) == "") {
		return nil
	}
	return refuseArmedEdit(host, mac, SettingInterfaces, "may be in use")
}

// checkArmedEdit is a token's part of checkArmed. It asks the BMC, of which the host knows nothing.
func (op *operation) checkArmedEdit(ctx context.Context) error {
	edit, planned := op.Hosts.editOf(op.host.ID)
	mac := marker.MachineOf(op.host).BootMAC()
	if !planned || !op.host.Build || op.host.IsVM() || mac == marker.MachineOf(edit.Before).BootMAC() {
		return nil
	}
	state, err := op.powerState(ctx)
	if isSilent(err) {
		// The apply edits the host before it comes to the token, so it cannot check again.
		return refuseArmedEdit(op.host, mac, SettingBMC, "may be in use (its BMC did not answer)")
	}
	if err != nil || op.machine == nil {
		return err
	}
	// A machine that this build started is on because of that, and has not been installed if its MAC was wrong.
	last := op.lastBuild()
	started := last.HoldsArmed(op.host) && (last.Phase == marker.Booted || last.Start == marker.StartSent)
	if started && !last.Contradicts(op.machine.Identity) {
		return nil
	}
	use := poweredOn
	if state != power.On {
		use, err = op.installedSystem(ctx)
	}
	if err != nil {
		use = "its boot entries could not be read"
	}
	if use == "" {
		return nil
	}
	return refuseArmedEdit(op.host, mac, SettingBMC, "may be in use ("+use+")")
}

func refuseArmedEdit(host *foreman.Host, mac string, setting Setting, state string) error {
	return &Refusal{setting, "Host " + host.Name + " is armed, so its MAC is not changed", fmt.Sprintf(
		"The machine that has %s %s, and its next boot from the network would erase it. Nothing was changed.\n\nFirst %s.", mac, state, howToStop)}
}

// checkArrivingMACs refuses to give a host the MAC of a machine that is in use as another.
func (in *Installer) checkArrivingMACs(ctx context.Context, edit HostEdit) error {
	host := edit.Before
	for _, mac := range edit.unexplained(without(edit.After, host)) {
		machine := marker.Machine{MACs: []string{mac}}
		// A host may take back a MAC that it had.
		if machine.IsIn(host) && !host.Build {
			continue
		}
		use, err := in.Records.UseByOthers(ctx, machine, host.ID)
		// An install asks the audits itself, but an armed host needs only a network boot.
		if use == "" && err == nil && host.Build {
			use, err = in.Records.UseInHistory(ctx, machine)
			if errors.Is(err, foreman.ErrForbidden) {
				use, err = "it may be: the Foreman account lacks view_audit_logs", nil
			}
		}
		if err != nil {
			return failed(err, "Cannot plan host "+host.Name, "")
		}
		if use != "" {
			return &Refusal{SettingInterfaces, "This plan gives host " + host.Name + " the MAC of another machine", fmt.Sprintf(
				"The machine that has %s is in use: %s. An install of this host would erase it. "+
					"Nothing was changed.\n\n%s If the hardware has really moved, %s.",
				mac, use, listAdvice, sayMoved(mac))}
		}
	}
	return nil
}

// CheckHostEdit is a token's part of PlanHostEdit: its bmc.replaces must name the machine that the host loses.
func (in *Installer) CheckHostEdit(id foreman.ID, replaces string) error {
	edit, planned := in.Hosts.editOf(id)
	if !planned || edit.LostBootMAC() == "" {
		return nil
	}
	before := marker.MachineOf(edit.Before)
	if last, _ := marker.On(edit.Before); last != nil {
		before.Identity = last.Identity
	}
	if before.IsNamed(replaces) {
		return nil
	}
	name := before.Serial
	if name == "" {
		name = edit.LostBootMAC()
	}
	return refuseLostMAC(edit.Before, edit.LostBootMAC(), SettingBMC,
		fmt.Sprintf("say so with bmc.replaces = %q. If only the NIC was, %s", name, sayMoved(edit.LostBootMAC())))
}

// BeforeHostEdit keeps what Foreman knows of a machine in use whose MACs are about to leave its record.
func (in *Installer) BeforeHostEdit(ctx context.Context, edit HostEdit) error {
	leaving := without(edit.Before, edit.After)
	if len(leaving) == 0 || edit.Before.IsVM() {
		return nil
	}
	if err := in.AwaitOtherRuns(ctx, edit.Before); err != nil {
		return err
	}
	use, err := in.useBeforeEdit(ctx, edit)
	// An account that may not read the audits installs nothing without consent, so it may still correct a MAC.
	if errors.Is(err, foreman.ErrForbidden) {
		return nil
	}
	if err != nil || use == "" {
		return err
	}
	return marker.KeepMACs(ctx, in.Foreman, edit.Before, leaving, edit.Moved, marker.MACsOf(edit.After))
}

// useBeforeEdit returns the sign of use of a record that loses a MAC. If its marker has been deleted,
// only the audits have that sign, and only under the old MACs.
func (in *Installer) useBeforeEdit(ctx context.Context, edit HostEdit) (string, error) {
	if edit.Before.IsVM() || len(without(edit.Before, edit.After)) == 0 {
		return "", nil
	}
	use := marker.Use(edit.Before)
	if last, _ := marker.On(edit.Before); use != "" || last != nil {
		return use, nil
	}
	return in.Records.UseInOwnHistory(ctx, edit.Before)
}
