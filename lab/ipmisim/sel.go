package ipmisim

import (
	"fmt"

	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
)

// selCommands copies the machine's event log as it is at the start. ipmi_sim never sees later entries.
func selCommands(m *machine.Machine) []byte {
	var commands []byte
	for _, entry := range m.SEL() {
		commands = fmt.Appendf(commands, "sel_add 0x20 % #x\n", ipmibmc.SELRecord(entry))
	}
	return commands
}
