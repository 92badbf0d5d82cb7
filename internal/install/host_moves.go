package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/marker"
)

// NewHost is a host that a plan creates.
type NewHost struct {
	// Host has what the configuration declares, as far as that is known.
	Host *foreman.Host
	// Tag is on the id that the plan gives it.
	Tag   idtag.Tag
	Moved []string
	// VMSettings is the same for two VMs that differ in nothing but their names. It may be empty.
	VMSettings string
	// MayEraseVM is true if the configuration consents to replacing a VM in use.
	MayEraseVM bool
	// Replaces is the host that Terraform destroys for this one, if it says so.
	Replaces *OwnHost
}

// NewHostPlan is what a plan found out about a new host.
type NewHostPlan struct {
	// ErasesVM is true if the host replaces one of the same name, whose VM is destroyed.
	ErasesVM bool
	Notes    []Note
}

// PlanNewHost looks for other records of a new host's machine, and counts a VM that it replaces.
func (in *Installer) PlanNewHost(ctx context.Context, planned NewHost) (plan NewHostPlan, err error) {
	host, macs := planned.Host, marker.MACsOf(planned.Host)
	in.Hosts.noteNew(host, planned.Tag)
	// The apply plans a replacement once more, after its destroy.
	plan.ErasesVM = in.Hosts.hasErasedVM(host.Name)
	if plan.ErasesVM {
		return plan, nil
	}
	if planned.Replaces != nil {
		if err := in.planReplacementMoves(ctx, planned); err != nil {
			return plan, err
		}
		return in.planReplacement(ctx, *planned.Replaces, host)
	}

	arriving := HostEdit{Moved: planned.Moved}.unexplained(marker.MACsOf(host))
	if planned.VMSettings != "" {
		arriving = append(arriving, settingsKey+planned.VMSettings)
	}
	if err := in.planArrival(append(arriving, nameKey(host.Name)), host.Name); err != nil {
		return plan, err
	}
	// The create searches again and reports any other failure. A refused login must not be repeated.
	holders, err := in.Records.Holders(ctx, host.Name, macs)
	if errors.Is(err, foreman.ErrLogin) {
		return plan, failed(err, "Cannot create host "+host.Name, "")
	}
	for _, holder := range holders {
		own, isOwn := in.Hosts.ownHost(holder.ID)
		sameName := holder.IsNamed(host.Name) && (host.DomainID == 0 || host.DomainID == holder.DomainID)
		switch {
		case sameName && (!isOwn || own.DestroysVM) && !planned.MayEraseVM && isUsedVM(holder):
			return plan, refuseUsedVM(holder)
		// Terraform plans the replacement of a tainted host like a first create.
		case sameName && isOwn && (own.DestroysVM || isSameHost(holder, host)):
			replacement, err := in.planReplacement(ctx, own, host)
			if err != nil {
				return plan, err
			}
			plan.ErasesVM = plan.ErasesVM || replacement.ErasesVM
			plan.Notes = append(plan.Notes, replacement.Notes...)
			if own.DestroysVM {
				plan.Notes = append(plan.Notes,
					Note{"The VM of host " + holder.Name + " will be destroyed", "The host is replaced, and the VM's disks go with it."})
			}
		case !isOwn && (sameName || marker.MachineOf(holder).SharesMAC(macs)):
			plan.Notes = append(plan.Notes, alreadyExists(holder))
		}
	}
	return plan, nil
}

// isSameHost tells a record that is made again from one that only has the same short name, in another domain.
func isSameHost(record, planned *foreman.Host) bool {
	macs := marker.MACsOf(planned)
	return record.Name == planned.Name || marker.MachineOf(record).SharesMAC(macs) || record.IsVM() && len(macs) == 0
}

// isUsedVM reports whether a VM has been installed or has reported, and its create was seen to finish.
func isUsedVM(host *foreman.Host) bool {
	record := host.Clone()
	record.UUID = ""
	return host.IsVM() && hosts.HasStampedVM(host) && marker.Use(record) != ""
}

// refuseUsedVM is for a plan that cannot tell a tainted host from another state's. Terraform taints a host
// by itself if its create fails, so a taint is no consent.
func refuseUsedVM(holder *foreman.Host) error {
	return &Refusal{SettingName, "Cannot create host " + holder.Name, fmt.Sprintf(
		"The name is already taken by %s (id %d), whose VM is in use: %s. Nothing was changed.\n\n"+
			"If this resource is tainted, applying would destroy that VM. "+
			"Run \"terraform untaint\" to keep it, or set replace_vm_on_change = true to erase it. "+
			"If the resource was renamed, add a moved block. If the host is missing from the state, import it:\n\n%s",
		holder.Name, holder.ID, marker.Use(holder), importBlock(holder))}
}

func importBlock(host *foreman.Host) string {
	return fmt.Sprintf("  import {\n    to = <this resource's address>\n    id = \"%d\"\n  }", host.ID)
}

func alreadyExists(holder *foreman.Host) Note {
	summary, risk := "Host "+holder.Name+" already exists in Foreman", ""
	if holder.Build {
		summary, risk = summary+", and is armed", " "+armedRisk
	}
	return Note{summary, fmt.Sprintf(
		"It has the name or a MAC of a host that this plan creates, and is not in the state, as after a run that was killed.%s "+
			"The apply takes it over only if an interrupted apply of this workspace made it, and nothing has used it. Otherwise the name is taken.\n\n"+
			"If it is this host, import it:\n\n%s", risk, importBlock(holder))}
}

// planReplacementMoves notes the name and the MACs that change in a replacement. A shifted list
// makes one wherever two of its entries differ in something that cannot be changed in place.
func (in *Installer) planReplacementMoves(ctx context.Context, planned NewHost) error {
	old, host := planned.Replaces.Record, planned.Host
	edit := HostEdit{Before: old, After: host, Moved: planned.Moved}
	arriving := edit.unexplained(without(host, old))
	var leaving []string
	if !old.IsVM() && marker.Use(old) != "" {
		leaving = edit.unexplained(without(old, host))
	}
	if host.Name != "" && host.ShortName() != old.ShortName() {
		arriving = append(arriving, nameKey(host.Name))
		if planned.Replaces.DestroysVM && in.vmIsInUse(ctx, old) {
			leaving = append(leaving, nameKey(old.Name))
		}
	}
	if err := in.planArrival(arriving, host.Name); err != nil {
		return err
	}
	return in.planDeparture(leaving, move{from: old, deletes: true})
}

// planReplacement counts the record that a replacement deletes, and a VM in use that it destroys.
func (in *Installer) planReplacement(ctx context.Context, old OwnHost, next *foreman.Host) (plan NewHostPlan, err error) {
	in.Hosts.Own(old)
	if old.DestroysVM && in.vmIsInUse(ctx, old.Record) {
		plan.ErasesVM = old.Record.IsNamed(next.Name)
		if err := in.CountErasure(old.Record, SettingName); err != nil {
			return plan, err
		}
	}
	plan.Notes, err = in.AdmitDeletion(ctx, Deletion{Record: old.Record, ShownUnused: old.ShownUnused})
	return plan, err
}

// vmIsInUse is true unless the record shows no use and the VM is known to be off.
func (in *Installer) vmIsInUse(ctx context.Context, host *foreman.Host) bool {
	return in.UseInForeman(ctx, host) != ""
}

// PlanHostDeletion refuses to delete the record of a machine in use that the same plan creates again.
// Terraform plans no deletion for a replacement.
func (in *Installer) PlanHostDeletion(ctx context.Context, old OwnHost, vmSettings string) error {
	host := old.Record
	in.Hosts.Own(old)
	switch {
	case old.DestroysVM && in.vmIsInUse(ctx, host):
		return in.planDeparture([]string{nameKey(host.Name), settingsKey + vmSettings}, move{from: host, deletes: true})
	case !host.IsVM() && marker.Use(host) != "":
		return in.planDeparture(marker.MACsOf(host), move{from: host, deletes: true})
	default:
		return nil
	}
}

// planRename notes the names that change hands. A VM has no declared MAC, so only its name shows a shifted list.
func (in *Installer) planRename(ctx context.Context, edit HostEdit) error {
	before, after := edit.Before, edit.After
	if !before.IsVM() || after.Name == "" || after.ShortName() == before.ShortName() {
		return nil
	}
	if err := in.planArrival([]string{nameKey(after.Name)}, after.Name); err != nil || !in.vmIsInUse(ctx, before) {
		return err
	}
	return in.planDeparture([]string{nameKey(before.Name)}, move{from: before})
}

// The key of a move is a MAC, a VM's name, or a VM's settings.
const (
	namePrefix  = "the name "
	settingsKey = "settings "
)

func nameKey(name string) string { return namePrefix + (&foreman.Host{Name: name}).ShortName() }

func (in *Installer) planArrival(keys []string, name string) error {
	if name == "" {
		name = "another host"
	}
	return in.planDeparture(keys, move{to: name})
}

func (in *Installer) planDeparture(keys []string, half move) error {
	for _, key := range keys {
		if whole, complete := in.Hosts.addMove(key, half); complete {
			return refuseMove(key, whole)
		}
	}
	return nil
}

func refuseMove(key string, whole move) error {
	const renamed = "as happens when a resource, a module or a for_each key is renamed, or an entry is removed from a list under count. " +
		"Nothing was changed.\n\n" +
		"To keep the machine, add moved blocks from the old addresses of its resources to the new ones. Within a list, use \"terraform state mv\". " +
		"To start it afresh, remove the old host in one apply and add the new one in the next."
	from := whole.from.Name
	switch {
	case strings.HasPrefix(key, settingsKey):
		return &Refusal{SettingName, "This plan destroys the VM of host " + from + ", which is in use",
			"It creates a VM with the same settings as " + whole.to + ", " + renamed +
				" Or set replace_vm_on_change = true on the new one."}
	case whole.deletes && strings.HasPrefix(key, namePrefix):
		return &Refusal{SettingName, "This plan destroys the VM of host " + from + ", which is in use", "It gives " + key + " to another host, " + renamed}
	case whole.deletes:
		return &Refusal{SettingInterfaces, "This plan forgets that host " + from + " is in use",
			fmt.Sprintf("It deletes that record, and records the same machine (%s) anew as %s, %s", key, whole.to, renamed)}
	case strings.HasPrefix(key, namePrefix):
		return &Refusal{SettingName, "This plan gives the name of host " + from + " to another VM",
			"It renames that VM, which is in use, and gives " + key + " to another host. " +
				"Nothing was changed.\n\n" + listAdvice + " Or rename it in an apply of its own."}
	default:
		return &Refusal{SettingInterfaces, "This plan points host " + from + " at another machine", fmt.Sprintf(
			"It takes the MAC %s off that record and gives it to a new host, %s, and the machine is in use: %s. "+
				"Nothing was changed.\n\n%s If the hardware has really moved, %s.",
			key, whole.to, marker.Use(whole.from), listAdvice, sayMoved(key))}
	}
}

// IsPutToUse reports whether a record that a killed create left has been used since. The VM that
// the create asked for is no such sign, and neither is the first report of a clone.
func IsPutToUse(host *foreman.Host) bool {
	record := host.Clone()
	record.UUID = ""
	if host.ImageID != 0 {
		record.InstalledAt, record.LastReport, record.LastFacts = foreman.Time{}, foreman.Time{}, foreman.Time{}
	}
	_, hasToken := host.Parameter(hosts.BuildMarker)
	return hasToken || marker.Use(record) != ""
}
