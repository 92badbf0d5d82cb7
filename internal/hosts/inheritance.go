package hosts

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-foreman/foreman"
)

// MaxGroupDepth only guards against a reply that names a group as its own ancestor.
const MaxGroupDepth = 32

// HostDefaults returns what a host group, with its ancestors, gives a new host:
// its references and its parameters. Group zero gives nothing.
func (c *Client) HostDefaults(ctx context.Context, group foreman.ID) (*foreman.Host, error) {
	var defaults foreman.Host
	for depth := 0; group != 0 && depth < MaxGroupDepth; depth++ {
		found, err := c.Hostgroup(ctx, group)
		if err != nil {
			return nil, err
		}
		defaults.FillFromGroup(&found.Host)
		defaults.Parameters = append(defaults.Parameters, found.Parameters...)
		group = found.ParentID
	}
	return &defaults, nil
}

// InheritedParameterNames lists, in order, the parameters that a host's group and operating system declare.
func (c *Client) InheritedParameterNames(ctx context.Context, host *foreman.Host) ([]string, error) {
	defaults, err := c.HostDefaults(ctx, host.HostgroupID)
	if err != nil {
		return nil, err
	}
	parameters := defaults.Parameters
	if system := cmp.Or(host.OperatingSystemID, defaults.OperatingSystemID); system != 0 {
		declared, err := c.OperatingSystemParameters(ctx, system)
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
