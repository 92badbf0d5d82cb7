package ipmibmc

import (
	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/crypto"
)

var roleNames = map[bmc.PrivilegeLevel]string{
	bmc.PrivilegeLevelAdministrator: "Administrator", bmc.PrivilegeLevelOperator: "Operator", bmc.PrivilegeLevelUser: "ReadOnly",
}

// RoleOf is Redfish's name for the level of an enabled account with that password, or "". It is no login.
func (b *BMC) RoleOf(username, password string) string {
	user, err := b.state.Users.FindEnabledByNameOnChannel(username, lanChannel)
	if err != nil || !user.VerifyPassword(crypto.PadPassword20([]byte(password))) {
		return ""
	}
	return roleNames[user.ChannelAccess[lanChannel].MaxPrivilege]
}

// Usernames lists the accounts, enabled or not.
func (b *BMC) Usernames() (names []string) {
	for id := range b.state.Users.MaxUserCount() {
		if user, err := b.state.Users.Get(id + 1); err == nil && user.Name != "" {
			names = append(names, user.Name)
		}
	}
	return names
}
