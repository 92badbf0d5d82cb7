package provider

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
	edit := &hostEdit{config: hostValuesOf(ctx, req.Config.Raw, diags), state: hostValuesOf(ctx, req.State.Raw, diags), memory: &hostMemory{}, diags: diags}
	if edit.state != nil {
		edit.memory = new(hostMemoryKey.get(ctx, req.Private, diags))
	}
	if diags.HasError() {
		return
	}
	var client *foreman.Client
	if r.canAsk() {
		client = r.client(diags)
	}
	if req.Plan.Raw.IsNull() {
		edit.warnOfDeletion(ctx, client)
		r.planDeletion(ctx, edit, client)
		return
	}

	edit.planValues()
	edit.keepMovedState()
	if edit.state != nil {
		replacedHostKey.set(ctx, resp.Private, replacedHost{edit.state.recordKey(edit.memory), edit.state.destroysVM()}, diags)
	}
	if edit.state == nil {
		edit.checkNewHost()
		r.planCreation(ctx, edit, client, replacedHostKey.get(ctx, req.Private, diags))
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
	resp.Plan.Raw = edit.plan.raw(ctx, diags)
}

func (e *hostEdit) planValues() {
	e.plan = maps.Clone(e.config)
	e.plan["on_apply"] = e.state["on_apply"]
	hostTable.plan(e.plan, e.config, e.state, e.memory.declared)

	if name := validated(valueAs[types.String](e.config["name"]), foreman.ParseHostName); name == "" || name != e.state.text("fqdn") && name != e.state.text("shortname") && hostTable.differs(e.plan, e.state, "name") {
		hostTable.unsettle(e.plan, e.config, "fqdn", "shortname")
		if name == "" || strings.Contains(name, ".") {
			hostTable.unsettle(e.plan, e.config, "domain_id")
		}
	}
	if hostTable.differs(e.plan, e.state, "owner_id") {
		hostTable.unsettle(e.plan, e.config, "owner_type")
	}
	if hostTable.differs(e.plan, e.state, "hostgroup_id") {
		hostTable.unsettle(e.plan, e.config, slices.Concat(refilledFromGroup, copiedFromGroup, []string{"compute_profile_id"})...)
		for _, name := range append([]string{"compute_resource_id"}, sharedWithPrimary...) {
			if !e.state.declares(name) {
				hostTable.unsettle(e.plan, e.config, name)
			}
		}
	}
	e.planInterfaces()
	e.planVM()
	e.planSecretNames()
}

func (e *hostEdit) planSecretNames() {
	e.plan.setSecretNames(slices.Collect(maps.Keys(e.config.texts(secretParameters))))
	if e.config.unknown(secretParameters) {
		e.plan[secretParameterNames] = types.SetUnknown(types.StringType)
	}
}

// checkNewHost holds the rules that a host which already exists need not meet.
func (e *hostEdit) checkNewHost() {
	check := hostCheck{e.diags}
	var candidates []string
	hasRole := false
	for identifier, declared := range e.config.interfaces() {
		nic := declaredInterface(declared)
		hasRole = hasRole || nic.Primary || nic.Provision || declared.unknown("primary") || declared.unknown("provision")
		if nic.Type != foreman.TypeBMC && !declared.unknown("type") && !declared.declares("primary") {
			candidates = append(candidates, identifier)
		}
	}
	if !hasRole && len(candidates) > 1 {
		slices.Sort(candidates)
		check.refuse(path.Root("interfaces"), "Say which interface bears the host's name: set primary = true on one of %s.", strings.Join(candidates, ", "))
	}
	e.checkNewVM(check)
}

func (e *hostEdit) warnOfUpdate() {
	var left []string
	config := e.config.interfaces()
	hasPrimary := slices.ContainsFunc(slices.Collect(maps.Values(config)), func(nic hostValues) bool { return nic.flag("primary") || nic.unknown("primary") })
	for identifier, nic := range e.state.interfaces() {
		declared := config[identifier]
		switch {
		case e.config.unknown("interfaces"), declared == nil && e.renames(nic, config):
		case declared == nil && (!e.memory.declared(interfaceItem(identifier)) || nic.flag("primary") && !hasPrimary):
			left = append(left, interfaceItem(identifier))
		case nic.flag("primary") && declared.settles("type") && interfaceTable.differs(declared, nic, "type"):
			hostCheck{e.diags}.refuse(interfacePath(identifier).AtName("type"),
				"Foreman can neither change the type of the primary interface nor remove it. Give the new interface another identifier, and make that one primary.")
		case nic.flag("primary") && declared.settles("primary") && !hasPrimary:
			hostCheck{e.diags}.refuse(interfacePath(identifier).AtName("primary"), "A host needs a primary interface. Set primary = true on another one.")
		}
	}
	wanted := e.config.parameters()
	for name, parameter := range e.state.parameters() {
		if _, stays := wanted[name]; !stays && !e.config.unknown(parameter.attribute) && !e.memory.declared(parameterItem(name)) {
			left = append(left, parameterItem(name))
		}
	}
	if len(left) > 0 {
		slices.Sort(left)
		e.diags.AddWarning("Host "+e.name()+" keeps what its configuration does not declare",
			"This plan drops the following from the state, and leaves them in Foreman: "+strings.Join(left, ", ")+".\n\n"+
				"Only an interface or parameter that an earlier apply declared is deleted, and never the primary interface.")
	}
	if e.state.declares("image_id") && e.config.changes(e.state, "guest_properties") {
		e.diags.AddAttributeWarning(path.Root("guest_properties"), "The running guest "+e.name()+" does not see its new guest_properties",
			"A guest gets its user data once, as it is cloned. This changes the host's parameters in Foreman only. To clone it afresh, which erases it, apply with -replace.")
	}
}

func (e *hostEdit) warnOfArmedEdit(ctx context.Context, client *foreman.Client) {
	edited := slices.DeleteFunc(slices.Clone(readByInstall), func(name string) bool { return !e.plan.changes(e.state, name) })
	state := e.state.interfaces()
	for identifier, nic := range e.plan.interfaces() {
		if nic.changes(state[identifier], "mac") || nic.changes(state[identifier], "provision") {
			edited = append(edited, "interfaces")
			break
		}
	}
	if len(edited) == 0 || client == nil {
		return
	}
	if host, err := client.RecentHost(ctx, e.state.id("id")); err == nil && host.Build {
		e.diags.AddWarning("Host "+e.name()+" will be edited while it is in build mode",
			"This plan may change its "+strings.Join(edited, ", ")+". An install that is under way may fail, or get a mix of old and new settings. "+
				"With a new MAC, the machine that has it is the one that a network boot erases. If that is not intended, wait for the install to end.")
	}
}

// renames reports whether a new key has the MAC of an interface that is no longer declared.
func (e *hostEdit) renames(dropped hostValues, config map[string]hostValues) bool {
	state := e.state.interfaces()
	for identifier, declared := range config {
		if nic := declaredInterface(declared); state[identifier] == nil && nic.Physical() && nic.MAC != "" && nic.MAC == declaredInterface(dropped).MAC {
			return true
		}
	}
	return false
}

func (e *hostEdit) warnOfReplacement(causes path.Paths) {
	names := make([]string, len(causes))
	for i, cause := range causes {
		names[i] = cause.String()
	}
	if e.state.destroysVM() && e.config.flag("keep_vm_on_destroy") {
		e.diags.AddAttributeError(path.Root("keep_vm_on_destroy"), "Cannot keep the VM of host "+e.name()+" in this plan",
			"The new "+strings.Join(names, " and ")+" replaces the host, and the old one is destroyed with the settings of its last apply, which do not keep the VM.\n\n"+
				"Apply keep_vm_on_destroy = true alone first. Or, if the VM is to go, set it only after the replacement.")
	}
	fate := "Its record is deleted, with its facts and reports, and a new one is made with another id."
	if e.state.destroysVM() {
		fate += " Its VM is destroyed, with its disks."
	}
	e.diags.AddWarning("Host "+e.state.text("name")+" will be replaced", fmt.Sprintf("Foreman cannot change %s in place. %s", strings.Join(names, " or "), fate))
}

func (e *hostEdit) warnOfDeletion(ctx context.Context, client *foreman.Client) {
	name := e.state.text("name")
	switch {
	case e.state.destroysVM():
		e.diags.AddWarning("The VM of host "+name+" will be destroyed",
			"The VM "+e.state.text("uuid")+" and its disks go with the record, whatever Foreman's own setting says. To keep it, first apply keep_vm_on_destroy = true.")
	case e.state.declares("uuid") && e.state.declares("compute_resource_id"):
		e.diags.AddWarning("The VM of host "+name+" will be kept",
			"Only the record is deleted, because keep_vm_on_destroy is true. The VM "+e.state.text("uuid")+" stays on its hypervisor, where a new VM cannot have its name.")
	}
	if client == nil {
		return
	}
	// A Foreman that cannot be read fails the refresh or the delete, with a better error than this could give.
	if host, err := client.RecentHost(ctx, e.state.id("id")); err == nil && host.Build {
		e.diags.AddWarning("Host "+name+" will be deleted while it is in build mode",
			"An install that is under way loses its templates and cannot report back, and may leave the machine half installed. The machine's power is not touched.")
	}
}

func (e *hostEdit) checkPuppetPlugin(ctx context.Context, client *foreman.Client) {
	for _, name := range needsPuppetPlugin {
		if !e.config.settles(name) || !hostTable.differs(e.plan, e.state, name) || hostTable.named(name).holds(&foreman.Host{}, e.config[name]) {
			continue
		}
		// An account need not be allowed to list the plugins. Reading the host back catches it then.
		plugins, err := client.Plugins(ctx)
		if err == nil && !slices.ContainsFunc(plugins, func(plugin foreman.Plugin) bool { return plugin.Name == "foreman_puppet" }) {
			e.diags.AddAttributeError(path.Root(name), "Host "+e.name()+" needs the foreman_puppet plugin",
				"This Foreman does not have it, and would ignore "+name+". Install the plugin, which needs Foreman 3.0 or later, or remove the attribute.")
		}
	}
}
