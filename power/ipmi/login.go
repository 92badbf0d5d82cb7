package ipmi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// A BMC that has shown that it holds the same password can still reject our
// proof, when a duplicated datagram has made it change its challenge.
const triesOnRejectedProof = 3

var (
	errSuiteRefused  = errors.New("the cipher suite was refused")
	errProofRejected = errors.New("the BMC did not complete the login, although the password is right: " +
		"check that the account is enabled for IPMI over LAN and not locked, and that the network does not duplicate datagrams")
	// pyghmi's server, which substitutes its suite and locks no account, also gives this after a duplicate of Open Session.
	errChallengeDiffers = fmt.Errorf("%w: the user name or the password is wrong", power.ErrLogin)
	errLoginDropped     = errors.New("the BMC keeps dropping the login halfway: try again later, or restart the BMC")
	errNameIgnored      = power.WithCause(
		errors.New("the BMC starts a login, but does not answer for this user name: check the name, and the network"), errNoReply)
	errNoSlot = power.WithCause(
		errors.New("the BMC has no free session: wait a minute for idle ones to expire, or stop the other tools that poll it"), power.ErrBusy)
	errOnlyIPMI15 = fmt.Errorf("%w: it speaks only IPMI 1.5, which has no encryption; update its firmware, or use Redfish", power.ErrUnsupported)
)

// probe sends the one request that needs no session. Repeating it costs the BMC
// nothing, so it finds out whether the BMC answers, and how slowly,
// before a repeated login step could use up session slots.
func (c *controller) probe(ctx context.Context) error {
	request := &app.GetChannelAuthenticationCapabilitiesRequest{
		IPMIv20Extended: true, ChannelNumber: types.ChannelNumberSelf, MaximumPrivilegeLevel: c.level,
	}
	var sent [requestNumbers]time.Time
	accept := func(datagram []byte) bool {
		message, _ := unpackSessionless(datagram)
		answer, ok := unpackReply(request.Command(), message)
		if !ok || sent[answer.number].IsZero() {
			return false
		}
		c.link.noteRoundTrip(time.Since(sent[answer.number]))
		c.onlyIPMI15 = !offersIPMI2(answer)
		return true
	}
	for number := uint8(0); ; number = (number + 1) % requestNumbers {
		sent[number] = time.Now()
		err := c.link.exchange(ctx, packSessionless(packRequest(number, request)), c.link.interval, accept)
		if !errors.Is(err, errNoReply) || ctx.Err() != nil {
			return err
		}
	}
}

// offersIPMI2 is true unless the reply rules IPMI 2.0 out.
func offersIPMI2(capabilities reply) bool {
	const hasExtendedData, connectsWithIPMI2 = 0x80, 0x02
	if capabilities.code != types.CodeOK || len(capabilities.data) < 4 {
		return capabilities.code != types.CodeRequestDataFieldInvalid
	}
	return capabilities.data[1]&hasExtendedData != 0 && capabilities.data[3]&connectsWithIPMI2 != 0
}

func (c *controller) login(ctx context.Context) error {
	rejections, noSlot := 0, 0
	return retry(ctx, func() (bool, error) {
		err := c.loginOnce(ctx)
		switch {
		case errors.Is(err, errNoSlot):
			// Some BMCs give this answer for a suite that they lack, so it counts only once each has been tried.
			noSlot++
			if noSlot >= len(c.suites) && c.endpoint.OnNoFreeSession != nil {
				c.endpoint.OnNoFreeSession()
			}
			return true, err
		case errors.Is(err, errChallengeDiffers):
			rejections++
			return rejections < triesOnRejectedProof, err
		case errors.Is(err, errProofRejected):
			rejections++
			if rejections < triesOnRejectedProof {
				return true, err
			}
			if !c.path.unreliable.Load() {
				err = fmt.Errorf("%w: %w", power.ErrLogin, err)
			}
			return false, err
		case errors.Is(err, errNoReply) && c.onlyIPMI15:
			return false, errOnlyIPMI15
		default:
			return errors.Is(err, errNoReply) || errors.Is(err, errLoginDropped) ||
				isTransient(err) || hasCode(err, types.CodeUnspecifiedError), err
		}
	})
}

// loginOnce moves on to another suite only before the password has been used. Like a run of ipmitool,
// it starts with a probe from a port of its own: pyghmi's server knows a session by its port.
func (c *controller) loginOnce(ctx context.Context) error {
	if err := c.renewLink(); err != nil {
		return err
	}
	if err := c.probe(ctx); err != nil {
		return err
	}
	for {
		attempt := newHandshake(c.link, c.endpoint, c.suites[0], c.level)
		err := attempt.open(ctx, c.suites)
		switch {
		case err == nil:
			return c.authenticate(ctx, attempt)
		case !errors.Is(err, errSuiteRefused):
			// Some BMCs do not answer for a suite that they lack, or answer "no resources".
			c.suites = slices.Concat(c.suites[1:], c.suites[:1])
			return err
		case len(c.suites) > 1:
			c.suites = c.suites[1:]
		case c.endpoint.CipherSuite != 0:
			return power.WithCause(fmt.Errorf("%w: it refuses cipher suite %d", power.ErrUnsupported, c.endpoint.CipherSuite), power.ErrCipherSuite)
		default:
			return fmt.Errorf("%w: it refuses cipher suites 17 and 3, and no weaker one is ever tried; "+
				"allow one of them at %s level in its settings, or use Redfish", power.ErrUnsupported, levelName(c.level))
		}
	}
}

// renewLink leaves a socket that has been used. One whose session may still be open is kept for closeOldSessions.
func (c *controller) renewLink() error {
	old := c.link
	if !old.used {
		return nil
	}
	fresh, err := old.onNewPort()
	if err != nil {
		return err
	}
	c.link = fresh
	if !slices.ContainsFunc(c.unclosed, func(open *session) bool { return open.link == old }) {
		_ = old.conn.Close() // nothing is awaited on it
	}
	return nil
}

func (c *controller) authenticate(ctx context.Context, attempt *handshake) error {
	opened, err := attempt.authenticate(ctx)
	if err != nil {
		return err
	}
	c.session = opened
	// A session starts at user level, whatever it was opened for.
	_, err = opened.send(ctx, &app.SetSessionPrivilegeLevelRequest{PrivilegeLevel: c.level}, triesBeforeNewSession)
	if err != nil {
		c.endSession()
	}
	if hasCode(err, types.CodeSetSessionPrivilegeLevelLevelNotAvailable, types.CodeSetSessionPrivilegeLevelExceedsLimit, types.CodeInsufficientPrivilege) {
		return levelRefused(c.level)
	}
	return err
}

func levelName(level types.PrivilegeLevel) power.Privilege {
	if level == types.PrivilegeLevelAdministrator {
		return power.Administrator
	}
	return power.Operator
}

func levelRefused(level types.PrivilegeLevel) error {
	err := fmt.Errorf("%w: the account may not use IPMI over LAN at %s level", power.ErrLogin, levelName(level))
	return power.WithCause(err, power.ErrPrivilegeRefused)
}
