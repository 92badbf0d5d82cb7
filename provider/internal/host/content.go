package host

// This file tells the build token which install settings are the host's own, and which its group's.

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

// declaration describes the planned host.
func (c *change) declaration() install.Declaration {
	attributeTypes := hostattr.Table.Types()
	declaration := install.Declaration{
		Group:        c.Plan.ID(hostattr.HostgroupID),
		GroupUnknown: c.Plan.IsUnknown(hostattr.HostgroupID),
		Changes:      c.State == nil || !c.Plan.Object(attributeTypes).Equal(c.State.Object(attributeTypes)),
	}
	var own foreman.Host
	for _, name := range hosts.ContentFields {
		attributes := hostattr.Table.Where(func(f *hostattr.Field) bool { return slices.Contains(name.Attributes(), f.Name) })
		switch {
		case slices.ContainsFunc(attributes, c.Config.Has):
			for _, f := range attributes.Mapped() {
				f.Set(&own, c.Config[f])
			}
		case c.State == nil || c.Private.Stamp != "" || slices.ContainsFunc(attributes, c.wasRemoved):
			declaration.Inherited = append(declaration.Inherited, name)
		default:
			declaration.Imported = append(declaration.Imported, name)
		}
		if slices.ContainsFunc(attributes, c.Plan.IsUnknown) {
			declaration.Unknown = append(declaration.Unknown, name)
		}
	}
	own.Content.View = own.Content.View.Or(c.view)
	declaration.Own = hosts.ContentOf(&own)
	return declaration
}

// inheritedFields is what hosts.InheritedParameter is to say. It is empty for a host that no token installs from a group.
func (c *change) inheritedFields() []hosts.ContentField {
	if !c.Config.Has(hostattr.HostgroupID) || c.Config.Has(hostattr.ImageID) {
		return nil
	}
	return c.declaration().Inherited
}

// updateInheritedFields keeps hosts.InheritedParameter true. A host without it gets it only from an edit of its install settings.
func (c *change) updateInheritedFields(ctx context.Context, client *hosts.Client, host *foreman.Host) {
	_, exists := host.Parameter(hosts.InheritedParameter)
	settings := append(hostattr.Table.With(field.RefilledFromGroup|field.OnlyIfConfigured), hostattr.HostgroupID)
	if c.Private.Stamp == "" || !exists && !c.planMayDiffer(settings...) {
		return
	}
	if err := client.SetInheritedFields(ctx, host, c.inheritedFields()); err != nil {
		c.Diags.AddWarning("The parameter "+hosts.InheritedParameter+" of host "+c.name()+" is out of date",
			shared.Explain(err)+"\n\nIt tells a new build token which values come from the host group. The host's next update writes it again.")
	}
}

// planSystemParts leaves to the apply the inherited values that may not belong to a new operating system.
func (c *change) planSystemParts() {
	if c.Plan.Has(hostattr.HostgroupID) && c.planMayDiffer(hostattr.OperatingSystemID) {
		c.markUnknown(hostattr.ArchitectureID, hostattr.MediumID, hostattr.PartitionTableID)
	}
}

// clearRejectedParts blanks the inherited values that Foreman has rejected for the host's new operating system, so that it
// takes the group's current ones. It reports whether there were any.
func (c *change) clearRejectedParts(want *foreman.Host, err error) bool {
	rejection, ok := errors.AsType[*foreman.Error](err)
	if !ok || !errors.Is(err, foreman.ErrInvalid) || want.HostgroupID == 0 {
		return false
	}
	rejected := slices.DeleteFunc(hostattr.Table.With(field.RefilledFromGroup), func(f *hostattr.Field) bool {
		return c.Config.Has(f) || !c.Plan.IsUnknown(f) || f.Get(want).IsNull() || len(rejection.Fields[f.Name]) == 0
	})
	for _, f := range rejected {
		f.Set(want, nil)
	}
	return len(rejected) > 0
}
