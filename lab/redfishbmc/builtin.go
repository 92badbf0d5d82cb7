package redfishbmc

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"terraform-provider-foreman/lab/machine"
)

// builder writes the built-in tree.
type builder struct {
	Quirks
	resources tree
}

func builtInTree(machines []*machine.Machine, quirks Quirks) (tree, error) {
	b := builder{Quirks: quirks, resources: tree{}}
	var systems, managers []object
	if b.Baseboard {
		systems = append(systems, b.add(systemsPath+"/Baseboard", object{"PowerState": "On", "SerialNumber": "GPU-TRAY"}))
	}
	for index, simulated := range machines {
		system, manager := b.system(b.systemID(index), simulated)
		systems, managers = append(systems, system), append(managers, manager)
	}
	if b.ManagersLink { // so that the link is the only way to tell which manager is the system's
		managers = slices.Insert(managers, 0, b.add(managersPath+"/Enclosure", object{"FirmwareVersion": "9.9"}))
	}
	root := object{
		"RedfishVersion": "1.15.0",
		"Systems":        b.collection(systemsPath, systems...),
		"Managers":       b.collection(managersPath, managers...),
		"AccountService": object{"@odata.id": b.href(accountServicePath)},
		"UpdateService":  b.updateService(),
		"Links":          object{"Sessions": b.collection(rootPath + "/SessionService/Sessions")},
	}
	b.addBIOSServices(root)
	b.add(rootPath, root)
	return deepCopy(b.resources)
}

func (b builder) href(at string) string {
	if b.TrailingSlash {
		return at + "/"
	}
	return at
}

// add stores a resource and returns a link to it.
func (b builder) add(at string, resource object) object {
	resource["@odata.id"], resource["Id"], resource["Name"] = b.href(at), path.Base(at), path.Base(at)
	b.resources[at] = resource
	return object{"@odata.id": b.href(at)}
}

func (b builder) collection(at string, members ...object) object {
	return b.add(at, object{"Members": append([]object{}, members...), "Members@odata.count": len(members)})
}

func (b builder) system(id string, simulated *machine.Machine) (systemLink, managerLink object) {
	at, managerAt := systemsPath+"/"+id, managersPath+"/"+id
	shown := hardwareOf(simulated)
	manager := object{"ManagerType": "BMC", "FirmwareVersion": cmp.Or(b.Firmware, "1.0.0")}
	system := object{
		"@odata.type":  "#ComputerSystem.v1_13_0.ComputerSystem",
		"Manufacturer": cmp.Or(b.Manufacturer, "Lab"), "Model": "Simulated server",
		"SerialNumber": shown.Serial, "UUID": shown.UUID,
		"Actions": object{resetAction: b.reset(at)},
	}
	b.addParts(at, system)
	b.addBIOS(at, system)
	if !b.NoBootOverride {
		boot := b.boot()
		if options := b.bootOptions(at, shown); options != nil {
			boot["BootOptions"] = options
		}
		system["Boot"] = boot
	}
	if b.Settings != 0 {
		system["@Redfish.Settings"] = object{"SettingsObject": b.add(at+"/Settings", object{"Boot": map[Settings]object{
			OverrideInSettings: b.boot(), ModeInSettings: {bootMode: nil}, EmptySettings: {},
		}[b.Settings]})}
	}
	if !b.NoNICs {
		system["EthernetInterfaces"] = b.nics(at, shown.MAC)
	}
	if !b.NoEventLog {
		system["LogServices"] = b.eventLog(at)
	}
	if b.OddTypes {
		system["SKU"], system["Model"], system["Redundancy@odata.count"] = 42, 9000, 1
		system["VirtualMedia"], system["@Redfish.Settings"] = "none", []object{}
		system["OperatingSystem"], system["ProcessorSummary"] = object{"@odata.id": at + "/OS"}, object{"Count": "2"}
	}
	switch b.Media {
	case MediaUnderSystem:
		system["VirtualMedia"] = b.drives(at + "/VirtualMedia")
	case MediaUnderBoth:
		system["VirtualMedia"] = b.drives(at + "/VirtualMedia")
		manager["VirtualMedia"] = system["VirtualMedia"]
	case NoMedia:
	default:
		manager["VirtualMedia"] = b.drives(managerAt + "/VirtualMedia")
	}
	managerLink = b.add(managerAt, manager)
	system["Links"] = object{"ManagedBy": []object{managerLink}}
	if b.ManagersLink {
		system["Links"] = object{"Managers": []object{managerLink}}
	}
	if b.SKU != "" {
		system["SKU"] = b.SKU
	}
	if b.NICOnAdapter {
		system["Links"] = object{"ManagedBy": []object{managerLink}, "Chassis": []object{b.chassis(id, shown.MAC)}}
	}
	return b.add(at, system), managerLink
}

func (b builder) reset(system string) object {
	types := b.ResetTypes
	if types == nil {
		types = []string{"On", "ForceOff", "GracefulShutdown", "GracefulRestart", "ForceRestart", "PushPowerButton"}
	}
	if b.GarbledResets {
		types = strings.Fields(strings.Replace(strings.Join(types, " "), "GracefulShutdown GracefulRestart", garbled, 1))
	}
	action := object{"target": b.href(system + "/Actions/ComputerSystem.Reset")}
	if b.ActionInfo {
		info := b.add(system+"/ResetActionInfo", object{"Parameters": []object{{"Name": "ResetType", "AllowableValues": types}}})
		action["@Redfish.ActionInfo"] = info["@odata.id"]
	} else {
		action["ResetType"+allowable] = types
	}
	return action
}

func (b builder) boot() object {
	targets, list := b.BootTargets, bootTarget+allowable
	if targets == nil {
		targets = []string{"None", "Pxe", "Hdd", "Cd"}
	}
	if b.UsbCd {
		targets = append(slices.Clone(targets), "UsbCd")
	}
	if b.OldTargetList {
		list = "BootSourceOverrideSupported"
	}
	boot := object{bootEnabled: "Disabled", bootTarget: "None", bootMode: "UEFI", list: targets, "BootOrder": []string{"Boot0001"}}
	if b.OnceOnly {
		boot[bootEnabled+allowable] = []string{"Once", "Disabled"}
	}
	if b.Virtual {
		boot[bootEnabled], boot[bootTarget], boot[list] = "Continuous", "Hdd", []string{"Pxe", "Cd", "Hdd"}
	}
	if b.RestsAtOnce {
		boot[bootEnabled] = "Once"
	}
	if b.RestsAtPxe {
		boot[bootTarget] = "Pxe"
	}
	return boot
}

func (b builder) chassis(id, mac string) object {
	at := rootPath + "/Chassis/" + id
	card := at + "/NetworkAdapters/Slot1"
	port := b.add(card+"/Ports/1", object{"Ethernet": object{"AssociatedMACAddresses": []string{strings.ToUpper(mac)}}})
	return b.add(at, object{"NetworkAdapters": b.collection(at+"/NetworkAdapters", b.add(card, object{"Ports": b.collection(card+"/Ports", port)}))})
}

func (b builder) nics(system, mac string) object {
	at := system + "/EthernetInterfaces"
	macs := []string{mac}
	if b.NICOnAdapter {
		macs = []string{"06" + mac[2:]}
	}
	if b.OddMACs {
		macs = []string{"", "Not Available", "00:00:00:00:00:00", strings.ToUpper(mac), strings.ReplaceAll(mac, ":", "-")}
	}
	var members []object
	for index, mac := range macs {
		members = append(members, b.add(fmt.Sprintf("%s/%d", at, index+1), object{"MACAddress": mac}))
	}
	return b.collection(at, members...)
}

func (b builder) drives(at string) object {
	drive := func(id string, actions bool, types ...string) object {
		resource := object{"MediaTypes": types, "Image": nil, "Inserted": false}
		if actions {
			resource["Actions"] = object{
				insertAction: object{"target": b.href(at + "/" + id + "/Actions/VirtualMedia.InsertMedia")},
				ejectAction:  object{"target": b.href(at + "/" + id + "/Actions/VirtualMedia.EjectMedia")},
			}
		}
		return b.add(at+"/"+id, resource)
	}
	members := []object{drive("0", !b.MediaByPatch, "Floppy", "USBStick")}
	if b.DeadDrives {
		members = append(members, drive(deadDrive+"1", false, "CD"), drive(deadDrive+"2", true, "CD"))
	}
	if b.FirstDriveOnly {
		members = append(members, drive(unbootableDrive, true, "CD", "DVD"))
	}
	return b.collection(at, append(members, drive("CD1", !b.MediaByPatch, "CD", "DVD"))...)
}
