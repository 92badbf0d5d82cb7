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
	"terraform-provider-foreman/provider/internal/shared"
)

var (
	// installTimeFields say how a host was first made. A record need not show them,
	// so those of an imported host are taken from its configuration.
	installTimeFields = []string{"image_id", "provision_method"}
	// fixedFields are those that Foreman cannot change in place.
	fixedFields = append([]string{"compute_resource_id", "uuid"}, installTimeFields...)
)

const offerReplacement = "Undo the change. Or, to delete this host and make it anew, which erases its VM, set replace_vm_on_change = true on it. " +
	"Until then, a plan with -replace or -destroy stops here too."

// planReplacement returns the attributes for whose sake the host is replaced. Nothing
// replaces a host by accident: not an import, not drift, and not a value that is only unknown.
func (e *Edit) planReplacement(ctx context.Context, client *hosts.Client) (causes path.Paths) {
	refuse := func(at path.Path, reason string) {
		if e.Config.Flag("replace_vm_on_change") {
			// Terraform replaces only for an attribute that it can find, and that differs.
			root, _ := at.Steps()[0].(path.PathStepAttributeName)
			causes.Append(path.Root(string(root)))
		} else {
			e.Diags.AddAttributeError(at, "Cannot change "+at.String()+" of host "+e.Name()+" in place", reason+"\n\n"+offerReplacement)
		}
	}
	for _, name := range fixedFields {
		switch at := path.Root(name); {
		case !e.Config.declares(name) || !Table.differs(e.Plan, e.State, name):
		case e.Config.Unknown(name):
			refuse(at, "Its value is not known until the apply, so this plan cannot tell whether the host must be replaced. If it is to stay the same, first apply what it depends on, with -target.")
		case e.Memory.Stamp == "" && !e.Memory.WasDeclared(name) && slices.Contains(installTimeFields, name) && !e.State.declares("image_id"):
			e.Diags.AddAttributeWarning(at, "The "+name+" of host "+e.Name()+" is only noted",
				"It says how a host is first made, and this one was imported. The value goes into the state. Foreman and the machine stay as they are.")
		case e.Memory.Stamp == "" && !e.Memory.WasDeclared(name):
			refuse(at, fmt.Sprintf("The host was imported with %s = %s, and Foreman cannot change that.", name, e.State[name]))
		case e.Memory.WasDeclared(name) && !e.State.declares(name):
			refuse(at, "The host has been unlinked from its VM outside Terraform. Associate them again in Foreman.")
		case slices.Contains(e.Memory.Relinked, name):
			refuse(at, fmt.Sprintf("It was changed outside Terraform, and is now %s. To accept that, declare this value.", e.State[name]))
		default:
			causes.Append(at)
		}
	}
	if e.Config.Settles("compute_profile_id") && Table.differs(e.Plan, e.State, "compute_profile_id") &&
		e.State.declares("compute_resource_id") && !e.State.declares("uuid") && len(causes) == 0 {
		refuse(path.Root("compute_profile_id"), "The host has a compute resource and no VM. Up to version 3.12, Foreman would make one from the profile as it saves this edit.")
	}
	if client == nil || len(causes) > 0 || !slices.ContainsFunc([]string{"compute_attributes", "compute_profile_id", "interfaces"}, func(name string) bool {
		return e.Plan.Changes(e.State, name) && (name == "compute_attributes" || e.State.declares("uuid"))
	}) {
		return causes
	}

	host, err := client.RecentHost(ctx, e.State.ID("id"))
	var changed []string
	if err == nil {
		changed, err = e.vmChanges(ctx, client, host)
	}
	if err != nil {
		e.fail("plan", err)
		return nil
	}
	ignored := slices.DeleteFunc(slices.Clone(changed), func(key string) bool { return !host.Hypervisor.Ignores(key) })
	switch at := path.Root("compute_attributes"); {
	case len(changed) > 0 && !host.IsVM():
		refuse(at, "The host has no VM, and gets one only when it is created.")
	case len(ignored) > 0:
		refuse(at, fmt.Sprintf("Foreman would accept the new %s and ignore it: it cannot change that on a %s VM. "+
			"The change can be made on the hypervisor itself, and declared here afterwards.", strings.Join(ignored, ", "), host.Hypervisor))
	case len(changed) > 0:
		e.Diags.AddAttributeWarning(at, "The VM of host "+e.Name()+" may need a restart",
			"Foreman passes the new "+strings.Join(changed, ", ")+" on to the hypervisor, and never restarts a VM. "+
				"Unless it can be changed while the VM runs, the hypervisor refuses it until the VM is off, or applies it at the next restart.")
	}
	if host.IsVM() {
		if e.Config.Settles("compute_profile_id") && Table.differs(e.Plan, e.State, "compute_profile_id") {
			refuse(path.Root("compute_profile_id"), "A profile is applied as a VM is created. Foreman would record the new one, and the VM would ignore it.")
		}
		for at, change := range e.nicChanges(ctx, host) {
			refuse(interfacePath(at), "Foreman would "+change+" in its record only, and the VM would ignore it: Foreman never changes the NICs of a VM.")
		}
	}
	// An apply cannot turn a planned update into a replacement.
	if at, isUnknown := e.unknownVMSetting(ctx); isUnknown && host.IsVM() && len(causes) == 0 && e.Config.Flag("replace_vm_on_change") {
		e.Diags.AddAttributeError(at, "This plan cannot tell whether host "+e.Name()+" must be replaced",
			at.String()+" is not known until the apply, and replace_vm_on_change is set.\n\n"+
				"First apply what it depends on, with -target. Or remove replace_vm_on_change: the apply then refuses a change that cannot be made in place.")
	}
	return causes
}

// unknownVMSetting finds a value that is not known yet and may call for a new VM.
func (e *Edit) unknownVMSetting(ctx context.Context) (at path.Path, found bool) {
	for _, name := range []string{"compute_attributes", "compute_profile_id", "interfaces"} {
		if e.Config.Unknown(name) {
			return path.Root(name), true
		}
	}
	for identifier, nic := range e.Config.interfaces() {
		for _, name := range []string{"type", "virtual", "attached_to", "mac", "compute_attributes"} {
			if !shared.AllKnown(ctx, nic[name]) {
				return interfacePath(identifier).AtName(name), true
			}
		}
	}
	return path.Empty(), false
}

// nicChanges says, by identifier, what the plan would do to the NICs of a VM.
func (e *Edit) nicChanges(ctx context.Context, host *foreman.Host) map[string]string {
	changes := map[string]string{}
	if e.Config.Unknown("interfaces") {
		return changes
	}
	config, state, paired := e.Config.interfaces(), e.State.interfaces(), e.pairInterfaces(host)
	for identifier, declared := range config {
		nic, wanted := paired[identifier], declaredInterface(declared)
		if slices.ContainsFunc([]string{"type", "virtual", "attached_to"}, declared.Unknown) || !wanted.Physical() {
			continue
		}
		if nic == nil {
			changes[identifier] = "add this NIC"
			continue
		}
		prior := state[nic.Identifier]
		switch {
		case wanted.MAC != "" && wanted.MAC != nic.MAC:
			changes[identifier] = "change this NIC's MAC"
		case prior.declares("compute_attributes") && declared.declares("compute_attributes") &&
			shared.AllKnown(ctx, declared["compute_attributes"]) && declared.Changes(prior, "compute_attributes"):
			changes[identifier] = "reconnect this NIC"
		}
	}
	for identifier, prior := range state {
		nic := interfaceNamed(host, identifier, prior)
		if nic != nil && nic.Physical() && e.Memory.WasDeclared(interfaceItem(identifier)) && config[identifier] == nil &&
			!slices.Contains(slices.Collect(maps.Values(paired)), nic) && (!nic.Primary || e.roleMayMove("primary", config, state)) {
			changes[identifier] = "remove this NIC"
		}
	}
	return changes
}
