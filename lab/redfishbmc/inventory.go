package redfishbmc

const (
	updateServicePath = rootPath + "/UpdateService"
	biosVersion       = "2.4.1"
)

func healthy() object { return object{"State": "Enabled", "Health": "OK"} }

// addParts gives a system its processor, its memory, and two drives that make a mirror. Each has an empty slot beside it.
func (b builder) addParts(at string, system object) {
	const model = "Lab CPU 16"
	empty := func(path string) object { return b.add(path, object{"Status": object{"State": "Absent"}}) }
	system["BiosVersion"], system["Status"] = biosVersion, healthy()
	system["ProcessorSummary"], system["MemorySummary"] = object{"Count": 1, "Model": model}, object{"TotalSystemMemoryGiB": 64}
	system["Processors"] = b.collection(at+"/Processors", b.add(at+"/Processors/CPU1", object{
		"ProcessorType": "CPU", "Model": model, "TotalCores": 16, "TotalThreads": 32, "MaxSpeedMHz": 3500, "Status": healthy(),
	}), empty(at+"/Processors/CPU2"))
	system["Memory"] = b.collection(at+"/Memory", b.add(at+"/Memory/A1", object{
		"DeviceLocator": "DIMM A1", "MemoryDeviceType": "DDR5", "Manufacturer": "Lab", "PartNumber": "M64", "SerialNumber": "M-1",
		"CapacityMiB": 65536, "OperatingSpeedMhz": 4800, "Status": healthy(),
	}), empty(at+"/Memory/A2"))

	const capacity = 960197124096
	controller := at + "/Storage/RAID1"
	var drives []object
	for _, bay := range []string{"0", "1"} {
		drives = append(drives, b.add(controller+"/Drives/"+bay, b.addErase(controller+"/Drives/"+bay, object{
			"Model": "Lab SSD", "SerialNumber": "D-" + bay, "MediaType": "SSD", "Protocol": "SAS", "Revision": "1.2",
			"CapacityBytes": capacity, "Status": healthy(),
		}, bay == "1")))
	}
	mirror := b.add(controller+"/Volumes/1", object{"RAIDType": "RAID1", "CapacityBytes": capacity, "Links": object{"Drives": drives}, "Status": healthy()})
	system["Storage"] = b.collection(at+"/Storage", b.add(controller, object{
		"Drives": append(drives, empty(controller+"/Drives/2")), "Volumes": b.collection(controller+"/Volumes", mirror),
	}))
}

func (b builder) updateService() object {
	at := updateServicePath + "/FirmwareInventory"
	image := func(id, version string) object {
		return b.add(at+"/"+id, object{"Version": version, "Status": healthy()})
	}
	return b.add(updateServicePath, object{
		"FirmwareInventory": b.collection(at, image("BIOS", biosVersion), image("Backup_BIOS", "2.3.0"), image("BMC", "1.0.0")),
	})
}
