package standin

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

const (
	libvirtProvider = "Libvirt"
	vmwareProvider  = "Vmware"

	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// backend is what differs between kinds of hypervisor. libvirt follows
// recordings. VMware follows a reading of Foreman's and fog-vsphere's source.
type backend struct {
	friendlyName string
	shownColumns []string
	macPrefix    string
	// nicsKey is where a compute profile lists its NICs.
	nicsKey string
	size    func(attributes object) (cpus, memoryBytes int)
	// normalize is a compute profile's "attributes".
	normalize func(attributes object) object
	// check refuses what the hypervisor cannot create.
	check          func(attributes object) error
	missingNetwork string
	describe       func(vm *VM, on bool) object
	volumes        func(vm *VM) []object
	// update applies new attributes. It is nil where Foreman ignores them.
	update func(vm *VM, on bool, attributes object) error
	// missingVM is what vm_compute_attributes gives for a VM that is gone.
	missingVM        object
	runningState     string
	stoppedState     string
	refuseWhenOff    func(vm *VM, graceful bool) string
	listsItsNetworks bool
	// needsTools makes "off" cut the power of a guest whose tools are not running.
	needsTools bool
}

var backends = map[string]*backend{
	libvirtProvider: {
		friendlyName: "Libvirt", shownColumns: words("display_type"), macPrefix: "52:54:00", nicsKey: "nics_attributes",
		size: func(attributes object) (int, int) {
			return cmp.Or(asInt(attributes["cpus"]), 1), cmp.Or(asInt(attributes["memory"]), 2*gibibyte)
		},
		normalize: normalizeLibvirt, check: checkLibvirtVolumes, describe: describeLibvirt, volumes: libvirtVolumes,
		missingNetwork: "Call to virNetworkLookupByName failed: Network not found: no network with matching name '%s'",
		missingVM:      object{"memory": nil}, runningState: "running", stoppedState: "shutoff",
		refuseWhenOff: func(vm *VM, graceful bool) string {
			if graceful {
				return fmt.Sprintf("Call to virDomainShutdown failed: internal error: domain '%s' not running", vm.Name)
			}
			return "Call to virDomainDestroy failed: Requested operation is not valid: domain is not running"
		},
	},
	vmwareProvider: {
		friendlyName: "VMware", shownColumns: words("user datacenter server caching_enabled"), macPrefix: "00:50:56",
		nicsKey: "interfaces_attributes", size: vmwareSize,
		normalize: func(attributes object) object {
			cpus, bytes := vmwareSize(attributes)
			return object{"cpus": asText(cpus), "memory": bytes}.with(attributes.pick("guest_id", "firmware"))
		},
		check: func(object) error { return nil }, describe: describeVMware, volumes: vmwareVolumes, update: updateVMware,
		missingNetwork: "Unknown Network ID: %s",
		missingVM:      object{}, runningState: "poweredOn", stoppedState: "poweredOff", listsItsNetworks: true, needsTools: true,
		refuseWhenOff: func(*VM, bool) string {
			return "InvalidPowerState: The attempted operation cannot be performed in the current state (Powered off)."
		},
	},
}

// backendOf falls back to libvirt for a resource that validation is about to refuse.
func backendOf(resource *record) *backend {
	return cmp.Or(backends[resource.text("provider")], backends[libvirtProvider])
}

func (b *backend) state(on bool) string {
	if on {
		return b.runningState
	}
	return b.stoppedState
}

// byPosition writes a list as Rails' nested attributes.
func byPosition(items []object) object {
	keyed := object{}
	for i, item := range items {
		keyed[strconv.Itoa(i)] = item
	}
	return keyed
}

func volumesIn(attributes object) []object {
	return filtered(asObjects(attributes["volumes_attributes"]), func(volume object) bool { return !asBool(volume["_delete"]) })
}

func normalizeLibvirt(attributes object) object {
	return attributes.pick("cpus", "memory", "image_id").with(object{
		"image_name": nil,
		"volumes_attributes": byPosition(mapped(volumesIn(attributes), func(volume object) object {
			return object{
				"capacity": asText(asInt(volume["capacity"]) * gibibyte), "allocation": asText(asInt(volume["allocation"]) * gibibyte),
				"format_type": volume["format_type"], "pool": volume["pool_name"],
			}
		})),
		"interfaces_attributes": byPosition(mapped(asObjects(attributes["nics_attributes"]), func(nic object) object {
			return nic.pick("type", "model", cmp.Or(asText(nic["type"]), "bridge"))
		})),
	})
}

var volumeSize = regexp.MustCompile(`^\d+G?$`)

func checkLibvirtVolumes(attributes object) error {
	for _, volume := range volumesIn(attributes) {
		if !volumeSize.MatchString(asText(volume["capacity"])) {
			return errors.New("ERF42-7938 [Foreman::Exception]: Please specify volume size. " +
				"You may optionally use suffix 'G' to specify volume size in gigabytes.")
		}
	}
	return nil
}

func describeLibvirt(vm *VM, on bool) object {
	bootOrder, state := []string{"network", "hd"}, "shutoff"
	if vm.Image != "" {
		bootOrder = bootOrder[1:]
	}
	if on {
		state = "running"
	}
	return object{
		"name": vm.Name, "uuid": vm.UUID, "cpus": vm.CPUs, "memory": vm.MemoryBytes,
		"memory_size": vm.MemoryBytes / 1024, "max_memory_size": vm.MemoryBytes / 1024,
		"persistent": true, "os_type": "linux", "arch": "x86_64", "domain_type": "kvm", "autostart": false, "boot_order": bootOrder,
		"display": object{"type": "vnc", "port": "-1", "listen": "0.0.0.0"}, "cpu": object{}, "hugepages": false,
		"guest_agent": true, "virtio_rng": object{}, "active": on, "state": state,
		"nics": mapped(vm.NICs, func(nic VMNIC) object {
			return object{"type": nic.Type, "model": nic.Model, "mac": nic.MAC, nic.Type: nic.Network}
		}),
	}
}

func libvirtVolumes(vm *VM) []object {
	var volumes []object
	for i, volume := range volumesIn(vm.Attributes) {
		name, pool := fmt.Sprintf("%s-disk%d", vm.Name, i+1), cmp.Or(asText(volume["pool_name"]), "default-pool")
		path := "/" + pool + "/" + name
		volumes = append(volumes, object{
			"persistent": true, "format_type": cmp.Or(asText(volume["format_type"]), "raw"), "name": name,
			"capacity": asInt(volume["capacity"]), "allocation": asInt(volume["allocation"]),
			"owner": nil, "group": nil, "pool_name": pool, "key": path, "id": path, "path": path,
		})
	}
	return volumes
}

func vmwareSize(attributes object) (cpus, memoryBytes int) {
	return cmp.Or(asInt(attributes["cpus"]), 1), cmp.Or(asInt(attributes["memory_mb"]), 2048) * mebibyte
}

func describeVMware(vm *VM, on bool) object {
	attributes, state := vm.attributes(), "poweredOff"
	if on {
		state = "poweredOn"
	}
	tools, bootOrder := "toolsNotRunning", []string{"network", "disk"}
	if vm.toolsRun(on) {
		tools = "toolsOk"
	}
	if vm.Image != "" {
		bootOrder = bootOrder[1:]
	}
	return attributes.pick("cluster", "path", "guest_id", "annotation").with(object{
		"tools_state": tools, "boot_order": bootOrder,
		"name": vm.Name, "instance_uuid": vm.UUID, "cpus": vm.CPUs, "memory_mb": vm.MemoryBytes / mebibyte, "power_state": state,
		"corespersocket": cmp.Or(asInt(attributes["corespersocket"]), 1), "firmware": cmp.Or(asText(attributes["firmware"]), "bios"),
		"cpuHotAddEnabled": asBool(attributes["cpuHotAddEnabled"]), "memoryHotAddEnabled": asBool(attributes["memoryHotAddEnabled"]),
		"interfaces_attributes": byPosition(mapped(vm.NICs, func(nic VMNIC) object {
			return object{"mac": nic.MAC, "compute_attributes": object{"network": nic.Network, "type": nic.Type}}
		})),
	}).with(attributes.pick(filtered(words("boot_order"), attributes.has)...))
}

func vmwareVolumes(vm *VM) []object {
	var volumes []object
	for i, volume := range volumesIn(vm.Attributes) {
		id := fmt.Sprintf("%s-%d", vm.UUID, i)
		size := cmp.Or(asInt(vm.changed["size_gb of "+id]), asInt(volume["size_gb"]), 10)
		volumes = append(volumes, object{
			"id": id, "name": fmt.Sprintf("Hard disk %d", i+1), "datastore": volume["datastore"], "thin": asBool(volume["thin"]),
			"size_gb": size, "size": size * mebibyte, "mode": "persistent",
		})
	}
	return volumes
}

// updateVMware changes CPUs, memory and the size of disks named by id. A running VM only grows, and only with hot-add.
func updateVMware(vm *VM, on bool, given object) error {
	current, changed := vm.attributes(), object{}.with(vm.changed)
	for _, key := range filtered(words("cpus corespersocket memory_mb cpuHotAddEnabled memoryHotAddEnabled"), given.has) {
		changed[key] = given[key]
	}
	for _, volume := range volumesIn(given) {
		if volume.has("id") && volume.has("size_gb") {
			changed["size_gb of "+asText(volume["id"])] = volume["size_gb"]
		}
	}
	cpus, bytes := vmwareSize(vm.attributes().with(changed))
	switch {
	case on && (cpus < vm.CPUs || cpus > vm.CPUs && !asBool(current["cpuHotAddEnabled"])):
		return errors.New("CpuHotPlugNotSupported: CPU hot plug is not supported for this virtual machine.")
	case on && (bytes < vm.MemoryBytes || bytes > vm.MemoryBytes && !asBool(current["memoryHotAddEnabled"])):
		return errors.New("MemoryHotPlugNotSupported: Memory hot plug is not supported for this virtual machine.")
	}
	vm.CPUs, vm.MemoryBytes, vm.changed = cpus, bytes, changed
	return nil
}
