package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

const offerReplacement = "Undo the change. Or, to delete and recreate this host, which erases its VM, set replace_vm_on_change = true on it. " +
	"Until then, a plan with -replace or -destroy fails with this error too."

// replacement collects the attributes that force a host to be replaced.
type replacement struct {
	*change
	causes path.Paths
}

// planReplacement returns the attributes that force a replacement. An import,
// drift or an unknown value never forces one unless replace_vm_on_change allows it.
func (c *change) planReplacement(ctx context.Context, client *hosts.Client) path.Paths {
	r := &replacement{change: c}
	r.checkFixedFields()
	if len(r.causes) == 0 && c.changesComputeProfile() && c.State.Has(hostattr.ComputeResourceID) && !c.State.Has(hostattr.UUID) {
		r.replaceOrFail(hostattr.ComputeProfileID.Path(),
			"The host has a compute resource and no VM. Up to version 3.12, Foreman would create one from the profile when it saves this change.")
	}
	if client == nil || len(r.causes) > 0 || !c.mayReconfigureVM() {
		return r.causes
	}
	host, err := client.RecentHost(ctx, c.State.ID(hostattr.ID))
	var changed []string
	if err == nil {
		changed, err = c.vmChanges(ctx, client, host)
	}
	if err != nil {
		c.reportError("plan", err)
		return nil
	}
	r.checkVMSettings(host, changed)
	if host.IsVM() {
		r.checkVMHardware(ctx, host)
	}
	return r.causes
}

// replaceOrFail handles a change that cannot be made in place and that does not replace the host by default.
func (r *replacement) replaceOrFail(at path.Path, reason string) {
	if !r.Config.Bool(hostattr.ReplaceVMOnChange) {
		r.Diags.AddAttributeError(at, "Cannot change "+at.String()+" of host "+r.name()+" in place", reason+"\n\n"+offerReplacement)
		return
	}
	// Terraform replaces only for a path that exists in both values and differs, so name the top-level attribute.
	root, _ := at.Steps()[0].(path.PathStepAttributeName)
	r.causes.Append(path.Root(string(root)))
}

func (r *replacement) checkFixedFields() {
	for _, f := range hostattr.Table.With(field.ForcesReplacement) {
		wasImported := r.Private.Stamp == "" && !r.Private.WasConfigured(f)
		switch {
		case !r.Config.Has(f) || !r.planMayDiffer(f):
		case r.Config.IsUnknown(f):
			r.replaceOrFail(f.Path(), "Its value is not known until the apply, so this plan cannot tell whether the host must be replaced. "+
				"If the value will not change, first apply what it depends on, with -target.")
		case wasImported && f.Is(field.InstallTime) && !r.State.Has(hostattr.ImageID):
			r.Diags.AddAttributeWarning(f.Path(), "The "+f.Name+" of host "+r.name()+" is only stored in the state",
				"It says how a host is first created, and this host was imported. Foreman and the machine are not changed.")
		case wasImported:
			r.replaceOrFail(f.Path(), fmt.Sprintf("The host was imported with %s = %s, and Foreman cannot change that.", f.Name, r.State[f]))
		case r.Private.WasConfigured(f) && !r.State.Has(f):
			r.replaceOrFail(f.Path(), "The host has been disassociated from its VM outside Terraform. Associate them again in Foreman.")
		case slices.Contains(r.Private.ChangedOutside, f.Name):
			r.replaceOrFail(f.Path(), fmt.Sprintf("It was changed outside Terraform, and is now %s. To accept that, set it to this value.", r.State[f]))
		default:
			r.causes.Append(f.Path())
		}
	}
}

func (c *change) changesComputeProfile() bool {
	return c.Config.IsSet(hostattr.ComputeProfileID) && c.planMayDiffer(hostattr.ComputeProfileID)
}

// mayReconfigureVM reports whether the plan must be checked against the hypervisor.
func (c *change) mayReconfigureVM() bool {
	if !c.State.Has(hostattr.UUID) {
		return c.planChanges(hostattr.ComputeAttributes)
	}
	return slices.ContainsFunc(hostattr.Table.With(field.ConfiguresVM), c.planChanges)
}

// checkVMSettings takes the changed keys of compute_attributes.
func (r *replacement) checkVMSettings(host *foreman.Host, changed []string) {
	ignored := slices.DeleteFunc(slices.Clone(changed), func(key string) bool { return !host.Hypervisor.Ignores(key) })
	switch at := hostattr.ComputeAttributes.Path(); {
	case len(changed) == 0:
	case !host.IsVM():
		r.replaceOrFail(at, "The host has no VM, and gets one only when it is created.")
	case len(ignored) > 0:
		r.replaceOrFail(at, fmt.Sprintf("Foreman would accept the new %s and ignore it: it cannot change that on a %s VM. "+
			"You can make the change on the hypervisor itself, and declare it here afterwards.", strings.Join(ignored, ", "), host.Hypervisor))
	default:
		r.Diags.AddAttributeWarning(at, "The VM of host "+r.name()+" may need a restart",
			"Foreman passes the new "+strings.Join(changed, ", ")+" on to the hypervisor, and never restarts a VM. "+
				"Unless it can be changed while the VM runs, the hypervisor refuses it until the VM is off, or applies it at the next restart.")
	}
}

// checkVMHardware covers the compute profile and the NICs of an existing VM.
func (r *replacement) checkVMHardware(ctx context.Context, host *foreman.Host) {
	if r.changesComputeProfile() {
		r.replaceOrFail(hostattr.ComputeProfileID.Path(),
			"A profile is applied only when a VM is created. Foreman would record the new one, and the VM would ignore it.")
	}
	for identifier, action := range r.nicChanges(ctx, host) {
		r.replaceOrFail(hostattr.InterfacePath(identifier),
			"Foreman would "+action+" in its record only, and the VM would ignore it: Foreman never changes the NICs of a VM.")
	}
	// An apply cannot turn a planned update into a replacement.
	if at, found := r.unknownVMSetting(ctx); found && len(r.causes) == 0 && r.Config.Bool(hostattr.ReplaceVMOnChange) {
		r.Diags.AddAttributeError(at, "This plan cannot tell whether host "+r.name()+" must be replaced",
			at.String()+" is not known until the apply, and replace_vm_on_change is set.\n\nFirst apply what it depends on, with -target. "+
				"Or remove replace_vm_on_change: the apply then refuses a change that cannot be made in place.")
	}
}

// unknownVMSetting finds an unknown value that may turn out to need a new VM.
func (c *change) unknownVMSetting(ctx context.Context) (at path.Path, found bool) {
	for _, f := range hostattr.Table.With(field.ConfiguresVM) {
		if c.Config.IsUnknown(f) {
			return f.Path(), true
		}
	}
	for identifier, nic := range hostattr.InterfacesOf(c.Config) {
		for _, f := range nicattr.Table.With(field.ConfiguresVM) {
			if !shared.AllKnown(ctx, nic[f]) {
				return interfaceFieldPath(identifier, f), true
			}
		}
	}
	return path.Empty(), false
}

// nicChanges describes what the plan would do to the NICs of a VM, by identifier.
func (c *change) nicChanges(ctx context.Context, host *foreman.Host) map[string]string {
	changes := map[string]string{}
	if c.Config.IsUnknown(hostattr.Interfaces) {
		return changes
	}
	config, state, matched := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State), c.matchInterfaces(host)
	for identifier, values := range config {
		switch nic, wanted := matched[identifier], interfaceFromConfig(values); {
		case !isKnownPhysical(values):
		case nic == nil:
			changes[identifier] = "add this NIC"
		case wanted.MAC != "" && wanted.MAC != nic.MAC:
			changes[identifier] = "change this NIC's MAC"
		case changesConnection(ctx, values, state[nic.Identifier]):
			changes[identifier] = "reconnect this NIC"
		}
	}
	stillWanted := slices.Collect(maps.Values(matched))
	for identifier, prior := range state {
		nic := findInterface(host, identifier, prior)
		if nic == nil || !nic.Physical() || config[identifier] != nil || slices.Contains(stillWanted, nic) {
			continue
		}
		if c.Private.OwnsInterface(identifier) && (!nic.Primary || c.roleMayMove(nicattr.Primary, config, state)) {
			changes[identifier] = "remove this NIC"
		}
	}
	return changes
}

func changesConnection(ctx context.Context, config, state nicattr.Values) bool {
	f := nicattr.ComputeAttributes
	return state.Has(f) && config.Has(f) && shared.AllKnown(ctx, config[f]) && config.Changed(state, f)
}
