package foreman

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// Hypervisor is the kind of a compute resource.
type Hypervisor string

// The hypervisors that need special handling. Compare them with Is.
const (
	Azure     Hypervisor = "azurerm"
	EC2       Hypervisor = "ec2"
	Google    Hypervisor = "gce"
	KubeVirt  Hypervisor = "kubevirt"
	Libvirt   Hypervisor = "libvirt"
	OpenStack Hypervisor = "openstack"
	OVirt     Hypervisor = "ovirt"
	Proxmox   Hypervisor = "proxmox"
	VMware    Hypervisor = "vmware"
	Xen       Hypervisor = "xenserver"
)

// Is compares without regard to letter case, which differs between Foreman's replies.
func (h Hypervisor) Is(other Hypervisor) bool { return strings.EqualFold(string(h), string(other)) }

var (
	vmwareEditable = regexp.MustCompile(`^(cpus|corespersocket|memory_mb|(cpu|memory)HotAddEnabled|volumes_attributes\.\d+\.size_gb)$`)
	nestedDevice   = regexp.MustCompile(`^(volumes|interfaces)_attributes\b`)
)

// Ignores reports whether Foreman is known to accept, and not carry out, a
// change to that setting of a VM. The key is one of VMAttributes.Leaves.
func (h Hypervisor) Ignores(key string) bool {
	switch {
	case h.Is(Libvirt), h.Is(OpenStack), h.Is(EC2):
		return true
	case h.Is(VMware):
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

// DeleteVM removes a VM from its hypervisor. Only ctx limits the wait for the reply.
func (c *Client) DeleteVM(ctx context.Context, computeResource ID, uuid string) error {
	path := route("compute_resources", computeResource.String(), "available_virtual_machines", uuid)
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: path, timeout: hypervisorTimeout(ctx)})
	return err
}
