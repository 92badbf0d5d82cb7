package foreman

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// Hypervisor is the kind of a compute resource.
type Hypervisor string

func (h Hypervisor) is(name string) bool { return strings.EqualFold(string(h), name) }

var (
	vmwareEditable = regexp.MustCompile(`^(cpus|corespersocket|memory_mb|(cpu|memory)HotAddEnabled|volumes_attributes\.\d+\.size_gb)$`)
	nestedDevice   = regexp.MustCompile(`^(volumes|interfaces)_attributes\b`)
)

// Ignores reports whether Foreman is known to accept, and not carry out, a
// change to that setting of a VM. The key is one of VMAttributes.Leaves.
func (h Hypervisor) Ignores(key string) bool {
	switch {
	case h.is("libvirt"), h.is("openstack"), h.is("ec2"):
		return true
	case h.is("vmware"):
		return !vmwareEditable.MatchString(key)
	}
	// oVirt would add the disk or NIC once more.
	return nestedDevice.MatchString(key)
}

// VMAttributes are a VM's settings: free-form JSON, whose keys depend on the hypervisor.
type VMAttributes map[string]any

// Leaves returns each plain value under its dotted path, such as "volumes_attributes.0.capacity".
func (a VMAttributes) Leaves() map[string]any {
	leaves := map[string]any{}
	a.Rewrite(func(key string, value any) any {
		leaves[key] = value
		return value
	})
	return leaves
}

// Rewrite returns a copy in which each leaf is what change makes of it.
func (a VMAttributes) Rewrite(change func(key string, value any) any) VMAttributes {
	var walk func(prefix string, node any) any
	walk = func(prefix string, node any) any {
		switch node := node.(type) {
		case map[string]any:
			copied := make(map[string]any, len(node))
			for key, child := range node {
				copied[key] = walk(prefix+key+".", child)
			}
			return copied
		case []any:
			copied := make([]any, len(node))
			for index, child := range node {
				copied[index] = walk(fmt.Sprint(prefix, index, "."), child)
			}
			return copied
		}
		return change(strings.TrimSuffix(prefix, "."), node)
	}
	copied, _ := walk("", map[string]any(a)).(map[string]any)
	return copied
}

// hypervisorTimeout lets a reply that waits for a hypervisor take all the time that the caller has.
func hypervisorTimeout(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), 0) + time.Second
	}
	return 0
}

// PrepareStopped overrules a compute profile that would start a new host's VM. A host
// that would get no VM is given no settings, from which Foreman would make one.
func (c *Client) PrepareStopped(ctx context.Context, host *Host) error {
	if host.VM == nil && host.ComputeProfileID == 0 {
		if starts, err := c.groupStartsVM(ctx, host); !starts {
			return err
		}
	}
	host.VM = layOver(host.VM, VMAttributes{"start": "0"})
	return nil
}

// groupStartsVM asks nothing for bare metal, which is told by its MAC.
func (c *Client) groupStartsVM(ctx context.Context, host *Host) (bool, error) {
	if host.ComputeResourceID == 0 && host.FindInterface(func(nic Interface) bool { return nic.MAC != "" }) != nil {
		return false, nil
	}
	inherited, err := c.HostDefaults(ctx, host.HostgroupID)
	if err == nil {
		placed := &Host{ComputeResourceID: cmp.Or(host.ComputeResourceID, inherited.ComputeResourceID)}
		inherited, err = c.withProfile(ctx, placed, inherited.ComputeProfileID)
	}
	// Making a host takes no right to view its group, and a blank VM that starts loses nothing.
	if errors.Is(err, ErrForbidden) {
		return false, nil
	}
	return err == nil && inherited.VM["start"] == "1", err
}

// VM asks the hypervisor about a host's VM, in its own keys and units. It returns nil if the VM is gone.
func (c *Client) VM(ctx context.Context, host ID) (VMAttributes, error) {
	reported, err := get[VMAttributes](ctx, c, route("hosts", host.String(), "vm_compute_attributes"), nil)
	for _, value := range reported.Leaves() {
		if value != nil {
			return reported, err
		}
	}
	return nil, err
}

// UpdateVM asks for changed settings. The caller reads them back with VM.
func (c *Client) UpdateVM(ctx context.Context, host *Host, wanted VMAttributes) error {
	// Given settings for a VM that is gone, Foreman would make a new one.
	reported, err := c.VM(ctx, host.ID)
	if err != nil {
		return err
	} else if reported == nil {
		return fmt.Errorf("the VM %s is no longer on its hypervisor", host.UUID)
	}
	settings := maps.Clone(wanted)
	delete(settings, "start")
	delete(settings, "interfaces_attributes")
	delete(settings, "volumes_attributes")
	if host.Hypervisor.is("vmware") {
		keepVMwareSettings(settings, wanted, reported)
	} else if host.ComputeProfileID != 0 {
		if status, err := c.Status(ctx); err != nil {
			return err
		} else if !status.AtLeast(3, 13) {
			return fmt.Errorf("changing a VM that has a compute profile needs Foreman 3.13 or later: %s would apply the whole profile again, disks included", status.Version)
		}
	}
	req := hostRequest(http.MethodPut, route("hosts", host.ID.String()), hostBody{"compute_attributes": settings})
	req.timeout = hypervisorTimeout(ctx)
	_, err = c.hostCall(ctx, host.ID, req)
	return err
}

// keepVMwareSettings repeats what is not to change, which up to Foreman 3.12
// the profile would reset, and gives each disk the id by which it is found.
func keepVMwareSettings(settings, wanted, reported VMAttributes) {
	for key, value := range reported {
		if _, given := settings[key]; !given && vmwareEditable.MatchString(key) {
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
