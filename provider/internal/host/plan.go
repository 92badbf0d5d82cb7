package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/shared"
)

var (
	// Foreman refills these from the host group whenever they are blank.
	refilledFromGroup = []string{"architecture_id", "operatingsystem_id", "medium_id", "ptable_id", "pxe_loader"}
	// These it copies from the group only when the group is set.
	copiedFromGroup = []string{"realm_id", "puppet_proxy_id", "puppet_ca_proxy_id", "environment_id"}
	// readByInstall say which machine an armed host's install reaches, and what it gets.
	readByInstall = slices.Concat([]string{"fqdn", "managed", "hostgroup_id", "subnet_id", "mac", "ip", "disk"}, refilledFromGroup)
	// needsPuppetPlugin are the fields that Foreman's core would drop in silence.
	needsPuppetPlugin = []string{"environment_id", "puppet_class_ids", "config_group_ids"}
)

// ModifyPlan works out the whole plan from the configuration and the prior state,
// so that only what an edit can really change is left unknown.
func (r *hostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	edit := &Edit{Config: ValuesOf(ctx, req.Config.Raw, diags), State: ValuesOf(ctx, req.State.Raw, diags), Memory: &PrivateState{}, Diags: diags}
	if edit.State != nil {
		edit.Memory = new(PrivateKey.Get(ctx, req.Private, diags))
	}
	if diags.HasError() {
		return
	}
	var client *hosts.Client
	if r.IsConfigured() {
		client = r.RequireHosts(diags)
	}
	if req.Plan.Raw.IsNull() {
		edit.warnOfDeletion(ctx, client)
		r.planDeletion(ctx, edit, client)
		return
	}

	edit.planValues()
	edit.keepMovedState()
	if edit.State != nil {
		replacedHostKey.Set(ctx, resp.Private, replacedHost{edit.State.recordKey(edit.Memory), edit.State.destroysVM()}, diags)
	}
	if edit.State == nil {
		edit.checkNewHost()
		r.planCreation(ctx, edit, client, replacedHostKey.Get(ctx, req.Private, diags))
	} else if resp.RequiresReplace = edit.planReplacement(ctx, client); len(resp.RequiresReplace) > 0 {
		edit.warnOfReplacement(resp.RequiresReplace)
		edit.warnOfDeletion(ctx, client)
	} else {
		edit.warnOfUpdate()
		edit.warnOfArmedEdit(ctx, client)
		r.planEdit(ctx, edit, client)
	}
	if client != nil && len(resp.RequiresReplace) == 0 {
		edit.checkPuppetPlugin(ctx, client)
		edit.checkGuestProperties(ctx, client)
	}
	resp.Plan.Raw = edit.Plan.raw(ctx, diags)
}

func (e *Edit) planValues() {
	e.Plan = maps.Clone(e.Config)
	e.Plan["on_apply"] = e.State["on_apply"]
	Table.Plan(e.Plan, e.Config, e.State, e.Memory.WasDeclared)

	if name := shared.Validated(ValueAs[types.String](e.Config["name"]), foreman.ParseHostName); name == "" || name != e.State.Text("fqdn") && name != e.State.Text("shortname") && Table.differs(e.Plan, e.State, "name") {
		Table.Unsettle(e.Plan, e.Config, "fqdn", "shortname")
		if name == "" || strings.Contains(name, ".") {
			Table.Unsettle(e.Plan, e.Config, "domain_id")
		}
	}
	if Table.differs(e.Plan, e.State, "owner_id") {
		Table.Unsettle(e.Plan, e.Config, "owner_type")
	}
	if Table.differs(e.Plan, e.State, "hostgroup_id") {
		Table.Unsettle(e.Plan, e.Config, slices.Concat(refilledFromGroup, copiedFromGroup, []string{"compute_profile_id"})...)
		for _, name := range append([]string{"compute_resource_id"}, sharedWithPrimary...) {
			if !e.State.declares(name) {
				Table.Unsettle(e.Plan, e.Config, name)
			}
		}
	}
	e.planInterfaces()
	e.planVM()
	e.PlanSecretNames()
}

func (e *Edit) PlanSecretNames() {
	e.Plan.setSecretNames(slices.Collect(maps.Keys(e.Config.texts(SecretParameters))))
	if e.Config.Unknown(SecretParameters) {
		e.Plan[secretParameterNames] = types.SetUnknown(types.StringType)
	}
}

// checkNewHost holds the rules that a host which already exists need not meet.
func (e *Edit) checkNewHost() {
	check := Check{e.Diags}
	var candidates []string
	hasRole := false
	for identifier, declared := range e.Config.interfaces() {
		nic := declaredInterface(declared)
		hasRole = hasRole || nic.Primary || nic.Provision || declared.Unknown("primary") || declared.Unknown("provision")
		if nic.Type != foreman.TypeBMC && !declared.Unknown("type") && !declared.declares("primary") {
			candidates = append(candidates, identifier)
		}
	}
	if !hasRole && len(candidates) > 1 {
		slices.Sort(candidates)
		check.refuse(path.Root("interfaces"), "Say which interface bears the host's name: set primary = true on one of %s.", strings.Join(candidates, ", "))
	}
	e.checkNewVM(check)
}

func (e *Edit) warnOfUpdate() {
	var left []string
	config := e.Config.interfaces()
	hasPrimary := slices.ContainsFunc(slices.Collect(maps.Values(config)), func(nic Values) bool { return nic.Flag("primary") || nic.Unknown("primary") })
	for identifier, nic := range e.State.interfaces() {
		declared := config[identifier]
		switch {
		case e.Config.Unknown("interfaces"), declared == nil && e.renames(nic, config):
		case declared == nil && (!e.Memory.WasDeclared(interfaceItem(identifier)) || nic.Flag("primary") && !hasPrimary):
			left = append(left, interfaceItem(identifier))
		case nic.Flag("primary") && declared.Settles("type") && interfaceTable.differs(declared, nic, "type"):
			Check{e.Diags}.refuse(interfacePath(identifier).AtName("type"),
				"Foreman can neither change the type of the primary interface nor remove it. Give the new interface another identifier, and make that one primary.")
		case nic.Flag("primary") && declared.Settles("primary") && !hasPrimary:
			Check{e.Diags}.refuse(interfacePath(identifier).AtName("primary"), "A host needs a primary interface. Set primary = true on another one.")
		}
	}
	wanted := e.Config.parameters()
	for name, parameter := range e.State.parameters() {
		if _, stays := wanted[name]; !stays && !e.Config.Unknown(parameter.attribute) && !e.Memory.WasDeclared(parameterItem(name)) {
			left = append(left, parameterItem(name))
		}
	}
	if len(left) > 0 {
		slices.Sort(left)
		e.Diags.AddWarning("Host "+e.Name()+" keeps what its configuration does not declare",
			"This plan drops the following from the state, and leaves them in Foreman: "+strings.Join(left, ", ")+".\n\n"+
				"Only an interface or parameter that an earlier apply declared is deleted, and never the primary interface.")
	}
	if e.State.declares("image_id") && e.Config.Changes(e.State, "guest_properties") {
		e.Diags.AddAttributeWarning(path.Root("guest_properties"), "The running guest "+e.Name()+" does not see its new guest_properties",
			"A guest gets its user data once, as it is cloned. This changes the host's parameters in Foreman only. To clone it afresh, which erases it, apply with -replace.")
	}
}

func (e *Edit) warnOfArmedEdit(ctx context.Context, client *hosts.Client) {
	edited := slices.DeleteFunc(slices.Clone(readByInstall), func(name string) bool { return !e.Plan.Changes(e.State, name) })
	state := e.State.interfaces()
	for identifier, nic := range e.Plan.interfaces() {
		if nic.Changes(state[identifier], "mac") || nic.Changes(state[identifier], "provision") {
			edited = append(edited, "interfaces")
			break
		}
	}
	if len(edited) == 0 || client == nil {
		return
	}
	if host, err := client.RecentHost(ctx, e.State.ID("id")); err == nil && host.Build {
		e.Diags.AddWarning("Host "+e.Name()+" will be edited while it is in build mode",
			"This plan may change its "+strings.Join(edited, ", ")+". An install that is under way may fail, or get a mix of old and new settings. "+
				"With a new MAC, the machine that has it is the one that a network boot erases. If that is not intended, wait for the install to end.")
	}
}

// renames reports whether a new key has the MAC of an interface that is no longer declared.
func (e *Edit) renames(dropped Values, config map[string]Values) bool {
	state := e.State.interfaces()
	for identifier, declared := range config {
		if nic := declaredInterface(declared); state[identifier] == nil && nic.Physical() && nic.MAC != "" && nic.MAC == declaredInterface(dropped).MAC {
			return true
		}
	}
	return false
}

func (e *Edit) warnOfReplacement(causes path.Paths) {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = cause.String()
	}
	if e.State.destroysVM() && e.Config.Flag("keep_vm_on_destroy") {
		e.Diags.AddAttributeError(path.Root("keep_vm_on_destroy"), "Cannot keep the VM of host "+e.Name()+" in this plan",
			"The new "+strings.Join(names, " and ")+" replaces the host, and the old one is destroyed with the settings of its last apply, which do not keep the VM.\n\n"+
				"Apply keep_vm_on_destroy = true alone first. Or, if the VM is to go, set it only after the replacement.")
	}
	fate := "Its record is deleted, with its facts and reports, and a new one is made with another id."
	if e.State.destroysVM() {
		fate += " Its VM is destroyed, with its disks."
	}
	e.Diags.AddWarning("Host "+e.State.Text("name")+" will be replaced", fmt.Sprintf("Foreman cannot change %s in place. %s", strings.Join(names, " or "), fate))
}

func (e *Edit) warnOfDeletion(ctx context.Context, client *hosts.Client) {
	name := e.State.Text("name")
	switch {
	case e.State.destroysVM():
		e.Diags.AddWarning("The VM of host "+name+" will be destroyed",
			"The VM "+e.State.Text("uuid")+" and its disks go with the record, whatever Foreman's own setting says. To keep it, first apply keep_vm_on_destroy = true.")
	case e.State.declares("uuid") && e.State.declares("compute_resource_id"):
		e.Diags.AddWarning("The VM of host "+name+" will be kept",
			"Only the record is deleted, because keep_vm_on_destroy is true. The VM "+e.State.Text("uuid")+" stays on its hypervisor, where a new VM cannot have its name.")
	}
	if client == nil {
		return
	}
	// A Foreman that cannot be read fails the refresh or the delete, with a better error than this could give.
	if host, err := client.RecentHost(ctx, e.State.ID("id")); err == nil && host.Build {
		e.Diags.AddWarning("Host "+name+" will be deleted while it is in build mode",
			"An install that is under way loses its templates and cannot report back, and may leave the machine half installed. The machine's power is not touched.")
	}
}

func (e *Edit) checkPuppetPlugin(ctx context.Context, client *hosts.Client) {
	for _, name := range needsPuppetPlugin {
		if !e.Config.Settles(name) || !Table.differs(e.Plan, e.State, name) || Table.Named(name).Holds(&foreman.Host{}, e.Config[name]) {
			continue
		}
		// An account need not be allowed to list the plugins. Reading the host back catches it then.
		plugins, err := client.Plugins(ctx)
		if err == nil && !slices.ContainsFunc(plugins, func(plugin foreman.Plugin) bool { return plugin.Name == "foreman_puppet" }) {
			e.Diags.AddAttributeError(path.Root(name), "Host "+e.Name()+" needs the foreman_puppet plugin",
				"This Foreman does not have it, and would ignore "+name+". Install the plugin, which needs Foreman 3.0 or later, or remove the attribute.")
		}
	}
}
