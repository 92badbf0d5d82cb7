package redfishbmc

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// BIOSDialect is how a BMC stages firmware settings.
type BIOSDialect int

// The zero value lists every attribute as pending, and takes no apply time (HPE, AMI).
const (
	// BIOSJobs applies pending values only with a job, and takes no write while one is scheduled (Dell).
	BIOSJobs BIOSDialect = iota + 1
	// BIOSRefusesApplyTime lists an apply time, and refuses a write that has it (Lenovo).
	BIOSRefusesApplyTime
	// BIOSWrittenInPlace takes writes at Bios, and only shows them in the settings object (Supermicro).
	BIOSWrittenInPlace
	NoBIOS
)

const (
	diskOption, networkOption = "Boot0001", "Boot0002"
	// secureBootAttribute exists only with BIOSJobs.
	secureBootAttribute = "SecureBoot"
	applyTimeKey        = "@Redfish.SettingsApplyTime"
	registryPath        = rootPath + "/Registries/BiosAttributeRegistry"
)

var (
	onOrOff        = map[bool]string{true: "Enabled", false: "Disabled"}
	allowedValues  = map[string][]string{"LogicalProc": {"Enabled", "Disabled"}, "PowerProfile": {"Balanced", "Performance", "Efficient"}}
	applyTimeLists = map[BIOSDialect][]string{
		BIOSJobs: {"OnReset", "AtMaintenanceWindowStart", "InMaintenanceWindowOnReset"}, BIOSRefusesApplyTime: {"OnReset"},
	}
)

func (b builder) settingsAnnotation(settings object) object {
	annotation := object{"SettingsObject": settings}
	if times := applyTimeLists[b.BIOS]; times != nil {
		annotation["SupportedApplyTimes"] = times
	}
	return annotation
}

// addBIOS adds the resources that syncBIOS fills in.
func (b builder) addBIOS(at string, system object) {
	if b.BIOS == NoBIOS {
		return
	}
	system["Bios"] = b.add(at+"/Bios", object{"@Redfish.Settings": b.settingsAnnotation(b.add(at+"/Bios/Settings", object{}))})
	system["SecureBoot"] = b.add(at+"/SecureBoot", object{})
	if b.Settings == 0 && !b.OddTypes {
		system["@Redfish.Settings"] = b.settingsAnnotation(b.add(at+"/Settings", object{"Boot": object{}}))
	}
}

func (b builder) addBIOSServices(root object) {
	var attributes []object
	for name, values := range allowedValues {
		var choices []object
		for _, value := range values {
			choices = append(choices, object{"ValueName": value, "ValueDisplayName": value})
		}
		attributes = append(attributes, object{"AttributeName": name, "Type": "Enumeration", "Value": choices})
	}
	file := b.add(registryPath+"/en", object{"RegistryEntries": object{"Attributes": attributes}})
	root["Registries"] = b.collection(rootPath+"/Registries", b.add(registryPath, object{"Location": []object{{"Language": "en", "Uri": file["@odata.id"]}}}))
	if b.BIOS == BIOSJobs {
		root["JobService"] = b.add(rootPath+"/JobService", object{"Jobs": b.collection(jobsPath)})
	}
}

func bootOrderOf(settings machine.BIOS) []any {
	if settings.NetworkFirst {
		return []any{networkOption, diskOption}
	}
	return []any{diskOption, networkOption}
}

// attributesOf gives each value the JSON type that its text has.
func (s *system) attributesOf(settings machine.BIOS) map[string]any {
	attributes := map[string]any{"AdminPassword": nil}
	for name, text := range settings.Attributes {
		var typed any
		if json.Unmarshal([]byte(text), &typed) != nil {
			typed = text
		}
		attributes[name] = typed
	}
	if s.quirks.BIOS == BIOSJobs {
		attributes[secureBootAttribute] = onOrOff[settings.SecureBoot]
	}
	return attributes
}

// syncBIOS brings the built-in tree up to date with each machine's firmware.
func (b *BMC) syncBIOS() {
	if !b.builtIn || b.quirks.BIOS == NoBIOS {
		return
	}
	b.syncJobs()
	for _, s := range b.systems {
		status := s.machine.BIOS()
		if s.unscheduled != nil {
			status.Next = *s.unscheduled
		}
		b.showAttributes(s, status)
		secureBoot := b.resources[s.path+"/SecureBoot"]
		secureBoot["SecureBootCurrentBoot"], secureBoot["SecureBootMode"] = onOrOff[status.Current.SecureBoot], "UserMode"
		secureBoot["SecureBootEnable"] = status.Next.SecureBoot
		if b.quirks.BIOS == BIOSJobs {
			secureBoot["SecureBootEnable"] = status.Current.SecureBoot
		}
		if b.quirks.NoPlatformKey {
			secureBoot["SecureBootMode"] = "SetupMode"
		}
		if boot := s.resource.at("Boot"); boot != nil {
			boot["BootOrder"] = bootOrderOf(status.Current)
		}
		if boot := s.settings.at("Boot"); boot != nil {
			boot["BootOrder"] = bootOrderOf(status.Next)
			if b.quirks.BIOS == BIOSJobs && status.Next.NetworkFirst == status.Current.NetworkFirst {
				boot["BootOrder"] = []any{}
			}
		}
	}
}

func (b *BMC) showAttributes(s *system, status machine.BIOSStatus) {
	bios, pending := b.resources[s.path+"/Bios"], b.resources[s.path+"/Bios/Settings"]
	current, next := s.attributesOf(status.Current), s.attributesOf(status.Next)
	bios["Attributes"], pending["Attributes"] = current, next
	switch b.quirks.BIOS {
	case BIOSJobs, BIOSWrittenInPlace:
		if b.quirks.BIOS == BIOSJobs && status.Applying && len(status.Refused) == 0 {
			// Dell shows the new values before its job has ended.
			bios["Attributes"] = maps.Clone(next)
		}
		maps.DeleteFunc(next, func(name string, value any) bool { return value == current[name] })
		if b.quirks.BIOS == BIOSWrittenInPlace && len(next) == 0 {
			delete(pending, "Attributes")
		}
	default:
		message := object{"MessageId": "Base.1.0.Success"}
		if len(status.Refused) > 0 {
			message = object{"MessageId": "Base.1.0.PropertyValueNotInList", "Message": fmt.Sprint("Not applied: ", status.Refused)}
		}
		annotation := bios.at("@Redfish.Settings")
		annotation["Time"], annotation["Messages"] = time.Date(2026, 1, 1, 0, status.Runs, 0, 0, time.UTC).Format(time.RFC3339), []object{message}
	}
}
