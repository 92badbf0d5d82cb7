package hosts

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-foreman/foreman"
)

// withProfile merges a compute profile into a host, as Foreman does for a
// create. From 3.13 on, it does not for an update.
func (c *Client) withProfile(ctx context.Context, host *foreman.Host, id foreman.ID) (*foreman.Host, error) {
	if id == 0 {
		return host, nil
	}
	found, err := c.ComputeProfile(ctx, id)
	if err != nil {
		return nil, err
	}
	host = host.Clone()
	for _, entry := range found.Entries {
		if entry.ComputeResourceID != host.ComputeResourceID {
			continue
		}
		for _, key := range []string{"nics_attributes", "interfaces_attributes"} {
			nics, _ := entry.VM[key].(map[string]any)
			connectNICs(host, nics)
			delete(entry.VM, key)
		}
		host.VM = mergeSettings(entry.VM, host.VM)
	}
	return host, nil
}

// connectNICs pairs a profile's NICs with the host's by position, and adds those that are left over.
func connectNICs(h *foreman.Host, profile map[string]any) {
	next := 0
	for _, position := range slices.Sorted(maps.Keys(profile)) {
		settings, _ := profile[position].(map[string]any)
		if position == "new_nics" || position == "new_interfaces" || settings["_delete"] == "1" {
			continue // left by the form that made the profile
		}
		for next < len(h.Interfaces) && !h.Interfaces[next].Physical() {
			next++
		}
		if next == len(h.Interfaces) {
			h.Interfaces = append(h.Interfaces, foreman.Interface{Managed: true, Primary: next == 0, Provision: next == 0})
		}
		connection := map[string]string{}
		for key, value := range settings {
			if value != nil {
				connection[key] = fmt.Sprint(value)
			}
		}
		maps.Copy(connection, h.Interfaces[next].VM)
		h.Interfaces[next].VM = connection
		next++
	}
}

func mergeSettings(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		below, belowIsObject := merged[key].(map[string]any)
		if above, aboveIsObject := value.(map[string]any); belowIsObject && aboveIsObject {
			value = mergeSettings(below, above)
		}
		merged[key] = value
	}
	return merged
}
