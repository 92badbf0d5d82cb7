// Package ipmi drives a BMC over IPMI 2.0 on LAN (RMCP+).
//
// The messages and the cryptography are go-ipmi's. The session layer is this
// package's own, because go-ipmi's client resends power commands, does not check
// the integrity of replies, and can panic on one in a goroutine of its own.
//
// The session is closed after each write. Many BMCs do not drop a
// duplicated datagram, but all ignore one whose session is gone, so a copy that
// the network held back cannot undo a later command.
package ipmi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
)

const (
	// A session that ignores this many copies of a request is assumed to have expired.
	triesBeforeNewSession = 8
	// BMCs ignore a session once 15 datagrams in a row have been lost.
	triesInNewSession = 13
	// "Unspecified error" can be transient, but is more often permanent.
	triesOnUnspecifiedError = 3
)

type controller struct {
	endpoint    power.Endpoint
	link        *link
	path        path
	suites      []suite // those not yet refused, the next to try first
	level       types.PrivilegeLevel
	mayRaise    bool // whether level may still go up to administrator
	levelResets int
	onlyIPMI15  bool // the BMC says that it speaks only IPMI 1.5

	session  *session
	unclosed []*session // their close was never acknowledged
	// expiringBoot is an override that the BMC will forget after a minute without a power command.
	expiringBoot *power.Boot
	closed       bool
}

// Open logs in to the BMC. With power.AnyPrivilege it asks for operator level,
// and for administrator level only once a command has been refused for lack of it.
func Open(ctx context.Context, endpoint power.Endpoint) (power.Controller, error) {
	c, err := open(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func open(ctx context.Context, endpoint power.Endpoint) (*controller, error) {
	c, err := newController(endpoint)
	if err != nil {
		return nil, err
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *controller) connect(ctx context.Context) (err error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	c.link, err = dial(ctx, c.endpoint, &c.path)
	if err != nil {
		return err
	}
	err = c.login(ctx)
	if err != nil {
		_ = c.Close() // the login's error says more
	}
	return err
}

func newController(endpoint power.Endpoint) (*controller, error) {
	c := &controller{endpoint: endpoint, level: types.PrivilegeLevelOperator}
	switch endpoint.CipherSuite {
	case 0:
		c.suites = []suite{suite17, suite3}
	case suite17.id:
		c.suites = []suite{suite17}
	case suite3.id:
		c.suites = []suite{suite3}
	default:
		return nil, fmt.Errorf("cipher suite %d is not supported: choose 17 or 3, or leave it unset to try both", endpoint.CipherSuite)
	}
	switch endpoint.Privilege {
	case power.AnyPrivilege:
		c.mayRaise = true
	case power.Operator:
	case power.Administrator:
		c.level = types.PrivilegeLevelAdministrator
	default:
		return nil, fmt.Errorf("privilege %q is not supported: choose %s or %s", endpoint.Privilege, power.Operator, power.Administrator)
	}
	if len(endpoint.Username) > bmc.MaxUserNameLen {
		return nil, fmt.Errorf("IPMI takes a user name of at most %d bytes: use another account, or Redfish", bmc.MaxUserNameLen)
	}
	if len(endpoint.Password) > bmc.MaxPasswordLen {
		return nil, fmt.Errorf("IPMI takes a password of at most %d bytes: set a shorter one on the BMC, or use Redfish", bmc.MaxPasswordLen)
	}
	return c, nil
}

// Close does not report a logout that went unanswered: a lost acknowledgement
// looks the same, and the BMC drops an idle session by itself.
func (c *controller) Close() error {
	if c.closed {
		return nil
	}
	c.closed = true
	c.closeOldSessions()
	c.endSession()
	return c.link.conn.Close()
}

// read makes a request that is safe to repeat, until it has an answer.
func (c *controller) read(ctx context.Context, request types.Request, response types.Response) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	tries, unspecified := triesBeforeNewSession, 0
	return retry(ctx, func() (bool, error) {
		if err := c.ensureSession(ctx); err != nil {
			return false, err
		}
		data, err := c.session.send(ctx, request, tries)
		switch {
		case err == nil:
			if err := response.Unpack(data); err != nil {
				return false, fmt.Errorf("the BMC's answer to %s is malformed (%w): update its firmware, or use Redfish", request.Command().Name, err)
			}
			return false, nil
		case errors.Is(err, errNoReply):
			tries = triesInNewSession
			return true, err
		case hasCode(err, types.CodeUnspecifiedError):
			unspecified++
			return unspecified < triesOnUnspecifiedError, err
		default:
			return isTransient(err) || c.raisePrivilege(ctx, err), err
		}
	})
}

func (c *controller) ensureSession(ctx context.Context) error {
	if c.closed {
		return net.ErrClosed
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if c.session != nil && c.session.usable() {
		return nil
	}
	c.endSession()
	if err := c.login(ctx); err != nil {
		return err
	}
	c.closeOldSessions()
	return nil
}

// endSession spends little time on a session that has probably expired.
func (c *controller) endSession() {
	if c.session != nil && c.session.expired() {
		c.logout(1)
	} else {
		c.logout(closeTries)
	}
}

// logoutAfterWrite makes every attempt to log out even if the change went unanswered, because then
// it may still be on its way.
func (c *controller) logoutAfterWrite() { c.logout(closeTries) }

func (c *controller) logout(tries int) {
	if c.session != nil && !c.session.end(tries) {
		c.unclosed = append(c.unclosed, c.session)
	}
	c.session = nil
}

// closeOldSessions makes a last attempt on sessions that were abandoned while the BMC was unreachable.
func (c *controller) closeOldSessions() {
	for _, old := range c.unclosed {
		old.end(1)
		if old.link != c.link {
			_ = old.link.conn.Close() // nothing is awaited on it
		}
	}
	c.unclosed = nil
}

// raisePrivilege reports whether cause was a lack of privilege that a new login has fixed.
func (c *controller) raisePrivilege(ctx context.Context, cause error) bool {
	if !hasCode(cause, types.CodeInsufficientPrivilege) {
		return false
	}
	if c.mayRaise {
		c.endSession()
		c.level = types.PrivilegeLevelAdministrator
		err := c.login(ctx)
		c.mayRaise = err != nil && !errors.Is(err, power.ErrLogin) && !errors.Is(err, power.ErrUnsupported)
		if err == nil {
			return true
		}
		c.level = types.PrivilegeLevelOperator
	}
	// On some BMCs, a late copy of a login's last step resets the session's level.
	if !c.path.unreliable.Load() || c.levelResets == triesOnRejectedProof {
		return false
	}
	c.levelResets++
	c.endSession()
	return c.login(ctx) == nil
}

// retry repeats attempt, with growing pauses, while it asks for that and ctx lasts.
func retry(ctx context.Context, attempt func() (again bool, err error)) error {
	var previous error
	pace := backoff.Backoff{First: 25 * time.Millisecond, Max: 2 * time.Second}
	for {
		again, err := attempt()
		if previous != nil && errors.Is(err, errNoReply) && ctx.Err() != nil {
			return previous // time ran out in mid-attempt, which says nothing about the BMC
		}
		if !again {
			return err
		}
		previous = err
		if cause := pace.Wait(ctx); errors.Is(cause, errNoReply) {
			return err
		} else if cause != nil {
			return cause
		}
	}
}
