package ipmisim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"terraform-provider-foreman/lab/ipmibmc"
)

const (
	lanFile     = "lan.conf"
	commandFile = "sim.emu"
)

// Without addr, ipmi_sim would listen on every address.
const lanTemplate = `name "lab"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 %d
  priv_limit admin
  guid %x
endlan
chassis_control '%s'
sol "tcp:%s" 115200
user 2 true "%s" "%s" admin 10
`

const commandTemplate = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_add_fru_data 0x20 0 %d data%s
sel_enable 0x20 1000 0x0a
mc_enable 0x20
`

// ipmi_sim's configuration has no escapes, and cuts longer values short.
var (
	usableName     = regexp.MustCompile(`^[!#-~]{1,15}$`)
	usablePassword = regexp.MustCompile(`^[!#-~]{1,19}$`)
)

func checkCredentials(config Config) error {
	if !usableName.MatchString(config.Username) || !usablePassword.MatchString(config.Password) {
		return errors.New("ipmi_sim takes a user name of 1 to 15 and a password of 1 to 19 ASCII characters, with no space or double quote")
	}
	return nil
}

func writeFiles(folder string, port int, serialAddress string, config Config) error {
	inventory, err := ipmibmc.Inventory(config.Machine)
	if err != nil {
		return err
	}
	var bytes strings.Builder
	for _, value := range inventory {
		fmt.Fprintf(&bytes, " %d", value)
	}
	lan := fmt.Appendf(nil, lanTemplate, port, ipmibmc.GUID(config.Machine), hookScript, serialAddress, config.Username, config.Password)
	commands := fmt.Appendf(nil, commandTemplate, len(inventory), bytes.String())
	return errors.Join(
		os.WriteFile(filepath.Join(folder, lanFile), lan, 0o600),
		os.WriteFile(filepath.Join(folder, commandFile), append(commands, selCommands(config.Machine)...), 0o600),
	)
}
