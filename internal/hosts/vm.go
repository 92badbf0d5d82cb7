package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"terraform-provider-foreman/foreman"
)

// PrepareStopped overrules a compute profile that would start a new host's VM. A host
// that would get no VM is given no settings, from which Foreman would make one.
func (c *Client) PrepareStopped(ctx context.Context, host *foreman.Host) error {
	if host.VM == nil && host.ComputeProfileID == 0 {
		if starts, err := c.groupStartsVM(ctx, host); !starts {
			return err
		}
	}
	host.VM = mergeSettings(host.VM, foreman.VMAttributes{"start": "0"})
	return nil
}

// groupStartsVM sends no request for bare metal, which it recognises by its MAC.
func (c *Client) groupStartsVM(ctx context.Context, host *foreman.Host) (bool, error) {
	if host.ComputeResourceID == 0 && host.FindInterface(func(nic foreman.Interface) bool { return nic.MAC != "" }) != nil {
		return false, nil
	}
	inherited, err := c.HostDefaults(ctx, host.HostgroupID)
	if err == nil {
		placed := &foreman.Host{ComputeResourceID: cmp.Or(host.ComputeResourceID, inherited.ComputeResourceID)}
		inherited, err = c.withProfile(ctx, placed, inherited.ComputeProfileID)
	}
	// Creating a host needs no permission to view its group, and a blank VM that starts loses nothing.
	if errors.Is(err, foreman.ErrForbidden) {
		return false, nil
	}
	return err == nil && inherited.VM["start"] == "1", err
}

// UpdateVM asks for changed settings. The caller reads them back with VM.
func (c *Client) UpdateVM(ctx context.Context, host *foreman.Host, wanted foreman.VMAttributes) error {
	// Given settings for a VM that is gone, Foreman would make a new one.
	reported, err := c.VM(ctx, host.ID)
	if err != nil {
		return err
	}
	if reported == nil {
		return fmt.Errorf("the VM %s is no longer on its hypervisor", host.UUID)
	}
	settings := maps.Clone(wanted)
	delete(settings, "start")
	delete(settings, "interfaces_attributes")
	delete(settings, "volumes_attributes")
	if host.Hypervisor.Is(foreman.VMware) {
		keepVMwareSettings(settings, wanted, reported)
	} else if host.ComputeProfileID != 0 {
		if status, err := c.Status(ctx); err != nil {
			return err
		} else if !status.AtLeast(3, 13) {
			return fmt.Errorf("changing a VM that has a compute profile needs Foreman 3.13 or later: "+
				"%s would apply the whole profile again, disks included", status.Version)
		}
	}
	_, err = c.updateFields(ctx, host.ID, foreman.HostFields{"compute_attributes": settings})
	return err
}

// keepVMwareSettings repeats what is not to change, which up to Foreman 3.12
// the profile would reset, and gives each disk the id by which it is found.
func keepVMwareSettings(settings, wanted, reported foreman.VMAttributes) {
	for key, value := range reported {
		if _, given := settings[key]; !given && !foreman.VMware.Ignores(key) {
			settings[key] = value
		}
	}
	asked, present := wanted.Leaves(), reported.Leaves()
	volumes := map[string]any{}
	for index := 0; ; index++ {
		prefix := fmt.Sprintf("volumes_attributes.%d.", index)
		if present[prefix+"id"] == nil {
			break
		}
		volumes[fmt.Sprint(index)] = map[string]any{"id": present[prefix+"id"], "size_gb": cmp.Or(asked[prefix+"size_gb"], present[prefix+"size_gb"])}
		settings["volumes_attributes"] = volumes
	}
}
