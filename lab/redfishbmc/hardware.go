package redfishbmc

import (
	"fmt"
	"maps"
	"strings"

	"terraform-provider-foreman/lab/machine"
)

// hardware is the part of a machine that the built-in tree shows.
type hardware struct {
	machine.Board
	bootEntry string
}

func hardwareOf(simulated *machine.Machine) hardware {
	return hardware{Board: simulated.Board(), bootEntry: simulated.BootEntry()}
}

// SetMachine puts another machine in the place of Config.Machine. The tap still names the BMC after the first.
func (b *BMC) SetMachine(simulated *machine.Machine) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := b.systems[0]
	for _, drive := range b.drives {
		if drive.machine != first.machine {
			continue
		}
		drive.machine = simulated
		if drive.bootable {
			drive.image = simulated.Media()
		}
	}
	first.machine = simulated
	b.revision++
}

// syncHardware brings the built-in tree up to date with each machine's board and boot entry.
func (b *BMC) syncHardware() {
	for _, system := range b.systems {
		current := hardwareOf(system.machine)
		if current == system.hardware {
			continue
		}
		system.hardware = current
		system.resource["SerialNumber"], system.resource["UUID"] = current.Serial, current.UUID
		parts := builder{Quirks: b.quirks, resources: tree{}}
		if !b.quirks.NoNICs {
			parts.nics(system.path, current.MAC)
		}
		parts.bootOptions(system.path, current)
		rebuilt, _ := deepCopy(parts.resources) // the builder writes only what encodes
		delete(b.resources, system.path+"/BootOptions/"+installedOption)
		maps.Copy(b.resources, rebuilt)
	}
}

const installedOption = "Boot0003"

// bootOptions returns nil if the BMC has no such collection.
func (b builder) bootOptions(system string, shown hardware) object {
	if b.NoBootOptions {
		return nil
	}
	at := system + "/BootOptions"
	option := func(id, name, devicePath string) object {
		return b.add(at+"/"+id, object{"BootOptionReference": id, "BootOptionEnabled": true, "DisplayName": name, "UefiDevicePath": devicePath})
	}
	members := []object{
		option("Boot0001", "UEFI Hard Disk", "PciRoot(0x0)/Pci(0x17,0x0)/Sata(0x0,0xFFFF,0x0)"),
		option("Boot0002", "UEFI PXEv4", fmt.Sprintf("PciRoot(0x0)/Pci(0x1C,0x0)/MAC(%s,0x1)/IPv4(0.0.0.0)", strings.ReplaceAll(shown.MAC, ":", ""))),
	}
	if shown.bootEntry != "" {
		const loader = `HD(1,GPT,1AB0D15C-0000-4000-8000-000000000001,0x800,0x12C000)/\EFI\lab\shimx64.efi`
		members = append(members, option(installedOption, shown.bootEntry, loader))
	}
	return b.collection(at, members...)
}
