package host

// This file has a host's Ansible roles. They are not part of its record, so they are read only if they are configured.

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func rolesOf(values hostattr.Values) (roles []foreman.ID) {
	for _, role := range shared.ValueAs[types.List](values[hostattr.AnsibleRoleIDs]).Elements() {
		roles = append(roles, foreman.ID(shared.ValueAs[types.Int64](role).ValueInt64()))
	}
	return roles
}

func (r *hostResource) checkRolesPlugin(ctx context.Context, c *change) {
	if c.Config.Has(hostattr.AnsibleRoleIDs) && c.planChanges(hostattr.AnsibleRoleIDs) {
		r.RequirePlugin(ctx, foreman.Ansible, hostattr.AnsibleRoleIDs.Name, c.Diags)
	}
}

// writeRoles also confirms those that a create has sent.
func (c *change) writeRoles(ctx context.Context, client *hosts.Client, id foreman.ID) error {
	if !c.planChanges(hostattr.AnsibleRoleIDs) {
		return nil
	}
	if err := client.SetAnsibleRoles(ctx, foreman.Hosts, id, rolesOf(c.Plan)); err != nil {
		return &common.AttributeError{Path: hostattr.AnsibleRoleIDs.Path(), Err: err}
	}
	return nil
}

func refreshRoles(ctx context.Context, client *hosts.Client, state hostattr.Values, diags *diag.Diagnostics) {
	if !state.Has(hostattr.AnsibleRoleIDs) {
		return
	}
	roles, err := client.OwnAnsibleRoles(ctx, foreman.Hosts, state.ID(hostattr.ID))
	if err != nil {
		shared.AddError(diags, "Cannot read the Ansible roles of host "+state.Text(hostattr.Name), err, nil)
		return
	}
	list, listDiags := types.ListValueFrom(ctx, types.Int64Type, roles)
	diags.Append(listDiags...)
	state[hostattr.AnsibleRoleIDs] = list
}
