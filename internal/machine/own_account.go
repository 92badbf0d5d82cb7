package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/power"
)

var (
	// ErrOwnPassword means that a new password would leave the provider without one that works.
	ErrOwnPassword = errors.New("this password would lock the provider out")
	// ErrOwnRole means that a role would take from the provider what it needs.
	ErrOwnRole = errors.New("this role would lock the provider out")
)

// accountOn names an account on one BMC.
type accountOn struct{ bmc, username string }

func (m *Machines) defaultCredentials() Credentials {
	account := credentialsOf(m.Defaults)
	account.NextPassword = m.NextPassword
	return account
}

func (m *Machines) allCredentials() []Credentials {
	return append(slices.Collect(maps.Values(m.Named)), m.defaultCredentials())
}

// LogsInAs reports whether the provider block has credentials with this user name. Some BMCs ignore its case.
func (m *Machines) LogsInAs(username string) bool {
	return slices.ContainsFunc(m.allCredentials(), func(set Credentials) bool { return set.isFor(username) })
}

func (c Credentials) isFor(username string) bool { return strings.EqualFold(c.Username, username) }

// Outdates reports whether a password is to take the place of one in the provider block.
func (m *Machines) Outdates(username, password string) bool {
	isCurrent := func(set Credentials) bool { return set.isFor(username) && set.Password == password }
	return m.LogsInAs(username) && !slices.ContainsFunc(m.allCredentials(), isCurrent)
}

// CheckAccount refuses a change that would lock out the credentials that make it, or else the provider's
// default ones. Other sets may be for other BMCs. An empty password or role is not checked.
func (m *Machines) CheckAccount(credentials string, want Account) error {
	own, _ := m.Account(credentials) // missing ones match no name
	if !own.isFor(want.Username) {
		own = m.defaultCredentials()
	}
	switch {
	case !own.isFor(want.Username):
		return nil
	case want.Role == power.RoleReadOnly:
		return fmt.Errorf("%w: it logs in as %s, and %s may not control the power. Choose another role", ErrOwnRole, want.Username, want.Role)
	case want.NewPassword && want.Password != "" && want.Password != own.Password && want.Password != own.NextPassword:
		return fmt.Errorf("%w: it logs in as %s. Give it the new password too, as next_password beside the present one, "+
			"so that it has the one that works whatever happens to the apply", ErrOwnPassword, want.Username)
	default:
		return nil
	}
}

// noteAccount lets the rest of the run use an account that has just been set.
func (m *Machines) noteAccount(route Route, account Account) {
	if account.NewPassword {
		m.notePassword(route.Endpoint.Address, account.Username, account.Password)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	key := accountOn{bmcOf(route.Endpoint.Address), account.Username}
	if m.accounts == nil {
		m.accounts = map[accountOn]bool{}
	}
	m.accounts[key] = true
	maps.DeleteFunc(m.failures, func(failed login, _ failure) bool {
		return failed.bmc == key.bmc && failed.account.Username == account.Username && failed.account.Password == account.Password
	})
}

func (m *Machines) hasSetAccount(route Route, username string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.accounts[accountOn{bmcOf(route.Endpoint.Address), username}]
}

func (m *Machines) notePassword(address power.Address, username, password string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.passwords == nil {
		m.passwords = map[accountOn]string{}
	}
	m.passwords[accountOn{bmcOf(address), username}] = password
}

// currentPassword is the endpoint's, unless this run knows that it has changed.
func (m *Machines) currentPassword(endpoint power.Endpoint) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.passwords[accountOn{bmcOf(endpoint.Address), endpoint.Username}], endpoint.Password)
}
