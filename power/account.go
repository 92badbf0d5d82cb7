package power

import "context"

// Role is what an account may do. A BMC may show others than these.
type Role string

// These are Redfish's standard roles. IPMI calls the last "user".
const (
	RoleAdministrator Role = "Administrator"
	RoleOperator      Role = "Operator"
	RoleReadOnly      Role = "ReadOnly"
)

// Account is an account on a BMC.
type Account struct {
	// ID is the driver's name for the place that holds it.
	ID       string
	Username string
	Role     Role
	// Enabled is false if it cannot be used with any password, unless that is only because it is Locked after failed logins.
	Enabled, Locked bool
}

// AccountManager is a Controller that can change its BMC's accounts. No write is read back.
// A write's error wraps ErrNotCarriedOut only when it is certain that nothing has changed.
type AccountManager interface {
	// FindAccount returns nil if there is none of that name.
	FindAccount(ctx context.Context, username string) (*Account, error)
	// CreateAccount may leave an account that is not enabled, if it fails.
	CreateAccount(ctx context.Context, username, password string, role Role) error
	// SetPassword also unlocks the account. The controller itself goes on using the password that it was opened with.
	SetPassword(ctx context.Context, account Account, password string) error
	// SetRole also enables the account.
	SetRole(ctx context.Context, account Account, role Role) error
	// DeleteAccount leaves the account disabled if the BMC cannot remove it.
	DeleteAccount(ctx context.Context, account Account) error
	// TryLogin logs in once, apart from the controller's own login, and reports whether the BMC took the password.
	TryLogin(ctx context.Context, username, password string) (bool, error)
}
