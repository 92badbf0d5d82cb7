package redfishbmc

import (
	"fmt"

	"terraform-provider-foreman/lab/machine"
)

const eraseAction = "#Drive.SecureErase"

// addErase gives a drive of the built-in tree its action.
func (b builder) addErase(at string, drive object, last bool) object {
	if !last || !b.LastDriveCannotErase {
		drive["Actions"] = object{eraseAction: object{"target": at + "/Actions/Drive.SecureErase"}}
	}
	return drive
}

// eraseDrive reports false if the request is not for a drive's erase action.
func (b *BMC) eraseDrive(r request) (response, bool) {
	for _, system := range b.systems {
		for index := range machine.Drives {
			if r.path != b.resources[fmt.Sprintf("%s/Storage/RAID1/Drives/%d", system.path, index)].action(eraseAction) {
				continue
			}
			if key := r.body.unknownKey("SanitizationType", "OverwritePasses"); key != "" {
				return badRequest("ActionParameterUnknown", "The action has no parameter %s.", key), true
			}
			simulated := system.machine
			return b.runAction(func() { simulated.EraseDrive(index) }, done), true
		}
	}
	return response{}, false
}
