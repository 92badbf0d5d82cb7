package machine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// ErrAccountTaken means that a BMC has an account of the wanted name that nothing shows to be the resource's.
var ErrAccountTaken = errors.New("the BMC already has an account of that name, with another password")

// Account is an account that a BMC is to have.
type Account struct {
	Username, Password string
	Role               power.Role
	// Managed is true if an account of this name on this machine is known to be the resource's. Otherwise it must have the password already.
	Managed bool
	// NewPassword is false if a managed account is to keep the password that it has.
	NewPassword bool
}

// accountEdit is one change to one account.
type accountEdit struct {
	*Machine
	driver power.AccountManager
	want   Account
	// current is the account as it was last read, or nil if there was none.
	current *power.Account
}

func (m *Machine) readAccount(ctx context.Context, want Account) (*accountEdit, error) {
	driver, ok := m.controller.(power.AccountManager)
	if !ok {
		return nil, m.needsOwnBMC("accounts")
	}
	edit := &accountEdit{Machine: m, driver: driver, want: want}
	return edit, m.withRoute("reading its accounts", edit.read(ctx))
}

func (e *accountEdit) read(ctx context.Context) (err error) {
	e.current, err = e.driver.FindAccount(ctx, e.want.Username)
	return err
}

// RefreshAccount returns nil if the BMC has no such account. It gives a silent BMC little time.
func (m *Machines) RefreshAccount(ctx context.Context, route Route, last *marker.Marker, username string) (*power.Account, marker.Identity, error) {
	var (
		account  *power.Account
		identity marker.Identity
	)
	err := m.refresh(ctx, route, last, func(ctx context.Context, machine *Machine) error {
		if machine.Identity == (marker.Identity{}) {
			if err := machine.Identify(ctx, last); err != nil {
				return err
			}
		}
		edit, err := machine.readAccount(ctx, Account{Username: username})
		if err == nil {
			account, identity = edit.current, machine.Identity
		}
		return err
	})
	return account, identity, err
}

// SetAccount brings an account about, and confirms a new password by logging in. It writes only what differs, so it can follow any failure of its own.
func (m *Machine) SetAccount(ctx context.Context, want Account) error {
	if err := m.machines.CheckAccount(m.Route.settings.Credentials, want); err != nil {
		return err
	}
	edit, err := m.readAccount(ctx, want)
	if err != nil {
		return err
	}
	switch login := m.Route.Endpoint.Username; {
	case want.Username == login:
		err = edit.setOwn(ctx)
	case strings.EqualFold(want.Username, login):
		err = fmt.Errorf("the provider logs in as %q, which may be the same account. Spell both alike", login)
	default:
		err = edit.setOther(ctx)
	}
	if err == nil {
		m.machines.noteAccount(m.Route, want)
	}
	return m.withRoute("", err)
}

// setOwn changes nothing but the password, so that the account stays able to manage the others.
func (e *accountEdit) setOwn(ctx context.Context) error {
	switch {
	case e.current == nil:
		return errors.New("the provider logs in with this account, but the BMC does not list it. It may come from a directory, and cannot be managed here")
	case e.current.Role != e.want.Role:
		return fmt.Errorf("%w: the provider logs in with it, so its role stays %s. Set role to that, or name another account in bmc.credentials",
			ErrOwnRole, e.current.Role)
	case !e.want.NewPassword, e.want.Password == e.Route.Endpoint.Password:
		return nil
	}
	return e.confirmPassword(ctx, e.driver.SetPassword(ctx, *e.current, e.want.Password))
}

func (e *accountEdit) setOther(ctx context.Context) error {
	var writeErr error
	if e.current == nil {
		writeErr = e.driver.CreateAccount(ctx, e.want.Username, e.want.Password, e.want.Role)
		if err := e.await(ctx, writeErr, func() bool { return e.current != nil }); err != nil {
			return fmt.Errorf("creating the account: %w", err)
		}
	} else {
		needed, err := e.needsPassword(ctx)
		if err != nil {
			return err
		}
		if !needed {
			return e.setRole(ctx)
		}
		writeErr = e.driver.SetPassword(ctx, *e.current, e.want.Password)
		// Some BMCs want a password changed again that an administrator has set.
		if writeErr == nil {
			writeErr = e.read(ctx)
		}
	}
	switch {
	case e.current == nil:
		return errors.Join(errors.New("the account has just been removed. Apply again"), writeErr)
	// Enabling it now could bring an old password back into use.
	case writeErr != nil && !e.current.Enabled:
		return fmt.Errorf("setting the password: %w", writeErr)
	case writeErr != nil:
		if err := e.confirmPassword(ctx, writeErr); err != nil {
			return err
		}
		return e.setRole(ctx)
	}
	if err := e.setRole(ctx); err != nil {
		return err
	}
	return e.confirmPassword(ctx, nil)
}

// needsPassword tests the password before it is set: an interrupted run may have set it, and many BMCs refuse one that has been used.
func (e *accountEdit) needsPassword(ctx context.Context) (bool, error) {
	switch {
	case e.want.Managed && !e.want.NewPassword:
		return false, nil
	// An interrupted create leaves an account that is not enabled.
	case !e.current.Enabled, e.current.Locked && e.want.Managed:
		return true, nil
	}
	works, err := e.driver.TryLogin(ctx, e.want.Username, e.want.Password)
	switch {
	case err != nil:
		return false, fmt.Errorf("testing the password: %w", err)
	case !works && !e.want.Managed:
		return false, ErrAccountTaken
	default:
		return !works, nil
	}
}

func (e *accountEdit) setRole(ctx context.Context) error {
	isSet := func() bool { return e.current != nil && e.current.Enabled && e.current.Role == e.want.Role }
	if isSet() {
		return nil
	}
	if err := e.await(ctx, e.driver.SetRole(ctx, *e.current, e.want.Role), isSet); err != nil {
		return fmt.Errorf("enabling the account as %s: %w", e.want.Role, err)
	}
	return nil
}

// await judges a write by what the BMC shows afterwards, whatever its reply was.
func (e *accountEdit) await(ctx context.Context, writeErr error, done func() bool) error {
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(e.Route.Endpoint.TimeoutOrDefault())}
	for {
		err := e.read(ctx)
		switch {
		case err == nil && done():
			return nil
		case writeErr != nil:
			return writeErr
		case err != nil:
			return fmt.Errorf("reading it back: %w", err)
		case pace.Wait(ctx) != nil:
			return errors.New("the BMC accepted the change, but does not show it. Look for a lockdown mode on the BMC")
		}
	}
}

// confirmPassword fails at most two logins. With the test before the write, that can reach a BMC's limit only if the write was dropped.
func (e *accountEdit) confirmPassword(ctx context.Context, writeErr error) error {
	if errors.Is(writeErr, power.ErrNotCarriedOut) {
		return fmt.Errorf("setting the password: %w", writeErr)
	}
	works, err := e.driver.TryLogin(ctx, e.want.Username, e.want.Password)
	// iDRAC can refuse a password just after it has taken it.
	if !works && err == nil && writeErr == nil && backoff.Sleep(ctx, e.Route.Endpoint.TimeoutOrDefault()/4) == nil {
		works, err = e.driver.TryLogin(ctx, e.want.Username, e.want.Password)
	}
	switch {
	case works:
		return nil
	case writeErr != nil:
		return fmt.Errorf("setting the password: %w", writeErr)
	case err != nil:
		return fmt.Errorf("the BMC accepted the password, but a login with it could not be tried: %w", err)
	default:
		return errors.New("the BMC accepted the password, but refuses a login with it. " +
			"Check that the account is not locked and may use this protocol. Over IPMI, some BMCs keep only the first 16 bytes")
	}
}

// DeleteAccount removes an account, and reads that back. It returns why it has left one in place, if that is no error.
func (m *Machine) DeleteAccount(ctx context.Context, username string) (left string, err error) {
	if m.machines.hasSetAccount(m.Route, username) {
		return "", nil // a renamed or replacing resource has taken it over
	}
	edit, err := m.readAccount(ctx, Account{Username: username})
	if err != nil || edit.current == nil {
		return "", err
	}
	writeErr := edit.driver.DeleteAccount(ctx, *edit.current)
	err = edit.await(ctx, writeErr, func() bool { return edit.current == nil })
	if errors.Is(err, power.ErrUnsupported) && edit.current != nil && !edit.current.Enabled {
		return "The BMC cannot remove its name, so it was only disabled.", nil
	}
	return "", m.withRoute("removing the account", err)
}
