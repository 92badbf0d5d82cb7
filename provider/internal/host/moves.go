package host

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// Terraform plans a replacement in two calls. The second has no prior state, and
// only this key, set by the first, tells it from a create.
const replacedHostKey shared.PrivateKey[replacedHost] = "replaced"

type replacedHost struct {
	Record     hosts.RecordKey `json:"record"`
	DestroysVM bool            `json:"destroys_vm"`
}

const erasesVM = "ERASES the VM that has this name now, with its disks, and creates a new one."

// vmSettingNames are the attributes that say what a VM is, apart from its name.
var vmSettingNames = []string{"compute_resource_id", "compute_profile_id", "image_id", "hostgroup_id", "compute_attributes"}

// vmSettingsKey is the same for two hosts that declare the same VM.
func (v Values) vmSettingsKey(declares func(name string) bool) string {
	var parts []string
	for _, name := range vmSettingNames {
		if declares(name) && v.declares(name) {
			parts = append(parts, name+"="+v[name].String())
		}
	}
	return strings.Join(parts, " ")
}

func (v Values) movedMACs() (macs []string) {
	for _, value := range ValueAs[types.Set](v["moved_macs"]).Elements() {
		macs = append(macs, shared.Validated(ValueAs[types.String](value), foreman.ParseMAC))
	}
	return macs
}

// ownRecord reads the record that a plan changes. It returns nil if that is gone, or is another's.
func (r *hostResource) ownRecord(ctx context.Context, edit *Edit, client *hosts.Client, key hosts.RecordKey) *foreman.Host {
	if client == nil {
		return nil
	}
	host, err := client.RecentHost(ctx, key.ID)
	switch {
	case errors.Is(err, foreman.ErrNotFound):
	case err != nil:
		edit.fail("plan", err)
	case key.TakenOver(host):
	case !key.Matches(host):
		r.Report(edit.Diags, nil, install.NotOurRecord(key, host, install.SettingName))
	default:
		return host
	}
	return nil
}

func (r *hostResource) planDeletion(ctx context.Context, edit *Edit, client *hosts.Client) {
	if host := r.ownRecord(ctx, edit, client, edit.State.recordKey(edit.Memory)); host != nil {
		old := install.OwnHost{Record: host, DestroysVM: edit.State.destroysVM()}
		r.Report(edit.Diags, nil, r.Installer.PlanHostDeletion(ctx, old, edit.State.vmSettingsKey(edit.Memory.WasDeclared)))
	}
}

func (r *hostResource) planCreation(ctx context.Context, edit *Edit, client *hosts.Client, replaced replacedHost) {
	blank := &foreman.Host{Managed: true, Enabled: true}
	host := edit.overlay(blank)
	edit.overlayInterfaces(host, blank)
	// The hypervisor chooses the MACs of a new VM.
	mayMakeVM := !edit.Config.declares("uuid") && host.FindInterface(func(nic foreman.Interface) bool { return nic.MAC != "" }) == nil
	mayBeVM := mayMakeVM || edit.Config.declares("uuid")
	if mayBeVM {
		edit.Plan["on_apply"] = types.StringUnknown()
	}
	if client == nil || edit.Diags.HasError() {
		return
	}

	planned := install.NewHost{Host: host, Moved: edit.Config.movedMACs(), MayEraseVM: edit.Config.Flag("replace_vm_on_change")}
	if mayMakeVM && !planned.MayEraseVM {
		planned.VMSettings = edit.Config.vmSettingsKey(edit.Config.declares)
	}
	if replaced.Record.ID != 0 {
		if old := r.ownRecord(ctx, edit, client, replaced.Record); old != nil {
			planned.Replaces = &install.OwnHost{Record: old, DestroysVM: replaced.DestroysVM}
		}
	}
	found, err := r.Installer.PlanNewHost(ctx, planned)
	r.Report(edit.Diags, found.Notes, err)
	if found.ErasesVM && mayBeVM {
		edit.Plan["on_apply"] = types.StringValue(erasesVM)
	}
}

func (r *hostResource) planEdit(ctx context.Context, edit *Edit, client *hosts.Client) {
	changes := edit.Plan.Changes(edit.State, "name") || edit.Plan.Changes(edit.State, "interfaces")
	if edit.Diags.HasError() || !changes || edit.Config.hasUnknownMAC() {
		return
	}
	before := r.ownRecord(ctx, edit, client, edit.State.recordKey(edit.Memory))
	if before == nil {
		return
	}
	after := edit.overlay(before)
	edit.overlayInterfaces(after, before)
	notes, err := r.Installer.PlanHostEdit(ctx, install.HostEdit{Before: before, After: after, Moved: edit.Config.movedMACs()})
	r.Report(edit.Diags, notes, err)
}

// hasUnknownMAC reports whether an edit can be judged only by the plan step of its apply.
func (v Values) hasUnknownMAC() bool {
	for _, nic := range v.interfaces() {
		if nic.Unknown("mac") {
			return true
		}
	}
	return v.Unknown("interfaces")
}
