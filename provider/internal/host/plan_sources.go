package host

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// planSources is what a plan has read in order to leave less unknown. Each is nil if it was not needed, or may not be read.
type planSources struct {
	// record is read for an interface that the state does not have.
	record *foreman.Host
	// group is the planned host group, and oldGroup the state's.
	group, oldGroup *install.GroupDefaults
}

// readSources fails on a passing error, because the apply's own plan must not know less than the first one did.
func (r *hostResource) readSources(ctx context.Context, c *change, client *hosts.Client) {
	if client == nil {
		return
	}
	if c.State != nil && c.hasNewInterfaceKey() {
		c.sources.record = r.ownRecord(ctx, c, client, recordKey(c.State, c.Private))
	}
	planned := hostattr.Table.Plan(c.Config, c.State, c.Private.WasConfigured)
	changesGroup := c.State != nil && planned.Changed(c.State, hostattr.HostgroupID)
	if !planned.IsUnknown(hostattr.HostgroupID) && (c.State == nil || changesGroup || c.removesDomain()) {
		c.sources.group = r.readGroup(ctx, c, planned.ID(hostattr.HostgroupID))
	}
	if changesGroup && c.sources.group != nil {
		c.sources.oldGroup = r.readGroup(ctx, c, c.State.ID(hostattr.HostgroupID))
	}
}

func (r *hostResource) readGroup(ctx context.Context, c *change, id foreman.ID) *install.GroupDefaults {
	group, err := r.Installer.GroupDefaults(ctx, id)
	// The apply reports a group that does not exist.
	if err != nil && !errors.Is(err, foreman.ErrForbidden) && !errors.Is(err, foreman.ErrInvalid) {
		c.reportError("plan", err)
	}
	return group
}

func (c *change) hasNewInterfaceKey() bool {
	state := hostattr.InterfacesOf(c.State)
	for identifier, config := range hostattr.InterfacesOf(c.Config) {
		if state[identifier] == nil || config.IsSet(nicattr.Type) && config.MayDiffer(state[identifier], nicattr.Type) {
			return true
		}
	}
	return false
}

// removesDomain reports whether the last apply configured the host's domain, there or on its primary interface, and this one does not.
func (c *change) removesDomain() bool {
	config := hostattr.InterfacesOf(c.Config)
	wasConfigured := c.Private.WasConfigured(hostattr.DomainID)
	for identifier, prior := range hostattr.InterfacesOf(c.State) {
		if !prior.Bool(nicattr.Primary) {
			continue
		}
		if config[identifier].Has(nicattr.DomainID) {
			return false
		}
		wasConfigured = wasConfigured || c.Private.WasConfiguredOn(identifier)(nicattr.DomainID)
	}
	return wasConfigured && !c.Config.Has(hostattr.DomainID)
}

// suppliedBy is a group's value of a field, which is unknown if the group is nil or the run changes it.
func suppliedBy(group *install.GroupDefaults, f *hostattr.Field) attr.Value {
	if group == nil || !group.Stays(f.Name) {
		return shared.UnknownOf(f.Type)
	}
	return f.Get(&group.Values)
}

// planGroupChange leaves to the apply the values that another host group may change.
func (c *change) planGroupChange() {
	follow := hostattr.Table.With(field.RefilledFromGroup | field.CopiedFromGroup | field.ShownFromGroup)
	for _, f := range append(follow, slices.DeleteFunc(hostattr.Table.With(field.DefaultFromGroup), c.State.Has)...) {
		if !c.survivesGroupChange(f) {
			c.markUnknown(f)
		}
	}
}

// survivesGroupChange mirrors overlayInherited.
func (c *change) survivesGroupChange(f *hostattr.Field) bool {
	current, old, next := c.State[f], suppliedBy(c.sources.oldGroup, f), suppliedBy(c.sources.group, f)
	switch {
	case c.State == nil || next.IsUnknown():
		return false
	case next.Equal(current), next.IsNull() && f.Is(field.RefilledFromGroup):
		return true
	default:
		isOwn := c.State.Has(f) && !old.IsUnknown() && !old.Equal(current)
		return isOwn && !f.Is(field.ShownFromGroup)
	}
}
