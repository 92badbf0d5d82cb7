package catalog

import (
	"context"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

var ansibleRole = record.Declare(record.Kind{
	Name: "ansible_role", Noun: "Ansible role", Route: "ansible_roles", DataSourceOnly: true,
	Plugin: foreman.Ansible, Root: foreman.AnsibleAPI,
	Fields: []record.Field{
		record.String("name", "The role's name, as Foreman imported it from a smart proxy.").Required(),
	},
})

func groupRoles() record.Field {
	return record.References(foreman.AnsibleRolesKey, "The group's own Ansible roles, in the order in which they run after its parents'. "+
		"Assigning one runs nothing, but Foreman runs a host's roles whenever it leaves build mode. It needs the foreman_ansible plugin.").
		WrittenBy(func(ctx context.Context, client *foreman.Client, in foreman.Collection, id foreman.ID, roles []int64) error {
			ids := make([]foreman.ID, len(roles))
			for i, role := range roles {
				ids[i] = foreman.ID(role)
			}
			return client.SetAnsibleRoles(ctx, in, id, ids)
		})
}

func addGroupRoles(ctx context.Context, client *foreman.Client, group foreman.Record) error {
	roles, err := client.OwnAnsibleRoles(ctx, foreman.Hostgroups, group.ID())
	group[foreman.AnsibleRolesKey] = record.ToJSON(roles)
	return err
}
