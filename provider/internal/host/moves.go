package host

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/idtag"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// Terraform plans a replacement in two calls. The second has no prior state, and
// only this key, set by the first, tells it from a create.
const replacedHostKey shared.PrivateKey[replacedHost] = "replaced"

type replacedHost struct {
	Record      hosts.RecordKey `json:"record"`
	DestroysVM  bool            `json:"destroys_vm"`
	ShownUnused bool            `json:"shown_unused,omitempty"`
}

const erasesVM = "ERASES the VM that has this name now, with its disks, and creates a new one."

// vmSettingsKey is the same for two hosts that declare the same VM.
func vmSettingsKey(v hostattr.Values, isConfigured func(*hostattr.Field) bool) string {
	var parts []string
	for _, f := range hostattr.Table.With(field.IdentifiesVM) {
		if isConfigured(f) && v.Has(f) {
			parts = append(parts, f.Name+"="+v[f].String())
		}
	}
	return strings.Join(parts, " ")
}

func movedMACs(v hostattr.Values) (macs []string) {
	for _, value := range shared.ValueAs[types.Set](v[hostattr.MovedMACs]).Elements() {
		macs = append(macs, shared.Validated(shared.ValueAs[types.String](value), foreman.ParseMAC))
	}
	return macs
}

// ownRecord reads the record that a plan changes. It returns nil if that is gone, or is another's.
func (r *hostResource) ownRecord(ctx context.Context, c *change, client *hosts.Client, key hosts.RecordKey) *foreman.Host {
	if client == nil {
		return nil
	}
	host, err := client.RecentHost(ctx, key.ID)
	switch {
	case errors.Is(err, foreman.ErrNotFound):
	case err != nil:
		c.reportError("plan", err)
	case key.TakenOver(host):
	case !key.Matches(host):
		r.Report(c.Diags, nil, install.NotOurRecord(key, host, install.SettingName))
	default:
		return host
	}
	return nil
}

func (r *hostResource) planDeletion(ctx context.Context, c *change, client *hosts.Client) {
	host := r.ownRecord(ctx, c, client, recordKey(c.State, c.Private))
	if host == nil {
		return
	}
	r.Report(c.Diags, nil, r.Installer.PlanHostDeletion(ctx, ownHost(c.State, host), vmSettingsKey(c.State, c.Private.WasConfigured)))
	if !c.Diags.HasError() {
		notes, err := r.Installer.AdmitDeletion(ctx, install.Deletion{Record: host})
		// Only the apply refuses, since "terraform import" also plans deletions, and with no refresh.
		if len(notes) > 0 && isShownUnused(c.State) {
			notes = []install.Note{{
				Summary: "The apply will refuse to delete the record of host " + host.Name,
				Detail:  "The machine is in use, and the state shows in_use = false. Plan with a refresh.",
			}}
		}
		r.Report(c.Diags, notes, err)
	}
}

// announceReplacedRecord warns in the first call of a replacement, since Terraform shows only the errors of the second.
func (r *hostResource) announceReplacedRecord(ctx context.Context, c *change, client *hosts.Client) {
	if host := r.ownRecord(ctx, c, client, recordKey(c.State, c.Private)); host != nil {
		notes, _ := r.Installer.AdmitDeletion(ctx, install.Deletion{Record: host}) // the second call refuses
		r.Warn(c.Diags, notes...)
	}
}

// isShownUnused is false for a state that has never had in_use.
func isShownUnused(state hostattr.Values) bool {
	return state.IsSet(hostattr.InUse) && !state.Bool(hostattr.InUse)
}

func ownHost(state hostattr.Values, host *foreman.Host) install.OwnHost {
	return install.OwnHost{Record: host, DestroysVM: destroysVM(state), ShownUnused: isShownUnused(state)}
}

func (r *hostResource) planCreation(ctx context.Context, c *change, client *hosts.Client, replaced replacedHost) {
	host := c.newRecord()
	// The hypervisor chooses the MACs of a new VM.
	mayMakeVM := !c.Config.Has(hostattr.UUID) && host.FindInterface(func(nic foreman.Interface) bool { return nic.MAC != "" }) == nil
	mayBeVM := mayMakeVM || c.Config.Has(hostattr.UUID)
	c.Plan[hostattr.InUse] = types.BoolUnknown()
	c.Plan[hostattr.OnApply] = c.describeGroup()
	if mayBeVM {
		c.Plan[hostattr.OnApply] = types.StringUnknown()
	}
	if client == nil || c.Diags.HasError() {
		return
	}

	planned := install.NewHost{Host: host, Tag: idtag.New(), Moved: movedMACs(c.Config), MayEraseVM: c.Config.Bool(hostattr.ReplaceVMOnChange)}
	idtag.From(ctx).ID = planned.Tag
	if mayMakeVM && !planned.MayEraseVM {
		planned.VMSettings = vmSettingsKey(c.Config, c.Config.Has)
	}
	if replaced.Record.ID != 0 {
		if old := r.ownRecord(ctx, c, client, replaced.Record); old != nil {
			planned.Replaces = &install.OwnHost{Record: old, DestroysVM: replaced.DestroysVM, ShownUnused: replaced.ShownUnused}
		}
	}
	found, err := r.Installer.PlanNewHost(ctx, planned)
	r.Report(c.Diags, found.Notes, err)
	if found.ErasesVM && mayBeVM {
		c.Plan[hostattr.OnApply] = types.StringValue(erasesVM)
	}
}

func (r *hostResource) planEdit(ctx context.Context, c *change, client *hosts.Client) {
	changes := c.planChanges(hostattr.Name) || c.planChanges(hostattr.Interfaces)
	if c.Diags.HasError() || !changes || hasUnknownMAC(c.Config) {
		return
	}
	before := r.ownRecord(ctx, c, client, recordKey(c.State, c.Private))
	if before == nil {
		return
	}
	after := c.overlay(before)
	c.overlayInterfaces(after, before)
	edit := install.HostEdit{Before: before, After: after, Moved: movedMACs(c.Config)}
	notes, err := r.Installer.PlanHostEdit(ctx, edit)
	r.Report(c.Diags, notes, err)
	// If the plan did not know the MAC, no token has accepted this. Terraform then stops the apply, because the value is new.
	if mac := edit.LostBootMAC(); mac != "" {
		c.Plan[hostattr.OnApply] = types.StringValue("Takes " + mac + ", the MAC of a machine in use, off the record of " + before.Name + ".")
	}
}

// hasUnknownMAC reports whether an edit can be checked only by the plan step of its apply.
func hasUnknownMAC(v hostattr.Values) bool {
	for _, nic := range hostattr.InterfacesOf(v) {
		if nic.IsUnknown(nicattr.MAC) {
			return true
		}
	}
	return v.IsUnknown(hostattr.Interfaces)
}
