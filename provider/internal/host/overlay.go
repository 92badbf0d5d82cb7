package host

import (
	"context"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

// overlay returns a copy of the stored host with the plan's changes, except those to interfaces.
func (c *change) overlay(stored *foreman.Host) *foreman.Host {
	want := stored.Clone()
	hostattr.Table.Overlay(want, c.Plan, c.Config, c.State, c.Private.WasConfigured)
	want.RootPassword = c.Config.PasswordToSend(c.State, hostattr.RootPassword)
	if want.OwnerID == 0 {
		want.OwnerType = ""
	} else if !c.Config.Has(hostattr.OwnerType) && (want.OwnerID != stored.OwnerID || want.OwnerType == "") {
		want.OwnerType = "User"
	}
	return want
}

// newRecord is the host that a create asks for.
func (c *change) newRecord() *foreman.Host {
	blank := &foreman.Host{Managed: true, Enabled: true}
	want := c.overlay(blank)
	c.overlayInterfaces(want, blank)
	return want
}

// wasRemoved reports whether the last apply configured a field and this one does not.
func (c *change) wasRemoved(f *hostattr.Field) bool {
	return c.Private.WasConfigured(f) && !c.Config.Has(f)
}

// inherit reads the host groups that overlayInherited needs, if it has anything to do.
func (c *change) inherit(ctx context.Context, client *hosts.Client, want, stored *foreman.Host) error {
	changesGroup := want.HostgroupID != stored.HostgroupID
	if want.HostgroupID == 0 || !changesGroup && !slices.ContainsFunc(hostattr.Table.With(field.CopiedFromGroup), c.wasRemoved) {
		return nil
	}
	oldGroup, newGroup, err := c.readGroups(ctx, client, want, stored)
	if err == nil {
		c.overlayInherited(want, stored, oldGroup, newGroup)
	}
	return err
}

// readGroups returns what the host's groups give it before and after the change. It reads each once.
func (c *change) readGroups(ctx context.Context, client *hosts.Client, want, stored *foreman.Host) (oldGroup, newGroup *foreman.Host, err error) {
	if c.groups == nil {
		c.groups = map[foreman.ID]*foreman.Host{}
	}
	for _, id := range []foreman.ID{want.HostgroupID, stored.HostgroupID} {
		if c.groups[id] == nil && err == nil {
			c.groups[id], err = client.HostDefaults(ctx, id)
		}
	}
	return c.groups[stored.HostgroupID], c.groups[want.HostgroupID], err
}

// overlayInherited gives the new group's value to each field that was removed from the
// configuration and, if the group changes, to each that was blank or had the old group's value.
func (c *change) overlayInherited(want, stored, oldGroup, newGroup *foreman.Host) {
	changesGroup := want.HostgroupID != stored.HostgroupID
	for _, f := range hostattr.Table.With(field.CopiedFromGroup | field.RefilledFromGroup) {
		followsGroup := changesGroup && !c.Config.Has(f) && (f.Get(stored).IsNull() || f.Matches(stored, f.Get(oldGroup)))
		switch {
		case !followsGroup && !c.wasRemoved(f):
		case f.Is(field.CopiedFromGroup):
			f.Set(want, f.Get(newGroup))
		case !f.Get(newGroup).IsNull() && !f.Matches(stored, f.Get(newGroup)):
			f.Set(want, nil) // Foreman refills it
		}
	}
}
