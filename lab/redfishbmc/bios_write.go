package redfishbmc

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"terraform-provider-foreman/lab/machine"
)

// patchBIOS answers a write of attributes, of Secure Boot or of the boot order. It is false for any other.
func (b *BMC) patchBIOS(r request) (response, bool) {
	if !b.builtIn || b.quirks.BIOS == NoBIOS {
		return response{}, false
	}
	b.syncBIOS()
	for _, s := range b.systems {
		writable := s.path + "/Bios/Settings"
		if b.quirks.BIOS == BIOSWrittenInPlace {
			writable = s.path + "/Bios"
		}
		switch {
		case r.path == writable:
			return b.patchAttributes(s, r.body), true
		case r.path == s.path+"/SecureBoot":
			return b.patchSecureBoot(s, r.body), true
		case r.path == s.settingsPath && r.body.at("Boot").has("BootOrder"):
			return b.patchBootOrder(s, r.body), true
		}
	}
	return response{}, false
}

// checkSettings refuses a body that has anything but the key and an apply time that the BMC takes.
func (b *BMC) checkSettings(body object, key string) (refusal response, refused bool) {
	known := []string{key}
	if b.quirks.BIOS == BIOSJobs {
		known = append(known, applyTimeKey)
	}
	switch unknown, at := body.unknownKey(known...), body.at(applyTimeKey).text("ApplyTime"); {
	case unknown != "":
		return badRequest("PropertyUnknown", "The property %s is not in the list of valid properties for the resource.", unknown), true
	case body.has(applyTimeKey) && at != "OnReset":
		return badRequest("PropertyValueNotInList", "The apply time %s is not simulated.", at), true
	}
	return response{}, false
}

func (b *BMC) patchAttributes(s *system, body object) response {
	if refusal, refused := b.checkSettings(body, "Attributes"); refused {
		return refusal
	}
	values, current := body.at("Attributes"), s.attributesOf(s.machine.BIOS().Current)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch text := fmt.Sprint(values[name]); {
		case current[name] == nil:
			return badRequest("PropertyUnknown", "The property %s is not in the list of valid properties for the resource.", name)
		case reflect.TypeOf(values[name]) != reflect.TypeOf(current[name]):
			return badRequest("PropertyValueTypeError", "The value %s for the property %s is of a different type than the property can accept.", text, name)
		case allowedValues[name] != nil && !slices.Contains(allowedValues[name], text):
			return badRequest("PropertyValueNotInList", "The value %s for the property %s is not in the list of acceptable values.", text, name)
		}
	}
	return b.stage(s, body.has(applyTimeKey), func(next *machine.BIOS) {
		for name, value := range values {
			if name == secureBootAttribute {
				next.SecureBoot = value == onOrOff[true]
			} else {
				next.Attributes[name] = fmt.Sprint(value)
			}
		}
	})
}

func (b *BMC) patchSecureBoot(s *system, body object) response {
	enable, ok := body["SecureBootEnable"].(bool)
	if !ok || len(body) != 1 {
		return badRequest("PropertyNotWritable", "Only SecureBootEnable can be written, as a boolean.")
	}
	return b.stage(s, true, func(next *machine.BIOS) { next.SecureBoot = enable })
}

func (b *BMC) patchBootOrder(s *system, body object) response {
	if refusal, refused := b.checkSettings(body, "Boot"); refused {
		return refusal
	}
	order := body.at("Boot").texts("BootOrder")
	if !slices.Equal(slices.Sorted(slices.Values(order)), []string{diskOption, networkOption}) {
		return badRequest("PropertyValueIncorrect", "BootOrder must list each boot option once.")
	}
	return b.stage(s, body.has(applyTimeKey), func(next *machine.BIOS) { next.NetworkFirst = order[0] == networkOption })
}

// stage makes an edit of the pending settings. A BMC with jobs keeps it from the firmware until one is scheduled.
func (b *BMC) stage(s *system, schedule bool, edit func(*machine.BIOS)) response {
	switch {
	case b.quirks.DropsBIOSWrites:
		return done
	case b.quirks.BIOS != BIOSJobs:
		s.machine.StageBIOS(edit)
		b.revision++
		return done
	case b.openJob(s) != nil:
		return badRequest("IDRAC.2.9.SYS011", "Pending configuration values are already committed, unable to perform another set operation.")
	}
	if s.unscheduled == nil {
		s.unscheduled = new(s.machine.BIOS().Current)
	}
	edit(s.unscheduled)
	b.revision++
	if !schedule {
		return done
	}
	s.machine.StageBIOS(func(next *machine.BIOS) { *next = *s.unscheduled })
	s.unscheduled = nil
	added := b.addJob(s)
	if added == nil {
		return done
	}
	return response{status: http.StatusAccepted, header: map[string]string{"Location": added.path}}
}
