package foreman

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// maxGroupDepth only guards against a reply that names a group as its own ancestor.
const maxGroupDepth = 32

// HostDefaults returns what a host group, with its ancestors, gives a new host:
// its references and its parameters. Group zero gives nothing.
func (c *Client) HostDefaults(ctx context.Context, group ID) (*Host, error) {
	// A host group shows these under the same keys as a host.
	type level struct {
		Host
		ParentID ID `json:"parent_id"`
	}
	var defaults Host
	for depth := 0; group != 0 && depth < maxGroupDepth; depth++ {
		found, err := get[level](ctx, c, route("hostgroups", group.String()), nil)
		if errors.Is(err, ErrNotFound) {
			return nil, blameReference(err, hostBody{"hostgroup_id": group})
		} else if err != nil {
			return nil, err
		}
		own, inherited := defaults.inheritedIDs(), found.inheritedIDs()
		for i := range own {
			*own[i] = cmp.Or(*own[i], *inherited[i])
		}
		defaults.PXELoader = cmp.Or(defaults.PXELoader, found.PXELoader)
		defaults.Parameters = append(defaults.Parameters, found.Parameters...)
		group = found.ParentID
	}
	return &defaults, nil
}

func (h *Host) inheritedIDs() []*ID {
	return []*ID{
		&h.ArchitectureID, &h.OperatingSystemID, &h.MediumID, &h.PartitionTableID, &h.DomainID, &h.SubnetID, &h.Subnet6ID,
		&h.RealmID, &h.PuppetProxyID, &h.PuppetCAProxyID, &h.EnvironmentID, &h.ComputeResourceID, &h.ComputeProfileID,
	}
}

// InheritedParameterNames lists, in order, the parameters that a host's group and operating system declare.
func (c *Client) InheritedParameterNames(ctx context.Context, host *Host) ([]string, error) {
	defaults, err := c.HostDefaults(ctx, host.HostgroupID)
	if err != nil {
		return nil, err
	}
	parameters := defaults.Parameters
	if system := cmp.Or(host.OperatingSystemID, defaults.OperatingSystemID); system != 0 {
		declared, err := list[Parameter](ctx, c, route("operatingsystems", system.String(), "parameters"), nil)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, declared...)
	}
	var names []string
	for _, parameter := range parameters {
		names = append(names, parameter.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
