package redfishbmc

import (
	"net/http"
	"slices"

	"terraform-provider-foreman/lab/machine"
)

const garbled = "GracefulShutdownGracefulRestart"

// system ties a ComputerSystem of the tree to a machine.
type system struct {
	quirks             Quirks
	machine            *machine.Machine
	path, settingsPath string
	resource, settings object
	resetTypes         []string

	override     machine.Override // as last seen on the machine
	hardware     hardware         // as the built-in tree shows it
	unscheduled  *machine.BIOS    // pending settings that have no job
	transitional []string
	notReady     []Answer
	conflicts    int
	inPOST       int
	hung         bool
}

func (b *BMC) addSystem(path string, simulated *machine.Machine) {
	resource := b.resources[path]
	added := &system{
		quirks: b.quirks, machine: simulated, path: path, resource: resource,
		settingsPath: resource.link("@Redfish.Settings", "SettingsObject"),
		notReady:     b.quirks.NotReady, inPOST: b.quirks.InPOST,
	}
	added.settings = b.resources[added.settingsPath]

	action := resource.at("Actions", resetAction)
	added.resetTypes = action.texts("ResetType" + allowable)
	for _, parameter := range b.resources[action.text("@Redfish.ActionInfo")].list("Parameters") {
		added.resetTypes = append(added.resetTypes, parameter.texts("AllowableValues")...)
	}
	if at := slices.Index(added.resetTypes, garbled); at >= 0 {
		added.resetTypes = slices.Replace(added.resetTypes, at, at+1, "GracefulShutdown", "GracefulRestart")
	}
	if added.shownOverride() != (machine.Override{}) {
		added.applyOverride()
	}
	b.systems = append(b.systems, added)
	b.addDrives(added)
}

// refresh brings the tree up to date with the machine before path is read.
func (s *system) refresh(path string) {
	s.syncOverride()
	if path != s.path {
		return
	}
	switch {
	case len(s.transitional) > 0:
		s.resource["PowerState"] = orNull(s.transitional[0])
		s.transitional = s.transitional[1:]
	case s.machine.IsOn():
		s.resource["PowerState"] = "On"
	default:
		s.resource["PowerState"] = "Off"
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// reset returns the work that the request asks for, or else a refusal.
func (s *system) reset(body object) (func(), response) {
	kind, on := body.text("ResetType"), s.machine.IsOn()
	toOn := kind == "On" || kind == "ForceOn"
	toOff := kind == "ForceOff" || kind == "GracefulShutdown" || kind == "Off"
	switch unknown := body.unknownKey("ResetType"); {
	case unknown != "":
		return nil, badRequest("ActionParameterUnknown", "The action was submitted with the invalid parameter %s.", unknown)
	case !slices.Contains(s.resetTypes, kind):
		return nil, badRequest("ActionParameterValueNotInList", "The value %s for the parameter ResetType is not in the list of acceptable values.", kind)
	case len(s.notReady) > 0:
		answer := s.notReady[0]
		s.notReady = s.notReady[1:]
		return nil, refuse(answer.Status, answer.MessageID, "The request cannot be carried out now.")
	case s.quirks.RefusesSameState != 0 && (toOn && on || toOff && !on):
		return nil, refuse(s.quirks.RefusesSameState, "IDRAC.2.8.PSU501", "The server is already in that power state.")
	case toOn && s.conflicts > 0:
		s.conflicts--
		return nil, refuse(http.StatusConflict, "ActionParameterValueConflict",
			"The parameter ResetType with the value On conflicts with the state of the system.")
	}
	return func() {
		if s.hung {
			return
		}
		s.transitional = s.quirks.Transitional
		switch {
		case toOn, kind == "PushPowerButton" && !on:
			s.machine.PowerOn()
		case kind == "ForceOff":
			s.conflicts = s.quirks.ConflictAfterOff
			s.machine.PowerOff()
		case toOff, kind == "PushPowerButton":
			s.conflicts = s.quirks.ConflictAfterOff
			s.machine.Shutdown()
		case kind == "ForceRestart" && s.quirks.HangsOnRestart:
			s.hung = true
		case kind == "ForceRestart", kind == "GracefulRestart", kind == "PowerCycle":
			s.machine.Reset()
		}
	}, done
}
