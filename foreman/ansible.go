package foreman

import (
	"context"
	"fmt"
	"slices"
)

// AnsibleRolesKey is the list of ids that a write to a host or a host group takes.
const AnsibleRolesKey = "ansible_role_ids"

// The collections whose records have Ansible roles.
var (
	Hosts      = Collection{Route: "hosts", Wrapper: "host"}
	Hostgroups = Collection{Route: "hostgroups", Wrapper: "hostgroup"}
)

// AnsibleRole is a role of a host or a host group.
type AnsibleRole struct {
	Ref
	// Direct is false for one that is only inherited. Old releases list no such role, and lack the key.
	Direct *bool `json:"directly_assigned"`
}

// AnsibleRoles lists a record's own roles in their order, and then those that it inherits.
func (c *Client) AnsibleRoles(ctx context.Context, in Collection, id ID) ([]AnsibleRole, error) {
	return get[[]AnsibleRole](ctx, c, in.route(id.String(), "ansible_roles"), nil)
}

// OwnAnsibleRoles is AnsibleRoles without the inherited ones.
func (c *Client) OwnAnsibleRoles(ctx context.Context, in Collection, id ID) ([]ID, error) {
	roles, err := c.AnsibleRoles(ctx, in, id)
	own := []ID{}
	for _, role := range roles {
		if role.Direct == nil || *role.Direct {
			own = append(own, role.ID)
		}
	}
	return own, err
}

// SetAnsibleRoles replaces a record's own roles, and reads them back. It runs none of them.
func (c *Client) SetAnsibleRoles(ctx context.Context, in Collection, id ID, wanted []ID) error {
	current, err := c.OwnAnsibleRoles(ctx, in, id)
	if err != nil || slices.Equal(current, wanted) {
		return err
	}
	// The first write fails whole if an id is wrong, before a role has been taken away to change the order.
	steps := [][]ID{wanted}
	if kept := rolesInOrder(current, wanted); !slices.Equal(afterAssigning(current, wanted), wanted) {
		steps = append(steps, kept, wanted)
	}
	for _, roles := range steps {
		err = c.UpdateRecord(ctx, in, id, Record{AnsibleRolesKey: toJSON(append([]ID{}, roles...))})
		if err != nil && !OutcomeUnknown(err) {
			return err
		}
	}
	switch current, readErr := c.OwnAnsibleRoles(ctx, in, id); {
	case readErr != nil || slices.Equal(current, wanted):
		return readErr
	case err != nil:
		return err
	default:
		return fmt.Errorf("%w: its Ansible roles are %v", ErrIgnored, current)
	}
}

// afterAssigning is the order that Foreman gives: a role that stays keeps its place, and a new one comes last.
func afterAssigning(current, assigned []ID) []ID {
	staying := slices.DeleteFunc(slices.Clone(current), func(role ID) bool { return !slices.Contains(assigned, role) })
	return append(staying, slices.DeleteFunc(slices.Clone(assigned), func(role ID) bool { return slices.Contains(current, role) })...)
}

// rolesInOrder is the longest start of wanted that one assignment puts in order.
func rolesInOrder(current, wanted []ID) []ID {
	current = afterAssigning(current, wanted)
	for !slices.Equal(afterAssigning(current, wanted), wanted) {
		wanted = wanted[:len(wanted)-1]
	}
	return wanted
}
