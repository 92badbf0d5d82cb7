package foreman

import (
	"slices"
	"strings"
)

// VMPower is what Foreman's power actions do on one kind of hypervisor.
type VMPower struct {
	// Shutdown asks the guest to stop. It is "" if no action is known to.
	Shutdown PowerAction
	// EndsInCut is true if the hypervisor cuts the power of a guest that has not stopped after its own time limit.
	EndsInCut bool
	// NeedsTools is true if Shutdown cuts the power at once unless the guest's tools are running.
	NeedsTools bool
	// Force stops the VM whether or not the guest agrees.
	Force PowerAction
	// ImageOnly is true if its VMs cannot boot from the network.
	ImageOnly bool
}

// vmPower follows the source of Foreman, its plugins and fog. Foreman calls the VM's "stop" for
// PowerStop, which every hypervisor has, and its "poweroff" for PowerCut, which several lack.
var vmPower = map[Hypervisor]VMPower{
	Libvirt:   {Shutdown: PowerStop, Force: PowerCut},
	VMware:    {Shutdown: PowerStop, NeedsTools: true, Force: PowerCut},
	OVirt:     {Shutdown: PowerCut, Force: PowerStop},
	Proxmox:   {Force: PowerStop},
	KubeVirt:  {Shutdown: PowerStop, EndsInCut: true, Force: PowerStop},
	Xen:       {Shutdown: PowerStop, EndsInCut: true, Force: PowerStop},
	EC2:       {Shutdown: PowerStop, EndsInCut: true, Force: PowerCut, ImageOnly: true},
	OpenStack: {Shutdown: PowerStop, EndsInCut: true, Force: PowerStop, ImageOnly: true},
	Azure:     {Shutdown: PowerStop, EndsInCut: true, Force: PowerStop, ImageOnly: true},
	Google:    {Shutdown: PowerStop, EndsInCut: true, Force: PowerStop, ImageOnly: true},
}

// Power assumes of an unknown plugin only that it can stop a VM somehow.
func (h Hypervisor) Power() VMPower {
	if known, found := vmPower[Hypervisor(strings.ToLower(string(h)))]; found {
		return known
	}
	return VMPower{Force: PowerStop}
}

func (a VMAttributes) text(key string) string {
	text, _ := a.Leaves()[key].(string)
	return text
}

// ToolsRunning reports whether a VMware guest can be asked to shut down, by the test that fog-vsphere makes.
func (a VMAttributes) ToolsRunning() bool {
	return slices.Contains([]string{"toolsOk", "toolsOld"}, a.text("tools_state")) && a.text("tools_version") != "guestToolsNotInstalled"
}

// UEFI reports whether the hypervisor shows that a VM has UEFI firmware.
func (a VMAttributes) UEFI() bool {
	return strings.Contains(a.text("firmware"), "efi") || a.text("config_attributes.bios") == "ovmf"
}

// FirstBoot is the kind of device from which a VM starts.
type FirstBoot int

// With FirstBootUnknown, the hypervisor shows no order. A drive for removable media may hold a boot image, or be empty.
const (
	FirstBootUnknown FirstBoot = iota
	FirstBootNetwork
	FirstBootRemovable
	FirstBootDisk
)

// FirstBoot reads the boot order that the hypervisor imposes on the firmware at each start.
func (a VMAttributes) FirstBoot() FirstBoot {
	first := a.text("boot_order.0")
	// Proxmox has "order=net0;scsi0", or the older "ncd". Foreman puts its CD drive at ide2.
	if order, isList := strings.CutPrefix(a.text("config_attributes.boot"), "order="); isList {
		first, _, _ = strings.Cut(order, ";")
	} else if order != "" {
		first = order[:1]
	}
	switch {
	case first == "":
		return FirstBootUnknown
	case first == "n", strings.HasPrefix(first, "net"):
		return FirstBootNetwork
	case slices.Contains([]string{"cdrom", "floppy", "fd", "ide2", "a", "d"}, first):
		return FirstBootRemovable
	}
	return FirstBootDisk
}
