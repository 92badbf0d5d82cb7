package host

// This file has what the first refresh, plan and update after upgradeState must still do.

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

// justUpgraded is true until the first refresh. An upgrade cannot write private
// state, so it is recognised by the lack of an attribute that every other state has.
func justUpgraded(state hostattr.Values) bool { return state != nil && !state.Has(hostattr.Enabled) }

// finishUpgrade is the first refresh's part of an upgrade. The oldest releases stored no interfaces or parameters
// until their own first refresh, and an interface may have been given its identifier just for the migration.
func finishUpgrade(state hostattr.Values, host *foreman.Host, private *common.PrivateState) {
	if !justUpgraded(state) || len(private.Configured) > 0 {
		return
	}
	private.Migrated = true
	imported := importedState(host, "")
	if !state.Has(hostattr.Interfaces) && !state.Has(hostattr.Parameters) {
		state.SetStringMap(hostattr.Parameters, imported.StringMap(hostattr.Parameters))
	}
	interfaces := hostattr.InterfacesOf(imported)
	for _, nic := range interfaces {
		assumeBMCPassword(nic)
	}
	maps.Copy(interfaces, hostattr.InterfacesOf(state))
	hostattr.SetInterfaces(state, interfaces)
}

// keepMigratedState plans no change for a migrated host that differs from its configuration only in how
// the old provider stored it: under its full name, with everything that its hypervisor reported,
// and with a BMC password that is only assumed. The first real update normalises those.
func (c *change) keepMigratedState() {
	if !c.Private.Migrated && !justUpgraded(c.State) || len(c.Private.Configured) > 0 {
		return
	}
	plan := maps.Clone(c.Plan)
	if c.nameMatchesState() {
		plan[hostattr.Name] = c.State[hostattr.Name]
	}
	if f := hostattr.ComputeAttributes; c.Config.IsSet(f) && c.State.Has(f) && len(differingKeys(vmSettingsOf(c.Config), vmSettingsOf(c.State))) == 0 {
		plan[f] = c.State[f]
	}
	interfaces, state := hostattr.InterfacesOf(plan), hostattr.InterfacesOf(c.State)
	for identifier, nic := range interfaces {
		prior := state[identifier]
		if !prior.Has(nicattr.ComputeAttributes) || !nic.Has(nicattr.ComputeAttributes) {
			nic[nicattr.ComputeAttributes] = prior[nicattr.ComputeAttributes]
		}
		if !nic.Has(nicattr.PasswordVersion) {
			nic[nicattr.PasswordVersion] = prior[nicattr.PasswordVersion]
		}
	}
	hostattr.SetInterfaces(plan, interfaces)
	if attributeTypes := hostattr.Table.Types(); plan.Object(attributeTypes).Equal(c.State.Object(attributeTypes)) {
		c.Plan = plan
	}
}

// keepMigratedPasswords stops an update from clearing a password whose version was put in the state only by the upgrade.
func (c *change) keepMigratedPasswords() {
	if f := hostattr.RootPasswordVersion; !c.Config.Has(f) && !c.Private.WasConfigured(f) {
		c.State[f] = types.Int64Null()
	}
	config, state := hostattr.InterfacesOf(c.Config), hostattr.InterfacesOf(c.State)
	for identifier, nic := range state {
		if f := nicattr.PasswordVersion; !config[identifier].Has(f) && !c.Private.WasConfiguredOn(identifier)(f) {
			nic[f] = types.Int64Null()
		}
	}
	hostattr.SetInterfaces(c.State, state)
}
