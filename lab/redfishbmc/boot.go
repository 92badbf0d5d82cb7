package redfishbmc

import (
	"maps"
	"slices"

	"terraform-provider-foreman/lab/machine"
)

const (
	bootEnabled = "BootSourceOverrideEnabled"
	bootTarget  = "BootSourceOverrideTarget"
	bootMode    = "BootSourceOverrideMode"
)

// holder is the Boot object that takes writes of a field.
func (s *system) holder(field string) (boot object, path string) {
	if pending := s.settings.at("Boot"); pending.has(field) {
		return pending, s.settingsPath
	}
	return s.resource.at("Boot"), s.path
}

func (s *system) field(name string) string {
	if boot, _ := s.holder(name); boot.text(name) != "" {
		return boot.text(name)
	}
	return s.resource.at("Boot").text(name)
}

func (s *system) setField(name, value string) {
	if boot, _ := s.holder(name); boot.has(name) {
		boot[name] = value
	}
}

func (s *system) allowed(field string) []string {
	boot, _ := s.holder(field)
	if listed := boot.texts(field + allowable); listed != nil {
		return listed
	}
	return map[string][]string{
		bootEnabled: {"Disabled", "Once", "Continuous"},
		bootMode:    {"Legacy", "UEFI"},
		bootTarget:  boot.texts("BootSourceOverrideSupported"),
	}[field]
}

func (s *system) targets() map[machine.Device]string {
	targets := map[machine.Device]string{machine.NoOverride: "None", machine.Network: "Pxe", machine.Disk: "Hdd", machine.ISO: "Cd"}
	if slices.Contains(s.allowed(bootTarget), "UsbCd") {
		targets[machine.ISO] = "UsbCd"
	}
	return targets
}

func (s *system) shownOverride() machine.Override {
	for device, target := range s.targets() {
		if target == s.field(bootTarget) && device != machine.NoOverride && s.field(bootEnabled) != "Disabled" {
			return machine.Override{Device: device, UEFI: s.field(bootMode) == "UEFI", Persistent: s.field(bootEnabled) == "Continuous"}
		}
	}
	return machine.Override{}
}

func (s *system) applyOverride() {
	s.override = s.shownOverride()
	s.machine.SetOverride(s.override)
}

// syncOverride shows that a boot has used the override up, or that something
// other than this BMC has set one.
func (s *system) syncOverride() {
	override := s.machine.Override()
	if override == s.override {
		return
	}
	s.override = override
	enabled := "Once"
	if override.Persistent {
		enabled = "Continuous"
	} else if override.Device == machine.NoOverride && !s.quirks.RestsAtOnce {
		enabled = "Disabled"
	}
	s.setField(bootEnabled, enabled)
	if override.Device != machine.NoOverride || !s.quirks.RestsAtPxe {
		s.setField(bootTarget, s.targets()[override.Device])
	}
}

func (s *system) patchBoot(r request) response {
	s.syncOverride()
	boot := r.body.at("Boot")
	if refusal, refused := s.checkBoot(r, boot); refused {
		return refusal
	}
	if s.quirks.DropsBootWrites {
		return done
	}
	if s.quirks.ResetsOmittedBootFields {
		s.setField(bootEnabled, "Disabled")
		s.setField(bootMode, "Legacy")
	}
	for field := range boot {
		s.setField(field, boot.text(field))
	}
	if s.quirks.Virtual {
		s.setField(bootEnabled, "Continuous")
	}
	s.hung = s.hung || s.quirks.HangsOnMode && boot.has(bootMode) || s.quirks.HangsOnDiskOverride && boot.text(bootTarget) == "Hdd"
	s.applyOverride()
	return done
}

func (s *system) checkBoot(r request, boot object) (refusal response, refused bool) {
	if unknown := r.body.unknownKey("Boot") + boot.unknownKey(bootEnabled, bootTarget, bootMode); unknown != "" {
		return badRequest("PropertyNotWritable", "The property %s is read-only.", unknown), true
	}
	for _, field := range slices.Sorted(maps.Keys(boot)) {
		if holder, path := s.holder(field); !holder.has(field) || path != r.path {
			return badRequest("PropertyNotWritable", "The property %s cannot be written on this resource.", field), true
		}
		if !slices.Contains(s.allowed(field), boot.text(field)) {
			return badRequest("PropertyValueNotInList", "The value %v for the property %s is not in the list of acceptable values.", boot[field], field), true
		}
	}
	switch {
	case len(boot) == 0:
		return badRequest("EmptyJSON", "The request body has nothing to change."), true
	case s.inPOST > 0:
		s.inPOST--
		return badRequest("iLO.2.15.UnableToModifyDuringSystemPOST", ""), true
	case s.quirks.NeedsAllBootFields && len(boot) < 3:
		return badRequest("PropertyMissing", "A required property of Boot is missing."), true
	case s.quirks.RejectsMode && boot.has(bootMode):
		return badRequest("PropertyNotWritable", "The property %s is read-only.", bootMode), true
	case s.quirks.RejectsUnchangedEnabled && boot.text(bootEnabled) == s.field(bootEnabled):
		return badRequest("PropertyValueIncorrect", "The property %s already has that value.", bootEnabled), true
	}
	return response{}, false
}
