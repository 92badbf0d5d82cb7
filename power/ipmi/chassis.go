package ipmi

import (
	"context"
	"errors"
	"fmt"

	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

// A power command is never resent, so its reply is given this many intervals.
const powerCommandIntervals = 6

var errUnacknowledged = fmt.Errorf("%w: the power command was sent once and never acknowledged, so it may yet take effect; "+
	"check the machine's power, and the network to the BMC", power.ErrUnreachable)

func (c *controller) State(ctx context.Context) (power.State, error) {
	var status chassis.GetChassisStatusResponse
	if err := c.read(ctx, &chassis.GetChassisStatusRequest{}, &status); err != nil {
		return power.Unknown, err
	}
	if status.PowerIsOn {
		return power.On, nil
	}
	return power.Off, nil
}

func (c *controller) PowerOn(ctx context.Context) error {
	if err := c.renewExpiredOverride(ctx); err != nil {
		return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err)
	}
	return c.switchPower(ctx, chassis.ChassisControlPowerUp, power.On)
}

func (c *controller) ForceOff(ctx context.Context) error {
	return c.switchPower(ctx, chassis.ChassisControlPowerDown, power.Off)
}

func (c *controller) Shutdown(ctx context.Context) error {
	return c.switchPower(ctx, chassis.ChassisControlSoftShutdown, power.Off)
}

// switchPower sends the command again only after the BMC has refused it.
func (c *controller) switchPower(ctx context.Context, control chassis.ChassisControl, goal power.State) error {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	var outcomeUnknown error // why the command may have been carried out, despite an error
	err := retry(ctx, func() (bool, error) {
		// This also proves the session alive, so that the command is not sent on an expired one.
		if state, err := c.State(ctx); err != nil || state == goal {
			return false, err
		}
		if err := context.Cause(ctx); err != nil {
			return false, err
		}
		_, err := c.session.sendWithWait(ctx, &chassis.ChassisControlRequest{ChassisControl: control}, 1, powerCommandIntervals*c.link.interval)
		c.logoutAfterWrite()
		if err == nil {
			return false, nil
		}
		state, readErr := c.State(ctx)
		switch {
		case state == goal:
			return false, nil
		case errors.Is(err, errNoReply):
			outcomeUnknown = errUnacknowledged
		case hasCode(err, types.CodeInsufficientPrivilege) || errors.Is(err, power.ErrUnsupported):
			return c.raisePrivilege(ctx, err), err
		// The state counts because the refusal may be of a duplicate, after the first copy worked.
		case readErr == nil && (hasCode(err, busyCodes...) || hasCode(err, codeWrongState)):
			return true, err
		default:
			outcomeUnknown = err
		}
		return false, outcomeUnknown
	})
	switch {
	case outcomeUnknown != nil:
		return outcomeUnknown
	case err != nil:
		return fmt.Errorf("%w: %w", power.ErrNotCarriedOut, err)
	default:
		return nil
	}
}
