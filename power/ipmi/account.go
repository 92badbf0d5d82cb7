package ipmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

const (
	// firstUser follows the anonymous user.
	firstUser = 2
	// userDisabled is an enable status. Not every BMC gives one.
	userDisabled = 2
	// shortPassword is the length that every BMC can store.
	shortPassword = 16

	noAccess types.PrivilegeLevel = 0x0f
)

var roleLevels = map[power.Role]types.PrivilegeLevel{
	power.RoleAdministrator: types.PrivilegeLevelAdministrator,
	power.RoleOperator:      types.PrivilegeLevelOperator,
	power.RoleReadOnly:      types.PrivilegeLevelUser,
}

var _ power.AccountManager = (*controller)(nil)

// CheckUsername refuses a name that IPMI would cut short.
func CheckUsername(username string) error {
	if len(username) > bmc.MaxUserNameLen {
		return fmt.Errorf("IPMI takes a user name of at most %d bytes: choose a shorter one, or use Redfish", bmc.MaxUserNameLen)
	}
	return nil
}

// CheckPassword refuses a password that IPMI would cut short.
func CheckPassword(password string) error {
	if len(password) > bmc.MaxPasswordLen {
		return fmt.Errorf("IPMI takes a password of at most %d bytes: choose a shorter one, or use Redfish", bmc.MaxPasswordLen)
	}
	return nil
}

func (c *controller) readAccess(ctx context.Context, id uint8) (access app.GetUserAccessResponse, err error) {
	err = c.read(ctx, &app.GetUserAccessRequest{ChannelNumber: types.ChannelNumberSelf, UserID: id}, &access)
	return access, err
}

// findSlot returns the first user id that has the name, or zero. With "" that is a free one.
func (c *controller) findSlot(ctx context.Context, username string) (uint8, error) {
	const idMask = 0x3f
	slots, err := c.readAccess(ctx, 1)
	if err != nil {
		return 0, err
	}
	for id := uint8(firstUser); id <= slots.MaxUsersIDCount&idMask; id++ {
		var user app.GetUsernameResponse
		// Some BMCs call the id of a free slot invalid.
		if err := c.read(ctx, &app.GetUsernameRequest{UserID: id}, &user); err != nil && !hasCode(err, types.CodeRequestDataFieldInvalid) {
			return 0, err
		}
		if user.Username == username && (username != "" || id > slots.FixedNameUseIDsCount) {
			return id, nil
		}
	}
	return 0, nil
}

func (c *controller) FindAccount(ctx context.Context, username string) (*power.Account, error) {
	id, err := c.findSlot(ctx, username)
	if id == 0 {
		return nil, err
	}
	access, err := c.readAccess(ctx, id)
	if err != nil {
		return nil, err
	}
	account := &power.Account{ID: strconv.Itoa(int(id)), Username: username, Role: "None"}
	for role, level := range roleLevels {
		if level == access.MaxPrivLevel {
			account.Role = role
		}
	}
	account.Enabled = access.EnableStatus != userDisabled && access.IPMIMessagingEnabled && access.MaxPrivLevel != noAccess && access.MaxPrivLevel != 0
	return account, nil
}

// CreateAccount gives the access last, since a free slot can still have its last user's password.
func (c *controller) CreateAccount(ctx context.Context, username, password string, role power.Role) error {
	if err := cmp.Or(CheckUsername(username), CheckPassword(password)); err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	id, err := c.findSlot(ctx, "")
	if id == 0 {
		return power.WithCause(cmp.Or(err, errors.New("the BMC has no free place for an account: remove one that is not needed")), power.ErrNotCarriedOut)
	}
	var steps []types.Request
	if access, err := c.readAccess(ctx, id); err != nil && !isUnsupported(err) {
		return power.WithCause(err, power.ErrNotCarriedOut)
	} else if access.IPMIMessagingEnabled && access.MaxPrivLevel != noAccess {
		steps = append(steps, accessRequest(id, noAccess))
	}
	return c.write(ctx, append(steps, &app.SetUsernameRequest{UserID: id, Username: username}, passwordRequest(id, password),
		accessRequest(id, roleLevels[role]), &app.SetUserPasswordRequest{UserID: id, Operation: app.PasswordOperationEnableUser})...)
}

func (c *controller) SetPassword(ctx context.Context, account power.Account, password string) error {
	if err := CheckPassword(password); err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	// ipmi_sim, for one, accepts 20 bytes and stores 16.
	if account.Username == c.endpoint.Username && len(password) > shortPassword && len(c.endpoint.Password) <= shortPassword {
		return power.WithCause(fmt.Errorf("some BMCs cut a password to %d bytes, which would lock the provider out. "+
			"Choose one of that length, or set it over Redfish or from another account", shortPassword), power.ErrNotCarriedOut)
	}
	return c.write(ctx, passwordRequest(slotOf(account), password))
}

func (c *controller) SetRole(ctx context.Context, account power.Account, role power.Role) error {
	id := slotOf(account)
	return c.write(ctx, accessRequest(id, roleLevels[role]), &app.SetUserPasswordRequest{UserID: id, Operation: app.PasswordOperationEnableUser})
}

func (c *controller) DeleteAccount(ctx context.Context, account power.Account) error {
	id := slotOf(account)
	return c.write(ctx, accessRequest(id, noAccess),
		&app.SetUserPasswordRequest{UserID: id, Operation: app.PasswordOperationDisableUser}, &app.SetUsernameRequest{UserID: id})
}

// slotOf is zero, which no BMC accepts, unless FindAccount has returned the account.
func slotOf(account power.Account) uint8 {
	id, _ := strconv.ParseUint(account.ID, 10, 8)
	return uint8(id)
}

func passwordRequest(id uint8, password string) types.Request {
	return &app.SetUserPasswordRequest{UserID: id, Operation: app.PasswordOperationSetPassword, Password: password, Stored20: len(password) > shortPassword}
}

func accessRequest(id uint8, level types.PrivilegeLevel) types.Request {
	return &app.SetUserAccessRequest{
		UserID: id, ChannelNumber: types.ChannelNumberSelf, MaxPrivLevel: uint8(level), EnableChanging: true, EnableIPMIMessaging: level != noAccess,
	}
}

// write makes requests that each set a value, so that a second copy changes nothing. It stops at the first that fails, and logs out.
func (c *controller) write(ctx context.Context, requests ...types.Request) error {
	defer c.logoutAfterWrite()
	for _, request := range requests {
		limited, cancel := c.withTimeout(ctx)
		err := retry(limited, func() (bool, error) {
			if err := c.ensureSession(limited); err != nil {
				return false, err
			}
			_, err := c.session.send(limited, request, triesInNewSession)
			return hasCode(err, busyCodes...) || c.raisePrivilege(limited, err), err
		})
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// TryLogin asks for the lowest level, which every enabled account has.
func (c *controller) TryLogin(ctx context.Context, username, password string) (bool, error) {
	c.endSession() // the BMC may have room for only one
	endpoint := c.endpoint
	endpoint.Username, endpoint.Password = username, password
	other, err := newController(endpoint)
	if err != nil {
		return false, err
	}
	other.level, other.suites = types.PrivilegeLevelUser, c.suites
	if err := other.connect(ctx); errors.Is(err, power.ErrLogin) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, other.Close()
}
