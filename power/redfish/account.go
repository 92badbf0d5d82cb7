package redfish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

var _ power.AccountManager = (*controller)(nil)

var errNoAccounts = fmt.Errorf("%w: it shows no accounts through Redfish. Try its ipmi:// address", power.ErrUnsupported)

type accountService struct {
	transport.Resource
	Accounts                             common.Link
	MinPasswordLength, MaxPasswordLength int
}

type account struct {
	part
	UserName                       string
	Role                           power.Role `json:"RoleId"`
	Enabled                        *bool      // iLO 5 has none
	Locked, PasswordChangeRequired bool
}

func (a account) isDisabled() bool { return a.Enabled != nil && !*a.Enabled }

// accountChange is the body of a write. A field that is left out stays as it is.
type accountChange struct {
	UserName               *string    `json:",omitempty"`
	Password               string     `json:",omitempty"`
	Role                   power.Role `json:"RoleId,omitempty"`
	Enabled                *bool      `json:",omitempty"`
	Locked                 *bool      `json:",omitempty"`
	PasswordChangeRequired *bool      `json:",omitempty"`
}

func (c *controller) readAccountService(ctx context.Context) (service accountService, err error) {
	var root struct {
		transport.Resource
		AccountService common.Link
	}
	if err := c.client.Get(ctx, transport.RootPath, &root); err != nil {
		return service, err
	}
	if root.AccountService == "" {
		return service, errNoAccounts
	}
	err = c.client.Get(ctx, root.AccountService.String(), &service)
	if err == nil && service.Accounts == "" {
		err = errNoAccounts
	}
	return service, needsAdministrator(err)
}

// needsAdministrator corrects the advice of a 403, for which the Operator role will not do here.
func needsAdministrator(err error) error {
	if transport.RefusalIn(err).HasStatus(http.StatusForbidden) && !errors.Is(err, power.ErrLogin) && !errors.Is(err, power.ErrUnsupported) {
		return fmt.Errorf("%w. Only an Administrator can manage accounts", err)
	}
	return err
}

func (c *controller) readAccounts(ctx context.Context) (accountService, []account, error) {
	service, err := c.readAccountService(ctx)
	if err != nil {
		return service, nil, err
	}
	accounts, _, err := readParts[account](ctx, c, service.Accounts)
	if err == nil && accounts == nil {
		err = errors.New("the BMC does not list its accounts. Only an Administrator can manage them")
	}
	return service, accounts, needsAdministrator(err)
}

func (c *controller) FindAccount(ctx context.Context, username string) (*power.Account, error) {
	_, accounts, err := c.readAccounts(ctx)
	if err != nil {
		return nil, err
	}
	for _, found := range accounts {
		if found.UserName == username {
			enabled := !found.isDisabled() && !found.PasswordChangeRequired
			return &power.Account{ID: found.Self, Username: username, Role: found.Role, Enabled: enabled, Locked: found.Locked}, nil
		}
	}
	// Such an account is shown only itself.
	if slices.ContainsFunc(accounts, func(a account) bool {
		return a.UserName == c.endpoint.Username && (a.Role == power.RoleOperator || a.Role == power.RoleReadOnly)
	}) {
		return nil, errors.New("the provider's account is not an Administrator, so it cannot see the others. Name one that is in bmc.credentials")
	}
	return nil, nil
}

// checkPassword keeps a BMC from cutting a password short.
func (s accountService) checkPassword(password string) error {
	switch length := utf8.RuneCountInString(password); {
	case length < s.MinPasswordLength:
		return fmt.Errorf("the BMC takes only passwords of at least %d characters. Choose a longer one", s.MinPasswordLength)
	case s.MaxPasswordLength > 0 && length > s.MaxPasswordLength:
		return fmt.Errorf("the BMC takes only passwords of at most %d characters. Choose a shorter one", s.MaxPasswordLength)
	default:
		return nil
	}
}

// CreateAccount fills a free slot on a BMC that has a fixed number, such as iDRAC 9. The first is the anonymous user's.
func (c *controller) CreateAccount(ctx context.Context, username, password string, role power.Role) error {
	c.client.Redact(password)
	service, accounts, err := c.readAccounts(ctx)
	if err == nil {
		err = service.checkPassword(password)
	}
	if err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	change := accountChange{UserName: &username, Password: password, Role: role, Enabled: new(true)}
	if free := slices.IndexFunc(accounts, func(a account) bool { return a.UserName == "" && a.id() != "1" }); free >= 0 {
		return c.changeAccount(ctx, power.Account{ID: accounts[free].Self}, func(account) accountChange { return change })
	}
	err = c.client.Post(ctx, service.Accounts.String(), change)
	if refusal := transport.RefusalIn(err); refusal.HasStatus(http.StatusBadRequest) && refusal.Mentions("Enabled") {
		change.Enabled = nil
		err = c.client.Post(ctx, service.Accounts.String(), change)
	}
	if transport.RefusalIn(err).HasStatus(http.StatusMethodNotAllowed) {
		err = fmt.Errorf("%w. It may have no free place for an account: remove one that is not needed", err)
	}
	return accountError(err)
}

func accountError(err error) error {
	if transport.HadNoEffect(err) {
		return power.WithCause(needsAdministrator(err), power.ErrNotCarriedOut)
	}
	return err
}

// changeAccount reads the account first, for its ETag and to be sure that its slot has not gone to another.
func (c *controller) changeAccount(ctx context.Context, known power.Account, change func(account) accountChange) error {
	var current account
	if err := c.client.Get(ctx, known.ID, &current); err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	if current.UserName != known.Username {
		return power.WithCause(errors.New("someone else is changing the BMC's accounts. Apply again"), power.ErrNotCarriedOut)
	}
	return accountError(c.client.Patch(ctx, current.Resource, change(current)))
}

func (c *controller) SetPassword(ctx context.Context, known power.Account, password string) error {
	c.client.Redact(password)
	service, err := c.readAccountService(ctx)
	if err == nil {
		err = service.checkPassword(password)
	}
	if err != nil {
		return power.WithCause(err, power.ErrNotCarriedOut)
	}
	return c.changeAccount(ctx, known, func(current account) accountChange {
		change := accountChange{Password: password}
		if current.Locked {
			change.Locked = new(false)
		}
		return change
	})
}

// SetRole sends only what differs, since BMCs refuse the fields that they lack.
func (c *controller) SetRole(ctx context.Context, known power.Account, role power.Role) error {
	return c.changeAccount(ctx, known, func(current account) (change accountChange) {
		if current.Role != role {
			change.Role = role
		}
		if current.isDisabled() {
			change.Enabled = new(true)
		}
		if current.PasswordChangeRequired {
			change.PasswordChangeRequired = new(false)
		}
		return change
	})
}

// DeleteAccount empties a fixed slot in two steps, since only a disabled one can lose its name.
func (c *controller) DeleteAccount(ctx context.Context, known power.Account) error {
	err := c.client.Delete(ctx, known.ID)
	if !transport.RefusalIn(err).HasStatus(http.StatusMethodNotAllowed) {
		return accountError(err)
	}
	err = c.changeAccount(ctx, known, func(account) accountChange { return accountChange{Enabled: new(false), Role: "None"} })
	if err != nil {
		return err
	}
	return c.changeAccount(ctx, known, func(account) accountChange { return accountChange{UserName: new("")} })
}

// TryLogin reads the system, which every role may. A refusal of that for any other reason than the login also shows the password right.
func (c *controller) TryLogin(ctx context.Context, username, password string) (bool, error) {
	endpoint := c.endpoint
	endpoint.Username, endpoint.Password = username, password
	other := transport.New(endpoint)
	other.Redact(c.endpoint.Password)
	defer func() { _ = other.Close() }() // a session that cannot be closed lapses by itself
	err := other.Get(ctx, c.link, &transport.Resource{})
	switch refusal := transport.RefusalIn(err); {
	case err == nil, refusal.Mentions("PasswordChangeRequired"), refusal.HasStatus(http.StatusForbidden):
		return true, nil
	case errors.Is(err, power.ErrLogin):
		return false, nil
	default:
		return false, err
	}
}
